use std::ops::Range;
use std::sync::{Arc, OnceLock};

use jfrkit_decoder::{Chunk, Event, Events, Type};

use super::Shared;
use super::census::Census;
use super::filter::{EventTest, Selection};
use super::first_pass::Foresight;
use super::time::Window;
use crate::error::Result;
use crate::jvm::description::describes_the_process;
use crate::jvm::run::{Run, Runs};
use crate::jvm::scaling::Scaling;
use crate::jvm::settings::Settings;
use crate::redact::Masks;

/// A chunk of an [`Input`](super::Input). Its events are filtered, and damage among them is noted as a loss.
pub(crate) struct Part<'i> {
    chunk: Chunk,
    /// If `chunk` is a redacted copy.
    original: Option<Chunk>,
    file: usize,
    window: Window,
    run: Run,
    census: OnceLock<Census>,
    scaling: OnceLock<Arc<Scaling>>,
    masks: OnceLock<Arc<Masks>>,
    recording: Arc<str>,
    shared: &'i Shared,
}

/// The time that a chunk covers, in nanoseconds since the Unix epoch.
pub(super) fn span_of(chunk: &Chunk) -> Range<i128> {
    let start = chunk.start_time().unix_nanos().unwrap_or(0);
    start..start + chunk.duration().nanos().unwrap_or(0).max(0)
}

impl<'i> Part<'i> {
    pub(super) fn new(chunk: Chunk, file: usize, window: Window, runs: &mut Runs, shared: &'i Shared) -> Result<Self> {
        let (run, recording) = (runs.place(&chunk), shared.origins[file].name_for(&chunk));
        let copy =
            shared.redaction.copy(&chunk, |ty| shared.filter.accepts_type(ty), |error| shared.lose(file, error))?;
        let (chunk, original) = match copy {
            Some(copy) => (copy, Some(chunk)),
            None => (chunk, None),
        };
        let (census, scaling, masks) = Default::default();
        let part = Self { chunk, original, file, window, run, census, scaling, masks, recording, shared };
        runs.hand_on_settings(&part);
        Ok(part)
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

    /// The time that the chunk covers, whatever the filter says.
    pub(crate) fn span(&self) -> Range<i128> {
        span_of(&self.chunk)
    }

    /// The filter's time range.
    pub(crate) fn window(&self) -> Window {
        self.window
    }

    pub(crate) fn run(&self) -> &Run {
        &self.run
    }

    /// The settings in force.
    pub(crate) fn settings(&self) -> &Settings {
        self.run.settings(self)
    }

    pub(crate) fn scaling(&self) -> &Arc<Scaling> {
        self.scaling.get_or_init(|| Arc::new(Scaling::of(self)))
    }

    pub(crate) fn masks(&self) -> &Arc<Masks> {
        let offsets = || self.unfiltered_events(describes_the_process).map(|event| event.offset()).collect();
        self.masks.get_or_init(|| Arc::new(self.shared.redaction.masks(offsets)))
    }

    /// What a first pass found, if there was one.
    pub(crate) fn foresight(&self) -> &Foresight {
        &self.shared.foresight
    }

    pub(crate) fn census(&self) -> &Census {
        self.census.get_or_init(|| Census::of(&self.chunk))
    }

    /// The number of events of a type, whatever the filter says.
    pub(crate) fn count(&self, ty: &Type) -> u64 {
        self.census().events[ty.index()].count
    }

    /// Whether the input's filter lets this type through.
    pub(crate) fn accepts(&self, ty: &Type) -> bool {
        self.shared.filter.accepts_type(ty)
    }

    /// Whether the input's filter looks at each event, and not only at its type.
    pub(crate) fn tests_events(&self) -> bool {
        self.window.is_set() || self.shared.filter.chooses_threads() || self.shared.filter.has_conditions()
    }

    /// The events that the input's filter accepts, in stored order.
    pub(crate) fn events(&self) -> impl Iterator<Item = Event<'_>> {
        self.events_where(|_| true)
    }

    /// As [`events`](Self::events), of the types that `wanted` accepts too.
    pub(crate) fn events_where(&self, wanted: impl FnMut(&Type) -> bool) -> impl Iterator<Item = Event<'_>> {
        self.events_within(self.window, wanted)
    }

    /// As [`events_where`](Self::events_where), with another time range than the filter's.
    pub(crate) fn events_within(
        &self,
        window: Window,
        wanted: impl FnMut(&Type) -> bool,
    ) -> impl Iterator<Item = Event<'_>> {
        self.selected(window, wanted)
    }

    /// The events of the filter's types and threads, for a job that applies the time range and the
    /// [`selection`](Self::selection) itself.
    pub(crate) fn events_of_threads(&self, wanted: impl FnMut(&Type) -> bool) -> impl Iterator<Item = Event<'_>> {
        self.of_threads(Window::ALL, wanted)
    }

    /// As [`events`](Self::events), from the record at `offset` on.
    pub(super) fn events_from(&self, offset: usize) -> impl Iterator<Item = Event<'_>> {
        let mut events = self.selected(self.window, |_| true);
        events.events.skip_to_next_of([offset].into_iter());
        events
    }

    fn selected(&self, window: Window, wanted: impl FnMut(&Type) -> bool) -> Filtered<'_> {
        Filtered { selection: self.selection().map(Box::new), ..self.of_threads(window, wanted) }
    }

    fn of_threads(&self, window: Window, mut wanted: impl FnMut(&Type) -> bool) -> Filtered<'_> {
        Filtered { test: self.shared.filter.event_test(window), ..self.of_types(|ty| wanted(ty) && self.accepts(ty)) }
    }

    /// If the events are few, the chunk is not walked again.
    fn of_types(&self, mut wanted: impl FnMut(&Type) -> bool) -> Filtered<'_> {
        let wanted = Vec::from_iter(self.chunk.schema().types().iter().map(|ty| ty.is_event() && wanted(ty)));
        let places = self.census().places_of(&wanted).map(|places| Vec::from_iter(places.chain([self.census().end])));
        let events = self.chunk.events_where(|ty| wanted[ty.index()]);
        Filtered { part: self, events, places: places.map(Vec::into_iter), test: None, selection: None }
    }

    /// The filter's conditions, if it has any.
    pub(crate) fn selection(&self) -> Option<Selection<'_>> {
        self.shared.filter.selection(self)
    }

    /// Events that a job needs whatever the filter says, such as those that describe the recording. If they are few,
    /// the chunk is not walked again.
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
        self.shared.lose(self.file, error);
    }
}

/// Written out, rather than made of adapters, so that it is inlined into each job's loop.
struct Filtered<'p> {
    part: &'p Part<'p>,
    events: Events<'p>,
    /// Where the wanted events and the end of the records are, if that is known.
    places: Option<std::vec::IntoIter<usize>>,
    test: Option<EventTest<'p>>,
    selection: Option<Box<Selection<'p>>>,
}

impl<'p> Iterator for Filtered<'p> {
    type Item = Event<'p>;

    #[inline(always)]
    fn next(&mut self) -> Option<Event<'p>> {
        loop {
            if let Some(places) = &mut self.places {
                self.events.skip_to_next_of(places);
            }
            match self.events.next()? {
                Ok(event)
                    if self.test.as_mut().is_none_or(|test| test.accepts(event))
                        && self.selection.as_mut().is_none_or(|selection| selection.accepts(event)) =>
                {
                    return Some(event);
                }
                Ok(_) => {}
                Err(error) => self.part.lose(error),
            }
        }
    }
}

impl Drop for Part<'_> {
    fn drop(&mut self) {
        if let Some(report) = &self.shared.on_progress {
            report(self.original().bytes().len() as u64);
        }
    }
}
