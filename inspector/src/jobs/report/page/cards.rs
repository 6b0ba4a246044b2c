//! The card of a finding, whose links lead to its own evidence.

use super::graphs::{Graphs, labels_for};
use crate::jobs::report::diagnosis::Diagnosis;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::{charts, words};
use crate::model::signal::Times;
use crate::output::document::{Document, Item, Phrase};
use crate::output::page::Target;
use crate::output::page::timeline::{Chart, Mark};

/// More would be too narrow to see.
const EPISODES_DRAWN: usize = 200;
/// Of each thread in a deadlock.
const FRAMES_SHOWN: usize = 8;

/// The first of these graphs that shows it: in the finding's longest episode, or else at any time.
fn first_to_show(graphs: &Graphs<'_>, labels: &[&str], finding: &Finding, name: Option<&str>) -> Option<Target> {
    let windows = [finding.times.as_ref().map(Times::longest), None];
    let mut places = labels.iter().flat_map(|&label| windows.iter().map(move |window| (label, window)));
    let (label, window) = places.find(|(label, window)| graphs.shows(label, window.as_ref(), name))?;
    Some(Target { graph: Some(label.to_owned()), window: window.clone(), frame: name.map(str::to_owned), chart: None })
}

pub(super) fn mark(diagnosis: &Diagnosis, finding: &Finding, graphs: &Graphs<'_>, charts: &[Chart]) -> Mark {
    let own = labels_for(finding);
    let all = Vec::from_iter(own.iter().copied().chain(graphs.profiles.iter().map(|profile| &*profile.label)));
    let with_a_method = |labels| finding.methods.iter().find_map(|it| first_to_show(graphs, labels, finding, Some(it)));
    let stacks =
        with_a_method(&own).or_else(|| with_a_method(&all)).or_else(|| first_to_show(graphs, &own, finding, None));
    let chart = charts::labels_for(finding.kind).iter().find(|&&label| charts.iter().any(|chart| chart.label == label));

    let mut body = Document::default();
    if finding.episodes.len() > 1 {
        body.sentence(format!("When: {}.", words::when(&finding.episodes)));
    }
    let threads = finding.stacks.iter().map(|(thread, methods)| {
        let frames = methods.iter().take(FRAMES_SHOWN).map(|method| Item::new(Phrase::default().name(method)));
        Item::new(Phrase::from("The stack of ").name(thread).words(":")).with(frames)
    });
    let fragment_of = |name: &str| Some(first_to_show(graphs, &all, finding, Some(name))?.fragment());
    body.list(diagnosis.details(finding, false).into_iter().chain(threads).map(|item| item.linking(&fragment_of)));
    if stacks.is_none() {
        body.sentence(chart.map_or("No stack or chart of this recording shows more.".to_owned(), |chart| {
            format!("No stack of this recording shows it, but the chart \"{chart}\" does.")
        }));
    }
    let window = finding.times.as_ref().map(Times::longest);
    Mark {
        is_problem: finding.is_problem(),
        kind: finding.kind,
        title: finding.title.clone(),
        body,
        episodes: finding.times.iter().flat_map(Times::spans).take(EPISODES_DRAWN).cloned().collect(),
        target: Target {
            chart: chart.map(|&it| it.to_owned()),
            ..stacks.unwrap_or(Target { window, ..Target::default() })
        },
    }
}
