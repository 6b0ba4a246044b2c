//! Where the time of each group of threads, and of each route, went.
//!
//! The ledger adds up the seconds of each source as the chunks come, before any thinning. At the end, `settle`
//! splits each sum by the activities that were kept, and explains what it can of the rest.

mod entry;
mod glimpses;
mod ledger;
mod roster;
mod settle;

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

pub(super) use self::ledger::{Ledger, ReadWithLedger};
pub(crate) use self::ledger::{MAX_GROUPS, OTHER_GROUPS};
pub(super) use self::settle::settle;
use super::doing::Doing;

/// What a sample is taken to stand for if the recording does not say: the JVM's default period.
const ASSUMED_PERIOD_SECONDS: f64 = 0.02;

/// Of a weight in nanoseconds, or in periods of unknown length.
pub(crate) fn seconds_of(weight: u64, is_in_periods: bool) -> f64 {
    weight as f64 * if is_in_periods { ASSUMED_PERIOD_SECONDS } else { 1e-9 }
}

/// What a thread can spend its time on. It is displayed as in the JSON report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum State {
    /// Computing, or ready to.
    Running,
    /// Reading or writing a socket or a file.
    Io,
    /// Waiting for a lock.
    Lock,
    /// Waiting for a future, a queue or a pool, or sleeping.
    Waiting,
    /// Held up by the JVM, mostly for garbage collection.
    Stopped,
    /// Without work to do.
    Idle,
    /// The recording does not tell.
    Unexplained,
}

impl State {
    const ALL: [Self; 7] =
        [Self::Running, Self::Io, Self::Lock, Self::Waiting, Self::Stopped, Self::Idle, Self::Unexplained];

    /// `None` for what takes no time of its own.
    pub(crate) fn of(doing: Doing) -> Option<Self> {
        Some(match doing {
            Doing::Running | Doing::RunningNative => Self::Running,
            Doing::InSystemCall | Doing::AwaitingPeer | Doing::AwaitingFile => Self::Io,
            Doing::AwaitingLock => Self::Lock,
            Doing::AwaitingResource | Doing::Sleeping => Self::Waiting,
            Doing::Stalled | Doing::CallingGc => Self::Stopped,
            Doing::Idle => Self::Idle,
            _ => return None,
        })
    }

    pub(crate) fn is_that_of(self, doing: Doing) -> bool {
        Self::of(doing) == Some(self)
    }

    pub(crate) fn is_busy(self) -> bool {
        !matches!(self, Self::Idle | Self::Unexplained)
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Where the time of a group of threads went, or that of the requests of a route.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Account {
    /// The name of the threads, with `*` for their number.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// Set in the place of `group`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// How many threads the group had, or served the route.
    pub threads: u64,
    /// Of all those threads together, in every state.
    pub seconds: BTreeMap<State, f64>,
    /// The largest of each state, by their seconds.
    pub sites: Vec<Site>,
    /// The position of its process in the report.
    pub process: usize,
    /// Whether the lives of its threads were not recorded, so that `seconds` has only the time that was seen.
    #[serde(skip)]
    is_open: bool,
}

impl Account {
    /// How many were alive on average, in a recording of so many seconds, if it tells.
    pub(crate) fn mean_threads(&self, recorded: f64) -> Option<f64> {
        // Threads that are mostly idle have events for all their time.
        let whole = self.seconds_where(|_| true);
        (!self.is_open || 2.0 * self.seconds[&State::Idle] >= whole).then_some(whole / recorded)
    }

    pub(crate) fn seconds_where(&self, counts: impl Fn(State) -> bool) -> f64 {
        self.seconds.iter().filter(|(state, _)| counts(**state)).map(|(_, seconds)| seconds).sum()
    }
}

/// A method in which time was spent.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Site {
    /// How it was spent.
    pub state: State,
    /// The innermost of the application's methods or, without any, of a library's or the JDK's.
    pub method: String,
    /// What that called for most of the time.
    pub via: Option<String>,
    /// The lock's class, the peer or the file, if it was recorded.
    pub subject: Option<String>,
    /// Of all threads together.
    pub seconds: f64,
    /// Whether most of that is known only from thread dumps, since the waits left no events.
    pub inferred: bool,
}
