//! Samples the heap by bytes, and follows the sampled blocks until they are freed.
//!
//! This runs inside the allocator, whose caller may hold any lock, the recorder's too. So it takes only [`STATE`], under
//! which no other is taken, and leaves the commits to the writer thread.

mod events;

use std::cell::Cell;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::HashMap;
use foldhash::fast::FixedState;

pub(in crate::recorder) use self::events::HeapSampler;
use super::modules::Modules;
use super::stack_bounds::StackBounds;
use super::threads::{self, ShortName, Tid};
use super::unwind::OwnStack;
use crate::recorder::clock::CLOCK;
use crate::recorder::producer::Anchor;
use crate::sync::unpoisoned;

/// While sampling is off, a thread looks again after this many bytes.
const IDLE_BYTES: i64 = 64 << 10;
/// More bytes than a thread ever allocates.
const NEVER: i64 = i64::MAX;
/// So many samples may wait for the writer thread. Further ones are counted as lost.
const MAX_WAITING: usize = 1 << 16;
const FILTER_BITS: u32 = 18;

/// The mean number of bytes between samples, or 0 while sampling is off.
static INTERVAL: AtomicU64 = AtomicU64::new(0);
/// How many sampled blocks have an address with each hash, so that nearly every free is one load. It changes only under
/// the lock. A block is counted before its address leaves the allocator, so whoever frees it sees the count.
static FILTER: [AtomicU8; 1 << FILTER_BITS] = [const { AtomicU8::new(0) }; 1 << FILTER_BITS];
static STATE: Mutex<Option<State>> = Mutex::new(None);

// None of these has a destructor, so using them never allocates or fails.
thread_local! {
    static BYTES_UNTIL_SAMPLE: Cell<i64> = const { Cell::new(0) };
    /// Whether that number was drawn at random, so that its running out means a sample.
    static IS_DRAWN: Cell<bool> = const { Cell::new(false) };
    static HOLDS_THE_LOCK: Cell<bool> = const { Cell::new(false) };
    static RANDOM: Cell<u64> = const { Cell::new(0) };
    static BOUNDS: Cell<StackBounds> = const { Cell::new(StackBounds::UNKNOWN) };
}

#[derive(Clone)]
struct Block {
    stack: Arc<[u64]>,
    /// The bytes that it stands for.
    weight: u64,
    reading: i64,
}

struct State {
    modules: Arc<Modules>,
    /// Lent to one thread at a time.
    #[expect(clippy::vec_box, reason = "one is too large for a small thread's stack")]
    walkers: Vec<Box<OwnStack>>,
    live: HashMap<usize, Block>,
    live_bytes: u64,
    waiting: Vec<(Block, Tid, ShortName)>,
    lost: u64,
}

/// The lock. What its holder allocates is not sampled, and what it frees is not looked up.
pub(super) struct Locked {
    state: MutexGuard<'static, Option<State>>,
    _unsampled: Unsampled,
}

impl Drop for Locked {
    fn drop(&mut self) {
        HOLDS_THE_LOCK.set(false);
    }
}

/// While this lives, what its thread allocates is not sampled.
pub(crate) struct Unsampled {
    bytes_until_sample: i64,
}

impl Unsampled {
    pub(crate) fn new() -> Self {
        Self { bytes_until_sample: BYTES_UNTIL_SAMPLE.replace(NEVER) }
    }
}

impl Drop for Unsampled {
    fn drop(&mut self) {
        BYTES_UNTIL_SAMPLE.set(self.bytes_until_sample);
    }
}

fn is_the_global_allocator() -> bool {
    let _unsampled = Unsampled::new();
    drop(std::hint::black_box(Box::new(0_u8)));
    BYTES_UNTIL_SAMPLE.get() != NEVER
}

pub(super) fn freeze() -> Locked {
    HOLDS_THE_LOCK.set(true);
    Locked { _unsampled: Unsampled::new(), state: unpoisoned(&STATE) }
}

fn with_state<R>(work: impl FnOnce(&mut State) -> R) -> Option<R> {
    freeze().state.as_mut().map(work)
}

fn switch_on(interval: u64) {
    let (modules, (walkers, live, waiting)) = (Modules::current(), Default::default());
    *freeze().state = Some(State { modules, walkers, live, live_bytes: 0, waiting, lost: 0 });
    INTERVAL.store(interval, Ordering::Relaxed);
}

pub(super) fn switch_off() {
    INTERVAL.store(0, Ordering::Relaxed);
    if let Some(state) = freeze().state.take() {
        state.live.keys().for_each(|&address| filter_of(address).store(0, Ordering::Relaxed));
    }
}

pub(crate) fn ignore_this_thread() {
    BYTES_UNTIL_SAMPLE.set(NEVER);
}

#[inline(always)]
fn filter_of(address: usize) -> &'static AtomicU8 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    &FILTER[((address as u64).wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - FILTER_BITS)) as usize]
}

/// A count that has reached its limit stays there, which costs only time.
fn count_in_filter(address: usize, change: i8) {
    let count = filter_of(address).load(Ordering::Relaxed);
    if count != u8::MAX {
        filter_of(address).store(count.saturating_add_signed(change), Ordering::Relaxed);
    }
}

#[inline(always)]
pub(crate) fn allocated(block: *mut u8, size: usize) {
    let left = BYTES_UNTIL_SAMPLE.get().wrapping_sub(size as i64);
    BYTES_UNTIL_SAMPLE.set(left);
    if left < 0 {
        consider(block.addr(), size);
    }
}

#[inline(always)]
pub(crate) fn freeing(block: *mut u8) {
    if filter_of(block.addr()).load(Ordering::Relaxed) != 0 {
        forget(block.addr());
    }
}

/// Exponential gaps give every byte the same chance, whatever the sizes and the order of the blocks.
fn draw(interval: u64) -> i64 {
    let seed = || (threads::current_tid() as u64) << 32 ^ CLOCK.read() as u64;
    RANDOM.set(if RANDOM.get() == 0 { seed() } else { RANDOM.get().wrapping_add(1) });
    let hash = FixedState::default().hash_one((RANDOM.get(), RANDOM.get().rotate_left(32)));
    let uniform = ((hash >> (u64::BITS - f64::MANTISSA_DIGITS)) + 1) as f64 / (1_u64 << f64::MANTISSA_DIGITS) as f64;
    (-uniform.ln() * interval as f64) as i64
}

#[cold]
#[inline(never)]
fn consider(address: usize, size: usize) {
    let interval = INTERVAL.load(Ordering::Relaxed);
    let was_drawn = IS_DRAWN.replace(interval > 0);
    if interval == 0 {
        return BYTES_UNTIL_SAMPLE.set(IDLE_BYTES);
    }
    BYTES_UNTIL_SAMPLE.set(NEVER);
    if let Some(left) = (!was_drawn).then(|| draw(interval) - size as i64).filter(|&left| left >= 0) {
        return BYTES_UNTIL_SAMPLE.set(left);
    }
    if address != 0 {
        let chance = -(-(size as f64) / interval as f64).exp_m1();
        let anchor = Anchor::new();
        sample(address, (size as f64 / chance) as u64, &anchor);
    }
    BYTES_UNTIL_SAMPLE.set(draw(interval));
}

fn sample(address: usize, weight: u64, anchor: &Anchor) {
    let Some((walker, modules)) = with_state(|state| (state.walkers.pop(), state.modules.clone())) else { return };
    let (mut walker, mut bounds) = (walker.unwrap_or_else(|| OwnStack::among(modules.clone())), BOUNDS.get());
    let block =
        Block { stack: walker.capture_among(modules, &mut bounds, anchor).into(), weight, reading: CLOCK.read() };
    BOUNDS.set(bounds);
    let (tid, name) = (threads::current_tid(), ShortName::own());
    with_state(|state| {
        state.walkers.push(walker);
        if state.waiting.len() < MAX_WAITING {
            state.waiting.push((block.clone(), tid, name))
        } else {
            state.lost += 1
        }
        state.live_bytes += weight;
        match state.live.insert(address, block) {
            Some(stale) => state.live_bytes -= stale.weight,
            None => count_in_filter(address, 1),
        }
    });
}

#[cold]
#[inline(never)]
fn forget(address: usize) {
    if !HOLDS_THE_LOCK.get() {
        with_state(|state| {
            if let Some(block) = state.live.remove(&address) {
                state.live_bytes -= block.weight;
                count_in_filter(address, -1);
            }
        });
    }
}
