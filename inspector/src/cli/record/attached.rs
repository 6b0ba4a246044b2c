//! Records a JVM that already runs.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use jfrkit::Result;
use jfrkit::record::Record;

use super::{RecordOptions, save};
use crate::context::{Context, warn};
use crate::progress::Countdown;
use crate::signals::{end_gently, is_interrupted};

const DEFAULT_LENGTH: Duration = Duration::from_secs(30);
/// Evenly spaced, and the last at the end.
const THREAD_DUMPS: u32 = 5;
const POLL: Duration = Duration::from_millis(100);

/// A second process, which tidies up if this one is killed. Dropping it lets it go.
pub(super) struct Guardian(Child);

impl Guardian {
    /// Gives a name that no other recording has.
    pub(super) fn start(pid: u32, lock_owners: bool, gc_roots: bool) -> Result<(Self, Record)> {
        let nanos = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().subsec_nanos();
        let name = format!("jfrkit-{}-{nanos}", std::process::id());
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["record", &pid.to_string(), "--tidy-up", &name]).process_group(0);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok((Self(child), Record { name, gc_roots, lock_owners }))
    }
}

impl Drop for Guardian {
    fn drop(&mut self) {
        // Waiting closes its input first.
        let _ = self.0.wait();
    }
}

pub(super) fn tidy_up(pid: u32, name: &str) -> Result<()> {
    let record = Record { name: name.to_owned(), gc_roots: false, lock_owners: false };
    record.tidy_up_after(pid, || _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink()))
}

impl RecordOptions {
    pub(crate) fn record(&self, pid: u32, path: &Path, context: &mut Context) -> Result<()> {
        end_gently();
        let (_guardian, record) = Guardian::start(pid, self.lock_owners, self.gc_roots)?;
        match self.dump {
            true => save(path, context, |out| record.dump(pid, out)),
            false => save(path, context, |out| for_a_time(&record, pid, self.length.unwrap_or(DEFAULT_LENGTH), out)),
        }
    }
}

fn for_a_time(record: &Record, pid: u32, length: Duration, out: impl Write) -> Result<()> {
    let mut session = record.start(pid, length)?;
    let (start, countdown) = (Instant::now(), Countdown::start(format!("recording process {pid}"), length));
    for due in (1..=THREAD_DUMPS).map(|number| length * number / THREAD_DUMPS) {
        while start.elapsed() < due && !is_interrupted() && session.is_alive() {
            std::thread::sleep(POLL.min(due.saturating_sub(start.elapsed())));
            countdown.show(start.elapsed());
        }
        if !session.is_alive() {
            warn(format!("process {pid} ended after {:.0?}", start.elapsed()));
            break;
        }
        // Without a dump, the recording is still worth having.
        session.take_thread_dump().unwrap_or_else(warn);
        if is_interrupted() || start.elapsed() >= length {
            break;
        }
    }
    drop(countdown);
    session.finish(out)
}
