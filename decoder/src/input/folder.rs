//! A JVM's repository: a folder with one file for each chunk, named by its start time.

use std::fs;
use std::path::{Path, PathBuf};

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

fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn recordings_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = sorted_entries(folder)?;
    paths.retain(|path| is_recording_file(path));
    Ok(paths)
}

/// Whether a file in a folder is taken for a recording.
pub fn is_recording_file(path: &Path) -> bool {
    // JDK 8 and 11 call the open chunk `.part`. Names that start with a dot are side files, as macOS leaves.
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let endings = [".jfr", ".part", ".jfr.gz", ".jfr.zip", ".jfr.lz4", ".jfr.zst"];
    !name.starts_with('.') && endings.iter().any(|ending| name.ends_with(ending)) && path.is_file()
}
