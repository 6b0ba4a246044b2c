//! How each event type was recorded, and so what a recording leaves out.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use jfrkit_decoder::{Type, Unit};

use super::run::{RunId, Writer, is_of_our_recorder};
use super::samples::{Source, profiler};
use super::settings::{self, Settings};
use super::types::modern_name;
use super::waits;
use crate::error::Result;
use crate::input::{Analysis, Input, Part};
use crate::text::quantity::Quantity;
use crate::text::spell;

const DATA_LOSS: &str = "jdk.DataLoss";
const EXPIRED_CHUNKS: &str = "jfrkit.ExpiredChunks";
const LOST_SAMPLES: &str = "jdk.CPUTimeSamplesLost";
const DATADOG_WALL_ROUNDS: &str = "datadog.WallClockSamplingEpoch";

/// A JVM spends a throttle's allowance in windows of this many nanoseconds, and async-profiler in windows of a second.
const JVM_THROTTLE_WINDOW: i128 = 200_000_000;
const PROFILER_THROTTLE_WINDOW: i128 = 1_000_000_000;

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
        } else if let Some(rate) = settings.values(name, "throttle").find(|&rate| rate != "off") {
            recorded.limit(rate.to_owned(), JVM_THROTTLE_WINDOW, ty, part);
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
        if let Some(rate) = settings.number(ty.name(), "ratelimit") {
            let was_sampled = std::mem::take(&mut self.throttled);
            self.limit(format!("{rate}/s"), PROFILER_THROTTLE_WINDOW, ty, part);
            self.is_fair_sample &= !self.throttled;
            self.throttled |= was_sampled;
        }
    }

    /// A throttle drops nothing until one of its windows is full. Ours do not line up with its own, so half is enough.
    fn limit(&mut self, rate: String, window: i128, ty: &Type, part: &Part<'_>) {
        let allowed = events_per_nanosecond(&rate).unwrap_or(0.0) * window as f64;
        let mut counts = HashMap::<i128, u64>::default();
        self.throttled = allowed == 0.0 && self.was_on;
        if 2.0 * self.count as f64 >= allowed {
            self.throttled |= part.unfiltered_events(|other| other.index() == ty.index()).any(|event| {
                let end = event.start_time().unix_nanos().unwrap_or(0) + event.duration().nanos().unwrap_or(0);
                let count = counts.entry(end / window).or_default();
                *count += 1;
                2.0 * *count as f64 >= allowed
            });
        }
        self.throttle = Some(rate);
    }

    fn raise_threshold(&mut self, to: Option<Threshold>) {
        if to.as_ref().is_some_and(|to| to.nanos > self.threshold.as_ref().map_or(0.0, |known| known.nanos)) {
            self.threshold = to;
        }
    }

    fn merge(&mut self, later: Self) {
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

/// From `300/s`.
fn events_per_nanosecond(rate: &str) -> Option<f64> {
    let (events, unit) = rate.split_once('/')?;
    Some(events.trim().parse::<f64>().ok()? / format!("1 {unit}").parse::<Quantity>().ok()?.value)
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
    /// Whether our recorder wrote any of it.
    pub(crate) is_of_our_recorder: bool,
}

impl Coverage {
    fn lose(&mut self, source: Source, samples: u64) {
        if let Some(recorded) = self.types.get_mut(source.event()) {
            recorded.lost = recorded.lost.saturating_add(samples);
        }
    }

    /// Datadog's wall sampler picks only a few threads in each round. Its epochs are stretches of like rounds.
    fn count_skipped_threads(&mut self, part: &Part<'_>) {
        let Some(period) = Source::DatadogWall.period(part.settings(), false, 0) else { return };
        for epoch in part.unfiltered_events(|ty| ty.name() == DATADOG_WALL_ROUNDS) {
            let number = |field| epoch.get(field).and_then(|number| number.as_u64()).unwrap_or(0);
            let skipped = number("samplePoolSize").saturating_sub(number("numSuccessfulSamples"));
            let start = epoch.start_time().unix_nanos().unwrap_or(0);
            let span = part.window().clip(&(start..start + epoch.duration().nanos().unwrap_or(0)));
            let rounds = (span.end - span.start) / i128::from(period.nanos);
            self.lose(Source::DatadogWall, skipped.saturating_mul(rounds.try_into().unwrap_or(u64::MAX)));
        }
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
        let has_expired_chunks = part.unfiltered_events(|ty| ty.name() == EXPIRED_CHUNKS).next().is_some();
        let mut coverage =
            Coverage { types: types.collect(), dropped_bytes: None, has_expired_chunks, jvm_runs, is_of_our_recorder };
        for event in part.unfiltered_events(|ty| matches!(&*modern_name(ty), DATA_LOSS | LOST_SAMPLES)) {
            let number = |field| event.get(field).and_then(|number| number.as_u64()).unwrap_or(0);
            let time = event.start_time().unix_nanos().unwrap_or(0);
            if event.name() != LOST_SAMPLES {
                // It is written some time after the loss, so no time range can rule it out.
                coverage.dropped_bytes = Some(coverage.dropped_bytes.unwrap_or(0).saturating_add(number("amount")));
            } else if part.window().meets(&(time..time)) {
                coverage.lose(Source::CpuTime, number("lostSamples"));
            }
        }
        if part.run().writer == Writer::Datadog {
            coverage.count_skipped_threads(part);
        }
        Ok(coverage)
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
        total.is_of_our_recorder |= later.is_of_our_recorder;
    }

    fn finish(&self, total: Coverage, input: &Input) -> Coverage {
        total.warn_of_dropped_events(input);
        total
    }
}
