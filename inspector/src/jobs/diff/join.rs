//! One report from those of several benchmarks or programs.

use std::sync::Arc;

use super::report::Benchmark;
use super::verdict::Doubt;
use super::{Comparison, Finding, Verdict};
use crate::error::{Error, Result};
use crate::select::Selected;

fn label(name: String) -> String {
    if name.is_empty() { ".".to_owned() } else { name }
}

impl Benchmark {
    pub(super) fn new(name: String, mut report: Comparison) -> Self {
        if report.verdict == Verdict::Pass {
            // A suite can have hundreds, and nobody opens the graphs of those that pass.
            (report.pictures, report.stacks) = (Vec::new(), Arc::default());
        }
        Self { name: label(name), report }
    }
}

impl Comparison {
    /// `unpaired` names those that cannot be judged, each with whether the base and the head have anything of it.
    pub(super) fn join(benchmarks: Vec<Benchmark>, unpaired: Vec<(String, [bool; 2])>) -> Result<Self> {
        let first = &benchmarks.first().ok_or_else(|| Error::new("no benchmark has runs on both sides"))?.report;
        let profiled = benchmarks.iter().map(|it| &it.report).find(|report| !report.sensitivity.is_empty());
        let mut all = Self::new(0, 0, first.fail_on_inconclusive, profiled.unwrap_or(first).application.clone());
        (all.per, all.shares) = (first.per.clone(), benchmarks.iter().all(|it| it.report.shares));
        all.selected = first.selected.each_ref().map(Selected::without_names);
        all.warnings = notes(&benchmarks, |report| &report.warnings);
        all.not_compared = notes(&benchmarks, |report| &report.not_compared);
        for Benchmark { name, mut report } in benchmarks {
            let within = |inner: Option<&String>| inner.map_or(name.clone(), |inner| format!("{name}: {inner}"));
            let named = |it: &Finding| Finding { benchmark: Some(within(it.benchmark.as_ref())), ..it.clone() };
            all.cut_short = [0, 1].map(|side| all.cut_short[side] || report.cut_short[side]);
            all.base_runs += report.base_runs;
            all.head_runs += report.head_runs;
            all.findings.extend(report.findings.iter().map(named));
            all.suspects.extend(report.suspects.iter().map(named));
            all.doubts.extend(report.doubts.iter().map(|it| Doubt::InBenchmark(name.clone(), Box::new(it.clone()))));
            let programs = std::mem::take(&mut report.benchmarks);
            match programs.is_empty() {
                true => all.benchmarks.push(Benchmark { name, report }),
                false => all
                    .benchmarks
                    .extend(programs.into_iter().map(|it| Benchmark { name: within(Some(&it.name)), ..it })),
            }
        }
        for (name, is_on) in unpaired {
            let (reason, doubt) = match is_on {
                [false, _] => ("only the head has it", None),
                // It may be missing because it crashed.
                [_, false] => ("only the base has it", Some(Doubt::NoHeadRuns)),
                _ => ("one side has only its score", Some(Doubt::NoOperations)),
            };
            let name = label(name);
            all.not_compared.push(format!("{name}, since {reason}"));
            all.doubts.extend(doubt.map(|doubt| Doubt::InBenchmark(name, Box::new(doubt))));
        }
        Ok(all)
    }
}

/// Those that all benchmarks have, and then the others, each after its benchmark's name.
fn notes(benchmarks: &[Benchmark], of: fn(&Comparison) -> &Vec<String>) -> Vec<String> {
    let is_common = |note: &&String| benchmarks.iter().all(|it| of(&it.report).contains(note));
    let common = benchmarks.iter().take(1).flat_map(|first| of(&first.report)).filter(is_common).cloned();
    let own = benchmarks.iter().flat_map(|Benchmark { name, report }| {
        of(report).iter().filter(|note| !is_common(note)).map(move |note| format!("{name}: {note}"))
    });
    common.chain(own).collect()
}
