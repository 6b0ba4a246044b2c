//! Says what is wrong in a recording, when it was, and which code did it.
//!
//! ```
//! use jfrkit::Input;
//! use jfrkit::report::{Format, Kind, Report};
//!
//! # let path = jfrkit_fixtures::recording("stuck-jdk25.jfr");
//! let report = Report::read(&mut Input::open(path))?;
//! assert!(report.has_problem());
//! assert_eq!(report.findings()[0].kind(), Kind::Deadlock);
//! report.write(Format::Text, std::io::stdout())?;
//! # Ok::<(), jfrkit::Error>(())
//! ```

// one pass ──> case ──rules──> findings ──fold──> one for each fault ──> document, json, page
mod activity;
mod blame;
mod case;
mod charts;
mod document;
mod finding;
mod fold;
mod growth;
mod harm;
mod holders;
mod json;
mod page;
mod queue;
mod rules;
mod secrets;
mod signal;
mod stuck;
mod unchecked;
mod words;

use std::fmt;
use std::io::Write;

use self::case::Case;
pub use self::finding::{Finding, Kind, Severity};
use self::unchecked::Unchecked;
use crate::error::{Error, ErrorKind, Result};
use crate::input::Input;
use crate::text::spell;

/// How a [`Report`] is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal.
    Text,
    /// One object, with the `findings`.
    Json,
    /// For a ticket or a pull request.
    Markdown,
    /// One page with charts and flame graphs, which needs no network.
    Html,
}

/// The diagnosis of one process.
pub struct Report {
    case: Case,
    findings: Vec<Finding>,
    unchecked: Vec<Unchecked>,
    warnings: Vec<String>,
    files: Vec<String>,
}

impl Report {
    /// Reads the input once, in memory that does not grow with its length.
    pub fn read(input: &mut Input) -> Result<Self> {
        let case = Case::read(input)?;
        if let Some(missed) = input.missed_range() {
            return Err(Error::of_kind(ErrorKind::NoEvents, missed));
        }
        let offset = -case.axis.seconds(case.vitals.origin.unwrap_or(case.axis.start));
        let findings =
            fold::fold(&case, rules::find_all(&case)).into_iter().map(|finding| Finding { offset, ..finding });
        let (findings, unchecked) = (findings.collect(), unchecked::find(&case));
        Ok(Self { case, findings, unchecked, warnings: input.remarks_for_output(), files: Vec::new() })
    }

    /// Names the recording in the title, and in the commands that dig further. Further calls add further files.
    #[must_use]
    pub fn of_file(mut self, name: &str) -> Self {
        self.files.push(name.to_owned());
        self
    }

    /// The problems and then the notes, each with causes before what may follow from them.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Whether any finding is a [problem](Severity::Problem).
    pub fn has_problem(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Problem)
    }

    /// Writes the report.
    pub fn write(&self, format: Format, mut out: impl Write) -> Result<()> {
        match format {
            Format::Text => Ok(out.write_all(self.document(&self.files).to_text().as_bytes())?),
            Format::Markdown => Ok(out.write_all(self.document(&self.file_names()).to_markdown().as_bytes())?),
            Format::Json => spell::write_json_report(out, &self.to_json()),
            Format::Html => Ok(self.write_page(&mut out)?),
        }
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report").field("findings", &self.findings).finish_non_exhaustive()
    }
}
