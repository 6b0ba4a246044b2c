use std::cmp::Reverse;

/// One matching event. Its times are ticks: a run's chunks share those, while their clocks drift apart.
#[derive(Clone, Copy)]
pub(super) struct Span {
    start: i64,
    end: i64,
    /// The number of its fields' cells.
    pub(super) cells: u32,
    /// The nearest span before it that ends later.
    outlasted_by: Option<u32>,
}

impl Span {
    pub(super) fn new(start: i64, end: i64, cells: u32) -> Self {
        Self { start, end, cells, outlasted_by: None }
    }
}

/// The spans of one thread. Once all are there they go by their starts, an outer one before those within it.
#[derive(Default)]
pub(super) struct Timeline {
    pub(super) system_id: Option<u64>,
    pub(super) spans: Vec<Span>,
}

impl Timeline {
    pub(super) fn settle(&mut self) {
        self.spans.sort_by_key(|span| (span.start, Reverse(span.end)));
        for at in 1..self.spans.len() {
            self.spans[at].outlasted_by = self.reaching(at - 1, self.spans[at].end.saturating_add(1));
        }
    }

    /// The last span up to `from` that lasts until `end`.
    fn reaching(&self, from: usize, end: i64) -> Option<u32> {
        let mut candidates = std::iter::successors(Some(from as u32), |&at| self.spans[at as usize].outlasted_by);
        candidates.find(|&at| self.spans[at as usize].end >= end)
    }

    /// The cells of the innermost span around an event.
    pub(super) fn around(&self, start: i64, end: i64) -> Option<u32> {
        let last_begun = self.spans.partition_point(|span| span.start <= start).checked_sub(1)?;
        Some(self.spans[self.reaching(last_begun, end)? as usize].cells)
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
            let expected = around.max_by_key(|span| (span.start, -span.end)).map(|span| span.cells);
            timeline.settle();
            assert_eq!(timeline.around(start, start + length), expected);
        }
    }
}
