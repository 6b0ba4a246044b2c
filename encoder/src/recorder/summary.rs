use std::sync::atomic::{AtomicU64, Ordering};

use super::session::Session;

/// What a recording has lost.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    dropped_events: u64,
    dropped_bytes: u64,
    lost_samples: u64,
    cut_values: u64,
    expired_bytes: u64,
}

impl Summary {
    pub(super) fn of(session: &Session) -> Self {
        let count = |count: &AtomicU64| count.load(Ordering::Relaxed);
        Self {
            dropped_events: count(&session.dropped_events),
            dropped_bytes: count(&session.dropped_bytes),
            lost_samples: count(&session.lost_samples),
            cut_values: count(&session.cut_values),
            expired_bytes: count(&session.expired_bytes),
        }
    }

    /// The events that found the buffer full.
    pub fn dropped_events(&self) -> u64 {
        self.dropped_events
    }

    /// The bytes of those events, and of the chunks that could not be written or kept.
    pub fn dropped_bytes(&self) -> u64 {
        self.dropped_bytes
    }

    /// The samples of time or of the heap that found a queue or the buffer full.
    pub fn lost_samples(&self) -> u64 {
        self.lost_samples
    }

    /// The values that were [not stored whole](crate::Writer::cut_values), such as strings past their `max_len`.
    pub fn cut_values(&self) -> u64 {
        self.cut_values
    }

    /// The bytes of the oldest chunks, which were dropped to stay within the limit of size or age.
    pub fn expired_bytes(&self) -> u64 {
        self.expired_bytes
    }
}
