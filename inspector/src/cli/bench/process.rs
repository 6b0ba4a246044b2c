//! Runs a command to its end, takes its times from the system, and leaves none of its processes behind.
#![allow(unsafe_code)]

use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use jfrkit::diff::Usage;
use libc::{c_int, pid_t};

use crate::signals::is_interrupted;

const POLL: Duration = Duration::from_millis(2);
/// The time that a JVM gets to write its recording and go.
const GRACE: Duration = Duration::from_secs(5);

/// Ends early, with an error, on a signal. Processes that outlive the command are stopped: a build daemon would serve the
/// next run with this one's code.
pub(super) fn run(command: &mut Command) -> io::Result<(ExitStatus, Usage)> {
    #[cfg(target_os = "linux")]
    // SAFETY: it takes no pointers. Orphans become our children, so even those that leave the group can be found.
    unsafe {
        libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1)
    };
    let start = Instant::now();
    let mut children =
        Children { leader: command.process_group(0).spawn()?.id() as pid_t, status: None, cpu: Duration::ZERO };
    while children.reap() && children.status.is_none() && !is_interrupted() {
        std::thread::sleep(POLL);
    }
    let wall = start.elapsed();
    children.stop(libc::SIGTERM);
    children.stop(libc::SIGKILL);
    let status = children.status.filter(|_| !is_interrupted()).ok_or(io::ErrorKind::Interrupted)?;
    Ok((status, Usage { cpu: children.cpu, wall }))
}

struct Children {
    leader: pid_t,
    status: Option<ExitStatus>,
    cpu: Duration,
}

impl Children {
    /// Collects those that have ended, and says whether any is left.
    fn reap(&mut self) -> bool {
        loop {
            // SAFETY: all zeros is a valid `rusage`.
            let (mut status, mut used) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
            // SAFETY: both pointers are to locals.
            let ended = unsafe { libc::wait4(-1, &raw mut status, libc::WNOHANG, &raw mut used) };
            if ended <= 0 {
                return ended == 0;
            }
            for time in [used.ru_utime, used.ru_stime] {
                self.cpu += Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64);
            }
            if ended == self.leader {
                self.status = Some(ExitStatus::from_raw(status));
            }
        }
    }

    fn stop(&mut self, signal: c_int) {
        let (start, mut told) = (Instant::now(), BTreeSet::new());
        loop {
            for target in [-self.leader].into_iter().chain(own_children()).filter(|&target| told.insert(target)) {
                // SAFETY: it takes no pointers. The targets are the command's group and our own children.
                unsafe { libc::kill(target, signal) };
            }
            if !self.reap() || start.elapsed() > GRACE {
                return;
            }
            std::thread::sleep(POLL);
        }
    }
}

/// Empty where the system does not list them.
fn own_children() -> Vec<pid_t> {
    let listed = std::fs::read_to_string("/proc/thread-self/children").unwrap_or_default();
    listed.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}
