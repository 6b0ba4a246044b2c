//! Who holds what and who waits for what, in the layout of HotSpot's thread dumps.

use std::path::Path;
use std::time::SystemTime;

use jfrkit_format_spec::Thread;

use super::tracking::{self, LockState, LockUse, Wait};
use crate::recorder::commit::{commit, is_enabled};
use crate::recorder::events::ThreadDump;

/// The locks of this module that each thread holds and waits for, as HotSpot would print them. A thread appears once it
/// has used such a lock, with one frame for each place where it took one. Threads are not stopped, so each is seen at a
/// slightly different moment.
///
/// ```
/// use jfrkit_encoder::sync::{Mutex, thread_dump};
///
/// let stock = Mutex::new(3_u32);
/// let _held = stock.lock();
/// assert!(thread_dump().lines().any(|line| line.starts_with("\t- locked <") && line.ends_with("(a Mutex<u32>)")));
/// ```
pub fn thread_dump() -> String {
    render(&tracking::snapshot())
}

/// Commits [`thread_dump`] as a `jdk.ThreadDump`. The recorder does so itself as each chunk ends.
///
/// ```
/// let recorder = jfrkit_encoder::Recorder::builder().start_in_memory()?;
/// jfrkit_encoder::sync::record_thread_dump();
/// recorder.stop()?;
/// # Ok::<(), jfrkit_encoder::Error>(())
/// ```
pub fn record_thread_dump() {
    if is_enabled::<ThreadDump>() {
        commit(&ThreadDump { result: thread_dump() });
    }
}

pub(crate) fn record_thread_dump_if_used() {
    let threads = tracking::snapshot();
    if !threads.is_empty() {
        commit(&ThreadDump { result: render(&threads) });
    }
}

fn render(threads: &[(impl AsRef<Thread>, LockState)]) -> String {
    let now = humantime::format_rfc3339_seconds(SystemTime::now().max(SystemTime::UNIX_EPOCH)).to_string();
    let heading =
        format!("{}\nFull thread dump jfrkit (times in UTC):\n\n", now.trim_end_matches('Z').replace('T', " "));
    std::iter::once(heading).chain(threads.iter().map(|(thread, state)| block(thread.as_ref(), state))).collect()
}

fn block(thread: &Thread, state: &LockState) -> String {
    let (status, java_state, waiting) = match state.waiting {
        None => ("runnable", "RUNNABLE", None),
        Some((lock, Wait::ForLock)) => {
            ("waiting for monitor entry", "BLOCKED (on object monitor)", Some(frame(&lock, "waiting to lock")))
        }
        Some((lock, Wait::ForNotification)) => {
            ("in Object.wait()", "WAITING (on object monitor)", Some(frame(&lock, "waiting on")))
        }
    };
    let frames: String = waiting.into_iter().chain(state.held.iter().rev().map(|lock| frame(lock, "locked"))).collect();
    // A line end in a name would pass for a line of the dump.
    let (name, id) = (thread.name().replace(char::is_control, " "), thread.java_thread_id);
    format!(
        "\"{name}\" #{id} [{id}] prio=5 os_prio=0 tid={id:#018x} nid={id} {status}  [0x0000000000000000]\n   \
         java.lang.Thread.State: {java_state}\n{frames}\n"
    )
}

fn frame(lock: &LockUse, relation: &str) -> String {
    let path = Path::new(lock.caller.file());
    let (module, file) =
        (path.file_stem().unwrap_or_default().display(), path.file_name().unwrap_or_default().display());
    let (method, line, address) = (lock.method, lock.caller.line(), lock.address);
    format!("\tat {module}.{method}({file}:{line})\n\t- {relation} <{address:#018x}> (a {})\n", lock.type_name())
}
