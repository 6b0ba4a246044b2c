//! The vital signs of a process over time: its load, heap, pauses and counters, and how long its own events took.

mod collections;
mod ending;
mod series;

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use jfrkit_decoder::{Object, Type, Value};

pub(crate) use self::ending::{Ending, Panic};
pub(crate) use self::series::{Bin, Series};
use super::awaits::{BySpan, own_awaits};
use crate::jvm::events::{
    CLASS_COUNTER, CPU_LOAD, DEOPTIMISATION, DIRECT_BUFFERS, FINALIZERS, JVM, RESIDENT_SET, RUST_HEAP, THREAD_COUNTER,
    THROTTLING,
};
use crate::jvm::names::{class_name, method_name};
use crate::jvm::options::Options;
use crate::jvm::resolve::identity;
use crate::jvm::throws;
use crate::jvm::tracing::{LONG_ENTRY, READY_TASK, is_span};
use crate::jvm::types::{is_built_in, modern_name};
use crate::jvm::types::{span, text};
use crate::select::{Gather, Part};

/// Only so many of the program's event types are followed, the most frequent.
const MAX_TIMED_TYPES: usize = 16;
/// Any method is deoptimised a few times while the compiler learns. Only one with so many in a chunk is followed.
const LEAST_DEOPTIMISATIONS: u64 = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Vital {
    // Fractions of the machine, each over the time since the reading before.
    ProcessCpu,
    MachineCpu,
    // Bytes.
    HeapAfterGc,
    HeapAfterOldGc,
    /// After one that stopped the program for the whole heap, for want of memory.
    HeapAfterFullGc,
    HeapCommitted,
    DirectBuffers,
    ResidentSet,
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
    InspectionPauses,
    HumongousPauses,
    Collecting,
    LateSafepoints,
    /// What the JVM stopped all threads for, besides collecting and recording.
    Operation(String),
    // Seconds, as the collector measured them.
    PauseCpuTime,
    PauseRealTime,
    // Moments.
    Errors,
    /// Of this method.
    Deoptimisations(String),
    CodeCacheFull,
    MetaspaceFull,
    /// The seconds that the program's events of a type took, by when they started.
    Latency(String),
    /// The seconds for which the spans of a name awaited, and none within them, by when they started.
    Awaits(String),
    /// The seconds for which a task that was ready waited for a thread, by when it became ready.
    ReadyWaits,
    // Limits and sizes, which seldom change.
    MaxHeap,
    HardwareThreads,
    ContainerCpus,
    ContainerMemory,
    PhysicalMemory,
    CollectorThreads,
    DirectBufferLimit,
}

impl Vital {
    /// Whether episodes are looked for in it. Of the others only the trend matters, which needs few bins.
    fn is_searched(&self) -> bool {
        use Vital::*;
        matches!(self, ProcessCpu | MachineCpu | Throwables | Errors | Pauses | ExplicitPauses)
            || matches!(self, Latency(_) | Awaits(_) | ReadyWaits)
    }
}

/// An event, and the fields that are added to and taken from each other to give a reading.
const READINGS: [(&str, Vital, &[&str], &[&str]); 21] = [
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
    ("jdk.GCConfiguration", Vital::CollectorThreads, &["parallelGCThreads"], &[]),
    (DIRECT_BUFFERS, Vital::DirectBuffers, &["memoryUsed"], &[]),
    (DIRECT_BUFFERS, Vital::DirectBufferLimit, &["maxCapacity"], &[]),
    (RESIDENT_SET, Vital::ResidentSet, &["size"], &[]),
];

/// These hold whatever the time range is.
const LIMITS: [Vital; 6] = [
    Vital::MaxHeap,
    Vital::HardwareThreads,
    Vital::ContainerCpus,
    Vital::ContainerMemory,
    Vital::PhysicalMemory,
    Vital::CollectorThreads,
];

#[derive(Default)]
pub(crate) struct Vitals {
    series: BTreeMap<Vital, Series>,
    /// Nanoseconds since the Unix epoch.
    pub(crate) jvm_start: Option<i128>,
    /// They may hold secrets.
    pub(crate) options: Options,
    /// For each class with a finalizer, the objects that await theirs or are in use, and those that had it.
    pub(crate) finalizers: BTreeMap<String, [f64; 2]>,
    pub(crate) ending: Option<Ending>,
    pub(crate) panic: Option<Panic>,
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

    pub(crate) fn deoptimisations(&self) -> impl Iterator<Item = (&str, &Series)> {
        self.series.iter().filter_map(|(vital, series)| match vital {
            Vital::Deoptimisations(method) => Some((method.as_str(), series)),
            _ => None,
        })
    }

    pub(crate) fn awaits(&self) -> impl Iterator<Item = (&str, &Series)> {
        self.series.iter().filter_map(|(vital, series)| match vital {
            Vital::Awaits(span) => Some((span.as_str(), series)),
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
        self.series
            .entry(vital)
            .or_insert_with_key(|it| if it.is_searched() { Series::default() } else { Series::coarse() })
    }

    fn read_readings(&mut self, part: &Part<'_>) {
        for event in part.unfiltered_possible_events(|ty| READINGS.iter().any(|it| it.0 == modern_name(ty))) {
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

    /// The JVM counts an error twice, so those are needed to correct its count.
    fn read_errors(&mut self, part: &Part<'_>) {
        let times = part.unfiltered_events(|ty| modern_name(ty) == throws::ERROR).map(span);
        times.filter(|span| is_in_range(part, span)).for_each(|span| self.of(Vital::Errors).add(span.start, 1.0));
    }

    fn read_deoptimisations(&mut self, part: &Part<'_>) {
        let is_frequent = |ty: &Type| modern_name(ty) == DEOPTIMISATION && part.count(ty) >= LEAST_DEOPTIMISATIONS;
        let mut by_method = HashMap::<usize, (Option<Object<'_>>, Series)>::default();
        for event in part.unfiltered_events(is_frequent).filter(|&event| is_in_range(part, &span(event))) {
            let method = event.get("method").and_then(|method| method.as_object());
            by_method.entry(identity(method)).or_insert((method, Series::default())).1.add(span(event).start, 1.0);
        }
        for (method, series) in by_method.into_values().filter(|it| it.1.count() >= LEAST_DEOPTIMISATIONS) {
            self.of(Vital::Deoptimisations(method_name(method.as_ref()))).merge(series);
        }
    }

    fn read_finalizers(&mut self, part: &Part<'_>) {
        for event in part.unfiltered_events(|ty| modern_name(ty) == FINALIZERS) {
            let class = event.get("finalizableClass").and_then(|class| class_name(&class.as_object()?));
            let counts = ["objects", "totalFinalizersRun"].map(|it| event.get(it).and_then(number).unwrap_or(0.0));
            self.finalizers.extend(class.map(|class| (class, counts)));
        }
    }

    fn read_awaits(&mut self, part: &Part<'_>) {
        let mut series = BySpan::<Series>::default();
        own_awaits(part).into_iter().for_each(|(event, seconds)| series.of(event).add(span(event).start, seconds));
        series.into_sums().for_each(|(name, series)| self.of(Vital::Awaits(name)).merge(series));
        for Range { start, end } in part.events_where(|ty| ty.name() == READY_TASK).map(span) {
            self.of(Vital::ReadyWaits).add(start, end.saturating_sub(start) as f64 / 1e9);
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
        let mut by_type = Vec::from_iter(types.iter().map(|ty| (!is_span(ty)).then(Series::default)));
        let mut by_span = BySpan::<Series>::default();
        for event in part.events_where(|ty| place(ty.index()).is_some()) {
            if let (Some(place), Range { start, end }) = (place(event.ty().index()), span(event)) {
                let series = by_type[place].as_mut().unwrap_or_else(|| by_span.of(event));
                series.add(start, end.saturating_sub(start) as f64 / 1e9);
            }
        }
        let by_type = types.iter().zip(by_type).filter_map(|(ty, series)| Some((ty.name().to_owned(), series?)));
        by_type.chain(by_span.into_sums()).for_each(|(name, series)| self.of(Vital::Latency(name)).merge(series));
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
        vitals.read_awaits(part);
        vitals.read_errors(part);
        vitals.read_deoptimisations(part);
        vitals.read_finalizers(part);
        (vitals.ending, vitals.panic) = (Ending::of(part), Panic::of(part));
        for event in part.unfiltered_events(|ty| modern_name(ty) == JVM) {
            vitals.jvm_start = event.get("jvmStartTime").and_then(|time| time.as_timestamp()?.unix_nanos());
            vitals.options = Options(text(event, "jvmArguments"));
        }
        vitals
    }

    fn merge(&self, total: &mut Vitals, later: Vitals) {
        later.series.into_iter().for_each(|(vital, series)| total.of(vital).merge(series));
        if total.jvm_start.is_none() {
            (total.jvm_start, total.options) = (later.jvm_start, later.options);
        }
        total.finalizers.extend(later.finalizers);
        total.ending = later.ending.or(total.ending.take());
        let earlier = total.panic.as_ref().map_or(0, |panic| panic.count);
        total.panic = later.panic.map(|last| Panic { count: earlier + last.count, ..last }).or(total.panic.take());
    }
}
