//! Which benchmark each run belongs to, and which of a harness's results it is the recording of.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::scores::{Fork, Score};
use super::walk::{Found, is_same_file, stem};
use crate::error::Result;

/// With a number after it, or none, such a name tells runs apart and not benchmarks.
const RUN_WORDS: [&str; 13] =
    ["", "attempt", "fork", "iter", "iteration", "pid", "r", "rep", "repeat", "round", "run", "trial", "try"];
/// The name of recordings that each hold several benchmarks with scores.
pub(super) const ALL_BENCHMARKS: &str = "all benchmarks";

/// What one process recorded.
#[derive(Clone, Debug)]
pub(super) struct RunFiles {
    /// One file or repository folder, or several chunks.
    pub(super) paths: Vec<PathBuf>,
    /// The name of its score or else the folders between it and all of its side, without those that only number runs.
    pub(super) benchmark: String,
    /// The file's name without its number and extension.
    pub(super) stem: String,
    pub(super) fork: Option<Fork>,
}

/// What each side has of one benchmark.
#[derive(Clone, Default)]
pub(super) struct Sides {
    pub(super) runs: [Vec<RunFiles>; 2],
    pub(super) scores: [Vec<Score>; 2],
}

impl Sides {
    pub(super) fn is_on(&self, side: usize) -> bool {
        !self.runs[side].is_empty() || !self.scores[side].is_empty()
    }

    pub(super) fn has_scores(&self) -> bool {
        self.scores.iter().all(|side| !side.is_empty())
    }

    pub(super) fn has_runs(&self) -> bool {
        self.runs.iter().all(|side| !side.is_empty())
    }

    /// All that the paths hold, and what is left out of it.
    pub(super) fn find(paths: [Vec<&Path>; 2], may_read: &dyn Fn(&Path) -> bool) -> Result<(Self, Vec<String>)> {
        let mut found = [Found::in_paths(&paths[0], may_read)?, Found::in_paths(&paths[1], may_read)?];
        // Results that both sides share can be only one side's.
        let files = found.each_ref().map(|side| BTreeSet::from_iter(side.scores.iter().map(|it| it.file.clone())));
        for (side, others) in found.iter_mut().zip(files.iter().rev()).filter(|_| paths[0] != paths[1]) {
            side.scores.retain(|score| !others.iter().any(|other| is_same_file(other, &score.file)));
        }
        let roots = paths.each_ref().map(|paths| root_of(paths));
        // Folders tell scores of one name apart only if both sides are divided alike.
        let folders =
            [0, 1].map(|at| BTreeSet::from_iter(found[at].scores.iter().map(|it| between(&it.folder, roots[at]))));
        let goes_by_folder = folders.iter().all(|it| it.len() > 1)
            && (folders[0].is_subset(&folders[1]) || folders[1].is_subset(&folders[0]));

        let (mut all, mut left_out) = (Self::default(), Vec::new());
        for (side, Found { runs, mut scores, left_out: own, .. }) in found.into_iter().enumerate() {
            let mut runs = Vec::from_iter(runs.into_iter().map(|paths| RunFiles::new(paths, roots[side])));
            runs.sort_by_key(|run| in_natural_order(&run.paths[0]));
            scores.sort_by_key(|score| in_natural_order(&score.file));
            let name = |score: &Score| match between(&score.folder, roots[side]) {
                folder if goes_by_folder && !folder.is_empty() => format!("{folder}/{}", score.name),
                _ => score.name.clone(),
            };
            tie(&mut runs, &scores, name);
            all.scores[side] = scores.iter().map(|score| Score { name: name(score), ..score.clone() }).collect();
            all.runs[side] = runs;
            left_out.extend(own);
        }
        Ok((all, left_out))
    }

    /// By the name of a score, or that which `key` gives a run. `None` unless that makes several benchmarks, of which
    /// both sides have at least one.
    pub(super) fn split(&self, key: fn(&RunFiles) -> &String) -> Option<BTreeMap<String, Self>> {
        let mut split = BTreeMap::<_, Self>::new();
        for side in 0..2 {
            self.runs[side]
                .iter()
                .for_each(|run| split.entry(key(run).clone()).or_default().runs[side].push(run.clone()));
            for score in &self.scores[side] {
                split.entry(score.name.clone()).or_default().scores[side].push(score.clone());
            }
        }
        let is_paired = split.values().any(|sides| sides.is_on(0) && sides.is_on(1));
        (split.len() > 1 && is_paired).then_some(split)
    }
}

impl RunFiles {
    fn new(paths: Vec<PathBuf>, root: &Path) -> Self {
        let (folder, stem) = match (&*paths[0], paths.len()) {
            (repository, _) if repository.is_dir() => (repository, String::new()),
            (file, 1) => (file.parent().unwrap_or(root), without_number(&stem(file)).to_owned()),
            (chunk, _) => (chunk.parent().unwrap_or(root), String::new()),
        };
        Self { benchmark: between(folder, root), stem, paths, fork: None }
    }
}

/// Gives each run the name and the fork of the nearest score that can be its own.
fn tie(runs: &mut [RunFiles], scores: &[Score], name: impl Fn(&Score) -> String) {
    let mut groups = BTreeMap::<(&Path, &str), Vec<&mut RunFiles>>::new();
    for run in runs {
        let path = &run.paths[0];
        let above = scores.iter().filter(|score| path.starts_with(&score.folder));
        let Some(folder) = above.map(|score| &*score.folder).max_by_key(|folder| folder.iter().count()) else {
            continue;
        };
        let near = Vec::from_iter(scores.iter().filter(|score| score.folder == folder));
        let named = near.iter().find(|score| path.ancestors().any(|part| score.is_named_by(part)));
        match named.or(near.first().filter(|first| near.iter().all(|score| score.name == first.name))) {
            Some(score) => groups.entry((folder, &score.name)).or_default().push(run),
            None => run.benchmark = ALL_BENCHMARKS.to_owned(),
        }
    }
    for ((folder, benchmark), runs) in groups {
        let own = Vec::from_iter(scores.iter().filter(|score| score.folder == folder && score.name == benchmark));
        // JMH's profiler keeps only the last fork's recording, and forks that only warm up come first.
        let kept = |score: &Score| if runs.len() == own.len() { 1 } else { score.forks.len() };
        let forks = own.iter().flat_map(|score| &score.forks[score.forks.len() - kept(score)..]);
        let forks = Vec::from_iter(forks);
        for (run, &fork) in runs.into_iter().rev().zip(forks.iter().rev().cycle()) {
            (run.benchmark, run.fork) = (name(own[0]), Some(fork.clone()));
        }
    }
}

/// The folder that holds all of `paths`.
fn root_of<'p>(paths: &[&'p Path]) -> &'p Path {
    let folders =
        Vec::from_iter(paths.iter().map(|&path| if path.is_dir() { path } else { path.parent().unwrap_or(path) }));
    let is_above_all = |folder: &&Path| folders.iter().all(|path| path.starts_with(folder));
    folders.first().and_then(|first| first.ancestors().find(is_above_all)).unwrap_or(Path::new(""))
}

/// The folders from `root` down to `folder`, without those that only number runs.
fn between(folder: &Path, root: &Path) -> String {
    let names = folder.strip_prefix(root).into_iter().flat_map(Path::components).filter_map(|part| match part {
        Component::Normal(name) => Some(name.to_string_lossy()),
        _ => None,
    });
    Vec::from_iter(names.filter(|name| !RUN_WORDS.contains(&&*without_number(name).to_lowercase()))).join("/")
}

/// So that `fork-10` comes after `fork-9`.
fn in_natural_order(path: &Path) -> Vec<(String, usize, String)> {
    let key = |name: String| (without_number(&name).to_owned(), name.len(), name);
    path.iter().map(|name| key(stem(Path::new(name)).trim_end_matches(".json").to_owned())).collect()
}

fn without_number(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || "-_. ".contains(c))
}
