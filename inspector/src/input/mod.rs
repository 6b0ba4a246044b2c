//! The recordings that a job reads, and what it found to be missing from them.

mod analysis;
mod batches;
mod cache;
mod census;
mod describe;
mod during;
mod filter;
mod first_pass;
mod order;
mod origin;
pub(crate) mod parallel;
mod part;
mod per_type;
mod recordings;
mod time;
mod vocabulary;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex};

use jfrkit_decoder::raw::Piece;
use jfrkit_decoder::{Chunk, Event, Recording};

pub(crate) use self::analysis::Analysis;
pub(crate) use self::batches::Render;
pub(crate) use self::cache::TextCache;
pub(crate) use self::census::Tally;
pub(crate) use self::describe::{Selected, name_of};
pub(crate) use self::during::Enclosing;
pub use self::filter::Filter;
use self::filter::Names;
use self::first_pass::{Foresight, Needs};
pub(crate) use self::order::{Timed, WholeOrder};
use self::origin::Origin;
use self::parallel::lock;
pub(crate) use self::part::Part;
pub(crate) use self::per_type::PerType;
use self::recordings::{Parts, Waiting};
use self::time::Misses;
pub use self::time::Moment;
pub(crate) use self::time::Window;
use self::vocabulary::Vocabulary;
use crate::error::{Error, ErrorKind, Result};
use crate::jvm::coverage::Survey;
use crate::jvm::run::Runs;
use crate::redact::Redaction;
use crate::text::pattern::Patterns;

/// Beyond this many, a report counts losses and does not list them.
const LOSSES_LISTED: usize = 20;

const MAX_JOBS: usize = 256;

/// Each thread of [`Input::map_chunks`] holds a chunk, so more would cost more memory than they save time.
const MAX_CHUNKS_AT_ONCE: usize = 16;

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
    application: Patterns,
    needs: Needs,
    shared: Shared,
}

/// File, chunk, offset and message: the same order on any number of threads, and each loss once.
type LossKey = (usize, Option<usize>, Option<u64>, String);

type OnLoss = dyn Fn(&jfrkit_decoder::Error) + Send + Sync;

/// What every [`Part`] needs.
#[derive(Default)]
struct Shared {
    /// By [`Part::file`].
    origins: Vec<Origin>,
    filter: Filter,
    redaction: Redaction,
    losses: Mutex<BTreeMap<LossKey, jfrkit_decoder::Error>>,
    warnings: Mutex<Vec<String>>,
    /// The remarks that the job's own output holds.
    in_output: Mutex<BTreeSet<String>>,
    names: Mutex<Names>,
    vocabulary: Mutex<Vocabulary>,
    foresight: Foresight,
    misses: Mutex<Misses>,
    is_cancelled: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
    on_progress: Option<Box<dyn Fn(u64) + Send + Sync>>,
    on_loss: Option<Box<OnLoss>>,
}

impl Shared {
    fn lose(&self, file: usize, error: jfrkit_decoder::Error) {
        let key = (file, error.chunk(), error.offset(), error.to_string());
        if let (None, Some(report)) = (lock(&self.losses).insert(key, error.clone()), &self.on_loss) {
            report(&error);
        }
    }

    fn warn(&self, warning: String) {
        let mut warnings = lock(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    fn check_cancelled(&self) -> Result<()> {
        match &self.is_cancelled {
            Some(is_cancelled) if is_cancelled() => Err(Error::of_kind(ErrorKind::Cancelled, "the job was cancelled")),
            _ => Ok(()),
        }
    }
}

impl Input {
    /// A file or a repository folder. It is opened when a job comes to it.
    pub fn open(path: impl AsRef<Path>) -> Self {
        Self::of(Waiting::Path(path.as_ref().to_owned()), Origin::at(path.as_ref()))
    }

    /// A recording from any source, such as bytes in memory or a stream. Of one that is [followed](Recording::follow),
    /// [`Print`](crate::Print) and JSON Lines write the events as they come.
    pub fn new(recording: Recording) -> Self {
        Self::of(Waiting::Open(Box::new(recording)), Origin::default())
    }

    fn of(first: Waiting, origin: Origin) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let (application, needs) = Default::default();
        let shared = Shared { origins: vec![origin], ..Shared::default() };
        Self { waiting: [first].into(), threads, application, needs, shared }
    }

    /// Adds the recordings of `other`, to be read after these and with these settings.
    #[must_use]
    pub fn chain(mut self, other: Self) -> Self {
        self.waiting.extend(other.waiting);
        self.shared.origins.extend(other.shared.origins);
        self
    }

    /// Leaves out the events that `filter` does not accept.
    #[must_use]
    pub fn filter(mut self, filter: Filter) -> Self {
        self.shared.filter = filter;
        self
    }

    /// Sets the number of threads that do the work, which is all cores by default. It never changes a result.
    #[must_use]
    pub fn jobs(mut self, jobs: usize) -> Self {
        self.threads = jobs.clamp(1, MAX_JOBS);
        self
    }

    /// Whether passwords, tokens and keys are replaced with `<redacted>` in every string, or in none. The input is then
    /// read twice, so a stream is held in memory. [`warnings`](Self::warnings) names what was replaced.
    ///
    /// Without this, a [`Snapshot`](crate::Snapshot) and a [`Scrub`](crate::rewrite::Scrub) redact every string. Views,
    /// queries and exported rows redact the variables, properties and command lines of the process.
    #[must_use]
    pub fn redact(mut self, redact: bool) -> Self {
        self.shared.redaction.switch(redact);
        self
    }

    /// Says which code is the application's, for the jobs that blame code or colour it. Patterns are as in a [`Filter`]
    /// and match `package.Class.method`; a package, class or crate stands for all within it. Further calls add to them.
    /// Without any, the application is worked out from the recording.
    #[must_use]
    pub fn application(mut self, patterns: &str) -> Self {
        self.application.add(patterns);
        self
    }

    /// Calls `report`, on any thread, with the unpacked size in bytes of each chunk that a job has finished with.
    #[must_use]
    pub fn on_progress(mut self, report: impl Fn(u64) + Send + Sync + 'static) -> Self {
        self.shared.on_progress = Some(Box::new(report));
        self
    }

    /// Calls `report`, on any thread, with each of the [`losses`](Self::losses) as it is found.
    #[doc(hidden)]
    #[must_use]
    pub fn on_loss(mut self, report: impl Fn(&jfrkit_decoder::Error) + Send + Sync + 'static) -> Self {
        self.shared.on_loss = Some(Box::new(report));
        self
    }

    /// Asks `is_cancelled` before each chunk. Once it says yes, the job fails with [`ErrorKind::Cancelled`].
    #[must_use]
    pub fn cancel_when(mut self, is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.shared.is_cancelled = Some(Arc::new(is_cancelled));
        self
    }

    /// Gives `work` the events of each chunk that the filter accepts, in stored order and on several threads at once.
    /// `merge` gets the results in the order of the chunks.
    ///
    /// ```
    /// use jfrkit::{Filter, Input};
    ///
    /// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
    /// let mut input = Input::open(path).filter(Filter::new().events("shop.Request"));
    /// let mut total = 0;
    /// input.scan(
    ///     |events| events.filter_map(|event| event.get("bytes")?.as_i64()).sum::<i64>(),
    ///     |bytes| total += bytes,
    /// )?;
    /// assert_eq!(total, 190_000);
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn scan<R: Send>(
        &mut self,
        work: impl Fn(&mut dyn Iterator<Item = Event<'_>>) -> R + Sync,
        mut merge: impl FnMut(R) + Send,
    ) -> Result<()> {
        let sink = |result| {
            merge(result);
            Ok(())
        };
        let coverage = self.analyse_beside(Survey, |part| Ok(work(&mut part.events())), sink)?;
        coverage.warn_of_listing(self);
        Ok(())
    }

    /// What was missing or damaged in the recordings that have been read.
    pub fn losses(&self) -> Vec<jfrkit_decoder::Error> {
        lock(&self.shared.losses).values().cloned().collect()
    }

    /// What may not be as intended, such as a filter that matched no type, and why the job's figures may be too low.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.shared.filter.unmatched(&lock(&self.shared.names));
        warnings.extend(self.missed_range());
        warnings.extend(self.shared.foresight.spans.warning());
        warnings.extend(lock(&self.shared.warnings).iter().cloned());
        warnings.extend(self.shared.redaction.warning());
        warnings
    }

    /// The warnings and then the losses, as sentences. With `skip_those_in_output`, only those that the job's own output
    /// does not hold.
    #[doc(hidden)]
    pub fn remarks(&self, skip_those_in_output: bool) -> Vec<String> {
        let (mut remarks, losses) = (self.warnings(), self.losses());
        remarks.extend(losses.iter().take(LOSSES_LISTED).map(ToString::to_string));
        if losses.len() > LOSSES_LISTED {
            remarks.push(format!("and {} more losses; `jfrkit validate` lists them", losses.len() - LOSSES_LISTED));
        }
        remarks.retain(|remark| !(skip_those_in_output && lock(&self.shared.in_output).contains(remark)));
        remarks
    }

    /// The [`remarks`](Self::remarks), for a job that puts them in its page or report.
    pub(crate) fn remarks_for_output(&self) -> Vec<String> {
        let remarks = self.remarks(false);
        lock(&self.shared.in_output).extend(remarks.iter().cloned());
        remarks
    }

    pub(crate) fn warn(&self, warning: impl Into<String>) {
        self.shared.warn(warning.into());
    }

    /// A warning that the job's output holds too.
    pub(crate) fn warn_in_output(&self, warning: &str) {
        self.warn(warning);
        lock(&self.shared.in_output).insert(warning.to_owned());
    }

    /// The warning, if the time range missed all the recordings.
    pub(crate) fn missed_range(&self) -> Option<String> {
        lock(&self.shared.misses).warning()
    }

    /// The patterns that name the application, if any were given.
    pub(crate) fn named_application(&self) -> &Patterns {
        &self.application
    }

    pub(crate) fn redaction(&mut self) -> &mut Redaction {
        &mut self.shared.redaction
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

    pub(crate) fn chooses_threads(&self) -> bool {
        self.shared.filter.chooses_threads()
    }

    /// Whether the filter tests fields, or what an event lies within.
    pub(crate) fn has_conditions(&self) -> bool {
        self.shared.filter.has_conditions()
    }

    /// Fails if the filter's patterns for event types match none, once the input has been read.
    pub(crate) fn check_types_found(&self) -> Result<()> {
        self.shared.filter.matches_nothing(&lock(&self.shared.names)).map_or(Ok(()), |cause| Err(Error::new(cause)))
    }

    /// Whether rows need the field `recording` to be told apart.
    pub(crate) fn has_several_recordings(&self) -> bool {
        self.shared.origins.len() > 1 || self.shared.origins.iter().any(|origin| origin.is_several)
    }

    /// Whether events come as a process flushes them, so that output must not wait for more.
    pub(crate) fn is_followed(&self) -> bool {
        self.waiting.iter().any(Waiting::is_followed)
    }

    pub(crate) fn thread_count(&self) -> usize {
        self.threads
    }

    /// The number of threads for work in which each holds a chunk.
    pub(crate) fn chunks_at_once(&self) -> usize {
        self.threads.min(MAX_CHUNKS_AT_ONCE)
    }

    /// Shows `look` every readable chunk, and leaves them to be read. What cannot be read twice is held in memory.
    pub(crate) fn look_ahead(&mut self, mut look: impl FnMut(&Chunk)) -> Result<()> {
        self.waiting.iter_mut().try_for_each(|waiting| waiting.look_ahead(&mut look))
    }

    /// The recordings, or else the error of the first pass, or that a job has taken them before.
    fn take_recordings(&mut self) -> (Option<Error>, VecDeque<Waiting>) {
        let failure = match self.waiting.is_empty() {
            true => Some(Error::new("this input has been read already")),
            false => self.first_pass(None::<Survey>).err(),
        };
        let recordings = Some(std::mem::take(&mut self.waiting)).filter(|_| failure.is_none());
        (failure, recordings.unwrap_or_default())
    }

    /// Chunks and damage as they come, for jobs that are about the damage, and a way to make a chunk a [`Part`].
    pub(crate) fn pieces<'i>(
        &'i mut self,
    ) -> (impl Iterator<Item = Result<Piece>> + Send + use<>, impl FnMut(Chunk) -> Result<Part<'i>> + Send) {
        // A chunk that has yet to be mended cannot be read ahead.
        let as_it_comes = std::mem::take(&mut self.shared.redaction);
        let (failure, recordings) = self.take_recordings();
        self.shared.redaction = as_it_comes;
        let pieces = recordings.into_iter().flat_map(|recording| -> Box<dyn Iterator<Item = _> + Send> {
            match recording.pieces() {
                Ok(pieces) => Box::new(pieces.map(Ok)),
                Err(error) => Box::new([Err(error)].into_iter()),
            }
        });
        let (shared, mut runs, mut first_window) = (&self.shared, Runs::default(), None);
        (failure.map(Err).into_iter().chain(pieces), move |chunk: Chunk| {
            shared.check_cancelled()?;
            let window = first_window.map_or_else(|| shared.filter.window(&part::span_of(&chunk)), Ok)?;
            Part::new(chunk, 0, *first_window.insert(window), &mut runs, shared)
        })
    }

    /// Every readable chunk, one after the other.
    pub(crate) fn parts(&mut self) -> impl Iterator<Item = Result<Part<'_>>> + Send {
        let (failure, recordings) = self.take_recordings();
        failure.map(Err).into_iter().chain(Parts::new(recordings, self.chunks_at_once(), &self.shared))
    }

    /// Runs `work` on several chunks at once, and `merge` on the results in the order of the chunks.
    fn map_chunks<R: Send>(
        &mut self,
        work: impl Fn(&Part<'_>) -> Result<R> + Sync,
        merge: impl FnMut(R) -> Result<()> + Send,
    ) -> Result<()> {
        let threads = self.chunks_at_once();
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
