//! Writes the recording's file when the process ends without stopping the recorder.
//!
//! The thread that learns of the end may be in a signal handler, in the middle of a commit or of `malloc`. So it only
//! leaves a [request](requests) and waits, and the keeper thread does the work. That waits only so long for the writer
//! thread, which may need a lock that the first thread holds. The file then gets what has been flushed.
//!
//! No thread is started or joined at that point: after a stack overflow, the standard library would block both.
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

use std::sync::{Arc, Mutex};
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

/// How long the writer thread gets to save the last events. Naming a large program's frames can take seconds.
const TIME_FOR_LAST_EVENTS: Duration = Duration::from_secs(5);
/// The same for what matters less, and before a copy, which the program's own handler waits for.
const TIME_FOR_MORE: Duration = Duration::from_secs(2);
/// The process ends after this time whatever is stuck, even the keeper or the disk.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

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
    fn write_for_good(&self) -> Result<()> {
        let session = &self.session;
        // Ending the chunk waits for commits and runs hooks, so the events are saved first.
        if session.ask(Request::Save, TIME_FOR_LAST_EVENTS).is_some() {
            if notice::is_aborting() {
                // If the writer thread has gone, the next request finds that out.
                let _ = session.requests.send(Request::NoteAbort);
            }
            if let Ok(Some(sampler)) = self.sampler.try_lock().as_deref() {
                sampler.finish(TIME_FOR_MORE);
            }
            if let Some(snapshot) = session.ask(Request::Snapshot, TIME_FOR_MORE) {
                dumps::owed_to_panics(session, true).iter().for_each(|path| dumps::save(&snapshot, path));
            }
        }
        self.output.write_for_good(session, Durability::Cached)?;
        session.check_at_the_stop()
    }
}

/// Looks after a recording until it is dropped.
pub(super) struct Keeper {
    requests: &'static Requests,
    threads: Vec<JoinHandle<()>>,
    notices: Notices,
}

impl Keeper {
    pub(super) fn start(recording: Recording, notices: Notices) -> Result<Self> {
        let requests = Requests::new();
        let mut keeper = Self { requests, threads: Vec::new(), notices };
        keeper.threads.push(spawn("keeper", move || keep(&recording, requests))?);
        keeper.threads.push(spawn("deadline", move || enforce_the_deadline(requests))?);
        requests.open(keeper.threads.iter().map(|thread| thread.thread().clone()).collect());
        notices.begin();
        Ok(keeper)
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.notices.end();
        self.requests.dismiss();
        self.threads.iter().for_each(|thread| thread.thread().unpark());
        // If one panicked, that has been printed already.
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

/// While the file is a copy.
#[derive(Clone, Copy)]
struct Copying {
    next: Instant,
    until: Instant,
}

fn keep(recording: &Recording, requests: &Requests) {
    let mut copying = None;
    while !requests.is_ending() && !requests.is_dismissed() {
        let (now, asked) = (Instant::now(), requests.unanswered_copies());
        if asked.is_some() {
            copying = Some(Copying { next: now, until: now + LONGEST_SHUTDOWN });
        }
        match copying {
            None => thread::park(),
            Some(Copying { until, .. }) if now >= until => {
                recording.output.withdraw_copy().unwrap_or_else(dumps::say);
                copying = None;
            }
            Some(Copying { next, until }) if now >= next => {
                recording.session.ask(Request::Save, TIME_FOR_MORE);
                let began = Instant::now();
                recording.output.write_copy().unwrap_or_else(dumps::say);
                asked.into_iter().for_each(|count| requests.answer_copies(count));
                let rest = (began.elapsed() * REST_PER_COPYING_TIME).max(SHORTEST_REST);
                copying = Some(Copying { next: Instant::now() + rest, until });
            }
            Some(Copying { next, until }) => thread::park_timeout(next.min(until) - now),
        }
    }
    if requests.is_ending() {
        recording.write_for_good().unwrap_or_else(dumps::say);
    }
    requests.close();
    notice::die_if_signalled();
}

/// For a signal whose handler has returned, so that no other thread is counting the time.
fn enforce_the_deadline(requests: &Requests) {
    while !requests.is_ending() && !requests.is_dismissed() {
        thread::park();
    }
    if requests.is_ending() {
        requests.end(LONGEST_WAIT);
        notice::die_if_signalled();
    }
}
