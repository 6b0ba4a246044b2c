//! A bounded queue of samples from one thread's signal handler to one reader.
//!
//! `head` and `tail` count words, and only grow; a word's place is its count modulo the capacity.
//!
//! - `tail <= head <= tail + capacity`, and the words from `tail` to `head` are whole records: a length, then as many
//!   words.
//! - Only the handler moves `head`, with a release store after it has written a record. The reader loads it with
//!   acquire, so it never sees part of one.
//! - Only the reader moves `tail`, with a release store after it has copied a record. The handler loads it with
//!   acquire, so it never overwrites one that is being read.
//! - Neither side waits. A record that does not fit is refused whole.

use super::atomics::{AtomicU64, AtomicUsize, Ordering};

pub(super) struct Queue {
    words: Box<[AtomicU64]>,
    head: AtomicUsize,
    tail: AtomicUsize,
}

impl Queue {
    /// The capacity is a power of two.
    pub(super) fn new(capacity: usize) -> Self {
        Self {
            words: (0..capacity).map(|_| AtomicU64::new(0)).collect(),
            head: AtomicUsize::new(0),
            tail: AtomicUsize::new(0),
        }
    }

    fn word(&self, count: usize) -> &AtomicU64 {
        &self.words[count & (self.words.len() - 1)]
    }

    /// Adds the two parts as one record, if there is room.
    pub(super) fn push(&self, first: &[u64], second: &[u64]) -> bool {
        let (head, len) = (self.head.load(Ordering::Relaxed), first.len() + second.len());
        if head + 1 + len > self.tail.load(Ordering::Acquire) + self.words.len() {
            return false;
        }
        for (offset, &value) in [len as u64].iter().chain(first).chain(second).enumerate() {
            self.word(head + offset).store(value, Ordering::Relaxed);
        }
        self.head.store(head + 1 + len, Ordering::Release);
        true
    }

    /// Moves the oldest record into `record`, if there is one.
    pub(super) fn pop(&self, record: &mut Vec<u64>) -> bool {
        let tail = self.tail.load(Ordering::Relaxed);
        if tail == self.head.load(Ordering::Acquire) {
            return false;
        }
        let len = self.word(tail).load(Ordering::Relaxed) as usize;
        record.clear();
        record.extend((1..=len).map(|offset| self.word(tail + offset).load(Ordering::Relaxed)));
        self.tail.store(tail + 1 + len, Ordering::Release);
        true
    }
}
