//! Thread dumps. A JVM records a wait only when it is over and was long, so all others show in these alone.

pub(crate) mod events;
mod files;
pub(crate) mod graph;
pub(crate) mod json;
pub(crate) mod parse;
mod unfinished;
mod verdict;

use std::sync::Arc;

use jfrkit_decoder::Event;

use self::parse::Wait;
use super::activity::{Activity, Amount};
use crate::jvm::source::Source;
use crate::jvm::stacks::{Frame, StackId, Stacks, Thread, ThreadId};
use crate::jvm::types::{is_named, span, text};
use crate::jvm::waits::{self, is_lock_class};
use crate::select::{Gather, Part};

/// So many dumps of a process are kept: the first, the last, and some between.
const DUMPS_KEPT: usize = 8;

pub(crate) struct DumpedThread {
    pub(crate) name: String,
    pub(crate) id: Option<i64>,
    /// The event that would have told of what it is doing, unless it runs Java code.
    pub(crate) source: Option<Source>,
    /// Of the object that it waits for.
    pub(crate) class: Option<String>,
    /// The position of the thread that holds that.
    pub(crate) holder: Option<usize>,
    pub(crate) is_virtual: bool,
    /// The number of like threads that it stands for.
    pub(crate) count: u64,
    /// Innermost first.
    pub(crate) methods: Vec<String>,
    /// As [`parse::Thread::cpu_and_age`].
    pub(crate) cpu_and_age: Option<[f64; 2]>,
}

impl DumpedThread {
    fn stack(&self, stacks: &mut Stacks) -> StackId {
        let frames = Vec::from_iter(self.methods.iter().rev().map(|name| stacks.frames.intern(Frame::method(name))));
        stacks.stacks.intern(&frames)
    }
}

pub(crate) struct Deadlock {
    /// Positions of threads. Each waits for a lock that the next holds.
    pub(crate) cycle: Vec<usize>,
    /// With those that wait behind it.
    pub(crate) blocked: usize,
}

pub(crate) struct Dump {
    /// Nanoseconds since the Unix epoch.
    pub(crate) time: i64,
    is_in_range: bool,
    pub(crate) threads: Vec<DumpedThread>,
    pub(crate) deadlocks: Vec<Deadlock>,
}

fn source_of(thread: &parse::Thread<'_>) -> Option<Source> {
    let state = thread.state?;
    Some(match thread.wait {
        Some((Wait::Entry, _)) => Source::Monitor,
        Some((Wait::Parked, lock)) if is_lock_class(lock.class) => Source::Park,
        _ if state.ends_with("(parking)") => Source::OtherPark,
        _ if state.ends_with("(on object monitor)") => Source::MonitorWait,
        _ if state.ends_with("(sleeping)") => Source::Sleep,
        _ => thread.frames.first()?.ends_with("Native Method)").then_some(Source::Native)?,
    })
}

impl Dump {
    fn of(event: Event<'_>, is_in_range: bool) -> Self {
        let text = text(event, "result");
        let threads = parse::threads(&text);
        let locks = graph::locks(&threads);
        let dumped = |thread: &parse::Thread<'_>| {
            let lock = thread.wait.and_then(|(_, lock)| locks.binary_search_by_key(&lock.id, |known| known.id).ok());
            DumpedThread {
                name: thread.name.to_owned(),
                id: thread.id.and_then(|id| id.try_into().ok()),
                source: source_of(thread).filter(|_| !thread.frames.is_empty()),
                class: thread.wait.map(|(_, lock)| lock.class.to_owned()),
                holder: lock.and_then(|lock| Some(locks[lock].holders.first()?.0)),
                methods: thread
                    .frames
                    .iter()
                    .map(|frame| frame.split('(').next().unwrap_or(frame).to_owned())
                    .collect(),
                is_virtual: thread.is_virtual(),
                count: thread.count(),
                cpu_and_age: thread.cpu_and_age(),
            }
        };
        let deadlock = |path: graph::Path| Deadlock {
            cycle: path.steps.iter().map(|it| it.thread).collect(),
            blocked: path.blocked,
        };
        let deadlocks = graph::deadlocks_and_chains(&threads, &locks).0.into_iter().map(deadlock).collect();
        Self { time: span(event).start, is_in_range, threads: threads.iter().map(dumped).collect(), deadlocks }
    }

    pub(crate) fn has_virtual_threads(&self) -> bool {
        self.threads.iter().any(|thread| thread.is_virtual)
    }

    /// Only some of the virtual threads are listed, and they leave no events to set them beside.
    fn platform_threads(&self) -> impl Iterator<Item = &DumpedThread> {
        self.threads.iter().filter(|thread| !thread.is_virtual)
    }

    /// What each platform thread that does not run Java code is doing, as an activity without a length.
    pub(crate) fn activities(&self, stacks: &mut Stacks) -> Vec<Activity> {
        let activity = |thread: &DumpedThread| {
            let source = thread.source?;
            let stack = thread.stack(stacks);
            let mut id_of = |thread: &DumpedThread| stacks.threads.intern(Thread::named(&thread.name, thread.id));
            Some(Activity {
                source,
                thread: id_of(thread),
                time: self.time,
                end: self.time,
                owner: thread.holder.map(|holder| id_of(&self.threads[holder])),
                stack,
                is_cut: false,
                subject: thread.class.as_ref().map(|class| stacks.frames.intern(Frame::label(class))),
                request: None,
                labels: None,
                amount: Amount::default(),
            })
        };
        self.platform_threads().filter_map(activity).collect()
    }
}

/// In the order of time. A dump is of all threads, so of the filter only the types apply.
pub(crate) fn dump_events<'p>(part: &'p Part<'_>) -> Vec<Event<'p>> {
    let mut events = Vec::from_iter(part.unfiltered_events(|ty| is_named(ty, waits::THREAD_DUMP) && part.accepts(ty)));
    events.sort_by_key(|event| event.end_ticks());
    events
}

pub(crate) fn is_in_range(part: &Part<'_>, dump: Event<'_>) -> bool {
    let span = span(dump);
    part.window().meets(&(span.start.into()..span.end.into()))
}

#[derive(Default)]
pub(crate) struct Dumps {
    /// In the order of time, from the chunks that meet the time range.
    pub(crate) kept: Vec<Arc<Dump>>,
    pub(crate) last_in_range: Option<Arc<Dump>>,
}

impl Dumps {
    pub(crate) fn in_range(&self) -> impl DoubleEndedIterator<Item = &Dump> {
        self.kept.iter().map(|dump| &**dump).filter(|dump| dump.is_in_range)
    }

    /// The stack of each thread in each dump that is kept. Unlike an event's, it is never cut.
    pub(crate) fn stacks(&self, stacks: &mut Stacks) -> Vec<(ThreadId, StackId)> {
        let threads =
            self.kept.iter().flat_map(|dump| dump.platform_threads()).filter(|thread| !thread.methods.is_empty());
        threads.map(|it| (stacks.threads.intern(Thread::named(&it.name, it.id)), it.stack(stacks))).collect()
    }
}

pub(crate) struct ReadDumps;

impl Gather for ReadDumps {
    type Found = Dumps;

    fn read(&self, part: &Part<'_>) -> Dumps {
        let events = if part.window().meets(&part.span()) { dump_events(part) } else { Vec::new() };
        let (mut dumps, last_in_range) = (Dumps::default(), events.iter().rposition(|&it| is_in_range(part, it)));
        // A chunk's first dump follows the last of the chunk before at once.
        let is_wanted = |at: usize| {
            at + 1 == events.len()
                || (at.is_multiple_of(events.len().div_ceil(DUMPS_KEPT)) && (at > 0 || !part.run().is_continued))
        };
        for (at, &event) in events.iter().enumerate().filter(|&(at, _)| is_wanted(at) || Some(at) == last_in_range) {
            dumps.kept.push(Arc::new(Dump::of(event, is_in_range(part, event))));
            if Some(at) == last_in_range {
                dumps.last_in_range = dumps.kept.last().cloned();
            }
        }
        dumps
    }

    fn merge(&self, total: &mut Dumps, later: Dumps) {
        let in_range = total.last_in_range.take().into_iter().chain(later.last_in_range);
        total.last_in_range = in_range.max_by_key(|dump| dump.time);
        total.kept.extend(later.kept);
        total.kept.sort_by_key(|dump| dump.time);
        while total.kept.len() > DUMPS_KEPT {
            let gap_without = |&at: &usize| {
                (total.kept[at].has_virtual_threads(), total.kept[at + 1].time.abs_diff(total.kept[at - 1].time))
            };
            total.kept.remove((1..total.kept.len() - 1).min_by_key(gap_without).unwrap_or(1));
        }
    }
}
