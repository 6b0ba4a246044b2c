//! Whether the runs were made and recorded alike, and what their settings could hide.

use std::collections::BTreeSet;

use super::outside::Figure;
use super::profiles::profile_of;
use super::run::{Basis, Run, Runs};
use super::tuning::{NOTABLE_LOSS, UNEQUAL_LENGTH};
use super::verdict::Doubt;
use super::{Comparison, Kind};
use crate::jvm::source::Source;
use crate::jvm::waits;
use crate::model::activity::ActivitySet;
use crate::text::spell;

/// Which of a type's events the runs hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Recorded {
    Fully,
    /// Those above a threshold, or within a rate limit, that all runs share.
    Partly,
    /// The runs cannot be compared.
    Differently,
}

/// How much of a profile can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Comparable {
    Fully,
    /// The sides were sampled in different ways, so their totals mean different things.
    ByMethod,
    No,
}

/// "base: A; head: B", if the runs that have a value do not all have the same.
fn difference(runs: Runs<'_>, value: impl Fn(&Run) -> Option<String>) -> Option<String> {
    let [base, head] = runs.sides().map(|side| side.iter().filter_map(&value).collect::<BTreeSet<_>>());
    let list = |values: &BTreeSet<String>| {
        if values.is_empty() { "unknown".to_owned() } else { Vec::from_iter(values.iter().cloned()).join(", ") }
    };
    (base.union(&head).count() > 1).then(|| format!("base: {}; head: {}", list(&base), list(&head)))
}

/// What is missing from a head run could be the regression.
pub(super) fn check_losses(runs: Runs<'_>, report: &mut Comparison) {
    for (name, run) in runs.named() {
        if run.incomplete {
            report.warnings.push(format!("{name} lost events, so its totals are too low"));
            report.doubt(Doubt::Incomplete(name.clone()));
        }
        if let Some(missed) = &run.missed_range {
            report.warnings.push(format!("in {name}, {missed}"));
            report.doubt(Doubt::MissedRange);
        }
    }
}

pub(super) fn check_machines(runs: Runs<'_>, report: &mut Comparison) {
    for label in BTreeSet::from_iter(runs.all.iter().flat_map(|run| run.facts.setup.keys())) {
        if let Some(difference) = difference(runs, |run| run.facts.setup.get(label).cloned()) {
            report.warnings.push(format!("the {label} differs ({difference}), so a change may not be the code's"));
        }
    }
    let [base, head] = runs.means(|run| run.nanos);
    if runs.basis == Basis::SameWork && base.max(head) > UNEQUAL_LENGTH * base.min(head) {
        let [base, head] = [base, head].map(|nanos| spell::duration(nanos as i128));
        report.warnings.push(format!(
            "the runs differ in length (base: {base}; head: {head}); unless they did the same work, compare costs per operation with --per EVENT, or shares with --shares"
        ));
    }
    if let Some(difference) = difference(runs, |run| Some(run.processes().to_string())) {
        report.warnings.push(format!("the number of recordings that a run adds up differs ({difference})"));
        if runs.basis == Basis::SameWork {
            report.doubt(Doubt::DifferentProcesses);
        }
    } else if let several @ 2.. = runs.all[0].processes() {
        report.warnings.push(format!("each run holds the recordings of {several} processes, which are added up"));
    }
}

/// If `matters`, a difference or a threshold is reported.
pub(super) fn recorded(event: &str, runs: Runs<'_>, matters: bool, report: &mut Comparison) -> Recorded {
    let stated = |run: &Run| run.recorded(event).filter(|recorded| recorded.was_on || recorded.was_off).cloned();
    let enabled = |run: &Run| stated(run).map(|recorded| if recorded.was_on { "on" } else { "off" }.to_owned());
    let when_on = |run: &Run| run.recorded(event).filter(|recorded| recorded.was_on || !recorded.was_off).cloned();
    let threshold = |run: &Run| {
        let recorded = when_on(run)?;
        recorded.threshold.map(|threshold| threshold.nanos as u64).or(recorded.was_on.then_some(0))
    };
    let throttle = |run: &Run| {
        let recorded = when_on(run)?;
        recorded.throttle.map(|rate| rate.replace(' ', "")).or(recorded.was_on.then(|| "off".to_owned()))
    };
    let spelled = |run: &Run| threshold(run).map(|nanos| spell::duration(nanos.into()));
    let differences = [
        ("switch", difference(runs, enabled)),
        ("threshold", difference(runs, spelled)),
        ("rate limit", difference(runs, throttle)),
    ];
    if let Some((setting, difference)) =
        differences.into_iter().find_map(|(setting, difference)| Some((setting, difference?)))
    {
        if matters {
            report.warnings.push(format!("the {setting} of {event} differs ({difference}), so it is not judged"));
            report.doubt(Doubt::SettingsDiffer(event.to_owned()));
        }
        return Recorded::Differently;
    }
    if let Some(nanos) = runs.all.iter().find_map(threshold).filter(|&nanos| nanos > 0) {
        if matters {
            let threshold = spell::duration(nanos.into());
            report.warnings.push(format!("{event} was recorded with a threshold of {threshold}, which hides any number of shorter events; set it to 0 ms"));
        }
        return Recorded::Partly;
    }
    // A rate limit changes nothing until a run comes near it.
    if !runs.all.iter().filter_map(when_on).any(|recorded| recorded.throttled) {
        return Recorded::Fully;
    }
    if matters {
        report
            .warnings
            .push(format!("{event} came near its rate limit, which could hide a rise; set its throttle to off"));
    }
    Recorded::Partly
}

pub(super) fn comparable(kind: Kind, runs: Runs<'_>, report: &mut Comparison) -> Comparable {
    let profile = profile_of(kind);
    let has_samples = |run: &Run| !profile(run).samples.is_empty();
    let is_on = |event| runs.all.iter().any(|run| run.recorded(event).is_some_and(|recorded| recorded.was_on));
    if kind == Kind::Lock {
        let events = waits::FOR_LOCKS;
        if !events.into_iter().any(is_on) && !runs.all.iter().any(has_samples) {
            report.not_compared.push("locks, which were not recorded".to_owned());
            return Comparable::No;
        }
        let alike = events.map(|event| recorded(event, runs, true, report) != Recorded::Differently);
        return if alike == [true; 2] { Comparable::Fully } else { Comparable::No };
    }

    let (noun, events) = match kind {
        Kind::Cpu => ("CPU", vec![Source::Java.event(), Source::CpuTime.event()]),
        _ => ("allocation", vec![Source::AllocationSample.event(), Source::NewTlab.event()]),
    };
    // A program may well allocate nothing, if the recording says that it was watched.
    let watched = |run: &Run| {
        kind == Kind::Allocation && events.iter().any(|event| run.recorded(event).is_some_and(|it| it.was_on))
    };
    if !runs.all.iter().any(has_samples) {
        if kind == Kind::Cpu && events.iter().copied().any(is_on) {
            report.doubt(Doubt::NoSamples);
        }
        if !runs.all.iter().all(watched) && !Figure::for_total(runs.figures, kind).is_some_and(Figure::is_score) {
            report.not_compared.push(format!("{noun}, of which the runs have no samples"));
        }
        return Comparable::No;
    } else if !runs.all.iter().all(|run| has_samples(run) || watched(run)) {
        report.warnings.push(format!("some runs have no {noun} samples, so {noun} is not compared"));
        report.doubt(Doubt::NotEnabled(events.join(" or ")));
        return Comparable::No;
    }

    let cut = |profile: &ActivitySet| profile.cut() as f64 / profile.total().samples.max(1) as f64;
    let most_cut = runs.means(|run| cut(profile(run))).into_iter().fold(0.0, f64::max);
    if let Some(&ActivitySet { cut_by, .. }) = runs.all.iter().map(profile).find(|it| it.cut() > 0)
        && most_cut > NOTABLE_LOSS
    {
        report.warnings.push(format!(
            "{:.0}% of the {noun} stacks were cut short, which can hide a culprit's name; {}",
            most_cut * 100.0,
            cut_by.how_to_keep_deeper_stacks()
        ));
    }
    let lost = |run: &Run| {
        let lost =
            profile(run).events().into_iter().filter_map(|event| Some(run.recorded(event)?.lost as f64)).sum::<f64>();
        lost / (lost + profile(run).total().samples.max(1) as f64)
    };
    let most_lost = runs.all.iter().map(lost).fold(0.0, f64::max);
    if most_lost > NOTABLE_LOSS {
        report.warnings.push(format!(
            "the sampler lost {:.0}% of a run's {noun} samples, so its times are rough",
            most_lost * 100.0
        ));
    }

    // Buffers inside and outside a TLAB are two halves of one way to sample.
    let way = |run: &Run| {
        let source = *profile(run).sources.first()?;
        Some(if source == Source::OutsideTlab { Source::NewTlab } else { source }.event().to_owned())
    };
    let period = |run: &Run| profile(run).period.map(|nanos| spell::duration(nanos.into()));
    let rate = |run: &Run| run.recorded(profile(run).sources.first()?.event())?.sampling_rate.clone();
    if let Some(difference) = difference(runs, rate) {
        report.warnings.push(format!("the {noun} sampling rate differs ({difference})"));
    }
    for (what, difference) in [("sampler", difference(runs, way)), ("sampling period", difference(runs, period))] {
        if let Some(difference) = difference {
            report.warnings.push(format!(
                "the {noun} {what} differs ({difference}), so methods are compared and the total is not"
            ));
            return Comparable::ByMethod;
        }
    }
    Comparable::Fully
}
