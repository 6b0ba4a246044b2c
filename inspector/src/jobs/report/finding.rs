//! One thing that is wrong, or worth knowing.

use std::collections::BTreeMap;

use serde::Serialize;

use super::fold::Depth;
use crate::model::doing::Doing;
use crate::model::signal::Span;
use crate::output::document::Phrase;

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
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
#[derive(Clone, Debug, Default, Serialize)]
pub struct Finding {
    /// What it is about, such as `lock` or `memory-leak`.
    pub kind: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// What happened, in a sentence.
    pub title: String,
    /// When it began, in seconds from the start of its process's first recording; `None` if it was so throughout.
    pub from: Option<f64>,
    /// When it ended.
    pub to: Option<f64>,
    /// The methods to blame, as `package.Class.method`, the likeliest first.
    pub methods: Vec<String>,
    /// Sentences.
    pub evidence: Vec<String>,
    /// The numbers of the evidence, in seconds, bytes, fractions and counts.
    pub figures: BTreeMap<&'static str, f64>,
    /// The titles of the findings that it explains.
    pub consequences: Vec<String>,
    /// What to do.
    pub advice: &'static str,
    /// A command for a POSIX shell that shows more.
    pub command: String,
    /// The position of its process in the report.
    pub process: usize,
    /// The paths of that process's recordings.
    pub recordings: Vec<String>,
    #[serde(skip)]
    pub(super) depth: Depth,
    /// On the case's axis.
    #[serde(skip)]
    pub(super) window: Option<Span>,
    /// The evidence, with its names marked.
    #[serde(skip)]
    pub(super) sentences: Vec<Phrase>,
    /// Those of the command, without the recording and the window.
    #[serde(skip)]
    pub(super) arguments: &'static str,
    /// The activity whose flame graph shows it.
    #[serde(skip)]
    pub(super) shown_by: Option<Doing>,
}

impl Finding {
    /// A note for the whole recording.
    pub(super) fn new(depth: Depth, title: impl Into<String>) -> Self {
        Self { depth, title: title.into(), ..Self::default() }
    }

    pub(super) fn problem_if(self, is_problem: bool) -> Self {
        Self { severity: if is_problem { Severity::Problem } else { Severity::Note }, ..self }
    }

    pub(super) fn during(self, window: Option<&Span>) -> Self {
        Self { window: window.cloned(), ..self }
    }

    pub(super) fn blaming(self, methods: Vec<String>, shown_by: Option<Doing>) -> Self {
        Self { methods, shown_by, ..self }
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

    pub(super) fn advising(self, advice: &'static str, arguments: &'static str) -> Self {
        Self { advice, arguments, ..self }
    }

    pub(super) fn is_problem(&self) -> bool {
        self.severity == Severity::Problem
    }
}
