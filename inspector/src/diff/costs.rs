//! One kind of cost over all runs, and how to measure a part of it free of what moves all code alike.
//!
//! On a busy machine the JVM's sampler takes half or twice as many samples from run to run. Shares of the total are
//! steadier, but when one method grows, all others seem to shrink. So a part is measured against the *reference*: the
//! methods that did not change, other than the part itself.

use std::collections::BTreeMap;

use super::Kind;
use super::code::Code;
use super::run::{Run, Runs, SAME_LOAD};
use super::stats::{Estimate, Noise, Point, Side};
use crate::jvm::samples::{Amount, SampleSet, Unit};
use crate::jvm::stacks::{FrameId, StackId};

/// A method this many standard errors from a scale does not support it at all.
const OUTLIER: f64 = 3.0;

/// The share of the total by which any method, however small, is expected to vary. What the JIT compiler inlines differs
/// from run to run, and can double the cost of a small one.
const JIT_NOISE: f64 = 0.01;

/// However well the runs agree, a method is expected to vary by this fraction of itself.
const LEAST_METHOD_NOISE: f64 = 0.02;

/// Samples of one stack in one run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    pub(super) run: usize,
    pub(super) stack: StackId,
    pub(super) class: Option<FrameId>,
    cell: Cell,
    in_reference: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Cell {
    value: f64,
    variance: f64,
    count: f64,
}

impl Cell {
    fn plus(self, other: Self, sign: f64) -> Self {
        let add = |a: f64, b: f64| (a + sign * b).max(0.0);
        Self {
            value: add(self.value, other.value),
            variance: add(self.variance, other.variance),
            count: add(self.count, other.count),
        }
    }

    fn point(self) -> Point {
        Point { value: self.value, variance: self.variance }
    }
}

/// A sum of rows: for each run, all of them, and those in the reference.
#[derive(Clone, Debug)]
pub(super) struct Part(Vec<[Cell; 2]>);

impl Part {
    pub(super) fn add(&mut self, row: &Row) {
        for cell in &mut self.0[row.run][..1 + usize::from(row.in_reference)] {
            *cell = cell.plus(row.cell, 1.0);
        }
    }
}

pub(super) struct Costs<'a> {
    pub(super) kind: Kind,
    pub(super) unit: Unit,
    pub(super) runs: Runs<'a>,
    pub(super) rows: Vec<Row>,
    pub(super) whole: Part,
    /// What a floor is a share of: the base's total or, for locks, the length of a run.
    pub(super) yardstick: f64,
    /// The weight of a typical sample.
    grain: f64,
    offset: f64,
    /// Whether parts are measured against the reference. If not, the runs' own numbers were steady enough.
    scaled: bool,
    /// Whether the amounts are the same on a busy machine.
    load_proof: bool,
    method_noise: f64,
    total_noise: f64,
}

impl<'a> Costs<'a> {
    pub(super) fn new(
        kind: Kind,
        runs: Runs<'a>,
        profile: fn(&Run) -> &SampleSet,
        code: &Code<'_>,
        min_share: f64,
    ) -> Self {
        let profiles = || runs.all.iter().map(profile);
        let counted = profiles().any(|profile| profile.unit == Unit::Samples);
        let mut rows = Vec::new();
        for (index, run) in runs.all.iter().enumerate() {
            for sample in profile(run).samples.iter().filter(|sample| code.compares(sample.stack, sample.class)) {
                let Amount { samples, weight, squares } = if counted { sample.amount.counted() } else { sample.amount };
                let Point { value, variance } =
                    Point { value: weight as f64, variance: squares }.times(1.0 / run.operations);
                let cell = Cell { value, variance, count: samples as f64 };
                rows.push(Row { run: index, stack: sample.stack, class: sample.class, cell, in_reference: false });
            }
        }
        let load_proof = kind == Kind::Allocation
            || profiles().flat_map(|profile| &profile.sources).all(|source| source.measures_cpu_time());
        let (method_noise, total_noise) = match kind {
            Kind::Lock => (0.5, 0.5),
            Kind::Allocation => (0.05, 0.04),
            _ => (0.05, if load_proof { 0.06 } else { 0.15 }),
        };
        let unit = if counted { Unit::Samples } else { profile(&runs.all[0]).unit };
        let whole = Part(vec![Default::default(); runs.all.len()]);
        let mut costs = Self {
            kind,
            unit,
            runs,
            rows,
            whole,
            yardstick: 0.0,
            grain: 0.0,
            offset: 0.0,
            scaled: false,
            load_proof,
            method_noise,
            total_noise,
        };
        costs.whole = costs.sum(&costs.rows);
        let [base, head] = costs.pooled(&costs.whole);
        costs.yardstick = if kind == Kind::Lock { runs.length() } else { base.value / runs.base as f64 };
        if kind != Kind::Lock && base.value + head.value > 0.0 {
            costs.grain = (base.variance + head.variance) / (base.value + head.value);
        }
        costs.offset = (costs.yardstick * min_share / 2.0).max(2.0 * costs.grain).max(1e-9);
        if kind != Kind::Lock && base.value > 0.0 && head.value > 0.0 {
            costs.find_reference(code);
        }
        costs
    }

    pub(super) fn empty(&self) -> Part {
        Part(vec![Default::default(); self.runs.all.len()])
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

    fn pooled(&self, part: &Part) -> [Cell; 2] {
        let sides: [_; 2] = part.0.split_at(self.runs.base).into();
        sides.map(|runs| runs.iter().fold(Cell::default(), |sum, [all, _]| sum.plus(*all, 1.0)))
    }

    /// Whether a change of the total may be the machine's. Other load makes the JVM's sampler miss samples, whereas slower
    /// code leaves it taking as many in a second, for longer.
    pub(super) fn load_differs(&self) -> bool {
        let [base, head] = self.runs.means(|run| run.cpu.total().samples as f64 / run.nanos);
        self.kind == Kind::Cpu && !self.load_proof && base.max(head) > SAME_LOAD * base.min(head)
    }

    /// The number of samples on each side.
    pub(super) fn samples(&self, part: &Part) -> [f64; 2] {
        self.pooled(part).map(|side| side.count)
    }

    /// Finds the scale between the sides that leaves the fewest methods changed. Those that agree with it are the
    /// reference. Each method has one vote, whatever its size, so a culprit that dominates cannot pull the scale along.
    fn find_reference(&mut self, code: &Code<'_>) {
        let owner = |row: &Row| code.path(row.stack).last().copied();
        let owners = self.group(&self.rows, owner);
        let (base_runs, head_runs) = (self.runs.base as f64, (self.runs.all.len() - self.runs.base) as f64);
        let run_variance = |noise: f64| noise.powi(2) * (1.0 / base_runs + 1.0 / head_runs);
        self.learn_method_noise(&owners);

        // A method's ratio between the sides, as a logarithm, and the variance of that.
        let ratio = |part: &Part| {
            let [base, head] = self.pooled(part).map(|side| Point {
                value: side.value + self.grain / 2.0,
                variance: side.variance + self.grain.powi(2) / 2.0,
            });
            let variance = base.variance / base.value.powi(2)
                + head.variance / head.value.powi(2)
                + run_variance(self.method_noise);
            ((head.value / head_runs / (base.value / base_runs)).ln(), variance)
        };
        let mut voters: Vec<(f64, f64)> = owners
            .values()
            .filter(|part| self.samples(part).iter().all(|&samples| samples >= 5.0))
            .map(ratio)
            .collect();
        voters.sort_by(|a, b| a.1.total_cmp(&b.1));
        voters.truncate(200);
        let dissent =
            |(ratio, variance): (f64, f64), scale: f64| ((ratio - scale).powi(2) / variance).min(OUTLIER.powi(2));
        // That the machine ran both sides alike has a vote too, which settles a tie between two methods.
        let machine =
            |scale| dissent((0.0, run_variance(self.total_noise)), scale) * if self.load_proof { 1.5 } else { 0.5 };
        let against = |scale: f64| voters.iter().map(|&voter| dissent(voter, scale)).sum::<f64>() + machine(scale);
        let scales = voters.iter().map(|voter| voter.0).chain([ratio(&self.whole).0]);
        let scale =
            scales.map(|scale| (against(scale), scale)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |best| best.1);

        let agrees: BTreeMap<_, _> =
            owners.iter().map(|(&owner, part)| (owner, dissent(ratio(part), scale) < OUTLIER.powi(2))).collect();
        self.rows.iter_mut().for_each(|row| row.in_reference = agrees[&owner(row)]);
        self.whole = self.sum(&self.rows);

        let reference: Vec<Point> = self.whole.0.iter().map(|[_, reference]| reference.point()).collect();
        let usual = reference.iter().map(|point| point.value).sum::<f64>() / reference.len() as f64;
        let steady = |point: &Point| (point.value - usual).powi(2) <= 4.0 * (point.variance + (0.02 * usual).powi(2));
        self.scaled = !(self.load_proof && reference.iter().all(steady));
    }

    /// With several runs to a side, the methods together show how much one varies beyond its sampling error: hardly at
    /// all in simple loops, and a good deal where the JIT compiler has choices to make.
    fn learn_method_noise(&mut self, owners: &BTreeMap<Option<FrameId>, Part>) {
        // The assumed noise counts as much as one method with 200 samples in each of three runs a side.
        let (mut excess, mut weights) = (self.method_noise.powi(2) * 0.3, 0.3);
        for part in owners.values() {
            let share = |([own, _], [all, _]): (&[Cell; 2], &[Cell; 2])| {
                let Point { value, variance } = own.point().times(1.0 / all.value.max(f64::MIN_POSITIVE.sqrt()));
                Point { value, variance: variance * (1.0 - value) }
            };
            let shares: Vec<Point> = part.0.iter().zip(&self.whole.0).map(share).collect();
            for shares in <[_; 2]>::from(shares.split_at(self.runs.base)).into_iter().filter(|shares| shares.len() > 1)
            {
                let (side, freedom) = (Side::new(shares, 0.01), shares.len() as f64 - 1.0);
                let share = shares.iter().map(|share| share.value).sum::<f64>() / shares.len() as f64;
                if share >= 0.02 {
                    let weight = share * freedom / (1.0 + side.sampling_variance / self.method_noise.powi(2)).powi(2);
                    excess += weight * (side.squared_deviations / freedom - side.sampling_variance).min(0.25);
                    weights += weight;
                }
            }
        }
        self.method_noise = (excess / weights).max(LEAST_METHOD_NOISE.powi(2)).sqrt();
    }

    /// For each run, the factor that brings the reference without `part` to its size in the base, with the factor's
    /// relative variance. `None` if too little of the reference is left.
    fn factors(&self, part: &Part) -> Option<Vec<Point>> {
        let rest: Vec<Cell> =
            self.whole.0.iter().zip(&part.0).map(|([_, all], [_, own])| all.plus(*own, -1.0)).collect();
        let usual = rest[..self.runs.base].iter().map(|cell| cell.value).sum::<f64>() / self.runs.base as f64;
        let enough = usual >= 0.05 * self.yardstick && rest.iter().all(|cell| cell.count >= 5.0 && cell.value > 0.0);
        enough.then(|| {
            rest.iter()
                .map(|cell| Point { value: usual / cell.value, variance: cell.variance / cell.value.powi(2) })
                .collect()
        })
    }

    /// Whether the part is so nearly everything that nothing is left to measure it against.
    pub(super) fn lacks_reference(&self, part: &Part) -> bool {
        self.kind != Kind::Lock && self.factors(part).is_none()
    }

    /// What a row adds to the mean of its side, on the scale of the base: negative for the base's rows.
    pub(super) fn contribution(&self) -> impl Fn(&Row) -> f64 + use<> {
        let (base, runs) = (self.runs.base, self.runs.all.len());
        let factors = self.factors(&self.empty()).filter(|_| self.scaled);
        move |row| {
            let value = row.cell.value * factors.as_ref().map_or(1.0, |factors| factors[row.run].value);
            if row.run < base { -value / base as f64 } else { value / (runs - base) as f64 }
        }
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
        if !self.scaled {
            return self
                .estimate_as_recorded(part, relative.max(if self.kind == Kind::Cpu { self.total_noise } else { 0.0 }));
        }
        let Some(factors) = self.factors(part) else { return self.estimate_total(part) };
        let scaled = |([own, _], factor): (&[Cell; 2], Point)| {
            let Point { value, variance } =
                Point { variance: own.variance + self.grain.powi(2), ..own.point() }.times(factor.value);
            Point { value, variance: variance + value * value * factor.variance }
        };
        let points: Vec<Point> = part.0.iter().zip(factors).map(scaled).collect();
        Estimate::new(&points, self.runs.base, self.noise(relative))
    }

    /// Compares a part with nothing to scale it by.
    pub(super) fn estimate_total(&self, part: &Part) -> Estimate {
        self.estimate_as_recorded(part, self.total_noise)
    }

    fn estimate_as_recorded(&self, part: &Part, relative: f64) -> Estimate {
        let point = |([own, _], [all, _]): (&[Cell; 2], &[Cell; 2])| {
            // The weights of allocation samples add up to all that was allocated; only their split is by chance.
            let share = if self.kind == Kind::Allocation && all.value > 0.0 { own.value / all.value } else { 0.0 };
            let variance =
                own.variance * (1.0 - share).powi(2) + (all.variance - own.variance).max(0.0) * share.powi(2);
            Point { value: own.value, variance: variance + self.grain.powi(2) }
        };
        let points: Vec<Point> = part.0.iter().zip(&self.whole.0).map(point).collect();
        let time = Estimate::new(&points, self.runs.base, self.noise(relative));
        if self.kind != Kind::Lock {
            return time;
        }
        // A few long waits make blocked time erratic, and then the number of waits is the better evidence.
        let waits = |([own, _], run): (&[Cell; 2], &Run)| {
            Point { value: own.count, variance: own.count }.times(1.0 / run.operations)
        };
        let waits: Vec<Point> = part.0.iter().zip(self.runs.all).map(waits).collect();
        time.backed_by(&Estimate::new(&waits, self.runs.base, Noise::new(relative, 2.0 * self.runs.one_event())))
    }
}
