//! Which span a thread is in, for its own signal handler and for the sampler thread to see.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use super::queue::Queue;

/// Room for one of the deepest stacks, or some usual ones.
#[cfg(feature = "tracing")]
const QUEUE_WORDS: usize = 512;

/// Only its thread stores to it.
#[derive(Default)]
pub(crate) struct Presence {
    /// A [`SpanMark`](crate::recorder::span_mark::SpanMark), or 0.
    span: AtomicU64,
    /// The clock's reading as that span was entered.
    entered_at: AtomicI64,
    /// From the handler back to the thread: when an entry began, and a stack from within it.
    stacks: OnceLock<Queue>,
}

impl Presence {
    #[cfg(feature = "tracing")]
    pub(crate) fn set(&self, span: u64, entered_at: i64) {
        self.stacks.get_or_init(|| Queue::new(QUEUE_WORDS));
        self.span.store(span, Ordering::Relaxed);
        self.entered_at.store(entered_at, Ordering::Relaxed);
    }

    #[cfg(feature = "tracing")]
    pub(crate) fn take_stack(&self) -> Option<(i64, Vec<u64>)> {
        let mut record = Vec::new();
        self.stacks.get()?.pop(&mut record).then(|| (record.remove(0) as i64, record))
    }

    pub(super) fn has_had_spans(&self) -> bool {
        self.stacks.get().is_some()
    }

    pub(super) fn span(&self) -> u64 {
        self.span.load(Ordering::Relaxed)
    }

    pub(super) fn entered_at(&self) -> Option<i64> {
        (self.span() != 0).then(|| self.entered_at.load(Ordering::Relaxed))
    }

    /// Safe in a signal handler. A stack that finds no room is dropped, and the entry gets that of its end.
    pub(super) fn offer_stack(&self, stack: &[u64], is_long: impl Fn(i64) -> bool) {
        if let (Some(stacks), Some(entered_at)) = (self.stacks.get(), self.entered_at().filter(|&at| is_long(at))) {
            stacks.push(&[entered_at as u64], stack);
        }
    }
}
