//! What no call asks for: the event and the dump at a panic, and the dump at a signal.

use std::io::{Write, stderr};
use std::panic::PanicHookInfo;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use jfrkit_format_spec::__private::Record;

use super::commit::{commit_as, commit_without_stack_trace};
use super::drain::Request;
use super::events::{Panic, Shutdown};
use super::producer::{Anchor, IS_WRITER_THREAD, Stack};
use super::session::Session;
use super::snapshot::Snapshot;
use super::switchboard;
use crate::error::{Error, Result};
use crate::inner_secrets::without_inner_secrets;
use crate::sync::unpoisoned;

/// The panicking thread may hold a lock that a periodic hook is waiting for.
const PATIENCE: Duration = Duration::from_secs(10);

/// Keeps a program that catches many panics from doing little but dump.
#[derive(Default)]
pub(super) struct PanicDumps {
    last: Option<Instant>,
    /// Whether a panic has been recorded since.
    is_owed: bool,
}

impl PanicDumps {
    /// Whether a dump is owed and, after `interval`, allowed. The caller then makes it.
    fn take_turn(&mut self, interval: Duration) -> bool {
        let is_due = self.is_owed && self.last.is_none_or(|last| last.elapsed() >= interval);
        if is_due {
            *self = Self { last: Some(Instant::now()), is_owed: false };
        }
        is_due
    }
}

/// The hook stays for good, since a later one may have been chained to it. Without a recorder it does nothing.
pub(super) fn install_panic_hook() {
    static INSTALL: Once = Once::new();
    // Setting a hook would panic again.
    if std::thread::panicking() {
        return;
    }
    INSTALL.call_once(|| {
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            previous(info);
            let anchor = Anchor::new();
            on_panic(info, &anchor);
        }));
    });
}

fn on_panic(info: &PanicHookInfo<'_>, anchor: &Anchor) {
    let Some(session) = switchboard::running() else { return };
    let message = info.payload_as_str().map(|text| without_inner_secrets(text.to_owned()));
    let event = Panic { message: message.as_deref(), location: info.location().map(ToString::to_string) };
    commit_as(Panic::info(), &event, None, Stack::Own(anchor));
    if cfg!(panic = "abort") {
        commit_without_stack_trace(&Shutdown::PANIC);
    }
    let Some(path) = &session.options.panic_dump else { return };
    // If panics abort, the dump cannot be put off.
    let interval = if cfg!(panic = "abort") { Duration::ZERO } else { session.options.panic_dump_interval };
    let mut dumps = unpoisoned(&session.panics);
    dumps.is_owed = true;
    // The writer thread cannot answer itself. It finds the dump owed once its hook has returned.
    if IS_WRITER_THREAD.get() || !dumps.take_turn(interval) {
        return;
    }
    drop(dumps);
    match session.ask(Request::Snapshot, PATIENCE) {
        Some(snapshot) => save(&snapshot, path),
        None => say("the recording could not be dumped: the writer thread did not answer"),
    }
}

pub(super) fn say(message: impl std::fmt::Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(stderr(), "jfrkit: {message}");
}

pub(super) fn save(snapshot: &Snapshot, path: &Path) {
    match snapshot.save(path) {
        Ok(()) => say(format_args!("the recording is in {}", path.display())),
        Err(error) => say(error),
    }
}

/// The file of a dump that panics are owed, if it is time for it or the recording ends.
pub(super) fn owed_to_panics(session: &Session, is_ending: bool) -> Option<PathBuf> {
    let interval = if is_ending { Duration::ZERO } else { session.options.panic_dump_interval };
    session.options.panic_dump.as_ref().filter(|_| unpoisoned(&session.panics).take_turn(interval)).cloned()
}

/// Notes a signal, for the writer thread to act on. Once this is dropped, the signal does nothing.
pub(super) struct SignalDump {
    path: PathBuf,
    has_come: Arc<AtomicBool>,
    #[cfg(unix)]
    id: signal_hook::SigId,
}

impl SignalDump {
    #[cfg(unix)]
    pub(super) fn new(signal: i32, path: PathBuf) -> Result<Self> {
        if signal == libc::SIGPROF || signal_hook::consts::FORBIDDEN.contains(&signal) {
            return Err(Error::invalid(format!("the signal {signal} cannot ask for a dump; take SIGUSR1 or SIGUSR2")));
        }
        let has_come = Arc::new(AtomicBool::new(false));
        let id = signal_hook::flag::register(signal, has_come.clone());
        Ok(Self {
            path,
            has_come,
            id: id.map_err(|error| Error::io(format_args!("handle the signal {signal}"), error))?,
        })
    }

    #[cfg(not(unix))]
    pub(super) fn new(_: i32, _: PathBuf) -> Result<Self> {
        Err(Error::new(crate::ErrorKind::Unsupported, "a dump on a signal is supported only on Unix"))
    }

    pub(super) fn asked_for(&self) -> Option<PathBuf> {
        self.has_come.swap(false, Ordering::Relaxed).then(|| self.path.clone())
    }
}

#[cfg(unix)]
impl Drop for SignalDump {
    fn drop(&mut self) {
        signal_hook::low_level::unregister(self.id);
    }
}
