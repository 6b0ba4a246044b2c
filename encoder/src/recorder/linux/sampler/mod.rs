//! The sampler. Each thread has a timer on its own CPU clock, and perhaps one on the wall clock, whose signal makes it
//! walk its stack into a queue. The sampler thread finds threads, keeps their timers, and commits what the queues hold.

mod blocked;
mod events;
mod handler;
mod pace;
mod sampled;
mod timer;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jfrkit_codegen::rules::spell_duration;
use jfrkit_format_spec::__private::Record;
use jfrkit_format_spec::Thread;

pub(super) use handler::forget_running_handlers;
pub(super) use timer::process_cpu_time;

use self::events::{CpuTimeSample, ExecutionSample, Sample, WallClockSample};
use self::handler::{Publisher, Table};
use self::pace::{Pace, Shortfall};
use self::sampled::Sampled;
use super::modules::Modules;
use super::threads::{self, Tid};
use crate::error::{Error, ErrorKind, Result};
use crate::recorder::events::LongEntry;
use crate::recorder::session::Session;
use crate::recorder::span_mark::SpanMark;
use crate::recorder::{Sampling, spawn};
use crate::sync::unpoisoned;
use crate::writer::nanos;

/// How often new threads are looked for and the queues are emptied, if that is cheap.
const MIN_ROUND: Duration = Duration::from_millis(20);
/// With many threads, rounds are spaced out to take no more than 1/200 of a core, up to this.
const MAX_ROUND: Duration = Duration::from_millis(200);
/// A thread in a long entry is signalled only if it does not run for this long.
const STILLNESS: Duration = Duration::from_millis(1);

pub(in crate::recorder) struct Sampler {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
    /// Its sender is dropped once the last sample is committed.
    finished: mpsc::Receiver<()>,
}

impl Sampler {
    /// Every thread that exists has its timer when this returns.
    pub(in crate::recorder) fn start(session: Arc<Session>, sampling: Sampling) -> Result<Self> {
        let pace = Pace::new(sampling)?;
        let wall_period = session.options.wall_period.map(pace::checked_period).transpose()?;
        if !threads::list().is_ok_and(|tids| tids.contains(&threads::current_tid())) {
            let cause = "cannot sample: /proc is missing, or is that of another PID namespace; mount this namespace's";
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        handler::install()?;
        events::types().into_iter().try_for_each(|info| session.declare(info).map(drop))?;
        let entries = session.settings_of(LongEntry::info());
        let mut rounds = Rounds {
            long_entry_nanos: entries
                .threshold
                .filter(|_| entries.enabled && entries.stack_trace == Some(true))
                .map(nanos),
            session: session.clone(),
            pace,
            wall_period,
            shortfall: Shortfall::new(),
            threads: BTreeMap::new(),
            modules: Modules::current(),
            publisher: Publisher::default(),
            last_scan: None,
            record: Vec::new(),
        };
        rounds.announce()?;
        rounds.scan()?;
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let (running, finished) = mpsc::channel();
        let thread = spawn("sampler", move || {
            rounds.run(&stopped);
            drop(running);
        })?;
        *unpoisoned(&session.sampler_thread) = Some(thread.thread().clone());
        Ok(Self { stop, thread: Some(thread), finished })
    }

    /// Stops sampling, and waits at most so long for the last samples.
    pub(in crate::recorder) fn finish(&self, patience: Duration) {
        self.stop.store(true, Ordering::Relaxed);
        self.thread.iter().for_each(|thread| thread.thread().unpark());
        let _ = self.finished.recv_timeout(patience);
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.finish(Duration::MAX);
        // A panic there has been printed, and has taken the timers with it.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Rounds {
    session: Arc<Session>,
    pace: Pace,
    wall_period: Option<Duration>,
    long_entry_nanos: Option<i64>,
    shortfall: Shortfall,
    /// Dropped before `publisher`, so that no new signals come while that waits.
    threads: BTreeMap<Tid, Sampled>,
    modules: Arc<Modules>,
    publisher: Publisher,
    last_scan: Option<Instant>,
    record: Vec<u64>,
}

impl Rounds {
    fn run(mut self, stop: &AtomicBool) {
        let mut cost = Duration::ZERO;
        loop {
            let resting = Instant::now();
            thread::park_timeout((cost * 200).clamp(MIN_ROUND, MAX_ROUND));
            if stop.load(Ordering::Relaxed) {
                break;
            }
            // A thread's first commit ends the wait early, and many threads may be starting.
            thread::sleep((cost * 20).min(MIN_ROUND).saturating_sub(resting.elapsed()));
            let before = timer::own_cpu_time();
            if let Err(error) = self.scan().and_then(|()| self.adapt()) {
                self.session.fail(error);
            }
            cost = timer::own_cpu_time().saturating_sub(before);
            self.watch_spans();
            self.drain();
            self.publisher.collect();
        }
        self.threads.values_mut().for_each(Sampled::stop_timers);
        self.publisher = Publisher::default();
        self.drain();
    }

    fn drain(&mut self) {
        let used = timer::process_cpu_time();
        for sampled in self.threads.values_mut() {
            self.shortfall.credit(sampled.drain(&self.session, &mut self.record));
        }
        // The CPU time that no sample accounts for is that of threads that ended unseen, or of lost samples.
        if let Some(weight) = self.shortfall.due(used, self.pace.period, self.threads.len()) {
            let (thread, ticks) = (Thread::new("[not sampled]", 0), self.session.clock.now());
            if (Sample { thread: &thread, ticks, weight, span: SpanMark(0), stack: &[] }).commit_cpu_time() {
                self.shortfall.credit(weight);
            }
        }
    }

    fn watch_spans(&mut self) {
        for committer in unpoisoned(&self.session.committers).iter().filter(|it| it.presence.has_had_spans()) {
            let sampled = Tid::try_from(committer.thread.os_thread_id).ok().and_then(|tid| self.threads.get(&tid));
            sampled.inspect(|sampled| _ = sampled.slot.committer.get_or_init(|| committer.clone()));
        }
        let (clock, Some(least)) = (self.session.clock, self.long_entry_nanos) else { return };
        let long = Vec::from_iter(self.threads.values_mut().filter_map(|it| Some((it.long_entry(clock, least)?, it))));
        if !long.is_empty() {
            thread::sleep(STILLNESS);
            long.into_iter().for_each(|(entry, sampled)| sampled.look_into_wait(entry));
        }
    }

    fn announce(&self) -> Result<()> {
        let [by_cpu_time, by_count] =
            [CpuTimeSample::info(), ExecutionSample::info()].map(|info| self.session.declare(info));
        let by_wall_time = self.wall_period.map(|_| self.session.declare(WallClockSample::info())).transpose()?;
        let mut catalogue = unpoisoned(&self.session.catalogue);
        if let Some((id, period)) = by_wall_time.zip(self.wall_period) {
            catalogue.set(id, "period", spell_duration(period));
        }
        catalogue.set(by_cpu_time?, "throttle", self.pace.throttle());
        catalogue.set(by_count?, "period", spell_duration(self.pace.period));
        Ok(())
    }

    fn adapt(&mut self) -> Result<()> {
        if !self.pace.adapt() {
            return Ok(());
        }
        for sampled in self.threads.values_mut() {
            self.shortfall.credit(sampled.drain(&self.session, &mut self.record));
            sampled.arm(self.pace.period);
        }
        self.announce()
    }

    /// Follows the threads and libraries that have come and gone.
    fn scan(&mut self) -> Result<()> {
        let tids = threads::list().map_err(|error| Error::io("list the threads in /proc/self/task", error))?;
        let since_last_scan = self.last_scan.replace(Instant::now()).map_or(Duration::ZERO, |last| last.elapsed());
        let has_exited = |tid: &Tid, sampled: &mut Sampled| {
            tids.binary_search(tid).is_err() && timer::thread_cpu_time(*tid).is_none() && !sampled.owes_a_report()
        };
        let exited: Vec<_> = self.threads.extract_if(.., has_exited).collect();
        let new: Vec<_> = tids.iter().copied().filter(|tid| !self.threads.contains_key(tid)).collect();
        self.threads.extend(new.iter().map(|&tid| (tid, Sampled::new(tid))));

        let modules = Modules::current();
        if !exited.is_empty() || !new.is_empty() || modules.version != self.modules.version {
            let mut slots: Vec<_> = self.threads.values().map(|sampled| sampled.slot.clone()).collect();
            slots.sort_unstable_by_key(|slot| slot.serial);
            self.modules = modules.clone();
            let wall_period_nanos = nanos(self.wall_period.unwrap_or_default()) as u64;
            let (clock, long_entry_nanos) = (self.session.clock, self.long_entry_nanos);
            self.publisher.publish(Table { clock, modules, wall_period_nanos, long_entry_nanos, slots });
        }
        for (_, mut sampled) in exited {
            self.shortfall.credit(sampled.drain(&self.session, &mut self.record));
        }

        let mut outcome = Ok(());
        for (_, sampled) in self.threads.iter_mut().filter(|(tid, _)| new.binary_search(tid).is_ok()) {
            match sampled.start_timers(self.pace.period, self.wall_period, since_last_scan) {
                // The thread has exited since it was listed.
                Err(error) if matches!(error.raw_os_error(), Some(libc::EINVAL | libc::ESRCH)) => {}
                started => {
                    outcome = outcome.and(started.map_err(|error| Error::io("make a timer for a thread", error)))
                }
            }
        }
        outcome
    }
}
