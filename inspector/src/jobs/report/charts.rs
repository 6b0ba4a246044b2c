//! The series that a report draws.

use super::case::Case;
use super::words;
use crate::model::doing::Doing;
use crate::model::signal::Signal;
use crate::model::vitals::Vital;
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
    let pauses = means(case.share(&Vital::Pauses));
    let mut charts = vec![
        chart("CPU", Scale::Fraction, load)
            .or_else(|| chart("CPUs in use", Scale::Count, vec![("sampled", means(case.cpus_in_use()))])),
        chart(heap, Scale::Bytes, vec![("in use", least(Vital::HeapAfterGc))]),
        chart("GC pauses", Scale::Fraction, vec![("of the time", pauses)]),
        chart("Allocation", Scale::BytesPerSecond, vec![("heap", means(case.allocation()))]),
        chart("Waiting threads", Scale::Count, waits),
        chart("Exceptions", Scale::CountPerSecond, vec![("thrown", means(case.exceptions().0))]),
        chart("Threads", Scale::Count, vec![("live", least(Vital::Threads))]),
    ];
    for (event, series) in case.vitals.latencies().into_iter().take(LATENCY_CHARTS) {
        let mean = case.axis.bins_by_slot(series, |bin| bin.mean() * 1e9);
        let longest = case.axis.bins_by_slot(series, |bin| bin.greatest * 1e9);
        charts.push(chart(event, Scale::Nanoseconds, vec![("mean", mean), ("longest", longest)]));
    }
    charts.into_iter().flatten().collect()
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
    let mean = |column: usize| {
        let known =
            Vec::from_iter(values[column * values.len() / width..(column + 1) * values.len() / width].iter().flatten());
        (!known.is_empty()).then(|| known.iter().copied().sum::<f64>() / known.len() as f64)
    };
    let mut columns = Vec::from_iter((0..width).map(mean));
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
