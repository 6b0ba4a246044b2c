//! The `SIGPROF` handler, and the table through which it finds its thread's state.
//!
//! The handler neither locks, allocates nor panics. It reads a [`Table`] that never changes; the sampler thread swaps in
//! a new one, and frees an old one only after it has seen no handler running:
//!
//! ```text
//! handler                   sampler thread
//! RUNNING += 1              old = TABLE.swap(new)
//! table = TABLE             if RUNNING == 0 { free(old) }
//! RUNNING -= 1
//! ```
//!
//! All of these are sequentially consistent. So a handler that could have loaded `old` had counted itself before the
//! swap, and once the count has been zero, it is done.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::{io, mem, ptr};

use super::blocked::Interrupted;
use crate::error::{Error, ErrorKind, Result};
use crate::recorder::clock::Clock;
use crate::recorder::platform::modules::Modules;
use crate::recorder::platform::queue::Queue;
use crate::recorder::platform::registers::Registers;
use crate::recorder::platform::side_stack::{FOR_A_WALK, SideStack};
use crate::recorder::platform::threads::{self, Tid};
use crate::recorder::platform::unwind::Walker;
use crate::recorder::session::Committer;

/// 32 KiB: 15 of the deepest stacks, or some 130 usual ones.
const QUEUE_WORDS: usize = 1 << 12;

static TABLE: AtomicPtr<Table> = AtomicPtr::new(ptr::null_mut());
static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// Why a timer signals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    CpuTime,
    WallTime,
    /// The thread has waited in one span for long, and is to be shown where.
    LongEntry,
}

impl Purpose {
    const BITS: u32 = 2;

    /// The value of a signal for a slot.
    pub(super) fn with(self, serial: usize) -> usize {
        serial << Self::BITS | self as usize
    }

    pub(super) fn of(value: usize) -> Self {
        match value & ((1 << Self::BITS) - 1) {
            0 => Self::CpuTime,
            1 => Self::WallTime,
            _ => Self::LongEntry,
        }
    }
}

/// One thread's state.
pub(super) struct Slot {
    /// What its timer's signals carry. No two slots of the process ever share one, so a late signal finds none.
    pub(super) serial: usize,
    pub(super) tid: Tid,
    pub(super) period_nanos: AtomicU64,
    /// Records of a purpose, a clock reading, the time that the sample stands for, a span, and a stack.
    pub(super) queue: Queue,
    pub(super) lost: AtomicU64,
    /// Set once the thread has entered a span.
    pub(super) committer: OnceLock<Arc<Committer>>,
    pub(super) interrupted: Interrupted,
    walker: UnsafeCell<(Walker, SideStack)>,
}

// SAFETY: only the handler on the thread `tid` touches `walker`, and the signal is blocked while its handler runs.
unsafe impl Sync for Slot {}

impl Slot {
    pub(super) fn new(tid: Tid) -> Self {
        static NEXT_SERIAL: AtomicUsize = AtomicUsize::new(1);
        Self {
            serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed),
            tid,
            period_nanos: AtomicU64::new(0),
            queue: Queue::new(QUEUE_WORDS),
            lost: AtomicU64::new(0),
            committer: OnceLock::new(),
            interrupted: Interrupted::default(),
            walker: UnsafeCell::new((Walker::new(), SideStack::new(FOR_A_WALK))),
        }
    }
}

pub(super) struct Table {
    pub(super) clock: &'static Clock,
    pub(super) modules: Arc<Modules>,
    pub(super) wall_period_nanos: u64,
    /// From when on an entry into a span is given the stack of a sample.
    pub(super) long_entry_nanos: Option<i64>,
    /// By serial number.
    pub(super) slots: Vec<Arc<Slot>>,
}

/// A table that has been swapped out. It stays a pointer, since a `Box` would claim that nothing else refers to it.
struct Retired(*mut Table);

// SAFETY: it is an owned `Table`, which may move between threads.
unsafe impl Send for Retired where Table: Send + Sync {}

/// The sampler thread's side. Dropping it withdraws the table, and waits for the handlers that are running.
#[derive(Default)]
pub(super) struct Publisher {
    retired: Vec<Retired>,
}

impl Publisher {
    pub(super) fn publish(&mut self, table: Table) {
        self.swap(Box::into_raw(Box::new(table)));
    }

    fn swap(&mut self, table: *mut Table) {
        let old = TABLE.swap(table, Ordering::SeqCst);
        self.retired.extend((!old.is_null()).then_some(Retired(old)));
    }

    /// Frees the old tables if no handler is running.
    pub(super) fn collect(&mut self) -> bool {
        let is_quiet = RUNNING.load(Ordering::SeqCst) == 0;
        if is_quiet {
            // SAFETY: each came from `Box::into_raw`, was swapped out once, and has no reader, as shown at the top.
            self.retired.drain(..).for_each(|Retired(table)| drop(unsafe { Box::from_raw(table) }));
        }
        is_quiet
    }
}

impl Drop for Publisher {
    fn drop(&mut self) {
        self.swap(ptr::null_mut());
        while !self.collect() {
            std::thread::yield_now();
        }
    }
}

/// In a forked child, the handlers that other threads were running never return.
pub(in crate::recorder) fn forget_running_handlers() {
    RUNNING.store(0, Ordering::SeqCst);
}

/// Installs the handler for good: a signal that is still pending after the last timer has gone would otherwise end the
/// process.
pub(super) fn install() -> Result<()> {
    let ours = handle as extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void) as libc::sighandler_t;
    let failed = || Error::io("handle SIGPROF", io::Error::last_os_error());
    // SAFETY: `sigaction` is plain data, for which zeros are valid and mean an empty mask.
    let (mut current, mut action): (libc::sigaction, libc::sigaction) = unsafe { mem::zeroed() };
    // SAFETY: the pointer is to a live value, and nothing is changed.
    if unsafe { libc::sigaction(libc::SIGPROF, ptr::null(), &raw mut current) } != 0 {
        return Err(failed());
    }
    if ![libc::SIG_DFL, libc::SIG_IGN, ours].contains(&current.sa_sigaction) {
        return Err(Error::new(
            ErrorKind::Busy,
            "cannot sample: other code handles SIGPROF; is another profiler running?",
        ));
    }
    // Rust's threads have an alternate stack for signals, so the handler needs no room on their own. It soon moves on to
    // a side stack, where another signal would take the alternate stack for unused and overwrite it. So all are blocked.
    (action.sa_sigaction, action.sa_flags) = (ours, libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK);
    // SAFETY: the pointer is to a live value.
    unsafe { libc::sigfillset(&raw mut action.sa_mask) };
    // SAFETY: the handler has the signature that SA_SIGINFO asks for, and is async-signal-safe.
    if unsafe { libc::sigaction(libc::SIGPROF, &raw const action, ptr::null_mut()) } != 0 {
        Err(failed())
    } else {
        Ok(())
    }
}

/// The start of a `siginfo_t` from a timer, on 64-bit Linux.
#[repr(C)]
struct TimerInfo {
    _number: c_int,
    _errno: c_int,
    code: c_int,
    _padding: c_int,
    _timer: c_int,
    overruns: c_int,
    value: usize,
}

extern "C" fn handle(_: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    // SAFETY: with SA_SIGINFO the kernel passes both. `TimerInfo` is a prefix of the first; of the second, whose end
    // the kernel and the C library disagree on, only the registers are referred to.
    let (info, machine) =
        unsafe { (&*info.cast::<TimerInfo>(), &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext) };
    if info.code != libc::SI_TIMER {
        return;
    }
    // SAFETY: this is the thread's own `errno`, which the interrupted code may be about to read.
    let errno = unsafe { *libc::__errno_location() };
    RUNNING.fetch_add(1, Ordering::SeqCst);
    // SAFETY: a table is not freed while this handler is counted.
    if let Some(table) = unsafe { TABLE.load(Ordering::SeqCst).as_ref() } {
        sample(table, info, machine);
    }
    RUNNING.fetch_sub(1, Ordering::SeqCst);
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
}

fn sample(table: &Table, info: &TimerInfo, machine: &mut libc::mcontext_t) {
    let serial = info.value >> Purpose::BITS;
    let found = table.slots.binary_search_by_key(&serial, |slot| slot.serial).ok().and_then(|at| table.slots.get(at));
    // Someone else's timer might carry the same value.
    let Some(slot) = found.filter(|slot| slot.tid == threads::current_tid()) else { return };
    // SAFETY: this is the handler on the slot's thread, and it cannot interrupt itself.
    let (walker, side) = unsafe { &mut *slot.walker.get() };
    side.run(|| {
        let len = walker.walk(&table.modules, Registers::interrupted(machine), 0, None).len;
        let (stack, purpose) = (walker.stack.get(..len).unwrap_or_default(), Purpose::of(info.value));
        let presence = slot.committer.get().map(|committer| &committer.presence);
        if let Some((presence, least)) = presence.zip(table.long_entry_nanos) {
            presence.offer_stack(stack, |entered_at| table.clock.span(table.clock.read() - entered_at) >= least);
        }
        let period = match purpose {
            Purpose::CpuTime => slot.period_nanos.load(Ordering::Relaxed),
            Purpose::WallTime => table.wall_period_nanos,
            Purpose::LongEntry => return slot.interrupted.resume(machine),
        };
        // The kernel looks at CPU timers only at its tick, and counts the periods that passed unsignalled.
        let weight = period.saturating_mul(1 + u64::try_from(info.overruns).unwrap_or(0));
        let header = [purpose as u64, table.clock.read() as u64, weight, presence.map_or(0, |it| it.span())];
        if !slot.queue.push(&header, stack) {
            slot.lost.fetch_add(1, Ordering::Relaxed);
        }
    });
}
