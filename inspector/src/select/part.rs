//! One chunk, as the filter lets a job see it.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use jfrkit_decoder::{Event, Object, Type};

use super::filter::{EventTest, Selection};
use super::first_pass::Foresight;
use super::input::Shared;
use super::possible::Possible;
use crate::error::Result;
use crate::input::{CheckedEvents, Loaded, Window};
use crate::jvm::description::describes_the_process;
use crate::jvm::placed::Placed;
use crate::jvm::run::Runs;
use crate::secrets::Masks;

/// A chunk of an [`Input`](super::Input).
pub(crate) struct Part<'i> {
    placed: Placed<'i>,
    masks: OnceLock<Arc<Masks>>,
    shared: &'i Shared,
}

impl<'i> Deref for Part<'i> {
    type Target = Placed<'i>;

    #[inline]
    fn deref(&self) -> &Placed<'i> {
        &self.placed
    }
}

impl<'i> Part<'i> {
    pub(super) fn new(mut loaded: Loaded<'i>, runs: &mut Runs, shared: &'i Shared) -> Result<Self> {
        let is_shown = |ty: &Type| shared.filter.accepts_type(ty);
        if let Some(copy) = shared.redaction.copy(loaded.chunk(), is_shown, |error| loaded.lose(error))? {
            loaded.stand_in(copy);
        }
        Ok(Self { placed: Placed::new(loaded, runs), masks: OnceLock::new(), shared })
    }

    pub(crate) fn masks(&self) -> &Arc<Masks> {
        let offsets = || self.unfiltered_events(describes_the_process).map(|event| event.offset()).collect();
        self.masks.get_or_init(|| Arc::new(self.shared.redaction.masks(offsets)))
    }

    /// What a first pass found, if there was one.
    pub(crate) fn foresight(&self) -> &Foresight {
        &self.shared.foresight
    }

    /// Whether the input's filter lets this type through.
    pub(crate) fn accepts(&self, ty: &Type) -> bool {
        self.shared.filter.accepts_type(ty)
    }

    pub(crate) fn accepts_thread(&self, thread: &Object<'_>) -> bool {
        self.shared.filter.accepts_thread(Some(thread))
    }

    /// Whether the input's filter looks at each event, and not only at its type.
    pub(crate) fn tests_events(&self) -> bool {
        self.window().is_set() || self.shared.filter.chooses_threads() || self.shared.filter.has_conditions()
    }

    /// The events that the input's filter accepts, in stored order.
    pub(crate) fn events(&self) -> impl Iterator<Item = Event<'_>> {
        self.events_where(|_| true)
    }

    /// As [`events`](Self::events), of the types that `wanted` accepts too.
    pub(crate) fn events_where(&self, wanted: impl FnMut(&Type) -> bool) -> impl Iterator<Item = Event<'_>> {
        self.events_within(self.window(), wanted)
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
        let mut events = self.selected(self.window(), |_| true);
        events.checked.events.skip_to_next_of([offset].into_iter());
        events
    }

    fn selected(&self, window: Window, wanted: impl FnMut(&Type) -> bool) -> Filtered<'_> {
        Filtered { selection: self.selection().map(Box::new), ..self.of_threads(window, wanted) }
    }

    fn of_threads(&self, window: Window, mut wanted: impl FnMut(&Type) -> bool) -> Filtered<'_> {
        let checked = self.of_types(|ty| wanted(ty) && self.accepts(ty));
        let possible = self.shared.leaves_out_the_impossible.then(|| Possible::new(self));
        Filtered { checked, possible, test: self.shared.filter.event_test(window), selection: None }
    }

    /// The possible events of the types that `wanted` accepts, whatever the filter says.
    pub(crate) fn unfiltered_possible_events(
        &self,
        wanted: impl FnMut(&Type) -> bool,
    ) -> impl Iterator<Item = Event<'_>> {
        let possible = Possible::new(self);
        self.unfiltered_events(wanted).filter(move |event| possible.accepts(event))
    }

    /// The filter's conditions, if it has any.
    pub(crate) fn selection(&self) -> Option<Selection<'_>> {
        self.shared.filter.selection(self)
    }
}

/// Written out, rather than made of adapters, so that it is inlined into each job's loop.
struct Filtered<'p> {
    checked: CheckedEvents<'p>,
    possible: Option<Possible<'p>>,
    test: Option<EventTest<'p>>,
    selection: Option<Box<Selection<'p>>>,
}

impl<'p> Iterator for Filtered<'p> {
    type Item = Event<'p>;

    #[inline(always)]
    fn next(&mut self) -> Option<Event<'p>> {
        loop {
            let event = self.checked.next()?;
            if self.test.as_mut().is_none_or(|test| test.accepts(event))
                && self.selection.as_mut().is_none_or(|selection| selection.accepts(event))
                && self.possible.as_ref().is_none_or(
                    #[inline(always)]
                    |possible| possible.accepts(&event),
                )
            {
                return Some(event);
            }
        }
    }
}
