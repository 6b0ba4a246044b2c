//! Which chunks are of one process. A process can have several runs: recordings with gaps, and a profiler's beside them.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::events::JVM;
use super::placed::Placed;
use super::run::{RunId, Writer};
use super::types::modern_name;
use crate::input::Loaded;

/// The id of the process, if the chunk states it.
pub(crate) fn process_id(chunk: &Loaded<'_>) -> Option<u64> {
    chunk.unfiltered_events(|ty| modern_name(ty) == JVM).find_map(|it| it.get("pid")?.as_u64())
}

/// What a chunk tells of its process.
#[derive(Clone)]
pub(crate) struct Provenance {
    run: RunId,
    writer: Writer,
    recording: Arc<str>,
    pid: Option<u64>,
    started: Option<i128>,
    span: Range<i128>,
    bytes: usize,
}

impl Provenance {
    pub(crate) fn of(chunk: &Placed<'_>) -> Self {
        let mut descriptions = chunk.unfiltered_events(|ty| modern_name(ty) == JVM);
        Self {
            run: chunk.run().id,
            writer: chunk.run().writer,
            recording: chunk.recording().clone(),
            pid: process_id(chunk),
            started: descriptions.find_map(|it| it.get("jvmStartTime")?.as_timestamp()?.unix_nanos()),
            span: chunk.span(),
            bytes: chunk.original().bytes().len(),
        }
    }

    fn is_of_the_process_of(&self, known: &Self) -> bool {
        let is_meanwhile = self.span.start < known.span.end && known.span.start < self.span.end;
        match (self.started, known.started) {
            _ if self.pid.zip(known.pid).is_some_and(|(own, other)| own != other) => false,
            // A profiler has its own idea of when the JVM started.
            _ if self.writer != known.writer => is_meanwhile,
            (None, None) => !is_meanwhile,
            (own, other) => own == other,
        }
    }
}

/// A chunk's span and size, and the id and start of its process.
type ChunkKey = (Range<i128>, usize, Option<u64>, Option<i128>);

/// Sorts chunks into processes as they come, which are numbered from 0.
#[derive(Default)]
pub(crate) struct Processes {
    /// The first chunk of each run, with the span of all of it, and its process.
    runs: Vec<(Provenance, usize)>,
    positions: HashMap<RunId, usize>,
    count: usize,
    seen: HashMap<ChunkKey, usize>,
}

impl Processes {
    /// `None` for a copy of a chunk that came before, as two dumps of one recording have.
    pub(crate) fn place(&mut self, chunk: Provenance) -> Option<usize> {
        let key = (chunk.span.clone(), chunk.bytes, chunk.pid, chunk.started);
        let original = self.seen.get(&key).copied();
        let process = self.process_of(chunk, original);
        self.seen.insert(key, process);
        original.is_none().then_some(process)
    }

    fn process_of(&mut self, chunk: Provenance, original: Option<usize>) -> usize {
        let position = *self.positions.entry(chunk.run).or_insert(self.runs.len());
        if let Some((run, process)) = self.runs.get_mut(position) {
            run.span.end = run.span.end.max(chunk.span.end);
            return *process;
        }
        let candidates = self.runs.iter().filter(|(run, _)| chunk.is_of_the_process_of(run));
        // A profiler appends its chunks to those of its JVM, so the last in the same file is the likeliest.
        let likeliest = || candidates.max_by_key(|(run, _)| run.recording == chunk.recording).map(|it| it.1);
        let process = original.or_else(likeliest).unwrap_or(self.count);
        self.count = self.count.max(process + 1);
        self.runs.push((chunk, process));
        process
    }
}
