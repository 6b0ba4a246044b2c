//! Finds the folder that a process records into, and tells whether that process still runs.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};
use crate::input::folder::{is_open_chunk, recordings_in, sorted_entries};

/// A JVM's repository is named by a date, a time and the process id, as in `2026_03_01_12_00_00_4711`.
const NUMBERS_BEFORE_THE_PID: usize = 6;

pub(super) struct Repository {
    pub(super) folder: PathBuf,
    writer: Writer,
}

enum Writer {
    Jvm {
        pid: i32,
    },
    /// jfrkit's, whose folder is `app.jfr.chunks` or `app.jfr.chunks.2`. It holds a lock on that while it runs.
    Recorder {
        file_name: String,
    },
    Unknown,
}

impl Repository {
    /// The repository that `folder` is or holds; `None` if there is none yet.
    pub(super) fn find(folder: &Path) -> Result<Option<Self>> {
        let itself = Self::at(folder.canonicalize()?);
        if !matches!(itself.writer, Writer::Unknown) {
            return itself.checked().map(Some);
        }
        let within = sorted_entries(folder)?.into_iter().map(Self::at);
        let within = within.filter(|it| !matches!(it.writer, Writer::Unknown) && it.folder.is_dir());
        let (mut running, mut ended): (Vec<_>, Vec<_>) = within.partition(Self::may_be_running);
        if let [.., _, last] = &running[..] {
            let (count, example) = (running.len(), last.folder.display());
            let cause = format!("{count} processes record into this folder; name one's own, such as {example}");
            return Err(Error::new(ErrorKind::NotARecording, cause));
        }
        let has_chunks = !recordings_in(folder)?.is_empty();
        running.pop().or(ended.pop()).or(has_chunks.then_some(itself)).map(Self::checked).transpose()
    }

    fn at(folder: PathBuf) -> Self {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let numbers = name.split('_').map(|part| part.parse().ok()).collect::<Option<Vec<i32>>>().unwrap_or_default();
        let is_number = |ending: &str| ending.strip_prefix('.').is_some_and(|digits| digits.parse::<u32>().is_ok());
        let writer = match (numbers.get(NUMBERS_BEFORE_THE_PID), name.rsplit_once(".chunks")) {
            (Some(&pid), _) => Writer::Jvm { pid },
            (_, Some((file, ending))) if ending.is_empty() || is_number(ending) => {
                Writer::Recorder { file_name: file.to_owned() }
            }
            _ => Writer::Unknown,
        };
        Self { folder, writer }
    }

    fn checked(self) -> Result<Self> {
        recordings_in(&self.folder)?.iter().try_for_each(|file| check_flushes(file)).map(|()| self)
    }

    /// A JVM in a container has a process id that means nothing here, so this alone proves little either way.
    pub(super) fn may_be_running(&self) -> bool {
        match self.writer {
            Writer::Jvm { pid } => may_exist(pid),
            Writer::Recorder { .. } => !File::open(&self.folder).is_ok_and(|folder| folder.try_lock_shared().is_ok()),
            Writer::Unknown => true,
        }
    }

    /// Where our recorder joins its chunks when it stops, unless it was told to keep them elsewhere.
    pub(super) fn destination(&self) -> Option<PathBuf> {
        let Writer::Recorder { file_name } = &self.writer else { return None };
        Some(self.folder.with_file_name(file_name)).filter(|file| file.is_file())
    }
}

/// Fails for the open chunk of a JVM that makes no flushes.
pub(super) fn check_flushes(file: &Path) -> Result<()> {
    let cause =
        "JDK 8 to 13 make a chunk readable only when they close it, so it takes JDK 14 or later to follow a JVM";
    if is_open_chunk(&file.to_string_lossy()) { Err(Error::new(ErrorKind::Unsupported, cause)) } else { Ok(()) }
}

#[cfg(unix)]
fn may_exist(pid: i32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    // A process that has ended keeps its id until its parent has asked how.
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let has_ended = status.lines().any(|line| line.starts_with("State:") && line.contains("zombie"));
    !has_ended && Pid::from_raw(pid).is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn may_exist(_: i32) -> bool {
    true
}
