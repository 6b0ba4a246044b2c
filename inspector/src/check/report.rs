//! The result of a check, as text and as JSON.

use std::io::Write;

use jiff::tz::TimeZone;
use serde::Serialize;

use crate::document::{Document, Item, Phrase};
use crate::error::Result;
use crate::query::Cell;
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

/// One limit of one budget, on one recording.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    pub(super) recording: String,
    pub(super) name: Option<String>,
    pub(super) subject: String,
    pub(super) operator: String,
    pub(super) limit: f64,
    #[serde(skip)]
    pub(super) typed_limit: String,
    pub(super) measured: Cell,
    pub(super) events: u64,
    pub(super) status: Status,
    pub(super) cause: Option<String>,
    /// Whether rounding makes the measured value look like the limit, though it is not.
    #[serde(skip)]
    pub(super) near_limit: bool,
}

impl Outcome {
    /// How the limit fared.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The name that [`Budgets::check`](super::Budgets::check) was given for the recording.
    pub fn recording(&self) -> &str {
        &self.recording
    }

    /// The budget's `name`, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// What was measured, in words, such as `p99 of jdk.GCPhasePause duration`.
    pub fn subject(&self) -> &str {
        &self.subject
    }

    /// The statistic of the recorded events, in nanoseconds if it is a duration; `None` if there were none, or if
    /// the budget does not fit the recording.
    pub fn measured(&self) -> Option<f64> {
        self.measured.as_f64()
    }

    /// Why the limit is [undecided](Status::Undecided), and what to change.
    pub fn cause(&self) -> Option<&str> {
        self.cause.as_deref()
    }

    fn line(&self) -> String {
        let Self { subject, operator, typed_limit, .. } = self;
        let name = self.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let measured = match &self.measured {
            Cell::Null => "has no events".to_owned(),
            Cell::Span(nanos) if self.near_limit => {
                format!("is {} ns", Cell::Int(*nanos, None).spelled(&TimeZone::UTC))
            }
            cell if self.near_limit => format!("is exactly {}", cell.as_f64().unwrap_or_default()),
            cell => format!("is {}", cell.spelled(&TimeZone::UTC)),
        };
        match self.status {
            Status::Holds => format!("ok         {name}{subject} {measured} (budget {operator} {typed_limit})"),
            Status::Broken => format!("BROKEN     {name}{subject} {measured} (budget {operator} {typed_limit})"),
            Status::Undecided => format!("UNDECIDED  {name}{subject}: {}", self.cause().unwrap_or_default()),
        }
    }
}

/// The outcome of every limit, in the order of the rules. Reports of several recordings are joined by collecting them.
#[derive(Clone, Debug)]
pub struct Report {
    pub(super) outcomes: Vec<Outcome>,
    pub(super) warnings: Vec<String>,
}

impl Report {
    /// The worst status of any limit.
    pub fn status(&self) -> Status {
        self.outcomes.iter().map(Outcome::status).max().unwrap_or(Status::Undecided)
    }

    /// Each limit's outcome.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }

    /// Writes a line for each limit, under the name of its recording, and then the totals.
    pub fn write_text(&self, mut out: impl Write) -> Result<()> {
        Ok(out.write_all(self.document().to_text().as_bytes())?)
    }

    fn document(&self) -> Document {
        let mut document = Document::default();
        for outcomes in self.outcomes.chunk_by(|a, b| a.recording == b.recording) {
            document.heading(Phrase::default().name(&outcomes[0].recording));
            document.list(outcomes.iter().map(|outcome| Item::new(outcome.line())));
        }
        if !self.warnings.is_empty() {
            document.heading("Warnings").list(self.warnings.iter().map(Item::new));
        }
        let count = |status| self.outcomes.iter().filter(|outcome| outcome.status == status).count();
        let [holds, broken, undecided] = [Status::Holds, Status::Broken, Status::Undecided].map(count);
        document.sentence(format!("{holds} ok, {broken} broken, {undecided} undecided"));
        document
    }

    /// Writes one JSON object, with the worst `status`, the `outcomes` and any `warnings`.
    pub fn write_json(&self, out: impl Write) -> Result<()> {
        #[derive(Serialize)]
        struct Json<'a> {
            status: Status,
            outcomes: &'a [Outcome],
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            warnings: &'a [String],
        }
        write_json_report(out, &Json { status: self.status(), outcomes: &self.outcomes, warnings: &self.warnings })
    }
}

impl FromIterator<Self> for Report {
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
