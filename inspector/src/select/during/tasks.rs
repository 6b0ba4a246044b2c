//! `tracing` spans. One that awaits leaves its thread to other tasks, so what lies within it is known by ids, not by time.

use foldhash::HashMap;
use jfrkit_decoder::{Event, FieldPath};

use crate::jvm::names::thread_id;
use crate::jvm::tracing::{self, LONG_ENTRY, PARENT_ID, SPAN_ID, SPAN_SAMPLE};
use crate::jvm::types::EventThread;
use crate::select::Part;

/// Ends the search if a damaged recording makes spans their own ancestors.
const MOST_ANCESTORS: usize = 1000;

/// A stay of a thread in a span, in ticks.
pub(super) struct Entry {
    pub(super) thread: i64,
    pub(super) start: i64,
    pub(super) end: i64,
    pub(super) span: u64,
}

/// Of one run.
#[derive(Default)]
pub(crate) struct Tasks {
    /// The cells of each span that matches, by its id.
    pub(crate) matches: HashMap<u64, u32>,
    /// Whether any of those left its thread.
    pub(super) any_awaits: bool,
    parents: HashMap<u64, u64>,
    /// The span of each CPU sample that was taken in one, by its thread and its ticks.
    samples: HashMap<(i64, i64), u64>,
    pub(super) long_entries: Vec<Entry>,
}

pub(super) fn id_in(field: &mut FieldPath, event: Event<'_>) -> Option<u64> {
    field.get(event)?.as_u64()
}

impl Tasks {
    /// All but the matches.
    pub(crate) fn of(part: &Part<'_>) -> Self {
        let (mut tasks, mut thread_of) = (Self::default(), EventThread::new());
        let [mut span_of, mut parent_of] = [SPAN_ID, PARENT_ID].map(FieldPath::new);
        for event in part.unfiltered_events(|ty| tracing::is_span(ty) || [SPAN_SAMPLE, LONG_ENTRY].contains(&ty.name()))
        {
            let Some(span) = id_in(&mut span_of, event) else { continue };
            let (start, end) = (event.start_ticks(), event.end_ticks());
            let mut thread = || thread_of.get(&event).as_ref().map(thread_id);
            match event.name() {
                SPAN_SAMPLE => tasks.samples.extend(thread().map(|thread| ((thread, start), span))),
                LONG_ENTRY => tasks.long_entries.extend(thread().map(|thread| Entry { thread, start, end, span })),
                _ => tasks.parents.extend(id_in(&mut parent_of, event).filter(|&id| id != 0).map(|id| (span, id))),
            }
        }
        tasks
    }

    /// `renumbered` gives the new number of a match's cells.
    pub(crate) fn add(&mut self, later: Self, renumbered: impl Fn(u32) -> u32) {
        self.matches.extend(later.matches.into_iter().map(|(span, cells)| (span, renumbered(cells))));
        self.any_awaits |= later.any_awaits;
        self.parents.extend(later.parents);
        self.samples.extend(later.samples);
        self.long_entries.extend(later.long_entries);
    }

    pub(crate) fn span_of_sample(&self, thread: i64, ticks: i64) -> Option<u64> {
        self.samples.get(&(thread, ticks)).copied()
    }

    /// The cells of the span, or of its nearest ancestor that matches.
    pub(crate) fn around(&self, span: u64) -> Option<u32> {
        let ancestors = std::iter::successors(Some(span), |span| self.parents.get(span).copied());
        ancestors.take(MOST_ANCESTORS).find_map(|span| self.matches.get(&span).copied())
    }
}
