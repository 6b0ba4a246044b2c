//! POSIX timers that signal one thread.

#![allow(unsafe_code)]

use std::time::Duration;
use std::{io, mem, ptr};

use super::handler::Purpose;
use crate::recorder::platform::threads::Tid;

/// The kernel's id for a thread's CPU clock, as `pthread_getcpuclockid` makes it.
fn cpu_clock(tid: Tid) -> libc::clockid_t {
    const PER_THREAD_SCHEDULER_TIME: libc::clockid_t = 6;
    !tid << 3 | PER_THREAD_SCHEDULER_TIME
}

fn read(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = timespec(Duration::ZERO);
    // SAFETY: the pointer is to a live `timespec`.
    (unsafe { libc::clock_gettime(clock, &raw mut time) } == 0).then(|| duration(time))
}

/// `None` if the thread has exited.
pub(super) fn thread_cpu_time(tid: Tid) -> Option<Duration> {
    read(cpu_clock(tid))
}

pub(super) fn own_cpu_time() -> Duration {
    read(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or_default()
}

pub(in crate::recorder) fn process_cpu_time() -> Duration {
    read(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or_default()
}

fn timespec(span: Duration) -> libc::timespec {
    libc::timespec { tv_sec: span.as_secs() as _, tv_nsec: span.subsec_nanos().into() }
}

fn duration(time: libc::timespec) -> Duration {
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// Sends `SIGPROF` to one thread as that thread uses CPU time, or as time passes. It never outlives the thread in effect: the kernel ties
/// it to the thread itself, not to its id.
pub(super) struct ThreadTimer(libc::timer_t);

// SAFETY: a `timer_t` is an id that any thread of the process may use.
unsafe impl Send for ThreadTimer {}

impl ThreadTimer {
    /// The signal carries the purpose, and the serial number of the thread's slot.
    pub(super) fn new(tid: Tid, serial: usize, purpose: Purpose) -> io::Result<Self> {
        let value = purpose.with(serial);
        let clock = if purpose == Purpose::CpuTime { cpu_clock(tid) } else { libc::CLOCK_MONOTONIC };
        // SAFETY: `sigevent` is plain data, for which zeros are valid.
        let mut event: libc::sigevent = unsafe { mem::zeroed() };
        (event.sigev_notify, event.sigev_notify_thread_id) = (libc::SIGEV_THREAD_ID, tid);
        (event.sigev_signo, event.sigev_value.sival_ptr) = (libc::SIGPROF, ptr::without_provenance_mut(value));
        let mut timer = ptr::null_mut();
        // SAFETY: both pointers are to live values.
        match unsafe { libc::timer_create(clock, &raw mut event, &raw mut timer) } {
            0 => Ok(Self(timer)),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// Fails only if the thread has exited, and then there is nothing to do.
    pub(super) fn arm(&self, first: Duration, period: Duration) {
        let times = libc::itimerspec { it_value: timespec(first), it_interval: timespec(period) };
        // SAFETY: the timer exists, and the pointer is to a live value.
        unsafe { libc::timer_settime(self.0, 0, &raw const times, ptr::null_mut()) };
    }
}

impl Drop for ThreadTimer {
    fn drop(&mut self) {
        // SAFETY: the timer exists, and is not used again.
        unsafe { libc::timer_delete(self.0) };
    }
}
