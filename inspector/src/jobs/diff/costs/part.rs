//! Sums of samples, run by run.

use crate::jobs::diff::run::Runs;
use crate::jobs::diff::stats::Point;
use crate::jobs::diff::tuning::STAGES;
use crate::jvm::stacks::{FrameId, StackId};

/// Samples of one stack in one stage of one run.
#[derive(Clone, Copy, Debug)]
pub(in crate::jobs::diff) struct Row {
    pub(in crate::jobs::diff) run: usize,
    pub(in crate::jobs::diff) stack: StackId,
    pub(in crate::jobs::diff) class: Option<FrameId>,
    pub(in crate::jobs::diff) is_cut: bool,
    pub(super) stage: usize,
    pub(super) cost: Cost,
    pub(super) in_reference: bool,
}

impl Row {
    pub(in crate::jobs::diff) fn value(&self) -> f64 {
        self.cost.value
    }

    /// What it adds to the measured mean of its side: negative for the base's rows.
    pub(in crate::jobs::diff) fn contribution(&self, runs: Runs<'_>) -> f64 {
        let [base, head] = runs.sides().map(|side| side.len() as f64);
        self.cost.value / if self.run < runs.base { -base } else { head }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    pub(super) value: f64,
    pub(super) variance: f64,
    pub(super) samples: f64,
}

impl Cost {
    pub(super) fn plus(self, other: Self) -> Self {
        self.combine(other, |a, b| a + b)
    }

    pub(super) fn minus(self, other: Self) -> Self {
        self.combine(other, |a, b| (a - b).max(0.0))
    }

    fn combine(self, other: Self, how: fn(f64, f64) -> f64) -> Self {
        Self {
            value: how(self.value, other.value),
            variance: how(self.variance, other.variance),
            samples: how(self.samples, other.samples),
        }
    }

    pub(super) fn point(self) -> Point {
        Point { value: self.value, variance: self.variance }
    }
}

/// What a part costs in one run, and how much of that is in the reference.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RunCost {
    pub(super) all: Cost,
    pub(super) reference: Cost,
}

/// A sum of rows.
#[derive(Clone, Debug)]
pub(in crate::jobs::diff) struct Part {
    pub(super) runs: Vec<RunCost>,
    /// The samples of all runs, by stage.
    stages: [f64; STAGES],
    reference_stages: [f64; STAGES],
}

impl Part {
    pub(super) fn empty(runs: usize) -> Self {
        Self { runs: vec![RunCost::default(); runs], stages: [0.0; STAGES], reference_stages: [0.0; STAGES] }
    }

    pub(in crate::jobs::diff) fn add(&mut self, row: &Row) {
        let run = &mut self.runs[row.run];
        run.all = run.all.plus(row.cost);
        self.stages[row.stage] += row.cost.samples;
        if row.in_reference {
            run.reference = run.reference.plus(row.cost);
            self.reference_stages[row.stage] += row.cost.samples;
        }
    }

    /// 0 if the part and the rest of the reference are spread alike over a run, and 1 if they never run in one stage.
    pub(super) fn apart_from_reference(&self, whole: &Self) -> f64 {
        let rest: [f64; STAGES] = std::array::from_fn(|at| whole.reference_stages[at] - self.reference_stages[at]);
        let [own_total, rest_total] = [&self.stages, &rest].map(|stages| stages.iter().sum::<f64>());
        if own_total == 0.0 || rest_total <= 0.0 {
            return 0.0;
        }
        self.stages.iter().zip(rest).map(|(own, rest)| (own / own_total - rest / rest_total).max(0.0)).sum()
    }
}
