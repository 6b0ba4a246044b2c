//! Ends cleanly on a signal: no temporary file stays behind, and a file that shrinks under its map gets a message.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

use libc::c_int;

const SHRUNK: &[u8] = b"jfrkit: error: a recording was truncated while it was being read, or its disk failed\n";

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static IS_GENTLE: AtomicBool = AtomicBool::new(false);
static RECEIVED: AtomicI32 = AtomicI32::new(0);

/// While this lives, a signal to end is only noted, so that the command can clean up. Dropping it acts on the signal.
pub(crate) struct Deferred(());

impl Deferred {
    pub(crate) fn begin() -> Self {
        IS_DEFERRED.store(true, Ordering::SeqCst);
        Self(())
    }
}

impl Drop for Deferred {
    fn drop(&mut self) {
        IS_DEFERRED.store(false, Ordering::SeqCst);
        if is_interrupted() {
            end(RECEIVED.load(Ordering::SeqCst));
        }
    }
}

/// From now on the first signal to end is only noted, for a command that takes it as its normal end.
pub(crate) fn end_gently() {
    IS_GENTLE.store(true, Ordering::SeqCst);
}

/// Whether a signal has been noted.
pub(crate) fn is_interrupted() -> bool {
    RECEIVED.load(Ordering::SeqCst) != 0
}

pub(crate) fn install() {
    for signal in [libc::SIGBUS, libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        // SAFETY: the handler calls only async-signal-safe functions. It is installed before any thread starts.
        unsafe {
            // A signal that the caller ignores, as `nohup` does, stays ignored.
            if libc::signal(signal, end as *const () as libc::sighandler_t) == libc::SIG_IGN && signal != libc::SIGBUS {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
}

extern "C" fn end(signal: c_int) {
    if signal != libc::SIGBUS && (IS_DEFERRED.load(Ordering::SeqCst) || IS_GENTLE.swap(false, Ordering::SeqCst)) {
        return RECEIVED.store(signal, Ordering::SeqCst);
    }
    // SAFETY: the path is a C string that lives during the call.
    let is_first = jfrkit::abandon_pending_files(|path| _ = unsafe { libc::unlink(path.as_ptr()) });
    // SAFETY: these are async-signal-safe, and the message is static.
    unsafe {
        if signal != libc::SIGBUS {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
            return;
        }
        if !is_first {
            // Another thread has met the same end of the file, and is about to report it.
            libc::sleep(1);
        }
        libc::write(libc::STDERR_FILENO, SHRUNK.as_ptr().cast(), SHRUNK.len());
        libc::_exit(2);
    }
}
