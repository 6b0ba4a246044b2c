//! The writer thread: it drains the threads' blocks, flushes, rotates, and runs the periodic hooks.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use super::events::ActiveRecording;
use super::open_chunk::OpenChunk;
use super::periodic::{Hook, Schedule};
use super::producer::IS_WRITER_THREAD;
use super::session::Session;
use super::settings::Period;
use super::store::{Snapshot, Store};

/// The longest sleep, which bounds how far the clock strays and how late a new library is seen.
const TICK: Duration = Duration::from_millis(100);
/// The shortest time between two flushes, or two rotations by age.
const MIN_INTERVAL: Duration = Duration::from_millis(1);
/// A flush writes the open chunk anew. Past this size it ends the chunk, which bounds what is written twice.
const MAX_REWRITTEN: usize = 256 << 10;

pub(super) enum Request {
    /// There is much to drain.
    Wake,
    Flush(Sender<()>),
    /// Ends the chunk.
    Snapshot(Sender<Snapshot>),
    Stop,
}

pub(super) struct Start {
    pub(super) session: Arc<Session>,
    pub(super) store: Store,
    pub(super) hooks: Vec<Hook>,
    pub(super) description: ActiveRecording,
    pub(super) ticks: i64,
}

struct Drain {
    session: Arc<Session>,
    store: Store,
    schedule: Schedule,
    description: ActiveRecording,
    chunk: OpenChunk,
    flushed_at: Instant,
    /// The bytes of the open chunk's events that are on disk.
    flushed_size: usize,
}

/// Even if this thread panics, no commit may wait for it for ever.
impl Drop for Drain {
    fn drop(&mut self) {
        self.session.backlog.end();
    }
}

pub(super) fn run(Start { session, store, hooks, description, ticks }: Start, requests: Receiver<Request>) -> Snapshot {
    IS_WRITER_THREAD.set(true);
    let (schedule, chunk) = (Schedule::new(hooks, &session), OpenChunk::new(session.clone(), ticks));
    let mut drain = Drain { session, store, schedule, description, chunk, flushed_at: Instant::now(), flushed_size: 0 };
    drain.begin_chunk(ticks);
    loop {
        drain.tick();
        // A reply fails only if its caller has given up waiting.
        match requests.recv_timeout(drain.time_to_sleep()) {
            Ok(Request::Flush(reply)) => {
                drain.flush();
                let _ = reply.send(());
            }
            Ok(Request::Snapshot(reply)) => {
                drain.rotate();
                let _ = reply.send(drain.store.snapshot());
            }
            Ok(Request::Stop) => {
                drain.seal();
                return drain.store.snapshot();
            }
            Ok(Request::Wake) => drain.session.waking.store(false, Ordering::Relaxed),
            Err(_) => {}
        }
    }
}

impl Drain {
    fn until_rotation(&self) -> Duration {
        self.session.options.chunk_age().max(MIN_INTERVAL).saturating_sub(self.chunk.started.elapsed())
    }

    fn until_flush(&self) -> Duration {
        self.session.options.flush_interval.max(MIN_INTERVAL).saturating_sub(self.flushed_at.elapsed())
    }

    fn time_to_sleep(&self) -> Duration {
        let until_hook = self.schedule.next_due().map_or(TICK, |due| due.saturating_duration_since(Instant::now()));
        TICK.min(until_hook).min(self.until_rotation()).min(self.until_flush())
    }

    fn tick(&mut self) {
        self.session.clock.calibrate();
        super::platform::notice_new_libraries();
        self.schedule.run_due(&self.session);
        let before = self.chunk.events.len();
        self.chunk.drain();
        // A chunk's own reports may pass a tiny limit; that alone is no reason to start another.
        let is_full = self.chunk.events.len() > before && self.chunk.size() >= self.session.options.chunk_size();
        if is_full || self.chunk.is_short_of_stacks() || self.until_rotation().is_zero() {
            self.rotate();
        } else if self.until_flush().is_zero() {
            self.flush();
        }
    }

    fn flush(&mut self) {
        self.flushed_at = Instant::now();
        self.chunk.drain();
        self.chunk.append_reports();
        if !self.store.is_on_disk() || self.chunk.events.len() == self.flushed_size {
            return;
        }
        if self.chunk.size() > MAX_REWRITTEN {
            return self.rotate();
        }
        self.save();
    }

    /// Gives the chunk's end so far.
    fn save(&mut self) -> i64 {
        let (envelope, end_ticks) = self.chunk.envelope();
        match self.store.save(&envelope.around(&self.chunk.events)) {
            Ok(()) => self.flushed_size = self.chunk.events.len(),
            Err(error) => self.session.fail(error),
        }
        end_ticks
    }

    fn rotate(&mut self) {
        let end_ticks = self.seal();
        self.chunk.restart(end_ticks);
        self.begin_chunk(end_ticks);
    }

    fn begin_chunk(&mut self, ticks: i64) {
        self.flushed_size = 0;
        self.chunk.append(&self.description, ticks);
        self.schedule.run_at(Period::BeginChunk, &self.session);
    }

    fn seal(&mut self) -> i64 {
        self.flushed_at = Instant::now();
        self.schedule.run_at(Period::EndChunk, &self.session);
        self.chunk.end_generation();
        self.chunk.append_reports();
        let end_ticks = self.save();
        // If that failed, an earlier flush stands. The next chunk may be luckier, and will say what is missing.
        self.session.count_dropped(0, self.chunk.events.len() - self.flushed_size);
        self.store.seal();
        self.store.expire(&self.session.options);
        end_ticks
    }
}
