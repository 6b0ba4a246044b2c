//! The sampling period, fixed or following a target rate.

use std::time::{Duration, Instant};

use jfrkit_codegen::rules::spell_duration;

use super::timer::process_cpu_time;
use crate::error::{Error, Result};
use crate::recorder::Sampling;

const MIN_PERIOD: Duration = Duration::from_millis(1);
/// Keeps the arithmetic of timers in range.
const MAX_PERIOD: Duration = Duration::from_secs(3600);
/// How long the load is measured before the period follows it.
const WINDOW: Duration = Duration::from_millis(250);
/// Setting every thread's timer has a cost, so smaller changes are not followed.
const TOLERANCE: f64 = 0.1;

pub(super) fn checked_period(period: Duration) -> Result<Duration> {
    let is_in_range = (MIN_PERIOD..=MAX_PERIOD).contains(&period);
    if is_in_range { Ok(period) } else { Err(Error::invalid("a sampling period is between 1 ms and an hour")) }
}

pub(super) struct Pace {
    sampling: Sampling,
    pub(super) period: Duration,
    window_start: (Instant, Duration),
}

impl Pace {
    pub(super) fn new(sampling: Sampling) -> Result<Self> {
        let period = match sampling {
            Sampling::Period(period) => checked_period(period)?,
            Sampling::Rate(0) => return Err(Error::invalid("a sampling rate is at least 1 a second")),
            Sampling::Rate(rate) => period_for(1.0, rate),
        };
        Ok(Self { sampling, period, window_start: (Instant::now(), process_cpu_time()) })
    }

    /// As the JDK's `throttle` setting spells it.
    pub(super) fn throttle(&self) -> String {
        match self.sampling {
            Sampling::Period(period) => spell_duration(period),
            Sampling::Rate(rate) => format!("{rate}/s"),
        }
    }

    /// Whether the period has changed.
    pub(super) fn adapt(&mut self) -> bool {
        let (started, cpu_time) = self.window_start;
        let (Sampling::Rate(rate), true) = (self.sampling, started.elapsed() >= WINDOW) else { return false };
        self.window_start = (Instant::now(), process_cpu_time());
        let busy_cores = self.window_start.1.saturating_sub(cpu_time).div_duration_f64(self.window_start.0 - started);
        let wanted = period_for(busy_cores, rate);
        let is_far = (wanted.div_duration_f64(self.period) - 1.0).abs() > TOLERANCE;
        if is_far {
            self.period = wanted;
        }
        is_far
    }
}

/// What one setting of a thread's timer has signalled. The kernel signals only at a tick that finds the thread running,
/// which on a crowded machine can be many periods late, and setting the timer anew forgets those periods.
pub(super) struct Ledger {
    /// On the thread's CPU clock.
    first_expiry: Duration,
    period: Duration,
    credited_nanos: u64,
}

impl Ledger {
    pub(super) fn new(first_expiry: Duration, period: Duration) -> Self {
        Self { first_expiry, period, credited_nanos: 0 }
    }

    pub(super) fn credit(&mut self, nanos: u64) {
        self.credited_nanos = self.credited_nanos.saturating_add(nanos);
    }

    /// The nanoseconds of the periods that have expired by this CPU time, and that no sample stands for.
    pub(super) fn owed_at(&self, cpu_time: Duration) -> u64 {
        let period = self.period.as_nanos();
        let expired = cpu_time.checked_sub(self.first_expiry).map_or(0, |since| 1 + since.as_nanos() / period);
        ((expired * period) as u64).saturating_sub(self.credited_nanos)
    }
}

/// The process's CPU time that no sample in the recording stands for.
pub(super) struct Shortfall {
    /// The process's CPU time, as far as it is accounted for.
    accounted: Duration,
}

impl Shortfall {
    /// Samples stand for whole periods, and come up to a few ticks late. So this many periods of each thread, added up
    /// as errors are, may yet be made good.
    const SLACK_PERIODS: f64 = 2.0;
    const LATEST_TICK: Duration = Duration::from_millis(10);

    pub(super) fn new() -> Self {
        Self { accounted: process_cpu_time() }
    }

    pub(super) fn credit(&mut self, nanos: u64) {
        self.accounted += Duration::from_nanos(nanos);
    }

    /// The nanoseconds to report now that the process has `used` this much, if they are enough to be sure of.
    pub(super) fn due(&self, used: Duration, period: Duration, threads: usize) -> Option<u64> {
        let slack = period.max(Self::LATEST_TICK).mul_f64(Self::SLACK_PERIODS * (threads as f64).sqrt());
        used.checked_sub(self.accounted + slack).filter(|&beyond| beyond > slack).map(|beyond| beyond.as_nanos() as u64)
    }
}

/// In whole microseconds.
fn period_for(busy_cores: f64, rate: u32) -> Duration {
    Duration::from_micros((busy_cores * 1e6 / f64::from(rate)) as u64).clamp(MIN_PERIOD, MAX_PERIOD)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_that_expired_without_a_sample_are_owed() {
        let mut ledger = Ledger::new(Duration::from_millis(103), Duration::from_millis(10));
        let owed = |ledger: &Ledger, millis| ledger.owed_at(Duration::from_millis(millis)) / 1_000_000;
        assert_eq!([102, 103, 112, 135].map(|millis| owed(&ledger, millis)), [0, 10, 10, 40]);
        ledger.credit(30_000_000);
        assert_eq!([112, 132, 135].map(|millis| owed(&ledger, millis)), [0, 0, 10]);
    }

    #[test]
    fn the_period_shares_the_rate_among_the_busy_cores() {
        assert_eq!(period_for(1.0, 100), Duration::from_millis(10));
        assert_eq!(period_for(8.0, 500), Duration::from_millis(16));
        assert_eq!(period_for(0.001, 100), MIN_PERIOD);
    }
}
