//! The system call that a thread waits in. A signal would make some calls fail with `EINTR`, such as a read with a time
//! limit, so the handler has the thread make that call again.

use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::recorder::platform::registers::{self, CALL_WORDS};
use crate::recorder::platform::threads::Tid;

/// The call's number, its six arguments, and the thread's stack pointer and program counter.
pub(super) type Call = [u64; CALL_WORDS];

/// `None` if the thread runs, or the kernel does not tell.
pub(super) fn call_of(tid: Tid) -> Option<Call> {
    let text = fs::read_to_string(format!("/proc/self/task/{tid}/syscall")).ok()?;
    let number = |word: &str| word.strip_prefix("0x").map_or_else(|| word.parse(), |it| u64::from_str_radix(it, 16));
    text.split_whitespace().map(number).collect::<Result<Vec<_>, _>>().ok()?.try_into().ok()
}

/// From the sampler thread, before it signals, to the handler.
#[derive(Default)]
pub(super) struct Interrupted([AtomicU64; CALL_WORDS]);

impl Interrupted {
    pub(super) fn set(&self, call: Call) {
        self.0.iter().zip(call).for_each(|(place, word)| place.store(word, Ordering::Release));
    }

    pub(super) fn resume(&self, machine: &mut libc::mcontext_t) {
        registers::repeat_if_interrupted(machine, self.0.each_ref().map(|word| word.load(Ordering::Acquire)));
    }
}
