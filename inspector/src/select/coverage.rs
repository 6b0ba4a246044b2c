//! How each event type was recorded, and so what a recording leaves out.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jfrkit_decoder::{Type, Unit};

use super::{Analysis, Input, Part};
use crate::error::Result;
use crate::jvm::options::Jdk;
use crate::jvm::run::{RunId, Writer, is_of_our_recorder};
use crate::jvm::settings::{self, Settings};
use crate::jvm::source::Source;
use crate::jvm::throttle::Throttle;
use crate::jvm::types::modern_name;
use crate::jvm::{events, profiler, waits};
use crate::text::accuracy::Accuracy;
use crate::text::spell;

const DATA_LOSS: &str = "jdk.DataLoss";
const EXPIRED_CHUNKS: &str = "jfrkit.ExpiredChunks";

/// Events shorter than this were left out.
#[derive(Clone, Debug)]
pub(crate) struct Threshold {
    pub(crate) nanos: f64,
    pub(crate) spelled: String,
}

/// How the events of one type were recorded.
#[derive(Clone, Debug, Default)]
pub(crate) struct Recorded {
    /// Whatever the filter says.
    pub(crate) count: u64,
    /// Whether the filter lets the type through.
    pub(crate) chosen: bool,
    pub(crate) was_on: bool,
    pub(crate) was_off: bool,
    pub(crate) stacks_off: bool,
    /// The highest.
    pub(crate) threshold: Option<Threshold>,
    /// The limit on the number of events, in words.
    pub(crate) throttle: Option<String>,
    /// For a sample, whose weight allows for its throttle, that setting.
    pub(crate) sampling_rate: Option<String>,
    /// Whether the events came thick enough for the throttle to drop some.
    pub(crate) throttled: bool,
    /// Whether what was kept is a fair sample, whose weights make up for the rest.
    pub(crate) is_fair_sample: bool,
    /// Samples in the time range that were due and not taken.
    pub(crate) lost: u64,
    /// Whether the events that were throttled or lost are [made up for](super::scaling), in every chunk that has such.
    pub(crate) is_scaled: bool,
    /// The profiler whose options decide all this, if it is not the JVM's.
    pub(super) profiler: Option<Writer>,
}

impl Recorded {
    /// Whether settings in the JVM's manner decide how it is recorded, and not a profiler's options.
    pub(crate) fn is_of_a_jvm(&self) -> bool {
        self.profiler.is_none()
    }

    fn of(ty: &Type, part: &Part<'_>) -> Self {
        let (name, settings, writer) = (&*modern_name(ty), part.settings(), part.run().writer);
        let is = |setting, wanted: &str| settings.values(name, setting).any(|value| value == wanted);
        let mut recorded = Self {
            count: part.count(ty),
            chosen: part.accepts(ty),
            was_on: is("enabled", "true"),
            was_off: settings.values(name, "enabled").any(|value| value != "true"),
            stacks_off: is("stackTrace", "false"),
            lost: part.scaling().lost(ty),
            is_scaled: part.scaling().scales(ty),
            profiler: (writer != Writer::Jvm).then_some(writer),
            ..Self::default()
        };
        // Method tracing is enabled by default, for no method.
        if name.starts_with("jdk.Method") && settings.get(name, "filter") == Some("") {
            (recorded.was_on, recorded.was_off) = (false, true);
        }
        for spelled in settings.values(name, "threshold").filter(|_| ty.field("duration").is_some()) {
            let nanos = settings::number(spelled).map_or(f64::INFINITY, |nanos| nanos as f64);
            recorded.raise_threshold(Some(Threshold { nanos, spelled: spelled.to_owned() }));
        }
        if [Source::AllocationSample, Source::CpuTime].iter().any(|source| source.event() == name) {
            recorded.sampling_rate = settings.get(name, "throttle").map(str::to_owned);
        } else if let Some(throttle) = Throttle::of_the_jvm(ty, part) {
            recorded.limit(throttle, ty, part);
        }
        if writer != Writer::Jvm {
            recorded.add_profilers_options(ty, settings, part);
        }
        recorded
    }

    fn add_profilers_options(&mut self, ty: &Type, settings: &Settings, part: &Part<'_>) {
        if let Some(nanos) = profiler::lock_interval(settings).filter(|_| waits::FOR_LOCKS.contains(&ty.name())) {
            self.raise_threshold(Some(Threshold { nanos: nanos as f64, spelled: spell::duration(nanos.into()) }));
            self.is_fair_sample = profiler::samples_locks(settings);
        }
        if let Some(bytes) = profiler::malloc_interval(settings, ty.name()) {
            self.throttle = Some(format!("one event for each {}", spell::amount(bytes.into(), Unit::Bytes, false)));
            (self.throttled, self.is_fair_sample) = (self.count > 0, true);
        }
        if let Some(throttle) = Throttle::of_the_profiler(ty, part) {
            let was_sampled = std::mem::take(&mut self.throttled);
            self.limit(throttle, ty, part);
            self.is_fair_sample &= !self.throttled;
            self.throttled |= was_sampled;
        }
    }

    fn limit(&mut self, throttle: Throttle, ty: &Type, part: &Part<'_>) {
        self.throttled = (throttle.allows_none() && self.was_on) || throttle.was_reached(ty, part);
        self.throttle = Some(throttle.rate);
    }

    fn lacks_some(&self) -> bool {
        self.throttled || self.lost > 0
    }

    fn accuracy(&self, total: Total) -> Accuracy {
        let (is_short, is_made_up_for) = match total {
            Total::Count => (self.throttled, self.is_scaled),
            Total::Sum => (self.lacks_some(), false),
            Total::Weight => (self.lacks_some() && !self.is_fair_sample, self.is_scaled),
        };
        match (is_short, is_made_up_for) {
            (false, _) => Accuracy::Exact,
            (true, true) => Accuracy::Estimate,
            (true, false) => Accuracy::AtLeast,
        }
    }

    fn raise_threshold(&mut self, to: Option<Threshold>) {
        if to.as_ref().is_some_and(|to| to.nanos > self.threshold.as_ref().map_or(0.0, |known| known.nanos)) {
            self.threshold = to;
        }
    }

    fn merge(&mut self, later: Self) {
        if later.lacks_some() {
            self.is_scaled = later.is_scaled && (self.is_scaled || !self.lacks_some());
        }
        // A chunk that only declares the type has no say in how it is sampled.
        if later.count > 0 || self.count == 0 && later.was_on {
            self.is_fair_sample = later.is_fair_sample && (self.is_fair_sample || self.count == 0);
            self.profiler = later.profiler;
        }
        if later.throttled && !self.throttled || self.throttle.is_none() {
            self.throttle = later.throttle;
        }
        self.sampling_rate = later.sampling_rate.or(self.sampling_rate.take());
        self.raise_threshold(later.threshold);
        self.count += later.count;
        self.lost = self.lost.saturating_add(later.lost);
        self.chosen |= later.chosen;
        self.was_on |= later.was_on;
        self.was_off |= later.was_off;
        self.stacks_off |= later.stacks_off;
        self.throttled |= later.throttled;
    }
}

/// A figure that would be greater with the events that are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Total {
    /// How often something happened.
    Count,
    /// Of a field as it was recorded. A greatest value, or a number of different ones, falls short in the same way.
    Sum,
    /// What samples stand for.
    Weight,
}

/// What a [`Survey`] found.
#[derive(Debug, Default)]
pub(crate) struct Coverage {
    /// Every declared event type, by its modern name.
    pub(crate) types: BTreeMap<String, Recorded>,
    /// The bytes of events, of whichever type, that the recorder dropped because its buffers were full.
    pub(crate) dropped_bytes: Option<u64>,
    /// Whether our recorder's limit of size or age has dropped the beginning.
    pub(super) has_expired_chunks: bool,
    /// The runs that a JVM wrote.
    pub(crate) jvm_runs: BTreeSet<RunId>,
    /// The [recording](Part::recording) in which each run begins.
    pub(crate) recordings: BTreeMap<RunId, Arc<str>>,
    /// Whether our recorder wrote any of it.
    pub(crate) is_of_our_recorder: bool,
    /// The oldest, since advice must suit them all.
    pub(crate) jdk: Jdk,
}

impl Coverage {
    /// Whether it was made of thread dumps, and not recorded.
    pub(crate) fn has_only_dumps(&self) -> bool {
        self.types.keys().eq([events::JVM, waits::THREAD_DUMP])
    }

    /// Of a total over the events of these types that the filter lets through.
    pub(crate) fn accuracy(&self, types: &[&str], total: Total) -> Accuracy {
        let dropped = self.dropped_bytes.map(|_| Accuracy::AtLeast);
        self.among(types).map(|(_, recorded)| recorded.accuracy(total)).chain(dropped).max().unwrap_or_default()
    }

    pub(super) fn among<'a>(&'a self, types: &'a [&str]) -> impl Iterator<Item = (&'a str, &'a Recorded)> {
        let all = self.types.iter().map(|(name, recorded)| (name.as_str(), recorded));
        all.filter(|(name, recorded)| recorded.chosen && types.contains(name))
    }
}

/// Finds the [`Coverage`] of an input. Every job that gives figures runs it beside its own analysis.
pub(crate) struct Survey;

impl Analysis for Survey {
    type Piece = Coverage;
    type Total = Coverage;
    type Output = Coverage;

    fn read(&self, part: &Part<'_>) -> Result<Coverage> {
        let types =
            part.chunk().schema().event_types().map(|ty| (modern_name(ty).into_owned(), Recorded::of(ty, part)));
        let jvm_runs = (part.run().writer == Writer::Jvm).then_some(part.run().id).into_iter().collect();
        let is_of_our_recorder = is_of_our_recorder(part.chunk().schema());
        // It is written some time after the loss, so no time range can rule it out.
        let losses = part.unfiltered_events(|ty| modern_name(ty) == DATA_LOSS);
        let dropped_bytes =
            losses.map(|it| it.get("amount").and_then(|it| it.as_u64()).unwrap_or(0)).reduce(u64::saturating_add);
        let recordings = [(part.run().id, part.recording().clone())].into();
        let has_expired_chunks = part.unfiltered_events(|ty| ty.name() == EXPIRED_CHUNKS).next().is_some();
        Ok(Coverage {
            types: types.collect(),
            dropped_bytes,
            has_expired_chunks,
            jvm_runs,
            recordings,
            is_of_our_recorder,
            jdk: part.unfiltered_events(|ty| modern_name(ty) == events::JVM).next().map(Jdk::of).unwrap_or_default(),
        })
    }

    fn merge(&self, total: &mut Coverage, later: Coverage) {
        for (name, later) in later.types {
            match total.types.get_mut(&name) {
                Some(known) => known.merge(later),
                None => drop(total.types.insert(name, later)),
            }
        }
        total.dropped_bytes = total.dropped_bytes.into_iter().chain(later.dropped_bytes).reduce(u64::saturating_add);
        total.has_expired_chunks |= later.has_expired_chunks;
        total.jvm_runs.extend(later.jvm_runs);
        later.recordings.into_iter().for_each(|(run, name)| _ = total.recordings.entry(run).or_insert(name));
        total.jdk = Jdk(total.jdk.0.into_iter().chain(later.jdk.0).min());
        total.is_of_our_recorder |= later.is_of_our_recorder;
    }

    fn finish(&self, total: Coverage, input: &Input) -> Coverage {
        total.warn_of_dropped_events(input);
        total
    }
}
