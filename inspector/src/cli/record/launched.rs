//! Records a program from its start to its end.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use jfrkit::record::{Dumper, Record, settings};
use jfrkit::{Error, Result};
use rustix::process::{Pid, Signal};

use super::attached::Guardian;
use super::save;
use crate::context::{Context, warn};
use crate::recorders::{JAVA_OPTIONS, Plan, Recorders};
use crate::signals::{end_gently, is_interrupted};

/// Between thread dumps. It doubles each time, up to the second.
const PAUSES: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(30)];
const POLL: Duration = Duration::from_millis(20);

/// The major version of the JDK, if the program is `java`.
fn version_of(program: &Path) -> Option<u32> {
    let output = program.ends_with("java").then(|| Command::new(program).arg("-version").output())?.ok()?;
    jfrkit::record::major_version(String::from_utf8_lossy(&output.stderr).split_once("version \"")?.1)
}

pub(super) fn record(words: &[OsString], lock_owners: bool, path: &Path, context: &mut Context) -> Result<()> {
    let (program, mut command) = (Path::new(&words[0]), Command::new(&words[0]));
    let settings = settings(version_of(program));
    let plan =
        Plan { settings: settings.as_bytes(), java_options: "", max_bytes: Record::MAX_BYTES, rust_period: "10ms" };
    let recorders = Recorders::switch_on(command.args(&words[1..]), &plan)?;
    let mut is_incomplete = false;
    end_gently();
    save(path, context, |mut out| {
        let mut child = command.spawn().map_err(|error| Error::io(program, error))?;
        let (_guardian, Record { name, .. }) = Guardian::start(child.id(), lock_owners, false)?;
        let (mut dumper, mut pause, mut last_dump, mut is_told) = (None, PAUSES[0], Instant::now(), false);
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            // Ctrl-C reaches it too, but a signal for us alone does not.
            if is_interrupted() && !std::mem::replace(&mut is_told, true) {
                let _ = rustix::process::kill_process(Pid::from_child(&child), Signal::TERM);
            }
            // The JVM's own dumps lack virtual threads. A script that starts the JVM is refused, and does without.
            if last_dump.elapsed() >= pause && !is_told {
                dumper = dumper.or_else(|| Dumper::attach(child.id(), &name, lock_owners).ok());
                dumper.iter_mut().for_each(|dumper| _ = dumper.take());
                (pause, last_dump) = ((2 * pause).min(PAUSES[1]), Instant::now());
            }
            std::thread::sleep(POLL);
        };
        if !status.success() && !is_interrupted() {
            warn(format!("{} ended with {status}", program.display()));
        }
        let recordings = recorders.collect()?;
        is_incomplete = recordings.lost_a_process;
        for file in &recordings.files {
            match dumper.as_ref().filter(|_| crate::recorders::is_of(file, child.id())) {
                Some(dumper) => dumper.write(File::open(file)?, out)?,
                None => _ = std::io::copy(&mut File::open(file)?, &mut out)?,
            }
        }
        match recordings.files.is_empty() {
            true => Err(Error::in_file(
                program,
                format!("it recorded nothing; it must start a JVM that sees {JAVA_OPTIONS}"),
            )),
            false => Ok(()),
        }
    })?;
    if is_incomplete {
        warn("a process was killed or halted, so the end of its recording is missing");
        context.mark_incomplete();
    }
    Ok(())
}
