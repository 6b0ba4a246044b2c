use jfrkit_decoder::{Chunk, Event, Type};

use super::Shared;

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
        let mut test = self.shared.filter.event_test(self.recording_start_nanos);
        self.unfiltered_events(move |ty| wanted(ty) && self.accepts(ty))
            .filter(move |event| test.as_mut().is_none_or(|test| test.accepts(event)))
    }

    /// For events that describe the recording, such as its settings, which a job needs whatever the filter says.
    pub(crate) fn unfiltered_events(&self, wanted: impl FnMut(&Type) -> bool) -> impl Iterator<Item = Event<'_>> {
        self.chunk.events_where(wanted).map_while(|event| event.map_err(|error| self.lose(error)).ok())
    }

    pub(crate) fn lose(&self, error: jfrkit_decoder::Error) {
        self.shared.lose(self.file, error);
    }
}

impl Drop for Part<'_> {
    fn drop(&mut self) {
        if let Some(report) = &self.shared.on_progress {
            report(self.chunk.bytes().len() as u64);
        }
    }
}
