//! `--during`: the events that a first pass finds, and the search for the one around another event.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use foldhash::HashMap;
use jfrkit_decoder::Event;
use jfrkit_format_spec::wire::Header;

use super::{Analysis, Input, Part};
use crate::error::{Error, Result};
use crate::ids::Interner;
use crate::jvm::clock;
use crate::jvm::names::{system_thread_id, thread_id};
use crate::jvm::run::{RunId, Writer};
use crate::jvm::types::EventThread;
use crate::query::{Cell, Condition, Keys, Names, Operator, Select};

/// `shop.Request where duration > 200 ms`.
#[derive(Clone, Debug)]
pub(super) struct During {
    pub(super) events: String,
    pub(super) conditions: Vec<Condition>,
}

impl FromStr for During {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let keyword = text.to_ascii_lowercase().replace(['\t', '\n', '\r'], " ").find(" where ");
        let (events, conditions) =
            keyword.map_or((text, None), |at| (&text[..at], Some(&text[at + " where ".len()..])));
        let has_space = |name: &str| name.trim().contains(char::is_whitespace);
        if events.trim().is_empty() || events.contains(Operator::SIGNS) || events.split(',').any(has_space) {
            return Err(Error::new(format!(
                "`{text}` is not an event type with an optional condition, as in `shop.Request where duration > 200 ms`"
            )));
        }
        Ok(Self { events: events.trim().to_owned(), conditions: conditions.map_or(Ok(Vec::new()), Condition::all_in)? })
    }
}

/// One matching event. Its times are ticks: a run's chunks share those, while their clocks drift apart.
#[derive(Clone, Copy)]
struct Span {
    start: i64,
    end: i64,
    /// The number of its fields' cells.
    cells: u32,
    /// The nearest span before it that ends later.
    outlasted_by: Option<u32>,
}

/// The spans of one thread. Once all are there they go by their starts, an outer one before those within it.
#[derive(Default)]
struct Timeline {
    system_id: Option<u64>,
    spans: Vec<Span>,
}

impl Timeline {
    fn settle(&mut self) {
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
    fn around(&self, start: i64, end: i64) -> Option<u32> {
        let last_begun = self.spans.partition_point(|span| span.start <= start).checked_sub(1)?;
        Some(self.spans[self.reaching(last_begun, end)? as usize].cells)
    }
}

struct RunSpans {
    writer: Writer,
    /// Of its chunks, in order.
    headers: Vec<Header>,
    /// By [`thread_id`].
    threads: HashMap<i64, Timeline>,
}

/// All events that match a [`During`].
#[derive(Default)]
pub(crate) struct Spans {
    runs: BTreeMap<RunId, RunSpans>,
    fields: Vec<String>,
    cells: Interner<u32, Vec<Cell>>,
}

impl Spans {
    pub(super) fn is_empty(&self) -> bool {
        self.runs.values().all(|run| run.threads.is_empty())
    }
}

/// Gathers the events that the input's filter accepts, with these fields.
pub(super) struct FindSpans<'f>(pub(super) &'f [String]);

impl Analysis for FindSpans<'_> {
    type Piece = Spans;
    type Total = Spans;
    type Output = Spans;

    fn read(&self, part: &Part<'_>) -> Result<Spans> {
        let (schema, mut names, mut thread_of) =
            (part.chunk().schema(), Names::of(part, usize::MAX), EventThread::new());
        let mut keys = Vec::from_iter(schema.types().iter().map(|_| None));
        let (mut cells, mut by_thread) = (Interner::default(), HashMap::default());
        for event in part.events() {
            let Some(thread) = thread_of.get(&event) else { continue };
            let fields = || Keys::new(self.0.iter().map(|field| Select::Named(field)), schema, event.ty());
            let keys = keys[event.object().type_index()].get_or_insert_with(fields);
            let cells = keys.get(event, &mut names, |key| Interner::<u32, _>::intern(&mut cells, key) as usize) as u32;
            let (_, spans) = by_thread.entry(thread.cursor().position()).or_insert((thread, Vec::new()));
            spans.push(Span { start: event.start_ticks(), end: event.end_ticks(), cells, outlasted_by: None });
        }
        let mut by_thread = Vec::from_iter(by_thread);
        by_thread.sort_unstable_by_key(|&(position, _)| position);
        let mut threads = HashMap::<i64, Timeline>::default();
        for (_, (thread, spans)) in by_thread {
            let timeline = threads.entry(thread_id(&thread)).or_default();
            timeline.system_id = system_thread_id(&thread);
            timeline.spans.extend(spans);
        }
        let run = RunSpans { writer: part.run().writer, headers: vec![*part.chunk().header()], threads };
        Ok(Spans { runs: [(part.run().id, run)].into(), fields: Vec::new(), cells })
    }

    fn merge(&self, total: &mut Spans, later: Spans) {
        let numbers = later.cells.values().map(|cells| total.cells.intern(cells.clone()));
        for (id, RunSpans { writer, headers, threads }) in later.runs {
            let run = total.runs.entry(id).or_insert(RunSpans { writer, headers: vec![], threads: HashMap::default() });
            run.headers.extend(headers);
            for (thread, Timeline { system_id, spans }) in threads {
                let timeline = run.threads.entry(thread).or_insert(Timeline { system_id, spans: Vec::new() });
                timeline.spans.extend(spans.into_iter().map(|span| Span { cells: numbers[span.cells], ..span }));
            }
        }
    }

    fn finish(&self, mut total: Spans, _: &Input) -> Spans {
        total.runs.values_mut().flat_map(|run| run.threads.values_mut()).for_each(Timeline::settle);
        Spans { fields: self.0.to_vec(), ..total }
    }
}

/// Searches the [`Spans`] for the events of one chunk.
pub(crate) struct Enclosing {
    spans: Arc<Spans>,
    own_run: RunId,
    /// The runs of other writers at the same time, as when a profiler's samples lie beside a JVM's events.
    beside: Vec<RunId>,
    thread_of: EventThread,
    /// The two ids of each thread met so far, by its position.
    threads: HashMap<usize, (i64, Option<u64>)>,
}

impl Default for Enclosing {
    fn default() -> Self {
        let (spans, own_run, beside, threads) = Default::default();
        Self { spans, own_run, beside, thread_of: EventThread::new(), threads }
    }
}

impl Enclosing {
    pub(crate) fn new(part: &Part<'_>) -> Self {
        let (spans, chunk) = (part.foresight().spans.clone(), part.span());
        let meets = |header: &Header| {
            let start = i128::from(header.start_nanos);
            start <= chunk.end && chunk.start <= start + i128::from(header.duration_nanos)
        };
        let others = spans.runs.iter().filter(|(_, run)| run.writer != part.run().writer && !run.threads.is_empty());
        let beside = others.filter(|(_, run)| run.headers.iter().any(meets)).map(|(&id, _)| id).collect();
        Self { spans, own_run: part.run().id, beside, ..Self::default() }
    }

    /// What [`cell`](Self::cell) takes, for the innermost span that `event` lies within on its thread.
    pub(crate) fn find(&mut self, event: Event<'_>) -> Option<u32> {
        let thread = self.thread_of.get(&event)?;
        let ids = || (thread_id(&thread), system_thread_id(&thread));
        let (id, system_id) = *self.threads.entry(thread.cursor().position()).or_insert_with(ids);
        let in_own_run =
            || self.spans.runs.get(&self.own_run)?.threads.get(&id)?.around(event.start_ticks(), event.end_ticks());
        let in_run_beside = |run: &RunId| {
            let run = self.spans.runs.get(run)?;
            let timeline = run.threads.get(&id).filter(|timeline| timeline.system_id == system_id)?;
            let start = i64::try_from(event.start_time().unix_nanos()?).ok()?;
            let end = start.saturating_add(event.duration().nanos()?.try_into().ok()?);
            let header = &run.headers[run.headers.partition_point(|it| it.start_nanos <= start).saturating_sub(1)];
            timeline.around(clock::ticks_at(header, start), clock::ticks_at(header, end))
        };
        in_own_run().or_else(|| self.beside.iter().find_map(in_run_beside))
    }

    pub(crate) fn cell(&self, found: u32, field: &str) -> Cell {
        let column = self.spans.fields.iter().position(|known| known == field);
        column.map_or(Cell::Null, |column| self.spans.cells[found][column].clone())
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
            let span = |(cells, (start, length))| Span { start, end: start + length, cells, outlasted_by: None };
            let mut timeline = Timeline { system_id: None, spans: (0..).zip(spans).map(span).collect() };
            let around = timeline.spans.iter().filter(|span| span.start <= start && start + length <= span.end);
            let expected = around.max_by_key(|span| (span.start, -span.end)).map(|span| span.cells);
            timeline.settle();
            assert_eq!(timeline.around(start, start + length), expected);
        }
    }
}
