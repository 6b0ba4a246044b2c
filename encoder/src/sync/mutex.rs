use std::sync::{self, LockResult, TryLockResult};

use super::tracking::{Held, LockUse, Protected, Wait};
use super::{acquired, guard_traits, lock_traits, map_result, map_try_result};
use crate::recorder::Timer;

/// A [`std::sync::Mutex`] that records contention. See the [module](super).
///
/// ```
/// let count = jfrkit_encoder::sync::Mutex::new(0);
/// *count.lock().unwrap() += 1;
/// assert_eq!(count.into_inner().unwrap(), 1);
/// ```
pub struct Mutex<T: ?Sized> {
    inner: sync::Mutex<Protected<T>>,
}

/// Holds a [`Mutex`] until it is dropped.
#[must_use = "the lock is released when this is dropped"]
pub struct MutexGuard<'a, T: ?Sized> {
    /// First, so that the lock leaves the thread's list before another thread can have it.
    pub(super) held: Held,
    pub(super) inner: sync::MutexGuard<'a, Protected<T>>,
}

impl<'a, T: ?Sized> MutexGuard<'a, T> {
    #[inline]
    pub(super) fn new(mut inner: sync::MutexGuard<'a, Protected<T>>, lock: LockUse) -> Self {
        Self { held: lock.hold(Some(&mut inner.owner)), inner }
    }
}

impl<T> Mutex<T> {
    /// An unlocked mutex.
    pub const fn new(value: T) -> Self {
        Self { inner: sync::Mutex::new(Protected { owner: None, value }) }
    }

    /// The value; an error with it if the mutex is poisoned.
    pub fn into_inner(self) -> LockResult<T> {
        map_result(self.inner.into_inner(), |protected| protected.value)
    }
}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock, and records the wait if there was one.
    #[track_caller]
    #[inline]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        let lock = LockUse::new::<_, T>(self, "Mutex", "lock");
        let result = acquired(self.inner.try_lock()).unwrap_or_else(|| self.wait(lock));
        map_result(result, |inner| MutexGuard::new(inner, lock))
    }

    #[cold]
    #[inline(never)]
    fn wait(&self, lock: LockUse) -> LockResult<sync::MutexGuard<'_, Protected<T>>> {
        let timer = Timer::start();
        let result = lock.waiting(Wait::ForLock, || self.inner.lock());
        lock.record_wait(timer, || result.as_ref().unwrap_or_else(|poisoned| poisoned.get_ref()).owner.clone());
        result
    }

    /// Takes the lock if it is free.
    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        let lock = LockUse::new::<_, T>(self, "Mutex", "try_lock");
        map_try_result(self.inner.try_lock(), |inner| MutexGuard::new(inner, lock))
    }

    /// Whether a thread has panicked while it held the lock.
    pub fn is_poisoned(&self) -> bool {
        self.inner.is_poisoned()
    }

    /// Forgets such a panic.
    pub fn clear_poison(&self) {
        self.inner.clear_poison();
    }

    /// The value, without locking.
    pub fn get_mut(&mut self) -> LockResult<&mut T> {
        map_result(self.inner.get_mut(), |protected| &mut protected.value)
    }
}

lock_traits!(Mutex, try_lock);
guard_traits!(MutexGuard, mut);
