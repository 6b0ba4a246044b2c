//! Finds the recordings and the results of benchmarks in files and folders, as people keep them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jfrkit_decoder::Recording;
use jfrkit_decoder::raw::is_chunk_file;
use jfrkit_format_spec::wire::Header;

use super::scores::Score;
use crate::error::{Error, Result};
use crate::jvm::clock;

const ARCHIVES: [&str; 7] = [".tar", ".tar.gz", ".tar.lz4", ".tar.zst", ".tgz", ".tzst", ".zip"];

/// What the paths of one side hold.
#[derive(Default)]
pub(super) struct Found {
    /// For each run, one file or repository folder, or several chunks.
    pub(super) runs: Vec<Vec<PathBuf>>,
    pub(super) scores: Vec<Score>,
    /// What may have been meant as a run and is not read, with the reason.
    pub(super) left_out: Vec<String>,
    visited: BTreeSet<PathBuf>,
}

impl Found {
    pub(super) fn in_paths(paths: &[&Path], may_read: &dyn Fn(&Path) -> bool) -> Result<Self> {
        let mut found = Self::default();
        for &path in paths {
            let before = found.runs.len() + found.scores.len();
            if path.is_dir() {
                found.visited.clear();
                found.add_folder(path)?;
            } else if path.is_file() {
                found.scores.extend(Score::read(path)?);
            }
            // An empty folder is left for the reader to refuse.
            found.runs.extend((found.runs.len() + found.scores.len() == before).then(|| vec![path.to_owned()]));
        }
        let (mut seen, files) = (BTreeSet::new(), found.runs.iter().flatten());
        if let Some(again) = files.into_iter().find(|path| path.canonicalize().is_ok_and(|path| !seen.insert(path))) {
            return Err(Error::in_file(again, "is named twice on one side, which would pass for two runs that agree"));
        }
        paths.iter().try_for_each(|path| found.add_scores_beside(path, may_read))?;
        Ok(found)
    }

    /// Outside what was named, only results that bear its name count: `base.json` beside `base/` or `base.jfr`, and
    /// JMH's results beside the folder that it made for a benchmark.
    fn add_scores_beside(&mut self, path: &Path, may_read: &dyn Fn(&Path) -> bool) -> Result<()> {
        let namesake = path.with_file_name(format!("{}.json", stem(path)));
        let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let mut scores = if namesake.is_file() && may_read(&namesake) { Score::read(&namesake)? } else { Vec::new() };
        scores.iter_mut().for_each(|score| score.folder = path.to_owned());
        let is_jmhs =
            ["-Throughput", "-AverageTime", "-SampleTime", "-SingleShotTime"].map(|it| stem(folder).contains(it));
        if let Some(above) = folder.parent().filter(|_| is_jmhs.contains(&true)) {
            for file in entries(&Path::new(".").join(above))?.iter().filter(|file| file.is_file() && may_read(file)) {
                let own = Score::read(file)?.into_iter().filter(|score| score.is_named_by(folder));
                scores.extend(own.map(|score| Score { folder: folder.to_owned(), ..score }));
            }
        }
        for score in scores {
            if !self.scores.iter().any(|known| known.name == score.name && is_same_file(&known.file, &score.file)) {
                self.scores.push(score);
            }
        }
        Ok(())
    }

    fn leave_out(&mut self, path: &Path, reason: &str) {
        self.left_out.push(format!("{}, {reason}", path.display()));
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        if !self.visited.insert(folder.canonicalize().map_err(|error| Error::io(folder, error))?) {
            self.leave_out(folder, "a link to a folder that is read already");
            return Ok(());
        }
        let (mut folders, files): (Vec<_>, Vec<_>) = entries(folder)?.into_iter().partition(|path| path.is_dir());
        let (chunks, others): (Vec<_>, Vec<_>) = files.iter().partition(|path| is_chunk_file(path) && path.is_file());
        match &chunks[..] {
            [] => {}
            [file] => self.runs.push(vec![file.to_path_buf()]),
            _ => self.runs.extend(by_process(folder, &chunks)),
        }
        for file in others.into_iter().filter(|file| !is_hidden(file)) {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            match () {
                _ if !file.exists() => self.leave_out(file, "a link to nothing"),
                _ if !file.is_file() => {}
                _ if name.ends_with(".json") => self.scores.extend(Score::read(file)?),
                _ if !ARCHIVES.iter().any(|ending| name.ends_with(ending)) => {
                    let is_copy = name.contains(".jfr") && ends(file).is_some();
                    is_copy.then(|| self.leave_out(file, "whose name does not end as a recording's"));
                }
                _ if ends(file).is_some() => self.runs.push(vec![file.clone()]),
                _ => self.leave_out(file, "an archive without a readable recording"),
            }
        }
        // A folder goes by its own name, if it has a link beside it.
        folders.sort_by_key(|folder| folder.is_symlink());
        for inner in folders {
            if !is_hidden(&inner) {
                self.add_folder(&inner)?;
            } else if entries(&inner).is_ok_and(|files| files.iter().any(|file| is_chunk_file(file))) {
                self.leave_out(&inner, "a hidden folder");
            }
        }
        Ok(())
    }
}

pub(super) fn is_same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// A file's or folder's name, without the endings of a recording or an archive.
pub(super) fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = ARCHIVES.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    name.rsplit_once(".jfr").map_or(name, |(stem, _)| stem).to_owned()
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'))
}

fn entries(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    entries.map_err(|error| Error::io(folder, error))
}

/// The headers of a file's first and last chunks.
fn ends(file: &Path) -> Option<[Header; 2]> {
    let mut headers = Recording::open(file).ok()?.chunks().map_while(|chunk| Some(*chunk.ok()?.header()));
    let first = headers.next()?;
    Some([first, headers.last().unwrap_or(first)])
}

fn by_process(folder: &Path, files: &[&PathBuf]) -> Vec<Vec<PathBuf>> {
    let (mut readable, mut unreadable) = (Vec::new(), Vec::new());
    for &file in files {
        match ends(file) {
            Some(ends) => readable.push((ends, file.clone())),
            None => unreadable.push(vec![file.clone()]),
        }
    }
    readable.sort_by_key(|([first, _], _)| first.start_nanos);
    let mut processes = Vec::<(Header, Vec<PathBuf>)>::new();
    for ([first, last], file) in readable {
        match processes.iter_mut().find(|(latest, _)| clock::follows_at_once(latest, &first)) {
            Some((latest, files)) => {
                *latest = last;
                files.push(file);
            }
            None => processes.push((last, vec![file])),
        }
    }
    // A repository, whose reader knows what to make of an open or empty chunk.
    if processes.len() == 1 {
        return vec![vec![folder.to_owned()]];
    }
    let mut runs = Vec::from_iter(processes.into_iter().map(|(_, files)| files).chain(unreadable));
    runs.sort();
    runs
}
