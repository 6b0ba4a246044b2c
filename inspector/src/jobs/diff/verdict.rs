//! From findings and doubts to a verdict.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::stats::Evidence;
use super::tuning::{JIT_SWING, RUNS_THAT_AGREE};
use super::{Comparison, Finding, Kind};
use crate::jvm::waits;

/// The answer to "did it get worse?".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// Nothing got worse by as much as the recordings could show.
    Pass,
    /// Something got clearly worse.
    Regression,
    /// The recordings cannot tell. [`Comparison::advice`] says what would.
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

/// What rules out a pass. Each is shown as the advice that would settle it.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Doubt {
    /// There are suspects; it holds the runs of the smaller side.
    Unsure(usize),
    SamplesFollowTheLoad,
    /// Of the base and the head.
    FewSamples([u64; 2]),
    NoSamples,
    NothingToCompare,
    /// These two hold the name of the run.
    Incomplete(String),
    EndedEarly(String),
    MissedRange,
    NoOperations,
    ScoresVary,
    /// These three hold event types.
    OperationsMissing(String),
    SettingsDiffer(String),
    NotEnabled(String),
    DifferentWorkloads,
    DifferentProcesses,
    NoHeadRuns,
    InBenchmark(String, Box<Self>),
}

impl Doubt {
    /// Whether more runs of the same kind can settle it.
    pub(super) fn is_noise(&self) -> bool {
        match self {
            Self::InBenchmark(_, doubt) => doubt.is_noise(),
            _ => matches!(self, Self::Unsure(_) | Self::SamplesFollowTheLoad | Self::FewSamples(_) | Self::ScoresVary),
        }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsure(runs) => {
                let runs = (2 * runs).max(RUNS_THAT_AGREE);
                write!(f, "record {runs} runs each of base and head, taking turns on one machine")
            }
            Self::SamplesFollowTheLoad => f.write_str(
                "the number of these CPU samples follows the machine's load: record jdk.CPUTimeSample (JDK 25 on \
                 Linux), or use async-profiler or `jfrkit bench`",
            ),
            Self::FewSamples([base, head]) => write!(
                f,
                "{base} and {head} CPU samples are too few to show a change: record for longer or with a shorter \
                 period, for a thousand samples or more in each run"
            ),
            Self::NoSamples => {
                f.write_str("CPU sampling was on and took no samples: record for longer or with a shorter period")
            }
            Self::NothingToCompare => f.write_str(
                "the recordings hold too little to compare: enable jdk.ExecutionSample, jdk.ObjectAllocationSample or \
                 events of your own, and record for longer",
            ),
            Self::Incomplete(run) => write!(f, "record {run} again, or leave it out"),
            Self::EndedEarly(run) => write!(f, "make {run} do all of its work and exit, and record it again"),
            Self::NoOperations => f.write_str(
                "the runs last a fixed time, so count their operations: keep JMH's results (-rf json) or criterion's \
                 beside the recordings, give --per EVENT, or run a fixed amount of work",
            ),
            Self::ScoresVary => {
                f.write_str("the scores vary too much to show a change: measure more often, or on a quieter machine")
            }
            Self::MissedRange => f.write_str("choose a time range that every run covers"),
            Self::OperationsMissing(event) => {
                write!(f, "record every {event} event, since costs are divided by their number")
            }
            Self::SettingsDiffer(event) => write!(f, "record both sides with the same settings for {event}"),
            Self::NotEnabled(events) => write!(f, "record every run with {events} enabled"),
            Self::DifferentWorkloads => {
                f.write_str("compare runs of one workload, or give each benchmark the same name on both sides")
            }
            Self::DifferentProcesses => {
                f.write_str("let every run start the same processes, and keep independent runs in files of their own")
            }
            Self::NoHeadRuns => f.write_str("record it on the head too, or leave it out of the base"),
            Self::InBenchmark(name, doubt) => write!(f, "{name}: {doubt}"),
        }
    }
}

impl Comparison {
    pub(super) fn doubt(&mut self, doubt: Doubt) {
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
    }

    /// Takes out the findings that another one is likely to have caused.
    fn drop_side_effects(&mut self) {
        let causes = Vec::from_iter(self.findings.iter().filter(|finding| finding.kind.is_profile()).cloned());
        let is_near = |a: &Finding, b: &Finding| a.name == b.name || a.callers.first() == Some(&b.name);
        let is_caused = |finding: &Finding| {
            causes.iter().any(|cause| {
                // Changed code shifts what the JIT compiler inlines and where allocation buffers run out, and with that
                // a few points between other methods. That is as true of a fix as of the fault.
                let is_ripple = finding.slight
                    && !cause.slight
                    && cause.has_a_culprit()
                    && !is_near(finding, cause)
                    && !is_near(cause, finding);
                // A thread spins before it blocks, and is sampled at the next safepoint, which is often in the caller.
                let is_spin =
                    finding.kind == Kind::Cpu && finding.via.is_none() && cause.callers.first() == Some(&finding.name);
                let is_same_wait = cause.kind == Kind::Lock && cause.direction == finding.direction;
                is_ripple || (is_same_wait && (is_spin || finding.name == waits::PARK))
            })
        };
        self.findings.retain(|finding| !is_caused(finding));
        self.suspects.retain(|suspect| !is_caused(suspect));

        // More runs do not average the compiler's choices out, so a modest change of time that goes against a larger one
        // needs a second sign, such as its allocation.
        let goes_against = |finding: &Finding, cause: &Finding| {
            let is_larger = cause.kind == Kind::Cpu && cause.size() > finding.size() && cause.factor() > JIT_SWING;
            is_larger && cause.has_a_culprit() && cause.direction != finding.direction
        };
        self.weigh_again(|finding| {
            let is_borne_out = causes.iter().any(|other| other.kind != Kind::Cpu && other.name == finding.name);
            let is_modest = finding.kind == Kind::Cpu && finding.factor() < JIT_SWING && !is_borne_out;
            if is_modest && causes.iter().any(|cause| goes_against(finding, cause)) {
                Evidence::Suspect
            } else {
                Evidence::Clear
            }
        });
    }

    pub(super) fn conclude(&mut self) {
        self.allow_for_early_ends();
        // Those of benchmarks have been through this.
        if self.benchmarks.is_empty() {
            self.drop_side_effects();
        }
        let same = |a: &Finding, b: &Finding| {
            (a.kind, &a.benchmark, &a.name, a.change.unit) == (b.kind, &b.benchmark, &b.name, b.change.unit)
        };
        self.suspects.retain(|suspect| !self.findings.iter().any(|finding| same(finding, suspect)));
        for findings in [&mut self.findings, &mut self.suspects] {
            findings.sort_by(|a, b| a.kind.cmp(&b.kind).then(b.size().total_cmp(&a.size())));
        }
        // More runs would not say how much work they did.
        if self.suspects.iter().any(|it| it.benchmark.is_none()) && !self.doubts.contains(&Doubt::NoOperations) {
            self.doubt(Doubt::Unsure(self.base_runs.min(self.head_runs)));
        }
        if !self.has_cpu_time && self.suspects.iter().any(|it| it.kind == Kind::Cpu && it.name == Finding::TOTAL) {
            self.doubt(Doubt::SamplesFollowTheLoad);
        }
        if !self.saw_something && self.doubts.is_empty() {
            self.doubt(Doubt::NothingToCompare);
        }
        let mut seen = std::collections::BTreeSet::new();
        self.warnings.retain(|warning| seen.insert(warning.clone()));
        self.decide();
    }

    pub(super) fn decide(&mut self) {
        self.verdict = match (self.findings.iter().any(Finding::is_worse), &self.doubts[..]) {
            (true, _) => Verdict::Regression,
            (false, []) => Verdict::Pass,
            (false, _) => Verdict::Inconclusive,
        };
        let is_open = self.verdict == Verdict::Inconclusive;
        self.advice = self.doubts.iter().filter(|_| is_open).map(Doubt::to_string).collect();
    }
}
