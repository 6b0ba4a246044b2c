//! Fields marked `@Contextual` are shown on the other events that end, on the same thread, while their event lasts.

use std::ops::Range;

use jfrkit_decoder::{Event, Field, Type};

use crate::jvm::types::{EventThread, span};
use crate::select::Part;
use crate::select::during::timeline::{Span, Timelines};

/// Spans nest only as deep as a program's calls, so this is reached only by a file made to be slow.
const MAX_OPEN_SPANS: usize = 256;

pub(super) fn is_contextual(field: &Field) -> bool {
    field.annotation("jdk.jfr.Contextual").is_some()
}

pub(super) fn gives_context(ty: &Type) -> bool {
    ty.fields().iter().any(is_contextual)
}

/// The contextual events of one chunk, by thread.
pub(super) struct Contexts {
    timelines: Timelines,
    offsets: Vec<usize>,
    thread_of: EventThread,
}

impl Contexts {
    pub(super) fn new() -> Self {
        Self { timelines: Timelines::default(), offsets: Vec::new(), thread_of: EventThread::new() }
    }

    pub(super) fn load(&mut self, part: &Part<'_>) {
        self.timelines.spans.clear();
        self.offsets.clear();
        for event in part.unfiltered_events(gives_context) {
            if let Some(thread) = self.thread_of.get(&event).and_then(|thread| thread.constant_index()) {
                let Range { start, end } = span(event);
                self.timelines.spans.push(Span::new(thread as i64, start, end, self.offsets.len() as u32));
                self.offsets.push(event.offset());
            }
        }
        self.timelines.settle();
    }

    /// The offsets of the contextual events around the end of `event`, outermost first.
    pub(super) fn around(&mut self, event: &Event<'_>) -> Vec<usize> {
        if self.timelines.spans.is_empty() {
            return Vec::new();
        }
        let (thread, end) = (self.thread_of.get(event).and_then(|thread| thread.constant_index()), span(*event).end);
        let around = thread.into_iter().flat_map(|thread| self.timelines.of(thread as i64).search(end, end));
        let mut found = Vec::from_iter(around.take(MAX_OPEN_SPANS).flatten().map(|it| self.offsets[it as usize]));
        found.reverse();
        found
    }
}
