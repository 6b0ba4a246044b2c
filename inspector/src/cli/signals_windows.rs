//! Ends cleanly on Ctrl-C: no temporary file stays behind.

use std::sync::atomic::{AtomicBool, Ordering};

/// `STATUS_CONTROL_C_EXIT`, with which Windows ends a process that has no handler.
const INTERRUPTED: u32 = 0xc000_013a;

static IS_GENTLE: AtomicBool = AtomicBool::new(false);
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From now on the first Ctrl-C is only noted, for a command that takes it as its normal end.
pub(crate) fn end_gently() {
    IS_GENTLE.store(true, Ordering::SeqCst);
}

pub(crate) fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::SeqCst)
}

pub(crate) fn install() {
    // Without the handler, Ctrl-C still ends the process.
    let _ = ctrlc::set_handler(|| {
        if IS_GENTLE.swap(false, Ordering::SeqCst) {
            return IS_INTERRUPTED.store(true, Ordering::SeqCst);
        }
        jfrkit::abandon_pending_files(|path| _ = std::fs::remove_file(&*path.to_string_lossy()));
        std::process::exit(INTERRUPTED as i32);
    });
}
