//! Whether a limit on the rate of events can have dropped any.

use foldhash::HashMap;
use jfrkit_decoder::Type;

use super::placed::Placed;
use super::types::exact_span;
use super::types::modern_name;
use crate::text::quantity::Quantity;

/// A JVM spends a throttle's allowance in windows of this many nanoseconds, and async-profiler in windows of a second.
const JVM_WINDOW: i128 = 200_000_000;
const PROFILER_WINDOW: i128 = 1_000_000_000;

pub(crate) struct Throttle {
    /// As in `300/s`.
    pub(crate) rate: String,
    window: i128,
}

impl Throttle {
    pub(crate) fn of_the_jvm(ty: &Type, part: &Placed<'_>) -> Option<Self> {
        let name = modern_name(ty);
        let rate = part.settings().values(&name, "throttle").find(|&rate| rate != "off")?;
        Some(Self { rate: rate.to_owned(), window: JVM_WINDOW })
    }

    pub(crate) fn of_the_profiler(ty: &Type, part: &Placed<'_>) -> Option<Self> {
        let per_second = part.settings().number(ty.name(), "ratelimit")?;
        Some(Self { rate: format!("{per_second}/s"), window: PROFILER_WINDOW })
    }

    fn allowed_in_a_window(&self) -> Option<f64> {
        let (events, unit) = self.rate.split_once('/')?;
        let nanos = format!("1 {unit}").parse::<Quantity>().ok()?.value;
        Some(events.trim().parse::<f64>().ok()? / nanos * self.window as f64)
    }

    pub(crate) fn allows_none(&self) -> bool {
        self.allowed_in_a_window().is_none_or(|allowed| allowed == 0.0)
    }

    /// A throttle drops nothing until one of its windows is full. Ours do not line up with its own, so half is enough.
    pub(crate) fn was_reached(&self, ty: &Type, part: &Placed<'_>) -> bool {
        let half_full = self.allowed_in_a_window().unwrap_or(0.0) / 2.0;
        let mut counts = HashMap::<i128, u64>::default();
        part.count(ty) as f64 >= half_full
            && part.unfiltered_events(|other| other.index() == ty.index()).any(|event| {
                let end = exact_span(event).end;
                let count = counts.entry(end / self.window).or_default();
                *count += 1;
                *count as f64 >= half_full
            })
    }
}
