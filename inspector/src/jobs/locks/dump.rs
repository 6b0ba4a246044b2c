//! What is kept of one thread dump. These types are the JSON format too.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::stacks::{self, Group};
use crate::model::dumps::graph::{self, Path, Step};
use crate::model::dumps::parse::{self, LockId};

/// A name or a frame is repeated for each of its locks, so its length is bounded.
const MAX_NAME_CHARS: usize = 1000;
const RECORDERS_CLASSES: &str = "jdk.jfr.";

#[derive(Clone, Debug, Serialize)]
pub(super) struct Dump {
    pub(super) time: Option<String>,
    pub(super) threads: u64,
    pub(super) virtual_threads: u64,
    pub(super) deadlocks: Vec<Chain>,
    pub(super) chains: Vec<Chain>,
    pub(super) locks: Vec<LockState>,
    pub(super) stacks: Vec<Group>,
}

/// A chain of waits. In a deadlock, the last holder is the first waiter.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Chain {
    pub(super) blocked: usize,
    pub(super) links: Vec<Link>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Link {
    pub(super) waiter: Party,
    pub(super) lock: Lock,
    pub(super) holder: Option<Party>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Lock {
    pub(super) class: Name,
    /// `None` for the initialisation of the class.
    pub(super) address: Option<Address>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct LockState {
    #[serde(flatten)]
    pub(super) lock: Lock,
    pub(super) holders: Vec<Party>,
    pub(super) waiters: Vec<Party>,
    pub(super) in_wait: Vec<Party>,
}

/// A thread, and the frame in which it took a lock or waits for it.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Party {
    pub(super) thread: Name,
    pub(super) id: Option<u64>,
    pub(super) state: Option<Name>,
    pub(super) frame: Option<Name>,
    /// The number of like threads that it stands for.
    #[serde(skip)]
    pub(super) count: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Name(pub(super) Arc<str>);

impl Name {
    pub(super) fn new(text: &str) -> Self {
        let cut =
            Some(text).filter(|text| text.len() > MAX_NAME_CHARS).and_then(|it| it.char_indices().nth(MAX_NAME_CHARS));
        Self(cut.map_or_else(|| text.into(), |(end, _)| format!("{}...", &text[..end]).into()))
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

/// Spelled as in the dump, so that it can be searched for there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address(u64);

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#018x}", self.0)
    }
}

impl Serialize for Address {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Dump {
    pub(super) fn new(time: Option<String>, text: &str) -> Self {
        let threads = parse::threads(text);
        let locks = graph::locks(&threads);
        let (deadlocks, chains) = graph::deadlocks_and_chains(&threads, &locks);

        let party = |thread: &parse::Thread<'_>| Party {
            thread: Name::new(thread.name),
            id: thread.id,
            state: thread.state.map(Name::new),
            frame: thread.site.map(Name::new),
            count: thread.count(),
        };
        let parties: Vec<_> = threads.iter().map(party).collect();
        let waiters = |threads: &[usize]| threads.iter().map(|&thread| parties[thread].clone()).collect();
        let holder =
            |&(thread, frame): &(usize, Option<&str>)| Party { frame: frame.map(Name::new), ..parties[thread].clone() };
        let state = |lock: &graph::Lock<'_>| LockState {
            lock: Lock {
                class: Name::new(lock.class),
                address: if let LockId::Address(address) = lock.id { Some(Address(address)) } else { None },
            },
            holders: lock.holders.iter().map(holder).collect(),
            waiters: waiters(&lock.blocked),
            in_wait: waiters(&lock.waiting),
        };
        let mut states: Vec<_> = locks.iter().map(state).collect();

        let link = |step: Step| {
            let (state, holders) = (&states[step.lock], &locks[step.lock].holders);
            let holder = step.holder.and_then(|holder| holders.binary_search_by_key(&holder, |it| it.0).ok());
            let holder = holder.map(|at| state.holders[at].clone());
            Link { waiter: parties[step.thread].clone(), lock: state.lock.clone(), holder }
        };
        let chain = |path: Path| Chain { blocked: path.blocked, links: path.steps.into_iter().map(link).collect() };
        let [deadlocks, chains] = [deadlocks, chains].map(|paths| paths.into_iter().map(chain).collect());
        states.retain(|state| !state.lock.class.0.starts_with(RECORDERS_CLASSES));
        states.sort_by_cached_key(|state| (Reverse(state.waiters.len()), state.holders.is_empty()));
        let count = |only_virtual: bool| {
            threads.iter().filter(|it| it.is_virtual() || !only_virtual).map(parse::Thread::count).sum()
        };
        let stacks = stacks::groups(&threads);
        Self { time, threads: count(false), virtual_threads: count(true), deadlocks, chains, locks: states, stacks }
    }

    pub(super) fn blocked(&self) -> u64 {
        self.locks.iter().flat_map(|lock| &lock.waiters).map(|waiter| waiter.count).sum()
    }
}

/// Those that have the virtual threads, if any has. A JVM's own dumps lack them.
pub(super) fn comparable(dumps: &[Dump]) -> Vec<&Dump> {
    let any_has = dumps.iter().any(|dump| dump.virtual_threads > 0);
    dumps.iter().filter(|dump| dump.virtual_threads > 0 || !any_has).collect()
}
