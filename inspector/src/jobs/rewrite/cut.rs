//! Cuts a recording to a time range, and keeps the events that describe it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use jfrkit_decoder::{Event, Type};

use crate::error::Result;
use crate::input::Window;
use crate::jvm::description::{describes_the_recording, reports_a_loss};
use crate::select::Part;

/// How many writers may take turns before the range begins. One chunk of each is held.
const HELD_CHUNKS: usize = 8;

/// What is written of one chunk.
pub(super) struct Excerpt<'i> {
    pub(super) part: Part<'i>,
    /// The time that its header is to show, in nanoseconds since the Unix epoch. `None` if the chunk is not cut.
    pub(super) span: Option<Range<i128>>,
    /// By type index: whether the events are kept whatever their time.
    timeless: Vec<bool>,
    is_only_description: bool,
}

impl<'i> Excerpt<'i> {
    pub(super) fn whole(part: Part<'i>) -> Self {
        Self { part, span: None, timeless: Vec::new(), is_only_description: false }
    }

    fn new(part: Part<'i>, span: Range<i128>, is_timeless: impl Fn(&Type) -> bool) -> Self {
        let timeless = part.chunk().schema().types().iter().map(is_timeless).collect();
        Self { part, span: Some(span), timeless, is_only_description: false }
    }

    fn description(part: Part<'i>, at: i128, is_wanted: impl Fn(&Type) -> bool) -> Self {
        Self { is_only_description: true, ..Self::new(part, at..at, |ty| describes_the_recording(ty) && is_wanted(ty)) }
    }

    pub(super) fn events(&self) -> impl Iterator<Item = Event<'_>> {
        let is_timeless = |ty: &Type| self.timeless.get(ty.index()) == Some(&true);
        let timeless = self.span.is_some().then(|| self.part.events_within(Window::ALL, is_timeless));
        let timed = self.part.events_where(move |ty| !is_timeless(ty) && !self.is_only_description);
        timeless.into_iter().flatten().chain(timed)
    }
}

/// The excerpts of the chunks that the filter's time range meets, or of one chunk if it meets none.
///
/// A JVM describes itself in each chunk, but async-profiler only in its first. If that is before the range, its
/// description is written as a chunk of no length, just in front of the first one that is kept.
pub(super) struct Cut<'i, 'r, Parts> {
    parts: Parts,
    events_read: &'r AtomicU64,
    /// For each writer, the latest chunk outside the range that describes it.
    held: VecDeque<Part<'i>>,
    next: Option<Excerpt<'i>>,
    any_kept: bool,
}

fn has_description(part: &Part<'_>) -> bool {
    part.chunk().schema().event_types().any(|ty| describes_the_recording(ty) && part.count(ty) > 0)
}

fn is_timeless(ty: &Type) -> bool {
    describes_the_recording(ty) || reports_a_loss(ty)
}

impl<'i, 'r, Parts> Cut<'i, 'r, Parts> {
    pub(super) fn new(parts: Parts, events_read: &'r AtomicU64) -> Self {
        Self { parts, events_read, held: VecDeque::new(), next: None, any_kept: false }
    }

    fn take_held(&mut self, like: &Part<'_>) -> Option<Part<'i>> {
        self.held.remove(self.held.iter().position(|held| held.run().id == like.run().id)?)
    }

    fn hold(&mut self, part: Part<'i>) {
        if has_description(&part) || (self.held.is_empty() && !self.any_kept) {
            self.take_held(&part);
            self.held.truncate(HELD_CHUNKS - 1);
            self.held.push_front(part);
        }
    }

    /// The chunk's excerpt, or first the description that it lacks.
    fn keep(&mut self, part: Part<'i>) -> Excerpt<'i> {
        self.any_kept = true;
        let (window, inside) = (part.window(), part.window().clip(&part.span()));
        // A chunk after the range can hold a wait that began within it.
        let span = inside.start.min(window.until)..inside.end.min(window.until);
        let is_lacking = |ty: &Type| part.chunk().schema().type_named(ty.name()).is_none_or(|own| part.count(own) == 0);
        let description = self.take_held(&part).map(|held| Excerpt::description(held, span.start - 1, is_lacking));
        let excerpt = Excerpt::new(part, span, is_timeless);
        match description.filter(|description| description.events().next().is_some()) {
            Some(description) => {
                self.next = Some(excerpt);
                description
            }
            None => excerpt,
        }
    }
}

impl<'i, Parts: Iterator<Item = Result<Part<'i>>>> Iterator for Cut<'i, '_, Parts> {
    type Item = Result<Excerpt<'i>>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(excerpt) = self.next.take() {
            return Some(Ok(excerpt));
        }
        while let Some(part) = self.parts.next() {
            let part = match part {
                Ok(part) => part,
                Err(error) => return Some(Err(error)),
            };
            let events = part.chunk().schema().event_types().map(|ty| part.count(ty)).sum();
            self.events_read.fetch_add(events, Ordering::Relaxed);
            if !part.window().clip(&part.span()).is_empty() || part.events().next().is_some() {
                return Some(Ok(self.keep(part)));
            }
            self.hold(part);
        }
        let spare = self.held.pop_back().filter(|_| !std::mem::replace(&mut self.any_kept, true))?;
        let start = spare.span().start;
        Some(Ok(Excerpt::description(spare, start, |_| true)))
    }
}
