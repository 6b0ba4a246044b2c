//! The vital signs of a process over time: its load, heap, pauses and counters, and how long its own events took.

mod series;

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use jfrkit_decoder::{Event, Type, Value};

pub(crate) use self::series::{Bin, Series};
use crate::jvm::events::{
    CLASS_COUNTER, CPU_LOAD, HEAP_SUMMARY, JVM, OPERATION, RUST_HEAP, SAFEPOINT, THREAD_COUNTER, THROTTLING,
};
use crate::jvm::gc::{self, Collection, HeldUp};
use crate::jvm::throws;
use crate::jvm::tracing::LONG_ENTRY;
use crate::jvm::types::{is_built_in, modern_name};
use crate::jvm::types::{span, text};
use crate::select::{Gather, Part};

/// Only so many of the program's event types are followed, the most frequent.
const MAX_TIMED_TYPES: usize = 16;
/// A busy machine takes some milliseconds to give each thread a turn. Beyond this, a thread holds the others up.
const LATE_FOR_A_SAFEPOINT_NANOS: i64 = 50_000_000;
/// How the operations at a safepoint begin that are the collector's or the recorder's.
const OPERATIONS_TOLD_ELSEWHERE: [&str; 10] =
    ["G1", "CGC_", "CMS_", "GenCollect", "Parallel", "Serial", "Shenandoah", "Z", "X", "JFR"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Vital {
    // Fractions of the machine, each over the time since the reading before.
    ProcessCpu,
    MachineCpu,
    // Bytes.
    HeapAfterGc,
    HeapAfterOldGc,
    SwapUsed,
    // Counters.
    Throwables,
    Threads,
    Classes,
    CpuSlices,
    ThrottledSlices,
    // Spans of time.
    Pauses,
    /// Of collections that stopped the program for the whole heap, for want of memory.
    FullPauses,
    /// Of collections that `System.gc()` asked for.
    ExplicitPauses,
    Collecting,
    LateSafepoints,
    /// What the JVM stopped all threads for, besides collecting and recording.
    Operation(String),
    // Moments.
    CodeCacheFull,
    MetaspaceFull,
    /// The seconds that the program's events of a type took, by when they started.
    Latency(String),
    // Limits and sizes, which seldom change.
    MaxHeap,
    HardwareThreads,
    ContainerCpus,
    ContainerMemory,
    PhysicalMemory,
}

/// An event, and the fields that are added to and taken from each other to give a reading.
const READINGS: [(&str, Vital, &[&str], &[&str]); 17] = [
    // Without a collector, all that is in the heap is in use.
    (RUST_HEAP, Vital::HeapAfterGc, &["heapUsed"], &[]),
    (RUST_HEAP, Vital::HeapAfterOldGc, &["heapUsed"], &[]),
    (CPU_LOAD, Vital::ProcessCpu, &["jvmUser", "jvmSystem"], &[]),
    (CPU_LOAD, Vital::MachineCpu, &["machineTotal"], &[]),
    ("jdk.SwapSpace", Vital::SwapUsed, &["totalSize"], &["freeSize"]),
    (throws::COUNTER, Vital::Throwables, &["throwables"], &[]),
    (THREAD_COUNTER, Vital::Threads, &["activeCount"], &[]),
    (CLASS_COUNTER, Vital::Classes, &["loadedClassCount"], &["unloadedClassCount"]),
    (THROTTLING, Vital::CpuSlices, &["cpuElapsedSlices"], &[]),
    (THROTTLING, Vital::ThrottledSlices, &["cpuThrottledSlices"], &[]),
    ("jdk.CodeCacheFull", Vital::CodeCacheFull, &[], &[]),
    ("jdk.MetaspaceOOM", Vital::MetaspaceFull, &[], &[]),
    ("jdk.GCHeapConfiguration", Vital::MaxHeap, &["maxSize"], &[]),
    ("jdk.CPUInformation", Vital::HardwareThreads, &["hwThreads"], &[]),
    ("jdk.ContainerConfiguration", Vital::ContainerCpus, &["effectiveCpuCount"], &[]),
    ("jdk.ContainerConfiguration", Vital::ContainerMemory, &["memoryLimit"], &[]),
    ("jdk.PhysicalMemory", Vital::PhysicalMemory, &["totalSize"], &[]),
];

/// These hold whatever the time range is.
const LIMITS: [Vital; 5] =
    [Vital::MaxHeap, Vital::HardwareThreads, Vital::ContainerCpus, Vital::ContainerMemory, Vital::PhysicalMemory];

#[derive(Default)]
pub(crate) struct Vitals {
    series: BTreeMap<Vital, Series>,
    /// Nanoseconds since the Unix epoch.
    pub(crate) jvm_start: Option<i128>,
    /// They may hold secrets.
    pub(crate) jvm_arguments: String,
}

impl Vitals {
    pub(crate) fn get(&self, vital: &Vital) -> &Series {
        self.series.get(vital).unwrap_or(Series::EMPTY)
    }

    /// The last value of a limit or a size, if it is known.
    pub(crate) fn size(&self, vital: &Vital) -> Option<f64> {
        self.get(vital).bins().next_back().map(|bin| bin.greatest).filter(|&size| size > 0.0)
    }

    pub(crate) fn operations(&self) -> impl Iterator<Item = (&str, &Series)> {
        self.series.iter().filter_map(|(vital, series)| match vital {
            Vital::Operation(name) => Some((name.as_str(), series)),
            _ => None,
        })
    }

    /// The seconds for which the JVM stopped all threads.
    pub(crate) fn seconds_stopped(&self) -> f64 {
        let stops = [Vital::Pauses, Vital::LateSafepoints].map(|vital| self.get(&vital));
        stops.into_iter().chain(self.operations().map(|it| it.1)).flat_map(Series::bins).map(|bin| bin.sum).sum()
    }

    /// The program's event types that last some time, the most frequent first.
    pub(crate) fn latencies(&self) -> Vec<(&str, &Series)> {
        let mut timed = Vec::from_iter(self.series.iter().filter_map(|(vital, series)| match vital {
            Vital::Latency(name) if series.bins().any(|bin| bin.sum > 0.0) => Some((name.as_str(), series)),
            _ => None,
        }));
        timed.sort_by_cached_key(|(_, series)| std::cmp::Reverse(series.count()));
        timed.truncate(MAX_TIMED_TYPES);
        timed
    }

    fn of(&mut self, vital: Vital) -> &mut Series {
        self.series.entry(vital).or_default()
    }

    fn read_readings(&mut self, part: &Part<'_>) {
        for event in part.unfiltered_events(|ty| READINGS.iter().any(|it| it.0 == modern_name(ty))) {
            let (name, time) = (modern_name(event.ty()), span(event).start);
            let sum = |fields: &[&str]| fields.iter().map(|&field| number(event.get(field)?)).sum::<Option<f64>>();
            for (_, vital, added, taken) in READINGS.iter().filter(|it| it.0 == name) {
                let is_wanted = LIMITS.contains(vital) || is_in_range(part, &(time..time));
                if let (Some(added), Some(taken), true) = (sum(added), sum(taken), is_wanted) {
                    self.of(vital.clone()).add(time, added - taken);
                }
            }
        }
    }

    fn add_pause(&mut self, span: Range<i64>, collection: Collection) {
        if collection.is_explicit {
            self.of(Vital::ExplicitPauses).add_span(span.clone());
        } else if collection.is_forced_full {
            self.of(Vital::FullPauses).add_span(span.clone());
        }
        self.of(Vital::Pauses).add_span(span);
    }

    fn read_collections(&mut self, part: &Part<'_>) {
        let id = |event: Event<'_>| event.get("gcId")?.as_i64();
        let (mut collections, mut held_up) = (HashMap::default(), HeldUp::new());
        let has_pauses = part.unfiltered_events(|ty| modern_name(ty) == gc::PAUSE).next().is_some();
        for event in part.unfiltered_events(|ty| modern_name(ty) == gc::COLLECTION) {
            let (collection, span) = (Collection::of(event), span(event));
            collections.insert(id(event), collection);
            if is_in_range(part, &span) {
                if !has_pauses {
                    self.add_pause(span.start..span.start.saturating_add_unsigned(held_up.nanos(event)), collection);
                }
                self.of(Vital::Collecting).add_span(span);
            }
        }
        let events = part.unfiltered_events(|ty| [gc::PAUSE, HEAP_SUMMARY].contains(&&*modern_name(ty)));
        for event in events.filter(|&event| is_in_range(part, &span(event))) {
            let collection = collections.get(&id(event)).copied().unwrap_or_default();
            if modern_name(event.ty()) == gc::PAUSE {
                self.add_pause(span(event), collection);
            } else if let Some(used) = event.get("heapUsed").and_then(number)
                && text(event, "when") == "After GC"
            {
                self.of(Vital::HeapAfterGc).add(span(event).start, used);
                if collection.is_of_old_objects {
                    self.of(Vital::HeapAfterOldGc).add(span(event).start, used);
                }
            }
        }
    }

    fn read_safepoints(&mut self, part: &Part<'_>) {
        let events = part.unfiltered_events(|ty| [SAFEPOINT, OPERATION].contains(&&*modern_name(ty)));
        for (event, span) in events.map(|event| (event, span(event))).filter(|(_, span)| is_in_range(part, span)) {
            if modern_name(event.ty()) == SAFEPOINT {
                if span.end.saturating_sub(span.start) >= LATE_FOR_A_SAFEPOINT_NANOS {
                    self.of(Vital::LateSafepoints).add_span(span);
                }
            } else if event.get("safepoint").and_then(|flag| flag.as_bool()) == Some(true) {
                let name = text(event, "operation");
                if !OPERATIONS_TOLD_ELSEWHERE.iter().any(|start| name.starts_with(start)) {
                    self.of(Vital::Operation(name)).add_span(span);
                }
            }
        }
    }

    fn read_latencies(&mut self, part: &Part<'_>) {
        let is_timed = |ty: &&Type| {
            part.count(ty) > 0
                && ty.field("duration").is_some()
                && !is_built_in(&modern_name(ty))
                && ty.name() != LONG_ENTRY
        };
        let mut types = Vec::from_iter(part.chunk().schema().event_types().filter(is_timed));
        types.sort_by_key(|ty| std::cmp::Reverse(part.count(ty)));
        types.truncate(MAX_TIMED_TYPES);
        if types.is_empty() {
            return;
        }
        let place = |index: usize| types.iter().position(|ty| ty.index() == index);
        let mut series = vec![Series::default(); types.len()];
        for event in part.events_where(|ty| place(ty.index()).is_some()) {
            if let (Some(place), Range { start, end }) = (place(event.ty().index()), span(event)) {
                series[place].add(start, end.saturating_sub(start) as f64 / 1e9);
            }
        }
        types.iter().zip(series).for_each(|(ty, series)| self.of(Vital::Latency(ty.name().to_owned())).merge(series));
    }
}

fn is_in_range(part: &Part<'_>, span: &Range<i64>) -> bool {
    part.window().meets(&(span.start.into()..span.end.into()))
}

fn number(value: Value<'_>) -> Option<f64> {
    value.as_i64().map(|whole| whole as f64).or_else(|| value.as_f64()).filter(|number| number.is_finite())
}

/// Of the filter, only the time range applies to what the JVM says of itself.
pub(crate) struct ReadVitals;

impl Gather for ReadVitals {
    type Found = Vitals;

    fn read(&self, part: &Part<'_>) -> Vitals {
        let mut vitals = Vitals::default();
        vitals.read_readings(part);
        vitals.read_collections(part);
        vitals.read_safepoints(part);
        vitals.read_latencies(part);
        for event in part.unfiltered_events(|ty| modern_name(ty) == JVM) {
            vitals.jvm_start = event.get("jvmStartTime").and_then(|time| time.as_timestamp()?.unix_nanos());
            vitals.jvm_arguments = text(event, "jvmArguments");
        }
        vitals
    }

    fn merge(&self, total: &mut Vitals, later: Vitals) {
        later.series.into_iter().for_each(|(vital, series)| total.of(vital).merge(series));
        if total.jvm_start.is_none() {
            (total.jvm_start, total.jvm_arguments) = (later.jvm_start, later.jvm_arguments);
        }
    }
}
