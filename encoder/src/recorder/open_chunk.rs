//! The chunk that the writer thread is filling.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use foldhash::HashSet;
use jfrkit_format_spec::__private::Record;
use jfrkit_format_spec::{Event, StackTrace, ThreadState};

use super::backlog::Pending;
use super::events::{ActiveSetting, DataLoss};
use super::producer::NoPools;
use super::session::{Pools, RUNNABLE_KEY, Session};
use super::symbols::Symbols;
use crate::chunk::record::{self, Prefix};
use crate::chunk::{Constants, Envelope, Span};
use crate::sync::unpoisoned;

pub(super) struct OpenChunk {
    session: Arc<Session>,
    pools: Arc<[Pools; 2]>,
    generation: u64,
    start_ticks: i64,
    pub(super) started: Instant,
    pub(super) events: Vec<u8>,
    /// Threads and stack traces, and the keys of those that are there already.
    constants: Constants,
    defined: HashSet<u64>,
    /// Blocks that may still have events, oldest first.
    pending: Vec<Pending>,
    /// As far as the open chunk says, and as far as the chunks that were saved do.
    reported_loss: u64,
    saved_loss: u64,
    symbols: Symbols,
}

impl OpenChunk {
    pub(super) fn new(session: Arc<Session>, pools: Arc<[Pools; 2]>, start_ticks: i64) -> Self {
        Self {
            pools,
            generation: session.generations.current(),
            start_ticks,
            started: Instant::now(),
            events: Vec::new(),
            constants: Constants::new(session.keys.clone(), session.origin),
            defined: HashSet::default(),
            pending: Vec::new(),
            reported_loss: 0,
            saved_loss: 0,
            symbols: Symbols::default(),
            session,
        }
    }

    fn pools(&self) -> &Pools {
        &self.pools[self.generation as usize % 2]
    }

    pub(super) fn size(&self) -> usize {
        self.events.len() + self.constants.size() + unpoisoned(&self.pools().constants).size()
    }

    pub(super) fn is_short_of_stacks(&self) -> bool {
        self.pools().stacks.is_half_full()
    }

    /// Takes in what the threads have published for this generation or an earlier one.
    pub(super) fn drain(&mut self) {
        let backlog = &self.session.backlog;
        backlog.take_incoming(&mut self.pending);
        self.pending.retain_mut(|block| {
            if block.generation > self.generation {
                return true;
            }
            let events = block.reader.take();
            if !events.is_empty() && self.defined.insert(block.committer.key) {
                self.constants.define(block.committer.key, &*block.committer.thread);
            }
            self.events.extend_from_slice(events);
            block.reader.reclaim().map(|storage| backlog.recycle(storage)).is_none()
        });
        backlog.announce_room();
        // A thread that has exited, and whose blocks are all reclaimed.
        unpoisoned(&self.session.committers).retain(|committer| Arc::strong_count(committer) > 1);
    }

    /// Afterwards the chunk has every event that refers to this generation's pools.
    pub(super) fn end_generation(&mut self) {
        self.session.end_generation();
        self.drain();
    }

    /// Adds an event of the recorder's own, which has no thread, stack trace or pooled field.
    pub(super) fn append<E: Event>(&mut self, event: &E, start: i64) {
        let (Ok(type_id), Some(capacity)) = (self.session.declare(E::info()), record::capacity(event)) else { return };
        let (at, prefix) = (self.events.len(), Prefix { type_id, start, duration: 0, thread: 0, stack_trace: 0 });
        self.events.resize(at + capacity, 0);
        let size = record::encode(&mut self.events[at..], prefix, event, &mut NoPools(&self.session.cut_values));
        self.events.truncate(at + size);
    }

    /// Adds the losses and settings that are new.
    pub(super) fn append_reports(&mut self) {
        let (now, total) = (self.session.clock.now(), self.session.dropped_bytes.load(Ordering::Relaxed));
        if total > self.reported_loss {
            self.append(&DataLoss { amount: total - self.reported_loss, total }, now);
            self.reported_loss = total;
        }
        let mut catalogue = unpoisoned(&self.session.catalogue);
        let unwritten = catalogue
            .settings
            .iter_mut()
            .filter_map(|it| (!std::mem::replace(&mut it.written, true)).then(|| it.clone()));
        let unwritten: Vec<_> = unwritten.collect();
        drop(catalogue);
        for setting in unwritten {
            self.append(&ActiveSetting { id: setting.type_id as i64, name: setting.name, value: &setting.value }, now);
        }
    }

    /// Replaces the events, which could not be saved, with a `jdk.DataLoss`. The result is as that of
    /// [`envelope`](Self::envelope).
    pub(super) fn become_a_report_of_loss(&mut self, start_ticks: i64) -> (Envelope, i64) {
        let total = self.session.dropped_bytes.load(Ordering::Relaxed);
        self.reported_loss = total;
        self.events.clear();
        self.append(&DataLoss { amount: total - self.saved_loss, total }, start_ticks);
        let type_id = self.session.declare(<DataLoss as Record>::info()).ok();
        let span = Span { origin: self.session.origin, start_ticks, end_ticks: start_ticks + 1 };
        (
            Envelope::new(span, self.events.len(), &unpoisoned(&self.session.catalogue).types, type_id, &[]),
            span.end_ticks,
        )
    }

    pub(super) fn note_as_saved(&mut self) {
        self.saved_loss = self.reported_loss;
    }

    /// What makes the events so far a complete chunk, and when that ends. An event's constants and type are in place
    /// before it is published, so this finds those of every event that has been drained.
    pub(super) fn envelope(&mut self) -> (Envelope, i64) {
        let (session, pools) = (&*self.session, &self.pools[self.generation as usize % 2]);
        // A chunk must start later than the one before.
        let end_ticks = session.clock.now().max(self.start_ticks + 1);
        self.symbols.refresh();
        pools.stacks.for_each(|key, stack| {
            if self.defined.insert(key) {
                self.constants.define(key, &self.symbols.resolve(stack));
            }
        });
        if self.defined.insert(session.overflow_stack) {
            let mut unknown = StackTrace::default();
            unknown.truncated = true;
            self.constants.define(session.overflow_stack, &unknown);
        }
        if self.defined.insert(RUNNABLE_KEY) {
            self.constants.define(RUNNABLE_KEY, &*ThreadState::new("STATE_RUNNABLE"));
        }
        let span = Span { origin: session.origin, start_ticks: self.start_ticks, end_ticks };
        let catalogue = unpoisoned(&session.catalogue);
        let event_types = catalogue.settings.iter().map(|setting| setting.type_id);
        let constants = [&self.constants, &*unpoisoned(&pools.constants)];
        (Envelope::new(span, self.events.len(), &catalogue.types, event_types, &constants), end_ticks)
    }

    /// Becomes the next chunk, after [`end_generation`](Self::end_generation).
    pub(super) fn restart(&mut self, start_ticks: i64) {
        let pools = self.pools();
        pools.stacks.clear();
        unpoisoned(&pools.constants).clear();
        unpoisoned(&self.session.catalogue).settings.iter_mut().for_each(|setting| setting.written = false);
        self.reported_loss = self.saved_loss;
        self.events.clear();
        self.constants.clear_keeping_keys();
        self.defined.clear();
        (self.generation, self.start_ticks, self.started) = (self.generation + 1, start_ticks, Instant::now());
    }
}
