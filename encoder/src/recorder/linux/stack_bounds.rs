//! Which memory an unwinder may read: the calling thread's own stack, from the stack pointer up. All of this is safe
//! in a signal handler, where `pthread_getattr_np` is not.
//!
//! The top is known: the C library puts a thread's descriptor at the top of its stack, and the kernel puts the
//! auxiliary data at the top of the main thread's. A stack pointer is on that stack if every page between it and the
//! top is readable. If it is on another, such as a coroutine's, the guard page comes first, and nothing may be read.

#![allow(unsafe_code)]

use std::ops::Range;

use super::threads;

/// No larger than any real page.
const PAGE: u64 = 4096;
/// Bounds the probing for a stack pointer that is somewhere else altogether.
const MAX_STACK: u64 = 1 << 30;

/// For one thread only.
#[derive(Clone, Copy)]
pub(super) struct StackBounds {
    /// 0 until first used.
    top: u64,
    /// All from here to the top is stack.
    verified: u64,
    reached_bottom: bool,
}

impl StackBounds {
    pub(super) const UNKNOWN: Self = Self { top: 0, verified: 0, reached_bottom: false };

    /// Empty if `sp` is not on the thread's stack. May change `errno`.
    #[inline]
    pub(super) fn above(&mut self, sp: u64) -> Range<u64> {
        if self.top == 0 || sp < self.verified {
            self.extend(sp);
        }
        if sp >= self.verified { sp..self.top } else { 0..0 }
    }

    #[cold]
    fn extend(&mut self, sp: u64) {
        if self.top == 0 {
            let is_main = threads::is_main(threads::current_tid());
            // SAFETY: both calls only read values that were set before the thread began.
            self.top = unsafe { if is_main { libc::getauxval(libc::AT_RANDOM) } else { libc::pthread_self() as u64 } };
            self.verified = self.top & !(PAGE - 1);
        }
        while sp < self.verified && self.top - sp <= MAX_STACK && !self.reached_bottom {
            match self.verified.checked_sub(PAGE).filter(|&page| is_readable(page)) {
                Some(page) => self.verified = page,
                None => self.reached_bottom = true,
            }
        }
    }
}

/// The kernel copies a signal set in before it looks at the operation, so an invalid one fails with `EFAULT` for
/// memory that cannot be read and with `EINVAL` for other, and changes nothing.
fn is_readable(address: u64) -> bool {
    const NO_OPERATION: libc::c_long = -1;
    const SIGNAL_SET_SIZE: usize = 8;
    // SAFETY: the kernel checks the address, only reads it, and is given nothing to write to.
    let result = unsafe { libc::syscall(libc::SYS_rt_sigprocmask, NO_OPERATION, address, 0_usize, SIGNAL_SET_SIZE) };
    result == -1 && std::io::Error::last_os_error().raw_os_error() == Some(libc::EINVAL)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_threads_own_stack_may_be_read() {
        let on_stack = 0_u64;
        let (sp, mut bounds) = ((&raw const on_stack).addr() as u64, StackBounds::UNKNOWN);
        let own = bounds.above(sp);
        assert!(own.contains(&sp) && own.end - sp < 1 << 20);
        let heap = Box::new(0_u64);
        for elsewhere in [(&raw const *heap).addr() as u64, sp - (64 << 20), own.end + PAGE, 8] {
            assert!(bounds.above(elsewhere).is_empty(), "{elsewhere:#x}");
        }
        assert_eq!(bounds.above(sp), own);
    }
}
