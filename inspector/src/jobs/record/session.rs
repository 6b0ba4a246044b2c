//! A recording of ours in a running JVM, or a copy of what its own recordings hold.

use std::io::Write;
use std::time::Duration;

use super::attach::Attached;
use super::dumper::Dumper;
use super::folder::{Folder, create_file};
use super::process::Process;
use super::settings::settings;
use crate::error::{Error, Result};

const RECORDING: &str = "recording.jfr";
const SETTINGS: &str = "settings.jfc";
/// The JVM ends a recording this long after we should have.
const OVERTIME: Duration = Duration::from_secs(60);
/// The JVM's own limit of 64 frames cuts most stacks of a server.
const STACK_DEPTH: u32 = 256;

/// How to record.
#[derive(Clone, Debug)]
pub struct Record {
    /// Of the recording in the JVM, and of a folder beside that. No other may have it.
    pub name: String,
    /// Whether to find what keeps old objects alive, which pauses the process.
    pub gc_roots: bool,
    /// Whether to find the owners of all locks, however long that pauses the process.
    pub lock_owners: bool,
}

impl Record {
    /// Beyond this, the JVM drops the oldest chunks.
    pub const MAX_BYTES: u64 = 250 << 20;

    /// The recording ends by itself a minute after `length`.
    pub fn start(&self, pid: u32, length: Duration) -> Result<Session> {
        let dumper = Dumper::attach(pid, &self.name, self.lock_owners)?;
        let Dumper { jvm, folder, jdk, .. } = &dumper;
        create_file(&folder.inside, SETTINGS, jvm.0.owner)?.write_all(settings(jdk.0).as_bytes())?;
        // The depth holds for all recordings, and can be set only before the first.
        if !jvm.has_recorded()? && !jvm.run("VM.command_line")?.contains("stackdepth") {
            jvm.run(&format!("JFR.configure stackdepth={STACK_DEPTH}"))?;
        }
        let command = format!(
            "JFR.start name={} settings={} filename={} duration={}s maxsize={} disk=true dumponexit=true path-to-gc-roots={}",
            self.name,
            folder.path_of(SETTINGS),
            folder.path_of(RECORDING),
            (length + OVERTIME).as_secs(),
            Self::MAX_BYTES,
            self.gc_roots
        );
        match jvm.run(&command)? {
            answer if answer.contains("Started recording") => Ok(Session { dumper, running: Some(self.name.clone()) }),
            answer => Err(jvm.failure(&command, &answer)),
        }
    }

    /// Writes what the JVM's running recordings hold, with one thread dump of ours.
    pub fn dump(&self, pid: u32, out: impl Write) -> Result<()> {
        let mut dumper = Dumper::attach(pid, &self.name, self.lock_owners)?;
        if !dumper.jvm.has_recorded()? || !dumper.jvm.run("JFR.check")?.contains("(running)") {
            return Err(Error::new(format!("process {pid} has no running recording; leave out --dump to make one")));
        }
        dumper.take()?;
        let command =
            format!("JFR.dump filename={} path-to-gc-roots={}", dumper.folder.path_of(RECORDING), self.gc_roots);
        let answer = dumper.jvm.run(&command)?;
        dumper.write(dumper.folder.take(RECORDING).map_err(|_| dumper.jvm.failure(&command, &answer))?, out)
    }

    /// For a second process. Once `outlive` returns, it takes away whatever the first has left in the JVM and beside it.
    pub fn tidy_up_after(&self, pid: u32, outlive: impl FnOnce()) -> Result<()> {
        let process = Process::find(pid)?;
        outlive();
        let Ok(_folder) = Folder::open(&process, &self.name) else { return Ok(()) };
        let jvm = Attached(process);
        if jvm.has_recorded()? {
            jvm.run(&format!("JFR.stop name={}", self.name))?;
        }
        Ok(())
    }
}

/// Dropping it ends the recording.
pub struct Session {
    dumper: Dumper,
    /// The recording's name, until it is stopped.
    running: Option<String>,
}

impl Session {
    /// Whether the process still runs.
    pub fn is_alive(&self) -> bool {
        self.dumper.jvm.is_alive()
    }

    /// It is put into the recording at the end.
    pub fn take_thread_dump(&mut self) -> Result<()> {
        self.dumper.take()
    }

    fn stop(&mut self) -> Result<String> {
        self.running.take().map_or(Ok(String::new()), |name| self.dumper.jvm.run(&format!("JFR.stop name={name}")))
    }

    /// Ends the recording, and writes it. A JVM that exited meanwhile has done the first.
    pub fn finish(mut self, out: impl Write) -> Result<()> {
        let answer = self.stop();
        let file = self.dumper.folder.take(RECORDING).ok().filter(|file| file.metadata().is_ok_and(|it| it.len() > 0));
        match file {
            Some(file) => self.dumper.write(file, out),
            None if !self.is_alive() => Err(Error::new(format!(
                "process {} was killed before it could write the recording",
                self.dumper.jvm.0.pid
            ))),
            None => Err(self.dumper.jvm.failure("JFR.stop", &answer?)),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}
