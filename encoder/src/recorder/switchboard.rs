//! Which recording is running, and each event type's settings in a form that a commit reads with one load.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard};

use jfrkit_format_spec::__private::TypeInfo;

use super::capture;
use super::session::Session;
use crate::error::{Error, ErrorKind, Result};
use crate::sync::unpoisoned;
use crate::writer::nanos;

pub(crate) type Info = &'static TypeInfo<'static>;

const UNKNOWN: u64 = 0;
const OFF: u64 = 1;
const ON: u64 = 2;
const STACK_TRACE: u64 = 4;
const CAPTURED: u64 = 8;
const TYPE_ID_SHIFT: u32 = 4;

/// The state of an enabled type: its recording's serial number, its id there, and flags.
#[derive(Clone, Copy)]
pub(super) struct Enabled(u64);

impl Enabled {
    #[inline(always)]
    pub(super) fn serial(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub(super) fn type_id(self) -> u64 {
        u64::from(self.0 as u32 >> TYPE_ID_SHIFT)
    }

    #[inline(always)]
    pub(super) fn is_recorded(self) -> bool {
        self.0 & ON != 0
    }

    /// Whether some thread has a [`Capture`](crate::Capture), though perhaps not this one.
    #[inline(always)]
    pub(super) fn is_captured(self) -> bool {
        self.0 & CAPTURED != 0
    }

    #[inline(always)]
    pub(super) fn wants_stack_trace(self) -> bool {
        self.0 & STACK_TRACE != 0
    }
}

struct Switchboard {
    session: Option<Arc<Session>>,
    /// Held from the start of one recording to the end of its stop.
    claimed: bool,
    last_serial: u32,
    captures: usize,
    /// The types whose state is not `UNKNOWN`.
    known: Vec<Info>,
}

static SWITCHBOARD: Mutex<Switchboard> =
    Mutex::new(Switchboard { session: None, claimed: false, last_serial: 0, captures: 0, known: Vec::new() });

fn board() -> MutexGuard<'static, Switchboard> {
    super::watch_forks();
    unpoisoned(&SWITCHBOARD)
}

impl Switchboard {
    /// Gives back the recording that was connected.
    fn connect(&mut self, session: Option<Arc<Session>>) -> Option<Arc<Session>> {
        self.forget_states();
        std::mem::replace(&mut self.session, session)
    }

    fn forget_states(&mut self) {
        self.known.drain(..).for_each(|info| info.switch.state.store(UNKNOWN, Ordering::Relaxed));
    }
}

/// The switchboard, locked across a fork.
#[cfg(unix)]
pub(super) struct Frozen(MutexGuard<'static, Switchboard>);

#[cfg(unix)]
impl Frozen {
    pub(super) fn new() -> Self {
        Self(board())
    }

    /// The recording is never freed, since threads that are gone may have left it half changed.
    pub(super) fn disown_recording(mut self) {
        std::mem::forget(self.0.connect(None));
        self.0.claimed = false;
    }
}

#[inline(always)]
pub(super) fn state_of(info: Info) -> Option<Enabled> {
    // Acquire, to see the threshold that was stored before it.
    match info.switch.state.load(Ordering::Acquire) {
        OFF => None,
        UNKNOWN => look_up(info),
        state => Some(Enabled(state)),
    }
}

#[cold]
fn look_up(info: Info) -> Option<Enabled> {
    let mut board = board();
    let state = board.session.as_ref().and_then(|session| {
        let settings = session.settings_of(info);
        let id = session.declare(info).map_err(|error| session.fail(error)).ok().filter(|_| settings.enabled)?;
        info.switch.threshold_nanos.store(nanos(settings.threshold.unwrap_or_default()) as u64, Ordering::Relaxed);
        let stack_trace = if settings.stack_trace == Some(true) { STACK_TRACE } else { 0 };
        Some(u64::from(session.serial) << 32 | id << TYPE_ID_SHIFT | stack_trace | ON)
    });
    let is_captured = board.captures > 0 && capture::takes(info);
    let state = if is_captured { Some(state.unwrap_or(0) | CAPTURED) } else { state };
    info.switch.state.store(state.unwrap_or(OFF), Ordering::Release);
    board.known.push(info);
    state.map(Enabled)
}

pub(super) fn running() -> Option<Arc<Session>> {
    board().session.clone()
}

/// While one of these lives, each commit asks whether its thread has a capture.
pub(super) struct Capturing(());

impl Capturing {
    pub(super) fn new() -> Self {
        let mut board = board();
        board.captures += 1;
        board.forget_states();
        Self(())
    }
}

impl Drop for Capturing {
    fn drop(&mut self) {
        let mut board = board();
        board.captures -= 1;
        board.forget_states();
    }
}

/// The right to be the process's one recorder.
pub(super) struct Claim {
    pub(super) serial: u32,
}

impl Claim {
    pub(super) fn new() -> Result<Self> {
        let mut board = board();
        if std::mem::replace(&mut board.claimed, true) {
            return Err(Error::new(ErrorKind::Busy, "a recorder is running in this process already: stop it first"));
        }
        board.last_serial = board.last_serial.wrapping_add(1);
        Ok(Self { serial: board.last_serial })
    }

    /// From now on commits go to `session`, or nowhere.
    pub(super) fn connect(&self, session: Option<Arc<Session>>) {
        board().connect(session);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut board = board();
        // A forked child may have made a claim of its own since.
        if board.last_serial == self.serial {
            board.connect(None);
            board.claimed = false;
        }
    }
}
