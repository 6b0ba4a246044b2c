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
        Self { amount, nanos_per_unit }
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
        Self(Scaled { amount, nanos_per_unit: 1 })
    }

    /// Nanoseconds since the Unix epoch; `None` if not available.
    #[inline]
    pub fn unix_nanos(self) -> Option<i128> {
        self.0.nanos()
    }

    /// `None` if not available, or out of the platform's range.
    pub fn to_system_time(self) -> Option<SystemTime> {
        match self.unix_nanos()? {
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
        Self(Scaled { amount, nanos_per_unit: 1 })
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
        if self.is_forever() { Some(Duration::MAX) } else { self.nanos().filter(|&nanos| nanos >= 0).map(duration) }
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

    #[inline]
    pub fn unix_nanos(&self, ticks: i64) -> i64 {
        self.start_nanos.wrapping_add(self.nanos(ticks.wrapping_sub(self.start_ticks)))
    }

    #[inline]
    pub fn timestamp(&self, stored: i64, unit: TimeUnit) -> Timestamp {
        if unit == TimeUnit::Ticks && stored != i64::MIN {
            return Timestamp::from_nanos(self.unix_nanos(stored));
        }
        Timestamp(Scaled::new(stored, unit))
    }

    #[inline]
    pub fn timespan(&self, stored: i64, unit: TimeUnit) -> Timespan {
        if unit == TimeUnit::Ticks && stored != i64::MIN && stored != i64::MAX {
            return Timespan::from_nanos(self.nanos(stored));
        }
        Timespan(Scaled::new(stored, unit))
    }
}
