//! Compares CPU time, allocation and lock contention, by method and in total.

use std::collections::BTreeMap;

use super::blame::{Blame, Culprit, Subject};
use super::code::{self, Code};
use super::config::Config;
use super::costs::{Costs, Row};
use super::finding::{Adjusted, Change, Finding};
use super::outside::Figure;
use super::report::{Sensitivity, Total};
use super::run::{Basis, Run, Runs};
use super::stats::{Bar, Estimate, Evidence};
use super::tuning::{BLIND, CHIEF_PART, EXPLAINS_A_TOTAL, LEVEL_OF_A_TOTAL, MIN_BYTES_OF_AN_OPERATION, SIDE_EFFECT};
use super::verdict::Doubt;
use super::{Comparison, Kind, in_step};
use crate::jvm::stacks::{FrameId, StackId};
use crate::model::activity::{ActivitySet, Unit};

/// A kind of cost by stack, class and whether the stack was cut, before and after.
pub(super) struct Picture {
    pub(super) kind: Kind,
    pub(super) unit: Unit,
    /// Whether the runs were scaled by their reference. If not, the figures are as measured.
    pub(super) is_adjusted: bool,
    pub(super) stacks: BTreeMap<(StackId, Option<FrameId>, bool), [f64; 2]>,
}

pub(super) fn profile_of(kind: Kind) -> fn(&Run) -> &ActivitySet {
    match kind {
        Kind::Allocation => |run| &run.allocation,
        Kind::Lock => |run| &run.lock,
        _ => |run| &run.cpu,
    }
}

/// `sampled_alike` is false if the sides were sampled in different ways, so that their totals mean different things.
pub(super) fn compare(
    kind: Kind,
    runs: Runs<'_>,
    code: &Code<'_>,
    config: &Config,
    sampled_alike: bool,
    report: &mut Comparison,
) {
    let min_share = config.min_share(kind, runs.fewest());
    let costs = Costs::new(kind, runs, profile_of(kind), code, min_share);
    let is_scored = runs.basis == Basis::Scores;
    let least = if is_scored && kind == Kind::Allocation { MIN_BYTES_OF_AN_OPERATION } else { 0.0 };
    let bar = Bar {
        level: config.significance(),
        least: least.max(min_share * costs.yardstick),
        least_fraction: config.min_change(kind),
    };
    let mut blame = Blame::new(&costs, code, bar);
    let in_step =
        if is_scored && kind == Kind::Allocation { in_step::runs(&costs) } else { vec![false; runs.all.len()] };
    let mut culprits = if in_step.contains(&true) { Vec::new() } else { blame.culprits() };

    // Blocked time in a second is a share of the time, so it can be judged whatever the amount of work.
    let judges_total = sampled_alike && (!runs.by_shares() || kind == Kind::Lock);
    let (whole, bar) = (costs.measured(&costs.whole), Bar { level: bar.level * LEVEL_OF_A_TOTAL, ..bar });
    // A total has only the runs' own numbers to go by, and those follow the machine. So has a method that is all of it.
    let most_for_a_total = match Figure::for_total(runs.figures, kind) {
        _ if !judges_total => Evidence::None,
        Some(figure) if is_scored || !costs.load_proof => figure.backs(&whole),
        _ if costs.load_differs() => Evidence::Suspect,
        _ => Evidence::Clear,
    };
    discount(&mut culprits, &costs, blame.bar, judges_total, most_for_a_total);

    // What the clear culprits leave unexplained is spread over all code, unless suspects have most of it.
    let is_clear = |culprit: &Culprit| culprit.evidence == Evidence::Clear;
    let unexplained = blame.rest.iter().chain(culprits.iter().filter(|it| !is_clear(it)).flat_map(|it| &it.rows));
    let unexplained = Vec::from_iter(unexplained.copied());
    let rest = costs.measured(&costs.sum(&unexplained));
    let mut spread = bar.weigh(&rest).min(most_for_a_total);
    if is_spill(&rest, &culprits, kind) {
        spread = Evidence::None;
    } else if rest.change() > 0.0 && whole.change() <= 0.0 {
        // Beside a larger gain, a rise of all else is more likely the machine's.
        spread = spread.one_step_less();
    }
    let explains_rest = |culprit: &&mut Culprit| {
        culprit.evidence == Evidence::Suspect && culprit.estimate.change() / rest.change() > EXPLAINS_A_TOTAL
    };
    if let Some(culprit) = culprits.iter_mut().find(explains_rest) {
        culprit.evidence = culprit.evidence.max(std::mem::replace(&mut spread, Evidence::None));
    }

    for culprit in &culprits {
        let finding = Finding { slight: bar.is_slight(&culprit.estimate), ..describe(culprit, &costs, code) };
        report.add(finding, culprit.evidence);
    }
    if spread != Evidence::None {
        let contribution = in_step::contribution(&in_step, runs.base, rest.change().signum());
        let sites = unexplained.iter().map(|row| (row.stack, contribution(row)));
        let mut callers = code::methods_around(code, sites.collect());
        // All of a benchmark is one operation, so the method that does it all is the culprit.
        let name = if is_scored && !callers.is_empty() { callers.remove(0) } else { Finding::TOTAL.to_owned() };
        let finding = Finding::new(kind, name, change(&costs, &rest), &rest);
        report.add(Finding { share: share(&costs, &rest), slight: bar.is_slight(&rest), callers, ..finding }, spread);
    }
    if is_scored && kind == Kind::Cpu {
        report.measured_code =
            code::methods_around(code, costs.rows.iter().map(|row| (row.stack, row.value())).collect());
    }
    let detectable = judges_total.then(|| bar.detectable(&whole));
    let name = Finding::TOTAL.to_owned();
    report.totals.push(Total { kind, name, change: change(&costs, &whole), detectable, notable: true });
    add_sensitivity(&costs, blame.detectable, detectable, report);
    add_pictures(&costs, report);
}

/// Takes evidence from the culprits that the measured figures, or a larger change, speak against.
fn discount(culprits: &mut [Culprit], costs: &Costs<'_>, bar: Bar, judges_total: bool, most_for_a_total: Evidence) {
    let (whole, is_measured) = (costs.measured(&costs.whole), judges_total && costs.load_proof);
    let measured_fall = if is_measured && bar.weigh(&whole) != Evidence::None { -whole.change() } else { 0.0 };
    let fall = measured_fall.max(-costs.rows.iter().map(costs.contribution()).sum::<f64>());
    let spills = Vec::from_iter(culprits.iter().map(|culprit| is_spill(&culprit.estimate, culprits, costs.kind)));
    for (culprit, is_spill) in culprits.iter_mut().zip(spills) {
        let (part, change) = (costs.sum(&culprit.rows), culprit.estimate.change());
        if is_spill {
            culprit.evidence = Evidence::None;
        } else if costs.lacks_reference(&part) {
            culprit.evidence = culprit.evidence.min(most_for_a_total);
        }
        let measured = costs.measured(&part);
        let [before, after] = shares(&measured, &whole);
        let is_contradicted = (is_measured && measured.change() * change <= 0.0)
            || (costs.runs.by_shares() && costs.kind != Kind::Lock && (after - before) * change < 0.0);
        let stands_out = bar.is_very_sure(&culprit.estimate) && change > SIDE_EFFECT * fall;
        if is_contradicted || (fall > bar.least && change > 0.0 && !stands_out) {
            culprit.evidence = culprit.evidence.one_step_less();
        }
    }
}

/// An allocation sample weighs all that its thread allocated since the last one, so some of a large change lands in the
/// methods that run beside it, or is taken from them.
fn is_spill(estimate: &Estimate, culprits: &[Culprit], kind: Kind) -> bool {
    let is_larger = |culprit: &Culprit| SIDE_EFFECT * culprit.estimate.change().abs() > estimate.change().abs();
    kind == Kind::Allocation && culprits.iter().filter(|culprit| culprit.evidence == Evidence::Clear).any(is_larger)
}

fn change(costs: &Costs<'_>, estimate: &Estimate) -> Change {
    let measure = match (costs.kind, costs.unit) {
        (Kind::Allocation, _) => "allocation",
        (Kind::Lock, _) => "blocked time",
        (_, Unit::Samples) => "CPU samples",
        _ => "CPU time",
    };
    Change::new(measure, costs.unit, estimate)
}

fn share(costs: &Costs<'_>, estimate: &Estimate) -> Option<f64> {
    (costs.yardstick > 0.0).then(|| estimate.change() / costs.yardstick)
}

/// The part's share of the whole, before and after.
fn shares(part: &Estimate, whole: &Estimate) -> [f64; 2] {
    [(part.before, whole.before), (part.after, whole.after)]
        .map(|(part, whole)| if whole > 0.0 { part / whole } else { 0.0 })
}

/// With the callers, the call and the class that have most of the change.
fn describe(culprit: &Culprit, costs: &Costs<'_>, code: &Code<'_>) -> Finding {
    let (part, tested, method) = (costs.sum(&culprit.rows), &culprit.estimate, culprit.subject.frame());
    let adjusted =
        costs.adjusts(&part).then(|| Adjusted { change: change(costs, tested), share: share(costs, tested) });
    let measured = if adjusted.is_some() { &costs.measured(&part) } else { tested };
    let has_shares = costs.runs.by_shares() && costs.kind != Kind::Lock;
    let finding = Finding {
        share: share(costs, measured),
        adjusted,
        shares: has_shares.then(|| shares(measured, &costs.measured(&costs.whole))),
        ..Finding::new(costs.kind, code.name(method), change(costs, measured), tested)
    };
    if matches!(culprit.subject, Subject::Class(_)) {
        return Finding { class: Some(code.name(method)), ..finding };
    }
    let (contribution, sign) = (costs.contribution(), tested.change().signum());
    let changes = || culprit.rows.iter().map(|row| (row, sign * contribution(row)));
    let chief = |key: &dyn Fn(&Row) -> Option<FrameId>| {
        let (frame, part) = code::largest(changes().map(|(row, change)| (key(row), change)))?;
        Some(code.name(frame?)).filter(|_| part >= CHIEF_PART * tested.change().abs())
    };
    Finding {
        callers: code::callers(code, method, changes().map(|(row, change)| (row.stack, change)).collect()),
        via: chief(&|row| code.library_call(row.stack)).or_else(|| chief(&|row| code.stacks.callee(row.stack, method))),
        class: chief(&|row| row.class),
        ..finding
    }
}

fn add_sensitivity(costs: &Costs<'_>, in_a_method: [f64; 2], in_total: Option<f64>, report: &mut Comparison) {
    let Costs { kind, unit, yardstick, .. } = *costs;
    let samples = costs.samples(&costs.whole).map(|samples| samples as u64);
    report.sensitivity.push(Sensitivity { kind, unit, samples, in_a_method, in_total, yardstick });
    let blind = kind != Kind::Lock && in_a_method[0] > BLIND * yardstick;
    if blind && kind == Kind::Cpu {
        report.doubt(Doubt::FewSamples(samples));
    }
    report.saw_something |= !blind && !costs.rows.is_empty();
}

fn add_pictures(costs: &Costs<'_>, report: &mut Comparison) {
    let mut add = |is_adjusted, contribution: &dyn Fn(&Row) -> f64| {
        let mut stacks = BTreeMap::<_, [f64; 2]>::new();
        for row in &costs.rows {
            let side = usize::from(row.run >= costs.runs.base);
            stacks.entry((row.stack, row.class, row.is_cut)).or_default()[side] += contribution(row).abs();
        }
        let (kind, unit) = (costs.kind, costs.unit);
        report.pictures.extend((!stacks.is_empty()).then_some(Picture { kind, unit, is_adjusted, stacks }));
    };
    add(false, &|row| row.contribution(costs.runs));
    if costs.adjusts(&costs.empty()) {
        add(true, &costs.contribution());
    }
}
