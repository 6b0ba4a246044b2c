//! Fields marked `@Contextual` are shown on the other events that end, on the same thread, while their event lasts.

use foldhash::HashMap;
use jfrkit_decoder::{Event, Field, Type};

use crate::input::Part;
use crate::jvm::types::EventThread;

/// Spans nest only as deep as a program's calls, so this is reached only by a file made to be slow.
const MAX_OPEN_SPANS: usize = 256;

pub(super) fn is_contextual(field: &Field) -> bool {
    field.annotation("jdk.jfr.Contextual").is_some()
}

pub(super) fn gives_context(ty: &Type) -> bool {
    ty.fields().iter().any(is_contextual)
}

struct Span {
    start: i128,
    end: i128,
    offset: usize,
    /// The nearest earlier span that ends later than this one.
    outer: Option<usize>,
}

/// The contextual events of one chunk, for each thread in the order of their start.
pub(super) struct Contexts {
    by_thread: HashMap<usize, Vec<Span>>,
    thread_of: EventThread,
}

fn extent(event: &Event<'_>) -> (i128, i128) {
    let start = event.start_time().unix_nanos().unwrap_or(0);
    (start, start + event.duration().nanos().unwrap_or(0))
}

impl Contexts {
    pub(super) fn new() -> Self {
        Self { by_thread: HashMap::default(), thread_of: EventThread::new() }
    }

    pub(super) fn load(&mut self, part: &Part<'_>) {
        self.by_thread.clear();
        if !part.chunk().schema().event_types().any(gives_context) {
            return;
        }
        for event in part.unfiltered_events(gives_context) {
            if let Some(thread) = self.thread_of.get(&event).and_then(|thread| thread.constant_index()) {
                let (start, end) = extent(&event);
                self.by_thread.entry(thread).or_default().push(Span {
                    start,
                    end,
                    offset: event.offset(),
                    outer: None,
                });
            }
        }
        for spans in self.by_thread.values_mut() {
            spans.sort_by_key(|span| span.start);
            for index in 1..spans.len() {
                let mut earlier = std::iter::successors(Some(index - 1), |&at| spans[at].outer);
                spans[index].outer = earlier.find(|&at| spans[at].end > spans[index].end);
            }
        }
    }

    /// The offsets of the contextual events around the end of `event`, outermost first.
    pub(super) fn around(&mut self, event: &Event<'_>) -> Vec<usize> {
        let mut found = Vec::new();
        if self.by_thread.is_empty() {
            return found;
        }
        let thread = self.thread_of.get(event).and_then(|thread| thread.constant_index());
        let Some(spans) = thread.and_then(|thread| self.by_thread.get(&thread)) else { return found };
        let (_, end) = extent(event);
        let mut next = spans.partition_point(|span| span.start <= end).checked_sub(1);
        for _ in 0..MAX_OPEN_SPANS {
            let Some(index) = next else { break };
            let open = spans[index].end >= end;
            found.extend(open.then_some(spans[index].offset));
            next = if open { index.checked_sub(1) } else { spans[index].outer };
        }
        found.reverse();
        found
    }
}
