//! One thing that changed.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::stats::Estimate;
use crate::model::activity::Unit;

/// What a [`Finding`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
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

impl Kind {
    /// Whether it is compared method by method.
    pub(super) fn is_profile(self) -> bool {
        matches!(self, Self::Cpu | Self::Allocation | Self::Lock)
    }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Direction {
    Worse,
    Better,
}

/// A quantity on both sides, as the mean of a run or an operation.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    /// What was compared.
    pub(super) measure: &'static str,
    pub(super) unit: Unit,
    /// The base's, in nanoseconds, bytes or a count.
    pub before: f64,
    /// The head's.
    pub after: f64,
    pub(super) change: f64,
    /// The 95% interval of the change.
    pub interval: [f64; 2],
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

/// The figures that were tested, after the runs were scaled by the methods that did not change.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub(super) struct Adjusted {
    #[serde(flatten)]
    pub(super) change: Change,
    pub(super) share: Option<f64>,
}

/// One thing that changed. It is serialised as in the JSON report.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    /// The benchmark that it is in, if [`Diff::compare_paths`](super::Diff::compare_paths) found several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub benchmark: Option<String>,
    /// What it is about.
    pub kind: Kind,
    pub(super) direction: Direction,
    /// A method as `package.Class.method`, a class, an event type, `process`, `score`, or `total` for all code.
    pub name: String,
    /// The application's methods through which most of the change came, nearest first.
    pub callers: Vec<String>,
    /// The call, often into a library, that has most of the change.
    pub via: Option<String>,
    /// The object's class that has most of the change.
    pub(super) class: Option<String>,
    /// As measured.
    #[serde(flatten)]
    pub change: Change,
    /// The change as a fraction of the base's total or, for locks, of the length of a run.
    pub(super) share: Option<f64>,
    /// `None` if the figures that were tested are those measured.
    pub(super) adjusted: Option<Adjusted>,
    /// Its share of the total before and after, if shares are compared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) shares: Option<[f64; 2]>,
    /// One-sided, and before correction.
    pub(super) p_value: f64,
    /// Whether it is a profile's change of not much more than the floor.
    #[serde(skip)]
    pub(super) slight: bool,
}

impl Finding {
    /// The name of a change that no method accounts for.
    pub(super) const TOTAL: &str = "total";
    /// The name of a change in what the system says that the processes used.
    pub(super) const PROCESS: &str = "process";
    /// The name of a change in what a benchmark's harness measured.
    pub(super) const SCORE: &str = "score";

    /// Whether it names a method or a class, and not all code.
    pub(super) fn has_a_culprit(&self) -> bool {
        ![Self::TOTAL, Self::PROCESS, Self::SCORE].contains(&&*self.name)
    }

    pub(super) fn new(kind: Kind, name: String, change: Change, tested: &Estimate) -> Self {
        let direction = if tested.change() > 0.0 { Direction::Worse } else { Direction::Better };
        Self {
            benchmark: None,
            kind,
            direction,
            name,
            callers: Vec::new(),
            via: None,
            class: None,
            change,
            share: None,
            adjusted: None,
            shares: None,
            p_value: tested.p_value(),
            slight: false,
        }
    }

    /// Whether it is a regression, and not an improvement.
    pub fn is_worse(&self) -> bool {
        self.direction == Direction::Worse
    }

    /// The factor between the figures that were tested, which is at least 1.
    pub(super) fn factor(&self) -> f64 {
        let Change { before, after, .. } = self.adjusted.as_ref().map_or(&self.change, |adjusted| &adjusted.change);
        before.max(*after) / before.min(*after)
    }

    /// What orders findings of one kind: the share where there is one, and otherwise the ratio.
    pub(super) fn size(&self) -> f64 {
        let share = self.adjusted.as_ref().map_or(self.share, |adjusted| adjusted.share);
        share.unwrap_or(self.change.change / self.change.before.max(self.change.after)).abs()
    }
}
