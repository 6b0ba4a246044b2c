//! Which events make up each kind of profile, for each writer, and what one of them weighs.

use jfrkit_decoder::{Event, FieldPath, Object, Schema, Type};

use super::settings::Settings;
use super::{Amount, Kind};
use crate::known::{is_lock_class, modern_name};

/// Who wrote a chunk. Where two cover the same time, the first in this order is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Writer {
    Datadog,
    /// Also inside JetBrains' IDEs.
    AsyncProfiler,
    /// A JVM, or anything that uses its event types as it does, such as our recorder.
    Jvm,
}

impl Writer {
    pub(super) fn of(schema: &Schema) -> Self {
        let has = |name| schema.type_named(name).is_some();
        if has("datadog.ExecutionSample") || has("datadog.MethodSample") {
            Self::Datadog
        } else if ["profiler.Log", "profiler.WallClockSample", "profiler.WallClockSleeping", "profiler.Malloc"]
            .into_iter()
            .any(has)
        {
            Self::AsyncProfiler
        } else {
            Self::Jvm
        }
    }
}

/// Events that mean the same thing and are weighed alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Source {
    CpuTime,
    /// The JVM's samples of threads in Java code.
    Java,
    /// The JVM's samples of threads in native code, most of which are waiting.
    Native,
    DatadogCpu,
    DatadogWall,
    /// async-profiler's CPU samples, from version 3.
    Timer,
    /// async-profiler's wall samples of running threads or, before version 3, also its CPU samples.
    Running,
    Sleeping,
    WallRunning,
    WallSleeping,
    /// JetBrains' batches of wall samples of sleeping threads.
    SleepingBatch,
    AllocationSample,
    NewTlab,
    OutsideTlab,
    DatadogAllocation,
    Monitor,
    Park,
    Malloc,
}

use Source::*;

/// The ways to make a profile, best first. The sources of one way add up; those of two would count twice.
pub(super) fn recipes(kind: Kind) -> &'static [&'static [Source]] {
    match kind {
        Kind::Cpu => &[&[CpuTime], &[DatadogCpu], &[Timer], &[Running], &[WallRunning], &[Java]],
        Kind::Wall => {
            &[&[DatadogWall], &[WallRunning, WallSleeping], &[Running, Sleeping, SleepingBatch], &[Java, Native]]
        }
        Kind::Allocation => &[&[DatadogAllocation], &[AllocationSample], &[NewTlab, OutsideTlab]],
        Kind::Lock => &[&[Monitor, Park]],
        Kind::NativeMemory => &[&[Malloc]],
    }
}

pub(super) fn how_to_record(kind: Kind) -> &'static str {
    match kind {
        Kind::Cpu => "enable jdk.ExecutionSample or jdk.CPUTimeSample, or choose another profile",
        Kind::Wall => "record with async-profiler's `-e wall`, or choose another profile",
        Kind::Allocation => {
            "enable jdk.ObjectAllocationSample (before JDK 16, jdk.ObjectAllocationInNewTLAB and \
             jdk.ObjectAllocationOutsideTLAB), or record with async-profiler's `--alloc`"
        }
        Kind::Lock => {
            "either no thread waited for a lock, or jdk.JavaMonitorEnter and jdk.ThreadPark were off or had too high a threshold"
        }
        Kind::NativeMemory => "record with async-profiler's `--nativemem`",
    }
}

impl Source {
    /// Whether events of this type go into some profile.
    pub(crate) fn uses(event: &str) -> bool {
        let kinds = [Kind::Cpu, Kind::Wall, Kind::Allocation, Kind::Lock, Kind::NativeMemory];
        kinds.into_iter().flat_map(recipes).copied().flatten().any(|source| source.event() == event)
    }

    pub(crate) fn event(self) -> &'static str {
        match self {
            CpuTime => "jdk.CPUTimeSample",
            Java | Timer | Running | Sleeping => "jdk.ExecutionSample",
            Native => "jdk.NativeMethodSample",
            DatadogCpu => "datadog.ExecutionSample",
            DatadogWall => "datadog.MethodSample",
            WallRunning | WallSleeping => "profiler.WallClockSample",
            SleepingBatch => "profiler.WallClockSleeping",
            AllocationSample => "jdk.ObjectAllocationSample",
            NewTlab => "jdk.ObjectAllocationInNewTLAB",
            OutsideTlab => "jdk.ObjectAllocationOutsideTLAB",
            DatadogAllocation => "datadog.ObjectSample",
            Monitor => "jdk.JavaMonitorEnter",
            Park => "jdk.ThreadPark",
            Malloc => "profiler.Malloc",
        }
    }

    /// Whether a sample stands for a period that only the settings give.
    pub(super) fn is_periodic(self) -> bool {
        !matches!(
            self,
            CpuTime | AllocationSample | NewTlab | OutsideTlab | DatadogAllocation | Monitor | Park | Malloc
        )
    }

    /// Whether samples are driven by the CPU time that a thread uses, so that other load on the machine leaves their
    /// number alone.
    pub(crate) fn measures_cpu_time(self) -> bool {
        matches!(self, CpuTime | DatadogCpu | Timer)
    }

    /// The nanoseconds that a sample of a periodic source stands for.
    pub(super) fn period(self, settings: &Settings, wall_mode: bool) -> Option<u64> {
        // async-profiler writes 0 for "the default".
        let positive = |ty, name| settings.nanos(ty, name).filter(|&nanos| nanos > 0);
        let profiler = |name| positive("jdk.ExecutionSample", name);
        match self {
            Java | Native | DatadogCpu | DatadogWall => positive(self.event(), "period"),
            Timer | Running if self == Timer || !wall_mode => {
                other_profiler_event(settings).is_none().then(|| profiler("interval").unwrap_or(10_000_000))
            }
            _ => Some(profiler("wall").or_else(|| profiler("interval")).unwrap_or(50_000_000)),
        }
    }
}

/// The types under which async-profiler files its settings.
pub(super) const PROFILER_SETTINGS: [&str; 2] = ["jdk.ActiveRecording", "jdk.ExecutionSample"];

/// Whether async-profiler was told to sample all threads, running or not.
pub(super) fn asks_for_wall(settings: &Settings) -> bool {
    settings.get("jdk.ActiveRecording", "event") == Some("wall")
        || settings.nanos("jdk.ExecutionSample", "wall").is_some()
}

/// What async-profiler counted, if that was not time: `cache-misses`, say, or the calls of a method.
pub(super) fn other_profiler_event(settings: &Settings) -> Option<&str> {
    let event = settings.get("jdk.ActiveRecording", "event")?;
    (!["", "cpu", "cpu-clock", "itimer", "ctimer", "wall"].contains(&event)).then_some(event)
}

/// One event, weighed.
pub(super) struct Weighed<'c> {
    pub(super) source: Source,
    pub(super) amount: Amount,
    /// Of the object that was allocated or locked.
    pub(super) class: Option<Object<'c>>,
}

/// Reads the events of one type.
pub(super) struct Scale {
    source: Source,
    writer: Writer,
    class: FieldPath,
    state: FieldPath,
    count: FieldPath,
    size: FieldPath,
}

impl Scale {
    pub(super) fn new(ty: &Type, writer: Writer, kinds: &[Kind]) -> Option<Self> {
        let mut sources = kinds.iter().flat_map(|&kind| recipes(kind)).copied().flatten();
        let source = *sources.find(|source| source.event() == modern_name(ty))?;
        let (class, count, size) = match source {
            CpuTime => ("", "", "samplingPeriod"),
            DatadogCpu | DatadogWall => ("", "weight", ""),
            WallRunning => ("", "samples", ""),
            SleepingBatch => ("", "samplesCount", ""),
            AllocationSample => ("objectClass", "", "weight"),
            NewTlab => ("objectClass", "tlabSize", "allocationSize"),
            OutsideTlab => ("objectClass", "", "allocationSize"),
            DatadogAllocation => ("objectClass", "weight", "size"),
            Monitor => ("monitorClass", "", ""),
            Park => ("parkedClass", "", ""),
            Malloc => ("", "", "size"),
            _ => ("", "", ""),
        };
        let [class, state, count, size] = [class, "state", count, size].map(FieldPath::new);
        Some(Self { source, writer, class, state, count, size })
    }

    /// `None` for an event that belongs in no profile.
    pub(super) fn weigh<'c>(&mut self, event: Event<'c>) -> Option<Weighed<'c>> {
        let class = self.class.get(event).and_then(|class| class.as_object());
        let mut state = || self.state.get(event).and_then(|state| state.as_str()).unwrap_or_default();
        let source = match self.source {
            Java | Timer | Running | Sleeping if self.writer == Writer::Jvm => Java,
            Java | Timer | Running | Sleeping => match &*state() {
                "STATE_DEFAULT" => Timer,
                "STATE_SLEEPING" => Sleeping,
                _ => Running,
            },
            WallRunning if state() == "STATE_SLEEPING" => WallSleeping,
            Park if !is_lock_class(&class?.get("name")?.as_str()?) => return None,
            source => source,
        };
        let (count, size) = (self.count.get(event), self.size.get(event));
        let whole = |value: Option<jfrkit_decoder::Value<'_>>| value.and_then(|value| value.as_u64());
        let nanos = |nanos: Option<i128>| nanos.and_then(|nanos| nanos.try_into().ok()).unwrap_or(0);
        let amount = match source {
            CpuTime => Amount::one(nanos(size.and_then(|period| period.as_timespan()?.nanos()))),
            Monitor | Park => Amount::one(nanos(event.duration().nanos())),
            // The object that did not fit stands for all that will fill the new buffer.
            NewTlab => Amount::one(whole(count).max(whole(size)).unwrap_or(0)),
            DatadogAllocation => {
                let objects = count.and_then(|count| count.as_f64()).unwrap_or(1.0);
                Amount::one((objects * whole(size).unwrap_or(0) as f64).round() as u64)
            }
            AllocationSample | OutsideTlab | Malloc => Amount::one(whole(size).unwrap_or(0)),
            _ => {
                let samples = whole(count).unwrap_or(1).max(1);
                Amount { samples, ..Amount::one(samples) }
            }
        };
        Some(Weighed { source, amount, class })
    }
}
