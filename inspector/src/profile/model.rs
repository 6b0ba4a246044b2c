//! A profile: stacks with weights.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::{AddAssign, Range};

use serde::Serialize;

use super::source::Source;
use crate::spell;

/// What a profile measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Time that threads spent running.
    Cpu,
    /// Time that threads spent running or waiting.
    Wall,
    /// Bytes allocated on the Java heap.
    Allocation,
    /// Time that threads were blocked on monitors and on `java.util.concurrent` locks.
    Lock,
    /// Bytes allocated with `malloc`.
    NativeMemory,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "CPU",
            Self::Wall => "wall-clock",
            Self::Allocation => "allocation",
            Self::Lock => "lock",
            Self::NativeMemory => "native-memory",
        })
    }
}

/// The unit of a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unit {
    Samples,
    Events,
    Nanoseconds,
    Bytes,
}

impl Unit {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Samples => "samples",
            Self::Events => "events",
            Self::Nanoseconds => "nanoseconds",
            Self::Bytes => "bytes",
        }
    }

    pub(crate) fn spell(self, value: i128) -> String {
        match self {
            Self::Samples | Self::Events if value == 1 => format!("1 {}", self.name().trim_end_matches('s')),
            Self::Samples | Self::Events => format!("{value} {}", self.name()),
            Self::Nanoseconds => spell::duration(value),
            Self::Bytes => spell::amount(value, jfrkit_decoder::Unit::Bytes, false),
        }
    }
}

/// A sum over samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Amount {
    pub(crate) samples: u64,
    pub(crate) weight: u64,
    /// The sum of the squared weights, which is the variance that sampling gives to `weight`.
    pub(crate) squares: f64,
}

impl Amount {
    pub(crate) fn one(weight: u64) -> Self {
        Self { samples: 1, weight, squares: (weight as f64).powi(2) }
    }

    pub(super) fn times(self, factor: u64) -> Self {
        Self { weight: self.weight.saturating_mul(factor), squares: self.squares * (factor as f64).powi(2), ..self }
    }

    /// With each sample weighing 1.
    pub(crate) fn counted(self) -> Self {
        Self { samples: self.samples, weight: self.samples, squares: self.samples as f64 }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.samples = self.samples.saturating_add(other.samples);
        self.weight = self.weight.saturating_add(other.weight);
        self.squares += other.squares;
    }
}

impl std::iter::Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), |mut sum, amount| {
            sum += amount;
            sum
        })
    }
}

/// One or more events. Its numbers are those of a [`Stacks`](super::Stacks).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub(crate) stack: u32,
    /// The frame that names the class of the object that was allocated or locked.
    pub(crate) class: Option<u32>,
    pub(crate) thread: u32,
    /// Nanoseconds since the Unix epoch, if times were asked for.
    pub(crate) time: i64,
    pub(crate) amount: Amount,
}

pub(crate) struct Profile {
    pub(crate) kind: Kind,
    pub(crate) unit: Unit,
    pub(crate) sources: BTreeSet<Source>,
    /// The nanoseconds between samples, if that is fixed and known.
    pub(crate) period: Option<u64>,
    /// Nanoseconds since the Unix epoch.
    pub(crate) span: Option<Range<i128>>,
    pub(crate) samples: Vec<Sample>,
    /// Samples whose outermost frames the writer cut off.
    pub(crate) truncated: u64,
    /// Samples that the writer counted and could not store.
    pub(crate) lost: u64,
}

impl Profile {
    pub(super) fn empty(kind: Kind) -> Self {
        let unit = if matches!(kind, Kind::Allocation | Kind::NativeMemory) { Unit::Bytes } else { Unit::Nanoseconds };
        let (sources, samples) = (BTreeSet::new(), Vec::new());
        Self { kind, unit, sources, period: None, span: None, samples, truncated: 0, lost: 0 }
    }

    pub(crate) fn total(&self) -> Amount {
        self.samples.iter().map(|sample| sample.amount).sum()
    }

    /// The event types that it was made from.
    pub(crate) fn events(&self) -> String {
        Vec::from_iter(BTreeSet::from_iter(self.sources.iter().map(|source| source.event()))).join(" and ")
    }
}
