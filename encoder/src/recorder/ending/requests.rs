//! How a thread asks the keeper for the file and waits for it. It neither allocates nor locks, so a signal handler may.

#![allow(unsafe_code)]

use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::TIME_FOR_MORE;

/// The program's handler waits no longer. The copy of a very large recording then goes on beside it.
const LONGEST_WAIT_FOR_A_COPY: Duration = TIME_FOR_MORE.saturating_add(Duration::from_secs(1));
const POLL_INTERVAL: Duration = Duration::from_millis(1);

static CURRENT: AtomicPtr<Requests> = AtomicPtr::new(std::ptr::null_mut());

#[derive(Default)]
pub(super) struct Requests {
    process_id: u32,
    listeners: OnceLock<Vec<Thread>>,
    copies_asked: AtomicU64,
    copies_answered: AtomicU64,
    is_ending: AtomicBool,
    is_dismissed: AtomicBool,
    /// The keeper has done all that it will do.
    is_closed: AtomicBool,
}

impl Requests {
    /// It is never freed, since a signal handler may be looking at it at any time.
    pub(super) fn new() -> &'static Self {
        Box::leak(Box::new(Self { process_id: std::process::id(), ..Self::default() }))
    }

    pub(super) fn open(&'static self, listeners: Vec<Thread>) {
        self.listeners.get_or_init(|| listeners);
        CURRENT.store(std::ptr::from_ref(self).cast_mut(), SeqCst);
    }

    /// `None` in a forked child that has started no recorder of its own.
    pub(super) fn current() -> Option<&'static Self> {
        // SAFETY: it is null, or came from a `&'static Self`.
        unsafe { CURRENT.load(SeqCst).as_ref() }.filter(|requests| requests.process_id == std::process::id())
    }

    /// Asks for the final file. The result says whether that was done within `limit`.
    pub(super) fn end(&self, limit: Duration) -> bool {
        self.is_ending.store(true, SeqCst);
        self.wait(limit, || false)
    }

    pub(super) fn copy(&self) {
        let count = self.copies_asked.fetch_add(1, SeqCst) + 1;
        self.wait(LONGEST_WAIT_FOR_A_COPY, || self.copies_answered.load(SeqCst) >= count);
    }

    fn wait(&self, limit: Duration, is_answered: impl Fn() -> bool) -> bool {
        // That is an atomic swap, and then a futex or a semaphore.
        self.listeners.get().into_iter().flatten().for_each(Thread::unpark);
        let began = Instant::now();
        while !self.is_closed.load(SeqCst) && !is_answered() {
            if began.elapsed() >= limit {
                return false;
            }
            thread::sleep(POLL_INTERVAL);
        }
        true
    }

    pub(super) fn dismiss(&self) {
        self.is_dismissed.store(true, SeqCst);
    }

    pub(super) fn is_dismissed(&self) -> bool {
        self.is_dismissed.load(SeqCst)
    }

    pub(super) fn is_ending(&self) -> bool {
        self.is_ending.load(SeqCst)
    }

    /// The count to answer with, if a copy is waited for.
    pub(super) fn unanswered_copies(&self) -> Option<u64> {
        Some(self.copies_asked.load(SeqCst)).filter(|&count| count > self.copies_answered.load(SeqCst))
    }

    pub(super) fn answer_copies(&self, count: u64) {
        self.copies_answered.store(count, SeqCst);
    }

    pub(super) fn close(&self) {
        self.is_closed.store(true, SeqCst);
    }
}
