//! The report above a differential flame graph for each kind of cost.

use std::io::{self, Write};

use super::wording;
use crate::diff::{Kind, Report};
use crate::document::Phrase;
use crate::profile::flamegraph::{self, Graph, Path};

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let document = wording::wide(report, Phrase::default().badge("verdict", report.verdict.to_string()).words(" "));

    let benchmarks = report.benchmarks.iter().flat_map(|it| graphs(&it.report, &format!("{}: ", it.name)));
    let graphs = Vec::from_iter(graphs(report, "").into_iter().chain(benchmarks));
    flamegraph::write_page(&format!("jfrkit diff: {}", report.verdict), &document, &graphs, out)
}

fn graphs(report: &Report, prefix: &str) -> Vec<Graph> {
    // The page opens on the first graph, which should be one with a regression.
    let mut pictures = Vec::from_iter(&report.pictures);
    pictures.sort_by_key(|picture| {
        (picture.is_adjusted, !report.findings.iter().any(|finding| finding.kind == picture.kind && finding.is_worse()))
    });
    let graphs = pictures.into_iter().map(|picture| {
        let paths = picture.stacks.iter().map(|(&(stack, class), &[before, value])| Path {
            frames: report.stacks.stacks[stack].iter().copied().chain(class).collect(),
            value,
            before,
        });
        let label = match picture.kind {
            Kind::Allocation => "Allocation",
            Kind::Lock => "Locks",
            _ => "CPU",
        };
        let (suffix, figures) = match picture.is_adjusted {
            true => (", adjusted", "Each run is scaled by the methods that did not change."),
            false => ("", "As measured."),
        };
        Graph::new(
            format!("{prefix}{label}{suffix}"),
            format!("{figures} Red grew and blue shrank. Small differences are noise: the report says which are not."),
            picture.unit,
            report.stacks.frames.values(),
            |frame| report.application.holds(frame),
            paths.collect(),
            true,
        )
    });
    graphs.collect()
}
