//! One kind of cost over all runs, and how to measure a part of it free of what moves all code alike.
//!
//! On a busy machine the JVM's sampler takes half or twice as many samples from run to run. Shares of the total are
//! steadier, but when one method grows, all others seem to shrink. So a part is measured against the *reference*: the
//! methods that did not change, other than the part itself.

mod part;
mod reference;

use std::collections::BTreeMap;

use self::part::{Cost, RunCost};
pub(super) use self::part::{Part, Row};
use super::Kind;
use super::code::Code;
use super::run::{Run, Runs};
use super::stats::{Estimate, Noise, Point};
use super::tuning::{
    CLOCK_NOISE, CPU_TIME_NOISE, FEWEST_SAMPLES, JIT_NOISE, LEAST_REFERENCE, METHOD_NOISE, SAME_LOAD, STAGE_NOISE,
    TIMING_NOISE, WORK_NOISE,
};
use crate::model::activity::{ActivitySet, Amount, Unit};

pub(super) struct Costs<'a> {
    pub(super) kind: Kind,
    pub(super) unit: Unit,
    pub(super) runs: Runs<'a>,
    pub(super) rows: Vec<Row>,
    pub(super) whole: Part,
    /// What a floor is a share of: the base's total or, for locks, the length of a run.
    pub(super) yardstick: f64,
    /// Whether the amounts are about the same on a busy machine.
    pub(super) load_proof: bool,
    /// The weight of a typical sample.
    grain: f64,
    offset: f64,
    /// Whether parts are measured against the reference. If not, the runs' own numbers were steady enough.
    scaled: bool,
    method_noise: f64,
    total_noise: f64,
}

impl<'a> Costs<'a> {
    pub(super) fn new(
        kind: Kind,
        runs: Runs<'a>,
        profile: fn(&Run) -> &ActivitySet,
        code: &Code<'_>,
        min_share: f64,
    ) -> Self {
        let profiles = || runs.all.iter().map(profile);
        let counted = profiles().any(|profile| profile.unit == Unit::Samples);
        let mut rows = Vec::new();
        for (index, run) in runs.all.iter().enumerate() {
            for sample in profile(run).samples.iter().filter(|sample| code.compares(sample.stack, sample.subject)) {
                let Amount { samples, weight, squares, .. } =
                    if counted { sample.amount.counted() } else { sample.amount };
                let Point { value, variance } =
                    Point { value: weight as f64, variance: squares }.times(1.0 / run.operations);
                let (cost, stage) = (Cost { value, variance, samples: samples as f64 }, run.stage(sample));
                rows.push(Row {
                    run: index,
                    stack: sample.stack,
                    class: sample.subject,
                    is_cut: sample.is_cut,
                    stage,
                    cost,
                    in_reference: false,
                });
            }
        }
        let load_proof = kind == Kind::Allocation
            || profiles().flat_map(|profile| &profile.sources).all(|source| source.measures_cpu_time());
        let (method_noise, total_noise) = match kind {
            Kind::Lock => (TIMING_NOISE, TIMING_NOISE),
            Kind::Allocation => (METHOD_NOISE, WORK_NOISE),
            _ => (METHOD_NOISE, if load_proof { CPU_TIME_NOISE } else { CLOCK_NOISE }),
        };
        let mut costs = Self {
            kind,
            unit: if counted { Unit::Samples } else { profile(&runs.all[0]).unit },
            runs,
            rows,
            whole: Part::empty(runs.all.len()),
            yardstick: 0.0,
            load_proof,
            grain: 0.0,
            offset: 0.0,
            scaled: false,
            method_noise,
            total_noise,
        };
        costs.whole = costs.sum(&costs.rows);
        let [base, head] = costs.pooled(&costs.whole);
        costs.yardstick = if kind == Kind::Lock { runs.length() } else { base.value / runs.base as f64 };
        if kind != Kind::Lock && base.value + head.value > 0.0 {
            costs.grain = (base.variance + head.variance) / (base.value + head.value);
        }
        costs.offset = (costs.yardstick * min_share / 2.0).max(2.0 * costs.grain);
        if kind != Kind::Lock && base.value > 0.0 && head.value > 0.0 {
            costs.find_reference(code);
        }
        costs
    }

    pub(super) fn empty(&self) -> Part {
        Part::empty(self.runs.all.len())
    }

    pub(super) fn sum<'r>(&self, rows: impl IntoIterator<Item = &'r Row>) -> Part {
        let mut part = self.empty();
        rows.into_iter().for_each(|row| part.add(row));
        part
    }

    pub(super) fn group<K: Ord>(&self, rows: &[Row], key: impl Fn(&Row) -> K) -> BTreeMap<K, Part> {
        let mut parts = BTreeMap::new();
        rows.iter().for_each(|row| parts.entry(key(row)).or_insert_with(|| self.empty()).add(row));
        parts
    }

    fn pooled(&self, part: &Part) -> [Cost; 2] {
        let sides: [_; 2] = part.runs.split_at(self.runs.base).into();
        sides.map(|runs| runs.iter().fold(Cost::default(), |sum, run| sum.plus(run.all)))
    }

    /// How many more samples a second the head got, as a logarithm. Other load makes the JVM's sampler miss samples,
    /// whereas slower code leaves it taking as many in a second, for longer.
    fn load(&self) -> f64 {
        let [base, head] = self.runs.means(|run| run.cpu.total().samples as f64 / run.nanos);
        Some((head / base).ln())
            .filter(|load| self.kind == Kind::Cpu && !self.load_proof && !load.is_nan())
            .unwrap_or(0.0)
    }

    /// Whether a change of the total may be the machine's.
    pub(super) fn load_differs(&self) -> bool {
        self.load().abs() > SAME_LOAD.ln()
    }

    /// The number of samples on each side.
    pub(super) fn samples(&self, part: &Part) -> [f64; 2] {
        self.pooled(part).map(|side| side.samples)
    }

    /// For each run, the factor that brings the reference without `part` to its size in the base, with the factor's
    /// relative variance. `None` if too little of the reference is left.
    fn factors(&self, part: &Part) -> Option<Vec<Point>> {
        let runs = self.whole.runs.iter().zip(&part.runs);
        let rest = Vec::from_iter(runs.map(|(whole, own)| whole.reference.minus(own.reference)));
        let usual = rest[..self.runs.base].iter().map(|cost| cost.value).sum::<f64>() / self.runs.base as f64;
        let enough = usual >= LEAST_REFERENCE * self.yardstick
            && rest.iter().all(|cost| cost.samples >= FEWEST_SAMPLES && cost.value > 0.0);
        let factor = |cost: &Cost| Point { value: usual / cost.value, variance: cost.variance / cost.value.powi(2) };
        enough.then(|| rest.iter().map(factor).collect())
    }

    /// Whether the part is so nearly everything that nothing is left to measure it against.
    pub(super) fn lacks_reference(&self, part: &Part) -> bool {
        self.kind != Kind::Lock && self.factors(part).is_none()
    }

    /// Whether [`estimate`](Self::estimate) gives other figures for the part than were measured.
    pub(super) fn adjusts(&self, part: &Part) -> bool {
        self.scaled && !self.lacks_reference(part)
    }

    /// What a row adds to the mean of its side, on the scale of the base: negative for the base's rows.
    pub(super) fn contribution(&self) -> impl Fn(&Row) -> f64 + use<'a> {
        let (runs, factors) = (self.runs, self.factors(&self.empty()).filter(|_| self.scaled));
        move |row| row.contribution(runs) * factors.as_ref().map_or(1.0, |factors| factors[row.run].value)
    }

    /// Compares a method, or any other part.
    pub(super) fn estimate(&self, part: &Part) -> Estimate {
        self.estimate_with(part, self.method_noise)
    }

    /// Compares a part that is all that some threads do. The sampler does not treat threads evenly.
    pub(super) fn estimate_threads(&self, part: &Part) -> Estimate {
        self.estimate_with(part, self.method_noise.max(self.total_noise))
    }

    fn noise(&self, relative: f64) -> Noise {
        let absolute = if self.kind == Kind::Lock { 0.0 } else { JIT_NOISE * self.yardstick };
        Noise { absolute, ..Noise::new(relative, self.offset) }
    }

    fn estimate_with(&self, part: &Part, relative: f64) -> Estimate {
        // Scaling cancels the machine's load only as far as the part and its reference ran at the same time.
        let relative = relative.hypot(STAGE_NOISE * part.apart_from_reference(&self.whole));
        if !self.scaled {
            return self.estimate_as_recorded(part, relative);
        }
        let Some(factors) = self.factors(part) else { return self.measured(part) };
        let scaled = |(RunCost { all: own, .. }, factor): (&RunCost, Point)| {
            let Point { value, variance } =
                Point { variance: own.variance + self.grain.powi(2), ..own.point() }.times(factor.value);
            Point { value, variance: variance + value * value * factor.variance }
        };
        let points: Vec<Point> = part.runs.iter().zip(factors).map(scaled).collect();
        Estimate::new(&points, self.runs.base, self.noise(relative))
    }

    /// Compares a part with nothing to scale it by.
    pub(super) fn measured(&self, part: &Part) -> Estimate {
        self.estimate_as_recorded(part, self.total_noise)
    }

    fn estimate_as_recorded(&self, part: &Part, relative: f64) -> Estimate {
        let point = |(RunCost { all: own, .. }, RunCost { all, .. }): (&RunCost, &RunCost)| {
            // The weights of allocation samples add up to all that was allocated; only their split is by chance.
            let share = if self.kind == Kind::Allocation && all.value > 0.0 { own.value / all.value } else { 0.0 };
            let variance =
                own.variance * (1.0 - share).powi(2) + (all.variance - own.variance).max(0.0) * share.powi(2);
            Point { value: own.value, variance: variance + self.grain.powi(2) }
        };
        let points: Vec<Point> = part.runs.iter().zip(&self.whole.runs).map(point).collect();
        let time = Estimate::new(&points, self.runs.base, self.noise(relative));
        if self.kind != Kind::Lock {
            return time;
        }
        // A few long waits make blocked time erratic, and then the number of waits is the better evidence.
        let waits = |(RunCost { all: own, .. }, run): (&RunCost, &Run)| {
            Point { value: own.samples, variance: own.samples }.times(1.0 / run.operations)
        };
        let waits: Vec<Point> = part.runs.iter().zip(self.runs.all).map(waits).collect();
        time.backed_by(&Estimate::new(&waits, self.runs.base, Noise::new(relative, 2.0 * self.runs.one_event())))
    }
}
