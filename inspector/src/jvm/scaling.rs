//! How many events a recorded one stands for, where its writer left some out and counted them.
//!
//! | Left out | Counted in |
//! |---|---|
//! | Exceptions over a throttle | `jdk.ExceptionStatistics` |
//! | CPU samples that found no room | `jdk.CPUTimeSamplesLost` |
//! | Threads that Datadog's wall sampler passed over | `datadog.WallClockSamplingEpoch` |

use foldhash::HashMap;
use jfrkit_decoder::{Event, Type};

use super::names::thread_id;
use super::placed::Placed;
use super::run::is_of_our_recorder;
use super::source::Source;
use super::throttle::Throttle;
use super::throws;
use super::types::exact_span;
use super::types::{EventThread, modern_name};

const LOST_SAMPLES: &str = "jdk.CPUTimeSamplesLost";
const DATADOG_WALL_ROUNDS: &str = "datadog.WallClockSamplingEpoch";

/// For the events of one chunk.
#[derive(Default)]
pub(crate) struct Scaling {
    /// By the event's offset, unless it is 1. Those of exceptions are whole numbers.
    factors: HashMap<usize, f64>,
    /// The indexes of the types whose missing events are made up for.
    scaled: Vec<usize>,
    /// The samples in the time range that were due and not taken, by the index of their type.
    lost: HashMap<usize, u64>,
}

impl Scaling {
    pub(crate) fn of(part: &Placed<'_>) -> Self {
        let mut scaling = Self::default();
        let declared =
            |source: Source| part.chunk().schema().event_types().find(|ty| modern_name(ty) == source.event());
        if let Some(ty) = declared(Source::Exception) {
            scaling.add_exceptions(ty, part);
        }
        if let Some(ty) = declared(Source::CpuTime) {
            scaling.add_lost_samples(ty, part);
        }
        if let Some(ty) = declared(Source::DatadogWall) {
            scaling.add_skipped_threads(ty, part);
        }
        scaling
    }

    pub(crate) fn scales(&self, ty: &Type) -> bool {
        self.scaled.contains(&ty.index())
    }

    pub(crate) fn lost(&self, ty: &Type) -> u64 {
        self.lost.get(&ty.index()).copied().unwrap_or(0)
    }

    /// What a sample's time is to be multiplied by, or an exception's count.
    pub(crate) fn factor(&self, event: Event<'_>) -> f64 {
        self.factors.get(&event.offset()).copied().unwrap_or(1.0)
    }

    /// How often the event happened. A sample happened once, whatever time it stands for.
    pub(crate) fn occurrences(&self, event: Event<'_>) -> u64 {
        if event.name() == Source::Exception.event() { self.factor(event) as u64 } else { 1 }
    }

    /// The counter rises once for each event that would have been written. So the events between two readings share
    /// the rise, and those outside the readings are like their neighbours.
    fn add_exceptions(&mut self, ty: &Type, part: &Placed<'_>) {
        if !Throttle::of_the_jvm(ty, part).is_some_and(|throttle| throttle.was_reached(ty, part)) {
            return;
        }
        let counter = part.unfiltered_events(|ty| modern_name(ty) == throws::COUNTER);
        let mut readings =
            Vec::from_iter(counter.filter_map(|it| Some((it.start_ticks(), it.get("throwables")?.as_u64()?))));
        readings.sort_unstable();
        let Some(last_interval) = readings.len().checked_sub(2) else { return };
        let mut events = Vec::from_iter(events_of(ty, part).map(|event| (event.start_ticks(), event.offset())));
        events.sort_unstable();
        let before = |ticks: i64| events.partition_point(|event| event.0 <= ticks);
        let factors = Vec::from_iter(readings.windows(2).map(|pair| {
            let (rise, kept) = (pair[1].1.saturating_sub(pair[0].1), before(pair[1].0) - before(pair[0].0));
            if kept == 0 { 1.0 } else { (rise as f64 / kept as f64).max(1.0) }
        }));
        let mut rounded_off = 0.0;
        for &(ticks, offset) in &events {
            let interval = readings.partition_point(|reading| reading.0 < ticks).saturating_sub(1).min(last_interval);
            let due = factors[interval] + rounded_off;
            let whole = due.round().max(1.0);
            rounded_off = due - whole;
            self.factors.extend((whole > 1.0).then_some((offset, whole)));
        }
        self.scaled.push(ty.index());
    }

    /// A thread's samples stand for those that it lost. A carrier has none of its own, so all others stand for those.
    fn add_lost_samples(&mut self, ty: &Type, part: &Placed<'_>) {
        let mut thread_of = EventThread::new();
        let mut thread = |event: &Event<'_>| thread_of.get(event).as_ref().map(thread_id);
        let is_in_range = |event: &Event<'_>| part.window().meets(&exact_span(*event));
        let mut lost = HashMap::<_, u64>::default();
        for event in part.unfiltered_events(|ty| ty.name() == LOST_SAMPLES).filter(is_in_range) {
            let sum = lost.entry(thread(&event)).or_default();
            *sum = sum.saturating_add(number(&event, "lostSamples"));
        }
        let all_lost = lost.values().copied().fold(0, u64::saturating_add);
        self.lost.insert(ty.index(), all_lost);
        // Our recorder gives the time of lost samples to a thread of its own.
        if all_lost == 0 || is_of_our_recorder(part.chunk().schema()) {
            return;
        }
        let mut taken = HashMap::<_, Vec<usize>>::default();
        events_of(ty, part).filter(is_in_range).for_each(|it| taken.entry(thread(&it)).or_default().push(it.offset()));
        let all_taken = taken.values().map(Vec::len).sum::<usize>() as f64;
        let of_others = lost.iter().filter(|(thread, _)| !taken.contains_key(*thread)).map(|(_, &count)| count);
        let shared = of_others.fold(0, u64::saturating_add) as f64 / all_taken;
        for (thread, offsets) in &taken {
            let factor = 1.0 + shared + lost.get(thread).map_or(0.0, |&own| own as f64 / offsets.len() as f64);
            self.factors.extend(offsets.iter().map(|&offset| (offset, factor)));
        }
        self.scaled.extend((!taken.is_empty()).then_some(ty.index()));
    }

    /// The sampler draws a few of the threads in each round. An epoch is a stretch of like rounds.
    fn add_skipped_threads(&mut self, ty: &Type, part: &Placed<'_>) {
        let Some(period) = Source::DatadogWall.period(part.settings(), false, 0) else { return };
        let (mut epochs, mut lost) = (Vec::new(), 0_u64);
        for epoch in part.unfiltered_events(|ty| ty.name() == DATADOG_WALL_ROUNDS) {
            let (threads, sampled) = (number(&epoch, "samplePoolSize"), number(&epoch, "numSuccessfulSamples"));
            let inside = part.window().clip(&exact_span(epoch));
            let rounds = u64::try_from((inside.end - inside.start) / i128::from(period.nanos)).unwrap_or(u64::MAX);
            lost = lost.saturating_add(threads.saturating_sub(sampled).saturating_mul(rounds));
            epochs.extend((sampled > 0).then(|| (epoch.start_ticks(), threads.max(sampled) as f64 / sampled as f64)));
        }
        self.lost.insert(ty.index(), lost);
        if lost == 0 || epochs.is_empty() {
            return;
        }
        epochs.sort_by_key(|epoch| epoch.0);
        // An epoch is written when it ends, so the samples after the last one are like those in it.
        let factor = |ticks| epochs[epochs.partition_point(|epoch| epoch.0 <= ticks).saturating_sub(1)].1;
        self.factors.extend(events_of(ty, part).map(|sample| (sample.offset(), factor(sample.start_ticks()))));
        self.scaled.push(ty.index());
    }
}

fn events_of<'p>(ty: &Type, part: &'p Placed<'_>) -> Box<dyn Iterator<Item = Event<'p>> + 'p> {
    part.unfiltered_events(|other| other.index() == ty.index())
}

fn number(event: &Event<'_>, field: &str) -> u64 {
    event.get(field).and_then(|number| number.as_u64()).unwrap_or(0)
}
