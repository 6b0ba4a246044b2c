use std::sync::atomic::Ordering;

use super::session::Session;

/// What a recording has lost.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    dropped_events: u64,
    dropped_bytes: u64,
    lost_samples: u64,
    expired_bytes: u64,
}

impl Summary {
    pub(super) fn of(session: &Session) -> Self {
        let counts = [&session.dropped_events, &session.dropped_bytes, &session.lost_samples, &session.expired_bytes];
        let [dropped_events, dropped_bytes, lost_samples, expired_bytes] =
            counts.map(|count| count.load(Ordering::Relaxed));
        Self { dropped_events, dropped_bytes, lost_samples, expired_bytes }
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

    /// The bytes of the oldest chunks, which were dropped to stay within the limit of size or age.
    pub fn expired_bytes(&self) -> u64 {
        self.expired_bytes
    }
}
