//! A report for programs.

use serde_json::{Map, Value, json};

use super::Report;
use super::finding::Finding;
use crate::text::spell;

impl Report {
    fn finding_as_json(&self, finding: &Finding) -> Value {
        let figures = finding.figures.iter().map(|&(name, value)| (name.to_owned(), json!(value)));
        json!({
            "kind": finding.kind.name(),
            "severity": finding.severity,
            "title": finding.title,
            "from": finding.window().map(|window| window.start),
            "to": finding.window().map(|window| window.end),
            "methods": finding.methods,
            "evidence": Vec::from_iter(finding.evidence.iter().map(|sentence| sentence.to_text())),
            "figures": Map::from_iter(figures),
            "consequences": finding.consequences,
            "advice": finding.advice,
            "command": self.command(finding, &self.files),
        })
    }

    pub(super) fn to_json(&self) -> Value {
        let axis = &self.case.axis;
        json!({
            "start": spell::rfc3339(self.case.vitals.origin.unwrap_or(axis.start)),
            "seconds": axis.recorded(&axis.whole()),
            "setup": self.case.setup,
            "application": self.case.application,
            "findings": Vec::from_iter(self.findings.iter().map(|finding| self.finding_as_json(finding))),
            "unchecked": self.unchecked,
            "warnings": self.warnings,
        })
    }
}
