//! From files and folders, as people keep them, to runs and the benchmarks that those belong to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use jfrkit_decoder::Recording;
use jfrkit_decoder::raw::is_chunk_file;
use jfrkit_format_spec::wire::Header;

use crate::error::{Error, Result};
use crate::jvm::clock;

/// With a number after it, or none, such a name tells runs apart and not benchmarks.
const RUN_WORDS: [&str; 13] =
    ["", "attempt", "fork", "iter", "iteration", "pid", "r", "rep", "repeat", "round", "run", "trial", "try"];

/// What one process recorded.
#[derive(Clone, Debug)]
pub(super) struct RunFiles {
    /// One file or repository folder, or several chunks.
    pub(super) paths: Vec<PathBuf>,
    /// The folders between it and all of its side, without those that only number runs.
    pub(super) folder: String,
    /// The file's name without its number and extension.
    pub(super) stem: String,
}

/// The runs of one side.
pub(super) fn runs_of(paths: &[impl AsRef<Path>]) -> Result<Vec<RunFiles>> {
    let (mut runs, mut named) = (Vec::new(), Vec::new());
    for path in paths.iter().map(AsRef::as_ref) {
        let before = runs.len();
        if path.is_dir() {
            add_folder(path, &mut runs)?;
        }
        // An empty folder is left for the reader to refuse.
        runs.extend((runs.len() == before).then(|| vec![path.to_owned()]));
        named.push(if path.is_dir() { path } else { path.parent().unwrap_or(path) });
    }
    let mut seen = BTreeSet::new();
    if let Some(again) = runs.iter().flatten().find(|path| path.canonicalize().is_ok_and(|path| !seen.insert(path))) {
        return Err(Error::in_file(again, "is named twice on one side, which would pass for two runs that agree"));
    }
    let is_above_all = |folder: &&Path| named.iter().all(|path| path.starts_with(folder));
    let root = named.first().and_then(|first| first.ancestors().find(is_above_all)).unwrap_or(Path::new(""));
    Ok(runs.into_iter().map(|paths| RunFiles::new(paths, root)).collect())
}

impl RunFiles {
    fn new(paths: Vec<PathBuf>, root: &Path) -> Self {
        let (folder, stem) = match (&*paths[0], paths.len()) {
            (repository, _) if repository.is_dir() => (repository, ""),
            (file, 1) => {
                (file.parent().unwrap_or(root), file.file_name().and_then(|it| it.to_str()).unwrap_or_default())
            }
            (chunk, _) => (chunk.parent().unwrap_or(root), ""),
        };
        let names = folder.strip_prefix(root).unwrap_or(folder).components().filter_map(|part| match part {
            Component::Normal(name) => Some(name.to_string_lossy()),
            _ => None,
        });
        let names = names.filter(|name| !RUN_WORDS.contains(&&*without_number(name).to_lowercase()));
        let stem = without_number(stem.rsplit_once(".jfr").map_or(stem, |(stem, _)| stem)).to_owned();
        Self { folder: Vec::from_iter(names).join("/"), stem, paths }
    }
}

fn without_number(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || "-_. ".contains(c))
}

/// Links to folders are not followed, so this ends.
fn add_folder(folder: &Path, runs: &mut Vec<Vec<PathBuf>>) -> Result<()> {
    let entries = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let entries: BTreeSet<PathBuf> = entries.map_err(|error| Error::io(folder, error))?;
    let files = Vec::from_iter(entries.iter().filter(|path| is_chunk_file(path) && path.is_file()));
    match &files[..] {
        [] => {}
        [file] => runs.push(vec![file.to_path_buf()]),
        _ => runs.extend(by_process(folder, &files)),
    }
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('.'));
    let mut inner = entries.iter().filter(|path| path.is_dir() && !path.is_symlink() && !is_hidden(path));
    inner.try_for_each(|inner| add_folder(inner, runs))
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

/// The runs of the base and the head, by the name that `key` gives them. `None` unless that makes several benchmarks,
/// of which both sides have at least one.
pub(super) fn pair(
    sides: &[Vec<RunFiles>; 2],
    key: impl Fn(&RunFiles) -> String,
) -> Option<BTreeMap<String, [Vec<RunFiles>; 2]>> {
    let mut pairs = BTreeMap::<_, [Vec<RunFiles>; 2]>::new();
    for (side, runs) in sides.iter().enumerate() {
        runs.iter().for_each(|run| pairs.entry(key(run)).or_default()[side].push(run.clone()));
    }
    let is_paired = pairs.values().any(|sides| sides.iter().all(|runs| !runs.is_empty()));
    (pairs.len() > 1 && is_paired).then_some(pairs)
}
