//! The process's threads, by the kernel's ids.

#![allow(unsafe_code)]

use std::sync::Arc;
use std::{fs, io};

use jfrkit_format_spec::Thread;

pub(super) type Tid = libc::pid_t;

/// Safe in a signal handler.
pub(super) fn current_tid() -> Tid {
    // SAFETY: the call takes no arguments and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as Tid }
}

/// Safe in a signal handler.
pub(super) fn is_main(tid: Tid) -> bool {
    tid as u32 == std::process::id()
}

pub(crate) fn current_thread() -> Arc<Thread> {
    let tid = current_tid();
    Thread::new(std::thread::current().name().map_or_else(|| unnamed(tid), str::to_owned), tid.into())
}

/// The kernel keeps 15 bytes of a name. `None` if the thread has exited.
pub(super) fn name_of(tid: Tid) -> Option<String> {
    let name = fs::read(format!("/proc/self/task/{tid}/comm")).ok()?;
    Some(spelled(tid, &name))
}

/// A name as the kernel keeps it. Taking it does not allocate.
#[derive(Clone, Copy)]
pub(super) struct ShortName([u8; 16]);

impl ShortName {
    pub(super) fn own() -> Self {
        let mut name = [0; 16];
        // SAFETY: the kernel writes at most 16 bytes.
        unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
        Self(name)
    }

    pub(super) fn of_thread(self, tid: Tid) -> String {
        spelled(tid, self.0.split(|&byte| byte == 0).next().unwrap_or_default())
    }
}

fn spelled(tid: Tid, name: &[u8]) -> String {
    if is_main(tid) { "main".into() } else { String::from_utf8_lossy(name.trim_ascii_end()).into_owned() }
}

fn unnamed(tid: Tid) -> String {
    name_of(tid).unwrap_or_else(|| format!("thread-{tid}"))
}

/// Sorted. A thread can be missed while others exit.
pub(super) fn list() -> io::Result<Vec<Tid>> {
    let entries = fs::read_dir("/proc/self/task")?.flatten();
    let mut tids: Vec<Tid> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    tids.sort_unstable();
    Ok(tids)
}
