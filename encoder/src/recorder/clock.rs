//! The process's monotonic clock: the CPU's time-stamp counter where that is trustworthy, as it is several times
//! cheaper to read. Reading takes no lock, so a signal handler may do it.

#![allow(unsafe_code)]

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use crate::writer::nanos;

/// The binary places of `scale`.
const SHIFT: u32 = 48;
/// Long enough to know the counter's rate to some parts in a hundred thousand.
const FIRST_CALIBRATION: Duration = Duration::from_millis(2);
/// A fit that differs from the last by more than one part in this many means that the counter has jumped.
const MAX_DRIFT: i64 = 1000;

pub(crate) struct Clock {
    start: Instant,
    start_count: Option<u64>,
    /// Nanoseconds for each unit of a reading; 0 until calibrated.
    scale: AtomicI64,
    /// Nanoseconds to add. It is 0 for as long as `scale` changes, so the two need not be read as one.
    offset: AtomicI64,
}

pub(crate) static CLOCK: LazyLock<Clock> = LazyLock::new(|| {
    let (start, count) = paired_reading();
    let start_count = counter_is_reliable().then_some(count);
    let scale = AtomicI64::new(if start_count.is_some() { 0 } else { 1 << SHIFT });
    Clock { start, start_count, scale, offset: AtomicI64::new(0) }
});

impl Clock {
    #[inline]
    pub(crate) fn read(&self) -> i64 {
        match self.start_count {
            Some(start) => counter().wrapping_sub(start) as i64,
            None => nanos(self.start.elapsed()),
        }
    }

    /// A difference of two readings, in nanoseconds.
    #[inline]
    pub(crate) fn span(&self, difference: i64) -> i64 {
        ((i128::from(difference) * i128::from(self.scale.load(Ordering::Relaxed))) >> SHIFT) as i64
    }

    /// A reading in nanoseconds of monotonic time. These are the recorder's ticks.
    #[inline]
    pub(super) fn ticks(&self, reading: i64) -> i64 {
        self.span(reading).wrapping_add(self.offset.load(Ordering::Relaxed))
    }

    pub(super) fn now(&self) -> i64 {
        self.ticks(self.read())
    }

    /// Afterwards readings can be turned into times.
    pub(super) fn calibrate_once(&self) {
        if self.scale.load(Ordering::Relaxed) == 0 {
            let before = paired_reading();
            std::thread::sleep(FIRST_CALIBRATION);
            let after = paired_reading();
            let first = scale(after.0 - before.0, after.1.wrapping_sub(before.1) as i64);
            // If another thread was quicker, its result is as good.
            let _ = self.scale.compare_exchange(0, first, Ordering::Relaxed, Ordering::Relaxed);
        }
    }

    /// Keeps the counter in step with monotonic time. One thread calls it at a time.
    pub(super) fn calibrate(&self) {
        let Some(start_count) = self.start_count else { return };
        self.calibrate_once();
        let (now, count) = paired_reading();
        self.fit(now - self.start, count.wrapping_sub(start_count) as i64);
    }

    /// The scale follows all the time that has passed, until the counter jumps, as it does when the machine is
    /// suspended. From then on only the offset moves, so that durations stay right.
    fn fit(&self, elapsed: Duration, reading: i64) {
        let (known, fitted) = (self.scale.load(Ordering::Relaxed), scale(elapsed, reading));
        if self.offset.load(Ordering::Relaxed) == 0 && fitted.abs_diff(known) <= (known / MAX_DRIFT) as u64 {
            self.scale.store(fitted, Ordering::Relaxed);
        } else {
            self.offset.store(nanos(elapsed).wrapping_sub(self.span(reading)), Ordering::Relaxed);
        }
    }
}

fn scale(elapsed: Duration, counted: i64) -> i64 {
    (i128::from(nanos(elapsed)) << SHIFT).checked_div(counted.into()).map_or(0, |scale| scale.max(0) as i64)
}

/// The time and the counter at one moment: the tightest of a few tries, in case the thread is preempted.
fn paired_reading() -> (Instant, u64) {
    let tries = [(); 4].map(|()| (counter(), Instant::now(), counter()));
    let (before, now, after) =
        tries.into_iter().min_by_key(|(before, _, after)| after.wrapping_sub(*before)).unwrap_or(tries[0]);
    (now, before.midpoint(after))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_of_the_counter_changes_neither_times_nor_durations() {
        const SECOND: i64 = 2_000_000_000;
        for jump in [8 * 3600 * SECOND, -500 * SECOND] {
            let roughly = AtomicI64::new(scale(Duration::from_nanos(2_000_100), SECOND / 500));
            let clock =
                Clock { start: Instant::now(), start_count: Some(0), scale: roughly, offset: AtomicI64::new(0) };
            clock.fit(Duration::from_secs(60), 60 * SECOND);
            assert_eq!(clock.ticks(60 * SECOND), 60_000_000_000);
            clock.fit(Duration::from_secs(61), 61 * SECOND + jump);
            assert_eq!((clock.ticks(62 * SECOND + jump), clock.span(SECOND)), (62_000_000_000, 1_000_000_000));
        }
    }
}
