//! What a job is given: recordings, and how to choose among their events.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex};

use jfrkit_decoder::{Recording, Schema};

use super::filter::{Filter, Names};
use super::first_pass::{Foresight, Needs};
use super::vocabulary::Vocabulary;
use crate::error::{Error, Result};
use crate::input::{Recordings, Remarks};
use crate::mutex::lock;
use crate::secrets::Redaction;
use crate::text::pattern::Patterns;

const MAX_JOBS: usize = 256;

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
    pub(crate) recordings: Recordings,
    pub(crate) remarks: Remarks,
    pub(crate) threads: usize,
    /// The patterns that name the application, if any were given.
    pub(crate) named_application: Patterns,
    pub(super) needs: Needs,
    pub(super) shared: Shared,
}

/// What every [`Part`](super::Part) needs.
#[derive(Default)]
pub(super) struct Shared {
    pub(super) filter: Filter,
    pub(super) redaction: Redaction,
    pub(super) names: Mutex<Names>,
    pub(super) vocabulary: Mutex<Vocabulary>,
    pub(super) foresight: Foresight,
    pub(super) leaves_out_the_impossible: bool,
}

impl Shared {
    /// Keeps the names of a chunk's types and fields. It is an error if a condition does not fit them.
    pub(super) fn take_note_of(&self, schema: &Schema) -> Result<()> {
        lock(&self.names).add(&self.filter, schema);
        lock(&self.vocabulary).add(&self.filter, schema)
    }
}

impl Input {
    /// A file or a repository folder. It is opened when a job comes to it.
    pub fn open(path: impl AsRef<Path>) -> Self {
        Self::of(Recordings::at(path.as_ref()))
    }

    /// A recording from any source, such as bytes in memory or a stream. Of one that is [followed](Recording::follow),
    /// [`Print`](crate::Print) and JSON Lines write the events as they come.
    pub fn new(recording: Recording) -> Self {
        Self::of(Recordings::of(recording))
    }

    /// A recording that was made of what the file at `path` holds.
    pub(crate) fn standing_for(path: &Path, recording: Recording) -> Self {
        Self::of(Recordings::standing_for(path, recording))
    }

    pub(super) fn of(recordings: Recordings) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let (remarks, named_application, needs, shared) = Default::default();
        Self { recordings, remarks, threads, named_application, needs, shared }
    }

    /// Adds the recordings of `other`, to be read after these and with these settings.
    #[must_use]
    pub fn chain(mut self, other: Self) -> Self {
        self.recordings.append(other.recordings);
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
        self.named_application.add(patterns);
        self
    }

    /// Calls `report`, on any thread, with the unpacked size in bytes of each chunk that a job has finished with.
    #[must_use]
    pub fn on_progress(mut self, report: impl Fn(u64) + Send + Sync + 'static) -> Self {
        self.remarks.on_progress = Some(Box::new(report));
        self
    }

    /// Calls `report`, on any thread, with each of the [`losses`](Self::losses) as it is found.
    #[doc(hidden)]
    #[must_use]
    pub fn on_loss(mut self, report: impl Fn(&jfrkit_decoder::Error) + Send + Sync + 'static) -> Self {
        self.remarks.on_loss = Some(Box::new(report));
        self
    }

    /// Asks `is_cancelled` before each chunk. Once it says yes, the job fails with [`Cancelled`](crate::ErrorKind::Cancelled).
    #[must_use]
    pub fn cancel_when(mut self, is_cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.remarks.is_cancelled = Some(Arc::new(is_cancelled));
        self
    }

    /// What was missing or damaged in the recordings that have been read.
    pub fn losses(&self) -> Vec<jfrkit_decoder::Error> {
        self.remarks.losses()
    }

    /// What may not be as intended, such as a filter that matched no type, and why the job's figures may be too low.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.shared.filter.unmatched(&lock(&self.shared.names));
        warnings.extend(self.remarks.missed_range());
        warnings.extend(self.shared.foresight.spans.warning());
        warnings.extend(self.remarks.warnings());
        warnings.extend(self.shared.redaction.warning());
        warnings
    }

    /// The warnings and then the losses, as sentences. With `skip_those_in_output`, only those that the job's own output
    /// does not hold.
    #[doc(hidden)]
    pub fn remarks(&self, skip_those_in_output: bool) -> Vec<String> {
        let mut remarks = [self.warnings(), self.remarks.losses_in_words()].concat();
        remarks.retain(|remark| !(skip_those_in_output && lock(&self.remarks.in_output).contains(remark)));
        remarks
    }

    /// The [`remarks`](Self::remarks), for a job that puts them in its page or report.
    pub(crate) fn remarks_for_output(&self) -> Vec<String> {
        let remarks = self.remarks(false);
        lock(&self.remarks.in_output).extend(remarks.iter().cloned());
        remarks
    }

    pub(crate) fn warn(&self, warning: impl Into<String>) {
        self.remarks.warn(warning.into());
    }

    /// A warning that the job's output holds too.
    pub(crate) fn warn_in_output(&self, warning: &str) {
        self.warn(warning);
        lock(&self.remarks.in_output).insert(warning.to_owned());
    }

    pub(crate) fn redaction(&mut self) -> &mut Redaction {
        &mut self.shared.redaction
    }

    /// Adds a job's own conditions to the filter.
    pub(crate) fn narrow(&mut self, add: impl FnOnce(Filter) -> Filter) {
        self.shared.filter = add(std::mem::take(&mut self.shared.filter));
    }

    /// Says that the job gives figures, and no copy of the events. It then sees only the [possible](super::possible) ones.
    pub(crate) fn will_give_figures(&mut self) {
        self.shared.leaves_out_the_impossible = true;
    }

    pub(crate) fn chosen(&self) -> &Filter {
        &self.shared.filter
    }

    /// Fails if the filter's patterns for event types match none, once the input has been read.
    pub(crate) fn check_types_found(&self) -> Result<()> {
        self.shared.filter.matches_nothing(&lock(&self.shared.names)).map_or(Ok(()), |cause| Err(Error::new(cause)))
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
