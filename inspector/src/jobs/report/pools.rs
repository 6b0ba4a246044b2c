//! What each group of threads is for, and whether it had a thread to spare.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::case::Case;
use super::finding::Finding;
use super::sighting::{Basis, Duty, Sighting};
use super::words::{against_usual, seconds};
use crate::ids::ById;
use crate::jvm::source::Kind;
use crate::jvm::stacks::ThreadId;
use crate::jvm::waits::Want;
use crate::model::accounts::{State, seconds_of};
use crate::model::doing::Doing;
use crate::model::process::Process;
use crate::model::ranked;
use crate::model::signal::Times;
use crate::model::vitals::Vital;

/// A pool is full if this share of its threads is seen at work, and no more than this one is seen idle.
const BUSY_SHARE: f64 = 0.8;
const IDLE_SHARE: f64 = 0.12;
/// Work fills a pool if it has this share of the pool's busy time.
const FILLING_SHARE: f64 = 0.4;
/// With this many of a runtime's threads held up on average, other tasks feel it.
const DELAYING_THREADS: f64 = 0.1;
/// What every finding of tasks that awaited is about.
pub(super) const ANY_TASK: &str = "[async runtime]";

#[derive(Debug, Default)]
pub(super) struct Pool {
    pub(super) name: Arc<str>,
    /// The mean number that were alive, or 0 if the recording does not tell.
    pub(super) threads: f64,
    pub(super) serves: bool,
    pub(super) runs_tasks: bool,
    pub(super) is_an_event_loop: bool,
    pub(super) is_virtual: bool,
    /// The seconds of running that one second of its CPU samples stands for. A JVM's sampler misses many.
    pub(super) running_factor: f64,
}

pub(super) struct Pools {
    pub(super) all: Vec<Pool>,
    positions: ById<ThreadId, usize>,
}

impl Pools {
    pub(super) fn new(Process { activities, code, accounts, dumped, facts, .. }: &Process) -> Self {
        let (mut all, mut by_name) = (Vec::<Pool>::new(), HashMap::default());
        let positions = activities.stacks.threads.values().map(|thread| {
            *by_name.entry(&*thread.pool).or_insert_with(|| {
                all.push(Pool { name: thread.pool.clone(), is_virtual: thread.is_virtual, ..Pool::default() });
                all.len() - 1
            })
        });
        let seen = activities.all().map(|(_, it, _)| (it.thread, it.stack, it.request.is_some()));
        for (thread, stack, has_a_route) in seen.chain(dumped.iter().map(|&(thread, stack)| (thread, stack, false))) {
            let pool = &mut all[positions[thread]];
            pool.serves |= code[stack].handles_a_request || has_a_route;
            pool.runs_tasks |= code[stack].is_a_pools_task;
            pool.is_an_event_loop |= code[stack].is_on_an_event_loop;
        }
        let mut sampled = vec![0.0; all.len()];
        for (_, it, is_in_periods) in activities.all().filter(|it| it.0 == Some(Kind::Cpu)) {
            sampled[positions[it.thread]] += seconds_of(it.amount.weight, is_in_periods);
        }
        let recorded = (facts.recorded.nanos() as f64 / 1e9).max(f64::MIN_POSITIVE);
        for (pool, sampled) in all.iter_mut().zip(sampled) {
            let account = accounts.iter().find(|account| account.group.as_deref() == Some(&pool.name));
            pool.threads = account.and_then(|account| account.mean_threads(recorded)).unwrap_or(0.0);
            let running = account.map_or(0.0, |account| account.seconds[&State::Running]);
            pool.running_factor = if sampled > 0.0 { (running / sampled).max(1.0) } else { 1.0 };
        }
        Self { all, positions }
    }

    pub(super) fn of(&self, thread: ThreadId) -> &Pool {
        &self.all[self.positions[thread]]
    }
}

/// A pool without a thread to spare, and what its threads did.
pub(super) struct FullPool<'c> {
    pub(super) pool: &'c Pool,
    pub(super) work: Vec<&'c Sighting>,
    /// The mean number of threads at work, and of those that slept or waited for others.
    pub(super) busy: f64,
    pub(super) waiting: f64,
}

impl FullPool<'_> {
    pub(super) fn title(&self) -> String {
        format!("The threads {} had no time to spare", self.pool.name)
    }
}

impl Case {
    pub(super) fn pool_of(&self, sighting: &Sighting) -> &str {
        &self.pools.of(sighting.thread).name
    }

    /// Whether it is a wait for work that the stack alone does not show to be one, as in a task that drains a queue.
    pub(super) fn awaits_work(&self, it: &Sighting) -> bool {
        it.doing == Doing::AwaitingResource && it.duty != Duty::Request && self.code[it.stack].want == Some(Want::Item)
    }

    /// Whether it keeps its thread from other work.
    pub(super) fn is_work(&self, it: &Sighting) -> bool {
        State::of(it.doing).is_some_and(State::is_busy) && !self.awaits_work(it)
    }

    /// All [work](Self::is_work) that passes `test`.
    pub(super) fn work(&self, test: impl Fn(&Sighting) -> bool) -> Vec<&Sighting> {
        self.all().iter().filter(|it| self.is_work(it) && test(it)).collect()
    }

    /// The seconds of a thread's time that it stands for in `times`.
    pub(super) fn seconds_in(&self, it: &Sighting, times: &Times) -> f64 {
        it.weight_in(times) * self.factor_of(it)
    }

    /// What makes up for the samples like it that were missed.
    pub(super) fn factor_of(&self, it: &Sighting) -> f64 {
        if it.doing == Doing::Running { self.pools.of(it.thread).running_factor } else { 1.0 }
    }

    /// The mean number of threads that these keep busy.
    pub(super) fn threads_in(&self, sightings: &[&Sighting], times: &Times) -> f64 {
        sightings.iter().map(|it| self.seconds_in(it, times)).sum::<f64>()
            / self.axis.recorded(times).max(f64::MIN_POSITIVE)
    }

    /// The busiest first.
    pub(super) fn full_pools(&self, when: Option<&Times>) -> Vec<FullPool<'_>> {
        let (times, mut by_pool) = (self.times(when), vec![[Vec::new(), Vec::new()]; self.pools.all.len()]);
        for it in self.all().iter().filter(|it| State::of(it.doing).is_some() && it.weight_in(&times) > 0.0) {
            by_pool[self.pools.positions[it.thread]][usize::from(self.is_work(it))].push(it);
        }
        let mut full = Vec::from_iter(self.pools.all.iter().zip(by_pool).filter_map(|(pool, [idle, work])| {
            let waits = work.iter().copied().filter(|it| State::of(it.doing) == Some(State::Waiting));
            let [busy, waiting] = [&work, &Vec::from_iter(waits)].map(|it| self.threads_in(it, &times));
            // A thinned wait weighs for many, which may have been at other times.
            let at_most = |it: &Sighting| {
                if when.is_some() && it.basis == Basis::Event { times.overlap(&it.span) } else { f64::MAX }
            };
            let idle =
                idle.iter().map(|it| it.weight_in(&times).min(at_most(it))).sum::<f64>() / self.axis.recorded(&times);
            // Threads that come and go with their tasks are always busy, and never lacking.
            let seen = BTreeSet::from_iter(work.iter().map(|it| self.stacks.threads[it.thread].id)).len() as f64;
            let is_fixed = pool.threads > 0.0 && seen <= 2.0 * pool.threads.max(busy).ceil();
            let is_full = busy >= BUSY_SHARE * pool.threads.max(1.0) && idle <= IDLE_SHARE * busy;
            (is_fixed && is_full).then_some(FullPool { pool, work, busy, waiting })
        }));
        full.sort_by(|a, b| b.busy.total_cmp(&a.busy));
        full
    }

    /// Whether work queues up behind a pool that is full. Nothing records that, so it is told from what the pool is for.
    pub(super) fn has_a_queue(
        &self,
        FullPool { pool, busy, waiting, .. }: &FullPool<'_>,
        when: Option<&Times>,
    ) -> bool {
        // One thread is busy whenever its job runs, and tasks that always wait may be loops that keep a pace.
        let takes_tasks = if when.is_some() { *busy >= 2.0 * BUSY_SHARE } else { 2.0 * waiting < *busy };
        self.is_a_service && (pool.serves || pool.is_an_event_loop || (pool.runs_tasks && takes_tasks))
    }

    /// While `sightings` hold up the threads of an async runtime, every task on them awaits for longer.
    pub(super) fn with_the_tasks_it_delays(&self, finding: Finding, sightings: &[&Sighting]) -> Finding {
        let polling = self.with_a_frame(sightings.iter().copied(), |frame| frame.polls_tasks());
        match self.threads_in(&polling, &self.times(finding.times.as_ref())) >= DELAYING_THREADS {
            true => self.with_the_wait_of_ready_tasks(finding).explaining("waiting", Some(ANY_TASK)),
            false => finding,
        }
    }

    fn with_the_wait_of_ready_tasks(&self, finding: Finding) -> Finding {
        let waits = self.vitals.get(&Vital::ReadyWaits);
        let [Some(during), usual] = self.means_of(waits, &self.times(finding.times.as_ref()), 1.0) else {
            return finding;
        };
        let usually = against_usual(usual, seconds);
        finding
            .saying(format!("A task that was ready waited {} for a thread on average{usually}.", seconds(during)))
            .with_figures(&[("ready_wait", during)])
    }

    /// Makes a finding a problem if `sightings` are most of what a full pool did.
    pub(super) fn with_the_pool_it_fills(&self, finding: Finding, sightings: &[&Sighting]) -> Finding {
        let times = self.times(finding.times.as_ref());
        let Some(&(pool, seconds)) =
            ranked(sightings.iter().map(|it| (self.pool_of(it), self.seconds_in(it, &times)))).first()
        else {
            return finding;
        };
        let is_filled = |full: &FullPool<'_>| {
            &*full.pool.name == pool
                && seconds >= FILLING_SHARE * full.busy * self.axis.recorded(&times)
                && self.has_a_queue(full, finding.times.as_ref())
        };
        match self.full_pools(finding.times.as_ref()).into_iter().find(is_filled) {
            Some(full) => finding.problem_if(true).explaining("starvation", Some(pool)).leading_to(full.title()),
            None => finding,
        }
    }
}
