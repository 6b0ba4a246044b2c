//! What some episodes cost the program's users.

use super::case::Case;
use super::sighting::{Duty, Sighting};
use crate::model::signal::Times;
use crate::model::vitals::Series;

/// A mean of fewer events is luck, unless each of several episodes has one.
const LEAST_EVENTS: f64 = 10.0;
const LEAST_SPIKES: usize = 3;
/// Latency moves by less than this factor from one moment to the next in a healthy service.
const SLOWER_FACTOR: f64 = 2.0;
/// A JVM without work uses less than this many CPUs, for its timers and the recorder.
const AT_REST_CPUS: f64 = 0.05;
/// An event is a spike if it takes this many seconds, and this many times what most take.
const SPIKE_SECONDS: f64 = 0.25;
const SPIKE_FACTOR: f64 = 20.0;
/// Requests that wait this many seconds at a time, on this many threads, are slow whatever is usual.
const SLOW_WAIT_SECONDS: f64 = 0.2;
const SLOW_THREADS: f64 = 1.0;

/// The mean seconds of the program's events of one type.
pub(super) struct Slowdown<'c> {
    pub(super) event: &'c str,
    pub(super) usual: f64,
    pub(super) during: f64,
}

/// Whether most of the weight of `sightings` is of this duty.
pub(super) fn is_mostly(duty: Duty, sightings: &[&Sighting]) -> bool {
    sightings.iter().map(|it| if it.duty == duty { it.weight } else { -it.weight }).sum::<f64>() > 0.0
}

pub(super) fn slows_requests(waits: &[&Sighting], mean_wait: Option<f64>, threads: f64) -> bool {
    is_mostly(Duty::Request, waits) && mean_wait >= Some(SLOW_WAIT_SECONDS) && threads >= SLOW_THREADS
}

impl Case {
    /// The mean of a series in `times` and elsewhere, each only if it rests on `least` values.
    pub(super) fn means_of(&self, series: &Series, times: &Times, least: f64) -> [Option<f64>; 2] {
        [true, false].map(|is_inside| {
            let bins = series.bins().filter(|bin| times.contains(self.axis.seconds(bin.time)) == is_inside);
            let (count, sum) = bins.fold((0.0, 0.0), |(count, sum), bin| (count + bin.count as f64, sum + bin.sum));
            (count >= least).then(|| sum / count)
        })
    }

    /// The type whose events slowed down most in some episodes, if any did.
    pub(super) fn slowdown(&self, when: Option<&Times>) -> Option<Slowdown<'_>> {
        let times = when?;
        let least = if times.spans().len() >= LEAST_SPIKES { LEAST_SPIKES as f64 } else { LEAST_EVENTS };
        let slowdowns = self.vitals.latencies().into_iter().filter_map(|(event, series)| {
            let [during, usual] = self.means_of(series, times, least);
            Some(Slowdown { event, usual: usual?, during: during? })
        });
        let slower = slowdowns.filter(|it| it.during > SLOWER_FACTOR * it.usual);
        slower.max_by(|a, b| (a.during - a.usual).total_cmp(&(b.during - b.usual)))
    }

    /// When the program's most frequent events took far longer than they mostly do, if that recurs.
    pub(super) fn spikes(&self) -> Option<Times> {
        let longest = self.axis.readings(self.vitals.latencies().first()?.1, |bin| bin.greatest);
        let mut sorted = Vec::from_iter(longest.iter().map(|it| it.1));
        sorted.sort_by(f64::total_cmp);
        let (least, started) =
            (SPIKE_SECONDS.max(SPIKE_FACTOR * sorted[sorted.len() / 2]), self.start_up.unwrap_or(0.0));
        let spikes =
            longest.iter().filter(|it| it.1 >= least && it.0 >= started).map(|&(time, seconds)| time..time + seconds);
        Times::of(spikes).filter(|times| times.spans().len() >= LEAST_SPIKES)
    }

    /// Whether the program times its own work, so that an episode without a [slowdown](Self::slowdown) did no harm.
    pub(super) fn times_itself(&self) -> bool {
        self.vitals.latencies().iter().any(|(_, series)| series.count() as f64 >= 2.0 * LEAST_EVENTS)
    }

    /// Whether a rise in what `sightings` use kept anyone waiting. A job in the background may use what is spare, and
    /// requests that come to a program at rest are load.
    pub(super) fn is_felt(&self, times: &Times, sightings: &[&Sighting]) -> bool {
        let inside = Vec::from_iter(sightings.iter().copied().filter(|it| it.weight_in(times) > 0.0));
        let was_at_rest = self.cpus_in_use().mean_outside(times).is_some_and(|cpus| cpus < AT_REST_CPUS);
        let is_harmful = match is_mostly(Duty::Request, &inside) {
            true => !was_at_rest,
            false => self.has_no_cpu_to_spare(Some(times)),
        };
        self.is_a_service && (is_harmful || self.slowdown(Some(times)).is_some())
    }
}
