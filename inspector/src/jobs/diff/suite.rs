//! Compares files and folders, which may hold the runs of several benchmarks.

use std::collections::BTreeMap;
use std::path::Path;

use super::layout::{self, RunFiles};
use super::report::Benchmark;
use super::verdict::Doubt;
use super::{Comparison, Diff, Finding, Verdict};
use crate::error::{Error, Result};
use crate::jvm::stacks::Stacks;
use crate::select::{Input, Selected};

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
    /// their own.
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
        mut open: impl FnMut(Side, &Path) -> Result<Input>,
    ) -> Result<(Comparison, Vec<Input>)> {
        let sides = [layout::runs_of(base)?, layout::runs_of(head)?];
        let mut benchmarks = layout::pair(&sides, |run| run.folder.clone());
        if benchmarks.is_none() {
            // Files in one folder are runs, whatever they are called, unless they are plainly of different workloads.
            let (report, inputs) = self.compare_runs(&sides, &mut open)?;
            let is_mixed = report.doubts.contains(&Doubt::DifferentWorkloads);
            benchmarks = layout::pair(&sides, |run| run.stem.clone()).filter(|_| is_mixed);
            if benchmarks.is_none() {
                return Ok((report, inputs));
            }
        }
        self.compare_benchmarks(benchmarks.unwrap_or_default(), &mut open)
    }

    fn compare_runs(&self, [base, head]: &[Vec<RunFiles>; 2], open: Open<'_>) -> Result<(Comparison, Vec<Input>)> {
        let mut inputs = Vec::new();
        for (side, run) in base.iter().map(|run| (Side::Base, run)).chain(head.iter().map(|run| (Side::Head, run))) {
            let chunks = run.paths.iter().map(|path| open(side, path)).collect::<Result<Vec<_>>>()?;
            inputs.extend(chunks.into_iter().reduce(Input::chain));
        }
        let (base, head) = inputs.split_at_mut(base.len());
        Ok((self.compare(base, head)?, inputs))
    }

    fn compare_benchmarks(
        &self,
        mut benchmarks: BTreeMap<String, [Vec<RunFiles>; 2]>,
        open: Open<'_>,
    ) -> Result<(Comparison, Vec<Input>)> {
        let unpaired = Vec::from_iter(benchmarks.extract_if(.., |_, sides| sides.iter().any(Vec::is_empty)));
        let each = self.with_part_of_significance(1.0 / benchmarks.len() as f64);
        let label = |name: &str| if name.is_empty() { ".".to_owned() } else { name.to_owned() };
        let (mut judged, mut inputs) = (Vec::new(), Vec::new());
        for (name, sides) in &benchmarks {
            let (mut report, read) = each.compare_runs(sides, open)?;
            if report.verdict == Verdict::Pass {
                // A suite can have hundreds, and nobody opens the graphs of those that pass.
                (report.pictures, report.stacks) = (Vec::new(), Stacks::default());
            }
            judged.push(Benchmark { name: label(name), report });
            inputs.extend(read);
        }
        let mut report = join(judged).ok_or_else(|| Error::new("no benchmark has runs on both sides"))?;
        for (name, [_, head]) in unpaired {
            let (name, side) = (label(&name), if head.is_empty() { "base" } else { "head" });
            report.warnings.push(format!("{name}: only the {side} has it, so it is not judged"));
            // It may be missing because it crashed.
            if head.is_empty() {
                report.doubt(Doubt::InBenchmark(name, Box::new(Doubt::NoHeadRuns)));
            }
        }
        report.decide();
        Ok((report, inputs))
    }
}

fn join(benchmarks: Vec<Benchmark>) -> Option<Comparison> {
    let first = &benchmarks.first()?.report;
    let mut all = Comparison::new(0, 0, first.fail_on_inconclusive, first.application.clone());
    (all.per, all.shares) = (first.per.clone(), benchmarks.iter().all(|it| it.report.shares));
    all.selected = first.selected.each_ref().map(Selected::without_names);
    let is_common = |warning: &String| benchmarks.iter().all(|it| it.report.warnings.contains(warning));
    all.warnings.extend(first.warnings.iter().filter(|warning| is_common(warning)).cloned());
    for Benchmark { name, report } in &benchmarks {
        let named = |finding: &Finding| Finding { benchmark: Some(name.clone()), ..finding.clone() };
        all.base_runs += report.base_runs;
        all.head_runs += report.head_runs;
        all.findings.extend(report.findings.iter().map(named));
        all.suspects.extend(report.suspects.iter().map(named));
        all.doubts.extend(report.doubts.iter().map(|doubt| Doubt::InBenchmark(name.clone(), Box::new(doubt.clone()))));
        let own = report.warnings.iter().filter(|warning| !is_common(warning));
        all.warnings.extend(own.map(|warning| format!("{name}: {warning}")));
    }
    Some(Comparison { benchmarks, ..all })
}
