//! Compares one quantity between two sets of runs.
//!
//! It is a moderated t-test on logarithms. A few runs say little about their own spread, so that spread is blended with
//! the one to be expected: the sampling error of each run, plus a relative noise that depends on the quantity.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::tuning::{LARGE_SUSPECT, LARGE_SUSPECT_P, PRIOR_FREEDOM, PRIOR_WEIGHT, SLIGHT, SURER, SUSPECT_REACH};

/// The quantity in one run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Point {
    pub(super) value: f64,
    /// What sampling alone would make it vary by.
    pub(super) variance: f64,
}

impl Point {
    pub(super) fn times(self, factor: f64) -> Self {
        Self { value: self.value * factor, variance: self.variance * factor * factor }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Noise {
    /// The standard deviation between runs that sampling does not explain, as a fraction of the value.
    pub(super) relative: f64,
    /// The least such deviation, in the quantity's unit.
    pub(super) absolute: f64,
    /// Added before logarithms are taken, so that a step from nothing to next to nothing is a small one. Above zero.
    pub(super) offset: f64,
}

impl Noise {
    pub(super) fn new(relative: f64, offset: f64) -> Self {
        Self { relative, absolute: 0.0, offset: offset.max(1e-9) }
    }
}

/// One side's logarithms.
pub(super) struct Side {
    runs: f64,
    mean: f64,
    mean_log: f64,
    pub(super) squared_deviations: f64,
    pub(super) sampling_variance: f64,
}

impl Side {
    pub(super) fn new(points: &[Point], offset: f64) -> Self {
        let runs = points.len() as f64;
        let average = |of: &dyn Fn(&Point) -> f64| points.iter().map(of).sum::<f64>() / runs;
        let log = |point: &Point| (point.value + offset).ln();
        let mean_log = average(&log);
        Self {
            runs,
            mean: average(&|point| point.value),
            mean_log,
            squared_deviations: runs * average(&|point| (log(point) - mean_log).powi(2)),
            sampling_variance: average(&|point| point.variance / (point.value + offset).powi(2)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Estimate {
    pub(super) before: f64,
    pub(super) after: f64,
    pub(super) log_ratio: f64,
    /// The standard error of `log_ratio`.
    pub(super) error: f64,
    offset: f64,
    freedom: f64,
    /// The score of another measure of the same thing.
    backing: f64,
}

impl Estimate {
    /// The first `base_runs` points are the base's. Each side has at least one.
    pub(super) fn new(points: &[Point], base_runs: usize, noise: Noise) -> Self {
        let (base, head) = points.split_at(base_runs);
        let sides = [base, head].map(|points| Side::new(points, noise.offset));
        let expected = |side: &Side| {
            side.sampling_variance + noise.relative.max(noise.absolute / (side.mean + noise.offset)).powi(2)
        };
        let observed = points.len() as f64 - 2.0;
        let surprise = (PRIOR_WEIGHT + sides.iter().map(|side| side.squared_deviations / expected(side)).sum::<f64>())
            / (PRIOR_WEIGHT + observed);
        let variance = |side: &Side| (expected(side) * surprise).max(side.sampling_variance) / side.runs;
        let [base, head] = &sides;
        // After Satterthwaite: the part of the variance that sampling explains is known, and not estimated.
        let known = (base.sampling_variance / base.runs + head.sampling_variance / head.runs)
            / (variance(base) + variance(head));
        let freedom = (PRIOR_FREEDOM + observed) / (1.0 - known).max(0.5).powi(2);
        Self {
            before: base.mean,
            after: head.mean,
            log_ratio: head.mean_log - base.mean_log,
            error: (variance(base) + variance(head)).sqrt(),
            offset: noise.offset,
            freedom,
            backing: 0.0,
        }
    }

    /// Takes over the score of `other`, if that is higher and points the same way.
    pub(super) fn backed_by(self, other: &Self) -> Self {
        Self { backing: if self.change() * other.change() > 0.0 { other.score() } else { 0.0 }, ..self }
    }

    pub(super) fn change(&self) -> f64 {
        self.after - self.before
    }

    /// The change in standard errors. It is 0 if one odd run pulls the mean against the others.
    pub(super) fn score(&self) -> f64 {
        if self.log_ratio * self.change() > 0.0 { (self.log_ratio.abs() / self.error).max(self.backing) } else { 0.0 }
    }

    /// The chance of so large a change in this direction if nothing had changed.
    pub(super) fn p_value(&self) -> f64 {
        self.distribution().map_or(1.0, |t| t.sf(self.score()))
    }

    /// The 95% interval of the change.
    pub(super) fn interval(&self) -> [f64; 2] {
        let reach = self.critical(0.025) * self.error;
        [-reach, reach].map(|reach| (((self.after + self.offset) * reach.exp()) - self.offset).max(0.0) - self.before)
    }

    /// The rise at which the p-value would be `level`.
    pub(super) fn detectable(&self, level: f64) -> f64 {
        (self.before + self.offset) * (self.critical(level) * self.error).exp_m1()
    }

    fn critical(&self, level: f64) -> f64 {
        self.distribution().map_or(f64::INFINITY, |t| -t.inverse_cdf(level))
    }

    fn distribution(&self) -> Option<StudentsT> {
        StudentsT::new(0.0, 1.0, self.freedom).ok()
    }
}

/// How sure a change is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    None,
    /// Too likely to wave through, and not likely enough to fail a build.
    Suspect,
    Clear,
}

impl Evidence {
    pub(super) fn one_step_less(self) -> Self {
        if self == Self::Clear { Self::Suspect } else { Self::None }
    }
}

/// What a change must reach to count.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bar {
    /// The greatest p-value, after the correction for many comparisons.
    pub(super) level: f64,
    /// The least change, in the quantity's unit.
    pub(super) least: f64,
    /// The least change, as a fraction of the smaller side.
    pub(super) least_fraction: f64,
}

impl Bar {
    fn floor(&self, estimate: &Estimate) -> f64 {
        self.least.max(self.least_fraction * estimate.before.min(estimate.after))
    }

    /// Whether the change is not much more than the floor.
    pub(super) fn is_slight(&self, estimate: &Estimate) -> bool {
        estimate.change().abs() < SLIGHT * self.floor(estimate)
    }

    pub(super) fn weigh(&self, estimate: &Estimate) -> Evidence {
        let (size, floor) = (estimate.change().abs(), self.floor(estimate));
        if size == 0.0 || size < floor {
            return Evidence::None;
        }
        let level = if self.is_slight(estimate) { self.level / SURER } else { self.level };
        match estimate.p_value() {
            p if p <= level => Evidence::Clear,
            p if p <= SUSPECT_REACH * level || (p <= LARGE_SUSPECT_P && size >= LARGE_SUSPECT * floor) => {
                Evidence::Suspect
            }
            _ => Evidence::None,
        }
    }

    /// Whether the change is clear by a wide margin.
    pub(super) fn is_very_sure(&self, estimate: &Estimate) -> bool {
        !self.is_slight(estimate) && estimate.p_value() <= self.level / SURER
    }

    /// The smallest rise that would have been clear.
    pub(super) fn detectable(&self, estimate: &Estimate) -> f64 {
        let floor = self.least.max(self.least_fraction * estimate.before);
        estimate.detectable(self.level / SURER).max(floor).min(estimate.detectable(self.level).max(SLIGHT * floor))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn estimate(values: &[f64]) -> Estimate {
        let points: Vec<_> = values.iter().map(|&value| Point { value, variance: 0.0 }).collect();
        Estimate::new(&points, values.len() / 2, Noise::new(0.1, 0.0))
    }

    #[test]
    fn single_runs_rest_on_the_expected_noise() {
        // From a table of Student's t with 10 degrees of freedom: 2.228 leaves 2.5% in one tail.
        let rise = (2.228 * 0.1 * 2f64.sqrt()).exp();
        let found = estimate(&[100.0, 100.0 * rise]);
        assert!((found.p_value() - 0.025).abs() < 1e-4, "{}", found.p_value());
        assert!(found.interval()[0].abs() < 0.01, "{:?}", found.interval());
        assert!((found.detectable(0.025) - found.change()).abs() < 0.01);
    }

    #[test]
    fn spread_between_runs_weakens_the_same_change() {
        let steady = estimate(&[100.0, 101.0, 99.0, 150.0, 151.0, 149.0]);
        let unsteady = estimate(&[50.0, 100.0, 150.0, 75.0, 150.0, 225.0]);
        assert_eq!(steady.change(), unsteady.change());
        assert!(steady.p_value() < 0.001 && unsteady.p_value() > 0.05, "{steady:?} {unsteady:?}");
    }
}
