//! The report above a differential flame graph for each kind of cost.

use std::io::{self, Write};

use super::wording;
use crate::jobs::diff::profiles::Picture;
use crate::jobs::diff::{Comparison, Finding, Kind, Verdict};
use crate::jvm::stacks::{Frame, TRUNCATED};
use crate::output::document::Phrase;
use crate::output::page::{self, Blame, Graph, Path, Target};

pub(super) fn write(report: &Comparison, out: &mut dyn Write) -> io::Result<()> {
    let outcome = if report.verdict == Verdict::Pass { " No regression was found in " } else { " " };
    let lead = Phrase::default().badge("verdict", report.verdict.to_string()).words(outcome);
    let mut document = wording::wide(report, lead, &|finding| link(report, finding));
    for (side, selected) in ["Base: ", "Head: "].into_iter().zip(&report.selected).filter(|(_, it)| !it.is_empty()) {
        document.sentence(selected.phrase(side.into()));
    }
    let graphs = Vec::from_iter(parts(report).flat_map(|(benchmark, part)| graphs(report, benchmark, part)));
    page::write_page(&format!("jfrkit diff: {}", report.verdict), &document, &graphs, out)
}

/// The report, and that of each benchmark with its name.
fn parts(report: &Comparison) -> impl Iterator<Item = (Option<&str>, &Comparison)> {
    [(None, report)].into_iter().chain(report.benchmarks.iter().map(|it| (Some(&*it.name), &it.report)))
}

fn label(benchmark: Option<&str>, picture: &Picture) -> String {
    let prefix = benchmark.map(|name| format!("{name}: ")).unwrap_or_default();
    let kind = match picture.kind {
        Kind::Allocation => "Allocation",
        Kind::Lock => "Locks",
        _ => "CPU",
    };
    format!("{prefix}{kind}{}", if picture.is_adjusted { ", adjusted" } else { "" })
}

fn frame_of(finding: &Finding) -> Option<&str> {
    finding.has_a_culprit().then_some(&finding.name)
}

/// To the graph with the figures of the table, unless only the adjusted one shows the change.
fn link(report: &Comparison, finding: &Finding) -> Option<String> {
    let (benchmark, part) = parts(report).find(|&(benchmark, _)| benchmark == finding.benchmark.as_deref())?;
    let is_hidden = (finding.change.after > finding.change.before) != finding.is_worse();
    let pictures = part.pictures.iter().filter(|picture| picture.kind == finding.kind);
    let picture = pictures.min_by_key(|picture| picture.is_adjusted != is_hidden)?;
    Some(
        Target {
            graph: Some(label(benchmark, picture)),
            frame: frame_of(finding).map(str::to_owned),
            ..Target::default()
        }
        .fragment(),
    )
}

fn graphs(whole: &Comparison, benchmark: Option<&str>, report: &Comparison) -> Vec<Graph> {
    let listed = Vec::from_iter(wording::groups(whole).into_iter().flat_map(|(_, findings)| findings));
    let findings = |kind| listed.iter().filter(move |it| it.kind == kind && it.benchmark.as_deref() == benchmark);
    // The page opens on the first graph, which should be one with a regression.
    let mut pictures = Vec::from_iter(&report.pictures);
    pictures.sort_by_key(|picture| (picture.is_adjusted, !findings(picture.kind).any(|finding| finding.is_worse())));
    let mut frames = report.stacks.frames.values().clone();
    let truncated = frames.push(Frame::label(TRUNCATED));
    let graphs = pictures.into_iter().map(|picture| {
        let paths = Vec::from_iter(picture.stacks.iter().map(|(&key, &[before, value])| Path::new(key, value, before)));
        let frames_of = |(stack, class, is_cut): (_, Option<_>, bool)| {
            is_cut.then_some(truncated).into_iter().chain(report.stacks.of(stack)).chain(class)
        };
        let figures = match picture.is_adjusted {
            true => "Each run is scaled by the methods that did not change.",
            false => "As measured.",
        };
        Graph::new(
            label(benchmark, picture),
            format!("{figures} Only findings are coloured, with their callers and the calls that changed."),
            picture.unit,
            &frames,
            &|frame| report.application.holds(frame),
            (paths, frames_of),
            Some(findings(picture.kind).map(|finding| Blame::new(frame_of(finding), finding.is_worse())).collect()),
        )
    });
    graphs.collect()
}
