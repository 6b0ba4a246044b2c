//! The words and numbers of a report, before any format's markup.

use crate::diff::report::{Change, Finding, Report, Sensitivity};
use crate::diff::{Kind, Verdict};
use crate::profile::Unit;
use crate::spell;

const CALLERS_SHOWN: usize = 4;

pub(super) enum Cell {
    Words(String),
    Number(String),
    /// Names from a recording, each after its words.
    Names(Vec<(&'static str, String)>),
}

impl Cell {
    /// The cell's text, with `words` and `name` doing a format's escaping.
    pub(super) fn spell(&self, words: impl Fn(&str) -> String, name: impl Fn(&str) -> String) -> String {
        match self {
            Self::Words(text) | Self::Number(text) => words(text),
            Self::Names(names) => {
                names.iter().map(|(before, text)| words(before) + &name(&spell::terminal_safe_line(text))).collect()
            }
        }
    }

    pub(super) fn plain(&self) -> String {
        self.spell(str::to_owned, str::to_owned)
    }
}

pub(super) struct Table {
    pub(super) title: &'static str,
    pub(super) header: &'static [&'static str],
    pub(super) rows: Vec<Vec<Cell>>,
}

/// Findings under their headings. A heading with none is left out.
pub(super) fn groups(report: &Report) -> Vec<(&'static str, Vec<&Finding>)> {
    let (worse, better) = report.findings.iter().partition(|finding| finding.is_worse());
    let suspects = report.suspects.iter().filter(|_| report.verdict == Verdict::Inconclusive).collect();
    let groups: [(_, Vec<&Finding>); 3] = [("Worse", worse), ("Perhaps worse", suspects), ("Better", better)];
    groups.into_iter().filter(|(_, findings)| !findings.is_empty()).collect()
}

pub(super) fn findings(report: &Report) -> Vec<Table> {
    let row = |finding: &Finding| {
        let name = Cell::Names(vec![("", finding.name.clone())]);
        let [before, after, change] = numbers(&finding.change).map(Cell::Number);
        vec![
            name,
            Cell::Words(finding.change.measure.to_owned()),
            before,
            after,
            change,
            Cell::Number(interval(&finding.change)),
            place(finding),
        ]
    };
    let header = &["Name", "Measure", "Before", "After", "Change", "95% interval", "Where"];
    groups(report)
        .into_iter()
        .map(|(title, findings)| Table { title, header, rows: findings.into_iter().map(row).collect() })
        .collect()
}

pub(super) fn totals(report: &Report) -> Table {
    let rows = report.totals.iter().filter(|total| total.notable).map(|total| {
        let name = Cell::Names(vec![("", total.name.clone())]);
        let [before, after, change] = numbers(&total.change).map(Cell::Number);
        let detectable = total.detectable.map_or("not judged".to_owned(), |least| relative(least, &total.change));
        vec![name, Cell::Words(total.change.measure.to_owned()), before, after, change, Cell::Number(detectable)]
    });
    Table {
        title: "Totals",
        header: &["Name", "Measure", "Before", "After", "Change", "Detectable"],
        rows: rows.collect(),
    }
}

/// What follows the verdict, as in "3 base and 3 head runs".
pub(super) fn scope(report: &Report) -> Cell {
    let runs = if report.head_runs == 1 { "run" } else { "runs" };
    let scope = format!("{} base and {} head {runs}", report.base_runs, report.head_runs);
    Cell::Words(
        report
            .per
            .as_ref()
            .map_or(scope.clone(), |per| format!("{scope}, costs per {}", spell::terminal_safe_line(per))),
    )
}

/// Lists of sentences under their headings. A heading with none is left out.
pub(super) fn notes(report: &Report) -> Vec<(&'static str, Vec<String>)> {
    let safe =
        |lines: &[String]| lines.iter().map(|line| spell::terminal_safe_line(line).into_owned()).collect::<Vec<_>>();
    let mut limits: Vec<String> = report.sensitivity.iter().map(sensitivity).collect();
    if report.totals.iter().any(|total| total.kind >= Kind::Gc && total.notable && total.detectable.is_some()) {
        limits.push("events: see Detectable under Totals".to_owned());
    } else if limits.is_empty() {
        limits.push("none, since nothing could be compared".to_owned());
    }
    let notes = [
        ("To settle it", safe(&report.advice)),
        ("Smallest change that could have been seen", limits),
        ("Warnings", safe(&report.warnings)),
    ];
    notes.into_iter().filter(|(_, lines)| !lines.is_empty()).collect()
}

pub(super) fn sensitivity(limit: &Sensitivity) -> String {
    let size = |value: f64| match limit.kind {
        Kind::Cpu | Kind::Allocation if limit.yardstick > 0.0 => percent(value / limit.yardstick),
        _ => amount(value, limit.unit),
    };
    let [least, most] = limit.in_a_method.map(size);
    let range = if least == most { least } else { format!("{least} to {most}") };
    let of = if limit.kind != Kind::Lock && limit.yardstick > 0.0 { " of the total" } else { "" };
    let spread = limit.in_total.map(|total| format!(", or {} spread over all code", size(total))).unwrap_or_default();
    format!("{}: {range}{of} in one method{spread}", limit.kind)
}

/// "in `call`, of `class`, from `caller` ← `caller`".
pub(super) fn place(finding: &Finding) -> Cell {
    let mut names = Vec::new();
    let mut add =
        |first, later, name: &String| names.push((if names.is_empty() { first } else { later }, name.clone()));
    finding.via.iter().for_each(|via| add("in ", ", in ", via));
    finding.class.iter().filter(|&class| *class != finding.name).for_each(|class| add("class ", ", class ", class));
    for (index, caller) in finding.callers.iter().take(CALLERS_SHOWN).enumerate() {
        add("from ", if index == 0 { ", from " } else { " ← " }, caller);
    }
    if names.is_empty() && finding.kind <= Kind::Lock {
        Cell::Words("spread over many methods".to_owned())
    } else {
        Cell::Names(names)
    }
}

/// One line, as in "CPU time 1.20 s → 1.56 s, +30% (95% interval +22% to +39%)".
pub(super) fn sentence(finding: &Finding) -> String {
    let [before, after, change] = numbers(&finding.change);
    let whole = if finding.kind == Kind::Lock { "a run's length" } else { "the base's total" };
    let share = finding
        .share
        .filter(|_| finding.name != Finding::TOTAL)
        .map(|share| format!(", {} of {whole}", percent(share.abs())));
    let (measure, interval) = (finding.change.measure, interval(&finding.change));
    format!("{measure} {before} → {after}, {change} (95% interval {interval}){}", share.unwrap_or_default())
}

fn numbers(change: &Change) -> [String; 3] {
    [amount(change.before, change.unit), amount(change.after, change.unit), relative(change.change, change)]
}

fn interval(change: &Change) -> String {
    change.interval.map(|end| relative(end, change)).join(" to ")
}

/// A difference as a percentage of the base or, if that is next to nothing, in its unit.
fn relative(difference: f64, change: &Change) -> String {
    let sign = if difference < 0.0 { '-' } else { '+' };
    let has_base = change.before > 0.0 && change.after < 10.0 * change.before;
    format!(
        "{sign}{}",
        if has_base { percent(difference.abs() / change.before) } else { amount(difference.abs(), change.unit) }
    )
}

fn percent(fraction: f64) -> String {
    if fraction < 0.0995 { format!("{:.1}%", fraction * 100.0) } else { format!("{:.0}%", fraction * 100.0) }
}

fn amount(value: f64, unit: Unit) -> String {
    let number = |value: f64| {
        let decimals = if value == value.round() { 0.0 } else { (2.0 - value.log10().floor()).clamp(0.0, 9.0) };
        format!("{value:.*}", decimals as usize)
    };
    match unit {
        Unit::Nanoseconds if value > 0.0 && value < 1e3 => format!("{} ns", number(value)),
        Unit::Nanoseconds if value > 0.0 && value < 1e6 => format!("{} µs", number(value / 1e3)),
        Unit::Nanoseconds => spell::duration(value as i128),
        Unit::Bytes if value < 100.0 => format!("{} bytes", number(value)),
        Unit::Bytes => unit.spell(value.round() as i128),
        Unit::Samples | Unit::Events => number(value),
    }
}
