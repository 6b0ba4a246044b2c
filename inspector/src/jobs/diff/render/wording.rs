//! The words and numbers of a report, before any format's markup.

use crate::jobs::diff::finding::{Change, Finding};
use crate::jobs::diff::report::{Benchmark, Comparison, Sensitivity};
use crate::jobs::diff::{Kind, Verdict};
use crate::model::activity::Unit;
use crate::output::document::{Align, Document, Grid, Item, Phrase};
use crate::text::spell;

const CALLERS_SHOWN: usize = 4;
/// A difference of more than this many times the base is given in its unit.
const LARGEST_PERCENTAGE: f64 = 9.0;

/// Where on a page a finding can be seen, as a fragment of its URL.
type Link<'a> = &'a dyn Fn(&Finding) -> Option<String>;

/// For a terminal, where a finding's names would make a table too wide.
pub(super) fn narrow(report: &Comparison) -> Document {
    let mut document = Document::default();
    document.title(format!("Verdict: {} ({})", report.verdict, scope(report)));
    add_lead(report, &mut document);
    for (title, findings) in groups(report) {
        document.gap().heading(title).list(findings.into_iter().map(outline));
    }
    totals(report, true).into_iter().for_each(|(title, table)| _ = document.gap().folded_table(title, table));
    add_notes(report, &mut document);
    document
}

/// For pages, with findings in tables. `lead` comes before the runs that were compared.
pub(super) fn wide(report: &Comparison, lead: Phrase, link: Link<'_>) -> Document {
    let mut document = Document::default();
    document.title(format!("jfrkit diff: {}", report.verdict)).sentence(lead.words(scope(report) + "."));
    add_lead(report, &mut document);
    for (title, findings) in groups(report) {
        document.heading(title).table(findings_table(&findings, link));
    }
    add_notes(report, &mut document);
    totals(report, true).into_iter().for_each(|(title, table)| _ = document.folded_table(title, table));
    document
}

/// For the reviewer of a change: the verdict, the method, before and after.
pub(super) fn brief(report: &Comparison) -> Document {
    let mut document = Document::default();
    document.title(format!("jfrkit diff: {}", report.verdict)).sentence(scope(report) + ".");
    add_lead(report, &mut document);
    for (title, findings) in groups(report) {
        let rows = findings.iter().map(|finding| {
            let (name, place) = (in_benchmark(finding).name(&finding.name), place(finding));
            // On a busy machine the measured figures can even point the other way.
            match finding.adjusted.as_ref().filter(|_| (finding.change.change > 0.0) != finding.is_worse()) {
                Some(adjusted) => row(name.words(" (adjusted)"), &adjusted.change, [place]),
                None => row(name, &finding.change, [place]),
            }
        });
        let columns = [&CHANGE_COLUMNS[..], &[("Where", Align::Words)]].concat();
        document.heading(title).table(Grid { columns, rows: rows.collect() });
    }
    document.notes("To settle it", &report.advice).notes("Warnings", &report.warnings);
    totals(report, false).into_iter().for_each(|(title, table)| _ = document.folded_table(title, table));
    document
}

fn scores(report: &Comparison) -> impl Iterator<Item = &Change> {
    report.totals.iter().filter(|total| total.name == Finding::SCORE).map(|total| &total.change)
}

/// What belongs beside the verdict.
fn add_lead(report: &Comparison, document: &mut Document) {
    let score = |change: &Change| {
        let [before, after, difference] = numbers(change);
        format!("{} {before} → {after}, {difference}", change.measure)
    };
    if let scores @ [_, ..] = &Vec::from_iter(scores(report).map(score))[..] {
        document.sentence(format!("Score: {}.", scores.join("; ")));
    }
    match &report.not_compared[..] {
        [one] => document.sentence(format!("Not compared: {one}.")),
        several => document.notes("Not compared", several),
    };
}

pub(super) fn outline(finding: &Finding) -> Item {
    let figures = [sentence(finding)].into_iter().chain(adjustment(finding)).map(Phrase::from);
    let details = figures.chain(Some(place(finding)).filter(|place| !place.is_empty()));
    let title = in_benchmark(finding).words(format!("{}: ", finding.kind)).name(&finding.name);
    Item::new(title).with(details.map(Item::new))
}

fn in_benchmark(finding: &Finding) -> Phrase {
    finding.benchmark.iter().fold(Phrase::default(), |phrase, name| phrase.name(name).words(": "))
}

/// Findings under their headings. A heading with none is left out.
pub(super) fn groups(report: &Comparison) -> Vec<(&'static str, Vec<&Finding>)> {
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
fn row(name: Phrase, change: &Change, more: impl IntoIterator<Item = Phrase>) -> Vec<Phrase> {
    [name, change.measure.into()].into_iter().chain(numbers(change).map(Phrase::from)).chain(more).collect()
}

fn findings_table(findings: &[&Finding], link: Link<'_>) -> Grid {
    let any_adjusted = findings.iter().any(|finding| finding.adjusted.is_some());
    let rows = findings.iter().map(|finding| {
        let tested = finding.adjusted.as_ref().map_or(&finding.change, |adjusted| &adjusted.change);
        let adjusted =
            finding.adjusted.as_ref().map_or("as measured".to_owned(), |_| adjusted_figures(finding, tested));
        let more = any_adjusted.then(|| adjusted.into()).into_iter().chain([interval(tested).into(), place(finding)]);
        let name = match link(finding) {
            Some(fragment) => in_benchmark(finding).link(&finding.name, fragment),
            None => in_benchmark(finding).name(&finding.name),
        };
        row(name, &finding.change, more)
    });
    let mut columns = CHANGE_COLUMNS.to_vec();
    columns.extend(any_adjusted.then_some(("Tested", Align::Words)));
    columns.extend([("95% interval", Align::Numbers), ("Where", Align::Words)]);
    Grid { columns, rows: rows.collect() }
}

/// `with_limits` adds the smallest rise that would have shown.
fn totals(report: &Comparison, with_limits: bool) -> Vec<(&'static str, Grid)> {
    let rows = report.totals.iter().filter(|total| total.notable).map(|total| {
        let detectable = match total.detectable {
            None => "not judged".to_owned(),
            Some(least) if least > total.change.before * LARGEST_PERCENTAGE => {
                format!("+{}", amount(least, total.change.unit))
            }
            Some(least) => relative(least, &total.change),
        };
        row(Phrase::default().name(&total.name), &total.change, with_limits.then(|| detectable.into()))
    });
    let columns = CHANGE_COLUMNS.into_iter().chain(with_limits.then_some(("Detectable", Align::Numbers))).collect();
    let tables = [
        ("Benchmarks", benchmarks_table(&report.benchmarks, with_limits)),
        ("Totals", Grid { columns, rows: rows.collect() }),
    ];
    tables.into_iter().filter(|(_, table)| !table.rows.is_empty()).collect()
}

fn benchmarks_table(benchmarks: &[Benchmark], with_limits: bool) -> Grid {
    let has_scores = benchmarks.iter().any(|it| scores(&it.report).next().is_some());
    let row = |Benchmark { name, report }: &Benchmark| {
        let score = scores(report).next().map(numbers).unwrap_or_default();
        let detectable = [Kind::Cpu, Kind::Allocation].map(|kind| {
            report.sensitivity.iter().find(|limit| limit.kind == kind).map(in_a_method).unwrap_or_default()
        });
        let cells = [report.verdict.to_string(), format!("{} and {}", report.base_runs, report.head_runs)].into_iter();
        let cells = cells.chain(score.into_iter().filter(|_| has_scores));
        let cells = cells.chain(detectable.into_iter().filter(|_| with_limits));
        [Phrase::default().name(name)].into_iter().chain(cells.map(Phrase::from)).collect()
    };
    let score = ["Time before", "Time after", "Change"].into_iter().filter(|_| has_scores);
    let numbers = score.chain(["Detectable CPU", "Detectable allocation"].into_iter().filter(|_| with_limits));
    let words = ["Name", "Verdict", "Runs"].map(|title| (title, Align::Words));
    let columns = words.into_iter().chain(numbers.map(|title| (title, Align::Numbers))).collect();
    Grid { columns, rows: benchmarks.iter().map(row).collect() }
}

/// What follows the verdict, as in "3 base and 3 head runs".
fn scope(report: &Comparison) -> String {
    let basis = match &report.per {
        Some(per) => format!(", costs per {per}"),
        None if report.shares => ", by shares, with costs per second".to_owned(),
        None => String::new(),
    };
    let of = Some(report.benchmarks.len()).filter(|&count| count > 0);
    let of = of.map(|count| format!(" of {}", spell::counted(count, "benchmark"))).unwrap_or_default();
    format!("{} base and {}{of}{basis}", report.base_runs, spell::counted(report.head_runs, "head run"))
}

fn add_notes(report: &Comparison, document: &mut Document) {
    let mut limits: Vec<String> = report.sensitivity.iter().map(sensitivity).collect();
    if scores(report).next().is_some() {
        limits.push("the score: see the column Detectable in the table Totals".to_owned());
    } else if report.totals.iter().any(|total| !total.kind.is_profile() && total.notable && total.detectable.is_some())
    {
        limits.push("events: see the column Detectable in the table Totals".to_owned());
    } else if limits.is_empty() && report.benchmarks.is_empty() {
        limits.push("not known, since nothing could be compared".to_owned());
    }
    document
        .notes("To settle it", &report.advice)
        .notes("These runs could not have shown a rise smaller than", &limits);
    document.notes("Warnings", &report.warnings);
    if [report].into_iter().chain(report.benchmarks.iter().map(|it| &it.report)).any(|it| !it.sensitivity.is_empty()) {
        document.gap().sentence(format!("Application: {}. Name other code with --app.", report.application));
    }
}

fn size(value: f64, limit: &Sensitivity) -> String {
    match limit.kind {
        Kind::Cpu | Kind::Allocation if limit.yardstick > 0.0 => percent(value / limit.yardstick),
        _ => amount(value, limit.unit),
    }
}

fn in_a_method(limit: &Sensitivity) -> String {
    let [least, most] = limit.in_a_method.map(|value| size(value, limit));
    // Of a method that is this erratic, a figure says nothing.
    let has_no_bound = limit.kind == Kind::Lock || limit.in_a_method[1] > limit.yardstick;
    match () {
        _ if least == most => least,
        _ if has_no_bound => format!("{least} or more"),
        _ => format!("{least} to {most}"),
    }
}

fn sensitivity(limit: &Sensitivity) -> String {
    let range = in_a_method(limit);
    let of = if limit.kind != Kind::Lock && limit.yardstick > 0.0 { " of the total" } else { "" };
    let spread =
        limit.in_total.map(|total| format!(", or {} spread over all code", size(total, limit))).unwrap_or_default();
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
    let within = |words: &str| {
        finding.callers.iter().take(1).fold(Phrase::from(words), |it, name| it.words(", within ").name(name))
    };
    if finding.name == Finding::PROCESS {
        "as the system measured it; no method accounts for it".into()
    } else if finding.name == Finding::SCORE {
        within("as the benchmark measured it")
    } else if finding.name == Finding::TOTAL {
        within("spread over many methods").words(", and not counting any that is a finding")
    } else if names.is_empty() && finding.class.is_some() {
        "spread over many methods".into()
    } else {
        names.into_iter().fold(Phrase::default(), |place, (words, name)| place.words(words).name(name))
    }
}

/// What was measured, as in "CPU time 1.20 s → 1.56 s, +30% (95% interval +22% to +39%)".
pub(super) fn sentence(finding: &Finding) -> String {
    let [before, after, change] = numbers(&finding.change);
    let whole = if finding.kind == Kind::Lock { "a run's length" } else { "the base's total" };
    let share = match (finding.shares, finding.share) {
        (Some([before, after]), _) => format!(", {} → {} of the total", percent(before), percent(after)),
        (None, Some(share)) if finding.name != Finding::TOTAL => format!(", {} of {whole}", percent(share.abs())),
        _ => String::new(),
    };
    // The interval stands with the figures that were tested.
    let interval = if finding.adjusted.is_some() { String::new() } else { with_interval(&finding.change) };
    format!("{} {before} → {after}, {change}{interval}{share}", finding.change.measure)
}

fn adjustment(finding: &Finding) -> Option<String> {
    let tested = &finding.adjusted.as_ref()?.change;
    Some(adjusted_figures(finding, tested) + &with_interval(tested))
}

fn adjusted_figures(finding: &Finding, tested: &Change) -> String {
    let cause = if finding.kind == Kind::Cpu && finding.shares.is_none() { "load" } else { "the amount of work" };
    let [before, after, change] = numbers(tested);
    format!("adjusted for {cause} {before} → {after}, {change}")
}

fn with_interval(change: &Change) -> String {
    format!(" (95% interval {})", interval(change))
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
    let has_base = change.before > 0.0 && change.change < LARGEST_PERCENTAGE * change.before;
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
        Unit::Samples | Unit::Events | Unit::Count => number(value),
    }
}
