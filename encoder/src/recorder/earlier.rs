//! What earlier runs have left: a file at the recording's path, and the repositories of those that were killed.
//!
//! It may be the evidence of a crash, so it is kept out of this run's way, and removed only once there is too much.

use std::cmp::Reverse;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::builder::{NO_LIMIT, Options, PROCESS_ID};
use super::files::{behind_links, is_special, with_suffix};
use crate::error::{Error, Result};

const REPOSITORY: &str = ".chunks";
/// The files in it are `app.jfr.1` and so on. Their names do not end in `.jfr`, so no search for recordings finds them.
const SET_ASIDE: &str = ".earlier";

const MAX_RUNS: usize = 32;
/// Earlier runs may take this many times the size limit: room for the newest and the largest.
const LIMITS_OF_ROOM: u64 = 2;
/// Where a folder cannot be locked, one that has changed within this time may be in use.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);

/// Splits `app.jfr.chunks.2` into `app.jfr.chunks` and 2. A name without a number is the first.
fn split_number(name: &str) -> (&str, u64) {
    name.rsplit_once('.').and_then(|(stem, digits)| Some((stem, digits.parse().ok()?))).unwrap_or((name, 1))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// What lies beside `first` and has a name that `is_wanted` but for its number, in the order of the numbers.
fn numbered_like(first: &Path, is_wanted: impl Fn(&str) -> bool) -> Vec<(u64, PathBuf)> {
    let entries = first.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
    let mut found = Vec::from_iter(entries.filter_map(|entry| {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        let (stem, number) = split_number(&name);
        is_wanted(stem).then(|| (number, entry.path()))
    }));
    found.sort();
    found
}

fn numbered(first: &Path) -> Vec<(u64, PathBuf)> {
    let name = name_of(first);
    numbered_like(first, |stem| stem == name)
}

/// Numbers that have become free are not used again, so the highest is the latest.
fn next_number(first: &Path) -> u64 {
    numbered(first).last().map_or(1, |(number, _)| number.saturating_add(1))
}

/// The path, without its number, that `file` gets when it is set aside.
fn aside(file: &Path) -> PathBuf {
    with_suffix(file, SET_ASIDE).join(file.file_name().unwrap_or_default())
}

fn first_repository(destination: &Path, options: &Options) -> PathBuf {
    let folder = options.repository.clone().or_else(|| is_special(destination).then(std::env::temp_dir));
    let beside = folder.map(|folder| folder.join(destination.file_name().unwrap_or_default()));
    with_suffix(beside.as_deref().unwrap_or(destination), REPOSITORY)
}

/// Makes `NAME.chunks`, or `NAME.chunks.2` and so on if an earlier run has left one.
pub(super) fn create_repository(destination: &Path, options: &Options) -> Result<PathBuf> {
    let failed = Error::writing(destination);
    let (Some(parent), Some(_), false) = (destination.parent(), destination.file_name(), destination.is_dir()) else {
        return Err(failed(io::ErrorKind::IsADirectory.into()));
    };
    parent.metadata().map_err(failed)?;
    let first = first_repository(destination, options);
    let mut number = next_number(&first);
    loop {
        let path = if number == 1 { first.clone() } else { with_suffix(&first, &format!(".{number}")) };
        match fs::create_dir(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number = number.wrapping_add(1),
            created => return created.map(|()| path.clone()).map_err(Error::writing(&path)),
        }
    }
}

pub(super) fn last_set_aside(file: &Path) -> Option<PathBuf> {
    numbered(&aside(file)).pop().map(|(_, path)| path)
}

/// Afterwards no reader can take an earlier run's file for this run's, however this one ends.
pub(super) fn make_way(destination: &Path, options: &Options) -> Result<()> {
    let file = behind_links(destination);
    if file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0) {
        let new_path = with_suffix(&aside(&file), &format!(".{}", next_number(&aside(&file))));
        match fs::create_dir_all(with_suffix(&file, SET_ASIDE)).and_then(|()| fs::rename(&file, &new_path)) {
            // Another process that was starting has moved it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            moved => moved.map_err(|error| {
                Error::io(format_args!("move the earlier {} to {}", file.display(), new_path.display()), error)
            })?,
        }
    }
    if options.max_size() != NO_LIMIT {
        let paths = numbered(&aside(&file)).into_iter().chain(abandoned_repositories(destination, options));
        let runs = paths.filter_map(|(number, path)| Run::at(path, number)).collect();
        for Run { path, .. } in surplus(runs, options.max_size().saturating_mul(LIMITS_OF_ROOM)) {
            // What cannot be removed does this run no harm.
            let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
    }
    Ok(())
}

fn abandoned_repositories(destination: &Path, options: &Options) -> Vec<(u64, PathBuf)> {
    let first = first_repository(destination, options);
    let mut found = match options.name_pattern.as_deref().and_then(|pattern| pattern.split_once(PROCESS_ID)) {
        None => numbered(&first),
        Some((before, after)) => numbered_like(&first, |stem| {
            let id = stem.strip_suffix(REPOSITORY).and_then(|name| name.strip_prefix(before)?.strip_suffix(after));
            id.is_some_and(|id| id.parse::<u32>().is_ok())
        }),
    };
    found.retain(|(_, path)| path.is_dir() && !is_in_use(path));
    found
}

/// A recorder holds a lock on its repository.
fn is_in_use(repository: &Path) -> bool {
    match File::open(repository).map_err(TryLockError::Error).and_then(|folder| folder.try_lock_shared()) {
        Ok(()) => false,
        Err(TryLockError::WouldBlock) => true,
        Err(TryLockError::Error(_)) => {
            let silence = repository.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
            silence.is_none_or(|silence| silence < LONGEST_SILENCE)
        }
    }
}

struct Run {
    path: PathBuf,
    /// When it was last written and, since file systems keep coarse times, its number.
    order: (SystemTime, u64),
    size: u64,
}

impl Run {
    fn at(path: PathBuf, number: u64) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let size = match path.read_dir() {
            Ok(files) => files.filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum(),
            Err(_) => metadata.len(),
        };
        Some(Self { path, order: (metadata.modified().ok()?, number), size })
    }
}

/// The newest run always stays. The largest comes next: in a crash loop it is the long run that crashed first.
fn surplus(mut runs: Vec<Run>, room: u64) -> Vec<Run> {
    runs.sort_by_key(|run| Reverse(run.order));
    if let Some(largest) = (1..runs.len()).min_by_key(|&position| Reverse(runs[position].size)) {
        runs[1..=largest].rotate_right(1);
    }
    let (mut count, mut size) = (0, 0);
    runs.retain(|run| {
        let stays = count == 0 || (count < MAX_RUNS && size + run.size <= room);
        if stays {
            (count, size) = (count + 1, size + run.size);
        }
        !stays
    });
    runs
}
