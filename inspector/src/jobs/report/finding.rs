//! One thing that is wrong, or worth knowing.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::case::Case;
use super::links::Link;
use super::sighting::Sighting;
use crate::model::doing::Doing;
use crate::model::dumps::{Dump, DumpedThread};
use crate::model::signal::{Episodes, Times};
use crate::output::document::Phrase;

/// A leak ranks with pauses that take this share of the time.
const SHARE_LOST_TO_A_LEAK: f64 = 0.05;

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// It harms the program.
    Problem,
    /// It is worth knowing, and a healthy program may have it.
    #[default]
    Note,
}

/// One thing that a [`Report`](super::Report) found. It is serialised as in the JSON report.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Finding {
    /// What it is about, such as `lock` or `memory-leak`.
    pub kind: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What happened, in a sentence.
    pub title: String,
    /// When it first began, in seconds from the start of its process's first recording; `None` if it was so throughout.
    pub from: Option<f64>,
    /// When it last ended.
    pub to: Option<f64>,
    /// The start and the end of each time that it happened. There are none if it was so throughout.
    pub episodes: Vec<[f64; 2]>,
    /// The methods to blame, as `package.Class.method`, the likeliest first.
    pub methods: Vec<String>,
    /// The calls into libraries or the JDK through which those methods spend the time.
    pub via: Vec<String>,
    /// Sentences.
    pub evidence: Vec<String>,
    /// The numbers of the evidence, in seconds, bytes, fractions and counts.
    pub figures: BTreeMap<&'static str, f64>,
    /// The titles of the findings that it explains.
    pub consequences: Vec<String>,
    /// What to do.
    pub advice: String,
    /// A command for a POSIX shell that shows more.
    pub command: String,
    /// The position of its process in the report.
    pub process: usize,
    /// The paths of that process's recordings.
    pub recordings: Vec<String>,
    /// Of all threads together. What ends or halts the program loses all the time to come.
    #[serde(skip)]
    pub(super) seconds_lost: f64,
    /// The methods, locks or pools that it is about, by which another finding can explain it.
    #[serde(skip)]
    pub(super) subjects: Vec<String>,
    #[serde(skip)]
    pub(super) explains: Vec<Link>,
    /// Whether what it explains may come at any time, as the end of a leak does.
    #[serde(skip)]
    pub(super) outlasts: bool,
    /// The share of its time for which the whole process stood still.
    #[serde(skip)]
    pub(super) stopped_share: f64,
    /// On the case's axis.
    #[serde(skip)]
    pub(super) times: Option<Times>,
    /// The evidence, with its names marked.
    #[serde(skip)]
    pub(super) sentences: Vec<Phrase>,
    /// Those of the command, without the recording and the time range.
    #[serde(skip)]
    pub(super) arguments: &'static str,
    /// The activity whose flame graph shows it.
    #[serde(skip)]
    pub(super) shown_by: Option<Doing>,
    /// Those that it rests on, if they would be lost among all of their sort. They get a flame graph of their own.
    #[serde(skip)]
    pub(super) sightings: Vec<Sighting>,
    /// Of the thread dump that it rests on.
    #[serde(skip)]
    pub(super) dump_time: Option<i64>,
    /// The names of some threads in that, and their methods from the innermost.
    #[serde(skip)]
    pub(super) stacks: Vec<(String, Vec<String>)>,
}

impl Finding {
    /// A note for the whole recording.
    pub(super) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub(super) fn problem_if(self, is_problem: bool) -> Self {
        Self { severity: if is_problem { Severity::Problem } else { Severity::Note }, ..self }
    }

    pub(super) fn during(self, when: Option<&Times>) -> Self {
        Self { times: when.cloned(), ..self }
    }

    /// In `episodes` of a number of threads, whose time is lost.
    pub(super) fn holding_up(self, case: &Case, episodes: &Episodes) -> Self {
        self.during(episodes.when()).losing(episodes.excess() * case.axis.recorded(&case.times(episodes.when())))
    }

    /// As [`holding_up`](Self::holding_up), with the numbers of the threads that waited.
    pub(super) fn keeping_waiting(self, case: &Case, episodes: &Episodes) -> Self {
        let figures = [("waiting_threads", episodes.level), ("usual_waiting_threads", episodes.usual)];
        self.holding_up(case, episodes).with_figures(&figures)
    }

    /// In `episodes` of the share of the time for which all threads stood still.
    pub(super) fn stopping(self, case: &Case, episodes: &Episodes) -> Self {
        let work = case.work(|_| true);
        let (threads, held_up) =
            (case.threads_in(&work, &case.times(episodes.when())), self.holding_up(case, episodes));
        Self { stopped_share: episodes.level, seconds_lost: held_up.seconds_lost * threads.max(1.0), ..held_up }
    }

    pub(super) fn losing(self, seconds_lost: f64) -> Self {
        Self { seconds_lost, ..self }
    }

    pub(super) fn about(mut self, subjects: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.subjects.extend(subjects.into_iter().map(Into::into));
        self
    }

    pub(super) fn explaining(mut self, kind: &'static str, subject: Option<&str>) -> Self {
        self.explains.push(Link { kind, subject: subject.map(str::to_owned) });
        self
    }

    /// Takes in the findings of these kinds that are about any of `subjects`.
    pub(super) fn explaining_all(self, kinds: &[&'static str], subjects: &[String]) -> Self {
        let links = kinds.iter().flat_map(|kind| subjects.iter().map(move |subject| (kind, subject)));
        links.fold(self, |finding, (kind, subject)| finding.explaining(kind, Some(subject)))
    }

    /// For a leak, whose harm is mostly to come.
    pub(super) fn growing_for(self, seconds: f64) -> Self {
        self.losing(SHARE_LOST_TO_A_LEAK * seconds).outlasting()
    }

    pub(super) fn outlasting(self) -> Self {
        Self { outlasts: true, ..self }
    }

    pub(super) fn leading_to(mut self, consequence: String) -> Self {
        if !self.consequences.contains(&consequence) {
            self.consequences.push(consequence);
        }
        self
    }

    pub(super) fn blaming(self, methods: Vec<String>, shown_by: Option<Doing>) -> Self {
        Self { methods, shown_by, ..self }
    }

    pub(super) fn singling_out(self, sightings: &[&Sighting]) -> Self {
        Self { sightings: sightings.iter().copied().cloned().collect(), ..self }
    }

    pub(super) fn resting_on<'t>(self, dump: &Dump, threads: impl IntoIterator<Item = &'t DumpedThread>) -> Self {
        let stacks = threads.into_iter().map(|thread| (thread.name.clone(), thread.methods.clone())).collect();
        Self { dump_time: Some(dump.time), stacks, ..self }
    }

    pub(super) fn saying(self, sentence: impl Into<Phrase>) -> Self {
        self.saying_any(Some(sentence))
    }

    pub(super) fn saying_any(mut self, sentences: impl IntoIterator<Item = impl Into<Phrase>>) -> Self {
        self.sentences.extend(sentences.into_iter().map(Into::into));
        self
    }

    pub(super) fn with_figures(mut self, figures: &[(&'static str, f64)]) -> Self {
        self.figures.extend(figures.iter().copied());
        self
    }

    pub(super) fn advising(self, advice: impl Into<String>, arguments: &'static str) -> Self {
        Self { advice: advice.into(), arguments, ..self }
    }

    pub(super) fn is_problem(&self) -> bool {
        self.severity == Severity::Problem
    }
}
