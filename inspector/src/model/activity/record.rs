//! Stacks with weights.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::ops::{AddAssign, Range};

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use crate::jvm::run::Writer;
use crate::jvm::source::{Kind, Source};
use crate::jvm::stacks::{FrameId, Renumbering, StackId, Stacks, ThreadId};
use crate::text::accuracy::Accuracy;
use crate::text::spell;

/// What sums of squares in floating point can be off by.
const ROUNDING: f64 = 1.0 + 1e-9;

/// The unit of a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Unit {
    Samples,
    Events,
    Nanoseconds,
    Bytes,
    /// Whatever a field without a unit counts.
    Count,
}

impl Unit {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Samples => "samples",
            Self::Events => "events",
            Self::Nanoseconds => "nanoseconds",
            Self::Bytes => "bytes",
            Self::Count => "count",
        }
    }

    pub(crate) fn spell(self, value: i128) -> String {
        match self {
            Self::Samples | Self::Events if value == 1 => format!("1 {}", self.name().trim_end_matches('s')),
            Self::Samples | Self::Events => format!("{value} {}", self.name()),
            Self::Count => value.to_string(),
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
    pub(crate) greatest: u64,
}

impl Amount {
    pub(crate) fn one(weight: u64) -> Self {
        Self { samples: 1, weight, squares: (weight as f64).powi(2), greatest: weight }
    }

    pub(super) fn times(self, factor: u64) -> Self {
        let [weight, greatest] = [self.weight, self.greatest].map(|it| it.saturating_mul(factor));
        Self { weight, greatest, squares: self.squares * (factor as f64).powi(2), ..self }
    }

    /// With each sample weighing 1.
    pub(crate) fn counted(self) -> Self {
        // One that thinning kept stands for all its samples at once, and is as uncertain as a single one of that weight.
        let stands_for_others = self.squares > self.greatest as f64 * self.weight as f64 * ROUNDING;
        let squares = (self.samples as f64).powi(if stands_for_others { 2 } else { 1 });
        Self { samples: self.samples, weight: self.samples, squares, greatest: 1 }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.samples = self.samples.saturating_add(other.samples);
        self.weight = self.weight.saturating_add(other.weight);
        self.squares += other.squares;
        self.greatest = self.greatest.max(other.greatest);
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

/// What a thread was seen to do: one event, or several like ones. Its ids are those of a [`Stacks`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Activity {
    /// With the stack, it tells [what the thread was doing](crate::model::doing).
    pub(crate) source: Source,
    pub(crate) thread: ThreadId,
    /// Nanoseconds since the Unix epoch, if times were asked for.
    pub(crate) time: i64,
    pub(crate) end: i64,
    pub(crate) stack: StackId,
    /// Whether the writer left out the stack's outermost frames.
    pub(crate) is_cut: bool,
    /// Names the class that was allocated, thrown or waited on. [In detail](super::ReadActivities::in_detail) it also
    /// names a peer, a file, a reason for pinning, a started thread, or an old object and what holds it.
    pub(crate) subject: Option<FrameId>,
    /// The monitor's last owner, or the thread that was started.
    pub(crate) owner: Option<ThreadId>,
    /// Names the route of the request that it was part of.
    pub(crate) request: Option<FrameId>,
    /// A frame for the value of each field that activities are kept apart by, if any.
    pub(crate) labels: Option<StackId>,
    pub(crate) amount: Amount,
}

impl Stacks {
    /// Forgets the stacks and threads that none of `samples` has, and renumbers the others.
    pub(crate) fn keep_only<'a>(&mut self, samples: impl Iterator<Item = &'a mut Activity>) {
        let (stacks, threads) = (std::mem::take(&mut self.stacks), std::mem::take(&mut self.threads));
        let (mut new_stacks, mut new_threads) = (stacks.map(|_| None), threads.values().map(|_| None));
        for sample in samples {
            for stack in [Some(&mut sample.stack), sample.labels.as_mut()].into_iter().flatten() {
                *stack = *new_stacks[*stack]
                    .get_or_insert_with(|| self.stacks.intern(&Vec::from_iter(stacks.frames(*stack))));
            }
            for thread in [Some(&mut sample.thread), sample.owner.as_mut()].into_iter().flatten() {
                *thread = *new_threads[*thread].get_or_insert_with(|| self.threads.intern(threads[*thread].clone()));
            }
        }
    }
}

impl Activity {
    /// Whether it is a sample of a wall profile that tells again what CPU samples and events do.
    pub(crate) fn repeats_others(&self, kind: Option<Kind>, is_running: bool) -> bool {
        // A Rust program's waits have no events.
        kind == Some(Kind::Wall) && self.source != Source::Native && (self.source != Source::RustWall || is_running)
    }

    pub(crate) fn renumber(&mut self, ids: &Renumbering) {
        self.stack = ids.stacks[self.stack];
        self.labels = self.labels.map(|labels| ids.stacks[labels]);
        [self.subject, self.request] = [self.subject, self.request].map(|frame| Some(ids.frames[frame?]));
        (self.thread, self.owner) = (ids.threads[self.thread], self.owner.map(|owner| ids.threads[owner]));
    }

    /// Adds up the samples that have the same key, in the order in which each key first comes.
    pub(crate) fn merged<Key: Eq + Hash>(
        samples: impl IntoIterator<Item = Self>,
        key: impl Fn(&Self) -> Key,
    ) -> Vec<Self> {
        let (mut merged, mut positions) = (Vec::<Self>::new(), HashMap::default());
        for sample in samples {
            let position = *positions.entry(key(&sample)).or_insert(merged.len());
            match merged.get_mut(position) {
                Some(known) => known.amount += sample.amount,
                None => merged.push(sample),
            }
        }
        merged
    }
}

/// All samples of one kind.
pub(crate) struct ActivitySet {
    pub(crate) kind: Kind,
    pub(crate) unit: Unit,
    pub(crate) sources: BTreeSet<Source>,
    /// For [`Kind::Events`], the types that gave samples, and whether any of those of each has a weight.
    pub(crate) chosen: BTreeMap<String, bool>,
    /// The nanoseconds between samples, if that is fixed and known.
    pub(crate) period: Option<u64>,
    /// Nanoseconds since the Unix epoch.
    pub(crate) span: Option<Range<i128>>,
    pub(crate) samples: Vec<Activity>,
    /// As far as the samples tell. The [`Coverage`](crate::select::coverage::Coverage) knows what else is missing.
    pub(crate) accuracy: Accuracy,
    /// Who cut the stacks that are cut.
    pub(crate) cut_by: Writer,
    /// Whether the input's filter took out events that would have been samples.
    pub(crate) was_filtered: bool,
}

impl ActivitySet {
    pub(super) fn empty(kind: Kind) -> Self {
        let is_memory = matches!(kind, Kind::Allocation | Kind::NativeMemory | Kind::Live);
        let unit = if is_memory { Unit::Bytes } else { Unit::Nanoseconds };
        let (sources, chosen, samples) = Default::default();
        Self {
            kind,
            unit,
            sources,
            chosen,
            period: None,
            span: None,
            samples,
            accuracy: Accuracy::Exact,
            cut_by: Writer::Jvm,
            was_filtered: false,
        }
    }

    /// What the number of its samples is a number of.
    pub(crate) fn counted_unit(&self) -> Unit {
        if matches!(self.kind, Kind::Wait | Kind::Exceptions | Kind::Events) { Unit::Events } else { Unit::Samples }
    }

    /// Whether its samples weigh more than their number.
    pub(crate) fn has_weights(&self) -> bool {
        self.unit != self.counted_unit()
    }

    /// Whether each sample stands for the same time, so that their numbers rank stacks as the time does.
    pub(crate) fn weighs_evenly(&self) -> bool {
        let first = self.samples.first().map(|it| it.amount);
        let times = |a: Amount, b: Amount| u128::from(a.weight) * u128::from(b.samples);
        // Periodic samples that were added up had one period. Others were alike if their variance is the least.
        let are_periodic = self.sources.iter().all(|source| source.is_periodic());
        let is_even = |&Activity { amount, .. }: &Activity| {
            first.is_none_or(|first| times(amount, first) == times(first, amount))
                && (are_periodic || amount.squares * amount.samples as f64 <= (amount.weight as f64).powi(2) * ROUNDING)
        };
        matches!(self.kind, Kind::Cpu | Kind::Wall) && self.samples.iter().all(is_even)
    }

    pub(crate) fn drop_weights(&mut self) {
        (self.unit, self.period) = (self.counted_unit(), None);
        self.samples.iter_mut().for_each(|sample| sample.amount = sample.amount.counted());
    }

    pub(crate) fn total(&self) -> Amount {
        self.samples.iter().map(|sample| sample.amount).sum()
    }

    /// The number of samples whose outermost frames the writer cut off.
    pub(crate) fn cut(&self) -> u64 {
        self.samples.iter().filter(|sample| sample.is_cut).map(|sample| sample.amount).sum::<Amount>().samples
    }

    /// The event types that it was made from.
    pub(crate) fn events(&self) -> Vec<&str> {
        match self.kind {
            Kind::Events => self.chosen.keys().map(String::as_str).collect(),
            _ => Vec::from_iter(BTreeSet::from_iter(self.sources.iter().map(|source| source.event()))),
        }
    }

    /// The event types whose settings decide how complete it is.
    pub(crate) fn decisive_events(&self) -> Vec<&str> {
        if matches!(self.kind, Kind::Lock | Kind::Wait) { self.kind.events() } else { self.events() }
    }
}
