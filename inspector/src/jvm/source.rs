//! Which events make up each kind of profile.

use std::fmt;

use super::settings::Settings;
use super::{events, gc, profiler, throws, tracing, waits};

pub(crate) const FREE: &str = "profiler.Free";

/// What a profile measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
#[non_exhaustive]
pub enum Kind {
    /// Time that threads spent running.
    Cpu,
    /// Time that threads spent running or waiting.
    Wall,
    /// Bytes allocated on the Java heap.
    #[serde(rename = "alloc", alias = "allocation")]
    Allocation,
    /// Time that threads were blocked on monitors and on `java.util.concurrent` locks.
    Lock,
    /// Bytes allocated with `malloc`.
    NativeMemory,
    /// Time that threads waited for a lock, a signal, time, a peer or a disk. Idle threads are left out.
    Wait,
    /// Exceptions and errors, where they were made.
    Exceptions,
    /// Memory that was still in use at the end, by where it was allocated.
    Live,
    /// The events with a stack trace that the input's filter accepts: their duration or, if some have none, their number.
    Events,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "CPU",
            Self::Wall => "wall-clock",
            Self::Allocation => "allocation",
            Self::Lock => "lock",
            Self::NativeMemory => "native-memory",
            Self::Wait => "wait",
            Self::Exceptions => "exception",
            Self::Live => "live-memory",
            Self::Events => "event",
        })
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
    /// Our recorder's samples of the wall clock.
    RustWall,
    AllocationSample,
    /// Our recorder's, of which a thread's first is like any other.
    RustAllocation,
    NewTlab,
    OutsideTlab,
    DatadogAllocation,
    Monitor,
    /// On a lock.
    Park,
    /// On anything else, such as a condition or a future.
    OtherPark,
    MonitorWait,
    Sleep,
    SocketRead,
    SocketWrite,
    FileRead,
    FileWrite,
    FileForce,
    Exception,
    Error,
    OldObject,
    LiveObject,
    DatadogLiveObject,
    RustLive,
    /// A `malloc` without its `free`.
    Unfreed,
    /// Any other type with a stack trace.
    Chosen,
    /// async-profiler's, and Datadog's before it got a name of its own.
    Malloc,
    DatadogMalloc,
    /// A virtual thread blocked its carrier.
    Pinned,
    /// A thread waited for the collector to free memory.
    Stall,
    ExplicitGc,
    /// A thread of a Rust program stayed long in one span.
    LongEntry,
    ThreadStart,
}

use Source::*;

/// What a diagnosis reads beside profiles.
pub(crate) const OTHERS: &[Source] = &[Pinned, Stall, ExplicitGc, LongEntry, ThreadStart, OldObject, RustLive];

/// The ways to make a profile, best first. The sources of one way add up; those of two would count twice.
pub(crate) fn recipes(kind: Kind) -> &'static [&'static [Source]] {
    match kind {
        Kind::Cpu => &[&[CpuTime], &[DatadogCpu], &[Timer], &[Running], &[WallRunning], &[Java]],
        Kind::Wall => &[
            &[RustWall],
            &[DatadogWall],
            &[WallRunning, WallSleeping],
            &[Running, Sleeping, SleepingBatch],
            &[Java, Native],
        ],
        Kind::Allocation => &[&[DatadogAllocation], &[AllocationSample], &[RustAllocation], &[NewTlab, OutsideTlab]],
        Kind::Lock => &[&[Monitor, Park]],
        Kind::NativeMemory => &[&[DatadogMalloc], &[Malloc]],
        Kind::Wait => {
            &[&[Monitor, Park, OtherPark, MonitorWait, Sleep, SocketRead, SocketWrite, FileRead, FileWrite, FileForce]]
        }
        // An error is an exception too.
        Kind::Exceptions => &[&[Exception], &[Error]],
        Kind::Live => &[&[RustLive], &[DatadogLiveObject], &[LiveObject, Unfreed], &[OldObject]],
        Kind::Events => &[&[Chosen]],
    }
}

impl Kind {
    /// The event types that can give samples of this kind.
    pub(crate) fn events(self) -> Vec<&'static str> {
        let mut events = Vec::from_iter(recipes(self).iter().copied().flatten().map(|source| source.event()));
        events.sort_unstable();
        events.dedup();
        events
    }

    /// `None` for a kind that our recorder has no option for.
    pub(crate) fn how_to_record_in_rust(self) -> Option<&'static str> {
        match self {
            Self::Cpu => Some("record with the builder's `sampling`, or with sampling=10ms in JFRKIT_RECORD"),
            Self::Wall => Some("record with the builder's `wall_sampling`, or with wall=20ms in JFRKIT_RECORD"),
            Self::Allocation | Self::Live | Self::NativeMemory => Some(
                "use a `SamplingAllocator`, and record with the builder's `heap_sampling` or with heap=512k in JFRKIT_RECORD",
            ),
            _ => None,
        }
    }

    pub(crate) fn how_to_record(self) -> &'static str {
        match self {
            Self::Cpu => "enable jdk.ExecutionSample or jdk.CPUTimeSample, or choose another profile",
            Self::Wall => "record with async-profiler's `-e wall`, or choose another profile",
            Self::Allocation => {
                "enable jdk.ObjectAllocationSample (before JDK 16, jdk.ObjectAllocationInNewTLAB and \
             jdk.ObjectAllocationOutsideTLAB), or record with async-profiler's `--alloc`"
            }
            Self::Lock => {
                "either no thread waited for a lock, or jdk.JavaMonitorEnter and jdk.ThreadPark were off or had too high a threshold"
            }
            Self::NativeMemory => "record with async-profiler's `--nativemem`",
            Self::Wait => {
                "enable jdk.ThreadPark, jdk.SocketRead and the other events of waiting, or lower their thresholds"
            }
            Self::Exceptions => "enable jdk.JavaExceptionThrow",
            Self::Live => {
                "enable jdk.OldObjectSample with stack traces, or record with async-profiler's `--live` or `--nativemem`"
            }
            Self::Events => "choose event types that have a stack trace",
        }
    }
}

/// The time that one sample stands for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Period {
    pub(crate) nanos: u64,
    /// Whether the recording does not state it, so that it is only the profiler's default.
    pub(crate) is_assumed: bool,
}

impl Source {
    /// Whether events of this type go into some profile.
    pub(crate) fn uses(event: &str) -> bool {
        let kinds = [Kind::Cpu, Kind::Wall, Kind::Allocation, Kind::Lock, Kind::NativeMemory];
        kinds.into_iter().flat_map(recipes).copied().flatten().any(|source| source.event() == event)
    }

    /// Whether the type is one of the two in which our recorder, like a JVM, writes a CPU sample.
    pub(crate) fn is_cpu_sample(event: &str) -> bool {
        event == CpuTime.event() || event == Java.event()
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
            RustWall => "jfrkit.WallClockSample",
            RustLive => "jfrkit.LiveMemory",
            AllocationSample | RustAllocation => "jdk.ObjectAllocationSample",
            NewTlab => "jdk.ObjectAllocationInNewTLAB",
            OutsideTlab => "jdk.ObjectAllocationOutsideTLAB",
            DatadogAllocation => "datadog.ObjectSample",
            Monitor => waits::MONITOR_ENTER,
            Park | OtherPark => waits::PARK,
            MonitorWait => waits::MONITOR_WAIT,
            Sleep => waits::SLEEP,
            SocketRead => waits::SOCKET_READ,
            SocketWrite => waits::SOCKET_WRITE,
            FileRead => waits::FILE_READ,
            FileWrite => waits::FILE_WRITE,
            FileForce => waits::FILE_FORCE,
            Exception => throws::EXCEPTION,
            Error => throws::ERROR,
            OldObject => "jdk.OldObjectSample",
            LiveObject => "profiler.LiveObject",
            DatadogLiveObject => "datadog.HeapLiveObject",
            Chosen => "*",
            Malloc | Unfreed => "profiler.Malloc",
            DatadogMalloc => "datadog.NativeMemoryAllocation",
            Pinned => waits::PINNED,
            Stall => gc::STALL,
            ExplicitGc => gc::EXPLICIT_CALL,
            LongEntry => tracing::LONG_ENTRY,
            ThreadStart => events::THREAD_START,
        }
    }

    /// Whether a sample stands for a period that only the settings give.
    pub(crate) fn is_periodic(self) -> bool {
        matches!(
            self,
            Java | Native
                | DatadogCpu
                | DatadogWall
                | Timer
                | Running
                | Sleeping
                | WallRunning
                | WallSleeping
                | SleepingBatch
        )
    }

    /// Whether an event weighs its duration.
    pub(crate) fn lasts(self) -> bool {
        recipes(Kind::Wait)[0].contains(&self) || matches!(self, Pinned | Stall | ExplicitGc | LongEntry)
    }

    pub(crate) fn is_io(self) -> bool {
        matches!(self, SocketRead | SocketWrite | FileRead | FileWrite | FileForce)
    }

    /// Whether an event tells nothing of how much it stands for. The JVM takes an old-object sample for each so many
    /// bytes, and does not record how many.
    pub(crate) fn is_only_counted(self) -> bool {
        matches!(self, Exception | Error | OldObject | ThreadStart)
    }

    /// Whether samples are driven by the CPU time that a thread uses, so that other load on the machine leaves their
    /// number alone.
    pub(crate) fn measures_cpu_time(self) -> bool {
        matches!(self, CpuTime | DatadogCpu | Timer)
    }

    /// The period of a periodic source at `time`. `wall_mode` says whether async-profiler sampled all threads.
    pub(crate) fn period(self, settings: &Settings, wall_mode: bool, time: i128) -> Option<Period> {
        let stated = |name| settings.number_at(self.event(), name, time).filter(|&nanos| nanos > 0);
        let nanos = match self {
            Java | Native => stated("period"),
            // Its `period` is cut to whole milliseconds.
            DatadogCpu | DatadogWall => stated("interval").or_else(|| stated("period")),
            Timer => return profiler::cpu_period(settings),
            Running if !wall_mode => return profiler::cpu_period(settings),
            Running | Sleeping | WallRunning | WallSleeping | SleepingBatch => {
                return Some(profiler::wall_period(settings));
            }
            _ => None,
        };
        nanos.map(|nanos| Period { nanos, is_assumed: false })
    }
}
