//! The result of a comparison.

use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::finding::Change;
use super::profiles::Picture;
use super::stats::Evidence;
use super::verdict::Doubt;
use super::{Finding, Kind, Verdict};
use crate::jvm::application::Application;
use crate::jvm::stacks::Stacks;
use crate::model::activity::Unit;
use crate::select::Selected;

/// A quantity that was compared, whether or not it changed.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(super) struct Total {
    pub(super) kind: Kind,
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) change: Change,
    /// The smallest rise that would have been a finding; `None` if it is not judged.
    pub(super) detectable: Option<f64>,
    /// Whether reports for people show it.
    #[serde(skip)]
    pub(super) notable: bool,
}

/// The smallest rise of a profile that would have been a finding.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(super) struct Sensitivity {
    pub(super) kind: Kind,
    pub(super) unit: Unit,
    /// Of the base and of the head.
    pub(super) samples: [u64; 2],
    /// In a small or new method, and in the method where it is hardest to see.
    pub(super) in_a_method: [f64; 2],
    /// Spread over all code.
    pub(super) in_total: Option<f64>,
    #[serde(skip)]
    pub(super) yardstick: f64,
}

/// One of several benchmarks that were judged together.
#[derive(Serialize, JsonSchema)]
pub(super) struct Benchmark {
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) report: Comparison,
}

/// What a [`Diff`](super::Diff) found. It serializes as `jfrkit diff --format json` prints it.
#[derive(Serialize, JsonSchema)]
pub struct Comparison {
    pub(super) verdict: Verdict,
    pub(super) base_runs: usize,
    pub(super) head_runs: usize,
    /// The event type that figures are divided by, or `operation` with scores.
    pub(super) per: Option<String>,
    /// Whether shares were compared, with figures for one second.
    pub(super) shares: bool,
    /// The code that is blamed.
    #[schemars(with = "String")]
    pub(super) application: Application,
    /// What clearly changed, by kind and the largest first.
    pub(super) findings: Vec<Finding>,
    /// Rises that are too likely to pass and too unsure to fail.
    pub(super) suspects: Vec<Finding>,
    /// What the verdict does not cover, each with the reason.
    pub not_compared: Vec<String>,
    /// What to record to settle an inconclusive result.
    pub advice: Vec<String>,
    /// How the sides differ apart from their code, and which settings could hide a change.
    pub warnings: Vec<String>,
    /// For each profile, the smallest rise that would have shown.
    pub(super) sensitivity: Vec<Sensitivity>,
    /// Every measure, changed or not.
    pub(super) totals: Vec<Total>,
    /// If there are any, they hold the sensitivity, the totals and the pictures.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) benchmarks: Vec<Benchmark>,
    #[serde(skip)]
    pub(super) doubts: Vec<Doubt>,
    #[serde(skip)]
    pub(super) fail_on_inconclusive: bool,
    /// Whether anything was judged that says how the program did.
    #[serde(skip)]
    pub(super) saw_something: bool,
    /// Whether a run of the base, and one of the head, holds less than all of its work.
    #[serde(skip)]
    pub(super) cut_short: [bool; 2],
    /// The methods that a benchmark spends its time within, innermost first.
    #[serde(skip)]
    pub(super) measured_code: Vec<String>,
    /// False if all that is known of CPU time is a number of samples.
    #[serde(skip)]
    pub(super) has_cpu_time: bool,
    #[serde(skip)]
    pub(super) pictures: Vec<Picture>,
    #[serde(skip)]
    pub(super) stacks: Arc<Stacks>,
    /// What was read of the base and of the head.
    #[serde(skip)]
    pub(super) selected: [Selected; 2],
}

impl Comparison {
    pub(super) fn new(
        base_runs: usize,
        head_runs: usize,
        fail_on_inconclusive: bool,
        application: Application,
    ) -> Self {
        Self {
            verdict: Verdict::Inconclusive,
            base_runs,
            head_runs,
            per: None,
            shares: false,
            application,
            findings: Vec::new(),
            suspects: Vec::new(),
            not_compared: Vec::new(),
            advice: Vec::new(),
            warnings: Vec::new(),
            sensitivity: Vec::new(),
            totals: Vec::new(),
            benchmarks: Vec::new(),
            doubts: Vec::new(),
            fail_on_inconclusive,
            saw_something: false,
            cut_short: [false; 2],
            measured_code: Vec::new(),
            has_cpu_time: true,
            pictures: Vec::new(),
            stacks: Arc::default(),
            selected: Default::default(),
        }
    }

    /// The JSON Schema of what it writes as JSON.
    pub fn json_schema() -> String {
        crate::output::json_schema::<Self>()
    }

    /// The verdict.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whether a build should fail: on a regression or, if that was asked for, an inconclusive result.
    pub fn fails(&self) -> bool {
        self.verdict == Verdict::Regression || (self.verdict == Verdict::Inconclusive && self.fail_on_inconclusive)
    }

    /// What clearly changed, for better or worse: by kind, and the largest first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub(super) fn add(&mut self, finding: Finding, evidence: Evidence) {
        match evidence {
            Evidence::Clear => self.findings.push(finding),
            Evidence::Suspect if finding.is_worse() => self.suspects.push(finding),
            _ => {}
        }
    }

    /// Lets no finding or suspect count for more than `most` says.
    pub(super) fn weigh_again(&mut self, most: impl Fn(&Finding) -> Evidence) {
        let findings = std::mem::take(&mut self.findings).into_iter().map(|finding| (finding, Evidence::Clear));
        let suspects = std::mem::take(&mut self.suspects).into_iter().map(|finding| (finding, Evidence::Suspect));
        for (finding, evidence) in findings.chain(suspects) {
            let evidence = evidence.min(most(&finding));
            self.add(finding, evidence);
        }
    }

    /// Whether it is inconclusive, and more runs of the same kind can change that.
    #[doc(hidden)]
    pub fn needs_more_runs(&self) -> bool {
        self.verdict == Verdict::Inconclusive
            && self.doubts.iter().any(Doubt::is_noise)
            && !self.doubts.contains(&Doubt::NoOperations)
    }
}

impl fmt::Debug for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Comparison")
            .field("verdict", &self.verdict)
            .field("findings", &self.findings)
            .finish_non_exhaustive()
    }
}
