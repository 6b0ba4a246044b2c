//! A report for programs.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::baseline::Baseline;
use super::unchecked::Unchecked;
use super::{Account, Diagnosis, Finding, Report};
use crate::text::spell;

/// One process.
#[derive(Serialize, JsonSchema)]
struct Process<'r> {
    /// When its first recording begins, as in RFC 3339.
    start: String,
    /// How much time was recorded.
    seconds: f64,
    /// Its process id.
    pid: Option<u64>,
    /// The paths of its recordings.
    recordings: &'r [String],
    /// The JVM and the machine, in words.
    setup: &'r BTreeMap<&'static str, String>,
    /// The code that is blamed, and why it was taken.
    application: String,
    /// The kinds of finding that the recording could not have shown.
    unchecked: &'r [Unchecked],
}

/// What `jfrkit report --format json` prints. Its first fields are of the first process with a problem, or else the first.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Report")]
pub(super) struct Json<'r> {
    #[serde(flatten)]
    leading: Process<'r>,
    /// The problems and then the notes.
    findings: &'r [Finding],
    /// For each process, its groups and then its routes, the busiest first.
    accounts: &'r [Account],
    processes: Vec<Process<'r>>,
    /// With `--baseline`.
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<&'r Baseline>,
    warnings: &'r [String],
}

impl Diagnosis {
    fn to_json(&self) -> Process<'_> {
        let Self { case, unchecked, paths, .. } = self;
        Process {
            start: spell::rfc3339(case.origin()),
            seconds: case.axis.recorded(&case.axis.whole()),
            pid: case.facts.pid,
            recordings: paths,
            setup: &case.facts.setup,
            application: case.application.to_string(),
            unchecked,
        }
    }
}

impl Report {
    /// The JSON Schema of what it writes as JSON.
    pub fn json_schema() -> String {
        crate::output::json_schema::<Json<'_>>()
    }

    pub(super) fn to_json(&self) -> Json<'_> {
        let Self { findings, accounts, diagnoses, baseline, warnings, .. } = self;
        let (leading, processes) = (self.leading().to_json(), diagnoses.iter().map(Diagnosis::to_json).collect());
        Json { leading, findings, accounts, processes, baseline: baseline.as_ref(), warnings }
    }
}
