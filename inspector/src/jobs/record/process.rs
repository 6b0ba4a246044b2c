//! What must be known of a process before anything is sent to it.

use std::os::fd::OwnedFd;
use std::path::PathBuf;

use rustix::process::{Gid, Pid, Uid};

#[cfg(target_os = "linux")]
use super::linux as system;
#[cfg(not(target_os = "linux"))]
use super::macos as system;
use crate::error::{Error, Result};
use crate::jvm::options::Options;

/// A process that runs HotSpot.
pub(super) struct Process {
    pub(super) pid: Pid,
    /// What it takes its id to be, which differs in a container.
    pub(super) own_pid: u32,
    pub(super) owner: (Uid, Gid),
    /// Its folder for temporary files, and the path by which it knows that.
    pub(super) temporary: OwnedFd,
    pub(super) own_temporary: PathBuf,
    pub(super) resident_bytes: Option<u64>,
    /// Why SIGQUIT would do anything but make it listen, if it would.
    pub(super) danger: Option<&'static str>,
}

pub(super) const STILL_STARTING: &str = "it is still starting, and the signal to attach could kill it; try again";

impl Process {
    pub(super) fn find(pid: u32) -> Result<Self> {
        // To `kill`, 0 and negative numbers are whole groups of processes.
        let id = i32::try_from(pid).ok().and_then(Pid::from_raw).ok_or("there is no such process".to_owned());
        id.and_then(system::inspect).map_err(|reason| refusal(pid, reason))
    }
}

pub(super) fn refusal(pid: impl std::fmt::Display, reason: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot attach to process {pid}: {reason}"))
}

pub(super) fn danger_in(options: &Options) -> Option<&'static str> {
    match () {
        _ if options.is_on("DisableAttachMechanism") => Some("it runs with -XX:+DisableAttachMechanism"),
        _ if options.has("-Xrs") || options.is_on("ReduceSignalUsage") => {
            Some("it runs with -Xrs and does not listen, so the signal to attach would kill it")
        }
        _ => None,
    }
}

/// A JVM on this machine.
pub struct Jvm {
    /// Its id, as we see it.
    pub pid: u32,
    /// Its main class or jar with the arguments or, if that is not known, its whole command line.
    pub command: String,
    /// What would keep us from attaching, as far as can be seen without trying.
    pub obstacle: Option<String>,
}

/// In the order of their ids.
pub fn jvms() -> Vec<Jvm> {
    let mut all = system::jvms();
    all.sort_by_key(|jvm| jvm.pid);
    all
}
