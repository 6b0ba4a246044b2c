//! The words and numbers of a report, before any format's markup.

use crate::diff::report::{Change, Finding, Report, Sensitivity};
use crate::diff::{Kind, Verdict};
use crate::document::{Align, Document, Item, Phrase, Table};
use crate::jvm::samples::Unit;
use crate::text::spell;

const CALLERS_SHOWN: usize = 4;

/// For a terminal, where a finding's names would make a table too wide.
pub(super) fn narrow(report: &Report) -> Document {
    let mut document = Document::default();
    document.title(format!("Verdict: {} ({})", report.verdict, scope(report)));
    for (title, findings) in groups(report) {
        document.gap().heading(title).list(findings.into_iter().map(outline));
    }
    totals(report).into_iter().for_each(|table| _ = document.gap().folded_table("Totals", table));
    add_notes(report, &mut document);
    document
}

/// For Markdown and pages, with findings in tables. `lead` comes before the runs that were compared.
pub(super) fn wide(report: &Report, lead: Phrase) -> Document {
    let mut document = Document::default();
    document.title(format!("jfrkit diff: {}", report.verdict)).sentence(lead.words(scope(report) + "."));
    for (title, findings) in groups(report) {
        document.heading(title).table(findings_table(&findings));
    }
    add_notes(report, &mut document);
    totals(report).into_iter().for_each(|table| _ = document.folded_table("Totals", table));
    document
}

pub(super) fn outline(finding: &Finding) -> Item {
    let details = [sentence(finding).into(), place(finding)].into_iter().filter(|line: &Phrase| !line.is_empty());
    Item::new(Phrase::from(format!("{}: ", finding.kind)).name(&finding.name)).with(details.map(Item::new))
}

/// Findings under their headings. A heading with none is left out.
fn groups(report: &Report) -> Vec<(&'static str, Vec<&Finding>)> {
    let (worse, better) = report.findings.iter().partition(|finding| finding.is_worse());
    let suspects = report.suspects.iter().filter(|_| report.verdict == Verdict::Inconclusive).collect();
    let groups: [(_, Vec<&Finding>); 3] = [("Worse", worse), ("Perhaps worse", suspects), ("Better", better)];
    groups.into_iter().filter(|(_, findings)| !findings.is_empty()).collect()
}

const CHANGE_COLUMNS: [(&str, Align); 5] = [
    ("Name", Align::Words),
    ("Measure", Align::Words),
    ("Before", Align::Numbers),
    ("After", Align::Numbers),
    ("Change", Align::Numbers),
];

/// The cells under [`CHANGE_COLUMNS`], and then `more`.
fn row(name: &str, change: &Change, more: impl IntoIterator<Item = Phrase>) -> Vec<Phrase> {
    let first = [Phrase::default().name(name), change.measure.into()];
    first.into_iter().chain(numbers(change).map(Phrase::from)).chain(more).collect()
}

fn findings_table(findings: &[&Finding]) -> Table {
    let rows = findings.iter().map(|it| row(&it.name, &it.change, [interval(&it.change).into(), place(it)]));
    let columns = [&CHANGE_COLUMNS[..], &[("95% interval", Align::Numbers), ("Where", Align::Words)]].concat();
    Table { columns, rows: rows.collect() }
}

fn totals(report: &Report) -> Option<Table> {
    let rows = Vec::from_iter(report.totals.iter().filter(|total| total.notable).map(|total| {
        let detectable = total.detectable.map_or("not judged".to_owned(), |least| relative(least, &total.change));
        row(&total.name, &total.change, [detectable.into()])
    }));
    (!rows.is_empty())
        .then(|| Table { columns: [&CHANGE_COLUMNS[..], &[("Detectable", Align::Numbers)]].concat(), rows })
}

/// What follows the verdict, as in "3 base and 3 head runs".
fn scope(report: &Report) -> String {
    let per = report.per.as_ref().map(|per| format!(", costs per {per}")).unwrap_or_default();
    format!("{} base and {}{per}", report.base_runs, spell::counted(report.head_runs, "head run"))
}

fn add_notes(report: &Report, document: &mut Document) {
    let mut limits: Vec<String> = report.sensitivity.iter().map(sensitivity).collect();
    if report.totals.iter().any(|total| total.kind >= Kind::Gc && total.notable && total.detectable.is_some()) {
        limits.push("events: see Detectable under Totals".to_owned());
    } else if limits.is_empty() {
        limits.push("none, since nothing could be compared".to_owned());
    }
    document.notes("To settle it", &report.advice).notes("Smallest change that could have been seen", &limits);
    document.notes("Warnings", &report.warnings);
    if !report.sensitivity.is_empty() {
        document.gap().sentence(format!("Application: {}. Name other code with --app.", report.application));
    }
}

fn sensitivity(limit: &Sensitivity) -> String {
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
fn place(finding: &Finding) -> Phrase {
    let mut names = Vec::new();
    let mut add =
        |first, later, name: &String| names.push((if names.is_empty() { first } else { later }, name.clone()));
    finding.via.iter().for_each(|via| add("in ", ", in ", via));
    finding.class.iter().filter(|&class| *class != finding.name).for_each(|class| add("class ", ", class ", class));
    for (index, caller) in finding.callers.iter().take(CALLERS_SHOWN).enumerate() {
        add("from ", if index == 0 { ", from " } else { " ← " }, caller);
    }
    if names.is_empty() && finding.kind <= Kind::Lock {
        "spread over many methods".into()
    } else {
        names.into_iter().fold(Phrase::default(), |place, (words, name)| place.words(words).name(name))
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
