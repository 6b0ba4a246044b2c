//! What the threads of one recording share.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, SystemTime};

use jfrkit_format_spec::__private::TypeInfo;
use jfrkit_format_spec::Thread;

use super::backlog::Backlog;
use super::builder::Options;
use super::clock::{CLOCK, Clock};
use super::drain::Request;
use super::dumps::PanicDumps;
use super::events::settings_parent;
use super::generation::{Generations, PinCounter, Pinned};
use super::lent::Lent;
use super::platform::Presence;
use super::settings::{ActiveSettings, Settings};
use super::stack_pool::StackPool;
use crate::chunk::{Constants, Keys, Types};
use crate::error::{Error, Result};
use crate::sync::unpoisoned;
use crate::writer::unix_nanos;

/// The key of the state of every execution sample. async-profiler's converter takes a state's key for its meaning, and
/// with `--cpu-time` it counts the samples that have this one.
pub(super) const RUNNABLE_KEY: u64 = 254;

pub(super) struct Session {
    /// Tells this recording from the earlier ones of the process.
    pub(super) serial: u32,
    process_id: u32,
    pub(super) options: Options,
    pub(super) clock: &'static Clock,
    /// The time of tick 0, in nanoseconds since the epoch.
    pub(super) origin: i64,
    pub(super) keys: Keys,
    /// The keys that were skipped to keep [`RUNNABLE_KEY`] free. They are short, and each event has its thread's key.
    thread_keys: Mutex<Range<u64>>,
    /// Stands for every stack that came when the pool was full.
    pub(super) overflow_stack: u64,
    pub(super) generations: Generations,
    pools: Lent<[Pools; 2]>,
    pub(super) backlog: Backlog,
    pub(super) committers: Mutex<Vec<Arc<Committer>>>,
    pub(super) catalogue: Mutex<Catalogue>,
    /// To wake when a thread commits for the first time.
    pub(super) sampler_thread: Mutex<Option<std::thread::Thread>>,
    pub(super) dropped_events: AtomicU64,
    pub(super) dropped_bytes: AtomicU64,
    pub(super) lost_samples: AtomicU64,
    pub(super) cut_values: AtomicU64,
    pub(super) expired_bytes: AtomicU64,
    failure: Mutex<Option<Error>>,
    /// What went wrong without costing the recording anything that a dump should have.
    failure_at_the_stop: Mutex<Option<Error>>,
    pub(super) panics: Mutex<PanicDumps>,
    pub(super) requests: mpsc::Sender<Request>,
    /// Whether a [`Request::Wake`] is on its way.
    pub(super) waking: AtomicBool,
}

pub(super) struct Pools {
    pub(super) stacks: StackPool,
    /// The values of events' pooled fields.
    pub(super) constants: Mutex<Constants>,
}

/// A thread that commits.
#[repr(align(64))]
pub(super) struct Committer {
    pub(super) pin: PinCounter,
    pub(super) thread: Arc<Thread>,
    /// The same in every chunk, so that an event with no other reference can go into any.
    pub(super) key: u64,
    #[cfg_attr(not(any(native, feature = "tracing")), expect(dead_code))]
    pub(super) presence: Presence,
}

/// The event types that the recording has met, and their settings.
#[derive(Default)]
pub(super) struct Catalogue {
    pub(super) types: Types,
    /// In order of arrival.
    pub(super) settings: Vec<SpelledSetting>,
    positions: HashMap<(u64, &'static str), usize>,
}

#[derive(Clone)]
pub(super) struct SpelledSetting {
    pub(super) type_id: u64,
    pub(super) name: &'static str,
    pub(super) value: String,
    /// Whether the open chunk has it.
    pub(super) written: bool,
}

impl Catalogue {
    pub(super) fn set(&mut self, type_id: u64, name: &'static str, value: String) {
        let position = *self.positions.entry((type_id, name)).or_insert(self.settings.len());
        let setting = SpelledSetting { type_id, name, value, written: false };
        match self.settings.get_mut(position) {
            Some(known) if known.value == setting.value => {}
            Some(known) => *known = setting,
            None => self.settings.push(setting),
        }
    }
}

impl Session {
    /// The pools are for the writer thread.
    pub(super) fn new(serial: u32, options: Options, requests: mpsc::Sender<Request>) -> (Arc<Self>, Arc<[Pools; 2]>) {
        CLOCK.calibrate();
        let (keys, origin) = (Keys::new(), unix_nanos(SystemTime::now()).wrapping_sub(CLOCK.now()));
        let thread_keys = Mutex::new(keys.next()..RUNNABLE_KEY);
        while keys.next() < RUNNABLE_KEY {}
        let pools = Arc::new([(); 2].map(|()| Pools {
            stacks: StackPool::full_sized(),
            constants: Mutex::new(Constants::new(keys.clone(), origin)),
        }));
        let session = Self {
            serial,
            process_id: std::process::id(),
            backlog: Backlog::new(options.buffer_size),
            options,
            clock: &CLOCK,
            origin,
            overflow_stack: keys.next(),
            keys,
            thread_keys,
            generations: Generations::default(),
            pools: Lent::new(pools.clone()),
            committers: Mutex::default(),
            catalogue: Mutex::default(),
            sampler_thread: Mutex::default(),
            dropped_events: AtomicU64::new(0),
            dropped_bytes: AtomicU64::new(0),
            lost_samples: AtomicU64::new(0),
            cut_values: AtomicU64::new(0),
            expired_bytes: AtomicU64::new(0),
            failure: Mutex::default(),
            failure_at_the_stop: Mutex::default(),
            panics: Mutex::default(),
            requests,
            waking: AtomicBool::new(false),
        };
        (Arc::new(session), pools)
    }

    /// Whether this is a forked child, which has none of the recording's threads and must not take its locks.
    pub(super) fn is_inherited(&self) -> bool {
        self.process_id != std::process::id()
    }

    /// `None` once the recording has stopped.
    #[inline]
    pub(super) fn pools<'a>(&'a self, pinned: &'a Pinned<'_>) -> Option<&'a Pools> {
        Some(&self.pools.get(pinned)?[pinned.generation as usize % 2])
    }

    /// Afterwards no thread uses the pools of the generation that was current. Only the writer thread calls it.
    pub(super) fn end_generation(&self) {
        self.generations.advance();
        let committers = unpoisoned(&self.committers).clone();
        committers.into_iter().for_each(|committer| committer.pin.wait());
    }

    /// Frees what is large, since idle threads keep the session.
    #[allow(unsafe_code)]
    pub(super) fn end(&self) {
        self.backlog.end();
        // SAFETY: all pins are of `generations` and of a registered committer.
        unsafe { self.pools.take_back(|| self.end_generation()) };
    }

    #[cfg(native)]
    pub(super) fn thread_with_id(&self, id: i64) -> Option<Arc<Thread>> {
        unpoisoned(&self.committers).iter().find(|it| it.thread.os_thread_id == id).map(|it| it.thread.clone())
    }

    #[inline]
    pub(super) fn intern_stack(&self, pools: &Pools, stack: &[u64]) -> u64 {
        let new_key = || {
            if pools.stacks.is_half_full() {
                self.wake_writer();
            }
            self.keys.next()
        };
        pools.stacks.intern(stack, new_key).unwrap_or(self.overflow_stack)
    }

    pub(super) fn settings_of(&self, info: &TypeInfo<'_>) -> ActiveSettings {
        let event = info.event.as_ref().expect("only events have settings");
        let given = [Some(info.name), settings_parent(info.category)].into_iter().flatten();
        given
            .filter_map(|name| self.options.settings.get(name).copied())
            .fold(Settings::new(), Settings::or)
            .applied_to(event)
    }

    /// Adds an event type to the recording, and gives its id.
    pub(super) fn declare(&self, info: &'static TypeInfo<'static>) -> Result<u64> {
        let mut catalogue = unpoisoned(&self.catalogue);
        let id = catalogue.types.declare_static(info)?;
        self.settings_of(info).spelled().for_each(|(name, value)| catalogue.set(id, name, value));
        Ok(id)
    }

    pub(super) fn register(&self, thread: Arc<Thread>) -> Arc<Committer> {
        let committer = Arc::new(Committer {
            pin: PinCounter::default(),
            thread,
            key: unpoisoned(&self.thread_keys).next().unwrap_or_else(|| self.keys.next()),
            presence: Presence::default(),
        });
        unpoisoned(&self.committers).push(committer.clone());
        unpoisoned(&self.sampler_thread).iter().for_each(std::thread::Thread::unpark);
        committer
    }

    /// The writer thread's answer, unless that has died or takes longer than `patience`.
    pub(super) fn ask<T>(&self, request: impl FnOnce(mpsc::Sender<T>) -> Request, patience: Duration) -> Option<T> {
        let (reply, replied) = mpsc::channel();
        self.requests.send(request(reply)).ok().and_then(|()| replied.recv_timeout(patience).ok())
    }

    pub(super) fn wake_writer(&self) {
        if !self.waking.swap(true, Ordering::Relaxed) {
            // If the writer thread has gone, there is nothing to wake.
            let _ = self.requests.send(Request::Wake);
        }
    }

    pub(super) fn count_dropped(&self, events: u64, bytes: usize) {
        self.dropped_events.fetch_add(events, Ordering::Relaxed);
        self.dropped_bytes.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    /// Keeps the first failure, for the next flush, dump or stop to return.
    pub(super) fn fail(&self, error: Error) {
        unpoisoned(&self.failure).get_or_insert(error);
    }

    pub(super) fn fail_at_the_stop(&self, error: Error) {
        unpoisoned(&self.failure_at_the_stop).get_or_insert(error);
    }

    pub(super) fn check(&self) -> Result<()> {
        unpoisoned(&self.failure).clone().map_or(Ok(()), Err)
    }

    pub(super) fn check_at_the_stop(&self) -> Result<()> {
        self.check().and_then(|()| unpoisoned(&self.failure_at_the_stop).clone().map_or(Ok(()), Err))
    }
}
