//! The result of a check, for people and for CI.

use std::io::Write;

use jiff::tz::TimeZone;
use serde::Serialize;

use crate::error::Result;
use crate::output::document::{Align, Document, Grid, Item, Phrase, TestCase, TestResult};
use crate::output::{Format, Output, Writes};
use crate::select::plan::Cell;
use crate::text::accuracy::Accuracy;
use crate::text::spell::write_json_report;

/// How a limit fared. The order is from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// The recording is within the limit.
    Holds,
    /// The recording is outside the limit.
    Broken,
    /// The recording cannot tell, as when the event is unknown or was switched off. This is never a pass.
    Undecided,
}

impl Status {
    fn label(self) -> &'static str {
        match self {
            Self::Holds => "ok",
            Self::Broken => "BROKEN",
            Self::Undecided => "UNDECIDED",
        }
    }
}

/// One limit of one budget, on one recording.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// The name that [`Budgets::check`](super::Budgets::check) was given for the recording.
    pub recording: String,
    /// The budget's `name`, if it has one.
    pub name: Option<String>,
    /// What was measured, in words, such as `p99 of jdk.GCPhasePause duration`.
    pub subject: String,
    /// The fields of `by`, with this group's values.
    #[serde(skip_serializing_if = "Vec::is_empty", serialize_with = "as_map")]
    pub(super) group: Vec<(String, Cell)>,
    pub(super) operator: String,
    pub(super) limit: f64,
    #[serde(skip)]
    pub(super) typed_limit: String,
    pub(super) measured: Cell,
    #[serde(skip_serializing_if = "is_exact", serialize_with = "by_name")]
    pub(super) accuracy: Accuracy,
    pub(super) events: u64,
    /// How the limit fared.
    pub status: Status,
    /// Why the limit is [undecided](Status::Undecided), and what to change.
    pub cause: Option<String>,
    /// Whether rounding makes the measured value look like the limit, though it is not.
    #[serde(skip)]
    pub(super) near_limit: bool,
}

fn is_exact(accuracy: &Accuracy) -> bool {
    *accuracy == Accuracy::Exact
}

fn by_name<S: serde::Serializer>(accuracy: &Accuracy, serializer: S) -> Result<S::Ok, S::Error> {
    accuracy.name().serialize(serializer)
}

fn as_map<S: serde::Serializer>(entries: &[(String, Cell)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
}

impl Outcome {
    /// The statistic of the recorded events, in nanoseconds if it is a duration.
    pub fn measured(&self) -> Option<f64> {
        self.measured.as_f64()
    }

    fn title(&self) -> String {
        format!("{}{}", self.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default(), self.subject)
    }

    fn budget(&self) -> String {
        format!("{} {}", self.operator, self.typed_limit)
    }

    /// `None` if there are no events.
    fn value(&self) -> Option<String> {
        Some(match &self.measured {
            Cell::Null => return None,
            Cell::Span(nanos) if self.near_limit => format!("{} ns", Cell::Int(*nanos, None).spelled(&TimeZone::UTC)),
            cell if self.near_limit => format!("exactly {}", cell.as_f64().unwrap_or_default()),
            cell => [self.accuracy.prefix(), &cell.spelled(&TimeZone::UTC)].concat(),
        })
    }

    fn sentence(&self) -> String {
        let value = self.value().map_or("has no events".to_owned(), |value| format!("is {value}"));
        match &self.cause {
            Some(cause) => format!("{}: {cause}", self.title()),
            None => format!("{} {value} (budget {})", self.title(), self.budget()),
        }
    }
}

/// The outcome of every limit, in the order of the rules. Those of several recordings are joined by collecting them.
#[derive(Clone, Debug)]
pub struct Judgement {
    pub(super) outcomes: Vec<Outcome>,
    pub(super) warnings: Vec<String>,
}

impl Judgement {
    /// The worst status of any limit.
    pub fn status(&self) -> Status {
        self.outcomes.iter().map(|outcome| outcome.status).max().unwrap_or(Status::Undecided)
    }

    /// Each limit's outcome.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    fn document(&self) -> Document {
        let mut document = Document::default();
        for outcomes in self.outcomes.chunk_by(|a, b| a.recording == b.recording) {
            document.heading(Phrase::default().name(&outcomes[0].recording));
            document.list(
                outcomes
                    .iter()
                    .map(|outcome| Item::new(format!("{:10} {}", outcome.status.label(), outcome.sentence()))),
            );
        }
        if !self.warnings.is_empty() {
            document.heading("Warnings").list(self.warnings.iter().map(Item::new));
        }
        document.sentence(self.counts());
        document
    }

    fn counts(&self) -> String {
        let count = |status| self.outcomes.iter().filter(|outcome| outcome.status == status).count();
        let [holds, broken, undecided] = [Status::Holds, Status::Broken, Status::Undecided].map(count);
        format!("{holds} ok, {broken} broken, {undecided} undecided")
    }

    /// The limits that hold come last, since a long table is cut.
    fn to_markdown(&self) -> String {
        let mut outcomes = Vec::from_iter(&self.outcomes);
        outcomes.sort_by_key(|outcome| outcome.status == Status::Holds);
        let row = |outcome: &Outcome| {
            let value = outcome.cause.clone().or_else(|| outcome.value()).unwrap_or_else(|| "no events".to_owned());
            let name = |name: String| Phrase::default().name(name);
            vec![
                outcome.status.label().into(),
                name(outcome.recording.clone()),
                outcome.title().into(),
                value.into(),
                name(outcome.budget()),
            ]
        };
        let columns = ["Status", "Recording", "Limit", "Measured", "Budget"].map(|title| (title, Align::Words)).into();
        let mut document = Document::default();
        document.title(format!("jfrkit check: {}", self.counts()));
        document
            .table(Grid { columns, rows: outcomes.into_iter().map(row).collect() })
            .notes("Warnings", &self.warnings);
        document.to_markdown()
    }

    fn to_junit(&self) -> String {
        let case = |outcome: &Outcome| TestCase {
            class: outcome.recording.clone(),
            name: format!("{} {}", outcome.title(), outcome.budget()),
            result: match outcome.status {
                Status::Holds => TestResult::Passed,
                Status::Broken => {
                    TestResult::Failed { kind: "broken", message: outcome.sentence(), details: String::new() }
                }
                Status::Undecided => TestResult::Error(outcome.sentence()),
            },
        };
        let cases = Vec::from_iter(self.outcomes.iter().map(case));
        self.document().to_junit("jfrkit check", &cases)
    }
}

impl FromIterator<Self> for Judgement {
    fn from_iter<I: IntoIterator<Item = Self>>(reports: I) -> Self {
        let mut all = Self { outcomes: Vec::new(), warnings: Vec::new() };
        for Self { outcomes, mut warnings } in reports {
            warnings.retain(|warning| !all.warnings.contains(warning));
            all.outcomes.extend(outcomes);
            all.warnings.extend(warnings);
        }
        all
    }
}

impl Writes for Judgement {
    const FORMATS: &[Format] = &[Format::Text, Format::Json, Format::Markdown, Format::Junit];
}

impl Output for Judgement {
    fn write(&self, format: Format, mut out: impl Write) -> Result<()> {
        #[derive(Serialize)]
        struct Json<'a> {
            status: Status,
            outcomes: &'a [Outcome],
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            warnings: &'a [String],
        }
        match format {
            Format::Text => Ok(out.write_all(self.document().to_text().as_bytes())?),
            Format::Json => write_json_report(
                out,
                &Json { status: self.status(), outcomes: &self.outcomes, warnings: &self.warnings },
            ),
            Format::Markdown => Ok(out.write_all(self.to_markdown().as_bytes())?),
            Format::Junit => Ok(out.write_all(self.to_junit().as_bytes())?),
            _ => Err(format.refusal::<Self>()),
        }
    }
}
