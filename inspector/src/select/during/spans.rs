//! The first pass, which finds the events that others may lie within.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use foldhash::HashMap;
use jfrkit_decoder::FieldPath;

use super::partners::{self, Whereabouts};
use super::tasks::{Tasks, id_in};
use super::timeline::{Span, Timelines};
use crate::error::Result;
use crate::ids::Interner;
use crate::jvm::clock;
use crate::jvm::names::{system_thread_id, thread_id};
use crate::jvm::run::RunId;
use crate::jvm::tracing;
use crate::jvm::types::EventThread;
use crate::mutex::lock;
use crate::select::plan::{Cell, Keys, Names, Select};
use crate::select::{Analysis, Input, Part};
use crate::text::spell::listed;

pub(super) struct RunSpans {
    pub(super) whereabouts: Whereabouts,
    /// By [`thread_id`].
    pub(super) threads: Timelines,
    /// The operating system's id of those that have one.
    pub(super) system_ids: HashMap<i64, u64>,
    pub(super) tasks: Tasks,
}

impl RunSpans {
    fn is_empty(&self) -> bool {
        self.threads.spans.is_empty() && self.tasks.matches.is_empty()
    }

    fn settle(&mut self) {
        for entry in std::mem::take(&mut self.tasks.long_entries) {
            if let Some(cells) = self.tasks.around(entry.span) {
                self.threads.spans.push(Span::new(entry.thread, entry.start, entry.end, cells));
            }
        }
        if self.tasks.matches.is_empty() {
            self.tasks = Tasks::default();
        }
        self.threads.settle();
    }
}

/// All events that match a [`During`](super::During).
#[derive(Default)]
pub(crate) struct Spans {
    pub(super) runs: BTreeMap<RunId, RunSpans>,
    pub(super) partners: BTreeMap<RunId, Vec<RunId>>,
    pub(super) fields: Vec<String>,
    pub(super) cells: Interner<u32, Vec<Cell>>,
    /// The types of events that were left out, though they may have been within a span that awaits.
    pub(super) unplaced: Mutex<BTreeSet<String>>,
}

impl Spans {
    pub(crate) fn is_empty(&self) -> bool {
        self.runs.values().all(RunSpans::is_empty)
    }

    /// The seconds that each thread spent within a span, in this chunk and the time range.
    pub(crate) fn seconds_within<'s>(&'s self, part: &Part<'_>) -> impl Iterator<Item = (i64, f64)> + use<'s> {
        let (header, span) = (*part.chunk().header(), part.window().clip(&part.span()));
        let [start, end] = [span.start, span.end].map(|time| clock::ticks_at(&header, time as i64));
        let threads = self.runs.get(&part.run().id).into_iter().flat_map(|run| run.threads.each());
        threads.map(move |(id, spans)| (id, spans.ticks_within(start, end) as f64 / header.ticks_per_second as f64))
    }

    pub(crate) fn warning(&self) -> Option<String> {
        let unplaced = lock(&self.unplaced);
        (!unplaced.is_empty()).then(|| {
            format!(
                "events of {} do not name their span, so of a span that awaits, only those in a long entry are kept",
                listed(&Vec::from_iter(unplaced.iter()))
            )
        })
    }
}

/// Gathers the events that the input's filter accepts, with these fields.
pub(crate) struct FindSpans<'f>(pub(crate) &'f [String]);

impl Analysis for FindSpans<'_> {
    type Piece = Spans;
    type Total = Spans;
    type Output = Result<Spans>;

    fn read(&self, part: &Part<'_>) -> Result<Spans> {
        let (schema, mut names, mut thread_of) =
            (part.chunk().schema(), Names::of(part, usize::MAX), EventThread::new());
        let mut by_type = Vec::from_iter(schema.types().iter().map(|_| None));
        let (mut tasks, mut id_of) = (Tasks::of(part), FieldPath::new(tracing::SPAN_ID));
        let (mut cells, mut threads, mut system_ids) = (Interner::default(), Timelines::default(), HashMap::default());
        let mut last_thread = (None, 0);
        for event in part.events() {
            let Some(thread) = thread_of.get(&event) else { continue };
            let (keys, is_traced) = by_type[event.object().type_index()].get_or_insert_with(|| {
                let fields = self.0.iter().map(|field| Select::Named(field));
                (Keys::new(fields, schema, event.ty()), tracing::is_span(event.ty()))
            });
            let cells = keys.get(event, &mut names, |key| Interner::<u32, _>::intern(&mut cells, key) as usize) as u32;
            if *is_traced {
                tasks.matches.extend(id_in(&mut id_of, event).map(|id| (id, cells)));
                if !tracing::kept_its_thread(event) {
                    tasks.any_awaits = true;
                    continue;
                }
            }
            if last_thread.0 != Some(thread.cursor().position()) {
                last_thread = (Some(thread.cursor().position()), thread_id(&thread));
                system_ids.extend(system_thread_id(&thread).map(|id| (last_thread.1, id)));
            }
            threads.spans.push(Span::new(last_thread.1, event.start_ticks(), event.end_ticks(), cells));
        }
        let run = RunSpans { whereabouts: Whereabouts::of(part), threads, system_ids, tasks };
        Ok(Spans { runs: [(part.run().id, run)].into(), cells, ..Spans::default() })
    }

    fn merge(&self, total: &mut Spans, later: Spans) {
        let numbers = later.cells.values().map(|cells| total.cells.intern(cells.clone()));
        for (id, RunSpans { whereabouts, mut threads, system_ids, tasks }) in later.runs {
            let mut run = match total.runs.remove(&id) {
                Some(mut run) => {
                    run.whereabouts.add(whereabouts);
                    run
                }
                None => RunSpans {
                    whereabouts,
                    threads: Timelines::default(),
                    system_ids: HashMap::default(),
                    tasks: Tasks::default(),
                },
            };
            run.tasks.add(tasks, |cells| numbers[cells]);
            threads.spans.iter_mut().for_each(|span| span.number = numbers[span.number]);
            run.threads.spans.append(&mut threads.spans);
            run.system_ids.extend(system_ids);
            total.runs.insert(id, run);
        }
    }

    fn finish(&self, mut total: Spans, _: &Input) -> Result<Spans> {
        total.runs.values_mut().for_each(RunSpans::settle);
        let partners = partners::pair(&Vec::from_iter(total.runs.iter().map(|(&id, run)| (id, &run.whereabouts))))?;
        Ok(Spans { fields: self.0.to_vec(), partners, ..total })
    }
}
