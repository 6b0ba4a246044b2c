//! Which chunks are of one process. A process can have several runs: recordings with gaps, and a profiler's beside them.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::events::JVM;
use super::placed::Placed;
use super::run::{RunId, Writer};
use super::stable_names::thread_name;
use super::types::{modern_name, text};
use crate::input::Loaded;

/// The id of the process, if the chunk states it.
pub(crate) fn process_id(chunk: &Loaded<'_>) -> Option<u64> {
    chunk.unfiltered_events(|ty| modern_name(ty) == JVM).find_map(|it| it.get("pid")?.as_u64())
}

/// The main class in a JVM's arguments, unless they name a jar. They begin with `module/class` for a module.
pub(super) fn main_class(arguments: &str) -> Option<&str> {
    let class = arguments.split_whitespace().next()?.rsplit('/').next()?;
    let is_class = class.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
    (is_class && class.rsplit('.').next()?.starts_with(char::is_uppercase)).then_some(class)
}

/// The main class or the jar of a chunk's process, without the numbers of a jar. It is empty if the chunk has none.
pub(crate) fn program(chunk: &Loaded<'_>) -> String {
    let description = chunk.unfiltered_events(|ty| modern_name(ty) == JVM).next();
    let arguments = description.map(|event| text(event, "javaArguments")).unwrap_or_default();
    // The path of a jar may have spaces in it.
    let jar = arguments.split_inclusive(".jar").next().filter(|path| path.ends_with(".jar"));
    let is_in_a_path =
        jar.is_some() && arguments.split(' ').next().is_some_and(|it| it.matches(['/', '\\']).count() > 1);
    let file = jar.or(arguments.split(' ').next()).and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or_default();
    main_class(&arguments).filter(|_| !is_in_a_path).map_or_else(|| thread_name(file).into_owned(), str::to_owned)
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
