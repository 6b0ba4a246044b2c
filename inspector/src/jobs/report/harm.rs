//! What a window cost the program's users.

use super::case::{Case, groups};
use super::sighting::Sighting;
use crate::model::doing::Doing;
use crate::model::signal::Span;

/// A mean of fewer events is luck.
const LEAST_EVENTS: f64 = 10.0;
/// Latency moves by less than this factor from one moment to the next in a healthy service.
const SLOWER_FACTOR: f64 = 2.0;
/// A pool is full if it has less than this fraction of the idle threads that it has otherwise.
const FULL_POOL_IDLENESS: f64 = 0.15;
/// A pool with fewer idle threads than this, on average, is full at other times too.
const LEAST_IDLE_THREADS: f64 = 0.5;
/// A JVM without work uses less than this many CPUs, for its timers and the recorder.
const AT_REST_CPUS: f64 = 0.05;

/// The mean seconds of the program's events of one type.
pub(super) struct Slowdown<'c> {
    pub(super) event: &'c str,
    pub(super) usual: f64,
    pub(super) during: f64,
}

impl Case {
    /// The type whose events slowed down most in `window`, if any did.
    pub(super) fn slowdown(&self, window: Option<&Span>) -> Option<Slowdown<'_>> {
        let window = window?;
        let slowdowns = self.vitals.latencies().into_iter().filter_map(|(event, series)| {
            let mean = |is_inside: bool| {
                let bins = series.bins().filter(|bin| window.contains(&self.axis.seconds(bin.time)) == is_inside);
                let (count, sum) = bins.fold((0.0, 0.0), |(count, sum), bin| (count + bin.count as f64, sum + bin.sum));
                (count >= LEAST_EVENTS).then(|| sum / count)
            };
            Some(Slowdown { event, usual: mean(false)?, during: mean(true)? })
        });
        let slower = slowdowns.filter(|it| it.during > SLOWER_FACTOR * it.usual);
        slower.max_by(|a, b| (a.during - a.usual).total_cmp(&(b.during - b.usual)))
    }

    /// Whether the program times its own work, so that a window without a [slowdown](Self::slowdown) did no harm.
    pub(super) fn times_itself(&self) -> bool {
        self.vitals.latencies().iter().any(|(_, series)| series.count() as f64 >= 2.0 * LEAST_EVENTS)
    }

    /// Whether `activities` are requests that came to a program at rest, which is load and no fault.
    pub(super) fn wakes_it_up(&self, window: &Span, activities: &[&Sighting]) -> bool {
        let for_requests = |it: &&&Sighting| self.code[it.stack].handles_a_request;
        let weight = |it: &&Sighting| it.weight * it.share_in(window);
        self.cpus_in_use().mean_outside(window).is_some_and(|cpus| cpus < AT_REST_CPUS)
            && 2.0 * activities.iter().filter(for_requests).map(weight).sum::<f64>()
                > activities.iter().map(weight).sum()
    }

    /// The pools, by the name of their threads, that have idle threads except in `window`.
    pub(super) fn full_pools(&self, window: &Span) -> Vec<&str> {
        let idle = Vec::from_iter(self.of(Doing::Idle).iter().filter(|it| self.code[it.stack].awaits_a_task));
        let pools = groups(&idle, |it| self.pool_of(it));
        // A wait that the end of the recording cut off is missing, so a pool that has had no task since looks full.
        let is_full = |idle: &&Vec<_>| {
            let (threads, name) = (self.rate(idle), self.pool_of(idle[0]));
            let is_at_work = self
                .all()
                .iter()
                .any(|it| it.doing != Doing::Idle && it.share_in(window) > 0.0 && self.pool_of(it) == name);
            let levels = threads.mean_in(window).zip(threads.mean_outside(window));
            is_at_work
                && levels
                    .is_some_and(|(during, usual)| usual >= LEAST_IDLE_THREADS && during < FULL_POOL_IDLENESS * usual)
        };
        pools.iter().filter(is_full).map(|idle| self.pool_of(idle[0])).collect()
    }

    pub(super) fn pool_of(&self, activity: &Sighting) -> &str {
        &self.stacks.threads[activity.thread].pool
    }
}
