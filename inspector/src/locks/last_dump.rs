//! What `report` needs of thread dumps: the deadlocks, and who still waits at the end.

use jfrkit_decoder::Event;

use super::parse::{self, Thread, Wait};
use super::{dump_events, graph};
use crate::error::Result;
use crate::input::{Analysis, Input, Part};
use crate::jvm::occurrences::What;

/// One thread of a deadlock.
#[derive(Clone, Debug)]
pub(crate) struct Deadlocked {
    pub(crate) thread: String,
    pub(crate) id: Option<i64>,
    /// The class of the lock that it waits for, which the next thread holds.
    pub(crate) lock: String,
    /// Innermost first.
    pub(crate) methods: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Deadlock {
    pub(crate) cycle: Vec<Deadlocked>,
    /// With those that wait behind it.
    pub(crate) blocked: usize,
}

pub(crate) struct Waiter {
    pub(crate) thread: i64,
    pub(crate) how: What,
    pub(crate) class: String,
    pub(crate) holder: Option<i64>,
    /// Innermost first.
    pub(crate) methods: Vec<String>,
}

#[derive(Default)]
pub(crate) struct LastDump {
    /// Nanoseconds since the Unix epoch.
    pub(crate) time: i64,
    pub(crate) waiters: Vec<Waiter>,
    pub(crate) deadlocks: Vec<Deadlock>,
}

fn methods(thread: &Thread<'_>) -> Vec<String> {
    thread.frames.iter().map(|frame| frame.split('(').next().unwrap_or(frame).to_owned()).collect()
}

fn id(thread: &Thread<'_>) -> Option<i64> {
    thread.id?.try_into().ok()
}

impl LastDump {
    fn of(event: Event<'_>) -> Self {
        let text = event.get("result").and_then(|text| text.as_str()).unwrap_or_default();
        let threads = parse::threads(&text);
        let locks = graph::locks(&threads);
        let waiter = |thread: &Thread<'_>| {
            let (wait, lock) = thread.wait?;
            let how = match wait {
                Wait::Entry => What::MonitorEnter,
                Wait::Parked => What::Park,
                Wait::Notification => What::MonitorWait,
            };
            let holders =
                locks.binary_search_by_key(&lock.id, |known| known.id).map_or(&[][..], |at| &locks[at].holders);
            let holder = holders.first().and_then(|&(holder, _)| id(&threads[holder]));
            Some(Waiter { thread: id(thread)?, how, class: lock.class.to_owned(), holder, methods: methods(thread) })
        };
        let deadlocked = |step: &graph::Step| Deadlocked {
            thread: threads[step.thread].name.to_owned(),
            id: id(&threads[step.thread]),
            lock: locks[step.lock].class.to_owned(),
            methods: methods(&threads[step.thread]),
        };
        let deadlock =
            |path: graph::Path| Deadlock { cycle: path.steps.iter().map(deadlocked).collect(), blocked: path.blocked };
        Self {
            time: event.start_time().unix_nanos().unwrap_or(0) as i64,
            waiters: threads.iter().filter_map(waiter).collect(),
            deadlocks: graph::deadlocks_and_chains(&threads, &locks).0.into_iter().map(deadlock).collect(),
        }
    }
}

pub(crate) struct ReadLastDump;

impl Analysis for ReadLastDump {
    type Piece = Option<LastDump>;
    type Total = LastDump;
    type Output = LastDump;

    fn read(&self, part: &Part<'_>) -> Result<Option<LastDump>> {
        Ok(dump_events(part).pop().map(LastDump::of))
    }

    /// A deadlock does not end, so a later dump without it is of another process.
    fn merge(&self, total: &mut LastDump, later: Option<LastDump>) {
        if let Some(later) = later.filter(|later| total.deadlocks.is_empty() || !later.deadlocks.is_empty()) {
            *total = later;
        }
    }

    fn finish(&self, total: LastDump, _: &Input) -> LastDump {
        total
    }
}
