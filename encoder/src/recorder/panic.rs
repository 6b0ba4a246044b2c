//! Dumps the recording when a thread panics.

use std::io::{Write, stderr};
use std::panic::PanicHookInfo;
use std::sync::{Once, mpsc};
use std::time::Duration;

use super::commit::commit;
use super::drain::Request;
use super::events::Panic;
use super::producer::IS_WRITER_THREAD;
use super::switchboard;

/// The panicking thread may hold a lock that a periodic hook is waiting for.
const PATIENCE: Duration = Duration::from_secs(10);

/// The hook stays for good, since a later one may have been chained to it. Without a recorder it does nothing.
pub(super) fn install_hook() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let previous = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |info| {
            previous(info);
            dump(info);
        }));
    });
}

fn dump(info: &PanicHookInfo<'_>) {
    let Some(session) = switchboard::running() else { return };
    let (Some(path), false) = (&session.options.panic_dump, IS_WRITER_THREAD.get()) else { return };
    commit(&Panic { message: info.payload_as_str(), location: info.location().map(ToString::to_string) });
    let (reply, replied) = mpsc::channel();
    let snapshot =
        session.requests.send(Request::Snapshot(reply)).ok().and_then(|()| replied.recv_timeout(PATIENCE).ok());
    let message = match snapshot.map(|snapshot| snapshot.save(path)) {
        Some(Ok(())) => format!("the recording is in {}", path.display()),
        Some(Err(error)) => error.to_string(),
        None => "the recording could not be dumped: the writer thread did not answer".into(),
    };
    let _ = writeln!(stderr(), "jfrkit: {message}");
}
