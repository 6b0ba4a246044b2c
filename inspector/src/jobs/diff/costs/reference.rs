//! Finds the methods that did not change, and how much a method varies without any change.

use std::collections::BTreeMap;

use super::part::RunCost;
use super::{Costs, Part, Row};
use crate::jobs::diff::code::Code;
use crate::jobs::diff::run::Basis;
use crate::jobs::diff::stats::{Point, Side};
use crate::jobs::diff::tuning::{
    COUNTED_VOTE, FEWEST_SAMPLES, JIT_NOISE, LEAST_METHOD_NOISE, MEASURED_VOTE, METHOD_NOISE_WEIGHT, MOST_METHOD_NOISE,
    MOST_VOTE, MOST_VOTERS, OUTLIER, STEADY, TELLING_SHARE,
};
use crate::jvm::stacks::FrameId;

/// What a method, or the machine, says the scale between the sides is.
#[derive(Clone, Copy)]
struct Vote {
    /// As a logarithm.
    scale: f64,
    variance: f64,
    weight: f64,
}

impl Vote {
    /// In squared standard errors, up to those of an outlier.
    fn dissent(&self, scale: f64) -> f64 {
        ((self.scale - scale).powi(2) / self.variance).min(OUTLIER.powi(2))
    }
}

impl Costs<'_> {
    /// Finds the scale between the sides that leaves the least cost changed. The methods that agree with it are the
    /// reference.
    pub(super) fn find_reference(&mut self, code: &Code<'_>) {
        let owner = |row: &Row| code.path(row.stack).last().copied();
        let owners = self.group(&self.rows, owner);
        self.learn_method_noise(&owners);
        let scale = self.elect_scale(&owners);
        let agrees = BTreeMap::from_iter(
            owners.iter().map(|(&owner, part)| (owner, self.vote(part).dissent(scale) < OUTLIER.powi(2))),
        );
        self.rows.iter_mut().for_each(|row| row.in_reference = agrees[&owner(row)]);
        self.whole = self.sum(&self.rows);

        let reference = Vec::from_iter(self.whole.runs.iter().map(|run| run.reference.point()));
        let usual = reference.iter().map(|point| point.value).sum::<f64>() / reference.len() as f64;
        let is_steady = |point: &Point| {
            (point.value - usual).abs() <= STEADY * point.variance.sqrt().hypot(LEAST_METHOD_NOISE * usual)
        };
        self.scaled = self.leaves_the_total_aside() || !(self.load_proof && reference.iter().all(is_steady));
    }

    /// Whether a change of all code is no matter for the methods: nothing is known of it, or a score judges it.
    fn leaves_the_total_aside(&self) -> bool {
        self.runs.by_shares() || self.runs.basis == Basis::Scores
    }

    /// The variance of a ratio between the sides, if each run has this noise.
    fn between_sides(&self, noise: f64) -> f64 {
        self.runs.sides().iter().map(|side| noise.powi(2) / side.len() as f64).sum()
    }

    fn vote(&self, part: &Part) -> Vote {
        let (sides, wholes) = (self.pooled(part), self.pooled(&self.whole));
        // Half a sample more, so that a method that one side lacks has a ratio.
        let [base, head] = sides.map(|side| Point {
            value: side.value + self.grain / 2.0,
            variance: side.variance + self.grain.powi(2) / 2.0,
        });
        let [base_runs, head_runs] = self.runs.sides().map(|side| side.len() as f64);
        Vote {
            scale: (head.value / head_runs / (base.value / base_runs)).ln(),
            variance: base.variance / base.value.powi(2)
                + head.variance / head.value.powi(2)
                + self.between_sides(self.method_noise),
            weight: sides.iter().zip(wholes).map(|(own, whole)| own.value / whole.value).fold(MOST_VOTE, f64::min),
        }
    }

    fn elect_scale(&self, owners: &BTreeMap<Option<FrameId>, Part>) -> f64 {
        let has_a_vote = |part: &&Part| self.samples(part).iter().all(|&samples| samples >= FEWEST_SAMPLES);
        let mut votes = Vec::from_iter(owners.values().filter(has_a_vote).map(|part| self.vote(part)));
        votes.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        votes.truncate(MOST_VOTERS);

        // One more vote is for the default: that the machine ran both sides equally fast or, if the total is left
        // aside, that all code changed by the same factor.
        let total = self.vote(&self.whole).scale;
        let machine = Vote {
            scale: if self.leaves_the_total_aside() { total } else { 0.0 },
            variance: self.between_sides(self.total_noise),
            weight: if self.load_proof && !self.leaves_the_total_aside() { MEASURED_VOTE } else { COUNTED_VOTE },
        };
        votes.push(machine);

        // What was measured bounds the scale. It can be the machine's noise, its load, or a change of all code, and
        // nothing beyond those.
        let (causes, reach) = ([0.0, self.load(), total], OUTLIER * machine.variance.sqrt());
        let is_possible = |scale: &f64| {
            self.leaves_the_total_aside()
                || (causes.iter().any(|cause| *scale >= cause - reach)
                    && causes.iter().any(|cause| *scale <= cause + reach))
        };
        let against = |scale: f64| votes.iter().map(|vote| vote.weight * vote.dissent(scale)).sum::<f64>();
        let scales = votes.iter().map(|vote| vote.scale).filter(is_possible).chain([total]);
        scales.map(|scale| (against(scale), scale)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(total, |best| best.1)
    }

    /// With several runs to a side, the methods together show how much one varies beyond its sampling error: hardly at
    /// all in simple loops, and a good deal where the JIT compiler has choices to make.
    fn learn_method_noise(&mut self, owners: &BTreeMap<Option<FrameId>, Part>) {
        let (mut excess, mut weights) = (self.method_noise.powi(2) * METHOD_NOISE_WEIGHT, METHOD_NOISE_WEIGHT);
        for part in owners.values() {
            let share = |(own, whole): (&RunCost, &RunCost)| {
                let Point { value, variance } =
                    own.all.point().times(1.0 / whole.all.value.max(f64::MIN_POSITIVE.sqrt()));
                Point { value, variance: variance * (1.0 - value) }
            };
            let shares = Vec::from_iter(part.runs.iter().zip(&self.whole.runs).map(share));
            for shares in <[_; 2]>::from(shares.split_at(self.runs.base)).into_iter().filter(|shares| shares.len() > 1)
            {
                let (side, freedom) = (Side::new(shares, JIT_NOISE), shares.len() as f64 - 1.0);
                let share = shares.iter().map(|share| share.value).sum::<f64>() / shares.len() as f64;
                if share >= TELLING_SHARE {
                    let weight = share * freedom / (1.0 + side.sampling_variance / self.method_noise.powi(2)).powi(2);
                    let unexplained = side.squared_deviations / freedom - side.sampling_variance;
                    excess += weight * unexplained.min(MOST_METHOD_NOISE.powi(2));
                    weights += weight;
                }
            }
        }
        self.method_noise = (excess / weights).max(LEAST_METHOD_NOISE.powi(2)).sqrt();
    }
}
