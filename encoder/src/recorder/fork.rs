//! Keeps the process's shared state usable across `fork`.
//!
//! A child has only the thread that forked, so a lock that another thread held would stay taken. The forking thread
//! therefore holds the process-wide locks meanwhile. The child then disowns the parent's recording and never takes that
//! recording's locks: its commits go nowhere, until it starts a recorder of its own.

#![allow(unsafe_code)]

use std::any::Any;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{platform, switchboard};
use crate::sync::FrozenThreads;

struct Held {
    switchboard: switchboard::Frozen,
    threads: FrozenThreads,
    _platform: Box<dyn Any>,
}

thread_local!(static HELD: Cell<Option<Held>> = const { Cell::new(None) });

/// To be called before one of those locks is taken.
pub(crate) fn watch_forks() {
    // A `Once` that was running at a fork would block the child.
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.swap(true, Ordering::Relaxed) {
        // SAFETY: the functions take no arguments and do not unwind. The call fails only for lack of memory.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    }
}

fn release() -> Option<Held> {
    HELD.try_with(Cell::take).ok().flatten()
}

extern "C" fn before() {
    let _ = HELD.try_with(|held| {
        let (switchboard, threads) = (switchboard::Frozen::new(), FrozenThreads::new());
        held.set(Some(Held { switchboard, threads, _platform: platform::freeze() }));
    });
}

extern "C" fn in_parent() {
    release();
}

extern "C" fn in_child() {
    if let Some(held) = release() {
        held.switchboard.disown_recording();
        held.threads.keep_only_this_one();
    }
    platform::forget_the_parent();
}
