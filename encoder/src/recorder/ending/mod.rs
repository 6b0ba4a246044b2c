//! Writes the recording's file when the process ends without stopping the recorder.
//!
//! The thread that learns of the end may be in a signal handler, in the middle of a commit or of `malloc`. So it only
//! leaves a [request](requests) and waits. The keeper thread does the work, each step under a time limit, because the
//! writer thread may need a lock that the waiting thread holds. If so, the file gets what has been flushed.
//!
//! | The process | The keeper |
//! |---|---|
//! | Is sure to end | Moves the chunks into the file, as a stop does |
//! | Has a signal that it handles, so it may end at any moment or go on | Copies them there, and recording goes on |

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(unix, windows)), path = "other.rs")]
mod notice;
mod requests;

use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub(super) use self::notice::{Notices, without_ending_signals};
use self::requests::Requests;
use super::drain::Request;
use super::files::Durability;
use super::output::Output;
use super::platform::Sampler;
use super::session::Session;
use super::{dumps, spawn};
use crate::error::Result;
use crate::sync::unpoisoned;

/// How long the writer thread gets to save the last events. Naming a large program's frames can take seconds.
const TIME_FOR_LAST_EVENTS: Duration = Duration::from_secs(5);
/// The same before a copy, which the program's own handler waits for.
const TIME_FOR_NEW_EVENTS: Duration = Duration::from_secs(2);
const TIME_FOR_THE_FILE: Duration = Duration::from_secs(20);

/// A process that lives this long after a signal was not ended by it. Its copy would only grow stale, so it is removed.
const LONGEST_SHUTDOWN: Duration = Duration::from_secs(60);
/// Until then the copy is renewed after a rest, which is longer if copying takes long.
const SHORTEST_REST: Duration = Duration::from_secs(1);
const REST_PER_COPYING_TIME: u32 = 20;

pub(super) struct Recording {
    pub(super) session: Arc<Session>,
    pub(super) sampler: Arc<Mutex<Option<Sampler>>>,
    pub(super) output: Arc<Output>,
}

impl Recording {
    fn save_events(&self) {
        self.session.ask(Request::Save, TIME_FOR_LAST_EVENTS);
    }

    /// Ending the chunk waits for commits and runs hooks, so the events are saved first.
    fn save_last_events(&self) {
        self.save_events();
        *unpoisoned(&self.sampler) = None;
        if let Some(snapshot) = self.session.ask(Request::Snapshot, TIME_FOR_LAST_EVENTS) {
            dumps::owed_to_panics(&self.session, true).iter().for_each(|path| dumps::save(&snapshot, path));
        }
    }

    fn write_for_good(&self) {
        let written = self.output.write_for_good(&self.session, Durability::Cached);
        written.and_then(|()| self.session.check_at_the_stop()).unwrap_or_else(dumps::say);
    }

    fn write_copy(&self) {
        self.output.write_copy().unwrap_or_else(dumps::say);
    }

    fn withdraw_copy(&self) {
        self.output.withdraw_copy().unwrap_or_else(dumps::say);
    }

    /// A step that takes longer is left running.
    fn within(self: &Arc<Self>, limit: Duration, step: fn(&Self)) {
        let (recording, (running, ended)) = (self.clone(), mpsc::channel::<()>());
        let spawned = spawn("ending", move || {
            step(&recording);
            drop(running);
        });
        match spawned {
            Ok(_) => _ = ended.recv_timeout(limit),
            // The process may be ending for lack of threads.
            Err(_) => step(self),
        }
    }
}

/// Looks after a recording until it is dropped.
pub(super) struct Keeper {
    requests: &'static Requests,
    thread: Option<JoinHandle<()>>,
    notices: Notices,
}

impl Keeper {
    pub(super) fn start(recording: Recording, notices: Notices) -> Result<Self> {
        let requests = Requests::new();
        let thread = spawn("keeper", move || keep(&Arc::new(recording), requests))?;
        requests.open(thread.thread().clone());
        notices.begin();
        Ok(Self { requests, thread: Some(thread), notices })
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.notices.end();
        self.requests.dismiss();
        // If the thread panicked, that has been printed already.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// While the file is a copy.
#[derive(Clone, Copy)]
struct Copying {
    next: Instant,
    until: Instant,
}

fn keep(recording: &Arc<Recording>, requests: &Requests) {
    let mut copying = None;
    while !requests.is_ending() && !requests.is_dismissed() {
        let (now, asked) = (Instant::now(), requests.unanswered_copies());
        if asked.is_some() {
            copying = Some(Copying { next: now, until: now + LONGEST_SHUTDOWN });
        }
        match copying {
            None => thread::park(),
            Some(Copying { until, .. }) if now >= until => {
                recording.within(TIME_FOR_THE_FILE, Recording::withdraw_copy);
                copying = None;
            }
            Some(Copying { next, until }) if now >= next => {
                recording.within(TIME_FOR_NEW_EVENTS, Recording::save_events);
                let began = Instant::now();
                recording.within(TIME_FOR_THE_FILE, Recording::write_copy);
                asked.into_iter().for_each(|count| requests.answer_copies(count));
                let rest = (began.elapsed() * REST_PER_COPYING_TIME).max(SHORTEST_REST);
                copying = Some(Copying { next: Instant::now() + rest, until });
            }
            Some(Copying { next, until }) => thread::park_timeout(next.min(until) - now),
        }
    }
    if requests.is_ending() {
        recording.within(TIME_FOR_LAST_EVENTS, Recording::save_last_events);
        recording.within(TIME_FOR_THE_FILE, Recording::write_for_good);
    }
    requests.close();
    notice::die_if_signalled();
}
