//! The time that was recorded. A gap between two recordings is no part of it.

use std::ops::Range;

use crate::input::{Loaded, hull};

/// Nanoseconds since the Unix epoch, in order and apart. The chunks of two writers overlap, and count once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stretches(Vec<Range<i64>>);

impl Stretches {
    pub(crate) fn add(&mut self, span: Range<i64>) {
        let touched =
            self.0.partition_point(|it| it.end < span.start)..self.0.partition_point(|it| it.start <= span.end);
        if !span.is_empty() {
            let joined = self.0[touched.clone()].iter().fold(span, |all, it| hull(&all, it));
            self.0.splice(touched, [joined]);
        }
    }

    pub(crate) fn all(&self) -> &[Range<i64>] {
        &self.0
    }

    pub(crate) fn nanos_in(&self, span: &Range<i64>) -> u64 {
        let met = self.0[self.0.partition_point(|it| it.end <= span.start)..].iter();
        let inside = met.take_while(|it| it.start < span.end).map(|it| it.start.max(span.start)..it.end.min(span.end));
        inside.filter(|it| !it.is_empty()).map(|it| it.end.abs_diff(it.start)).sum()
    }

    pub(crate) fn seconds_in(&self, span: &Range<i64>) -> f64 {
        self.nanos_in(span) as f64 / 1e9
    }

    pub(crate) fn nanos(&self) -> u64 {
        self.nanos_in(&(i64::MIN..i64::MAX))
    }
}

/// The part of a chunk that is in the time range.
pub(super) fn span_in_range(chunk: &Loaded<'_>) -> Range<i64> {
    clamped(chunk.window().clip(&chunk.span()))
}

pub(crate) fn clamped(Range { start, end }: Range<i128>) -> Range<i64> {
    let [start, end] = [start, end].map(|time| time.clamp(i64::MIN.into(), i64::MAX.into()) as i64);
    start..end
}
