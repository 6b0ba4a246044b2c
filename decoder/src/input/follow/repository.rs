//! Finds the folder that a process records into, and tells whether that process still runs.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{SILENCE_OF_THE_DEAD, flushed_header};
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

/// Looks for a repository that is being written, and passes over those that killed processes have left.
#[derive(Default)]
pub(super) struct Search {
    /// When each repository had last been written to, at the first look. `None` before that.
    at_first: Option<BTreeMap<PathBuf, Option<SystemTime>>>,
}

impl Search {
    /// The repository that `folder` is or holds; `None` if there is none yet.
    pub(super) fn look_in(&mut self, folder: &Path) -> Result<Option<Repository>> {
        let itself = Repository::at(folder.canonicalize()?);
        if !matches!(itself.writer, Writer::Unknown) {
            return itself.checked().map(Some);
        }
        let within = sorted_entries(folder)?.into_iter().map(Repository::at);
        let mut within =
            Vec::from_iter(within.filter(|it| !matches!(it.writer, Writer::Unknown) && it.folder.is_dir()));
        let at_first =
            self.at_first.get_or_insert_with(|| within.iter().map(|it| (it.folder.clone(), it.last_write())).collect());
        // A process id proves nothing across containers, but a write does.
        let was_written = |it: &Repository| it.last_write() > at_first.get(&it.folder).copied().flatten();
        within.retain(|it| was_written(it) || (it.may_be_running() && !it.is_abandoned()));
        if let [.., _, last] = &within[..] {
            let (count, example) = (within.len(), last.folder.display());
            let cause = format!("{count} processes record into this folder; name one's own, such as {example}");
            return Err(Error::new(ErrorKind::NotARecording, cause));
        }
        let has_chunks = !recordings_in(folder)?.is_empty();
        within.pop().or(has_chunks.then_some(itself)).map(Repository::checked).transpose()
    }
}

impl Repository {
    /// A folder that has gone has none.
    fn files(&self) -> Vec<PathBuf> {
        recordings_in(&self.folder).unwrap_or_default()
    }

    fn last_write(&self) -> Option<SystemTime> {
        self.files().iter().filter_map(|file| file.metadata().ok()?.modified().ok()).max()
    }

    /// Whether a JVM has stopped flushing its open chunk. Its process id may be another's by now.
    fn is_abandoned(&self) -> bool {
        let is_open =
            |file: &PathBuf| File::open(file).is_ok_and(|it| flushed_header(&it).is_some_and(|it| it.state != 0));
        let silence = self.last_write().and_then(|time| time.elapsed().ok());
        matches!(self.writer, Writer::Jvm { .. })
            && silence.is_some_and(|silence| silence > SILENCE_OF_THE_DEAD)
            && self.files().iter().any(is_open)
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
        self.files().iter().try_for_each(|file| check_flushes(file)).map(|()| self)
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
