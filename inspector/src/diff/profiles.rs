//! Compares CPU time, allocation and lock contention, by method and in total.

use std::collections::BTreeMap;

use super::blame::{Blame, Culprit, Subject};
use super::code::{self, Code};
use super::config::Config;
use super::costs::{Costs, Row};
use super::report::{Change, Finding, Sensitivity, Total};
use super::run::{Run, Runs};
use super::stats::{Bar, Evidence};
use super::{Kind, Report};
use crate::jvm::samples::{SampleSet, Unit};
use crate::jvm::stacks::{FrameId, StackId};

/// With too few samples to see a new method that costs this share of all else, a pass would mean nothing.
const BLIND: f64 = 0.5;

/// A kind of cost by stack and class, before and after, on the scale of the base.
pub(super) struct Picture {
    pub(super) kind: Kind,
    pub(super) unit: Unit,
    pub(super) stacks: BTreeMap<(StackId, Option<FrameId>), [f64; 2]>,
}

pub(super) fn profile_of(kind: Kind) -> fn(&Run) -> &SampleSet {
    match kind {
        Kind::Allocation => |run| &run.allocation,
        Kind::Lock => |run| &run.lock,
        _ => |run| &run.cpu,
    }
}

/// `totals_comparable` is false if the sides were sampled in different ways, so that only shares can be compared.
pub(super) fn compare(
    kind: Kind,
    runs: Runs<'_>,
    code: &Code<'_>,
    config: &Config,
    totals_comparable: bool,
    report: &mut Report,
) {
    let min_share = config.min_share(kind, runs.fewest());
    let costs = Costs::new(kind, runs, profile_of(kind), code, min_share);
    let measure = match (kind, costs.unit) {
        (Kind::Allocation, _) => "allocation",
        (Kind::Lock, _) => "blocked time",
        (_, Unit::Samples) => "CPU samples",
        _ => "CPU time",
    };
    let bar = Bar {
        level: config.significance(),
        least: min_share * costs.yardstick,
        least_fraction: config.min_change(kind),
    };
    let mut blame = Blame::new(&costs, code, bar);
    let mut culprits = blame.culprits();

    // A total has only the runs' own numbers to go by, and those follow the machine. So has a method that is all of it.
    let most_for_a_total = match totals_comparable {
        true if costs.load_differs() => Evidence::Suspect,
        true => Evidence::Clear,
        false => Evidence::None,
    };
    for culprit in culprits.iter_mut().filter(|culprit| costs.lacks_reference(&costs.sum(&culprit.rows))) {
        culprit.evidence = culprit.evidence.min(most_for_a_total);
    }

    // What the clear culprits leave unexplained is spread over all code, unless suspects have most of it.
    let is_suspect = |culprit: &Culprit| culprit.evidence == Evidence::Suspect;
    let rest = costs.estimate_total(
        &costs.sum(blame.rest.iter().chain(culprits.iter().filter(|c| is_suspect(c)).flat_map(|c| &c.rows))),
    );
    let bar = Bar { level: bar.level / 4.0, ..bar };
    let mut spread = bar.weigh(&rest).min(most_for_a_total);
    let explains_rest = |culprit: &&mut Culprit| is_suspect(culprit) && culprit.estimate.change() / rest.change() > 0.5;
    if let Some(culprit) = culprits.iter_mut().find(explains_rest) {
        culprit.evidence = culprit.evidence.max(std::mem::replace(&mut spread, Evidence::None));
    }

    let share = |change: f64| (costs.yardstick > 0.0).then(|| change / costs.yardstick);
    for culprit in &culprits {
        let change = Change::new(measure, costs.unit, &culprit.estimate);
        let finding = Finding::new(kind, code.name(culprit.subject.frame()), change, &culprit.estimate);
        let slight = bar.is_slight(&culprit.estimate);
        report.add(
            Finding { share: share(culprit.estimate.change()), slight, ..locate(finding, culprit, &costs, code) },
            culprit.evidence,
        );
    }
    let finding = Finding::new(kind, Finding::TOTAL.to_owned(), Change::new(measure, costs.unit, &rest), &rest);
    report.add(Finding { share: share(rest.change()), slight: bar.is_slight(&rest), ..finding }, spread);
    let whole = costs.estimate_total(&costs.whole);
    let detectable = totals_comparable.then(|| bar.detectable(&whole));
    report.totals.push(Total {
        kind,
        name: Finding::TOTAL.to_owned(),
        change: Change::new(measure, costs.unit, &whole),
        detectable,
        notable: true,
    });

    let [least, most] = blame.detectable;
    let samples = costs.samples(&costs.whole).map(|samples| samples as u64);
    report.sensitivity.push(Sensitivity {
        kind,
        unit: costs.unit,
        samples,
        in_a_method: [least, most],
        in_total: detectable,
        yardstick: costs.yardstick,
    });
    let blind = kind != Kind::Lock && least > BLIND * costs.yardstick;
    if blind && kind == Kind::Cpu {
        report.doubt(format!(
            "{} and {} CPU samples are too few to show a change: record for longer or with a shorter period, for a \
             thousand samples or more in each run",
            samples[0], samples[1]
        ));
    }
    report.saw_something |= !blind && !costs.rows.is_empty();

    let (contribution, mut stacks) = (costs.contribution(), BTreeMap::<_, [f64; 2]>::new());
    for row in &costs.rows {
        stacks.entry((row.stack, row.class)).or_default()[usize::from(row.run >= runs.base)] += contribution(row).abs();
    }
    report.pictures.extend((!stacks.is_empty()).then_some(Picture { kind, unit: costs.unit, stacks }));
}

/// Adds the callers, the call and the class that have most of the change.
fn locate(finding: Finding, culprit: &Culprit, costs: &Costs<'_>, code: &Code<'_>) -> Finding {
    let (contribution, sign, method) =
        (costs.contribution(), culprit.estimate.change().signum(), culprit.subject.frame());
    if matches!(culprit.subject, Subject::Class(_)) {
        return Finding { class: Some(code.name(method)), ..finding };
    }
    let changes = || culprit.rows.iter().map(|row| (row, sign * contribution(row)));
    let chief = |key: &dyn Fn(&Row) -> Option<FrameId>| {
        let (frame, part) = code::largest(changes().map(|(row, change)| (key(row), change)))?;
        Some(code.name(frame?)).filter(|_| part >= culprit.estimate.change().abs() / 3.0)
    };
    Finding {
        callers: code::callers(code, method, changes().map(|(row, change)| (row.stack, change)).collect()),
        via: chief(&|row| code.next_frame(row.stack, method)),
        class: chief(&|row| row.class),
        ..finding
    }
}
