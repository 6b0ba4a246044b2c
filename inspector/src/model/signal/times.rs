//! Some spans of time, taken together.

use super::{Span, length, overlap};

/// In order and apart. There is at least one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Times(Vec<Span>);

impl Times {
    pub(crate) fn one(span: Span) -> Self {
        Self(vec![span])
    }

    /// Those that meet are joined.
    pub(crate) fn of(spans: impl IntoIterator<Item = Span>) -> Option<Self> {
        let mut spans = Vec::from_iter(spans);
        spans.sort_by(|a, b| a.start.total_cmp(&b.start));
        spans.dedup_by(|later, kept| {
            let meets = later.start <= kept.end;
            kept.end = if meets { kept.end.max(later.end) } else { kept.end };
            meets
        });
        (!spans.is_empty()).then_some(Self(spans))
    }

    pub(crate) fn spans(&self) -> &[Span] {
        &self.0
    }

    /// From the first start to the last end.
    pub(crate) fn hull(&self) -> Span {
        self.0[0].start..self.0[self.0.len() - 1].end
    }

    pub(crate) fn longest(&self) -> Span {
        self.0.iter().fold(&self.0[0], |longest, it| if length(it) > length(longest) { it } else { longest }).clone()
    }

    pub(crate) fn widened(&self, seconds: f64) -> Self {
        Self::of(self.0.iter().map(|it| it.start - seconds..it.end + seconds)).unwrap_or_else(|| self.clone())
    }

    fn ending_after(&self, time: f64) -> &[Span] {
        &self.0[self.0.partition_point(|it| it.end <= time)..]
    }

    pub(crate) fn contains(&self, time: f64) -> bool {
        self.ending_after(time).first().is_some_and(|it| it.start <= time)
    }

    pub(crate) fn overlap(&self, span: &Span) -> f64 {
        self.ending_after(span.start).iter().take_while(|it| it.start < span.end).map(|it| overlap(it, span)).sum()
    }

    /// The fraction of `span` that falls within them. An empty span is an instant.
    pub(crate) fn share_of(&self, span: &Span) -> f64 {
        if span.is_empty() { f64::from(self.contains(span.start)) } else { self.overlap(span) / length(span) }
    }
}
