//! Compares garbage collections, exceptions, I/O, and the counts and durations of all other events.

use std::collections::BTreeSet;

use super::code::{self, Code};
use super::config::Config;
use super::report::{Change, Finding, Total};
use super::run::{Run, Runs};
use super::setup::{self, Recorded};
use super::stats::{Bar, Estimate, Evidence, Noise, Point};
use super::tally::{Role, Site, Sum, Tally};
use super::{Kind, Report};
use crate::jvm::facts::THROWABLE_COUNTER;
use crate::jvm::gc;
use crate::jvm::samples::Unit;
use crate::jvm::stacks::Origin;

/// A duration needs this many events in every run to have a median worth comparing.
const MEDIAN_EVENTS: u64 = 5;

/// One number of one event type.
struct Measure<'a> {
    kind: Kind,
    name: &'a str,
    what: &'static str,
    unit: Unit,
    estimate: Estimate,
    /// For a time, what it would have been if each run had had as much of the CPU as the base.
    at_equal_load: Option<Estimate>,
    /// The least change that counts; `None` if the measure is shown and not judged.
    least: Option<f64>,
    role: Role,
    /// What a stack adds to the measure.
    of_site: fn(&Site) -> f64,
}

impl Measure<'_> {
    /// Everything takes longer on a busy machine, so a change that the load would explain counts one step less.
    fn evidence(&self, bar: Bar) -> Evidence {
        let remains =
            |other: Estimate| other.change() * self.estimate.change() > 0.0 && bar.weigh(&other) != Evidence::None;
        match bar.weigh(&self.estimate) {
            evidence if self.at_equal_load.is_none_or(remains) => evidence,
            Evidence::Clear => Evidence::Suspect,
            _ => Evidence::None,
        }
    }
}

pub(super) fn compare(runs: Runs<'_>, code: &Code<'_>, config: &Config, per: Option<&str>, report: &mut Report) {
    let recorded = runs.all.iter().flat_map(|run| &run.tallies.0).filter(|(_, tally)| tally.count > 0);
    let names: BTreeSet<&str> =
        recorded.map(|(name, _)| name.as_str()).filter(|name| !config.ignore.events.has_type(name)).collect();
    let (mut measures, cpu_shares) = (Vec::new(), runs.cpu_shares());
    for name in names {
        let kind = if name == gc::COLLECTION { Kind::Gc } else { Kind::Event };
        let role = runs.all.iter().filter_map(|run| Some(run.tally(name)?.role)).max().unwrap_or_default();
        let judged = role != Role::Unjudged || kind == Kind::Gc;
        if !config.compares(kind) {
            continue;
        }
        // A JVM declares a custom type once its class is loaded, so a type that a run lacks had no events there.
        let (none, on_both_sides) =
            (Tally::default(), runs.sides().iter().all(|side| side.iter().any(|run| run.tally(name).is_some())));
        let tallies = Vec::from_iter(runs.all.iter().map(|run| run.tally(name).unwrap_or(&none)));
        if judged && role == Role::Program && !on_both_sides {
            report.warnings.push(format!("only one side knows the event type {name}, so it is not judged"));
        }
        let recorded = if judged && on_both_sides {
            setup::recorded(name, runs, role == Role::Program || kind == Kind::Gc, report)
        } else {
            Recorded::Differently
        };
        let of_type = Type {
            kind,
            name,
            role,
            runs,
            tallies: &tallies,
            recorded,
            least_time: config.min_share(kind, runs.fewest()) * runs.length(),
            cpu_shares: cpu_shares.as_deref(),
        };
        if kind == Kind::Gc {
            measures.extend(of_type.collections());
        } else {
            measures.extend(
                (Some(name) != per)
                    .then(|| of_type.count())
                    .into_iter()
                    .chain(of_type.bytes())
                    .chain(of_type.durations()),
            );
        }
    }
    let has_each_throw =
        measures.iter().any(|measure| measure.name == "jdk.JavaExceptionThrow" && measure.least.is_some());
    if config.compares(Kind::Event) && !has_each_throw && !config.ignore.events.has_type(THROWABLE_COUNTER) {
        measures.extend(throwables(runs));
    }
    judge(&measures, runs, code, config, report);
}

fn judge(measures: &[Measure<'_>], runs: Runs<'_>, code: &Code<'_>, config: &Config, report: &mut Report) {
    let mut named = BTreeSet::new();
    for measure in measures {
        let Measure { kind, name, what, unit, estimate, least, role, .. } = *measure;
        // The JVM's many types are corrected for among themselves, so that they do not blunt the program's few.
        let tests =
            measures.iter().filter(|other| other.least.is_some() && (other.kind, other.role) == (kind, role)).count();
        let level = config.significance() / 2.0 / tests.max(1) as f64;
        let bar = least.map(|least| Bar { level, least, least_fraction: config.min_change(kind) });
        let evidence = bar.map_or(Evidence::None, |bar| measure.evidence(bar));
        let change = Change::new(what, unit, &estimate);
        // The median and the mean tell of one change.
        if evidence != Evidence::None
            && !named.contains(&(name, unit, Evidence::Clear))
            && named.insert((name, unit, evidence))
        {
            let finding = Finding::new(kind, name.to_owned(), change.clone(), &estimate);
            report.add(Finding { callers: source(measure, runs, code), ..finding }, evidence);
        }
        report.saw_something |= bar.is_some() && (role == Role::Program || kind == Kind::Gc);
        let notable = evidence != Evidence::None || (bar.is_some() && role != Role::Runtime);
        report.totals.push(Total {
            kind,
            name: name.to_owned(),
            change,
            detectable: bar.map(|bar| bar.detectable(&estimate)),
            notable,
        });
    }
}

/// The method where most of the change arose, then its callers.
fn source(measure: &Measure<'_>, runs: Runs<'_>, code: &Code<'_>) -> Vec<String> {
    let mut sites = Vec::new();
    for (side, sign) in runs.sides().into_iter().zip([-1.0, 1.0]) {
        for run in side {
            let factor = sign * measure.estimate.change().signum() / run.operations / side.len() as f64;
            let own = run.tally(measure.name).into_iter().flat_map(|tally| &tally.sites);
            sites.extend(own.map(|site| (site.stack, factor * (measure.of_site)(site))));
        }
    }
    let method =
        |stack| code.path(stack).last().copied().filter(|&frame| code.stacks.frames[frame].origin != Origin::Label);
    let Some((Some(chief), _)) = code::largest(sites.iter().map(|&(stack, change)| (method(stack), change))) else {
        return Vec::new();
    };
    sites.retain(|&(stack, _)| method(stack) == Some(chief));
    [vec![code.name(chief)], code::callers(code, chief, sites)].concat()
}

/// One event type in all runs.
struct Type<'a, 'r> {
    kind: Kind,
    name: &'a str,
    role: Role,
    runs: Runs<'r>,
    tallies: &'r [&'r Tally],
    recorded: Recorded,
    least_time: f64,
    cpu_shares: Option<&'r [f64]>,
}

impl<'a> Type<'a, '_> {
    fn measure(
        &self,
        what: &'static str,
        unit: Unit,
        noise: Noise,
        least: f64,
        point: impl Fn(&Tally, &Run) -> Point,
    ) -> Measure<'a> {
        let points: Vec<Point> = self.tallies.iter().zip(self.runs.all).map(|(tally, run)| point(tally, run)).collect();
        let of_site: fn(&Site) -> f64 = match unit {
            Unit::Bytes => |site| site.bytes,
            Unit::Nanoseconds => |site| site.duration,
            _ => |site| site.count,
        };
        let estimate = Estimate::new(&points, self.runs.base, noise);
        let at_equal_load = self.cpu_shares.filter(|_| unit == Unit::Nanoseconds).map(|shares| {
            let points: Vec<Point> = points.iter().zip(shares).map(|(point, &share)| point.times(share)).collect();
            Estimate::new(&points, self.runs.base, noise)
        });
        let least = (self.recorded != Recorded::Differently).then_some(least);
        Measure {
            kind: self.kind,
            name: self.name,
            what,
            unit,
            estimate,
            at_equal_load,
            least,
            role: self.role,
            of_site,
        }
    }

    /// The noise of a measure that the program decides, unless timing has a say in which events there are.
    fn noise(&self, of_program: f64) -> f64 {
        if self.role == Role::Program && self.recorded == Recorded::Fully { of_program } else { 0.5 }
    }

    fn count(&self) -> Measure<'a> {
        let one = self.runs.one_event();
        let (relative, least) = match (self.kind, self.role) {
            (Kind::Gc, _) => (0.25, 5.0),
            (_, Role::Program) => (self.noise(0.04), 5.0),
            _ => (self.noise(0.0), 50.0),
        };
        self.measure("count", Unit::Events, Noise::new(relative, least / 2.0 * one), least * one, |tally, run| {
            counted(tally.count, run)
        })
    }

    fn bytes(&self) -> Option<Measure<'a>> {
        let least = 4096.0 * self.runs.one_event();
        let noise = Noise::new(self.noise(0.04), least / 2.0);
        let any = self.tallies.iter().any(|tally| tally.bytes.total > 0.0);
        any.then(|| self.measure("data", Unit::Bytes, noise, least, |tally, run| summed(tally.bytes, run)))
    }

    fn collections(&self) -> [Measure<'a>; 2] {
        let noise = Noise::new(0.35, self.least_time / 2.0);
        [
            self.count(),
            self.measure("pause time", Unit::Nanoseconds, noise, self.least_time, |tally, run| {
                summed(tally.duration, run)
            }),
        ]
    }

    /// The median is the steadier, and the mean shows a change in the slowest few.
    fn durations(&self) -> Vec<Measure<'a>> {
        if self.tallies.iter().any(|tally| tally.count == 0)
            || self.tallies.iter().all(|tally| tally.duration.total == 0.0)
        {
            return Vec::new();
        }
        // Below a microsecond, a duration is mostly the cost of reading the clock.
        let events = self
            .tallies
            .iter()
            .zip(self.runs.all)
            .map(|(tally, run)| tally.count as f64 / run.operations)
            .fold(0.0, f64::max);
        let least = if self.name.starts_with("jdk.") { (self.least_time / events).max(1e3) } else { 1e3 };
        let noise = |of_program| Noise::new(self.noise(of_program), least / 2.0);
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
        let has_median = self.role != Role::Unjudged && self.tallies.iter().all(|tally| tally.count >= MEDIAN_EVENTS);
        let median = has_median.then(|| self.measure("median duration", Unit::Nanoseconds, noise(0.1), least, median));
        median.into_iter().chain([self.measure("mean duration", Unit::Nanoseconds, noise(0.3), least, mean)]).collect()
    }
}

/// The JVM's own count, which is there even if single exceptions were not recorded. It is read once a second, so the
/// ends of a run are missed.
fn throwables(runs: Runs<'_>) -> Option<Measure<'static>> {
    let points: Vec<Point> =
        runs.all.iter().map(|run| Some(counted(run.facts.throwables()?, run))).collect::<Option<_>>()?;
    let least = 100.0 * runs.one_event();
    let estimate = Estimate::new(&points, runs.base, Noise::new(0.2, least / 2.0));
    let (name, what) = (THROWABLE_COUNTER, "throwables");
    Some(Measure {
        kind: Kind::Event,
        name,
        what,
        unit: Unit::Events,
        estimate,
        at_equal_load: None,
        least: Some(least),
        role: Role::Program,
        of_site: |_| 0.0,
    })
}

fn counted(count: u64, run: &Run) -> Point {
    Point { value: count as f64, variance: count as f64 }.times(1.0 / run.operations)
}

fn summed(sum: Sum, run: &Run) -> Point {
    Point { value: sum.total, variance: sum.squares }.times(1.0 / run.operations)
}
