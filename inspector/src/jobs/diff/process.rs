//! Compares what the system says that each process used. Its CPU time covers every thread, the compiler's and the
//! collector's too, and does not depend on a sampler.

use std::time::Duration;

use super::config::Config;
use super::finding::{Change, Finding};
use super::report::Total;
use super::run::Runs;
use super::stats::{Bar, Estimate, Evidence, Noise, Point};
use super::tuning::{CLOCK_NOISE, CPU_TIME_NOISE, LEVEL_OF_A_TOTAL, MIN_NANOS};
use super::{Comparison, Kind};
use crate::model::activity::Unit;

/// What one run of a command took, with the processes that it waited for.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub cpu: Duration,
    pub wall: Duration,
}

fn estimate(runs: Runs<'_>, noise: f64, of: fn(Usage) -> Duration) -> Option<Estimate> {
    let points = runs.all.iter().map(|run| Some(of(run.usage?).as_nanos() as f64 / run.operations));
    let points: Vec<Point> = points.map(|value| Some(Point { value: value?, variance: 0.0 })).collect::<Option<_>>()?;
    Some(Estimate::new(&points, runs.base, Noise::new(noise, MIN_NANOS * runs.one_event())))
}

fn cpu_time(runs: Runs<'_>) -> Option<Estimate> {
    estimate(runs, CPU_TIME_NOISE, |usage| usage.cpu)
}

fn bar(config: &Config) -> Bar {
    Bar { level: config.significance() * LEVEL_OF_A_TOTAL, least: 0.0, least_fraction: config.min_change(Kind::Cpu) }
}

/// How surely the processes' CPU time changed as the `sampled` total did, if it is known. This tells an even slowdown
/// from a busy machine.
pub(super) fn backs(sampled: &Estimate, runs: Runs<'_>, config: &Config) -> Option<Evidence> {
    let used = cpu_time(runs)?;
    Some(if used.change() * sampled.change() > 0.0 { bar(config).weigh(&used) } else { Evidence::None })
}

/// Comes last, since these are findings only if nothing in the recordings accounts for them.
pub(super) fn compare(runs: Runs<'_>, config: &Config, report: &mut Comparison) {
    let wall = estimate(runs, CLOCK_NOISE, |usage| usage.wall);
    for (measure, estimate) in [("process CPU time", cpu_time(runs)), ("wall time", wall)] {
        let Some(estimate) = estimate else { continue };
        let (change, bar) = (Change::new(measure, Unit::Nanoseconds, &estimate), bar(config));
        let is_judged = config.compares(Kind::Cpu) && !runs.shares;
        let finding = Finding::new(Kind::Cpu, Finding::PROCESS.to_owned(), change.clone(), &estimate);
        if is_judged && report.findings.iter().all(|known| known.is_worse() != finding.is_worse()) {
            report.add(finding, bar.weigh(&estimate));
        }
        let (name, detectable) = (Finding::PROCESS.to_owned(), is_judged.then(|| bar.detectable(&estimate)));
        report.totals.push(Total { kind: Kind::Cpu, name, change, detectable, notable: true });
    }
}
