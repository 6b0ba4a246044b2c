//! The writer thread: it drains the threads' blocks, flushes, rotates, and runs the periodic hooks.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::commit::commit_without_stack_trace;
use super::dumps::{self, SignalDump};
use super::ending::Notices;
use super::events::{ActiveRecording, ExpiredChunks, Shutdown};
use super::open_chunk::OpenChunk;
use super::periodic::{Hook, Schedule};
use super::platform::HeapSampler;
use super::producer::IS_WRITER_THREAD;
use super::session::{Pools, Session};
use super::settings::Period;
use super::snapshot::Snapshot;
use super::store::{Store, size_of_parts};
use crate::chunk::Envelope;
use crate::sync::unpoisoned;

/// The longest sleep, which bounds how far the clock strays and how late a new library is seen.
const TICK: Duration = Duration::from_millis(100);
/// The shortest time between two flushes, or two rotations by age.
const MIN_INTERVAL: Duration = Duration::from_millis(1);
/// A flush writes the open chunk anew. Past this size it ends the chunk, which bounds what is written twice.
const MAX_REWRITTEN: usize = 256 << 10;
/// More than an [`ExpiredChunks`] takes.
const EXPIRY_REPORT_BYTES: u64 = 32;

pub(super) enum Request {
    /// There is much to drain.
    Wake,
    Flush(Sender<()>),
    /// A flush that never ends the chunk, and so waits for no commit and runs no hook.
    Save(Sender<()>),
    /// Ends the chunk.
    Snapshot(Sender<Snapshot>),
    NoteAbort,
    Stop,
}

pub(super) struct Start {
    pub(super) session: Arc<Session>,
    pub(super) pools: Arc<[Pools; 2]>,
    pub(super) store: Arc<Mutex<Store>>,
    pub(super) notices: Option<Notices>,
    pub(super) heap: Option<HeapSampler>,
    pub(super) signal: Option<SignalDump>,
    pub(super) hooks: Vec<Hook>,
    pub(super) description: ActiveRecording,
    pub(super) ticks: i64,
}

struct Drain {
    session: Arc<Session>,
    /// Never locked across a hook or a wait, so that the keeper can have it when this thread is stuck.
    store: Arc<Mutex<Store>>,
    heap: Option<HeapSampler>,
    signal: Option<SignalDump>,
    /// The thread that writes a dump that no call waits for.
    dumping: Option<JoinHandle<()>>,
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
        self.session.end();
    }
}

pub(super) fn run(start: Start, requests: Receiver<Request>) {
    let Start { session, pools, store, notices, heap, signal, hooks, description, ticks } = start;
    IS_WRITER_THREAD.set(true);
    let (schedule, chunk) = (Schedule::new(hooks, &session), OpenChunk::new(session.clone(), pools, ticks));
    let (flushed_at, flushed_size) = (Instant::now(), 0);
    let mut drain =
        Drain { session, store, heap, signal, dumping: None, schedule, description, chunk, flushed_at, flushed_size };
    drain.begin_chunk(ticks);
    loop {
        drain.tick();
        notices.into_iter().for_each(Notices::renew);
        // A reply fails only if its caller has given up waiting.
        match requests.recv_timeout(drain.time_to_sleep()) {
            Ok(Request::Flush(reply)) => {
                drain.flush();
                let _ = reply.send(());
            }
            Ok(Request::Save(reply)) => {
                if drain.catch_up() {
                    drain.save();
                }
                let _ = reply.send(());
            }
            Ok(Request::Snapshot(reply)) => {
                let _ = reply.send(drain.snapshot());
            }
            Ok(Request::NoteAbort) => commit_without_stack_trace(&Shutdown::ABORT),
            Ok(Request::Stop) => return drain.stop(),
            Ok(Request::Wake) => drain.session.waking.store(false, Ordering::Relaxed),
            Err(_) => {}
        }
    }
}

impl Drain {
    fn store(&self) -> MutexGuard<'_, Store> {
        unpoisoned(&self.store)
    }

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
        self.heap.iter_mut().for_each(HeapSampler::commit_samples);
        self.dump_if_asked();
        let before = self.chunk.events.len();
        self.chunk.drain();
        // A chunk's own reports may pass a tiny limit; that alone is no reason to start another.
        let is_full = self.chunk.events.len() > before && self.chunk.size() >= self.session.options.chunk_size();
        if is_full || self.chunk.is_short_of_stacks() || self.until_rotation().is_zero() {
            self.rotate(false);
        } else if self.until_flush().is_zero() {
            self.flush();
        }
    }

    /// Takes in all that has been committed. Gives whether the disk lacks any of it.
    fn catch_up(&mut self) -> bool {
        self.flushed_at = Instant::now();
        self.heap.iter_mut().for_each(HeapSampler::commit_samples);
        self.chunk.drain();
        self.chunk.append_reports();
        self.store().is_on_disk() && self.chunk.events.len() > self.flushed_size
    }

    fn flush(&mut self) {
        if !self.catch_up() {
            return;
        }
        if self.chunk.size() > MAX_REWRITTEN {
            return self.rotate(false);
        }
        self.save();
        // The save failed. Ending the chunk writes a report of the loss, in case the process dies next.
        if self.chunk.events.len() > self.flushed_size {
            self.rotate(false);
        }
    }

    /// Room is made first, so that the chunk can say what has been dropped. Gives the chunk's end.
    fn make_room_and_save(&mut self) -> i64 {
        let (envelope, end_ticks) = self.chunk.envelope();
        let size = size_of_parts(&envelope.around(&self.chunk.events)) + EXPIRY_REPORT_BYTES;
        if self.store().make_room(size, &self.session) {
            self.chunk.append(&ExpiredChunks { total: self.session.expired_bytes.load(Ordering::Relaxed) }, end_ticks);
            return self.save();
        }
        self.save_in(&envelope);
        end_ticks
    }

    /// Gives the chunk's end so far.
    fn save(&mut self) -> i64 {
        let (envelope, end_ticks) = self.chunk.envelope();
        self.save_in(&envelope);
        end_ticks
    }

    fn save_in(&mut self, envelope: &Envelope) {
        let saved = self.store().save(&envelope.around(&self.chunk.events), &self.session);
        match saved {
            Ok(()) => {
                self.flushed_size = self.chunk.events.len();
                self.chunk.note_as_saved();
            }
            Err(error) => self.session.fail(error),
        }
    }

    fn snapshot(&mut self) -> Snapshot {
        self.rotate(true);
        self.store().snapshot()
    }

    fn dump_if_asked(&mut self) {
        if self.dumping.as_ref().is_some_and(|thread| !thread.is_finished()) {
            return;
        }
        let by_signal = || self.signal.as_ref()?.asked_for();
        if let Some(path) = dumps::owed_to_panics(&self.session, false).or_else(by_signal) {
            let snapshot = self.snapshot();
            self.dumping = super::spawn("dump", move || dumps::save(&snapshot, &path)).map_err(dumps::say).ok();
        }
    }

    fn stop(mut self) {
        // If the dumping thread panicked, that has been printed already.
        let _ = self.dumping.take().map(JoinHandle::join);
        self.seal(true);
        let snapshot = self.store().snapshot();
        dumps::owed_to_panics(&self.session, true).iter().for_each(|path| dumps::save(&snapshot, path));
    }

    fn rotate(&mut self, is_asked_for: bool) {
        let end_ticks = self.seal(is_asked_for);
        self.chunk.restart(end_ticks);
        self.begin_chunk(end_ticks);
    }

    fn begin_chunk(&mut self, ticks: i64) {
        self.flushed_size = 0;
        self.chunk.append(&self.description, ticks);
        self.schedule.run_at(Period::BeginChunk, &self.session);
    }

    /// `is_asked_for` says that the chunks are about to be read. The result is the end of the last.
    fn seal(&mut self, is_asked_for: bool) -> i64 {
        self.flushed_at = Instant::now();
        if is_asked_for {
            self.store().forget_removed(&self.session);
        }
        self.heap.iter_mut().for_each(|heap| heap.end_chunk(is_asked_for));
        self.schedule.run_at(Period::EndChunk, &self.session);
        self.chunk.end_generation();
        self.chunk.append_reports();
        let mut end_ticks = self.make_room_and_save();
        self.store().seal();
        // If that failed, an earlier flush stands. A chunk that only says what is missing is small enough for the reserve.
        if let lost @ 1.. = self.chunk.events.len() - self.flushed_size {
            self.session.count_dropped(0, lost);
            let envelope;
            (envelope, end_ticks) = self.chunk.become_a_report_of_loss(end_ticks);
            self.store().free_reserve();
            self.save_in(&envelope);
            self.store().seal();
        }
        end_ticks
    }
}
