//! One thing that is wrong, or worth knowing.

use std::fmt;

use serde::Serialize;

use super::activity::Doing;
use super::fold::Depth;
use super::signal::Span;
use crate::document::Phrase;

/// What a [`Finding`] is about. It is displayed as in the JSON report, such as `memory-leak`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// The heap keeps growing.
    MemoryLeak,
    /// Garbage collection holds the program up.
    Gc,
    /// Threads queue for a lock.
    Lock,
    /// Threads wait for each other's locks, for good.
    Deadlock,
    /// A pool of threads or of connections is used up.
    Starvation,
    /// A peer or a disk is slow.
    Io,
    /// Exceptions are thrown in great numbers.
    Exceptions,
    /// Virtual threads block their carriers.
    Pinning,
    /// Some code uses far more CPU time than usual.
    Cpu,
    /// Some code allocates far more than usual.
    Allocation,
    /// Threads are started and do not end.
    ThreadLeak,
    /// Classes are loaded and not unloaded.
    ClassLeak,
    /// The machine or the container is short of CPU time or memory.
    Machine,
    /// The JVM holds the program up, or has run out of room for code or classes.
    Jvm,
    /// How the JVM or the recording was set up.
    Configuration,
    /// A task of a Rust program blocks its async runtime.
    Blocking,
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::MemoryLeak => "memory-leak",
            Self::Gc => "gc",
            Self::Lock => "lock",
            Self::Deadlock => "deadlock",
            Self::Starvation => "starvation",
            Self::Io => "io",
            Self::Exceptions => "exceptions",
            Self::Pinning => "pinning",
            Self::Cpu => "cpu",
            Self::Allocation => "allocation",
            Self::ThreadLeak => "thread-leak",
            Self::ClassLeak => "class-leak",
            Self::Machine => "machine",
            Self::Jvm => "jvm",
            Self::Configuration => "configuration",
            Self::Blocking => "blocking",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// It harms the program.
    Problem,
    /// It is worth knowing, and a healthy program may have it.
    Note,
}

/// One thing that a [`Report`](super::Report) found.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(super) kind: Kind,
    pub(super) severity: Severity,
    pub(super) depth: Depth,
    pub(super) title: String,
    /// On the report's axis.
    pub(super) window: Option<Span>,
    /// The seconds from the recording's start to that of the axis.
    pub(super) offset: f64,
    pub(super) methods: Vec<String>,
    pub(super) evidence: Vec<Phrase>,
    /// The numbers of the evidence, in seconds, bytes and plain counts.
    pub(super) figures: Vec<(&'static str, f64)>,
    /// The titles of the findings that it explains.
    pub(super) consequences: Vec<String>,
    pub(super) advice: &'static str,
    /// The arguments of the command that digs further, without the recording and the window.
    pub(super) command: &'static str,
    /// The activity whose flame graph shows it.
    pub(super) shown_by: Option<Doing>,
}

impl Finding {
    /// A note for the whole recording.
    pub(super) fn new(kind: Kind, depth: Depth, title: impl Into<String>) -> Self {
        let (methods, evidence, figures, consequences) = Default::default();
        Self {
            kind,
            severity: Severity::Note,
            depth,
            title: title.into(),
            window: None,
            offset: 0.0,
            methods,
            evidence,
            figures,
            consequences,
            advice: "",
            command: "",
            shown_by: None,
        }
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
        self.evidence.extend(sentences.into_iter().map(Into::into));
        self
    }

    pub(super) fn with_figures(mut self, figures: &[(&'static str, f64)]) -> Self {
        self.figures.extend(figures);
        self
    }

    pub(super) fn advising(self, advice: &'static str, command: &'static str) -> Self {
        Self { advice, command, ..self }
    }

    /// What it is about.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// How much it matters.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What happened, in a sentence.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// When it happened, in seconds from the start of the recording; `None` for all of it.
    pub fn window(&self) -> Option<std::ops::Range<f64>> {
        let rounded = |seconds: f64| ((seconds + self.offset) * 1e3).round() / 1e3;
        self.window.as_ref().map(|window| rounded(window.start)..rounded(window.end))
    }

    /// The methods to blame, as `package.Class.method`, the likeliest first.
    pub fn methods(&self) -> &[String] {
        &self.methods
    }
}
