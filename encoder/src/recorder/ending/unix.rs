//! Learns of the end from `exit` and from signals.
//!
//! Whatever action a signal has, the default or a handler, is replaced by a *stand-in*: a handler that asks for the file,
//! and then does what that action does. Each stand-in is a function of its own and stands for one action for good. So a
//! program that replaces it, calls it from its own handler or puts it back gets what it would have got from that action.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;
use std::{mem, process, ptr};

use libc::{SA_SIGINFO, SIG_DFL, SIG_IGN, SIGABRT, sigaction, sighandler_t, siginfo_t, sigset_t};

use super::LONGEST_WAIT;
use super::requests::Requests;

/// The signals by which one process asks another to end. `SIGABRT` is how a process ends itself.
const ASKING_TO_END: [c_int; 4] = [libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGQUIT];

/// The interrupted thread may hold a lock that the file waits for. After this time it is let go, and the keeper ends the
/// process.
const LONGEST_HOLD: Duration = Duration::from_millis(500);

type Handler = extern "C" fn(c_int, *mut siginfo_t, *mut c_void);

macro_rules! stand_ins {
    ($($position:literal)*) => { [$(stand_in::<$position>),*] };
}

/// A process with more different actions than this keeps the further ones as they are.
static STAND_INS: [Handler; 16] = stand_ins!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
static STOOD_FOR: [OnceLock<sigaction>; 16] = [const { OnceLock::new() }; 16];
static RUNNING_STAND_INS: AtomicUsize = AtomicUsize::new(0);

/// The first signal that is to end the process and, in the upper half, the id of that process, which a child inherits.
static FATAL_SIGNAL: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
pub(in crate::recorder) struct Notices {
    /// The signal that asks for a dump, and so ends nothing.
    dump_signal: Option<c_int>,
}

impl Notices {
    pub(in crate::recorder) fn new(dump_signal: Option<c_int>) -> Self {
        Self { dump_signal }
    }

    fn signals(self) -> impl Iterator<Item = c_int> {
        ASKING_TO_END.into_iter().chain([SIGABRT]).filter(move |&signal| Some(signal) != self.dump_signal)
    }

    pub(super) fn begin(self) {
        // A `Once` that was running at a fork would block the child.
        static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
        if !IS_REGISTERED.swap(true, SeqCst) {
            // SAFETY: the function takes no arguments and does not unwind. The call fails only for lack of memory.
            unsafe { libc::atexit(at_exit) };
        }
        self.signals().for_each(put_stand_in);
    }

    /// Finds the handlers that the program has installed since. The writer thread calls it at each turn.
    pub(in crate::recorder) fn renew(self) {
        pass_on_raised_signals();
        // A running stand-in tells from the signal's action whether the program handles it.
        let is_quiet = RUNNING_STAND_INS.load(SeqCst) == 0 && fatal_signal().is_none();
        if is_quiet && Requests::current().is_some_and(|requests| !requests.is_dismissed()) {
            self.signals().for_each(put_stand_in);
        }
    }

    pub(super) fn end(self) {
        for signal in self.signals() {
            if let Some(original) = stood_for(exchange(signal, None).sa_sigaction) {
                exchange(signal, Some(original));
            }
        }
    }
}

/// Gives the signal's action, and sets a new one if there is one.
fn exchange(signal: c_int, new: Option<&sigaction>) -> sigaction {
    let mut old = default_action();
    // SAFETY: the pointers are null or to live values, and a new action is the program's own, a stand-in or the default.
    unsafe { sigaction(signal, new.map_or(ptr::null(), ptr::from_ref), &raw mut old) };
    old
}

fn default_action() -> sigaction {
    // SAFETY: it is plain data, and all zeros are `SIG_DFL` with no flags.
    unsafe { mem::zeroed() }
}

fn set_of(signals: &[c_int]) -> sigset_t {
    let mut set = default_action().sa_mask;
    // SAFETY: the pointers are to a live value.
    unsafe {
        libc::sigemptyset(&raw mut set);
        signals.iter().for_each(|&signal| _ = libc::sigaddset(&raw mut set, signal));
    }
    set
}

/// Gives this thread's mask as it was.
fn change_mask(how: c_int, set: sigset_t) -> sigset_t {
    let mut old = set;
    // SAFETY: the pointers are to live values.
    unsafe { libc::pthread_sigmask(how, &raw const set, &raw mut old) };
    old
}

/// `None` if the handler is no stand-in.
fn stood_for(handler: sighandler_t) -> Option<&'static sigaction> {
    STOOD_FOR[STAND_INS.iter().position(|&stand_in| stand_in as sighandler_t == handler)?].get()
}

/// An ignored signal stays so, as `nohup` intends, also for the programs that this one starts.
fn with_stand_in(action: sigaction) -> Option<sigaction> {
    if action.sa_sigaction == SIG_IGN || stood_for(action.sa_sigaction).is_some() {
        return None;
    }
    let is_alike = |other: &sigaction| (other.sa_sigaction, other.sa_flags) == (action.sa_sigaction, action.sa_flags);
    let position = STOOD_FOR.iter().position(|place| is_alike(place.get_or_init(|| action)))?;
    let mut new = action;
    if action.sa_sigaction == SIG_DFL {
        new.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK;
        // The alternate stack has no room for a second handler.
        // SAFETY: the pointer is to a live value.
        unsafe { libc::sigfillset(&raw mut new.sa_mask) };
    }
    (new.sa_sigaction, new.sa_flags) = (STAND_INS[position] as sighandler_t, new.sa_flags | SA_SIGINFO);
    Some(new)
}

fn put_stand_in(signal: c_int) {
    let action = exchange(signal, None);
    if let Some(new) = with_stand_in(action) {
        let replaced = exchange(signal, Some(&new));
        // The program has set another in between.
        if replaced.sa_sigaction != action.sa_sigaction {
            exchange(signal, Some(&replaced));
        }
    }
}

extern "C" fn stand_in<const POSITION: usize>(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    let Some(action) = STOOD_FOR[POSITION].get() else { return };
    ask_for_the_file(signal, STAND_INS[POSITION] as sighandler_t, action.sa_sigaction == SIG_DFL);
    let handler = action.sa_sigaction as *const ();
    // SAFETY: the program installed this function for signals, and its flags say which arguments it takes.
    unsafe {
        match action.sa_sigaction {
            SIG_DFL => {}
            _ if action.sa_flags & SA_SIGINFO != 0 => {
                mem::transmute::<*const (), Handler>(handler)(signal, info, context)
            }
            _ => mem::transmute::<*const (), extern "C" fn(c_int)>(handler)(signal),
        }
    }
}

fn ask_for_the_file(signal: c_int, stand_in: sighandler_t, is_for_the_default: bool) {
    let errno = errno::errno();
    RUNNING_STAND_INS.fetch_add(1, SeqCst);
    let installed = exchange(signal, None).sa_sigaction;
    // If another handler is installed, it has called this one as its predecessor, which it would not do for the default.
    let is_installed = installed == stand_in;
    // The kernel does not end the first process of a container for a signal without a handler.
    if is_installed && is_for_the_default && process::id() != 1 {
        end_by(signal);
    } else if is_installed || stood_for(installed).is_none() {
        Requests::current().into_iter().for_each(Requests::copy);
    }
    RUNNING_STAND_INS.fetch_sub(1, SeqCst);
    errno::set_errno(errno);
}

/// A second signal only joins the wait. `timeout` and some shells send each twice.
fn end_by(signal: c_int) {
    if fatal_signal().is_none() {
        FATAL_SIGNAL.store(u64::from(process::id()) << u32::BITS | signal as u64, SeqCst);
    }
    // `abort` ends the process as soon as its handler returns.
    let (is_abort, requests) = (signal == SIGABRT, Requests::current());
    let is_written = requests.is_none_or(|it| it.end(if is_abort { LONGEST_WAIT } else { LONGEST_HOLD }));
    if is_written || is_abort {
        die_if_signalled();
    }
}

fn fatal_signal() -> Option<c_int> {
    let both = FATAL_SIGNAL.load(SeqCst);
    (both >> u32::BITS == u64::from(process::id())).then_some(both as c_int)
}

pub(super) fn is_aborting() -> bool {
    fatal_signal() == Some(SIGABRT)
}

/// Ends the process as the signal would have, if one has been held back.
pub(super) fn die_if_signalled() {
    if let Some(signal) = fatal_signal() {
        exchange(signal, Some(&default_action()));
        change_mask(libc::SIG_UNBLOCK, set_of(&[signal]));
        // SAFETY: the call has no pointers.
        unsafe { libc::raise(signal) };
    }
}

extern "C" fn at_exit() {
    if let Some(requests) = Requests::current() {
        requests.end(LONGEST_WAIT);
    }
    die_if_signalled();
}

/// A thread that `spawn` starts blocks those signals. A handler on it would wait for itself, and would take the signal
/// from a program that reads it with `sigwait`.
pub(in crate::recorder) fn without_ending_signals<T>(spawn: impl FnOnce() -> T) -> T {
    let before = change_mask(libc::SIG_BLOCK, set_of(&ASKING_TO_END));
    let spawned = spawn();
    change_mask(libc::SIG_SETMASK, before);
    spawned
}

/// A signal that a periodic hook raises is for the writer thread alone, which blocks it. It is sent on to the process.
fn pass_on_raised_signals() {
    #[cfg(target_os = "linux")]
    // SAFETY: the pointers are null or to live values, and all zeros are a time of no length.
    unsafe {
        if let signal @ 1.. = libc::sigtimedwait(&set_of(&ASKING_TO_END), ptr::null_mut(), &mem::zeroed()) {
            libc::kill(libc::getpid(), signal);
        }
    }
}
