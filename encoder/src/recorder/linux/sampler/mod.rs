//! The CPU-time sampler. Each thread has a timer on its own CPU clock, whose signal makes it walk its stack into a
//! queue. The sampler thread finds threads, keeps their timers, and commits what the queues hold.

mod events;
mod handler;
mod pace;
mod queue;
mod timer;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jfrkit_codegen::rules::spell_duration;
use jfrkit_format_spec::__private::Record;
use jfrkit_format_spec::Thread;

pub(in crate::recorder) use handler::forget_running_handlers;

use self::events::{CpuTimeSample, ExecutionSample};
use self::handler::{Publisher, Slot, Table};
use self::pace::{Ledger, Pace};
use self::timer::CpuTimer;
use super::modules::Modules;
use super::threads::{self, Tid};
use crate::error::{Error, Result};
use crate::recorder::session::Session;
use crate::recorder::{Sampling, atomics, spawn};
use crate::sync::unpoisoned;
use crate::writer::nanos;

/// How often new threads are looked for and the queues are emptied, if that is cheap.
const MIN_ROUND: Duration = Duration::from_millis(20);
/// With many threads, rounds are spaced out to take no more than 1/200 of a core, up to this.
const MAX_ROUND: Duration = Duration::from_millis(200);

pub(in crate::recorder) struct Sampler {
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Sampler {
    /// Every thread that exists has its timer when this returns.
    pub(in crate::recorder) fn start(session: Arc<Session>, sampling: Sampling) -> Result<Self> {
        let pace = Pace::new(sampling)?;
        handler::install()?;
        events::types().into_iter().try_for_each(|info| session.declare(info).map(drop))?;
        let mut rounds = Rounds {
            session: session.clone(),
            pace,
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
        let thread = spawn("jfrkit-sampler", move || rounds.run(&stopped))?;
        *unpoisoned(&session.sampler_thread) = Some(thread.thread().clone());
        Ok(Self { stop, thread: Some(thread) })
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            // A panic there has been printed, and has taken the timers with it.
            let _ = thread.join();
        }
    }
}

struct Sampled {
    slot: Arc<Slot>,
    timer: Option<CpuTimer>,
    /// `None` until the timer is set.
    ledger: Option<Ledger>,
    /// CPU time from before the thread was found, or that an earlier timer owed. The next sample stands for that too.
    unsampled_nanos: u64,
    thread: Arc<Thread>,
    naming: Naming,
}

/// A thread may name itself just after it is found, and the kernel keeps only the start of a name.
#[derive(PartialEq)]
enum Naming {
    AtDiscovery,
    AtFirstSample,
    AsItCommits,
}

struct Rounds {
    session: Arc<Session>,
    pace: Pace,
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
            self.threads.values_mut().for_each(|sampled| sampled.drain(&self.session, &mut self.record));
            self.publisher.collect();
        }
        self.threads.values_mut().for_each(|sampled| sampled.timer = None);
        drop(self.publisher);
        self.threads.values_mut().for_each(|sampled| sampled.drain(&self.session, &mut self.record));
    }

    fn announce(&self) -> Result<()> {
        let [by_cpu_time, by_count] =
            [CpuTimeSample::info(), ExecutionSample::info()].map(|info| self.session.declare(info));
        let mut catalogue = unpoisoned(&self.session.catalogue);
        catalogue.set(by_cpu_time?, "throttle", self.pace.throttle());
        catalogue.set(by_count?, "period", spell_duration(self.pace.period));
        Ok(())
    }

    fn adapt(&mut self) -> Result<()> {
        if !self.pace.adapt() {
            return Ok(());
        }
        for sampled in self.threads.values_mut() {
            sampled.drain(&self.session, &mut self.record);
            sampled.arm(self.pace.period);
        }
        self.announce()
    }

    /// Follows the threads and libraries that have come and gone.
    fn scan(&mut self) -> Result<()> {
        let tids = threads::list().map_err(|error| Error::io("list the threads in /proc/self/task", error))?;
        let since_last_scan = self.last_scan.replace(Instant::now()).map_or(Duration::ZERO, |last| last.elapsed());
        let has_exited =
            |tid: &Tid, _: &mut Sampled| tids.binary_search(tid).is_err() && timer::thread_cpu_time(*tid).is_none();
        let exited: Vec<_> = self.threads.extract_if(.., has_exited).collect();
        let new: Vec<_> = tids.iter().copied().filter(|tid| !self.threads.contains_key(tid)).collect();
        self.threads.extend(new.iter().map(|&tid| (tid, Sampled::new(tid))));

        let modules = Modules::current();
        if !exited.is_empty() || !new.is_empty() || modules.version != self.modules.version {
            let mut slots: Vec<_> = self.threads.values().map(|sampled| sampled.slot.clone()).collect();
            slots.sort_unstable_by_key(|slot| slot.serial);
            self.modules = modules.clone();
            self.publisher.publish(Table { clock: self.session.clock, modules, slots });
        }
        exited.into_iter().for_each(|(_, mut sampled)| sampled.drain(&self.session, &mut self.record));

        let mut outcome = Ok(());
        for (&tid, sampled) in self.threads.iter_mut().filter(|(tid, _)| new.binary_search(tid).is_ok()) {
            match CpuTimer::new(tid, sampled.slot.serial) {
                Ok(timer) => sampled.timer = Some(timer),
                // The thread has exited since it was listed.
                Err(error) if matches!(error.raw_os_error(), Some(libc::EINVAL | libc::ESRCH)) => {}
                Err(error) => outcome = Err(Error::io("make a CPU timer for a thread", error)),
            }
            sampled.unsampled_nanos =
                nanos(timer::thread_cpu_time(tid).unwrap_or_default().min(since_last_scan)) as u64;
            sampled.arm(self.pace.period);
        }
        outcome
    }
}

impl Sampled {
    fn new(tid: Tid) -> Self {
        let thread = Thread::new(threads::name_of(tid).unwrap_or_default(), tid.into());
        Self {
            slot: Arc::new(Slot::new(tid)),
            timer: None,
            ledger: None,
            unsampled_nanos: 0,
            thread,
            naming: Naming::AtDiscovery,
        }
    }

    /// The first signal comes at a random part of the period. A thread that runs for less than a period is then
    /// sampled with a chance in proportion, where it would otherwise never be.
    fn arm(&mut self, period: Duration) {
        let period_nanos = nanos(period) as u64;
        self.slot.period_nanos.store(period_nanos, Ordering::Relaxed);
        let first = Duration::from_nanos(1 + RandomState::new().hash_one(self.slot.serial) % period_nanos);
        let Some(cpu_time) = timer::thread_cpu_time(self.slot.tid) else { return };
        self.timer.iter().for_each(|timer| timer.arm(first, period));
        let earlier = self.ledger.replace(Ledger::new(cpu_time + first, period));
        self.unsampled_nanos += earlier.map_or(0, |ledger| ledger.owed_at(cpu_time));
    }

    fn drain(&mut self, session: &Session, record: &mut Vec<u64>) {
        let mut is_named = false;
        while self.slot.queue.pop(record) {
            let [reading, weight, ref stack @ ..] = record[..] else { continue };
            if !std::mem::replace(&mut is_named, true) {
                self.improve_name(session);
            }
            self.ledger.iter_mut().for_each(|ledger| ledger.credit(weight));
            let weight = weight.saturating_add(std::mem::take(&mut self.unsampled_nanos));
            events::commit_sample(&self.thread, session.clock.ticks(reading as i64), weight, stack);
        }
        match self.slot.lost.swap(0, Ordering::Relaxed) {
            0 => {}
            lost => events::commit_lost(&self.thread, session.clock.now(), lost),
        }
    }

    fn improve_name(&mut self, session: &Session) {
        if self.naming == Naming::AsItCommits {
            return;
        }
        let id = self.thread.os_thread_id;
        let committer = unpoisoned(&session.committers).iter().find(|it| it.thread.os_thread_id == id).cloned();
        if let Some(committer) = committer {
            (self.thread, self.naming) = (committer.thread.clone(), Naming::AsItCommits);
        } else if self.naming == Naming::AtDiscovery {
            self.naming = Naming::AtFirstSample;
            self.thread =
                threads::name_of(self.slot.tid).map_or_else(|| self.thread.clone(), |name| Thread::new(name, id));
        }
    }
}
