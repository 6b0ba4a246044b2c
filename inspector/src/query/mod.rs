//! The aggregation engine behind budgets and views.
//!
//! A [`Query`] sends events from its [`Source`]s to rows, by a key, and reduces each column of a row with an
//! [`Aggregate`]. Sources that share a key fill different columns of one row, which is all the joining that views need.
//!
//! Each chunk is [`scan`]ned alone into [`Groups`]s, which are then merged in order. Within a chunk, a key is looked up
//! by its stored form, such as a constant's number, so that each name is spelled once and not for every event.

mod aggregate;
mod cell;
mod condition;
mod distribution;
mod names;
mod scan;
mod select;
mod spelling;

use foldhash::HashMap;

pub(crate) use self::aggregate::Aggregate;
use self::aggregate::State;
pub(crate) use self::cell::Cell;
pub(crate) use self::condition::{Amount, Condition, Operator};
pub(crate) use self::distribution::Distribution;
pub(crate) use self::names::Names;
pub(crate) use self::scan::scan;
pub(crate) use self::select::{CellKind, Reader, Select, type_label};
use crate::error::Result;
use crate::input::{Analysis, Input, Part};

#[derive(Debug)]
pub(crate) struct Query<'q> {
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

/// Runs queries over all chunks, and gives the table of each.
pub(crate) struct Queries<'q>(pub(crate) &'q [Query<'q>]);

impl Analysis for Queries<'_> {
    type Piece = Vec<Groups>;
    type Total = Vec<Groups>;
    type Output = Vec<Groups>;

    fn read(&self, part: &Part<'_>) -> Result<Vec<Groups>> {
        Ok(scan(self.0, part))
    }

    fn merge(&self, total: &mut Vec<Groups>, later: Vec<Groups>) {
        total.resize_with(self.0.len(), Groups::default);
        self.0.iter().zip(total).zip(later).for_each(|((query, table), later)| table.merge(query, later));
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
}

impl Groups {
    fn row(&mut self, query: &Query<'_>, key: Vec<Cell>) -> usize {
        let new = self.rows.len();
        let row = if query.row_per_event { new } else { *self.by_key.entry(key).or_insert(new) };
        if row == new {
            self.rows.push(vec![State::Empty; query.columns.len()]);
        }
        row
    }

    /// Adds the table of a later chunk.
    pub(crate) fn merge(&mut self, query: &Query<'_>, later: Self) {
        for (key, states) in later.into_rows() {
            let row = self.row(query, key);
            for ((aggregate, state), later) in query.columns.iter().zip(&mut self.rows[row]).zip(states) {
                aggregate.merge(state, later);
            }
        }
    }

    pub(crate) fn finish(self, query: &Query<'_>) -> Vec<Vec<Cell>> {
        let finish = |(key, states): (Vec<Cell>, Vec<State>)| {
            let mut key = key.into_iter();
            let cell = |(&aggregate, state): (&Aggregate, State)| match aggregate {
                Aggregate::Key => key.next().unwrap_or_default(),
                _ => aggregate.finish(state),
            };
            query.columns.iter().zip(states).map(cell).collect()
        };
        self.into_rows().map(finish).collect()
    }

    fn into_rows(self) -> impl Iterator<Item = (Vec<Cell>, Vec<State>)> {
        let mut keys = vec![Vec::new(); self.rows.len()];
        self.by_key.into_iter().for_each(|(key, row)| keys[row] = key);
        keys.into_iter().zip(self.rows)
    }

    /// The row of a query without a key, which exists even if no event did.
    pub(crate) fn finish_one(mut self, query: &Query<'_>) -> Vec<Cell> {
        self.row(query, Vec::new());
        self.finish(query).swap_remove(0)
    }
}
