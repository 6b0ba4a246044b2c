//! The spans of threads, and the search for those around an event. All threads share one list, since a million virtual
//! threads may have one span each.

use std::cmp::Reverse;
use std::num::NonZeroU32;
use std::ops::Range;

/// One event. Across chunks its times must be ticks: a run's chunks share those, while their clocks drift apart.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    thread: i64,
    start: i64,
    end: i64,
    /// Says which it is, to whoever added it.
    pub(super) number: u32,
    /// How many places before it the nearest span of its thread is that ends later.
    outlasted_by: Option<NonZeroU32>,
}

impl Span {
    pub(crate) fn new(thread: i64, start: i64, end: i64, number: u32) -> Self {
        Self { thread, start, end, number, outlasted_by: None }
    }
}

/// Once all spans are there they go by their threads and their starts, an outer one before those within it.
#[derive(Default)]
pub(crate) struct Timelines {
    pub(crate) spans: Vec<Span>,
}

impl Timelines {
    pub(crate) fn settle(&mut self) {
        self.spans.sort_by_key(|span| (span.thread, span.start, Reverse(span.end)));
        for spans in self.spans.chunk_by_mut(|a, b| a.thread == b.thread) {
            for at in 1..spans.len() {
                let outlasting = std::iter::successors(Some(at - 1), |&it| Timeline(spans).outlasting(it))
                    .find(|&it| spans[it].end > spans[at].end);
                spans[at].outlasted_by = outlasting.and_then(|it| NonZeroU32::new((at - it) as u32));
            }
        }
    }

    /// Where a thread's spans are, for [`at`](Self::at).
    pub(crate) fn place_of(&self, thread: i64) -> Range<usize> {
        self.spans.partition_point(|span| span.thread < thread)
            ..self.spans.partition_point(|span| span.thread <= thread)
    }

    pub(crate) fn at(&self, place: Range<usize>) -> Timeline<'_> {
        Timeline(&self.spans[place])
    }

    pub(crate) fn of(&self, thread: i64) -> Timeline<'_> {
        self.at(self.place_of(thread))
    }

    pub(super) fn each(&self) -> impl Iterator<Item = (i64, Timeline<'_>)> {
        self.spans.chunk_by(|a, b| a.thread == b.thread).map(|spans| (spans[0].thread, Timeline(spans)))
    }
}

/// The spans of one thread.
#[derive(Clone, Copy)]
pub(crate) struct Timeline<'t>(&'t [Span]);

impl Timeline<'_> {
    fn outlasting(self, at: usize) -> Option<usize> {
        Some(at - self.0[at].outlasted_by?.get() as usize)
    }

    /// The ticks from `start` to `end` that lie within any span.
    pub(super) fn ticks_within(self, start: i64, end: i64) -> i64 {
        let begun = self.0.partition_point(|span| span.start <= start);
        let open = std::iter::successors(begun.checked_sub(1), |&at| self.outlasting(at)).last();
        let (mut covered, mut sum) = (start, 0_i64);
        for span in open.map(|at| &self.0[at]).into_iter().chain(&self.0[begun..]).take_while(|span| span.start < end) {
            sum = sum.saturating_add(span.end.min(end).saturating_sub(span.start.max(covered)).max(0));
            covered = covered.max(span.end);
        }
        sum
    }

    /// A step for each span that is looked at, with its number if it is around the event. The innermost is first.
    pub(crate) fn search(self, start: i64, end: i64) -> impl Iterator<Item = Option<u32>> {
        let next = move |&at: &usize| match self.0[at] {
            span if span.end >= end => at.checked_sub(1),
            _ => self.outlasting(at),
        };
        let last_begun = self.0.partition_point(|span| span.start <= start).checked_sub(1);
        std::iter::successors(last_begun, next).map(move |at| (self.0[at].end >= end).then_some(self.0[at].number))
    }

    /// The number of the innermost span around an event.
    pub(super) fn around(self, start: i64, end: i64) -> Option<u32> {
        self.search(start, end).flatten().next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn the_search_finds_the_last_begun_of_the_spans_around(
            spans in proptest::collection::vec((0..40i64, 0..15i64), 0..30),
            (start, length) in (0..50i64, 0..8i64),
        ) {
            let span = |(cells, (start, length)): (u32, _)| Span::new(i64::from(cells % 2), start, start + length, cells);
            let mut all = Timelines { spans: (0..).zip(spans).map(span).collect() };
            let own = Vec::from_iter(all.spans.iter().copied().filter(|span| span.thread == 1));
            let around = own.iter().filter(|span| span.start <= start && start + length <= span.end);
            let expected = around.max_by_key(|span| (span.start, -span.end)).map(|span| span.number);
            all.settle();
            let timeline = all.of(1);
            assert_eq!(timeline.around(start, start + length), expected);
            let is_within = |tick: &i64| own.iter().any(|span| (span.start..span.end).contains(tick));
            assert_eq!(timeline.ticks_within(start, start + length), (start..start + length).filter(is_within).count() as i64);
        }
    }
}
