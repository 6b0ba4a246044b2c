//! The aggregation engine behind queries, budgets and views.
//!
//! A [`Plan`] sends events from its [`Source`]s to rows, by a key, and reduces each column of a row with an
//! [`Aggregate`]. Sources that share a key fill different columns of one row, which is all the joining that views need.
//!
//! Each chunk is [`scan`]ned alone into [`Groups`], which are then merged in order.

mod aggregate;
mod cell;
mod comparison;
mod condition;
mod distribution;
pub(crate) mod fit;
mod names;
mod plain;
mod reader;
mod scan;
mod select;
mod spelling;

use foldhash::HashMap;

pub(crate) use self::aggregate::Aggregate;
use self::aggregate::State;
pub(crate) use self::cell::Cell;
pub(crate) use self::comparison::{Amount, Comparison, Operator};
pub(crate) use self::condition::{Condition, Tests};
pub(crate) use self::distribution::Distribution;
pub(crate) use self::names::Names;
pub(crate) use self::reader::{Keys, Reader};
pub(crate) use self::scan::scan;
pub(crate) use self::select::{CellKind, RECORDING, Select, is_structure, type_label};
use super::{Analysis, Input, Part};
use crate::error::Result;

#[derive(Debug)]
pub(crate) struct Plan<'q> {
    pub(crate) sources: Vec<Source<'q>>,
    pub(crate) columns: Vec<Aggregate>,
    /// Whether every event is a row of its own. Such a query has no key.
    pub(crate) row_per_event: bool,
}

#[derive(Debug)]
pub(crate) struct Source<'q> {
    /// As [`is_named`](crate::jvm::types::is_named) takes it.
    pub(crate) event: &'q str,
    pub(crate) conditions: Vec<Condition>,
    /// The columns that this source fills, by position, and with what. It must fill every key column.
    pub(crate) inputs: Vec<(usize, Select<'q>)>,
}

/// Runs plans over all chunks, and gives the table of each.
pub(crate) struct Plans<'q>(pub(crate) &'q [Plan<'q>]);

impl Analysis for Plans<'_> {
    type Piece = Vec<Groups>;
    type Total = Vec<Groups>;
    type Output = Vec<Groups>;

    fn read(&self, part: &Part<'_>) -> Result<Vec<Groups>> {
        Ok(scan(self.0, part))
    }

    fn merge(&self, total: &mut Vec<Groups>, later: Vec<Groups>) {
        total.resize_with(self.0.len(), Groups::default);
        self.0.iter().zip(total).zip(later).for_each(|((plan, table), later)| table.merge(plan, later));
    }

    fn finish(&self, mut total: Vec<Groups>, _: &Input) -> Vec<Groups> {
        total.resize_with(self.0.len(), Groups::default);
        total
    }
}

/// The rows of a query so far, in the order in which they were first met.
#[derive(Debug, Default)]
pub(crate) struct Groups {
    by_key: HashMap<Vec<Cell>, usize>,
    rows: Vec<Vec<State>>,
    /// How many different values the rows' sets have taken in through merging.
    distinct_values: usize,
}

impl Groups {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn distinct_values(&self) -> usize {
        self.distinct_values
    }

    fn row(&mut self, plan: &Plan<'_>, key: Vec<Cell>) -> usize {
        let new = self.rows.len();
        let row = if plan.row_per_event { new } else { *self.by_key.entry(key).or_insert(new) };
        if row == new {
            self.rows.push(vec![State::Empty; plan.columns.len()]);
        }
        row
    }

    /// Adds the table of a later chunk.
    pub(crate) fn merge(&mut self, plan: &Plan<'_>, later: Self) {
        for (key, states) in later.into_rows() {
            let row = self.row(plan, key);
            for ((aggregate, state), later) in plan.columns.iter().zip(&mut self.rows[row]).zip(states) {
                let before = state.distinct_values();
                aggregate.merge(state, later);
                self.distinct_values += state.distinct_values() - before;
            }
        }
    }

    pub(crate) fn finish(self, plan: &Plan<'_>) -> Vec<Vec<Cell>> {
        let finish = |(key, states): (Vec<Cell>, Vec<State>)| {
            let mut key = key.into_iter();
            let cell = |(&aggregate, state): (&Aggregate, State)| match aggregate {
                Aggregate::Key => key.next().unwrap_or_default(),
                _ => aggregate.finish(state),
            };
            plan.columns.iter().zip(states).map(cell).collect()
        };
        self.into_rows().map(finish).collect()
    }

    fn into_rows(self) -> impl Iterator<Item = (Vec<Cell>, Vec<State>)> {
        let mut keys = vec![Vec::new(); self.rows.len()];
        self.by_key.into_iter().for_each(|(key, row)| keys[row] = key);
        keys.into_iter().zip(self.rows)
    }

    /// The row of a query without a key, which exists even if no event did.
    pub(crate) fn finish_one(mut self, plan: &Plan<'_>) -> Vec<Cell> {
        self.row(plan, Vec::new());
        self.finish(plan).swap_remove(0)
    }
}
