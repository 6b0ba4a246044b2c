use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{self, Arc, LockResult, TryLockResult};

use jfrkit_format_spec::Thread;

use super::tracking::{self, Held, LockUse, Protected, Wait};
use super::{acquired, guard_traits, lock_traits, map_result, map_try_result, unpoisoned};
use crate::recorder::Timer;

/// A [`std::sync::RwLock`] that records contention. See the [module](super).
///
/// A reader's previous owner is the last writer. A writer's is the last writer or, if there were readers since, the one
/// that it was waiting for last.
///
/// ```
/// let prices = jfrkit_encoder::sync::RwLock::new(vec![5]);
/// prices.write().unwrap().push(8);
/// assert_eq!(prices.read().unwrap().len(), 2);
/// ```
pub struct RwLock<T: ?Sized> {
    readers: Readers,
    inner: sync::RwLock<Protected<T>>,
}

/// Readers cannot write to what the lock protects, so they leave their trace here; and their names only while a writer
/// waits, so that reading stays cheap. The lock itself orders these accesses with the next writer's.
struct Readers {
    have_read: AtomicBool,
    waiting_writers: AtomicU32,
    last_to_leave: sync::Mutex<Option<Arc<Thread>>>,
}

/// Holds a [`RwLock`] for reading until it is dropped.
#[must_use = "the lock is released when this is dropped"]
pub struct RwLockReadGuard<'a, T: ?Sized> {
    _held: Held,
    _reading: Reading<'a>,
    inner: sync::RwLockReadGuard<'a, Protected<T>>,
}

struct Reading<'a>(&'a Readers);

impl Drop for Reading<'_> {
    #[inline]
    fn drop(&mut self) {
        if !self.0.have_read.load(Ordering::Relaxed) {
            self.0.have_read.store(true, Ordering::Relaxed);
        }
        if self.0.waiting_writers.load(Ordering::Relaxed) > 0 {
            *unpoisoned(&self.0.last_to_leave) = tracking::own_thread();
        }
    }
}

/// Holds a [`RwLock`] for writing until it is dropped.
#[must_use = "the lock is released when this is dropped"]
pub struct RwLockWriteGuard<'a, T: ?Sized> {
    _held: Held,
    inner: sync::RwLockWriteGuard<'a, Protected<T>>,
}

impl<T> RwLock<T> {
    /// An unlocked lock.
    pub const fn new(value: T) -> Self {
        let readers = Readers {
            have_read: AtomicBool::new(false),
            waiting_writers: AtomicU32::new(0),
            last_to_leave: sync::Mutex::new(None),
        };
        Self { readers, inner: sync::RwLock::new(Protected { owner: None, value }) }
    }

    /// The value; an error with it if the lock is poisoned.
    pub fn into_inner(self) -> LockResult<T> {
        map_result(self.inner.into_inner(), |protected| protected.value)
    }
}

impl<T: ?Sized> RwLock<T> {
    /// Waits for shared access, and records the wait if there was one.
    #[track_caller]
    #[inline]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        let lock = LockUse::new::<_, T>(self, "RwLock", "read");
        let result = acquired(self.inner.try_read()).unwrap_or_else(|| self.wait_to_read(lock));
        map_result(result, |inner| self.read_guard(inner, lock))
    }

    /// Waits for exclusive access, and records the wait if there was one.
    #[track_caller]
    #[inline]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        let lock = LockUse::new::<_, T>(self, "RwLock", "write");
        let result = acquired(self.inner.try_write()).unwrap_or_else(|| self.wait_to_write(lock));
        map_result(result, |inner| self.write_guard(inner, lock))
    }

    /// Takes shared access if that needs no wait.
    #[track_caller]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        let lock = LockUse::new::<_, T>(self, "RwLock", "try_read");
        map_try_result(self.inner.try_read(), |inner| self.read_guard(inner, lock))
    }

    /// Takes exclusive access if the lock is free.
    #[track_caller]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        let lock = LockUse::new::<_, T>(self, "RwLock", "try_write");
        map_try_result(self.inner.try_write(), |inner| self.write_guard(inner, lock))
    }

    /// Whether a thread has panicked while it was writing.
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

    #[cold]
    #[inline(never)]
    fn wait_to_read(&self, lock: LockUse) -> LockResult<sync::RwLockReadGuard<'_, Protected<T>>> {
        let timer = Timer::start();
        let result = lock.waiting(Wait::ForLock, || self.inner.read());
        lock.record_wait(timer, || result.as_ref().unwrap_or_else(|poisoned| poisoned.get_ref()).owner.clone());
        result
    }

    #[cold]
    #[inline(never)]
    fn wait_to_write(&self, lock: LockUse) -> LockResult<sync::RwLockWriteGuard<'_, Protected<T>>> {
        let timer = Timer::start();
        self.readers.waiting_writers.fetch_add(1, Ordering::Relaxed);
        let result = lock.waiting(Wait::ForLock, || self.inner.write());
        self.readers.waiting_writers.fetch_sub(1, Ordering::Relaxed);
        lock.record_wait(timer, || match self.readers.have_read.load(Ordering::Relaxed) {
            true => unpoisoned(&self.readers.last_to_leave).clone(),
            false => result.as_ref().unwrap_or_else(|poisoned| poisoned.get_ref()).owner.clone(),
        });
        result
    }

    #[inline]
    fn read_guard<'a>(
        &'a self,
        inner: sync::RwLockReadGuard<'a, Protected<T>>,
        lock: LockUse,
    ) -> RwLockReadGuard<'a, T> {
        RwLockReadGuard { _held: lock.hold(None), _reading: Reading(&self.readers), inner }
    }

    #[inline]
    fn write_guard<'a>(
        &'a self,
        mut inner: sync::RwLockWriteGuard<'a, Protected<T>>,
        lock: LockUse,
    ) -> RwLockWriteGuard<'a, T> {
        if self.readers.have_read.load(Ordering::Relaxed) {
            self.readers.have_read.store(false, Ordering::Relaxed);
            *unpoisoned(&self.readers.last_to_leave) = None;
        }
        RwLockWriteGuard { _held: lock.hold(Some(&mut inner.owner)), inner }
    }
}

lock_traits!(RwLock, try_read);
guard_traits!(RwLockReadGuard);
guard_traits!(RwLockWriteGuard, mut);
