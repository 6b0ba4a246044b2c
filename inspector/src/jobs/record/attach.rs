//! HotSpot's attach protocol, in its first version, which every JDK speaks.
//!
//! A JVM starts to listen at `.java_pidN` when it gets SIGQUIT while `.attach_pidN` exists. Without that file it prints
//! its threads. A request is five strings that each end in NUL: the version, an operation, and three arguments. The answer
//! is a status on a line of its own, and then text until the JVM closes the connection.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::fs::AtFlags;
use rustix::process::Signal;

use super::folder::create_file;
#[cfg(target_os = "linux")]
use super::linux::connect;
#[cfg(not(target_os = "linux"))]
use super::macos::connect;
use super::process::{Process, refusal};
use crate::error::{Error, Result};

/// A JVM that is short of memory can stand still for many seconds.
const PATIENCE_TO_ATTACH: Duration = Duration::from_secs(30);
const PATIENCE_FOR_AN_ANSWER: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(20);

/// A process that listens.
pub(super) struct Attached(pub(super) Process);

fn socket(process: &Process) -> String {
    format!(".java_pid{}", process.own_pid)
}

/// `None` if it does not listen. A process that was killed leaves its socket to the next with its id.
fn try_connect(process: &Process) -> io::Result<Option<UnixStream>> {
    match connect(process, &socket(process)) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) => Ok(None),
        connected => connected.map(Some),
    }
}

/// With `-Xrs`, a JVM listens from its start, and then needs no signal.
pub(super) fn obstacle(process: &Process) -> Option<String> {
    let listens = rustix::fs::statat(&process.temporary, socket(process), AtFlags::SYMLINK_NOFOLLOW).is_ok();
    process.danger.filter(|_| !listens).map(str::to_owned)
}

impl Attached {
    pub(super) fn to(pid: u32) -> Result<Self> {
        let process = Process::find(pid)?;
        let failed = |error: io::Error| refusal(pid, error);
        if try_connect(&process).map_err(failed)?.is_some() {
            return Ok(Self(process));
        }
        process.danger.map_or(Ok(()), |danger| Err(refusal(pid, danger)))?;
        let request = format!(".attach_pid{}", process.own_pid);
        // Another tool may be attaching, or may have been killed while it was.
        let _ = rustix::fs::unlinkat(&process.temporary, &request, AtFlags::empty());
        create_file(&process.temporary, &request, process.owner).map_err(|error| {
            refusal(
                pid,
                format!("its {} cannot be written, so it could not listen: {error}", process.own_temporary.display()),
            )
        })?;
        let listens = wake(&process);
        let _ = rustix::fs::unlinkat(&process.temporary, &request, AtFlags::empty());
        match listens.map_err(failed)? {
            true => Ok(Self(process)),
            false => Err(refusal(pid, format!("it did not answer within {PATIENCE_TO_ATTACH:?}"))),
        }
    }

    pub(super) fn is_alive(&self) -> bool {
        Process::find(self.0.pid.as_raw_pid() as u32).is_ok()
    }

    /// Runs a diagnostic command, as `jcmd` would. Some say only in their text that they failed.
    pub(super) fn run(&self, command: &str) -> Result<String> {
        let ask = || {
            let mut stream = try_connect(&self.0)?.ok_or(io::Error::other("it no longer listens"))?;
            stream.set_read_timeout(Some(PATIENCE_FOR_AN_ANSWER))?;
            stream.write_all(format!("1\0jcmd\0{command}\0\0\0").as_bytes())?;
            let mut answer = Vec::new();
            stream.read_to_end(&mut answer).map(|_| String::from_utf8_lossy(&answer).into_owned())
        };
        match ask().map_err(|error| self.failure(command, &error.to_string()))?.split_once('\n') {
            Some(("0", text)) => Ok(text.to_owned()),
            Some((_, text)) => Err(self.failure(command, text)),
            None => Err(self.failure(command, "it gave no answer")),
        }
    }

    /// Whether the recorder's threads run. Asking for its recordings would start them.
    pub(super) fn has_recorded(&self) -> Result<bool> {
        Ok(self.run("Thread.print")?.contains("\"JFR "))
    }

    pub(super) fn failure(&self, command: &str, cause: &str) -> Error {
        let name = command.split(' ').next().unwrap_or(command);
        Error::new(format!("{name} failed in process {}: {}", self.0.pid, cause.trim()))
    }
}

fn wake(process: &Process) -> io::Result<bool> {
    rustix::process::kill_process(process.pid, Signal::QUIT)?;
    let start = Instant::now();
    while try_connect(process)?.is_none() {
        rustix::process::test_kill_process(process.pid)?;
        if start.elapsed() > PATIENCE_TO_ATTACH {
            return Ok(false);
        }
        std::thread::sleep(POLL);
    }
    Ok(true)
}
