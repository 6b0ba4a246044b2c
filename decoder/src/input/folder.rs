//! A JVM's repository: a folder with one file for each chunk, named by its start time.

use std::fs;
use std::path::{Path, PathBuf};

use super::container::is_named_as_recording;
use crate::error::{Error, ErrorKind, Result};

/// The chunk files, by name. The folder given to the JVM holds one such repository for each run.
pub(super) fn chunk_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let files = recordings_in(folder)?;
    if !files.is_empty() {
        return Ok(files);
    }
    let mut runs: Vec<_> = sorted_entries(folder)?
        .into_iter()
        .filter_map(|run| Some((recordings_in(&run).ok().filter(|files| !files.is_empty())?, run)))
        .collect();
    let cause = match &runs[..] {
        [] => "the folder holds no .jfr files".to_owned(),
        [_] => return Ok(runs.remove(0).0),
        [.., (_, last)] => {
            format!("the folder holds {} folders of recordings; name one, such as {}", runs.len(), last.display())
        }
    };
    Err(Error::new(ErrorKind::NotARecording, cause))
}

pub(super) fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Whether the files, by name, are `NAME_0.jfr`, `NAME_1.jfr` and so on: the pieces of one recording in its own order.
pub(super) fn are_pieces(files: &[PathBuf]) -> bool {
    let split = |file: &PathBuf| {
        let (stem, number) = file.file_name()?.to_str()?.strip_suffix(".jfr")?.rsplit_once('_')?;
        Some((stem.to_owned(), number.parse::<usize>().ok()?))
    };
    let Some((stem, _)) = files.first().and_then(split) else { return false };
    files.iter().enumerate().all(|(number, file)| split(file) == Some((stem.clone(), number)))
}

/// Whether `path` is a folder whose files are neither the pieces of one recording nor a repository's chunks, which are
/// named by a time or a number.
pub fn holds_several_recordings(path: &Path) -> bool {
    let is_of_a_repository = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.split('.').next().is_some_and(|stem| stem.chars().all(|c| c.is_ascii_digit() || c == '_'))
    };
    let files = path.is_dir().then(|| chunk_files(path).ok()).flatten().unwrap_or_default();
    files.len() > 1 && !are_pieces(&files) && !files.iter().all(is_of_a_repository)
}

/// JDK 8 to 13 write a chunk under this ending, and rename it once it is finished.
pub(super) fn is_open_chunk(name: &str) -> bool {
    name.to_lowercase().ends_with(".part")
}

/// Whether a folder that is read as a recording has a file of this name among its chunks.
pub fn is_chunk_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_named_as_recording(&name) || (is_open_chunk(&name) && !name.starts_with('.'))
}

pub(super) fn recordings_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = sorted_entries(folder)?;
    paths.retain(|path| is_chunk_file(path) && path.is_file());
    // An empty file reserves the name that the open chunk will get.
    let is_open = |path: &PathBuf| is_open_chunk(&path.to_string_lossy());
    if paths.iter().any(is_open) {
        paths.retain(|path| is_open(path) || !path.metadata().is_ok_and(|file| file.len() == 0));
    }
    Ok(paths)
}
