//! A report for programs.

use serde_json::{Value, json};

use super::{Diagnosis, Report};
use crate::text::spell;

impl Diagnosis {
    fn to_json(&self) -> Value {
        let Self { case, unchecked, paths, .. } = self;
        json!({
            "start": spell::rfc3339(case.origin()),
            "seconds": case.axis.recorded(&case.axis.whole()),
            "pid": case.facts.pid,
            "recordings": paths,
            "setup": case.facts.setup,
            "application": case.application,
            "unchecked": unchecked,
        })
    }
}

impl Report {
    pub(super) fn to_json(&self) -> Value {
        let mut all = self.leading().to_json();
        all["findings"] = json!(self.findings);
        all["accounts"] = json!(self.accounts);
        all["processes"] = self.diagnoses.iter().map(Diagnosis::to_json).collect();
        self.baseline.iter().for_each(|baseline| all["baseline"] = json!(baseline));
        all["warnings"] = json!(self.warnings);
        all
    }
}
