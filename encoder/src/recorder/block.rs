//! A buffer that one thread appends to while another reads what it has published.
//!
//! ```text
//! 0            read            published            capacity
//! | done ...... | the reader's | the writer's ....... |
//! ```
//!
//! `published` only grows, and only the writer moves it, with a release store after it has filled the bytes. The reader
//! loads it with acquire and stays below it. So no byte is ever reachable from both sides at once.

#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{mem, slice};

struct Block {
    /// From a `Box`, which the block owns.
    bytes: NonNull<[u8]>,
    published: AtomicUsize,
}

// SAFETY: the block owns its bytes, and the two halves reach disjoint parts of them, as the module's comment shows.
unsafe impl Send for Block {}
// SAFETY: as for `Send`.
unsafe impl Sync for Block {}

impl Block {
    fn take_bytes(&mut self) -> Box<[u8]> {
        let bytes = mem::replace(&mut self.bytes, NonNull::from(Box::leak(Box::default())));
        // SAFETY: the pointer came from a box, and has just been replaced, so it is freed only once.
        unsafe { Box::from_raw(bytes.as_ptr()) }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.take_bytes();
    }
}

pub(super) fn split(storage: Box<[u8]>) -> (BlockWriter, BlockReader) {
    let block = Arc::new(Block { bytes: NonNull::from(Box::leak(storage)), published: AtomicUsize::new(0) });
    (BlockWriter { block: block.clone(), len: 0 }, BlockReader { block, read: 0 })
}

pub(super) struct BlockWriter {
    block: Arc<Block>,
    /// Equal to `published`, and never above the capacity.
    len: usize,
}

impl BlockWriter {
    #[inline(always)]
    pub(super) fn capacity(&self) -> usize {
        self.block.bytes.len()
    }

    #[inline(always)]
    pub(super) fn has_room(&self, needed: usize) -> bool {
        needed <= self.capacity() - self.len
    }

    /// Gives `fill` the next `needed` bytes, and publishes as many as it says it used. Panics without room.
    #[inline(always)]
    pub(super) fn append(&mut self, needed: usize, fill: impl FnOnce(&mut [u8]) -> usize) {
        assert!(self.has_room(needed));
        // SAFETY: the range is inside the initialised allocation, and above `published`, where only this writer goes.
        let space = unsafe { slice::from_raw_parts_mut(self.block.bytes.cast::<u8>().as_ptr().add(self.len), needed) };
        self.len += fill(space).min(needed);
        self.block.published.store(self.len, Ordering::Release);
    }
}

pub(super) struct BlockReader {
    block: Arc<Block>,
    read: usize,
}

impl BlockReader {
    /// What has been published since the last call.
    pub(super) fn take(&mut self) -> &[u8] {
        let published = self.block.published.load(Ordering::Acquire);
        let start = mem::replace(&mut self.read, published);
        // SAFETY: the range is inside the allocation and below `published`, so it is never written again.
        unsafe { slice::from_raw_parts(self.block.bytes.cast::<u8>().as_ptr().add(start), published - start) }
    }

    /// The storage, once the writer is gone and all has been taken.
    pub(super) fn reclaim(&mut self) -> Option<Box<[u8]>> {
        let block = Arc::get_mut(&mut self.block)?;
        if *block.published.get_mut() != self.read {
            return None;
        }
        (*block.published.get_mut(), self.read) = (0, 0);
        Some(block.take_bytes())
    }
}
