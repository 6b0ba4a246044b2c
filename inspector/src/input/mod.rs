//! The recordings that a job reads, and what it found to be missing from them.

mod batches;
mod cache;
mod part;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use jfrkit_decoder::raw::Piece;
use jfrkit_decoder::{Chunk, Recording};

pub(crate) use self::batches::Render;
pub(crate) use self::cache::{PerType, TextCache};
pub(crate) use self::part::Part;
use crate::error::{Error, Result};
use crate::filter::{Filter, Names};
use crate::parallel::{self, lock};

/// Each thread of [`Input::map_chunks`] holds a chunk, so more would cost more memory than they save time.
const MAX_CHUNKS_AT_ONCE: usize = 6;

/// One or more recordings for a job to read, with the filter and the number of threads to use.
///
/// A job uses everything that is readable, and fails only if a recording has no readable chunk at all. Afterwards,
/// [`losses`](Self::losses) says what was missing or damaged. An input can be read once.
///
/// ```
/// use jfrkit::{Filter, Input};
///
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let mut input = Input::open(path).filter(Filter::new().events("Reqest"));
/// jfrkit::Print::json().write(&mut input, std::io::sink())?;
/// assert!(input.losses().is_empty());
/// assert_eq!(input.warnings(), ["no event type matches `Reqest`; did you mean `shop.Request`?"]);
/// # Ok::<(), jfrkit::Error>(())
/// ```
pub struct Input {
    waiting: VecDeque<Waiting>,
    threads: usize,
    shared: Shared,
}

enum Waiting {
    Path(PathBuf),
    Open(Box<Recording>),
    /// A stream that has been looked at ahead.
    Held(Vec<Piece>),
}

type Pieces = Box<dyn Iterator<Item = Piece> + Send>;

impl Waiting {
    fn pieces(self) -> Result<Pieces> {
        let mut recording = match self {
            Self::Path(path) => Recording::open(path)?,
            Self::Open(recording) => *recording,
            Self::Held(pieces) => return Ok(Box::new(pieces.into_iter())),
        };
        Ok(Box::new(std::iter::from_fn(move || recording.next_piece())))
    }
}

/// File, chunk, offset and message: the same order on any number of threads, and each loss once.
type LossKey = (usize, Option<usize>, Option<u64>, String);

/// What every [`Part`] needs.
#[derive(Default)]
struct Shared {
    filter: Filter,
    losses: Mutex<BTreeMap<LossKey, jfrkit_decoder::Error>>,
    warnings: Mutex<Vec<String>>,
    names: Mutex<Names>,
    on_progress: Option<Box<dyn Fn(u64) + Send + Sync>>,
}

impl Shared {
    fn lose(&self, file: usize, error: jfrkit_decoder::Error) {
        lock(&self.losses).insert((file, error.chunk(), error.offset(), error.to_string()), error);
    }
}

impl Input {
    /// A file or a repository folder. It is opened when a job comes to it.
    pub fn open(path: impl AsRef<Path>) -> Self {
        Self::of(Waiting::Path(path.as_ref().to_owned()))
    }

    /// A recording from any source, such as bytes in memory or a stream.
    pub fn new(recording: Recording) -> Self {
        Self::of(Waiting::Open(Box::new(recording)))
    }

    fn of(first: Waiting) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Self { waiting: [first].into(), threads, shared: Shared::default() }
    }

    /// Adds the recordings of `other`, to be read after these and with these settings.
    #[must_use]
    pub fn chain(mut self, other: Self) -> Self {
        self.waiting.extend(other.waiting);
        self
    }

    /// Leaves out the events that `filter` does not accept.
    #[must_use]
    pub fn filter(mut self, filter: Filter) -> Self {
        self.shared.filter = filter;
        self
    }

    /// Sets the number of threads, which is all cores by default. It never changes a result.
    #[must_use]
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads.clamp(1, 256);
        self
    }

    /// Calls `report` with the size of each chunk that a job has finished with.
    #[doc(hidden)]
    #[must_use]
    pub fn on_progress(mut self, report: impl Fn(u64) + Send + Sync + 'static) -> Self {
        self.shared.on_progress = Some(Box::new(report));
        self
    }

    /// What was missing or damaged in the recordings that have been read.
    pub fn losses(&self) -> Vec<jfrkit_decoder::Error> {
        lock(&self.shared.losses).values().cloned().collect()
    }

    /// What may not be as intended, such as a filter that matched no type.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.shared.filter.unmatched(&lock(&self.shared.names));
        warnings.extend(lock(&self.shared.warnings).iter().cloned());
        warnings
    }

    pub(crate) fn warn(&self, warning: impl Into<String>) {
        let (warning, mut warnings) = (warning.into(), lock(&self.shared.warnings));
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Adds a job's own conditions to the filter.
    pub(crate) fn narrow(&mut self, add: impl FnOnce(Filter) -> Filter) {
        self.shared.filter = add(std::mem::take(&mut self.shared.filter));
    }

    /// Whether the filter chooses types by name or category.
    pub(crate) fn chooses_types(&self) -> bool {
        self.shared.filter.chooses_types()
    }

    /// Whether the filter has a time range.
    pub(crate) fn chooses_times(&self) -> bool {
        self.shared.filter.chooses_times()
    }

    pub(crate) fn thread_count(&self) -> usize {
        self.threads
    }

    /// Shows `look` every readable chunk, and leaves them to be read. What cannot be read twice is held in memory.
    pub(crate) fn look_ahead(&mut self, mut look: impl FnMut(&Chunk)) -> Result<()> {
        let mut see = |piece: &Piece| {
            if let Piece::Chunk(chunk) = piece {
                look(chunk);
            }
        };
        for waiting in &mut self.waiting {
            match waiting {
                Waiting::Path(path) if path.is_file() || path.is_dir() => {
                    Waiting::Path(path.clone()).pieces()?.for_each(|piece| see(&piece));
                }
                _ => {
                    let pieces = std::mem::replace(waiting, Waiting::Held(Vec::new())).pieces()?;
                    *waiting = Waiting::Held(pieces.inspect(&mut see).collect());
                }
            }
        }
        Ok(())
    }

    fn take_recordings(&mut self) -> impl Iterator<Item = Result<Pieces>> + Send + use<> {
        let read_before = self.waiting.is_empty().then(|| Err(Error::new("this input has been read already")));
        read_before.into_iter().chain(std::mem::take(&mut self.waiting).into_iter().map(Waiting::pieces))
    }

    /// Chunks and damage as they come, for jobs that are about the damage, and a way to make a chunk a [`Part`].
    pub(crate) fn pieces<'i>(
        &'i mut self,
    ) -> (impl Iterator<Item = Result<Piece>> + Send + use<>, impl Fn(Chunk) -> Part<'i> + Sync) {
        let pieces = self.take_recordings().flat_map(|opened| {
            let (pieces, error) = opened.map_or_else(|error| (None, Some(Err(error))), |pieces| (Some(pieces), None));
            error.into_iter().chain(pieces.into_iter().flatten().map(Ok))
        });
        let (shared, start) = (&self.shared, OnceLock::new());
        (pieces, move |chunk: Chunk| {
            let start_nanos = *start.get_or_init(|| chunk.start_time().unix_nanos().unwrap_or(0));
            Part::new(chunk, 0, start_nanos, shared)
        })
    }

    /// Every readable chunk, one after the other.
    pub(crate) fn parts(&mut self) -> impl Iterator<Item = Result<Part<'_>>> + Send {
        let (recordings, shared) = (self.take_recordings(), &self.shared);
        recordings.enumerate().flat_map(move |(file, opened)| {
            let parts =
                opened.map(|pieces| Parts { pieces, file, start_nanos: None, early: Vec::new(), schema: 0, shared });
            let (parts, error) = parts.map_or_else(|error| (None, Some(Err(error))), |parts| (Some(parts), None));
            error.into_iter().chain(parts.into_iter().flatten())
        })
    }

    /// Runs `work` on several chunks at once, and `merge` on the results in the order of the chunks.
    pub(crate) fn map_chunks<R: Send>(
        &mut self,
        work: impl Fn(&Part<'_>) -> Result<R> + Sync,
        merge: impl FnMut(R) -> Result<()> + Send,
    ) -> Result<()> {
        let threads = self.threads.min(MAX_CHUNKS_AT_ONCE);
        let work = |(): &mut (), part: Part<'_>, emit: &mut dyn FnMut(R) -> Result<()>| {
            let result = work(&part)?;
            drop(part);
            emit(result)
        };
        parallel::in_order(threads, self.parts(), || (), work, merge)
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input")
            .field("filter", &self.shared.filter)
            .field("threads", &self.threads)
            .finish_non_exhaustive()
    }
}

/// The readable chunks of one recording.
struct Parts<'i> {
    pieces: Pieces,
    file: usize,
    start_nanos: Option<i128>,
    /// Errors before the first chunk. They are losses if one follows, and otherwise the first is fatal.
    early: Vec<jfrkit_decoder::Error>,
    schema: u64,
    shared: &'i Shared,
}

impl<'i> Iterator for Parts<'i> {
    type Item = Result<Part<'i>>;

    fn next(&mut self) -> Option<Self::Item> {
        for piece in &mut self.pieces {
            let chunk = match piece {
                Piece::Chunk(chunk) => *chunk,
                Piece::Damage { error, .. } if self.start_nanos.is_none() => {
                    self.early.push(error);
                    continue;
                }
                Piece::Damage { error, .. } => {
                    self.shared.lose(self.file, error);
                    continue;
                }
            };
            self.early.drain(..).chain(chunk.missing()).for_each(|error| self.shared.lose(self.file, error));
            if std::mem::replace(&mut self.schema, chunk.layouts().identity) != self.schema {
                lock(&self.shared.names).add(&self.shared.filter, chunk.schema());
            }
            let start_nanos = *self.start_nanos.get_or_insert(chunk.start_time().unix_nanos().unwrap_or(0));
            return Some(Ok(Part::new(chunk, self.file, start_nanos, self.shared)));
        }
        self.early.drain(..).next().map(|error| Err(error.into()))
    }
}
