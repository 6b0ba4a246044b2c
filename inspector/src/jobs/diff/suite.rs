//! Compares files and folders, which may hold the runs of several benchmarks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::layout::{ALL_BENCHMARKS, Sides};
use super::report::Benchmark;
use super::verdict::Doubt;
use super::{Comparison, Diff, Finding, Harness, OPERATION, Verdict};
use crate::error::{Error, Result};
use crate::select::Input;
use crate::text::spell;

/// One side of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Before the change.
    Base,
    /// After it.
    Head,
}

type Open<'a> = &'a mut dyn FnMut(Side, &Path) -> Result<Input>;

impl Diff {
    /// Compares files and folders, as `jfrkit diff` does. Each recording in a folder is a run, but the chunks of one
    /// process are one. Runs that have different relative paths, and the same on both sides, are judged as benchmarks of
    /// their own. The results of JMH and criterion are read where they lie beside the recordings, or are named.
    ///
    /// `open` makes the input of a path, and can give it a filter. The inputs come back with their losses.
    ///
    /// ```
    /// # let [before, after] = ["base", "regex"].map(|case| jfrkit_fixtures::recording(&format!("catalog-{case}.jfr.gz")));
    /// let (report, _) = jfrkit::diff::Diff::new().compare_paths(&[before], &[after], |_, path| Ok(jfrkit::Input::open(path)))?;
    /// assert!(report.fails());
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn compare_paths(
        &self,
        base: &[impl AsRef<Path>],
        head: &[impl AsRef<Path>],
        open: impl FnMut(Side, &Path) -> Result<Input>,
    ) -> Result<(Comparison, Vec<Input>)> {
        self.compare_confined(base, head, |_| true, open)
    }

    /// As [`compare_paths`](Self::compare_paths), but results that lie beside a path are read only if `may_read` agrees.
    #[doc(hidden)]
    pub fn compare_confined(
        &self,
        base: &[impl AsRef<Path>],
        head: &[impl AsRef<Path>],
        may_read: impl Fn(&Path) -> bool,
        mut open: impl FnMut(Side, &Path) -> Result<Input>,
    ) -> Result<(Comparison, Vec<Input>)> {
        let paths = [Vec::from_iter(base.iter().map(AsRef::as_ref)), Vec::from_iter(head.iter().map(AsRef::as_ref))];
        let (all, left_out) = Sides::find(paths, &may_read)?;
        let (mut report, inputs) = match all.split(|run| &run.benchmark) {
            Some(benchmarks) => self.compare_benchmarks(benchmarks, &mut open)?,
            None => {
                // Files in one folder are runs, whatever they are called, unless they are plainly of different workloads.
                let whole = self.compare_one(&all, &mut open)?;
                let is_mixed = whole.0.doubts.contains(&Doubt::DifferentWorkloads) && !all.has_scores();
                match all.split(|run| &run.stem).filter(|_| is_mixed) {
                    Some(benchmarks) => self.compare_benchmarks(benchmarks, &mut open)?,
                    None => whole,
                }
            }
        };
        report.not_compared.extend(left_out);
        Ok((report, inputs))
    }

    fn compare_one(&self, sides: &Sides, open: Open<'_>) -> Result<(Comparison, Vec<Input>)> {
        let names = BTreeSet::from_iter(sides.scores.iter().flatten().map(|score| &score.name));
        if sides.scores.iter().any(|side| side.iter().any(|score| score.name != side[0].name)) {
            let names = spell::listed(&Vec::from_iter(names));
            return Err(Error::new(format!("no benchmark is on both sides; there are {names}")));
        }
        let scores = Some(&sides.scores).filter(|_| sides.has_scores());
        let mut inputs = Vec::new();
        let mut report = match scores {
            Some(scores) if !sides.has_runs() => self.judge_scores(scores),
            _ => {
                for (side, runs) in [Side::Base, Side::Head].into_iter().zip(&sides.runs) {
                    for run in runs {
                        let chunks = run.paths.iter().map(|path| open(side, path)).collect::<Result<Vec<_>>>()?;
                        inputs.extend(chunks.into_iter().reduce(Input::chain));
                    }
                }
                let forks = sides.runs.iter().flatten().map(|run| run.fork.as_ref()).collect::<Option<_>>();
                let harness = scores.zip(forks).map(|(scores, forks)| Harness { scores, forks });
                let (base, head) = inputs.split_at_mut(sides.runs[0].len());
                self.compare_runs(base, head, harness.as_ref())?
            }
        };
        if report.per.as_deref() != Some(OPERATION) && self.expects_same_work() {
            let files =
                BTreeSet::from_iter(sides.scores.iter().flatten().map(|score| score.file.display().to_string()));
            report
                .not_compared
                .extend(files.iter().map(|file| format!("{file}, since not every run has such results")));
        }
        Ok((report, inputs))
    }

    fn compare_benchmarks(
        &self,
        mut benchmarks: BTreeMap<String, Sides>,
        open: Open<'_>,
    ) -> Result<(Comparison, Vec<Input>)> {
        let unpaired = benchmarks.extract_if(.., |_, sides| !sides.has_runs() && !sides.has_scores());
        let unpaired = Vec::from_iter(unpaired.map(|(name, sides)| (name, [0, 1].map(|side| sides.is_on(side)))));
        let together = benchmarks.remove(ALL_BENCHMARKS);
        let each = self.with_part_of_significance(1.0 / benchmarks.len() as f64);
        let (mut judged, mut inputs) = (Vec::new(), Vec::new());
        for (name, sides) in benchmarks {
            let (report, read) = each.compare_one(&sides, open)?;
            judged.push(Benchmark::new(name, report));
            inputs.extend(read);
        }
        // Its shares cannot decide anything, but they show where a score's rise is.
        if let Some(sides) = together.filter(|_| judged.iter().any(|it| it.report.verdict == Verdict::Regression)) {
            let (mut report, read) = self.clone().shares().compare_one(&sides, open)?;
            report.findings.retain(Finding::is_worse);
            judged.extend(report.fails().then(|| Benchmark::new(ALL_BENCHMARKS.to_owned(), report)));
            inputs.extend(read);
        }
        let mut report = Comparison::join(judged, unpaired)?;
        report.decide();
        Ok((report, inputs))
    }
}
