//! One chunk of the recordings, and all of its events.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use jfrkit_decoder::{Chunk, Event, Events, Type};

use super::census::Census;
use super::origin::Origin;
use super::{Remarks, Window};

/// Damage among its events is noted as a loss.
pub(crate) struct Loaded<'i> {
    chunk: Chunk,
    /// If `chunk` is a redacted copy.
    original: Option<Chunk>,
    file: usize,
    window: Window,
    census: OnceLock<Census>,
    recording: Arc<str>,
    has_a_path: bool,
    remarks: &'i Remarks,
}

/// The time that a chunk covers, in nanoseconds since the Unix epoch.
pub(super) fn span_of(chunk: &Chunk) -> Range<i128> {
    let start = chunk.start_time().unix_nanos().unwrap_or(0);
    start..start + chunk.duration().nanos().unwrap_or(0).max(0)
}

impl<'i> Loaded<'i> {
    pub(super) fn new(chunk: Chunk, file: usize, origin: &Origin, window: Window, remarks: &'i Remarks) -> Self {
        let (recording, has_a_path) = (origin.name_for(&chunk), origin.path.is_some());
        Self { chunk, original: None, file, window, census: OnceLock::new(), recording, has_a_path, remarks }
    }

    /// Has `copy` read in the place of the chunk.
    pub(crate) fn stand_in(&mut self, copy: Chunk) {
        (self.original, self.census) = (Some(std::mem::replace(&mut self.chunk, copy)), OnceLock::new());
    }

    #[inline]
    pub(crate) fn chunk(&self) -> &Chunk {
        &self.chunk
    }

    /// The chunk as its file has it, with its secrets.
    pub(crate) fn original(&self) -> &Chunk {
        self.original.as_ref().unwrap_or(&self.chunk)
    }

    /// The position of the chunk's recording in the input, from 0.
    pub(crate) fn file(&self) -> usize {
        self.file
    }

    /// The value of the field `recording`.
    pub(crate) fn recording(&self) -> &Arc<str> {
        &self.recording
    }

    /// The same, unless the recording is a stream or in memory.
    pub(crate) fn path(&self) -> Option<&Arc<str>> {
        self.has_a_path.then_some(&self.recording)
    }

    /// The time that the chunk covers, whatever the filter says.
    pub(crate) fn span(&self) -> Range<i128> {
        span_of(&self.chunk)
    }

    /// The filter's time range.
    pub(crate) fn window(&self) -> Window {
        self.window
    }

    pub(crate) fn census(&self) -> &Census {
        self.census.get_or_init(|| Census::of(&self.chunk))
    }

    /// The number of events of a type, whatever the filter says.
    pub(crate) fn count(&self, ty: &Type) -> u64 {
        self.census().events[ty.index()].count
    }

    /// The events of the types that `wanted` accepts. If they are few, the chunk is not walked again.
    pub(crate) fn of_types(&self, mut wanted: impl FnMut(&Type) -> bool) -> CheckedEvents<'_> {
        let wanted = Vec::from_iter(self.chunk.schema().types().iter().map(|ty| ty.is_event() && wanted(ty)));
        let places = self.census().places_of(&wanted).map(|places| Vec::from_iter(places.chain([self.census().end])));
        let events = self.chunk.events_where(|ty| wanted[ty.index()]);
        CheckedEvents { loaded: self, events, places: places.map(Vec::into_iter) }
    }

    /// Events that a job needs whatever the filter says, such as those that describe the recording.
    pub(crate) fn unfiltered_events(
        &self,
        mut wanted: impl FnMut(&Type) -> bool,
    ) -> Box<dyn Iterator<Item = Event<'_>> + '_> {
        let types = self.chunk.schema().types().iter();
        let wanted = Vec::from_iter(types.map(|ty| self.count(ty) > 0 && wanted(ty)));
        let event_at = |offset| Event::at(&self.chunk, offset).filter(Event::fits_its_record);
        match self.census().places_of(&wanted).and_then(|places| places.map(event_at).collect::<Option<Vec<_>>>()) {
            Some(few) => Box::new(few.into_iter()),
            None => Box::new(self.of_types(|ty| wanted[ty.index()])),
        }
    }

    /// About `most` events of each type that `wanted` accepts, spread evenly and whatever the filter says.
    pub(crate) fn some_events(&self, most: u64, wanted: impl Fn(&Type) -> bool) -> impl Iterator<Item = Event<'_>> {
        let stride = |ty: &Type| if wanted(ty) { self.count(ty).div_ceil(most) } else { 0 };
        let strides = Vec::from_iter(self.chunk.schema().types().iter().map(stride));
        let mut until_next = vec![0; strides.len()];
        self.chunk.records().filter_map(move |record| {
            let index = self.chunk.layouts().event_type(record.type_id)? as usize;
            let is_due = until_next[index] == 0;
            until_next[index] = if is_due { strides[index].checked_sub(1)? } else { until_next[index] - 1 };
            is_due.then(|| Event::at(&self.chunk, record.start))?.filter(Event::fits_its_record)
        })
    }

    pub(crate) fn lose(&self, error: jfrkit_decoder::Error) {
        self.remarks.lose(self.file, error);
    }
}

pub(crate) struct CheckedEvents<'p> {
    loaded: &'p Loaded<'p>,
    pub(crate) events: Events<'p>,
    /// Where the wanted events and the end of the records are, if that is known.
    places: Option<std::vec::IntoIter<usize>>,
}

impl<'p> Iterator for CheckedEvents<'p> {
    type Item = Event<'p>;

    #[inline(always)]
    fn next(&mut self) -> Option<Event<'p>> {
        loop {
            if let Some(places) = &mut self.places {
                self.events.skip_to_next_of(places);
            }
            match self.events.next()? {
                Ok(event) => return Some(event),
                Err(error) => self.loaded.lose(error),
            }
        }
    }
}

impl Drop for Loaded<'_> {
    fn drop(&mut self) {
        if let Some(report) = &self.remarks.on_progress {
            report(self.original().bytes().len() as u64);
        }
    }
}
