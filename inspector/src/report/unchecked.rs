//! What a recording cannot tell, and how to record it.

use serde::Serialize;

use super::case::Case;
use crate::jvm::facts::THROWABLE_COUNTER;
use crate::jvm::occurrences::PINNED;
use crate::jvm::samples::Kind;
use crate::jvm::vitals::{CLASS_COUNTER, CPU_LOAD, HEAP_SUMMARY, OPERATION, THREAD_COUNTER, Vital};
use crate::jvm::{gc, waits};
use crate::text::spell::listed;

/// A trend of the heap needs this many collections.
const COLLECTIONS_FOR_A_TREND: u64 = 4;

#[derive(Clone, Debug, Serialize)]
pub(super) struct Unchecked {
    pub(super) kinds: Vec<&'static str>,
    pub(super) reason: String,
}

/// The kinds of finding, each with the events of which it needs one.
fn needs() -> [(&'static str, Vec<&'static str>); 14] {
    use super::Kind::*;
    [
        (MemoryLeak, vec![HEAP_SUMMARY]),
        (Gc, vec![gc::PAUSE]),
        (Lock, waits::FOR_LOCKS.to_vec()),
        (Deadlock, vec![waits::THREAD_DUMP]),
        (Starvation, vec![waits::PARK]),
        (Io, vec![waits::SOCKET_READ, waits::FILE_READ]),
        (Exceptions, [THROWABLE_COUNTER].into_iter().chain(Kind::Exceptions.events()).collect()),
        (Pinning, vec![PINNED]),
        (Cpu, Kind::Cpu.events()),
        (Allocation, Kind::Allocation.events()),
        (ThreadLeak, vec![THREAD_COUNTER]),
        (ClassLeak, vec![CLASS_COUNTER]),
        (Machine, vec![CPU_LOAD]),
        (Jvm, vec![OPERATION]),
    ]
    .map(|(kind, events)| (kind.name(), events))
}

pub(super) fn find(case: &Case) -> Vec<Unchecked> {
    let (mut off, mut settings, mut unknown) = (Vec::new(), Vec::new(), Vec::new());
    for (kind, events) in needs() {
        let declared = Vec::from_iter(events.iter().filter_map(|&name| Some((name, case.coverage.types.get(name)?))));
        // A dump is taken only now and then, so its being on is not enough.
        let is_there = declared.iter().any(|&(name, it)| it.count > 0 || (it.was_on && name != waits::THREAD_DUMP));
        match declared.iter().find(|(_, recorded)| recorded.is_of_a_jvm()) {
            _ if is_there => {}
            Some((name, recorded)) => {
                off.push(kind);
                settings.push(format!("+{name}#{}", if recorded.was_on { "period=endChunk" } else { "enabled=true" }));
            }
            // Before JDK 21 there are no virtual threads to pin.
            None if events == [PINNED] => {}
            None => unknown.push(kind),
        }
    }
    let mut unchecked = vec![
        Unchecked { kinds: off, reason: format!("the events were off; record with -XX:StartFlightRecording:{}", settings.join(",")) },
        Unchecked { kinds: unknown, reason: "the writer of this recording was not set up for, or has no, such events".to_owned() },
    ];
    let [memory, threads, classes] = [super::Kind::MemoryLeak, super::Kind::ThreadLeak, super::Kind::ClassLeak].map(super::Kind::name);
    let collections = case.vitals.get(&Vital::HeapAfterGc).count();
    if case.vitals.jvm_starts.len() > 1 {
        let reason = "the input is of several processes; report on each by itself".to_owned();
        unchecked.push(Unchecked { kinds: vec![memory, threads, classes], reason });
    } else if collections < COLLECTIONS_FOR_A_TREND && !unchecked.iter().any(|it| it.kinds.contains(&memory)) {
        let reason = format!("a trend needs {COLLECTIONS_FOR_A_TREND} collections, and there were {collections}; record for longer");
        unchecked.push(Unchecked { kinds: vec![memory], reason });
    }
    unchecked.retain(|it| !it.kinds.is_empty());
    unchecked
}

impl Unchecked {
    pub(super) fn sentence(&self) -> String {
        format!("{}: {}", listed(&self.kinds), self.reason)
    }
}
