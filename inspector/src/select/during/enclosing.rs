use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::{Event, FieldPath};

use super::spans::{RunSpans, Spans};
use super::tasks::id_in;
use crate::jvm::clock;
use crate::jvm::names::{system_thread_id, thread_id};
use crate::jvm::run::RunId;
use crate::jvm::source::Source;
use crate::jvm::tracing::SPAN_ID;
use crate::jvm::types::{EventThread, modern_name};
use crate::mutex::lock;
use crate::select::Part;
use crate::select::plan::Cell;

/// With more in a chunk they are virtual threads, which soon end.
const MOST_THREADS_KNOWN: usize = 1 << 14;

/// Searches the [`Spans`] for the events of one chunk.
pub(crate) struct Enclosing {
    spans: Arc<Spans>,
    own_run: RunId,
    thread_of: EventThread,
    span_of: FieldPath,
    /// The two ids of each thread met so far and the place of its spans, by its position.
    threads: HashMap<usize, (i64, Option<u64>, Range<usize>)>,
    /// The indexes of the types that [`Spans::unplaced`] has been told of.
    unplaced: HashSet<usize>,
}

impl Default for Enclosing {
    fn default() -> Self {
        let (spans, own_run, threads, unplaced) = Default::default();
        Self { spans, own_run, thread_of: EventThread::new(), span_of: FieldPath::new(SPAN_ID), threads, unplaced }
    }
}

impl Enclosing {
    pub(crate) fn new(part: &Part<'_>) -> Self {
        Self { spans: part.foresight().spans.clone(), own_run: part.run().id, ..Self::default() }
    }

    /// What [`cell`](Self::cell) takes, for the innermost span that `event` lies within.
    pub(crate) fn find(&mut self, event: Event<'_>) -> Option<u32> {
        let thread = self.thread_of.get(&event)?;
        let own = self.spans.runs.get(&self.own_run)?;
        if self.threads.len() >= MOST_THREADS_KNOWN {
            self.threads.clear();
        }
        let ids = || (thread_id(&thread), system_thread_id(&thread), own.threads.place_of(thread_id(&thread)));
        let (id, system_id, place) = self.threads.entry(thread.cursor().position()).or_insert_with(ids).clone();
        // 0 if the event says that it is in no span.
        let span = (!own.tasks.matches.is_empty()).then(|| match Source::is_cpu_sample(&modern_name(event.ty())) {
            true => Some(own.tasks.span_of_sample(id, event.start_ticks()).unwrap_or(0)),
            false => id_in(&mut self.span_of, event),
        });
        let by_id = span.flatten().and_then(|span| own.tasks.around(span));
        let by_time = || own.threads.at(place).around(event.start_ticks(), event.end_ticks());
        let by_partner = || {
            let mut partners = self.spans.partners.get(&self.own_run)?.iter().map(|run| &self.spans.runs[run]);
            partners.find_map(|run| on_another_clock(run, event, id, system_id))
        };
        let found = by_id.or_else(by_time).or_else(by_partner);
        if found.is_none() && span == Some(None) && own.tasks.any_awaits && self.unplaced.insert(event.ty().index()) {
            lock(&self.spans.unplaced).insert(event.name().to_owned());
        }
        found
    }

    pub(crate) fn cell(&self, found: u32, field: &str) -> Cell {
        let column = self.spans.fields.iter().position(|known| known == field);
        column.map_or(Cell::Null, |column| self.spans.cells[found][column].clone())
    }
}

fn on_another_clock(run: &RunSpans, event: Event<'_>, thread: i64, system_id: Option<u64>) -> Option<u32> {
    let timeline = (run.system_ids.get(&thread).copied() == system_id).then(|| run.threads.of(thread))?;
    let start = i64::try_from(event.start_time().unix_nanos()?).ok()?;
    let end = start.saturating_add(event.duration().nanos()?.try_into().ok()?);
    let headers = &run.whereabouts.headers;
    let header = &headers[headers.partition_point(|it| it.start_nanos <= start).saturating_sub(1)];
    timeline.around(clock::ticks_at(header, start), clock::ticks_at(header, end))
}
