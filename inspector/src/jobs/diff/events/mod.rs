//! Compares garbage collections, exceptions, I/O, and the counts and durations of all other events.

mod measures;

use std::collections::BTreeSet;

use self::measures::{Measure, Statistic, Type, throwables};
use super::code::{self, Code};
use super::config::Config;
use super::finding::{Change, Finding};
use super::report::Total;
use super::run::Runs;
use super::setup::{self, Recorded};
use super::stats::{Bar, Evidence};
use super::tally::{Tally, type_of};
use super::tuning::LEVEL_OF_A_ROLE;
use super::{Comparison, Kind};
use crate::jvm::decider::Decider;
use crate::jvm::gc;
use crate::jvm::stacks::Origin;
use crate::jvm::throws;

pub(super) fn compare(runs: Runs<'_>, code: &Code<'_>, config: &Config, per: Option<&str>, report: &mut Comparison) {
    let recorded = runs.all.iter().flat_map(|run| &run.tallies.0).filter(|(_, tally)| tally.count > 0);
    let names: BTreeSet<&str> = recorded
        .map(|(name, _)| name.as_str())
        .filter(|name| ![name, type_of(name)].iter().any(|it| config.ignore.events.has_type(it)))
        .collect();
    let (mut measures, cpu_shares) = (Vec::new(), runs.cpu_shares());
    for name in names {
        let kind = if [gc::COLLECTION, gc::STALL].contains(&name) { Kind::Gc } else { Kind::Event };
        let decider = runs.all.iter().filter_map(|run| Some(run.tally(name)?.decider)).max().unwrap_or_default();
        let judged = decider != Decider::Recorder || kind == Kind::Gc;
        if !config.compares(kind) {
            continue;
        }
        // A JVM declares a custom type once its class is loaded, so a type that a run lacks had no events there.
        let (none, on_both_sides) =
            (Tally::default(), runs.sides().iter().all(|side| side.iter().any(|run| run.tally(name).is_some())));
        let tallies = Vec::from_iter(runs.all.iter().map(|run| run.tally(name).unwrap_or(&none)));
        if judged && decider == Decider::Program && !on_both_sides {
            report.warnings.push(format!("only one side knows the event type {name}, so it is not judged"));
        }
        let recorded = if judged && on_both_sides {
            setup::recorded(type_of(name), runs, decider == Decider::Program || kind == Kind::Gc, report)
        } else {
            Recorded::Differently
        };
        let of_type = Type {
            kind,
            name,
            decider,
            runs,
            tallies: &tallies,
            recorded,
            least_time: config.min_share(kind, runs.fewest()) * runs.length(),
            cpu_shares: cpu_shares.as_deref(),
        };
        if kind == Kind::Gc {
            measures.extend([of_type.count(), of_type.held_up()]);
        } else {
            measures.extend(
                (Some(name) != per)
                    .then(|| of_type.count())
                    .into_iter()
                    .chain(of_type.bytes())
                    .chain(of_type.durations(code)),
            );
        }
    }
    let has_each_throw =
        measures.iter().any(|measure| measure.name == "jdk.JavaExceptionThrow" && measure.least.is_some());
    if config.compares(Kind::Event) && !has_each_throw && !config.ignore.events.has_type(throws::COUNTER) {
        measures.extend(throwables(runs));
    }
    judge(&measures, runs, code, config, report);
}

fn judge(measures: &[Measure<'_>], runs: Runs<'_>, code: &Code<'_>, config: &Config, report: &mut Comparison) {
    let bar = |measure: &Measure<'_>| {
        let is_alike = |other: &&Measure<'_>| (other.kind, other.decider) == (measure.kind, measure.decider);
        let tests = measures.iter().filter(is_alike).filter(|other| other.least.is_some()).count();
        let level = config.significance() * LEVEL_OF_A_ROLE / tests.max(1) as f64;
        measure.least.map(|least| Bar { level, least, least_fraction: config.min_change(measure.kind) })
    };
    let weigh = |measure: &Measure<'_>| bar(measure).map_or(Evidence::None, |bar| measure.evidence(bar));
    let mut named = BTreeSet::new();
    for measure in measures {
        let Measure { kind, name, statistic, estimate, decider, .. } = *measure;
        let (bar, unit) = (bar(measure), statistic.unit());
        let siblings = measures.iter().filter(|other| other.name == name && weigh(other) == Evidence::Clear);
        let is_explained = siblings.into_iter().any(|other| explains(other, measure, config));
        let evidence = if is_explained { Evidence::None } else { weigh(measure) };
        let change = Change::new(statistic.label(), unit, &estimate);
        // The median and the mean show the same change, so it is reported once.
        if evidence != Evidence::None
            && !named.contains(&(name, unit, Evidence::Clear))
            && named.insert((name, unit, evidence))
        {
            let finding = Finding::new(kind, name.to_owned(), change.clone(), &estimate);
            report.add(Finding { callers: source(measure, runs, code), ..finding }, evidence);
        }
        report.saw_something |= bar.is_some() && (decider == Decider::Program || kind == Kind::Gc);
        let notable = evidence != Evidence::None || (bar.is_some() && decider != Decider::Runtime);
        report.totals.push(Total {
            kind,
            name: name.to_owned(),
            change,
            detectable: bar.map(|bar| bar.detectable(&estimate)),
            notable,
        });
    }
}

/// Whether the `clear` change of one measure of a type leaves nothing to say about `other`.
fn explains(clear: &Measure<'_>, other: &Measure<'_>, config: &Config) -> bool {
    let ratio = |measure: &Measure<'_>| measure.estimate.after / measure.estimate.before;
    match (clear.statistic, other.statistic) {
        // More events take more time.
        (Statistic::Count, Statistic::TotalDuration) => clear.estimate.change() * other.estimate.change() > 0.0,
        // More events that take no more time in all, as when faster code fills a fixed time.
        (Statistic::Median, Statistic::Count) => {
            ratio(other) > 1.0 && ratio(clear) * ratio(other) < 1.0 + config.min_change(other.kind)
        }
        (Statistic::TotalDuration, Statistic::Count) => ratio(other) > 1.0 && ratio(clear) < 1.0,
        _ => false,
    }
}

/// The method where most of the change arose, then its callers.
fn source(measure: &Measure<'_>, runs: Runs<'_>, code: &Code<'_>) -> Vec<String> {
    let mut sites = Vec::new();
    for (side, sign) in runs.sides().into_iter().zip([-1.0, 1.0]) {
        for run in side {
            let factor = sign * measure.estimate.change().signum() / run.operations / side.len() as f64;
            let own = run.tally(measure.name).into_iter().flat_map(|tally| &tally.sites);
            sites.extend(own.map(|site| (site.stack, factor * measure.statistic.of_site(site))));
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
