use jfrkit_decoder::{Chunk, Event, Events, Type};

use super::Shared;
use crate::filter::EventTest;

/// A chunk of an [`Input`](super::Input). Its events are filtered, and damage among them is noted as a loss.
pub(crate) struct Part<'i> {
    chunk: Chunk,
    file: usize,
    recording_start_nanos: i128,
    shared: &'i Shared,
}

impl<'i> Part<'i> {
    pub(super) fn new(chunk: Chunk, file: usize, recording_start_nanos: i128, shared: &'i Shared) -> Self {
        Self { chunk, file, recording_start_nanos, shared }
    }

    #[inline]
    pub(crate) fn chunk(&self) -> &Chunk {
        &self.chunk
    }

    /// The position of the chunk's recording in the input, from 0.
    pub(crate) fn file(&self) -> usize {
        self.file
    }

    /// Whether the input's filter lets this type through.
    pub(crate) fn accepts(&self, ty: &Type) -> bool {
        self.shared.filter.accepts_type(ty)
    }

    /// The events that the input's filter accepts, in stored order.
    pub(crate) fn events(&self) -> impl Iterator<Item = Event<'_>> {
        self.events_where(|_| true)
    }

    /// As [`events`](Self::events), of the types that `wanted` accepts too.
    pub(crate) fn events_where(&self, mut wanted: impl FnMut(&Type) -> bool) -> impl Iterator<Item = Event<'_>> {
        let test = self.shared.filter.event_test(self.recording_start_nanos);
        Filtered { part: self, events: self.chunk.events_where(|ty| wanted(ty) && self.accepts(ty)), test }
    }

    /// For events that describe the recording, such as its settings, which a job needs whatever the filter says.
    pub(crate) fn unfiltered_events(&self, wanted: impl FnMut(&Type) -> bool) -> impl Iterator<Item = Event<'_>> {
        Filtered { part: self, events: self.chunk.events_where(wanted), test: None }
    }

    pub(crate) fn lose(&self, error: jfrkit_decoder::Error) {
        self.shared.lose(self.file, error);
    }
}

/// Written out, rather than made of adapters, so that it is inlined into each job's loop.
struct Filtered<'p> {
    part: &'p Part<'p>,
    events: Events<'p>,
    test: Option<EventTest<'p>>,
}

impl<'p> Iterator for Filtered<'p> {
    type Item = Event<'p>;

    #[inline(always)]
    fn next(&mut self) -> Option<Event<'p>> {
        loop {
            match self.events.next()? {
                Ok(event) if self.test.as_mut().is_none_or(|test| test.accepts(event)) => return Some(event),
                Ok(_) => {}
                Err(error) => self.part.lose(error),
            }
        }
    }
}

impl Drop for Part<'_> {
    fn drop(&mut self) {
        if let Some(report) = &self.shared.on_progress {
            report(self.chunk.bytes().len() as u64);
        }
    }
}
