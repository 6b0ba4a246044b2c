//! Runs commands, takes their times from the system, and leaves none of their processes behind.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use libc::{c_int, pid_t};

use crate::signals::is_interrupted;

const POLL: Duration = Duration::from_millis(2);
/// The time that a server gets to finish its requests, write its recording and go.
const GRACE: Duration = Duration::from_secs(30);

/// A command's first process, and all that stay in its process group.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Group(pid_t);

impl Group {
    pub(super) fn set_paused(self, is_paused: bool) {
        signal(-self.0, if is_paused { libc::SIGSTOP } else { libc::SIGCONT });
    }
}

/// Dropping it stops whatever still runs: a build daemon would serve the next run with this one's code.
pub(super) struct Processes {
    groups: BTreeMap<Group, Option<ExitStatus>>,
    /// Of those that have ended.
    cpu: Duration,
}

impl Processes {
    pub(super) fn new() -> Self {
        #[cfg(target_os = "linux")]
        // SAFETY: it takes no pointers. Orphans become our children, so even those that leave the group can be found.
        unsafe {
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1)
        };
        Self { groups: BTreeMap::new(), cpu: Duration::ZERO }
    }

    pub(super) fn start(&mut self, command: &mut Command) -> io::Result<Group> {
        let group = Group(command.process_group(0).spawn()?.id() as pid_t);
        self.groups.insert(group, None);
        Ok(group)
    }

    /// How the group's first process ended, if it has.
    pub(super) fn status(&mut self, group: Group) -> Option<ExitStatus> {
        self.reap();
        self.groups[&group]
    }

    /// Calls `meanwhile` often, and gives up once that says no. A signal ends it with an error.
    pub(super) fn wait(&mut self, group: Group, mut meanwhile: impl FnMut() -> bool) -> io::Result<Option<ExitStatus>> {
        while self.status(group).is_none() && !is_interrupted() && meanwhile() {
            std::thread::sleep(POLL);
        }
        if is_interrupted() { Err(io::ErrorKind::Interrupted.into()) } else { Ok(self.groups[&group]) }
    }

    /// Stops what still runs, and gives the CPU time of all.
    pub(super) fn finish(&mut self) -> Duration {
        self.groups.keys().for_each(|group| group.set_paused(false));
        self.stop(libc::SIGTERM);
        self.stop(libc::SIGKILL);
        self.groups.clear();
        self.cpu
    }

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
            self.groups.entry(Group(ended)).and_modify(|own| *own = Some(ExitStatus::from_raw(status)));
        }
    }

    fn stop(&mut self, with: c_int) {
        let (start, mut told) = (Instant::now(), BTreeSet::new());
        loop {
            let targets = self.groups.keys().map(|group| -group.0).chain(children("thread-self"));
            targets.filter(|&target| told.insert(target)).for_each(|target| signal(target, with));
            if !self.reap() || start.elapsed() > GRACE {
                return;
            }
            std::thread::sleep(POLL);
        }
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        self.finish();
    }
}

fn signal(target: pid_t, signal: c_int) {
    // SAFETY: it takes no pointers. The targets are our commands' groups and our own children.
    unsafe { libc::kill(target, signal) };
}

/// Of a thread, by its path under /proc. Empty where the system does not list them.
fn children(thread: &str) -> Vec<pid_t> {
    let listed = std::fs::read_to_string(format!("/proc/{thread}/children")).unwrap_or_default();
    listed.split_whitespace().filter_map(|pid| pid.parse().ok()).collect()
}

/// The CPU time so far of our descendants that still run, where the system tells.
pub(super) fn cpu_of_the_living() -> Option<Duration> {
    /// In `stat`, after the name: the user and system time of the process, and of the children that it waited for.
    const TIMES: std::ops::Range<usize> = 11..15;
    let (mut waiting, mut ticks) = (Some(children("thread-self")).filter(|own| !own.is_empty())?, 0);
    while let Some(pid) = waiting.pop() {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        let fields = Vec::from_iter(stat.rsplit(')').next().unwrap_or_default().split_whitespace());
        ticks += fields.get(TIMES).into_iter().flatten().filter_map(|it| it.parse::<u64>().ok()).sum::<u64>();
        let threads = std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
        waiting.extend(threads.flat_map(|it| children(&format!("{pid}/task/{}", it.file_name().display()))));
    }
    // SAFETY: it takes no pointers.
    let ticks_a_second = unsafe { libc::sysconf(libc::_SC_CLK_TCK) };
    Duration::try_from_secs_f64(ticks as f64 / ticks_a_second as f64).ok()
}
