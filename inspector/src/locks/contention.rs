//! The waits for a lock that ended while recording, by the lock's class and the method that waited.

use std::cmp::Reverse;

use serde::Serialize;

use super::is_waiting_code;
use crate::known::is_lock_class;
use crate::query::{Aggregate, Cell, Query, Select, Source};
use crate::spell;

const MONITOR: &str = "monitor";
const PARK: &str = "park";

#[derive(Clone, Debug, Serialize)]
pub(super) struct Contention {
    pub(super) kind: Cell,
    pub(super) class: Cell,
    pub(super) site: Cell,
    pub(super) count: Cell,
    pub(super) total: Cell,
    pub(super) longest: Cell,
    pub(super) waiters: Vec<String>,
    pub(super) holders: Vec<String>,
}

pub(super) fn query() -> Query<'static> {
    use Aggregate::{Count, Distinct, Key, Max, Sum};
    use Select::Field;
    let source = |event, kind, class| {
        let site = Select::Frame(|method| !is_waiting_code(&spell::method_name(Some(method))));
        let key = [Select::Literal(kind), Field(class), site];
        let values = [Select::One, Field("duration"), Field("duration"), Field("eventThread"), Field("previousOwner")];
        Source { event, conditions: Vec::new(), inputs: key.into_iter().chain(values).enumerate().collect() }
    };
    Query {
        sources: vec![
            source("jdk.JavaMonitorEnter", MONITOR, "monitorClass"),
            source("jdk.ThreadPark", PARK, "parkedClass"),
        ],
        columns: vec![Key, Key, Key, Count, Sum, Max, Distinct, Distinct],
        row_per_event: false,
    }
}

/// From the rows of [`query`], the longest total wait first.
pub(super) fn of_rows(rows: Vec<Vec<Cell>>) -> Vec<Contention> {
    let of_row = |row: Vec<Cell>| {
        let [kind, class, site, count, total, longest, waiters, holders] = row.try_into().ok()?;
        (kind.as_str() != Some(PARK) || class.as_str().is_some_and(is_lock_class)).then(|| {
            let (waiters, holders) = (names(&waiters), names(&holders));
            Contention { kind, class, site, count, total, longest, waiters, holders }
        })
    };
    let mut all: Vec<_> = rows.into_iter().filter_map(of_row).collect();
    all.sort_by_key(|row| Reverse(row.total.clone()));
    all
}

fn names(sorted_threads: &Cell) -> Vec<String> {
    let Cell::List(threads) = sorted_threads else { return Vec::new() };
    let mut names: Vec<_> = threads.iter().filter_map(Cell::as_str).collect();
    names.dedup();
    names.into_iter().map(str::to_owned).collect()
}
