//! Compares what was measured outside the recordings: by the system, and by a benchmark's harness. Neither depends on a
//! sampler, and the system's CPU time covers every thread, the compiler's and the collector's too.

use std::time::{Duration, SystemTime};

use super::config::Config;
use super::finding::{Change, Finding};
use super::report::Total;
use super::run::{Run, Runs};
use super::scores::{Fork, Score};
use super::stats::{Bar, Estimate, Evidence, Noise, Point};
use super::tuning::{
    BLIND, CLOCK_NOISE, CPU_TIME_NOISE, FORK_NOISE, LEVEL_OF_A_TOTAL, MIN_BYTES_OF_AN_OPERATION, MIN_NANOS,
    SCORE_AGREES, SIDE_EFFECT, WORK_NOISE,
};
use super::verdict::Doubt;
use super::{Comparison, Kind};
use crate::input::Moment;
use crate::model::activity::Unit;
use crate::select::Filter;

/// What one run of a command took, with the processes that it waited for.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub cpu: Option<Duration>,
    pub wall: Duration,
    /// When it was measured, if not from start to end.
    pub window: Option<[SystemTime; 2]>,
    /// Whether one of its processes ended before it could write all of its recording.
    pub lost_a_process: bool,
}

impl Usage {
    /// To the time that was measured.
    pub fn narrow(&self, filter: Filter) -> Filter {
        self.window.into_iter().fold(filter, |it, [since, until]| it.since(Moment::At(since)).until(Moment::At(until)))
    }
}

/// One measure, on both sides.
pub(super) struct Figure {
    kind: Kind,
    name: &'static str,
    change: Change,
    estimate: Estimate,
    bar: Bar,
    evidence: Evidence,
    /// Whether its runs differ so much that a pass would mean nothing.
    is_blind: bool,
}

impl Figure {
    const CPU_TIME: &str = "process CPU time";

    fn new(kind: Kind, [name, measure]: [&'static str; 2], estimate: Estimate, config: &Config) -> Self {
        let (unit, least) = match kind {
            Kind::Allocation => (Unit::Bytes, MIN_BYTES_OF_AN_OPERATION),
            _ => (Unit::Nanoseconds, 0.0),
        };
        let bar =
            Bar { level: config.significance() * LEVEL_OF_A_TOTAL, least, least_fraction: config.min_change(kind) };
        Self {
            kind,
            name,
            change: Change::new(measure, unit, &estimate),
            evidence: bar.weigh(&estimate),
            is_blind: false,
            estimate,
            bar,
        }
    }

    /// Each usage comes with its run's operations. The first `base_runs` are the base's.
    pub(super) fn of_processes(usages: &[(Usage, f64)], base_runs: usize, config: &Config) -> Vec<Self> {
        let figure = |measure, noise, of: fn(&Usage) -> Option<Duration>| {
            let point = |(usage, operations): &(Usage, f64)| {
                Some(Point { value: of(usage)?.as_nanos() as f64 / operations, variance: 0.0 })
            };
            let points = usages.iter().map(point).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())?;
            let offset = usages.iter().map(|(_, operations)| MIN_NANOS / operations).fold(0.0, f64::max);
            let estimate = Estimate::new(&points, base_runs, Noise::new(noise, offset));
            Some(Self::new(Kind::Cpu, [Finding::PROCESS, measure], estimate, config))
        };
        let cpu = figure(Self::CPU_TIME, CPU_TIME_NOISE, |usage| usage.cpu);
        cpu.into_iter().chain(figure("wall time", CLOCK_NOISE, |usage| Some(usage.wall))).collect()
    }

    /// The forks of one result ran in a row and met the same load, so each result counts as one run.
    pub(super) fn of_scores(sides: &[Vec<Score>; 2], config: &Config) -> Vec<Self> {
        let figure = |kind, measure, [noise, offset]: [f64; 2], of: fn(&Fork) -> &[f64]| {
            let points = sides.iter().flatten().map(|score| score.point(of)).collect::<Option<Vec<_>>>()?;
            let estimate = |noise| Estimate::new(&points, sides[0].len(), Noise::new(noise, offset));
            let figure = Self::new(kind, [Finding::SCORE, measure], estimate(noise), config);
            // What the forks show on a steady machine must not pass, however few results there are.
            let if_steady = estimate(FORK_NOISE);
            let evidence = figure.evidence.max(figure.bar.weigh(&if_steady).one_step_less());
            Some(Self { evidence, is_blind: figure.bar.detectable(&if_steady) > BLIND * if_steady.before, ..figure })
        };
        let time = figure(Kind::Cpu, "time per operation", [CPU_TIME_NOISE, 0.0], |fork| &fork.nanos);
        let noise = [WORK_NOISE, MIN_BYTES_OF_AN_OPERATION];
        time.into_iter().chain(figure(Kind::Allocation, "allocation per operation", noise, |it| &it.bytes)).collect()
    }

    /// Stands in for a score, where the harness did not measure allocation.
    pub(super) fn of_recorded_allocation(runs: Runs<'_>, config: &Config) -> Self {
        let point = |run: &Run| Point { value: run.allocation.total().weight as f64 / run.operations, variance: 0.0 };
        let noise = Noise::new(WORK_NOISE, MIN_BYTES_OF_AN_OPERATION);
        let estimate = Estimate::new(&Vec::from_iter(runs.all.iter().map(point)), runs.base, noise);
        Self::new(Kind::Allocation, [Finding::SCORE, "allocation"], estimate, config)
    }

    /// The one that a profile's total can be checked against.
    pub(super) fn for_total(figures: &[Self], kind: Kind) -> Option<&Self> {
        figures.iter().find(|it| it.kind == kind && (it.is_score() || it.change.measure == Self::CPU_TIME))
    }

    pub(super) fn is_score(&self) -> bool {
        self.name == Finding::SCORE
    }

    /// How surely it changed as the `sampled` total did. This tells an even slowdown from a busy machine.
    pub(super) fn backs(&self, sampled: &Estimate) -> Evidence {
        if self.estimate.change() * sampled.change() > 0.0 { self.evidence } else { Evidence::None }
    }

    /// The most that a finding in the recordings can count for, beside this score.
    fn allows(&self, finding: &Finding) -> Evidence {
        let Estimate { before, after, .. } = self.estimate;
        // In a loop, allocation samples can fall in step with the operation, and so make up a change many times larger.
        let expected = if finding.kind.is_profile() { finding.size() * before } else { 0.0 };
        let agrees = (after > before) == finding.is_worse() && (after - before).abs() >= SIDE_EFFECT * expected;
        match agrees && self.estimate.p_value() <= SCORE_AGREES {
            true => Evidence::Clear,
            false if finding.kind.is_profile() && expected <= self.estimate.interval()[1] => Evidence::Suspect,
            false => Evidence::None,
        }
    }
}

/// A harness says whether an operation got worse, and the recordings say only where.
pub(super) fn let_scores_decide(figures: &[Figure], allocation: Option<&Figure>, report: &mut Comparison) {
    report.weigh_again(|finding| {
        let kind = if finding.kind == Kind::Allocation { Kind::Allocation } else { Kind::Cpu };
        Figure::for_total(figures, kind).or(allocation).map_or(Evidence::Clear, |score| score.allows(finding))
    });
    if Figure::for_total(figures, Kind::Cpu).is_some_and(|time| time.is_blind) {
        report.doubt(Doubt::ScoresVary);
    }
    report.doubts.retain(|doubt| !matches!(doubt, Doubt::FewSamples(_) | Doubt::NoSamples));
    report.saw_something = true;
}

/// Comes last, since these are findings only if nothing in the recordings accounts for them.
pub(super) fn add(figures: &[Figure], are_judged: bool, config: &Config, report: &mut Comparison) {
    for figure in figures {
        let Figure { kind, name, change, estimate, bar, evidence, .. } = figure;
        let (is_judged, name) = (are_judged && config.compares(*kind), name.to_string());
        let finding = Finding::new(*kind, name.clone(), change.clone(), estimate);
        let accounts_for_it =
            |known: &Finding| known.is_worse() == finding.is_worse() && (known.kind == *kind || !figure.is_score());
        if is_judged && !report.findings.iter().any(accounts_for_it) {
            report.add(Finding { callers: report.measured_code.clone(), ..finding }, *evidence);
        }
        let detectable = is_judged.then(|| bar.detectable(estimate));
        report.totals.push(Total { kind: *kind, name, change: change.clone(), detectable, notable: true });
    }
}
