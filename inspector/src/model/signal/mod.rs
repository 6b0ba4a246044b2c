//! Values on one time axis, and the times at which they stand out.

mod axis;
mod episodes;
mod times;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use self::axis::Axis;
pub(crate) use self::episodes::Episodes;
pub(crate) use self::times::Times;

/// Seconds from the start of the [`Axis`].
pub(crate) type Span = Range<f64>;

pub(crate) fn length(span: &Span) -> f64 {
    (span.end - span.start).max(0.0)
}

pub(crate) fn overlap(a: &Span, b: &Span) -> f64 {
    length(&(a.start.max(b.start)..a.end.min(b.end)))
}

pub(crate) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0u32, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / f64::from(count))
}

/// A value for each tick of the [`Axis`] in which it is known.
#[derive(Clone, Debug)]
pub(crate) struct Signal {
    ticks: Arc<[Span]>,
    values: Vec<Option<f64>>,
    /// What a typical event adds to a value. It tells how much of a rise may be luck.
    lump: f64,
}

impl Signal {
    pub(crate) fn combined(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        let values = self.values.iter().zip(&other.values).map(|(&a, &b)| Some(combine(a?, b?)));
        Self { values: values.collect(), ticks: self.ticks.clone(), lump: self.lump.max(other.lump) }
    }

    pub(crate) fn scaled(&self, factor: f64) -> Self {
        Self { lump: self.lump * factor, ..self.combined(self, |value, _| value * factor) }
    }

    /// No value is above `most`.
    pub(crate) fn at_most(&self, most: f64) -> Self {
        Self { lump: self.lump.min(most), ..self.combined(self, |value, _| value.min(most)) }
    }

    fn known(&self) -> impl Iterator<Item = (&Span, f64)> {
        self.ticks.iter().zip(&self.values).filter_map(|(tick, value)| Some((tick, (*value)?)))
    }

    fn mean_where(&self, times: &Times, is_inside: bool) -> Option<f64> {
        mean(self.known().filter(|(tick, _)| times.contains(tick.start.midpoint(tick.end)) == is_inside).map(|it| it.1))
    }

    pub(crate) fn mean(&self) -> Option<f64> {
        mean(self.known().map(|(_, value)| value))
    }

    pub(crate) fn mean_in(&self, times: &Times) -> Option<f64> {
        self.mean_where(times, true)
    }

    pub(crate) fn mean_outside(&self, times: &Times) -> Option<f64> {
        self.mean_where(times, false)
    }
}
