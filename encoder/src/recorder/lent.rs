//! A value that committing threads use without counting, and that can still be freed while they live.
//!
//! An idle thread keeps its recording's session until its next commit, which may never come. So what is large is only
//! lent to the session. A thread reads it under a [pin](super::generation), and the writer thread takes it back as it
//! seals a generation: either the thread sees that it is gone, or the writer waits for the pin.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::Arc;

use super::atomics::{AtomicPtr, Ordering};
use super::generation::Pinned;

/// It owns one count of an `Arc`, until it is null.
pub(super) struct Lent<T>(AtomicPtr<T>, PhantomData<Arc<T>>);

impl<T> Lent<T> {
    pub(super) fn new(value: Arc<T>) -> Self {
        Self(AtomicPtr::new(Arc::into_raw(value).cast_mut()), PhantomData)
    }

    #[inline]
    pub(super) fn get<'a>(&'a self, _: &'a Pinned<'_>) -> Option<&'a T> {
        // SAFETY: the value is freed only after every pin that may have seen it has ended.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    /// # Safety
    ///
    /// `wait_for_pins` must advance the generations whose pins are given to [`get`](Self::get), and wait for them all.
    pub(super) unsafe fn take_back(&self, wait_for_pins: impl FnOnce()) {
        let value = self.0.swap(std::ptr::null_mut(), Ordering::AcqRel);
        wait_for_pins();
        if !value.is_null() {
            // SAFETY: it came from `Arc::into_raw`, was swapped out once, and no thread refers to it any more.
            drop(unsafe { Arc::from_raw(value) });
        }
    }
}

impl<T> Drop for Lent<T> {
    fn drop(&mut self) {
        // SAFETY: nothing borrows it any more, so there is no pin to wait for.
        unsafe { self.take_back(|| {}) };
    }
}
