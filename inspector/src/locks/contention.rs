//! The waits for a lock that ended while recording, by the lock's class and the method that waited.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::jvm::application::Application;
use crate::jvm::names;
use crate::jvm::samples::Sampled;
use crate::jvm::waits::{self, is_lock_class, is_waiting_code};
use crate::query::{Aggregate, Cell, Plan, Select, Source};

const MONITOR: &str = "monitor";
const PARK: &str = "park";

#[derive(Clone, Debug, Serialize)]
pub(super) struct Contention {
    pub(super) kind: Cell,
    pub(super) class: Cell,
    pub(super) site: Cell,
    /// The application's methods through which threads came to the site, the one with the longest wait first.
    pub(super) callers: Vec<String>,
    pub(super) count: Cell,
    pub(super) total: Cell,
    pub(super) longest: Cell,
    pub(super) waiters: Vec<String>,
    pub(super) holders: Vec<String>,
}

pub(super) fn query() -> Plan<'static> {
    use Aggregate::{Count, Distinct, Key, Max, Sum};
    use Select::Field;
    let source = |event, kind, class| {
        let site = Select::Frame(|method| !is_waiting_code(&names::method_name(Some(method))));
        let key = [Select::Literal(kind), Field(class), site];
        let values = [Select::One, Field("duration"), Field("duration"), Field("eventThread"), Field("previousOwner")];
        Source { event, conditions: Vec::new(), inputs: key.into_iter().chain(values).enumerate().collect() }
    };
    Plan {
        sources: vec![source(waits::MONITOR_ENTER, MONITOR, "monitorClass"), source(waits::PARK, PARK, "parkedClass")],
        columns: vec![Key, Key, Key, Count, Sum, Max, Distinct, Distinct],
        row_per_event: false,
    }
}

/// The nanoseconds that each of the application's methods waited, by the lock's class and the method that waited.
fn waits_of_callers<'s>(
    samples: &'s Sampled,
    application: &Application,
) -> BTreeMap<(&'s str, &'s str), BTreeMap<&'s str, u64>> {
    let (stacks, mut waits) = (&samples.stacks, BTreeMap::<_, BTreeMap<_, u64>>::new());
    for sample in samples.sets.iter().flat_map(|set| &set.samples) {
        let mut frames = stacks.stacks[sample.stack].iter().rev().map(|&frame| &*stacks.frames[frame].name);
        let site = frames.find(|name| !is_waiting_code(name));
        if let (Some(class), Some(site), Some(caller)) = (sample.class, site, application.site(stacks, sample.stack)) {
            let total = waits.entry((&*stacks.frames[class].name, site)).or_default().entry(&*caller.name).or_default();
            *total = total.saturating_add(sample.amount.weight);
        }
    }
    waits
}

/// From the rows of [`query`] and the lock profile, the longest total wait first.
pub(super) fn of_rows(rows: Vec<Vec<Cell>>, samples: &Sampled, application: &Application) -> Vec<Contention> {
    let waits = waits_of_callers(samples, application);
    let callers = |class: &Cell, site: &Cell| {
        let method = site.as_str()?.split('(').next()?;
        let mut callers = Vec::from_iter(waits.get(&(class.as_str()?, method))?);
        callers.sort_by_key(|&(_, nanos)| Reverse(nanos));
        Some(callers.into_iter().map(|(&name, _)| name.to_owned()).filter(|name| name != method).collect())
    };
    let of_row = |row: Vec<Cell>| {
        let [kind, class, site, count, total, longest, waiters, holders] = row.try_into().ok()?;
        (kind.as_str() != Some(PARK) || class.as_str().is_some_and(is_lock_class)).then(|| {
            let (waiters, holders) = (names(&waiters), names(&holders));
            let callers = callers(&class, &site).unwrap_or_default();
            Contention { kind, class, site, callers, count, total, longest, waiters, holders }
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
