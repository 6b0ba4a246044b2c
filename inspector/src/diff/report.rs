//! The result of a comparison.

use std::fmt;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::profiles::Picture;
use super::stats::{Estimate, Evidence};
use crate::jvm::application::Application;
use crate::jvm::samples::Unit;
use crate::jvm::stacks::Stacks;

/// The answer to "did it get worse?".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing got worse by as much as the recordings could show.
    Pass,
    /// Something got clearly worse.
    Regression,
    /// The recordings cannot tell. [`Report::advice`] says what would.
    Inconclusive,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Regression => "regression",
            Self::Inconclusive => "inconclusive",
        })
    }
}

/// What a [`Finding`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// CPU time.
    #[serde(alias = "CPU")]
    Cpu,
    /// Bytes allocated.
    #[serde(alias = "alloc")]
    Allocation,
    /// Time blocked on locks.
    Lock,
    /// The number of garbage collections, or their pauses.
    #[serde(alias = "GC")]
    Gc,
    /// The count, duration or bytes of an event type, such as exceptions, I/O or one of the program's own.
    Event,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cpu => "cpu",
            Self::Allocation => "allocation",
            Self::Lock => "lock",
            Self::Gc => "gc",
            Self::Event => "event",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Direction {
    Worse,
    Better,
}

/// A quantity on both sides, as the mean of a run or an operation.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Change {
    pub(super) measure: &'static str,
    pub(super) unit: Unit,
    pub(super) before: f64,
    pub(super) after: f64,
    pub(super) change: f64,
    /// The 95% interval of `change`.
    pub(super) interval: [f64; 2],
}

impl Change {
    pub(super) fn new(measure: &'static str, unit: Unit, estimate: &Estimate) -> Self {
        Self {
            measure,
            unit,
            before: estimate.before,
            after: estimate.after,
            change: estimate.change(),
            interval: estimate.interval(),
        }
    }
}

/// One thing that changed.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub(super) kind: Kind,
    pub(super) direction: Direction,
    pub(super) name: String,
    pub(super) callers: Vec<String>,
    /// The call, often into a library, that has most of the change.
    pub(super) via: Option<String>,
    pub(super) class: Option<String>,
    #[serde(flatten)]
    pub(super) change: Change,
    /// The change as a fraction of the base's total or, for locks, of the length of a run.
    pub(super) share: Option<f64>,
    pub(super) p_value: f64,
    /// Whether it is a profile's change of less than twice the floor.
    #[serde(skip)]
    pub(super) slight: bool,
}

impl Finding {
    /// The name of a change that no method accounts for.
    pub(super) const TOTAL: &str = "total";

    pub(super) fn new(kind: Kind, name: String, change: Change, estimate: &Estimate) -> Self {
        let direction = if change.change > 0.0 { Direction::Worse } else { Direction::Better };
        Self {
            kind,
            direction,
            name,
            callers: Vec::new(),
            via: None,
            class: None,
            change,
            share: None,
            p_value: estimate.p_value(),
            slight: false,
        }
    }

    /// What it is about.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether it is a regression, and not an improvement.
    pub fn is_worse(&self) -> bool {
        self.direction == Direction::Worse
    }

    /// A method as `package.Class.method`, a class, an event type, or `total` for a change spread over all code.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The application's methods through which most of the change came, nearest first.
    pub fn callers(&self) -> &[String] {
        &self.callers
    }

    /// The base's mean, for a run or an operation, in [`unit`](Self::unit).
    pub fn before(&self) -> f64 {
        self.change.before
    }

    /// The head's mean.
    pub fn after(&self) -> f64 {
        self.change.after
    }

    /// The 95% interval of the change from [`before`](Self::before) to [`after`](Self::after).
    pub fn interval(&self) -> RangeInclusive<f64> {
        self.change.interval[0]..=self.change.interval[1]
    }

    /// `nanoseconds`, `bytes`, `samples` or `events`.
    pub fn unit(&self) -> &str {
        self.change.unit.name()
    }

    /// What orders findings of one kind: the share where there is one, and otherwise the ratio.
    fn size(&self) -> f64 {
        self.share.unwrap_or(self.change.change / self.change.before.max(self.change.after)).abs()
    }
}

/// A quantity that was compared, whether or not it changed.
#[derive(Clone, Debug, Serialize)]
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
#[derive(Clone, Debug, Serialize)]
pub(super) struct Sensitivity {
    pub(super) kind: Kind,
    pub(super) unit: Unit,
    pub(super) samples: [u64; 2],
    /// In a small or new method, and in the method where it is hardest to see.
    pub(super) in_a_method: [f64; 2],
    pub(super) in_total: Option<f64>,
    #[serde(skip)]
    pub(super) yardstick: f64,
}

/// What a [`Diff`](super::Diff) found. It serializes as `jfrkit diff --format json` prints it.
#[derive(Serialize)]
pub struct Report {
    pub(super) verdict: Verdict,
    pub(super) base_runs: usize,
    pub(super) head_runs: usize,
    pub(super) per: Option<String>,
    /// The code that is blamed.
    pub(super) application: Application,
    pub(super) findings: Vec<Finding>,
    /// Rises that are too likely to pass and too unsure to fail.
    pub(super) suspects: Vec<Finding>,
    pub(super) advice: Vec<String>,
    pub(super) warnings: Vec<String>,
    pub(super) sensitivity: Vec<Sensitivity>,
    pub(super) totals: Vec<Total>,
    #[serde(skip)]
    pub(super) fail_on_inconclusive: bool,
    /// Whether anything was judged that says how the program did.
    #[serde(skip)]
    pub(super) saw_something: bool,
    #[serde(skip)]
    pub(super) pictures: Vec<Picture>,
    #[serde(skip)]
    pub(super) stacks: Stacks,
}

impl Report {
    pub(super) fn new(
        base_runs: usize,
        head_runs: usize,
        fail_on_inconclusive: bool,
        application: Application,
    ) -> Self {
        let (per, findings, suspects, advice, warnings, sensitivity, totals, pictures, stacks) = Default::default();
        let (verdict, saw_something) = (Verdict::Inconclusive, false);
        Self {
            verdict,
            base_runs,
            head_runs,
            per,
            application,
            findings,
            suspects,
            advice,
            warnings,
            sensitivity,
            totals,
            fail_on_inconclusive,
            saw_something,
            pictures,
            stacks,
        }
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

    /// What to record to settle an inconclusive result.
    pub fn advice(&self) -> &[String] {
        &self.advice
    }

    /// How the sides differ apart from their code, and which settings could hide a change.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(super) fn add(&mut self, finding: Finding, evidence: Evidence) {
        match evidence {
            Evidence::Clear => self.findings.push(finding),
            Evidence::Suspect if finding.is_worse() => self.suspects.push(finding),
            _ => {}
        }
    }

    /// Rules out a pass.
    pub(super) fn doubt(&mut self, advice: String) {
        self.advice.push(advice);
    }

    /// Takes out the findings that another one is likely to have caused.
    fn drop_side_effects(&mut self) {
        let causes: Vec<Finding> =
            self.findings.iter().filter(|finding| finding.is_worse() && finding.kind <= Kind::Lock).cloned().collect();
        self.findings.retain(|finding| {
            let is_caused_by = |cause: &Finding| {
                let is_near = |a: &Finding, b: &Finding| a.name == b.name || a.callers.first() == Some(&b.name);
                // Changed code shifts what the JIT compiler inlines and where allocation buffers run out, and with that
                // a few points between other methods.
                let ripple = finding.slight
                    && !cause.slight
                    && cause.name != Finding::TOTAL
                    && !is_near(finding, cause)
                    && !is_near(cause, finding);
                // A thread spins before it blocks, and is sampled at the next safepoint, which is often in the caller.
                let spin =
                    finding.kind == Kind::Cpu && finding.via.is_none() && cause.callers.first() == Some(&finding.name);
                ripple || (cause.kind == Kind::Lock && (spin || finding.name == "jdk.ThreadPark"))
            };
            !causes.iter().any(is_caused_by)
        });
    }

    pub(super) fn conclude(&mut self, has_cpu_time: bool) {
        self.drop_side_effects();
        let same = |a: &Finding, b: &Finding| (a.kind, &a.name, a.change.unit) == (b.kind, &b.name, b.change.unit);
        self.suspects.retain(|suspect| !self.findings.iter().any(|finding| same(finding, suspect)));
        for findings in [&mut self.findings, &mut self.suspects] {
            findings.sort_by(|a, b| a.kind.cmp(&b.kind).then(b.size().total_cmp(&a.size())));
        }
        if !self.suspects.is_empty() {
            let runs = (2 * self.base_runs.min(self.head_runs)).max(3);
            self.doubt(format!("record {runs} runs a side, taking turns between base and head on one machine"));
        }
        if !has_cpu_time
            && self.suspects.iter().any(|suspect| suspect.kind == Kind::Cpu && suspect.name == Finding::TOTAL)
        {
            self.doubt("the number of these CPU samples follows the machine's load: record jdk.CPUTimeSample (JDK 25 on Linux), or use async-profiler".to_owned());
        }
        if !self.saw_something && self.advice.is_empty() {
            self.doubt("the recordings hold too little to compare: enable jdk.ExecutionSample, jdk.ObjectAllocationSample or events of your own, and record for longer".to_owned());
        }
        for lines in [&mut self.advice, &mut self.warnings] {
            let mut seen = std::collections::BTreeSet::new();
            lines.retain(|line| seen.insert(line.clone()));
        }
        self.verdict = match self.findings.iter().any(Finding::is_worse) {
            true => Verdict::Regression,
            false if self.advice.is_empty() => Verdict::Pass,
            false => Verdict::Inconclusive,
        };
        if self.verdict == Verdict::Regression {
            self.advice.clear();
        }
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("verdict", &self.verdict)
            .field("findings", &self.findings)
            .finish_non_exhaustive()
    }
}
