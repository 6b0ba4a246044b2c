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
mod groups;
mod names;
mod plain;
mod reader;
mod scan;
mod select;
mod spelling;

pub(crate) use self::aggregate::Aggregate;
pub(crate) use self::cell::Cell;
pub(crate) use self::comparison::{Amount, Comparison, Operator};
pub(crate) use self::condition::{Condition, Tests};
pub(crate) use self::distribution::Distribution;
pub(crate) use self::groups::Groups;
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
