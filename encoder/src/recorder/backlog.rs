//! The blocks of events on their way from committing threads to the writer thread.
//!
//! A thread always has one open block, which the writer thread reads as it fills. It does not count against the limit,
//! so idle threads cannot starve busy ones. Closed blocks do, and so do the constants that are new since the last drain.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use super::block::{self, BlockReader, BlockWriter};
use super::session::Committer;
use crate::sync::unpoisoned;

/// A thread's blocks start small and double as it fills them, so that a thousand quiet threads cost little.
pub(super) const FIRST_BLOCK: usize = 2 << 10;
pub(super) const FULL_BLOCK: usize = 64 << 10;

pub(super) struct Pending {
    pub(super) reader: BlockReader,
    /// The block's events must not go into an earlier generation's chunk.
    pub(super) generation: u64,
    pub(super) committer: Arc<Committer>,
}

pub(super) struct Backlog {
    limit: usize,
    closed_bytes: AtomicUsize,
    pooled_bytes: AtomicUsize,
    state: Mutex<State>,
    shrunk: Condvar,
}

#[derive(Default)]
struct State {
    incoming: Vec<Pending>,
    /// Full-sized blocks to use again, since fresh memory costs a page fault for each 4 KB.
    spare: Vec<Box<[u8]>>,
    ended: bool,
}

impl Backlog {
    pub(super) fn new(limit: usize) -> Self {
        let (closed_bytes, pooled_bytes, state, shrunk) = Default::default();
        Self { limit, closed_bytes, pooled_bytes, state, shrunk }
    }

    pub(super) fn is_full(&self) -> bool {
        self.size() > self.limit
    }

    fn size(&self) -> usize {
        self.closed_bytes.load(Ordering::Relaxed) + self.pooled_bytes.load(Ordering::Relaxed)
    }

    /// Returns the size of the backlog.
    pub(super) fn add_pooled(&self, bytes: usize) -> usize {
        self.pooled_bytes.fetch_add(bytes, Ordering::Relaxed);
        self.size()
    }

    pub(super) fn open(&self, size: usize, generation: u64, committer: &Arc<Committer>) -> BlockWriter {
        let spare = if size == FULL_BLOCK { unpoisoned(&self.state).spare.pop() } else { None };
        let (writer, reader) = block::split(spare.unwrap_or_else(|| vec![0; size].into()));
        unpoisoned(&self.state).incoming.push(Pending { reader, generation, committer: committer.clone() });
        writer
    }

    /// Returns the size of the backlog. The block is counted before it is dropped, which is when it can be reclaimed.
    pub(super) fn close(&self, block: BlockWriter) -> usize {
        self.closed_bytes.fetch_add(block.capacity(), Ordering::Relaxed);
        self.size()
    }

    /// Waits for the drains that end `is_short`.
    pub(super) fn wait_while(&self, is_short: impl Fn() -> bool) {
        let is_held_up = |state: &mut State| is_short() && !state.ended;
        drop(self.shrunk.wait_while(unpoisoned(&self.state), is_held_up).unwrap_or_else(PoisonError::into_inner));
    }

    /// Begins a drain. The constants so far now count towards the chunk's size.
    pub(super) fn take_incoming(&self, pending: &mut Vec<Pending>) {
        self.pooled_bytes.store(0, Ordering::Relaxed);
        pending.append(&mut unpoisoned(&self.state).incoming);
    }

    pub(super) fn recycle(&self, storage: Box<[u8]>) {
        self.closed_bytes.fetch_sub(storage.len(), Ordering::Relaxed);
        if storage.len() == FULL_BLOCK {
            unpoisoned(&self.state).spare.push(storage);
        }
    }

    /// Ends a drain. Passing through the lock means that a waiter either sees the room, or is waiting already.
    pub(super) fn announce_room(&self) {
        drop(unpoisoned(&self.state));
        self.shrunk.notify_all();
    }

    /// Nothing will be drained any more, so nobody may wait for that.
    pub(super) fn end(&self) {
        *unpoisoned(&self.state) = State { ended: true, ..State::default() };
        self.shrunk.notify_all();
    }
}
