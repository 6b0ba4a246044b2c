use std::sync::{self, LockResult, WaitTimeoutResult};
use std::time::Duration;

use super::map_result;
use super::mutex::MutexGuard;
use super::tracking::{LockUse, Protected, Wait};

/// A [`std::sync::Condvar`] for this module's [`Mutex`](super::Mutex). A wait shows in thread dumps, and is not
/// recorded as contention.
///
/// ```
/// use jfrkit_encoder::sync::{Condvar, Mutex};
///
/// let (ready, changed) = (Mutex::new(false), Condvar::new());
/// std::thread::scope(|scope| {
///     scope.spawn(|| {
///         *ready.lock().unwrap() = true;
///         changed.notify_one();
///     });
///     assert!(*changed.wait_while(ready.lock().unwrap(), |ready| !*ready).unwrap());
/// });
/// ```
#[derive(Debug, Default)]
pub struct Condvar(sync::Condvar);

/// Takes the lock off the thread's list, as waiting releases it.
#[track_caller]
fn release<T>(guard: MutexGuard<'_, T>) -> (sync::MutexGuard<'_, Protected<T>>, LockUse) {
    let lock = LockUse { address: guard.held.address(), ..LockUse::new::<_, T>(&(), "Mutex", "wait") };
    (guard.inner, lock)
}

impl Condvar {
    /// A condition with no waiters.
    pub const fn new() -> Self {
        Self(sync::Condvar::new())
    }

    /// Releases the lock until notified, or woken spuriously.
    #[track_caller]
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let (inner, lock) = release(guard);
        map_result(lock.waiting(Wait::ForNotification, || self.0.wait(inner)), |inner| MutexGuard::new(inner, lock))
    }

    /// Waits for as long as `condition` holds.
    #[track_caller]
    pub fn wait_while<'a, T>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> LockResult<MutexGuard<'a, T>> {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// As [`wait`](Self::wait), but for no longer than `timeout`.
    #[track_caller]
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let (inner, lock) = release(guard);
        let result = lock.waiting(Wait::ForNotification, || self.0.wait_timeout(inner, timeout));
        map_result(result, |(inner, outcome)| (MutexGuard::new(inner, lock), outcome))
    }

    /// As [`wait_while`](Self::wait_while), but for no longer than `timeout`.
    #[track_caller]
    pub fn wait_timeout_while<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: Duration,
        mut condition: impl FnMut(&mut T) -> bool,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let (inner, lock) = release(guard);
        // Only the standard library can make the outcome, so the loop has to be its own.
        let wait = || self.0.wait_timeout_while(inner, timeout, |protected| condition(&mut protected.value));
        map_result(lock.waiting(Wait::ForNotification, wait), |(inner, outcome)| {
            (MutexGuard::new(inner, lock), outcome)
        })
    }

    /// Wakes one waiting thread.
    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    /// Wakes all waiting threads.
    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}
