//! What async-profiler's options mean, as its versions 2 to 4 record them.
//!
//! It thins out locks, allocation buffers and calls of `malloc` in one way: it adds up their sizes, and records the
//! event that takes the sum past an interval. So a small event stands for the interval, and a larger one for itself.

use super::settings::Settings;
use super::source::Period;
use super::waits;

/// The types under which it files its general options, and those of its samplers.
const GENERAL: &str = "jdk.ActiveRecording";
const SAMPLERS: &str = "jdk.ExecutionSample";

/// It records 0 for an interval that was left at its default.
const DEFAULT_CPU_NANOS: u64 = 10_000_000;
const DEFAULT_WALL_NANOS: u64 = 50_000_000;

/// From this version on, `lock` is an interval. Before, it was a threshold.
const SAMPLES_LOCKS_FROM: u32 = 4;

/// Whether it was told to sample all threads, running or not; `None` if the recording does not say.
pub(crate) fn asks_for_wall(settings: &Settings) -> Option<bool> {
    settings.number(SAMPLERS, "wall").map(|_| true).or_else(|| Some(settings.get(GENERAL, "event")? == "wall"))
}

/// What it counted, if that was not time: `cache-misses`, say, or the calls of a method.
pub(crate) fn other_event(settings: &Settings) -> Option<&str> {
    let event = settings.get(GENERAL, "event")?;
    (!["", "cpu", "cpu-clock", "itimer", "ctimer", "wall"].contains(&event)).then_some(event)
}

fn period(stated: Option<u64>, default: u64) -> Period {
    Period { nanos: stated.filter(|&nanos| nanos > 0).unwrap_or(default), is_assumed: stated.is_none() }
}

pub(crate) fn cpu_period(settings: &Settings) -> Option<Period> {
    other_event(settings).is_none().then(|| period(settings.number(SAMPLERS, "interval"), DEFAULT_CPU_NANOS))
}

/// `interval` belongs to the main event, so it counts here only if there is no `wall` beside that.
pub(crate) fn wall_period(settings: &Settings) -> Period {
    period(settings.number(SAMPLERS, "wall").or_else(|| settings.number(SAMPLERS, "interval")), DEFAULT_WALL_NANOS)
}

/// In nanoseconds, for monitors and parks alike.
pub(crate) fn lock_interval(settings: &Settings) -> Option<u64> {
    settings.number(waits::MONITOR_ENTER, "lock")
}

pub(crate) fn samples_locks(settings: &Settings) -> bool {
    let major = || settings.get(GENERAL, "version")?.split('.').next()?.parse::<u32>().ok();
    major().is_some_and(|major| major >= SAMPLES_LOCKS_FROM)
}

/// In bytes, if not every call was recorded.
pub(crate) fn malloc_interval(settings: &Settings, event: &str) -> Option<u64> {
    settings.number(event, "nativemem").filter(|&bytes| bytes > 1)
}

/// In bytes.
pub(crate) fn allocation_interval(settings: &Settings) -> Option<u64> {
    settings.number("jdk.ObjectAllocationInNewTLAB", "alloc")
}
