//! Takes out of allocation samples what was allocated before the recording.
//!
//! A `jdk.ObjectAllocationSample` weighs all that its thread allocated since its last one, so a thread's first sample
//! carries all since the thread began. It keeps that weight if the thread began during the recording. If the JVM's own
//! count for the thread was read in between, that is taken off. Otherwise a heavy first sample gets the usual weight.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::{Event, Object};

use super::events::{THREAD_ALLOCATION, THREAD_START};
use super::names;
use super::resolve::identity;
use super::run::RunId;
use super::types::modern_name;
use crate::input::Loaded;

/// A first sample is heavy beyond this many times the mean of the later ones.
const HEAVY: f64 = 3.0;
/// A virtual thread's sample has the weight of its carrier, which it does not name. So this many of a run's earliest
/// samples of virtual threads are taken for first ones: more than a machine commonly has carriers.
const CARRIERS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Allocator {
    Thread(i64),
    Carriers,
}

/// The samples after the first.
#[derive(Clone, Copy, Default)]
struct Later {
    count: u64,
    bytes: f64,
    heaviest: u64,
}

impl Later {
    fn add(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            bytes: self.bytes + other.bytes,
            heaviest: self.heaviest.max(other.heaviest),
        };
    }

    fn one(weight: u64) -> Self {
        Self { count: 1, bytes: weight as f64, heaviest: weight }
    }

    fn mean(self) -> f64 {
        self.bytes / self.count as f64
    }
}

/// A sample that may be a first one. `Place` says where it is kept, if it is in the time range.
pub(crate) struct First<Place> {
    pub(crate) ticks: i64,
    pub(crate) weight: u64,
    pub(crate) place: Option<Place>,
}

struct History<Place> {
    /// The earliest first.
    firsts: Vec<First<Place>>,
    later: Later,
}

/// Finds the earliest samples of each thread in one chunk.
pub(crate) struct Finder<Place> {
    allocators: HashMap<usize, Allocator>,
    histories: BTreeMap<Allocator, History<Place>>,
}

impl<Place> Finder<Place> {
    pub(crate) fn new() -> Self {
        Self { allocators: HashMap::default(), histories: BTreeMap::new() }
    }

    /// Counts the sample among the later ones, if it is known to be one. If not, it is still to be [offered](Self::offer).
    #[inline]
    pub(crate) fn takes_for_later(&mut self, thread: Option<Object<'_>>, ticks: i64, weight: u64) -> bool {
        let history = self.allocators.get(&identity(thread)).and_then(|allocator| self.histories.get_mut(allocator));
        let is_later = |history: &&mut History<Place>| {
            history.later.count > 0 && history.firsts.last().is_some_and(|first| first.ticks <= ticks)
        };
        history.filter(is_later).map(|history| history.later.add(Later::one(weight))).is_some()
    }

    /// Keeps the sample if it is the earliest so far. Gives back the one that is now known to be a later one.
    pub(crate) fn offer(&mut self, thread: Option<Object<'_>>, sample: First<Place>) -> Option<First<Place>> {
        let allocator = *self.allocators.entry(identity(thread)).or_insert_with(|| match thread {
            Some(thread) if names::is_virtual(&thread) => Allocator::Carriers,
            _ => Allocator::Thread(thread.as_ref().map_or(0, names::thread_id)),
        });
        let history =
            self.histories.entry(allocator).or_insert(History { firsts: Vec::new(), later: Later::default() });
        history.firsts.insert(history.firsts.partition_point(|first| first.ticks <= sample.ticks), sample);
        let kept = if allocator == Allocator::Carriers { CARRIERS } else { 1 };
        let later = if history.firsts.len() > kept { history.firsts.pop() } else { None }?;
        history.later.add(Later::one(later.weight));
        Some(later)
    }

    /// `keep` stores a first sample, and gives its position among the chunk's.
    pub(crate) fn finish(self, part: &Loaded<'_>, mut keep: impl FnMut(Place) -> Option<usize>) -> ChunkFirsts {
        let mut stored = |first: First<Place>| First {
            ticks: first.ticks,
            weight: first.weight,
            place: first.place.and_then(&mut keep),
        };
        let histories = self.histories.into_iter().map(|(allocator, History { firsts, later })| {
            (allocator, History { firsts: firsts.into_iter().map(&mut stored).collect(), later })
        });
        let mut found = ChunkFirsts { histories: histories.collect(), started: Vec::new(), readings: Vec::new() };
        let thread = |event: &Event<'_>, field| event.get(field)?.as_object().as_ref().map(names::thread_id);
        for event in part.unfiltered_events(|ty| matches!(&*modern_name(ty), THREAD_START | THREAD_ALLOCATION)) {
            match event.get("allocated").and_then(|bytes| bytes.as_u64()) {
                Some(bytes) => found
                    .readings
                    .extend(thread(&event, "thread").map(|id| (id, Reading { ticks: event.end_ticks(), bytes }))),
                // The JVM announces its main thread, which has no parent, long after that began to allocate.
                None => found.started.extend(thread(&event, "parentThread").and(thread(&event, "thread"))),
            }
        }
        found
    }
}

/// The JVM's count of all that a thread has allocated.
#[derive(Clone, Copy)]
struct Reading {
    ticks: i64,
    bytes: u64,
}

pub(crate) struct ChunkFirsts {
    histories: Vec<(Allocator, History<usize>)>,
    started: Vec<i64>,
    readings: Vec<(i64, Reading)>,
}

/// Where a sample is kept.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(crate) chunk: usize,
    pub(crate) sample: usize,
}

/// The first samples of all chunks so far.
#[derive(Default)]
pub(crate) struct Firsts {
    histories: BTreeMap<(RunId, Allocator), History<Position>>,
    started: HashSet<(RunId, i64)>,
    /// The earliest, if it came before the thread's first sample.
    readings: HashMap<(RunId, i64), Reading>,
}

impl Firsts {
    pub(crate) fn add(&mut self, run: RunId, chunk: usize, found: ChunkFirsts) {
        for (allocator, History { firsts, later }) in found.histories {
            let history = self
                .histories
                .entry((run, allocator))
                .or_insert(History { firsts: Vec::new(), later: Later::default() });
            history.later.add(later);
            if history.firsts.is_empty() {
                let placed = |it: First<usize>| First {
                    ticks: it.ticks,
                    weight: it.weight,
                    place: it.place.map(|sample| Position { chunk, sample }),
                };
                history.firsts = firsts.into_iter().map(placed).collect();
            } else {
                firsts.iter().for_each(|first| history.later.add(Later::one(first.weight)));
            }
        }
        self.started.extend(found.started.into_iter().map(|id| (run, id)));
        for (id, reading) in found.readings {
            let first = self.histories.get(&(run, Allocator::Thread(id))).and_then(|history| history.firsts.first());
            if first.is_none_or(|first| reading.ticks <= first.ticks) {
                self.readings.entry((run, id)).or_insert(reading);
            }
        }
    }

    pub(crate) fn positions(&self) -> impl Iterator<Item = Position> {
        self.histories.values().flat_map(|history| &history.firsts).filter_map(|first| first.place)
    }

    /// Each first sample in the time range, with the part of its weight that was allocated during the recording.
    pub(crate) fn corrected(&self) -> Vec<(Position, u64)> {
        let mut of_run = HashMap::<RunId, Later>::default();
        self.histories.iter().for_each(|(&(run, _), history)| of_run.entry(run).or_default().add(history.later));
        let mut corrected = Vec::new();
        for (&(run, allocator), history) in &self.histories {
            let usual = if history.later.count > 0 { history.later } else { of_run[&run] };
            for &First { weight, place, .. } in &history.firsts {
                let estimate =
                    |limit: f64| if usual.count > 0 && weight as f64 > limit { usual.mean() as u64 } else { weight };
                let weight = match allocator {
                    Allocator::Thread(id) if self.started.contains(&(run, id)) => weight,
                    // A smaller weight shows that an earlier recording took samples of the thread.
                    Allocator::Thread(id)
                        if let Some(rest) =
                            self.readings.get(&(run, id)).and_then(|it| weight.checked_sub(it.bytes)) =>
                    {
                        rest
                    }
                    Allocator::Thread(_) => estimate(HEAVY * usual.mean()),
                    // Most of these are not their carrier's first, so one is corrected only if it outweighs all others.
                    Allocator::Carriers => estimate((HEAVY * usual.mean()).max(usual.heaviest as f64)),
                };
                corrected.extend(place.map(|place| (place, weight)));
            }
        }
        corrected
    }
}
