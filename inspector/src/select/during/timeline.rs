use std::cmp::Reverse;

/// One event. Across chunks its times must be ticks: a run's chunks share those, while their clocks drift apart.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    start: i64,
    end: i64,
    /// Says which it is, to whoever added it.
    pub(super) number: u32,
    /// The nearest span before it that ends later.
    outlasted_by: Option<u32>,
}

impl Span {
    pub(crate) fn new(start: i64, end: i64, number: u32) -> Self {
        Self { start, end, number, outlasted_by: None }
    }
}

/// The spans of one thread. Once all are there they go by their starts, an outer one before those within it.
#[derive(Default)]
pub(crate) struct Timeline {
    pub(super) system_id: Option<u64>,
    pub(crate) spans: Vec<Span>,
}

impl Timeline {
    pub(crate) fn settle(&mut self) {
        self.spans.sort_by_key(|span| (span.start, Reverse(span.end)));
        for at in 1..self.spans.len() {
            let mut earlier = std::iter::successors(Some(at as u32 - 1), |&it| self.spans[it as usize].outlasted_by);
            self.spans[at].outlasted_by = earlier.find(|&it| self.spans[it as usize].end > self.spans[at].end);
        }
    }

    /// The ticks from `start` to `end` that lie within any span.
    pub(super) fn ticks_within(&self, start: i64, end: i64) -> i64 {
        let begun = self.spans.partition_point(|span| span.start <= start);
        let open =
            std::iter::successors(begun.checked_sub(1), |&at| Some(self.spans[at].outlasted_by? as usize)).last();
        let (mut covered, mut sum) = (start, 0_i64);
        for span in
            open.map(|at| &self.spans[at]).into_iter().chain(&self.spans[begun..]).take_while(|span| span.start < end)
        {
            sum = sum.saturating_add(span.end.min(end).saturating_sub(span.start.max(covered)).max(0));
            covered = covered.max(span.end);
        }
        sum
    }

    /// A step for each span that is looked at, with its number if it is around the event. The innermost is first.
    pub(crate) fn search(&self, start: i64, end: i64) -> impl Iterator<Item = Option<u32>> {
        let next = move |&at: &usize| match self.spans[at] {
            span if span.end >= end => at.checked_sub(1),
            span => Some(span.outlasted_by? as usize),
        };
        let last_begun = self.spans.partition_point(|span| span.start <= start).checked_sub(1);
        std::iter::successors(last_begun, next)
            .map(move |at| (self.spans[at].end >= end).then_some(self.spans[at].number))
    }

    /// The number of the innermost span around an event.
    pub(super) fn around(&self, start: i64, end: i64) -> Option<u32> {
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
            let span = |(cells, (start, length))| Span::new(start, start + length, cells);
            let mut timeline = Timeline { system_id: None, spans: (0..).zip(spans).map(span).collect() };
            let around = timeline.spans.iter().filter(|span| span.start <= start && start + length <= span.end);
            let expected = around.max_by_key(|span| (span.start, -span.end)).map(|span| span.number);
            timeline.settle();
            assert_eq!(timeline.around(start, start + length), expected);
            let is_within = |tick: &i64| timeline.spans.iter().any(|span| (span.start..span.end).contains(tick));
            assert_eq!(timeline.ticks_within(start, start + length), (start..start + length).filter(is_within).count() as i64);
        }
    }
}
