//! A report as one page, with charts and flame graphs on one time axis.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::case::Case;
use super::{Report, charts, time_table, words};
use crate::model::activity::Unit;
use crate::model::doing::Doing;
use crate::model::signal::Times;
use crate::output::document::Document;
use crate::output::page::timeline::{self, Mark, TimedProfile, TimedSample, Timeline};

/// More would be too narrow to see.
const EPISODES_DRAWN: usize = 200;
/// Each flame graph's label, what it shows, its unit, and its note.
const PROFILES: [(&str, &[Doing], Unit, &str); 3] = [
    ("CPU", &[Doing::Running], Unit::Nanoseconds, "CPU samples"),
    ("Allocation", &[Doing::Allocating], Unit::Bytes, "Allocation samples"),
    ("Waits", &Doing::WAITS, Unit::Nanoseconds, "Waits, without those of idle threads"),
];

fn timed_samples(case: &Case, doings: &[Doing], unit: Unit) -> Vec<TimedSample> {
    let scale = if unit == Unit::Nanoseconds { 1e9 } else { 1.0 };
    // Threads that wait long in one place would otherwise each have a copy of the stack in each slot.
    let mut weights = BTreeMap::<_, f64>::new();
    for it in case.of_any(doings) {
        for (slot, share) in case.axis.shares(&it.span) {
            *weights.entry((slot, it.stack, it.is_cut, it.subject)).or_default() += it.weight * share;
        }
    }
    let samples = weights.into_iter().map(|((slot, stack, is_cut, subject), weight)| {
        let frames = is_cut.then_some(case.truncated).into_iter().chain(case.stacks.stacks[stack].iter().copied());
        TimedSample { frames: frames.chain(subject).collect(), slot, value: (weight * scale).round() as u64 }
    });
    samples.collect()
}

impl Report {
    /// The charts and graphs are of the leading process.
    pub(super) fn write_page(&self, out: &mut dyn Write) -> io::Result<()> {
        let (diagnosis, case) = (self.leading(), &self.leading().case);
        let shown = Vec::from_iter(PROFILES.iter().filter(|it| it.1.iter().any(|&doing| !case.of(doing).is_empty())));
        let profiles = shown.iter().map(|&&(label, doings, unit, note)| TimedProfile {
            label: label.to_owned(),
            note: note.to_owned(),
            unit,
            accuracy: case.accuracy(doings),
            samples: timed_samples(case, doings, unit),
        });
        let marks = self.findings_of(diagnosis).map(|finding| {
            let mut body = Document::default();
            if finding.episodes.len() > 1 {
                body.sentence(format!("When: {}.", words::when(&finding.episodes)));
            }
            body.list(diagnosis.details(finding, false));
            // A pinned thread's wait has an event of its own, which is the one drawn.
            let doing = finding.shown_by.map(|it| if it == Doing::Pinned { Doing::AwaitingPeer } else { it });
            let profile = shown.iter().position(|it| doing.is_some_and(|doing| it.1.contains(&doing)));
            // A lock's holder is not among those who wait.
            let drawn = profile.map_or(Vec::new(), |profile| case.of_any(shown[profile].1));
            let is_drawn = |method: &&String| !case.through(drawn.iter().copied(), &[method]).is_empty();
            Mark {
                is_problem: finding.is_problem(),
                kind: finding.kind,
                title: finding.title.clone(),
                body,
                window: finding.times.as_ref().map(Times::longest),
                episodes: finding.times.iter().flat_map(Times::spans).take(EPISODES_DRAWN).cloned().collect(),
                profile,
                frame: finding.methods.iter().find(is_drawn).cloned(),
            }
        });
        let timeline = Timeline {
            start: case.axis.start,
            step: case.axis.step,
            length: case.axis.length,
            charts: charts::of(case),
            marks: marks.collect(),
            frames: case.stacks.frames.values(),
            is_application: &|frame| case.application.holds(frame),
            profiles: profiles.collect(),
        };
        let (mut above, mut below) = (Document::default(), Document::default());
        self.add_overview(&mut above);
        self.add_heading(diagnosis, &mut above);
        diagnosis.add_what_ran(&mut above);
        time_table::add(&self.accounts_of(diagnosis), &mut below);
        self.baseline.iter().for_each(|baseline| baseline.add_to(&mut below));
        diagnosis.add_unchecked(&mut below);
        self.told_in_full().skip(1).for_each(|other| self.add_diagnosis(other, false, &mut below));
        below.notes("Warnings", &self.warnings);
        timeline::write_page(&self.title(), &above, timeline, &below, out)
    }
}
