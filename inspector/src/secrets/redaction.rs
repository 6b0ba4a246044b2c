//! How much of an input is redacted before a job sees it.

use std::sync::{Arc, Mutex};

use jfrkit_decoder::{Chunk, Error, Type};

use super::learn::Found;
use super::{Masks, Redactor, Tally};
use crate::error::Result;
use crate::mutex::lock;

#[derive(Clone, Default)]
enum Extent {
    Nothing,
    /// The events that describe the process, where a job shows them in a table.
    #[default]
    Process,
    /// Every string. Secrets are learnt as their chunks come.
    AllAsItComes(Arc<Mutex<Found>>),
    /// Every string, with the secrets of the whole input known.
    All(Arc<Redactor>),
}

/// Its clones share what they have replaced.
#[derive(Clone, Default)]
pub(crate) struct Redaction {
    extent: Extent,
    replaced: Arc<Mutex<Tally>>,
}

impl Redaction {
    pub(crate) fn switch(&mut self, is_on: bool) {
        self.extent = if is_on { Extent::AllAsItComes(Arc::default()) } else { Extent::Nothing };
    }

    /// What it was [switched](Self::switch) to, if anything.
    pub(crate) fn is_on(&self) -> Option<bool> {
        match self.extent {
            Extent::Nothing => Some(false),
            Extent::Process => None,
            Extent::AllAsItComes(_) | Extent::All(_) => Some(true),
        }
    }

    pub(crate) fn would_look_ahead(&self) -> bool {
        matches!(self.extent, Extent::AllAsItComes(_))
    }

    pub(crate) fn use_for_all(&mut self, redactor: Redactor) {
        self.extent = Extent::All(Arc::new(redactor));
    }

    /// What a job is to read in the place of `chunk`, if not that itself. `shown` says which types the job shows.
    pub(crate) fn copy(
        &self,
        chunk: &Chunk,
        shown: impl Fn(&Type) -> bool,
        lose: impl Fn(Error),
    ) -> Result<Option<Chunk>> {
        let (copy, tally) = match &self.extent {
            Extent::Nothing | Extent::Process => return Ok(None),
            Extent::AllAsItComes(found) => {
                let (plain, mut found) = (Redactor::plain(), lock(found));
                found.read_chunk(&plain, chunk);
                plain.knowing(&found)?.copy(chunk, shown, lose)
            }
            Extent::All(redactor) => redactor.copy(chunk, shown, lose),
        };
        lock(&self.replaced).add(tally);
        Ok(Some(copy))
    }

    /// `offsets` gives those of a chunk's events that describe the process.
    pub(crate) fn masks(&self, offsets: impl FnOnce() -> Vec<usize>) -> Masks {
        if matches!(self.extent, Extent::Process) {
            Masks::new(offsets(), self.replaced.clone())
        } else {
            Masks::default()
        }
    }

    pub(crate) fn warning(&self) -> Option<String> {
        lock(&self.replaced).warning()
    }
}
