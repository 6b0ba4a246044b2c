//! One chunk of the recordings, and all of its events.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use jfrkit_decoder::{Chunk, ErrorKind, Event, Events, Type};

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
    span: OnceLock<Range<i128>>,
    census: OnceLock<Census>,
    recording: Arc<str>,
    has_a_path: bool,
    remarks: &'i Remarks,
}

/// Twenty years. No chunk and no event lasts so long.
const LONGEST_NANOS: i128 = 20 * 365 * 24 * 3600 * 1_000_000_000;
/// A writer's last events can come just after it took the time.
const SLACK_NANOS: i128 = 100_000_000;

/// The time that a chunk covers, in nanoseconds since the Unix epoch. If its header cannot be right, its events tell.
pub(super) fn span_of(chunk: &Chunk) -> Range<i128> {
    let (start, stated) = (chunk.start_time().unix_nanos().unwrap_or(0), chunk.duration().nanos().unwrap_or(0));
    if (1..LONGEST_NANOS).contains(&stated) {
        return start..start + stated;
    }
    let ends = chunk.events().flatten().filter_map(|it| Some(it.start_time().unix_nanos()? + it.duration().nanos()?));
    let last = ends.filter(|end| (SLACK_NANOS..LONGEST_NANOS).contains(&(end - start))).max();
    start..last.unwrap_or(start)
}

impl<'i> Loaded<'i> {
    pub(super) fn new(chunk: Chunk, file: usize, origin: &Origin, window: Window, remarks: &'i Remarks) -> Self {
        let (recording, has_a_path) = (origin.name_for(&chunk), origin.path.is_some());
        Self {
            chunk,
            original: None,
            file,
            window,
            span: OnceLock::new(),
            census: OnceLock::new(),
            recording,
            has_a_path,
            remarks,
        }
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
        self.span.get_or_init(|| span_of(&self.chunk)).clone()
    }

    /// Notes the damage if the [span](Self::span) is not the header's, for a job whose figures rest on it.
    pub(crate) fn check_span(&self) {
        let Range { start, end } = self.span();
        if end - start != self.chunk.duration().nanos().unwrap_or(0).max(0) {
            self.lose_to(0, "the chunk's duration is impossible, so it is taken to end with its last event");
        }
    }

    /// Whether an event can have lasted as long as it says. If not, it is noted as damage and to be left out.
    #[inline(always)]
    pub(crate) fn lasts_possibly(&self, event: &Event<'_>) -> bool {
        // So few are possible whatever their unit, and spare the conversion.
        const FEW_TICKS: i64 = (LONGEST_NANOS / 1_000_000_000) as i64;
        let is_possible =
            event.duration_ticks() < FEW_TICKS || event.duration().nanos().is_none_or(|nanos| nanos < LONGEST_NANOS);
        if !is_possible {
            self.leave_out(event, "duration");
        }
        is_possible
    }

    #[cold]
    pub(crate) fn leave_out(&self, event: &Event<'_>, impossible: &str) {
        self.lose_to(event.offset(), &format!("a {} has an impossible {impossible}, and is left out", event.name()));
    }

    fn lose_to(&self, offset: usize, cause: &str) {
        self.lose(self.chunk.error(ErrorKind::Corrupt, offset, cause));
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
