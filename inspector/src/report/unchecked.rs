//! What a recording cannot tell, and how to record it.

use serde::Serialize;

use super::case::Case;
use super::growth::LEAST_READINGS;
use crate::jvm::facts::THROWABLE_COUNTER;
use crate::jvm::occurrences::PINNED;
use crate::jvm::samples::{Kind, Source};
use crate::jvm::tracing::LONG_ENTRY;
use crate::jvm::vitals::{CLASS_COUNTER, CPU_LOAD, HEAP_SUMMARY, OPERATION, RUST_HEAP, THREAD_COUNTER, Vital};
use crate::jvm::{gc, waits};

const COLLECTIONS_FOR_A_TREND: u64 = LEAST_READINGS as u64;
/// With more events off than this, the JDK's own settings are the shorter advice.
const SETTINGS_SPELLED: usize = 3;
/// A window needs some seconds, and as many beside it.
const SECONDS_FOR_A_WINDOW: f64 = 5.0;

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
        (Gc, vec![gc::PAUSE, gc::COLLECTION]),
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

/// A Rust program can have fewer kinds of problem, and its recorder has options of its own.
fn in_rust(case: &Case) -> Vec<Unchecked> {
    use super::Kind::*;
    let needs = [
        (&[Cpu][..], Source::CpuTime.event(), Kind::Cpu.how_to_record_in_rust()),
        (&[Allocation, MemoryLeak], RUST_HEAP, Kind::Allocation.how_to_record_in_rust()),
        (&[Machine, ThreadLeak], CPU_LOAD, Some("record on Linux, without `record_process(false)` or process=false")),
        (&[Blocking], LONG_ENTRY, Some("add a `TracingLayer` to the program's subscriber")),
    ];
    let missing = needs.into_iter().filter(|(_, event, _)| !case.coverage.types.contains_key(*event));
    let unchecked = |(kinds, _, advice): (&[super::Kind], _, Option<&str>)| {
        Some(Unchecked { kinds: kinds.iter().map(|kind| kind.name()).collect(), reason: advice?.to_owned() })
    };
    missing.filter_map(unchecked).collect()
}

pub(super) fn find(case: &Case) -> Vec<Unchecked> {
    if case.coverage.is_of_our_recorder {
        return in_rust(case);
    }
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
    if settings.len() > SETTINGS_SPELLED {
        settings = vec!["settings=profile".to_owned()];
    }
    let mut unchecked = vec![
        Unchecked {
            kinds: off,
            reason: format!("the events were off; record with -XX:StartFlightRecording:{}", settings.join(",")),
        },
        Unchecked {
            kinds: unknown,
            reason: "the profiler that wrote this does not record what these need, or was not asked to".to_owned(),
        },
    ];
    let [memory, threads, classes] =
        [super::Kind::MemoryLeak, super::Kind::ThreadLeak, super::Kind::ClassLeak].map(super::Kind::name);
    let collections = case.vitals.get(&Vital::HeapAfterGc).count();
    if case.vitals.jvm_starts.len() > 1 {
        let reason = "the input is of several processes; report on each by itself".to_owned();
        unchecked.push(Unchecked { kinds: vec![memory, threads, classes], reason });
    } else if collections < COLLECTIONS_FOR_A_TREND && !unchecked.iter().any(|it| it.kinds.contains(&memory)) {
        let reason = format!(
            "a trend needs {COLLECTIONS_FOR_A_TREND} collections, and there were {collections}; record for longer"
        );
        unchecked.push(Unchecked { kinds: vec![memory], reason });
    }
    if case.axis.length < SECONDS_FOR_A_WINDOW {
        let reason = "the recording is too short to show when something changed; record for longer".to_owned();
        unchecked.push(Unchecked { kinds: vec![super::Kind::Cpu.name(), super::Kind::Allocation.name()], reason });
    }
    unchecked.retain(|it| !it.kinds.is_empty());
    unchecked
}

impl Unchecked {
    pub(super) fn sentence(&self) -> String {
        format!("{}: {}", self.kinds.join(", "), self.reason)
    }
}
