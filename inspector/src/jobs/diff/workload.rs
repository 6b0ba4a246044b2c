//! Whether the runs are of one program doing one thing.

use std::collections::{BTreeMap, BTreeSet};

use super::Comparison;
use super::code::Code;
use super::run::{Run, Runs};
use super::tuning::{FEWEST_SAMPLES, FOREIGN};
use super::verdict::Doubt;
use crate::jvm::stacks::FrameId;

/// What a run spent its samples on.
struct Footprint {
    /// Every frame in any of its stacks.
    frames: BTreeSet<FrameId>,
    /// The samples of each method that has so many that another run of the same code would show it too.
    heavy: BTreeMap<FrameId, u64>,
}

impl Footprint {
    fn of(run: &Run, code: &Code<'_>) -> Self {
        let stacks = BTreeSet::from_iter(run.samples().map(|sample| sample.stack));
        let frames = stacks.into_iter().flat_map(|stack| code.stacks.of(stack)).collect();
        let mut heavy = BTreeMap::new();
        for sample in &(if run.cpu.samples.is_empty() { &run.allocation } else { &run.cpu }).samples {
            // Two benchmarks may well spend their time in the same method.
            let mut frames = code.stacks.of(sample.stack);
            let benchmark = frames.find(|&frame| code.stacks.frames[frame].is_timed_benchmark());
            if let Some(method) = benchmark.or(code.path(sample.stack).last().copied()) {
                *heavy.entry(method).or_default() += sample.amount.samples;
            }
        }
        heavy.retain(|_, samples| *samples as f64 >= FEWEST_SAMPLES);
        Self { frames, heavy }
    }

    fn is_foreign_to(&self, other: &Self) -> bool {
        let unknown = self.heavy.iter().filter(|(method, _)| !other.frames.contains(method));
        unknown.map(|(_, samples)| samples).sum::<u64>() as f64 > FOREIGN * self.heavy.values().sum::<u64>() as f64
    }
}

/// A regression can fill a run with new code, but then the old code is still there. So both runs must be foreign.
pub(super) fn check(runs: Runs<'_>, code: &Code<'_>, report: &mut Comparison) {
    let first = Footprint::of(&runs.all[0], code);
    let is_different = |(_, run): &(String, &Run)| {
        let other = Footprint::of(run, code);
        other.is_foreign_to(&first) && first.is_foreign_to(&other)
    };
    if let Some((name, _)) = runs.named().skip(1).find(is_different) {
        report
            .warnings
            .push(format!("base run 1 and {name} have next to no code in common, so they are different workloads"));
        report.doubt(Doubt::DifferentWorkloads);
    }
}
