//! The global allocator that lets a recorder sample the heap.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

use crate::recorder::platform::heap;

/// Wraps any allocator, so that a recorder with [`heap_sampling`](crate::RecorderBuilder::heap_sampling) can tell what
/// allocates, and what is still in use. It adds a subtraction to an allocation and a load to a free.
///
/// ```
/// use jfrkit_encoder::SamplingAllocator;
///
/// #[global_allocator]
/// static ALLOCATOR: SamplingAllocator = SamplingAllocator::new(std::alloc::System);
/// # fn main() {}
/// ```
#[derive(Debug, Default)]
pub struct SamplingAllocator<A = System>(A);

impl<A> SamplingAllocator<A> {
    /// All memory comes from `inner`.
    pub const fn new(inner: A) -> Self {
        Self(inner)
    }
}

// SAFETY: each call goes to the inner allocator unchanged. The sampler only notes addresses, and does not unwind.
unsafe impl<A: GlobalAlloc> GlobalAlloc for SamplingAllocator<A> {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        let block = unsafe { self.0.alloc(layout) };
        heap::allocated(block, layout.size());
        block
    }

    #[inline(always)]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        let block = unsafe { self.0.alloc_zeroed(layout) };
        heap::allocated(block, layout.size());
        block
    }

    #[inline(always)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // First, since another thread may be given the address at once.
        heap::freeing(block);
        // SAFETY: the caller's promises are passed on.
        unsafe { self.0.dealloc(block, layout) };
    }

    /// Counts as freeing the old block and allocating all of the new.
    #[inline(always)]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        heap::freeing(block);
        // SAFETY: the caller's promises are passed on.
        let block = unsafe { self.0.realloc(block, layout, new_size) };
        heap::allocated(block, new_size);
        block
    }
}
