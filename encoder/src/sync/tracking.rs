//! What each thread holds and waits for.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use jfrkit_format_spec::{Class, Thread};

use super::unpoisoned;
use crate::recorder::events::MonitorEnter;
use crate::recorder::{Timer, platform, watch_forks};

/// The live threads that have used a lock, in order of arrival.
static THREADS: Mutex<BTreeMap<u64, Arc<ThreadLocks>>> = Mutex::new(BTreeMap::new());

thread_local! {
    static OWN: Registration = Registration::new();
    /// Can be read without registering.
    static OWN_SERIAL: Cell<Option<u64>> = const { Cell::new(None) };
}

/// What a lock protects. The last thread to hold it exclusively is kept inside, so the next one reads that under the
/// lock itself; and the `Arc` outlives the thread.
pub(super) struct Protected<T: ?Sized> {
    pub(super) owner: Option<Arc<Thread>>,
    pub(super) value: T,
}

/// One use of a lock.
#[derive(Clone, Copy)]
pub(super) struct LockUse {
    pub(super) address: usize,
    /// `Mutex` or `RwLock`.
    pub(super) kind: &'static str,
    pub(super) value_type: &'static str,
    /// `lock`, `read` and so on.
    pub(super) method: &'static str,
    pub(super) caller: &'static Location<'static>,
}

#[derive(Clone, Default)]
pub(super) struct LockState {
    /// Oldest first.
    pub(super) held: Vec<LockUse>,
    pub(super) waiting: Option<(LockUse, Wait)>,
}

#[derive(Clone, Copy)]
pub(super) enum Wait {
    ForLock,
    ForNotification,
}

/// Only a dump ever contends for `state`.
struct ThreadLocks {
    thread: Arc<Thread>,
    state: Mutex<LockState>,
}

struct Registration {
    serial: u64,
    locks: Arc<ThreadLocks>,
}

fn threads() -> MutexGuard<'static, BTreeMap<u64, Arc<ThreadLocks>>> {
    watch_forks();
    unpoisoned(&THREADS)
}

/// The list of threads, locked across a fork.
#[cfg(unix)]
pub(crate) struct FrozenThreads(MutexGuard<'static, BTreeMap<u64, Arc<ThreadLocks>>>);

#[cfg(unix)]
impl FrozenThreads {
    pub(crate) fn new() -> Self {
        Self(threads())
    }

    pub(crate) fn keep_only_this_one(mut self) {
        self.0.retain(|&serial, _| Some(serial) == OWN_SERIAL.get());
    }
}

impl Registration {
    fn new() -> Self {
        static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
        let locks = Arc::new(ThreadLocks { thread: platform::current_thread(), state: Mutex::default() });
        let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
        threads().insert(serial, locks.clone());
        OWN_SERIAL.set(Some(serial));
        Self { serial, locks }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        threads().remove(&self.serial);
    }
}

/// Does nothing in a thread whose thread-locals are gone.
#[inline]
fn with_own<R>(visit: impl FnOnce(&ThreadLocks) -> R) -> Option<R> {
    OWN.try_with(|own| visit(&own.locks)).ok()
}

pub(super) fn own_thread() -> Option<Arc<Thread>> {
    with_own(|own| own.thread.clone())
}

pub(super) fn snapshot() -> Vec<(Arc<Thread>, LockState)> {
    threads().values().map(|locks| (locks.thread.clone(), unpoisoned(&locks.state).clone())).collect()
}

impl LockUse {
    #[track_caller]
    #[inline]
    pub(super) fn new<L: ?Sized, T: ?Sized>(lock: &L, kind: &'static str, method: &'static str) -> Self {
        let address = std::ptr::from_ref(lock).addr();
        Self { address, kind, value_type: std::any::type_name::<T>(), method, caller: Location::caller() }
    }

    pub(super) fn type_name(&self) -> String {
        format!("{}<{}>", self.kind, self.value_type)
    }

    /// Lists the thread as waiting while `block` runs.
    pub(super) fn waiting<R>(self, wait: Wait, block: impl FnOnce() -> R) -> R {
        let set = |waiting| with_own(|own| unpoisoned(&own.state).waiting = waiting);
        set(Some((self, wait)));
        let result = block();
        set(None);
        result
    }

    /// Commits the event for a wait that has just ended.
    #[inline(always)]
    pub(super) fn record_wait(self, timer: Timer, previous_owner: impl FnOnce() -> Option<Arc<Thread>>) {
        timer.commit_for_caller(|| MonitorEnter {
            monitor_class: Arc::unwrap_or_clone(Class::new(self.type_name())),
            previous_owner: previous_owner(),
            address: self.address as u64,
        });
    }

    /// Lists the lock as held, and for an exclusive hold makes this thread its `owner`.
    #[inline]
    pub(super) fn hold(self, mut owner: Option<&mut Option<Arc<Thread>>>) -> Held {
        let tracked = with_own(|own| {
            unpoisoned(&own.state).held.push(self);
            if let Some(owner) =
                owner.take().filter(|owner| !owner.as_ref().is_some_and(|it| Arc::ptr_eq(it, &own.thread)))
            {
                *owner = Some(own.thread.clone());
            }
        });
        if let (None, Some(owner)) = (tracked, owner) {
            *owner = None;
        }
        Held { address: self.address }
    }
}

/// Takes a lock off its thread's list when dropped. Guards cannot change threads.
pub(super) struct Held {
    address: usize,
}

impl Held {
    pub(super) fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Held {
    #[inline]
    fn drop(&mut self) {
        with_own(|own| {
            let held = &mut unpoisoned(&own.state).held;
            // It is nearly always the last.
            if let Some(position) = held.iter().rposition(|lock| lock.address == self.address) {
                held.remove(position);
            }
        });
    }
}
