//! A span's id and name in one word, which a signal handler can read whole.

use std::sync::{PoisonError, RwLock};

/// Ids stay below 2^53, which JavaScript and jq hold exactly. They repeat after 17 million million spans.
const ID_BITS: u32 = 44;

static NAMES: RwLock<Vec<&'static str>> = RwLock::new(Vec::new());

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct SpanMark(pub(crate) u64);

impl SpanMark {
    /// The number that stands for a name. It is asked for once for each callsite.
    #[cfg(feature = "tracing")]
    pub(crate) fn register(name: &'static str) -> u64 {
        let mut names = NAMES.write().unwrap_or_else(PoisonError::into_inner);
        names.push(name);
        names.len() as u64
    }

    #[cfg(feature = "tracing")]
    pub(crate) fn next(name: u64) -> Self {
        use std::sync::atomic::{AtomicU64, Ordering};

        static SPANS: AtomicU64 = AtomicU64::new(0);
        Self(name << ID_BITS | (1 + SPANS.fetch_add(1, Ordering::Relaxed) % ((1 << ID_BITS) - 1)))
    }

    /// 0 for no span.
    pub(crate) fn id(self) -> u64 {
        self.0 & ((1 << ID_BITS) - 1)
    }

    #[cfg(native)]
    pub(crate) fn name(self) -> Option<&'static str> {
        let place = (self.0 >> ID_BITS).checked_sub(1)?;
        NAMES.read().unwrap_or_else(PoisonError::into_inner).get(place as usize).copied()
    }
}
