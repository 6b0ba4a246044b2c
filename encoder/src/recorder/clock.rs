//! The process's monotonic clock: the CPU's time-stamp counter where that is trustworthy, as it is several times
//! cheaper to read. Reading takes no lock, so a signal handler may do it.

#![allow(unsafe_code)]

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::writer::nanos;

/// The binary places of `scale`.
const SHIFT: u32 = 48;
/// Long enough to know the counter's rate to some parts in a hundred thousand.
const FIRST_CALIBRATION: Duration = Duration::from_millis(2);

pub(super) struct Clock {
    start: Instant,
    start_count: Option<u64>,
    /// Nanoseconds for each unit of a reading.
    scale: AtomicU64,
}

pub(super) static CLOCK: LazyLock<Clock> = LazyLock::new(|| {
    let (start, start_count) = if counter_is_reliable() { paired_reading() } else { (Instant::now(), None) };
    Clock { start, start_count, scale: AtomicU64::new(1 << SHIFT) }
});

impl Clock {
    #[inline]
    pub(super) fn read(&self) -> u64 {
        match self.start_count {
            Some(start) => counter().saturating_sub(start),
            None => nanos(self.start.elapsed()) as u64,
        }
    }

    /// A reading, or a difference of two, in nanoseconds. These are the recorder's ticks.
    #[inline]
    pub(super) fn ticks(&self, reading: u64) -> i64 {
        ((u128::from(reading) * u128::from(self.scale.load(Ordering::Relaxed))) >> SHIFT) as i64
    }

    pub(super) fn now(&self) -> i64 {
        self.ticks(self.read())
    }

    /// Fits the counter to all of the monotonic time that has passed, so the two never drift apart.
    pub(super) fn calibrate(&self) {
        let Some(start_count) = self.start_count else { return };
        std::thread::sleep(FIRST_CALIBRATION.saturating_sub(self.start.elapsed()));
        if let (now, Some(count)) = paired_reading()
            && let Some(scale) =
                ((now - self.start).as_nanos() << SHIFT).checked_div(count.saturating_sub(start_count).into())
        {
            self.scale.store(scale as u64, Ordering::Relaxed);
        }
    }
}

/// The time and the counter at one moment: the tightest of a few tries, in case the thread is preempted.
fn paired_reading() -> (Instant, Option<u64>) {
    let tries = [(); 4].map(|()| (counter(), Instant::now(), counter()));
    let (before, now, after) =
        tries.into_iter().min_by_key(|(before, _, after)| after.wrapping_sub(*before)).unwrap_or(tries[0]);
    (now, Some(before.midpoint(after)))
}

/// The kernel makes the counter its clock source only after checking that all cores agree.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn counter_is_reliable() -> bool {
    use std::arch::x86_64::__cpuid;

    const POWER_MANAGEMENT: u32 = 0x8000_0007;
    let invariant = __cpuid(0x8000_0000).eax >= POWER_MANAGEMENT && __cpuid(POWER_MANAGEMENT).edx & 1 << 8 != 0;
    let source = std::fs::read_to_string("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    invariant && source.is_ok_and(|source| source.trim() == "tsc")
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[inline]
fn counter() -> u64 {
    // SAFETY: every x86-64 processor has this instruction, and it touches no memory.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn counter_is_reliable() -> bool {
    false
}

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
fn counter() -> u64 {
    0
}
