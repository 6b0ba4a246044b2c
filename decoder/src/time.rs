//! Instants and durations, and the clock that turns a chunk's ticks into them.

use std::time::{Duration, SystemTime};

use jfrkit_format_spec::TimeUnit;
use jfrkit_format_spec::wire::Header;

const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// A stored number and its unit. Kept apart because milliseconds since the epoch can overflow 64 bits of nanoseconds.
#[derive(Clone, Copy, Debug)]
struct Scaled {
    amount: i64,
    nanos_per_unit: u32,
    /// The nanoseconds that the JDK does not see: what its conversion of ticks rounds away, or those in a companion.
    unseen_nanos: i32,
}

impl Scaled {
    #[inline]
    fn new(amount: i64, unit: TimeUnit) -> Self {
        let nanos_per_unit = match unit {
            TimeUnit::Microseconds => 1_000,
            TimeUnit::Milliseconds => 1_000_000,
            TimeUnit::Seconds => 1_000_000_000,
            _ => 1,
        };
        Self { amount, nanos_per_unit, unseen_nanos: 0 }
    }

    #[inline]
    const fn of_nanos(amount: i64, unseen_nanos: i32) -> Self {
        Self { amount, nanos_per_unit: 1, unseen_nanos }
    }

    /// Without the JDK's rounding, which may have carried the number past the end of its range.
    #[inline]
    fn unrounded(self) -> Self {
        if self.nanos_per_unit == 1 {
            Self::of_nanos(self.amount.wrapping_add(self.unseen_nanos.into()), 0)
        } else {
            self
        }
    }

    #[inline]
    fn nanos(self) -> Option<i128> {
        (self.amount != i64::MIN).then(|| i128::from(self.amount) * i128::from(self.nanos_per_unit))
    }
}

fn duration(nanos: i128) -> Duration {
    Duration::new((nanos / NANOS_PER_SECOND) as u64, (nanos % NANOS_PER_SECOND) as u32)
}

/// A point in time, or "not available".
#[derive(Clone, Copy, Debug)]
pub struct Timestamp(Scaled);

impl Timestamp {
    pub(crate) const NOT_AVAILABLE: Self = Self::from_nanos(i64::MIN);

    #[inline]
    pub(crate) const fn from_nanos(amount: i64) -> Self {
        Self(Scaled::of_nanos(amount, 0))
    }

    /// Nanoseconds since the Unix epoch; `None` if not available.
    #[inline]
    pub fn unix_nanos(self) -> Option<i128> {
        self.0.nanos()
    }

    pub(crate) fn with_nanos_past(self, unseen_nanos: i32) -> Self {
        Self(Scaled { unseen_nanos, ..self.0 })
    }

    /// As it was written, where [`unix_nanos`](Self::unix_nanos) is as the JDK reads it.
    #[inline]
    pub(crate) fn exact_unix_nanos(self) -> Option<i128> {
        let unrounded = self.0.unrounded();
        unrounded.nanos().map(|nanos| nanos + i128::from(unrounded.unseen_nanos))
    }

    /// `None` if not available, or out of the platform's range.
    pub fn to_system_time(self) -> Option<SystemTime> {
        match self.exact_unix_nanos()? {
            nanos @ 0.. => SystemTime::UNIX_EPOCH.checked_add(duration(nanos)),
            nanos => SystemTime::UNIX_EPOCH.checked_sub(duration(-nanos)),
        }
    }
}

/// A length of time, which may be negative, "forever" or "not available".
#[derive(Clone, Copy, Debug)]
pub struct Timespan(Scaled);

impl Timespan {
    #[inline]
    pub(crate) const fn from_nanos(amount: i64) -> Self {
        Self(Scaled::of_nanos(amount, 0))
    }

    /// As it was written, without the JDK's rounding.
    #[inline]
    pub(crate) fn exact(self) -> Self {
        Self(self.0.unrounded())
    }

    /// Nanoseconds; `None` if not available or forever.
    #[inline]
    pub fn nanos(self) -> Option<i128> {
        self.0.nanos().filter(|_| !self.is_forever())
    }

    /// Whether this is the value that stands for "no limit".
    #[inline]
    pub fn is_forever(self) -> bool {
        self.0.amount == i64::MAX
    }

    /// `None` if not available or negative. Forever is [`Duration::MAX`].
    pub fn to_duration(self) -> Option<Duration> {
        let exact = self.exact();
        if exact.is_forever() { Some(Duration::MAX) } else { exact.nanos().filter(|&nanos| nanos >= 0).map(duration) }
    }
}

/// Converts as the JDK does, through a floating-point division: exact arithmetic can differ by a nanosecond.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    start_nanos: i64,
    start_ticks: i64,
    ticks_per_nano: f64,
    exact_below: u64,
}

#[doc(hidden)]
impl Clock {
    pub fn new(header: &Header) -> Self {
        let ticks_per_nano = header.ticks_per_second as f64 / 1e9;
        let exact_below = if ticks_per_nano == 1.0 { 1 << 53 } else { 0 };
        Self { start_nanos: header.start_nanos, start_ticks: header.start_ticks, ticks_per_nano, exact_below }
    }

    #[inline]
    pub fn nanos(&self, ticks: i64) -> i64 {
        // The division is slow, and changes nothing when ticks are nanoseconds and the number fits a double.
        if ticks.unsigned_abs() < self.exact_below { ticks } else { Self::divided(ticks, self.ticks_per_nano) }
    }

    // Inlined, it would be computed even where it is not used.
    #[inline(never)]
    fn divided(ticks: i64, ticks_per_nano: f64) -> i64 {
        (ticks as f64 / ticks_per_nano) as i64
    }

    /// What [`nanos`](Self::nanos) rounds away from over 104 days, if ticks are nanoseconds. It is at most 512.
    #[inline]
    fn rounded_away(&self, ticks: i64) -> i32 {
        if self.exact_below == 0 { 0 } else { ticks.wrapping_sub(self.nanos(ticks)) as i32 }
    }

    #[inline]
    pub fn unix_nanos(&self, ticks: i64) -> i64 {
        self.start_nanos.wrapping_add(self.nanos(ticks.wrapping_sub(self.start_ticks)))
    }

    #[inline]
    pub fn timestamp(&self, stored: i64, unit: TimeUnit) -> Timestamp {
        if unit == TimeUnit::Ticks && stored != i64::MIN {
            let rounded_away = self.rounded_away(stored.wrapping_sub(self.start_ticks));
            return Timestamp(Scaled::of_nanos(self.unix_nanos(stored), rounded_away));
        }
        Timestamp(Scaled::new(stored, unit))
    }

    #[inline]
    pub fn timespan(&self, stored: i64, unit: TimeUnit) -> Timespan {
        if unit == TimeUnit::Ticks && stored != i64::MIN && stored != i64::MAX {
            return Timespan(Scaled::of_nanos(self.nanos(stored), self.rounded_away(stored)));
        }
        Timespan(Scaled::new(stored, unit))
    }
}
