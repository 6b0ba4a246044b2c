//! Gives equal stacks, from any threads, one key.
//!
//! Nodes lie in one array of words and are linked by position, so there is no pointer to free:
//!
//! ```text
//! bucket ─▶ [next | len] [hash] [key] [word]... ─▶ older nodes ─▶ NONE
//! ```
//!
//! A node is filled before a release store makes it its bucket's head, and does not change until the pool is cleared.
//! So a hit takes no lock. A miss locks its bucket's stripe and compares only the nodes in front of the head it saw.

use std::hash::BuildHasher;
use std::sync::PoisonError;

use foldhash::fast::FixedState;

use super::atomics::{AtomicU64, AtomicUsize, Mutex, Ordering};

const NONE: usize = 0;
const NODE_HEADER: usize = 3;

/// On a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Stripe(Mutex<()>);

pub(super) struct StackPool {
    buckets: Box<[AtomicUsize]>,
    stripes: Box<[Stripe]>,
    words: Box<[AtomicU64]>,
    /// Passes the end of `words` once the pool is full.
    used: AtomicUsize,
}

impl StackPool {
    /// 4 MiB: some 18,000 distinct stacks of 25 frames.
    pub(super) fn full_sized() -> Self {
        Self::new(1 << 19, 1 << 14, 64)
    }

    /// The numbers of buckets and stripes are powers of two.
    pub(super) fn new(words: usize, buckets: usize, stripes: usize) -> Self {
        Self {
            buckets: (0..buckets).map(|_| AtomicUsize::new(NONE)).collect(),
            stripes: (0..stripes).map(|_| Stripe::default()).collect(),
            words: (0..words).map(|_| AtomicU64::new(0)).collect(),
            used: AtomicUsize::new(NONE + 1),
        }
    }

    /// The stack's key, from `new_key` if the stack is new; `None` if it is new and the pool is full.
    #[inline]
    pub(super) fn intern(&self, stack: &[u64], new_key: impl FnOnce() -> u64) -> Option<u64> {
        let hash = FixedState::default().hash_one(stack);
        let bucket = hash as usize & (self.buckets.len() - 1);
        let seen = self.buckets[bucket].load(Ordering::Acquire);
        if let Some(key) = self.find(seen, NONE, hash, stack) {
            return Some(key);
        }

        let _stripe = self.stripes[bucket & (self.stripes.len() - 1)].0.lock().unwrap_or_else(PoisonError::into_inner);
        let head = self.buckets[bucket].load(Ordering::Acquire);
        if let Some(key) = self.find(head, seen, hash, stack) {
            return Some(key);
        }
        let position = self.used.fetch_add(NODE_HEADER + stack.len(), Ordering::Relaxed);
        let node = self.words.get(position..)?.get(..NODE_HEADER + stack.len())?;
        let key = new_key();
        let header = [(head as u64) << 32 | stack.len() as u64, hash, key];
        node.iter().zip(header.iter().chain(stack)).for_each(|(word, &value)| word.store(value, Ordering::Relaxed));
        self.buckets[bucket].store(position, Ordering::Release);
        Some(key)
    }

    /// The nodes from `first` up to `end`: their hashes, keys and stacks.
    #[inline]
    fn chain(&self, first: usize, end: usize) -> impl Iterator<Item = (&AtomicU64, &AtomicU64, &[AtomicU64])> {
        let mut position = first;
        std::iter::from_fn(move || {
            let node = self.words.get(position..).filter(|_| position != end)?;
            let link = node[0].load(Ordering::Relaxed);
            position = (link >> 32) as usize;
            Some((&node[1], &node[2], &node[NODE_HEADER..][..link as u32 as usize]))
        })
    }

    #[inline]
    fn find(&self, first: usize, end: usize, hash: u64, stack: &[u64]) -> Option<u64> {
        let load = |word: &AtomicU64| word.load(Ordering::Relaxed);
        // The hashes agree by now, so stopping early would only cost a branch for each word.
        let difference = |words: &[AtomicU64]| words.iter().zip(stack).fold(0, |bits, (a, b)| bits | load(a) ^ b);
        let is_same = |words: &[AtomicU64]| words.len() == stack.len() && difference(words) == 0;
        self.chain(first, end)
            .find(|(found, _, words)| load(found) == hash && is_same(words))
            .map(|(_, key, _)| load(key))
    }

    pub(super) fn is_half_full(&self) -> bool {
        self.used.load(Ordering::Relaxed) > self.words.len() / 2
    }

    /// Visits at least the stacks whose keys were given out before the call. Threads may go on interning.
    pub(super) fn for_each(&self, mut visit: impl FnMut(u64, &[u64])) {
        let mut stack = Vec::new();
        for (_, key, words) in self.buckets.iter().flat_map(|bucket| self.chain(bucket.load(Ordering::Acquire), NONE)) {
            stack.clear();
            stack.extend(words.iter().map(|word| word.load(Ordering::Relaxed)));
            visit(key.load(Ordering::Relaxed), &stack);
        }
    }

    /// Only while no thread has this pool's generation pinned.
    pub(super) fn clear(&self) {
        self.buckets.iter().for_each(|bucket| bucket.store(NONE, Ordering::Relaxed));
        self.used.store(NONE + 1, Ordering::Relaxed);
    }
}
