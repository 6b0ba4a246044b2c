//! From an input to its parts, one after the other or on several threads.

use jfrkit_decoder::Chunk;
use jfrkit_decoder::raw::Piece;

use super::coverage::Survey;
use super::{Input, Part};
use crate::error::Result;
use crate::input::parallel;
use crate::jvm::run::Runs;
use crate::mutex::lock;

/// Each thread of [`Input::map_chunks`] holds a chunk, so more would cost more memory than they save time.
const MAX_CHUNKS_AT_ONCE: usize = 16;

impl Input {
    /// The number of threads for work in which each holds a chunk.
    pub(crate) fn chunks_at_once(&self) -> usize {
        self.threads.min(MAX_CHUNKS_AT_ONCE)
    }

    fn prepare(&mut self) -> Result<()> {
        self.recordings.check_unread()?;
        self.first_pass(None::<Survey>).map(drop)
    }

    /// Chunks and damage as they come, for jobs that are about the damage, and a way to make a chunk a [`Part`].
    pub(crate) fn pieces<'i>(
        &'i mut self,
    ) -> Result<(impl Iterator<Item = Result<Piece>> + Send + use<>, impl FnMut(Chunk) -> Result<Part<'i>> + Send)>
    {
        // A chunk that has yet to be mended cannot be read ahead.
        let as_it_comes = std::mem::take(&mut self.shared.redaction);
        let prepared = self.prepare();
        self.shared.redaction = as_it_comes;
        let (shared, mut runs) = (&self.shared, prepared.map(|()| Runs::default())?);
        let mut load = self.recordings.loader(shared.filter.range, &self.remarks);
        Ok((self.recordings.pieces(), move |chunk| Part::new(load(chunk)?, &mut runs, shared)))
    }

    /// Every readable chunk, one after the other. It ends after an error.
    pub(crate) fn parts(&mut self) -> impl Iterator<Item = Result<Part<'_>>> + Send {
        let (mut prepared, threads) = (self.prepare(), self.chunks_at_once());
        let (shared, mut runs, mut schema) = (&self.shared, Runs::default(), 0);
        let mut chunks = self.recordings.chunks(shared.filter.range, threads, &self.remarks);
        let mut next = move || {
            std::mem::replace(&mut prepared, Ok(()))?;
            let Some(loaded) = chunks.next()? else { return lock(&shared.vocabulary).check_all_found().map(|()| None) };
            if std::mem::replace(&mut schema, loaded.chunk().layouts().identity) != schema {
                shared.take_note_of(loaded.chunk().schema())?;
            }
            Part::new(loaded, &mut runs, shared).map(Some)
        };
        let mut has_failed = false;
        std::iter::from_fn(
            move || if has_failed { None } else { next().inspect_err(|_| has_failed = true).transpose() },
        )
    }

    /// Shows `look` each declaration of the event types that the filter chooses, and leaves the input to be read. It is an
    /// error if there is none, or if a condition does not fit them.
    #[cfg(feature = "arrow")]
    pub(crate) fn look_at_types(
        &mut self,
        mut look: impl FnMut(&jfrkit_decoder::Schema, &jfrkit_decoder::Type),
    ) -> Result<()> {
        self.prepare()?;
        let (shared, mut seen, mut fitting) = (&self.shared, foldhash::HashSet::default(), Ok(()));
        self.recordings.look_ahead(|chunk| {
            if seen.insert(chunk.layouts().identity) {
                fitting = std::mem::replace(&mut fitting, Ok(())).and(shared.take_note_of(chunk.schema()));
                let chosen = chunk.schema().event_types().filter(|ty| shared.filter.accepts_type(ty));
                chosen.for_each(|ty| look(chunk.schema(), ty));
            }
        })?;
        if seen.is_empty() {
            // Only a reading tells why there is no chunk.
            return self.analyse(Survey).map(drop);
        }
        self.check_types_found().and(fitting).and_then(|()| lock(&shared.vocabulary).check_all_found())
    }

    /// Runs `work` on several chunks at once, and `merge` on what it emits and then returns, in the order of the chunks.
    pub(super) fn map_chunks<R: Send>(
        &mut self,
        work: impl Fn(&Part<'_>, &mut dyn FnMut(R) -> Result<()>) -> Result<R> + Sync,
        merge: impl FnMut(R) -> Result<()> + Send,
    ) -> Result<()> {
        let threads = self.chunks_at_once();
        let work = |(): &mut (), part: Part<'_>, emit: &mut dyn FnMut(R) -> Result<()>| {
            let result = work(&part, emit)?;
            drop(part);
            emit(result)
        };
        parallel::in_order(threads, self.parts(), || (), work, merge)
    }
}
