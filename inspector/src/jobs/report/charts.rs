//! The series that a report draws.

use super::case::Case;
use super::finding::Finding;
use super::words;
use crate::model::doing::Doing;
use crate::model::signal::Signal;
use crate::model::signal::mean;
use crate::model::vitals::{Bin, Series, Vital};
use crate::output::page::timeline::{Chart, Line, Scale};

/// So many of the program's event types get a chart.
const LATENCY_CHARTS: usize = 2;
const SPARK_LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const SPARK_WIDTH: usize = 48;

/// Has a value for each slot.
type Values = Vec<Option<f64>>;

fn chart(label: &str, scale: Scale, lines: Vec<(&str, Values)>) -> Option<Chart> {
    let lines = lines.into_iter().filter(|(_, values)| values.iter().flatten().any(|&value| value > 0.0));
    let lines = Vec::from_iter(lines.map(|(label, values)| Line { label: label.to_owned(), values }));
    (!lines.is_empty()).then(|| Chart { label: label.to_owned(), scale, lines })
}

/// Those that have anything to show. The first line of each stands for it.
pub(super) fn of(case: &Case) -> Vec<Chart> {
    let means = |signal: Signal| case.axis.means_by_slot(&signal);
    let rate = |doings: &[Doing]| means(case.rate(&case.of_any(doings)));
    let least = |vital| case.axis.bins_by_slot(case.vitals.get(&vital), |bin| bin.least);
    let load =
        vec![("process", means(case.load(&Vital::ProcessCpu))), ("machine", means(case.load(&Vital::MachineCpu)))];
    let waits = vec![
        ("all", rate(&Doing::WAITS)),
        ("locks", rate(&[Doing::AwaitingLock])),
        ("I/O", rate(&[Doing::AwaitingPeer, Doing::AwaitingFile])),
    ];
    let heap = if case.coverage.is_of_our_recorder { "Heap" } else { "Heap after GC" };
    let mut charts = vec![
        chart("CPU", Scale::Fraction, load)
            .or_else(|| chart("CPUs in use", Scale::Count, vec![("sampled", means(case.cpus_in_use()))])),
        chart(heap, Scale::Bytes, vec![("in use", least(Vital::HeapAfterGc))]),
        chart("GC pauses", Scale::Fraction, vec![("of the time", pauses(case))]),
        chart("Allocation", Scale::BytesPerSecond, vec![("heap", means(case.allocation()))]),
        chart("Waiting threads", Scale::Count, waits),
        chart("Exceptions", Scale::CountPerSecond, vec![("thrown", means(case.exceptions().0))]),
        chart("Threads", Scale::Count, vec![("live", least(Vital::Threads))]),
    ];
    for (event, series) in case.vitals.latencies().into_iter().take(LATENCY_CHARTS) {
        let [mean, longest] = [Bin::mean, |bin: &Bin| bin.greatest].map(|value| latencies(case, series, value));
        charts.push(chart(event, Scale::Nanoseconds, vec![("mean", mean), ("longest", longest)]));
    }
    charts.into_iter().flatten().collect()
}

/// Those of [`of`], and those that only a finding needs.
pub(super) fn for_a_page(case: &Case, findings: &[&Finding]) -> Vec<Chart> {
    let least = |vital| case.axis.bins_by_slot(case.vitals.get(&vital), |bin| bin.least);
    let memory = vec![("direct buffers", least(Vital::DirectBuffers)), ("resident", least(Vital::ResidentSet))];
    let more = [
        chart("Memory", Scale::Bytes, memory),
        chart("Classes", Scale::Count, vec![("loaded", least(Vital::Classes))]),
    ];
    let is_needed = |chart: &Chart| findings.iter().any(|it| labels_for(it.kind).contains(&&*chart.label));
    of(case).into_iter().chain(more.into_iter().flatten().filter(is_needed)).collect()
}

/// The charts that can show a kind of finding, the best first.
pub(super) fn labels_for(kind: &str) -> &'static [&'static str] {
    match kind {
        "memory-leak" | "crash" => &["Heap after GC", "Heap"],
        "native-memory" => &["Memory"],
        "class-leak" => &["Classes"],
        "thread-leak" => &["Threads"],
        "gc" => &["GC pauses"],
        "allocation" => &["Allocation"],
        "exceptions" => &["Exceptions"],
        "cpu" | "machine" => &["CPU", "CPUs in use"],
        "lock" | "io" | "waiting" | "starvation" | "blocking" | "pinning" => &["Waiting threads"],
        _ => &[],
    }
}

pub(super) fn pauses(case: &Case) -> Values {
    case.axis.means_by_slot(&case.share(&Vital::Pauses))
}

/// Of the events that start in each slot. None does while all threads are stuck, so there it is of those that go on.
fn latencies(case: &Case, series: &Series, value: fn(&Bin) -> f64) -> Values {
    let starting = case.axis.bins_by_slot(series, |bin| value(bin) * 1e9);
    let mut going_on: Values = vec![None; starting.len()];
    for (start, longest) in case.axis.readings(series, |bin| bin.greatest) {
        for (slot, _) in case.axis.shares(&(start..start + longest)) {
            going_on[slot] = Some(going_on[slot].unwrap_or(0.0).max(longest * 1e9));
        }
    }
    starting.into_iter().zip(going_on).map(|(starting, going_on)| starting.or(going_on)).collect()
}

fn spell(scale: &Scale, value: f64) -> String {
    match scale {
        Scale::Fraction => words::percent(value),
        Scale::Bytes => words::bytes(value),
        Scale::BytesPerSecond => words::byte_rate(value),
        Scale::Nanoseconds => words::seconds(value / 1e9),
        Scale::Count => words::number(value),
        Scale::CountPerSecond => words::number(value) + "/s",
    }
}

/// A chart's first line as characters that start at 0, and its range in words.
pub(super) fn sparkline(chart: &Chart) -> (String, String) {
    let values = &chart.lines[0].values;
    let width = values.len().min(SPARK_WIDTH);
    let known =
        |column: usize| values[column * values.len() / width..(column + 1) * values.len() / width].iter().flatten();
    let mut columns = Vec::from_iter((0..width).map(|column| mean(known(column).copied())));
    // A level holds until it is read again.
    for column in 1..width {
        columns[column] = columns[column].or(columns[column - 1].filter(|_| is_a_level(chart)));
    }
    let (least, greatest) =
        columns.iter().flatten().fold((f64::MAX, 0.0), |(least, most), &it| (least.min(it), it.max(most)));
    let level = |value: f64| SPARK_LEVELS[(value / greatest * (SPARK_LEVELS.len() - 1) as f64).round() as usize];
    let line = columns.iter().map(|value| value.map_or(' ', level)).collect();
    let [least, greatest] = [least, greatest].map(|value| spell(&chart.scale, value));
    (line, if least == greatest { least } else { format!("{least} to {greatest}") })
}

fn is_a_level(chart: &Chart) -> bool {
    matches!(chart.scale, Scale::Bytes | Scale::Count)
}
