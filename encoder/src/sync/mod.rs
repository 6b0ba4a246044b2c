//! Locks with the standard library's interface that record contention.
//!
//! A thread that had to wait commits a `jdk.JavaMonitorEnter` once it has the lock, with its stack, the lock's type and
//! address, and the thread that held the lock before it. Each thread also lists the locks that it holds, for
//! `jdk.ThreadDump`. Without a running [`Recorder`](crate::Recorder) they are ordinary locks.
//!
//! ```
//! use jfrkit_encoder::sync::Mutex;
//!
//! static ORDERS: Mutex<Vec<u64>> = Mutex::new(Vec::new());
//!
//! let mut orders = ORDERS.lock().unwrap();
//! orders.push(7);
//! assert!(jfrkit_encoder::sync::thread_dump().contains("(a Mutex<alloc::vec::Vec<u64>>)"));
//! ```

mod condvar;
mod dump;
mod mutex;
mod rwlock;
mod tracking;

use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

pub use condvar::Condvar;
pub(crate) use dump::record_thread_dump_if_used;
pub use dump::{record_thread_dump, thread_dump};
pub use mutex::{Mutex, MutexGuard};
pub use rwlock::{RwLock, RwLockReadGuard, RwLockWriteGuard};
#[cfg(unix)]
pub(crate) use tracking::FrozenThreads;

/// For the recorder's own state, which every critical section leaves usable.
pub(crate) fn unpoisoned<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn map_result<T, U>(result: LockResult<T>, map: impl FnOnce(T) -> U) -> LockResult<U> {
    match result {
        Ok(value) => Ok(map(value)),
        Err(poisoned) => Err(PoisonError::new(map(poisoned.into_inner()))),
    }
}

/// `None` if the lock was not free.
fn acquired<T>(result: TryLockResult<T>) -> Option<LockResult<T>> {
    match result {
        Ok(guard) => Some(Ok(guard)),
        Err(TryLockError::Poisoned(poisoned)) => Some(Err(poisoned)),
        Err(TryLockError::WouldBlock) => None,
    }
}

fn map_try_result<T, U>(result: TryLockResult<T>, map: impl FnOnce(T) -> U) -> TryLockResult<U> {
    Ok(map_result(acquired(result).ok_or(TryLockError::WouldBlock)?, map)?)
}

/// The traits that a lock has, given its `new`.
macro_rules! lock_traits {
    ($lock:ident, $try_lock:ident) => {
        impl<T: Default> Default for $lock<T> {
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $lock<T> {
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $lock<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut fields = f.debug_struct(stringify!($lock));
                match super::acquired(self.inner.$try_lock()) {
                    Some(guard) => fields.field("data", &&guard.unwrap_or_else(|it| it.into_inner()).value),
                    None => fields.field("data", &format_args!("<locked>")),
                };
                fields.field("poisoned", &self.is_poisoned()).finish_non_exhaustive()
            }
        }
    };
}

/// The traits that a guard has, given its field `inner`.
macro_rules! guard_traits {
    ($guard:ident, mut) => {
        guard_traits!($guard);

        impl<T: ?Sized> std::ops::DerefMut for $guard<'_, T> {
            fn deref_mut(&mut self) -> &mut T {
                &mut self.inner.value
            }
        }
    };
    ($guard:ident) => {
        impl<T: ?Sized> std::ops::Deref for $guard<'_, T> {
            type Target = T;

            fn deref(&self) -> &T {
                &self.inner.value
            }
        }

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.inner.value.fmt(f)
            }
        }

        impl<T: ?Sized + std::fmt::Display> std::fmt::Display for $guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.inner.value.fmt(f)
            }
        }
    };
}

use {guard_traits, lock_traits};
