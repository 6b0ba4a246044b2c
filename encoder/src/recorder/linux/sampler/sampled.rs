//! One thread as the sampler thread sees it: its timers, its name, and what its queue holds.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use jfrkit_format_spec::Thread;

use super::blocked;
use super::events::{self, Sample};
use super::handler::{Purpose, Slot};
use super::pace::Ledger;
use super::timer::{self, ThreadTimer};
use crate::recorder::OWN_THREADS;
use crate::recorder::clock::Clock;
use crate::recorder::platform::threads::{self, Tid};
use crate::recorder::session::Session;
use crate::recorder::span_mark::SpanMark;
use crate::writer::nanos;

pub(super) struct Sampled {
    pub(super) slot: Arc<Slot>,
    cpu_timer: Option<ThreadTimer>,
    wall_timer: Option<ThreadTimer>,
    /// With the start of the last entry that it was set for.
    entry_timer: Option<(ThreadTimer, i64)>,
    /// `None` until the timer is set.
    ledger: Option<Ledger>,
    /// CPU time from before the thread was found, or that an earlier timer owed. The next sample stands for that too.
    unsampled_nanos: u64,
    /// Samples that the recording does not yet say are lost.
    lost: u64,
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

impl Sampled {
    pub(super) fn new(tid: Tid) -> Self {
        Self {
            slot: Arc::new(Slot::new(tid)),
            cpu_timer: None,
            wall_timer: None,
            entry_timer: None,
            ledger: None,
            unsampled_nanos: 0,
            lost: 0,
            thread: Thread::new(threads::name_of(tid).unwrap_or_default(), tid.into()),
            naming: Naming::AtDiscovery,
        }
    }

    fn timer(&self, purpose: Purpose) -> io::Result<ThreadTimer> {
        ThreadTimer::new(self.slot.tid, self.slot.serial, purpose)
    }

    /// The first signal comes at a random part of the period. A thread that runs for less than a period is then
    /// sampled with a chance in proportion, where it would otherwise never be.
    fn first_expiry(&self, period: Duration) -> Duration {
        Duration::from_nanos(1 + RandomState::new().hash_one(self.slot.serial) % nanos(period) as u64)
    }

    /// The thread is at most `age` old.
    pub(super) fn start_timers(
        &mut self,
        period: Duration,
        wall_period: Option<Duration>,
        age: Duration,
    ) -> io::Result<()> {
        self.cpu_timer = Some(self.timer(Purpose::CpuTime)?);
        self.unsampled_nanos = nanos(timer::thread_cpu_time(self.slot.tid).unwrap_or_default().min(age)) as u64;
        self.arm(period);
        if let Some(period) = wall_period {
            let (timer, first) = (self.timer(Purpose::WallTime)?, self.first_expiry(period));
            self.wall_timer.insert(timer).arm(first, period);
        }
        Ok(())
    }

    pub(super) fn stop_timers(&mut self) {
        (self.cpu_timer, self.wall_timer, self.entry_timer) = (None, None, None);
    }

    pub(super) fn arm(&mut self, period: Duration) {
        self.slot.period_nanos.store(nanos(period) as u64, Ordering::Relaxed);
        let first = self.first_expiry(period);
        let Some(cpu_time) = timer::thread_cpu_time(self.slot.tid) else { return };
        self.cpu_timer.iter().for_each(|timer| timer.arm(first, period));
        let earlier = self.ledger.replace(Ledger::new(cpu_time + first, period));
        self.unsampled_nanos += earlier.map_or(0, |ledger| ledger.owed_at(cpu_time));
    }

    /// When the thread entered its span and its CPU time now, if that was at least `least_nanos` ago and it has not been
    /// signalled for it.
    pub(super) fn long_entry(&self, clock: &Clock, least_nanos: i64) -> Option<(i64, Duration)> {
        let entered_at = self.slot.committer.get()?.presence.entered_at()?;
        let is_new = self.entry_timer.as_ref().is_none_or(|(_, last)| *last != entered_at);
        let is_due = is_new && clock.span(clock.read() - entered_at) >= least_nanos;
        is_due.then(|| Some((entered_at, timer::thread_cpu_time(self.slot.tid)?)))?
    }

    /// Signals the thread if it has not run since [`long_entry`](Self::long_entry). One that makes many short calls would
    /// be in another by the time that the signal comes, which could then not be resumed. It gets CPU samples.
    pub(super) fn look_into_wait(&mut self, (entered_at, cpu_time): (i64, Duration)) {
        let Some(call) = blocked::call_of(self.slot.tid) else { return };
        // Without a timer, the entry gets the stack of its end.
        let Some(timer) = self.entry_timer.take().map(|it| it.0).or_else(|| self.timer(Purpose::LongEntry).ok()) else {
            return;
        };
        self.slot.interrupted.set(call);
        if timer::thread_cpu_time(self.slot.tid) == Some(cpu_time) {
            timer.arm(Duration::from_nanos(1), Duration::ZERO);
            self.entry_timer = Some((timer, entered_at));
        }
    }

    /// Gives the CPU time that it has put into the recording.
    pub(super) fn drain(&mut self, session: &Session, record: &mut Vec<u64>) -> u64 {
        let (mut is_named, mut recorded_nanos, mut lost) = (false, 0, self.slot.lost.swap(0, Ordering::Relaxed));
        while self.slot.queue.pop(record) {
            let [purpose, reading, weight, span, ref stack @ ..] = record[..] else { continue };
            if !std::mem::replace(&mut is_named, true) {
                self.improve_name(session);
            }
            let ticks = session.clock.ticks(reading as i64);
            let mut sample = Sample { thread: &self.thread, ticks, weight, span: SpanMark(span), stack };
            if Purpose::of(purpose as usize) == Purpose::CpuTime {
                self.ledger.iter_mut().for_each(|ledger| ledger.credit(weight));
                sample.weight = weight.saturating_add(std::mem::take(&mut self.unsampled_nanos));
                if sample.commit_cpu_time() { recorded_nanos += sample.weight } else { lost += 1 }
            } else if self.thread.name().starts_with(OWN_THREADS) {
                // A thread has its name only once it runs, which may be after it was found.
                self.wall_timer = None;
            } else if !sample.commit_wall_time() {
                lost += 1;
            }
        }
        session.lost_samples.fetch_add(lost, Ordering::Relaxed);
        self.lost += lost;
        if self.lost > 0 && events::commit_lost(&self.thread, session.clock.now(), self.lost) {
            self.lost = 0;
        }
        recorded_nanos
    }

    /// Whether the recording still has to be told of lost samples.
    pub(super) fn owes_a_report(&self) -> bool {
        self.lost > 0
    }

    fn improve_name(&mut self, session: &Session) {
        if self.naming == Naming::AsItCommits {
            return;
        }
        let id = self.thread.os_thread_id;
        if let Some(thread) = session.thread_with_id(id) {
            (self.thread, self.naming) = (thread, Naming::AsItCommits);
        } else if self.naming == Naming::AtDiscovery {
            self.naming = Naming::AtFirstSample;
            self.thread =
                threads::name_of(self.slot.tid).map_or_else(|| self.thread.clone(), |name| Thread::new(name, id));
        }
    }
}
