//! A thread's way into the recording.

use std::any::Any;
use std::borrow::Borrow;
use std::cell::{Cell, RefCell};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use jfrkit_format_spec::__private::{MAX_RECORD_SIZE, Pools, TypeInfo};
use jfrkit_format_spec::Event;

use super::backlog::{FIRST_BLOCK, FULL_BLOCK};
use super::block::BlockWriter;
use super::platform::{self, OwnStack};
use super::session::{Committer, Session};
use super::switchboard::{self, Enabled};
use crate::chunk::record::{self, Prefix};
use crate::sync::unpoisoned;

/// In ticks.
const MAX_STEP_BACK: i64 = 1_000_000;

thread_local! {
    static PRODUCER: RefCell<Option<Producer>> = const { RefCell::new(None) };
    /// The writer thread runs periodic hooks, and must never wait for itself.
    pub(super) static IS_WRITER_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// A place in the frame of the outermost function that is the recorder's own. A stack trace starts above it, so that our
/// frames stay out even where there are no names to tell them by.
pub(crate) struct Anchor(#[expect(dead_code, reason = "it gives the anchor an address of its own")] MaybeUninit<u8>);

impl Anchor {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    pub(super) fn address(&self) -> u64 {
        std::ptr::from_ref(self).addr() as u64
    }
}

/// Which stack trace an event gets.
#[derive(Clone, Copy)]
pub(crate) enum Stack<'a> {
    None,
    Own(&'a Anchor),
    /// One that a signal handler or the allocator took.
    #[cfg_attr(not(any(native, feature = "tracing")), allow(dead_code))]
    Given(&'a [u64]),
}

pub(super) struct Producer {
    serial: u32,
    session: Arc<Session>,
    pub(super) committer: Arc<Committer>,
    own_stack: Option<Box<OwnStack>>,
    buffer: Buffer,
    last_ticks: i64,
}

struct Buffer {
    block: Option<BlockWriter>,
    generation: u64,
    next_size: usize,
    /// Set in lossless mode when the backlog is full. The wait comes after the commit, when nothing is pinned.
    must_wait: bool,
}

/// Runs `write` with this thread's producer for the recording of `state`, unless that has stopped.
#[inline(always)]
pub(super) fn with_producer(state: Enabled, write: impl Fn(&mut Producer)) {
    let ran = PRODUCER.try_with(|cell| {
        let Ok(mut slot) = cell.try_borrow_mut() else { return false };
        if slot.as_ref().is_none_or(|producer| producer.serial != state.serial()) {
            attach(&mut slot, state);
        }
        if let Some(producer) = &mut *slot {
            write(producer);
        }
        true
    });
    if ran != Ok(true) {
        with_passing_producer(state, &write);
    }
}

/// For a commit from a thread-local's destructor, or from within another commit.
#[cold]
fn with_passing_producer(state: Enabled, write: &dyn Fn(&mut Producer)) {
    let mut slot = None;
    attach(&mut slot, state);
    slot.iter_mut().for_each(write);
}

#[cold]
fn attach(slot: &mut Option<Producer>, state: Enabled) {
    *slot = switchboard::running().filter(|session| session.serial == state.serial()).map(|session| Producer {
        serial: session.serial,
        committer: session.register(platform::current_thread()),
        session,
        own_stack: None,
        buffer: Buffer { block: None, generation: 0, next_size: FIRST_BLOCK, must_wait: false },
        last_ticks: 0,
    });
}

impl Producer {
    /// An event's start and duration in ticks. Calibration can set the clock back a little; a thread's events still
    /// end in order. A larger step back undoes a jump of the counter, and is followed.
    #[inline(always)]
    pub(super) fn times(&mut self, readings: Option<(i64, i64)>) -> (i64, i64) {
        let clock = self.session.clock;
        let (duration, end) = readings.map_or_else(|| (0, clock.read()), |(start, end)| (clock.span(end - start), end));
        let end = clock.ticks(end);
        if !(0..MAX_STEP_BACK).contains(&self.last_ticks.wrapping_sub(end)) {
            self.last_ticks = end;
        }
        (self.last_ticks - duration, duration)
    }

    #[inline(always)]
    pub(super) fn write<E: Event>(&mut self, event: &E, state: Enabled, start: i64, duration: i64, stack: Stack<'_>) {
        let Some(capacity) = record::capacity(event) else { return self.refuse(E::info()) };
        let prefix = Prefix { type_id: state.type_id(), start, duration, thread: self.committer.key, stack_trace: 0 };
        // An event that refers to no pool is valid in any chunk, so it needs no pin.
        if let (false, Stack::None, Some(block)) = (E::FIELDS.uses_pools, stack, &mut self.buffer.block)
            && block.has_room(capacity)
        {
            block
                .append(capacity, |space| record::encode(space, prefix, event, &mut NoPools(&self.session.cut_values)));
        } else {
            self.write_pinned::<E, _>(|_| event, prefix, capacity, stack);
        }
    }

    /// For an instant event that holds its stack's key itself. Its size must not depend on that key. The result is false
    /// if it was dropped.
    #[cfg(native)]
    pub(super) fn write_with<E: Event>(
        &mut self,
        make: impl Fn(u64) -> E,
        state: Enabled,
        start: i64,
        stack: Stack<'_>,
    ) -> bool {
        let Some(capacity) = record::capacity(&make(0)) else {
            self.refuse(E::info());
            return false;
        };
        let prefix =
            Prefix { type_id: state.type_id(), start, duration: 0, thread: self.committer.key, stack_trace: 0 };
        self.write_pinned::<E, _>(make, prefix, capacity, stack)
    }

    /// `make` is given the stack's key. The result is false if the event was dropped.
    #[inline(never)]
    fn write_pinned<E: Event, B: Borrow<E>>(
        &mut self,
        make: impl Fn(u64) -> B,
        mut prefix: Prefix,
        capacity: usize,
        stack: Stack<'_>,
    ) -> bool {
        let session = &*self.session;
        let stack = match stack {
            Stack::None => None,
            Stack::Own(anchor) => self.own_stack.get_or_insert_with(OwnStack::new).capture(anchor),
            Stack::Given(stack) => Some(stack),
        };
        let encode = |space: &mut [u8], prefix: Prefix, pools: &mut dyn Pools| {
            record::encode::<E>(space, prefix, make(prefix.stack_trace).borrow(), pools)
        };
        let pinned = session.generations.pin(&self.committer.pin);
        let Some(block) = self.buffer.block_for(capacity, pinned.generation, session, &self.committer) else {
            session.count_dropped(1, encode(&mut vec![0; capacity], prefix, &mut NoPools(&AtomicU64::new(0))));
            return false;
        };
        let Some(pools) = session.pools(&pinned) else { return false };
        prefix.stack_trace = stack.map_or(0, |stack| session.intern_stack(pools, stack));
        if E::FIELDS.uses_pools {
            let mut constants = unpoisoned(&pools.constants);
            let before = constants.size();
            block.append(capacity, |space| encode(space, prefix, &mut *constants));
            let added = constants.size() - before;
            if constants.cut_values > 0 {
                session.cut_values.fetch_add(std::mem::take(&mut constants.cut_values), Ordering::Relaxed);
            }
            drop(constants);
            self.buffer.count_pooled(added, session);
        } else {
            block.append(capacity, |space| encode(space, prefix, &mut NoPools(&session.cut_values)));
        }
        // The writer thread may be waiting for the pin, so it goes before any wait for the writer thread.
        let generation = pinned.generation;
        let is_short_of_stacks = session.options.lossless && stack.is_some() && pools.stacks.is_half_full();
        drop(pinned);
        if std::mem::take(&mut self.buffer.must_wait) {
            session.backlog.wait_while(|| session.backlog.is_full());
        }
        // A full pool would cost later events their stacks. The writer thread ends the chunk of one that is half full.
        if is_short_of_stacks && !IS_WRITER_THREAD.get() {
            session.wake_writer();
            session.backlog.wait_while(|| session.generations.current() == generation);
        }
        true
    }

    #[cold]
    fn refuse(&self, info: &TypeInfo<'_>) {
        self.session.count_dropped(1, MAX_RECORD_SIZE);
        self.session.fail(record::too_large(info.name));
    }
}

impl Drop for Producer {
    fn drop(&mut self) {
        if !self.session.is_inherited() {
            self.buffer.close(&self.session);
        }
    }
}

impl Buffer {
    /// A block of this generation with room; `None` if the event has to be dropped.
    #[inline]
    fn block_for(
        &mut self,
        needed: usize,
        generation: u64,
        session: &Session,
        committer: &Arc<Committer>,
    ) -> Option<&mut BlockWriter> {
        let has_room = self.block.as_ref().map(|block| block.has_room(needed));
        if has_room != Some(true) || self.generation != generation {
            if has_room == Some(false) {
                // Only a closed block wakes the writer thread, so small chunks need small blocks.
                self.next_size = (self.next_size * 2).min(session.options.wake_size()).clamp(FIRST_BLOCK, FULL_BLOCK);
            }
            self.close(session);
            if session.backlog.is_full() && !IS_WRITER_THREAD.get() {
                self.must_wait = session.options.lossless;
                if !self.must_wait {
                    return None;
                }
            }
            self.block = Some(session.backlog.open(self.next_size.max(needed), generation, committer));
            self.generation = generation;
        }
        self.block.as_mut()
    }

    /// Small events can bring large constants, which must not pile up behind a slow writer thread either.
    fn count_pooled(&mut self, bytes: usize, session: &Session) {
        if bytes > 0 && session.backlog.add_pooled(bytes) >= session.options.wake_size() {
            if session.backlog.is_full() {
                // The next commit then has to ask for room.
                self.close(session);
            }
            session.wake_writer();
        }
    }

    fn close(&mut self, session: &Session) {
        if self.block.take().is_some_and(|block| session.backlog.close(block) >= session.options.wake_size()) {
            session.wake_writer();
        }
    }
}

/// For events without pooled fields, and for measuring those that are dropped. It counts the values that are cut.
pub(super) struct NoPools<'a>(pub(super) &'a AtomicU64);

impl Pools for NoPools<'_> {
    fn origin(&self) -> i64 {
        0
    }

    fn intern(&mut self, _: &'static TypeInfo<'static>, _: &mut dyn FnMut(&mut Vec<u8>, &mut dyn Pools)) -> u64 {
        0
    }

    fn shared(&mut self, _: usize) -> Option<u64> {
        Some(0)
    }

    fn share(&mut self, _: usize, _: u64, _: Box<dyn Any + Send>) {}

    fn count_cut(&mut self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}
