#[cfg(unix)]
mod attached;
#[cfg(unix)]
mod launched;
#[cfg(unix)]
mod list;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jfrkit::Result;

use crate::context::Context;
use crate::options::duration;

/// Record a running JVM, or a program from its start; with no arguments, list the JVMs here
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit record 4242 --for 30s -o app.jfr
  jfrkit record 4242 --dump -o app.jfr
  jfrkit record -o app.jfr -- java -jar app.jar
  jfrkit record

It needs no JDK. Ctrl-C saves what there is. The recording has no environment variables, and its secrets are redacted.")]
pub(crate) struct Args {
    /// The JVM's process id
    #[arg(id = "pid", value_name = "PID", conflicts_with = "command")]
    pid: Option<u32>,
    #[command(flatten)]
    how: RecordOptions,
    /// Write to this file [default: jvm-PID-TIME.jfr, or recording-TIME.jfr]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// A program to start, and its arguments
    #[arg(last = true, conflicts_with_all = ["length", "dump", "gc_roots"])]
    command: Vec<OsString>,
    /// Wait for the end of standard input, and then remove what is left of the recording with this name
    #[arg(long, hide = true, requires = "pid")]
    tidy_up: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Recording a running JVM")]
pub(crate) struct RecordOptions {
    /// Record for this long [default: 30s]
    #[arg(long = "for", value_name = "TIME", value_parser = duration, requires = "pid", conflicts_with = "dump")]
    length: Option<Duration>,
    /// Take what its running recording already holds
    #[arg(long, requires = "pid")]
    dump: bool,
    /// Find what keeps old objects alive; this pauses the process, for seconds if the heap is large
    #[arg(long, requires = "pid")]
    gc_roots: bool,
    /// Find the owners of java.util.concurrent locks even in a process over 1 GB, which it pauses too
    #[arg(long)]
    lock_owners: bool,
}

pub(crate) fn file_name(pid: Option<u32>) -> String {
    let stem = pid.map_or("recording".to_owned(), |pid| format!("jvm-{pid}"));
    let now = jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::now());
    let (date, time) = (now.date(), now.time());
    format!("{stem}-{date}-{:02}{:02}{:02}.jfr", time.hour(), time.minute(), time.second())
}

#[cfg(unix)]
impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let path = self.output.clone().unwrap_or_else(|| file_name(self.pid).into());
        match (self.pid, &self.tidy_up) {
            (Some(pid), Some(name)) => return attached::tidy_up(pid, name),
            (Some(pid), None) => self.how.record(pid, &path, context)?,
            (None, _) if !self.command.is_empty() => {
                launched::record(&self.command, self.how.lock_owners, &path, context)?
            }
            (None, _) if self.output.is_none() => return list::write(context),
            (None, _) => {
                return Err(jfrkit::Error::new(
                    "name a process, or a command after --; `jfrkit record` lists the JVMs",
                ));
            }
        }
        if path != Path::new("-") {
            crate::progress::say(&format!("wrote {0}; `jfrkit report {0}` says what is wrong", path.display()));
        }
        Ok(())
    }
}

/// Saves what `record` writes to the file that it is given, without the environment and without its secrets. The output is opened
/// first, so that no recording is made in vain.
#[cfg(unix)]
fn save(path: &Path, context: &mut Context, record: impl FnOnce(&std::fs::File) -> Result<()>) -> Result<()> {
    let scratch = tempfile::NamedTempFile::new()?;
    // A recording of a live process is as private as the process.
    jfrkit::keep_as_private_as(&scratch.as_file().metadata()?);
    let mut file = scratch.into_file();
    crate::output::write_to(Some(path), |out| {
        record(&file)?;
        std::io::Seek::rewind(&mut file)?;
        let input = context.set_up(jfrkit::Input::new(jfrkit::decoder::Recording::from_reader("the recording", file)));
        let mut input = input.filter(jfrkit::Filter::new().exclude_events(jfrkit::record::PRIVATE_EVENTS));
        jfrkit::rewrite::Scrub::new().write(&mut input, out)?;
        input.losses().iter().for_each(|loss| {
            crate::context::warn(loss);
            context.mark_incomplete();
        });
        Ok(())
    })
}

#[cfg(not(unix))]
impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let Self { pid, how, output, command: _command, tidy_up: _name } = self;
        how.record(pid.unwrap_or(0), output.as_deref().unwrap_or(Path::new("")), context)
    }
}

#[cfg(not(unix))]
impl RecordOptions {
    pub(crate) fn record(&self, pid: u32, _: &Path, _: &mut Context) -> Result<()> {
        let Self { length, dump, gc_roots, lock_owners: _always } = self;
        let (pid, seconds) =
            (if pid == 0 { "PID".to_owned() } else { pid.to_string() }, length.map_or(30, |it| it.as_secs()));
        let command =
            if *dump { "JFR.dump".to_owned() } else { format!("JFR.start settings=profile duration={seconds}s") };
        Err(jfrkit::Error::new(format!(
            "jfrkit cannot attach on Windows. The JDK's `jcmd` lists the JVMs. Run\n\n  \
             jcmd {pid} {command} path-to-gc-roots={gc_roots} filename=%TEMP%\\app.jfr\n\n\
             and, once the file is there, `jfrkit report %TEMP%\\app.jfr`"
        )))
    }
}
