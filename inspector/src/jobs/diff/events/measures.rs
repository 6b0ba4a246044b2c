//! The numbers that are compared of one event type.

use std::collections::BTreeMap;

use crate::jobs::diff::Kind;
use crate::jobs::diff::code::Code;
use crate::jobs::diff::run::{Run, Runs};
use crate::jobs::diff::setup::Recorded;
use crate::jobs::diff::stats::{Bar, Estimate, Evidence, Noise, Point};
use crate::jobs::diff::tally::{Site, Sum, Tally};
use crate::jobs::diff::tuning::{
    COLLECTIONS_NOISE, FEWEST_SAMPLES, MEAN_NOISE, MEDIAN_NOISE, MIN_BYTES, MIN_CHANGE, MIN_EVENTS, MIN_NANOS,
    MIN_RUNTIME_EVENTS, MIN_THROWABLES, MIX_COUNT, MIX_SITES, PAUSE_NOISE, THROWABLES_NOISE, TIMING_NOISE, WORK_NOISE,
};
use crate::jvm::decider::Decider;
use crate::jvm::gc;
use crate::jvm::throws;
use crate::jvm::types::is_built_in;
use crate::model::activity::Unit;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Statistic {
    Count,
    Throwables,
    Data,
    PauseTime,
    StallTime,
    Median,
    Mean,
    TotalDuration,
}

impl Statistic {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::Throwables => "throwables",
            Self::Data => "data",
            Self::PauseTime => "pause time",
            Self::StallTime => "stall time",
            Self::Median => "median duration",
            Self::Mean => "mean duration",
            Self::TotalDuration => "total duration",
        }
    }

    pub(super) fn unit(self) -> Unit {
        match self {
            Self::Count | Self::Throwables => Unit::Events,
            Self::Data => Unit::Bytes,
            _ => Unit::Nanoseconds,
        }
    }

    /// Whether it grows with the amount of work, and is no share of the time either.
    fn follows_work(self) -> bool {
        matches!(self, Self::Count | Self::Throwables | Self::Data | Self::TotalDuration)
    }

    /// What the events of one stack add to it.
    pub(super) fn of_site(self, site: &Site) -> f64 {
        match self.unit() {
            Unit::Bytes => site.bytes,
            Unit::Nanoseconds => site.duration,
            _ => site.count,
        }
    }
}

/// One number of one event type.
pub(super) struct Measure<'a> {
    pub(super) kind: Kind,
    pub(super) name: &'a str,
    pub(super) statistic: Statistic,
    pub(super) estimate: Estimate,
    /// For a time, what it would have been if each run had had as much of the CPU as the base.
    at_equal_load: Option<Estimate>,
    /// The least change that counts; `None` if the measure is shown and not judged.
    pub(super) least: Option<f64>,
    pub(super) decider: Decider,
}

impl Measure<'_> {
    /// Everything takes longer on a busy machine, so a change that the load would explain counts one step less.
    pub(super) fn evidence(&self, bar: Bar) -> Evidence {
        let remains =
            |other: Estimate| other.change() * self.estimate.change() > 0.0 && bar.weigh(&other) != Evidence::None;
        let evidence = bar.weigh(&self.estimate);
        if self.at_equal_load.is_none_or(remains) { evidence } else { evidence.one_step_less() }
    }
}

/// One event type in all runs.
pub(super) struct Type<'a, 'r> {
    pub(super) kind: Kind,
    pub(super) name: &'a str,
    pub(super) decider: Decider,
    pub(super) runs: Runs<'r>,
    pub(super) tallies: &'r [&'r Tally],
    pub(super) recorded: Recorded,
    pub(super) least_time: f64,
    pub(super) cpu_shares: Option<&'r [f64]>,
}

impl<'a> Type<'a, '_> {
    fn measure(
        &self,
        statistic: Statistic,
        noise: f64,
        least: f64,
        point: impl Fn(&Tally, &Run) -> Point,
    ) -> Measure<'a> {
        let points = Vec::from_iter(self.tallies.iter().zip(self.runs.all).map(|(tally, run)| point(tally, run)));
        let compare = |points: &[Point]| Estimate::new(points, self.runs.base, Noise::new(noise, least / 2.0));
        let at_equal_load = self.cpu_shares.filter(|_| statistic.unit() == Unit::Nanoseconds).map(|shares| {
            compare(&Vec::from_iter(points.iter().zip(shares).map(|(point, &share)| point.times(share))))
        });
        let is_judged = self.recorded != Recorded::Differently && !(self.runs.by_shares() && statistic.follows_work());
        let Self { kind, name, decider, .. } = *self;
        Measure {
            kind,
            name,
            statistic,
            estimate: compare(&points),
            at_equal_load,
            least: is_judged.then_some(least),
            decider,
        }
    }

    /// The noise of a measure that the program decides, unless timing has a say in which events there are.
    fn noise(&self, of_program: f64) -> f64 {
        if self.decider == Decider::Program && self.recorded == Recorded::Fully { of_program } else { TIMING_NOISE }
    }

    pub(super) fn count(&self) -> Measure<'a> {
        let (noise, least) = match (self.kind, self.decider) {
            (Kind::Gc, _) if self.name == gc::COLLECTION => (COLLECTIONS_NOISE, MIN_EVENTS),
            (_, Decider::Program) => (self.noise(WORK_NOISE), MIN_EVENTS),
            _ => (TIMING_NOISE, MIN_RUNTIME_EVENTS),
        };
        self.measure(Statistic::Count, noise, least * self.runs.one_event(), |tally, run| counted(tally.count, run))
    }

    pub(super) fn bytes(&self) -> Option<Measure<'a>> {
        let (noise, least) = (self.noise(WORK_NOISE), MIN_BYTES * self.runs.one_event());
        let any = self.tallies.iter().any(|tally| tally.bytes.total > 0.0);
        any.then(|| self.measure(Statistic::Data, noise, least, |tally, run| summed(tally.bytes, run)))
    }

    /// For how long the collector held the program up.
    pub(super) fn held_up(&self) -> Measure<'a> {
        let (statistic, noise) = match self.name {
            gc::STALL => (Statistic::StallTime, TIMING_NOISE),
            _ => (Statistic::PauseTime, PAUSE_NOISE),
        };
        self.measure(statistic, noise, self.least_time, |tally, run| summed(tally.duration, run))
    }

    /// The median is the steadier, and the mean shows a change in the slowest few. If the mix of events changed, neither
    /// compares like with like, and the total is judged in their place.
    pub(super) fn durations(&self, code: &Code<'_>) -> Vec<Measure<'a>> {
        if self.tallies.iter().any(|tally| tally.count == 0)
            || self.tallies.iter().all(|tally| tally.duration.total == 0.0)
        {
            return Vec::new();
        }
        let events = self.tallies.iter().zip(self.runs.all).map(|(tally, run)| counted(tally.count, run).value);
        let events = events.fold(0.0, f64::max);
        let least = if is_built_in(self.name) { (self.least_time / events).max(MIN_NANOS) } else { MIN_NANOS };
        let median = |tally: &Tally, _: &Run| {
            // The median of a sample falls within 1/(2√n) of the true one's rank, give or take.
            let reach = 0.5 / (tally.count as f64).sqrt();
            Point {
                value: tally.quantile(0.5),
                variance: ((tally.quantile(0.5 + reach) - tally.quantile(0.5 - reach)) / 2.0).powi(2),
            }
        };
        let mean = |tally: &Tally, _: &Run| {
            let (count, Sum { total, squares }) = (tally.count as f64, tally.duration);
            Point { value: total / count, variance: (squares - total * total / count).max(0.0) / count.powi(2) }
        };
        let has_median =
            self.decider != Decider::Recorder && self.tallies.iter().all(|tally| tally.count as f64 >= FEWEST_SAMPLES);
        let mut measures = Vec::from_iter(
            has_median.then(|| self.measure(Statistic::Median, self.noise(MEDIAN_NOISE), least, median)),
        );
        measures.push(self.measure(Statistic::Mean, self.noise(MEAN_NOISE), least, mean));
        let total = |tally: &Tally, run: &Run| summed(tally.duration, run);
        let total = self.measure(Statistic::TotalDuration, self.noise(MEAN_NOISE), least * events, total);
        if self.decider != Decider::Recorder
            && (self.count_changed_mix(&total.estimate) || self.sites_changed_mix(code))
        {
            measures.iter_mut().for_each(|measure| measure.least = None);
            measures.push(total);
        }
        measures
    }

    /// A program that runs for a fixed time has fewer events because they are slower, and then their total stays.
    fn count_changed_mix(&self, total: &Estimate) -> bool {
        let count = self.count().estimate;
        let total_followed =
            total.change() * count.change() > 0.0 && total.change().abs() > MIN_CHANGE * total.before.min(total.after);
        count.before.max(count.after) > MIX_COUNT * count.before.min(count.after)
            && !self.runs.by_shares()
            && (is_built_in(self.name) || total_followed)
    }

    fn sites_changed_mix(&self, code: &Code<'_>) -> bool {
        let (base, head) = self.tallies.split_at(self.runs.base);
        let mut moved = BTreeMap::new();
        for (side, sign) in [(base, -1.0), (head, 1.0)] {
            let events = side.iter().map(|tally| tally.count as f64).sum::<f64>();
            for site in side.iter().flat_map(|tally| &tally.sites) {
                *moved.entry(code.path(site.stack).last()).or_insert(0.0) += sign * site.count / events;
            }
        }
        moved.values().map(|share: &f64| share.max(0.0)).sum::<f64>() > MIX_SITES
    }
}

/// The JVM's own count, which is there even if single exceptions were not recorded.
pub(super) fn throwables(runs: Runs<'_>) -> Option<Measure<'static>> {
    let points: Vec<Point> =
        runs.all.iter().map(|run| Some(counted(run.facts.throwables()?, run))).collect::<Option<_>>()?;
    let least = MIN_THROWABLES * runs.one_event();
    Some(Measure {
        kind: Kind::Event,
        name: throws::COUNTER,
        statistic: Statistic::Throwables,
        estimate: Estimate::new(&points, runs.base, Noise::new(THROWABLES_NOISE, least / 2.0)),
        at_equal_load: None,
        least: (!runs.by_shares()).then_some(least),
        decider: Decider::Program,
    })
}

fn counted(count: u64, run: &Run) -> Point {
    Point { value: count as f64, variance: count as f64 }.times(1.0 / run.operations)
}

fn summed(sum: Sum, run: &Run) -> Point {
    Point { value: sum.total, variance: sum.squares }.times(1.0 / run.operations)
}
