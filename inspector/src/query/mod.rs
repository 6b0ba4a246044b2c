//! The aggregation engine behind budgets and views.
//!
//! A [`Query`] sends events from its [`Source`]s to rows, by a key, and reduces each column of a row with an
//! [`Aggregate`]. Sources that share a key fill different columns of one row, which is all the joining that views need.
//!
//! Each chunk is [`scan`]ned alone into [`Table`]s, which are then merged in order. Within a chunk, a key is looked up
//! by its stored form, such as a constant's number, so that each name is spelled once and not for every event.

mod aggregate;
mod cell;
mod condition;
mod distribution;
mod names;
mod scan;
mod select;
mod spelling;

use std::borrow::Cow;

use foldhash::HashMap;
use jfrkit_decoder::Type;

pub(crate) use self::aggregate::Aggregate;
use self::aggregate::State;
pub(crate) use self::cell::Cell;
pub(crate) use self::condition::{Amount, Condition, Operator};
pub(crate) use self::scan::scan;
pub(crate) use self::select::{Kind, Select};

#[derive(Debug)]
pub(crate) struct Query<'q> {
    pub(crate) sources: Vec<Source<'q>>,
    pub(crate) columns: Vec<Aggregate>,
    /// Whether every event is a row of its own, whatever its key.
    pub(crate) row_per_event: bool,
}

#[derive(Debug)]
pub(crate) struct Source<'q> {
    /// As [`is_named`] takes it, or `*` for every type.
    pub(crate) event: &'q str,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) key: Vec<Select<'q>>,
    /// The columns that this source fills, by position, and with what.
    pub(crate) inputs: Vec<(usize, Select<'q>)>,
}

/// Format 1.0 has `com.oracle.jdk.X` for `jdk.X`.
pub(crate) fn modern_name(name: &str) -> Cow<'_, str> {
    name.strip_prefix("com.oracle.").filter(|rest| rest.starts_with("jdk.")).unwrap_or(name).into()
}

/// Whether `name` is the type's full name or, if it has no dot, the type's short name.
pub(crate) fn is_named(ty: &Type, name: &str) -> bool {
    modern_name(ty.name()) == modern_name(name) || ty.short_name() == name
}

/// The rows of a query so far, in the order in which they were first met.
#[derive(Debug, Default)]
pub(crate) struct Table {
    by_key: HashMap<Vec<Cell>, usize>,
    rows: Vec<Vec<State>>,
    /// The events of the sources' types, before any condition.
    pub(crate) events: u64,
}

impl Table {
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
        self.events += later.events;
        let mut keys = vec![Vec::new(); later.rows.len()];
        later.by_key.into_iter().for_each(|(key, row)| keys[row] = key);
        for (key, states) in keys.into_iter().zip(later.rows) {
            let row = self.row(query, key);
            for ((aggregate, state), later) in query.columns.iter().zip(&mut self.rows[row]).zip(states) {
                aggregate.merge(state, later);
            }
        }
    }

    pub(crate) fn finish(self, query: &Query<'_>) -> Vec<Vec<Cell>> {
        let finish = |row: Vec<State>| query.columns.iter().zip(row).map(|(how, state)| how.finish(state)).collect();
        self.rows.into_iter().map(finish).collect()
    }

    /// The row of a query without a key, which exists even if no event did.
    pub(crate) fn finish_one(mut self, query: &Query<'_>) -> Vec<Cell> {
        self.row(query, Vec::new());
        self.finish(query).swap_remove(0)
    }
}
