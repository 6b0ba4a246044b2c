//! How a chunk is sealed while threads keep committing.
//!
//! Each chunk has a generation, and even and odd generations have pools of their own. An event that refers to a pool
//! must land in that generation's chunk, so its thread pins the generation while it interns and writes:
//!
//! ```text
//! committing thread                    writer thread
//! counter = odd                        generation += 1
//! fence(SeqCst)                        fence(SeqCst)
//! read the generation                  wait until each odd counter has moved
//! intern, and publish the event        drain, seal, clear the old pools
//! counter = even
//! ```
//!
//! The fences order the two sides: either the thread sees the new generation, or the writer sees the odd counter.

use super::atomics::{AtomicU64, Ordering, fence, yield_now};

/// Stored to by one thread only.
#[derive(Default)]
pub(super) struct PinCounter(AtomicU64);

#[derive(Default)]
pub(super) struct Generations(AtomicU64);

/// While this lives, its generation is not sealed. Its thread must not wait for the writer thread.
pub(super) struct Pinned<'a> {
    counter: &'a PinCounter,
    odd: u64,
    pub(super) generation: u64,
}

impl Generations {
    /// May be out of date at once.
    pub(super) fn current(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    #[inline]
    pub(super) fn pin<'a>(&self, counter: &'a PinCounter) -> Pinned<'a> {
        let odd = counter.0.load(Ordering::Relaxed) + 1;
        // Release, since this may be the value by which the writer thread learns that the last pin ended.
        counter.0.store(odd, Ordering::Release);
        fence(Ordering::SeqCst);
        // Acquire, to see the generation's pools as cleared.
        Pinned { counter, odd, generation: self.0.load(Ordering::Acquire) }
    }

    /// Starts the next generation. The old one is over once [`PinCounter::wait`] has returned for every thread that is
    /// registered after this call. Only the writer thread calls it.
    pub(super) fn advance(&self) {
        self.0.store(self.current() + 1, Ordering::Release);
        fence(Ordering::SeqCst);
    }
}

impl PinCounter {
    pub(super) fn wait(&self) {
        let seen = self.0.load(Ordering::Acquire);
        while seen % 2 == 1 && self.0.load(Ordering::Acquire) == seen {
            yield_now();
        }
    }
}

impl Drop for Pinned<'_> {
    #[inline]
    fn drop(&mut self) {
        self.counter.0.store(self.odd + 1, Ordering::Release);
    }
}
