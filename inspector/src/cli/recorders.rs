//! Switches recording on from outside a command, and collects what its processes wrote.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use jfrkit::rewrite::Scrub;
use jfrkit::{Input, Result};
use tempfile::TempDir;

pub(crate) const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
const LAST_JAVA_OPTIONS: &str = "_JAVA_OPTIONS";
/// From JDK 17 on, the recorder greets on standard output unless it logs only errors. JDK 8 refuses `-Xlog`, so that
/// stands in a file of options. JDK 8 is told to ignore the file, and the file tells later JDKs to ignore nothing.
const OPTIONS_FROM_JDK_9: &str = "-Xlog:jfr*=error -XX:-IgnoreUnrecognizedVMOptions\n";

/// The mode of a folder for recordings, which hold the command line and the environment.
pub(crate) const PRIVATE: u32 = 0o700;

pub(crate) fn private_scratch(prefix: &str) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(PRIVATE)).tempdir()
}

pub(crate) struct Plan<'a> {
    /// The contents of a `.jfc` file.
    pub(crate) settings: &'a [u8],
    pub(crate) java_options: &'a str,
    /// Of each process's recording; 0 is no limit.
    pub(crate) max_bytes: u64,
    /// Between the samples of a Rust program.
    pub(crate) rust_period: &'a str,
}

/// The folders that the processes of one run write to.
pub(crate) struct Recorders(TempDir);

pub(crate) struct Recordings {
    /// One for each process, in the order in which they ended.
    pub(crate) files: Vec<PathBuf>,
    pub(crate) lost_a_process: bool,
}

impl Recorders {
    pub(crate) fn switch_on(command: &mut Command, plan: &Plan<'_>) -> Result<Self> {
        let recorders = Self(private_scratch("jfrkit-run-")?);
        let [recordings, repository, settings, options] =
            ["recordings", "repository", "settings.jfc", "options"].map(|name| recorders.path(name));
        fs::create_dir(&recordings)?;
        fs::write(&settings, plan.settings)?;
        fs::write(&options, OPTIONS_FROM_JDK_9)?;
        let [settings, recordings, repository, options] =
            [&settings, &recordings, &repository, &options].map(|path| path.display());
        let Plan { java_options, max_bytes, rust_period, .. } = plan;
        // Given a folder, each JVM names its own file.
        let first = format!(
            "-XX:+IgnoreUnrecognizedVMOptions -XX:+DisplayVMOutputToStderr {java_options} \
             -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints \
             \"-XX:FlightRecorderOptions=stackdepth=256,repository='{repository}'\" \
             \"-XX:StartFlightRecording=settings='{settings}',filename='{recordings}',dumponexit=true,maxsize={max_bytes}\""
        );
        for (variable, ours) in [(JAVA_OPTIONS, first), (LAST_JAVA_OPTIONS, format!("\"-XX:VMOptionsFile={options}\""))]
        {
            // The user's options come last, and so hold.
            command.env(variable, format!("{ours} {}", std::env::var(variable).unwrap_or_default()));
        }
        command.env("JFRKIT_RECORD", format!("{recordings}/rust-%p.jfr,sampling={rust_period},maxsize={max_bytes}"));
        Ok(recorders)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// For when all processes have ended.
    pub(crate) fn collect(&self) -> Result<Recordings> {
        let (folders, mut files): (Vec<_>, Vec<_>) =
            entries(&self.path("recordings"))?.into_iter().partition(|path| path.is_dir());
        files.retain(|file| !is_second_recording(file));
        let mut lost_a_process = files.extract_if(.., |file| !file.metadata().is_ok_and(|it| it.len() > 0)).count() > 0;
        // A process that ends in an orderly way removes its chunks, and our recorder may keep them beside a copy.
        let is_left_behind = |folder: &PathBuf| !files.contains(&folder.with_extension(""));
        let repositories = entries(&self.path("repository")).unwrap_or_default();
        for folder in Vec::from_iter(folders.into_iter().filter(is_left_behind).chain(repositories)) {
            let chunks = entries(&folder)?;
            let has_dumped = |file: &PathBuf| {
                pid_of_a_dump(file).is_some_and(|pid| folder.to_string_lossy().ends_with(&format!("_{pid}")))
            };
            if chunks.is_empty() || files.iter().any(has_dumped) {
                continue;
            }
            lost_a_process = true;
            let file = self.path(&format!("killed-{}.jfr", files.len()));
            let saved =
                jfrkit::write_atomically(&file, |out| Scrub::new().write(&mut Input::open(&folder).redact(false), out));
            // It may have died before its first flush.
            files.extend(saved.is_ok().then_some(file));
        }
        files.sort_by_cached_key(|file| file.metadata().and_then(|it| it.modified()).ok());
        Ok(Recordings { files, lost_a_process })
    }
}

pub(crate) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}

/// A JVM names its file `hotspot-pid-PID-id-RECORDING-TIME.jfr`.
fn pid_of_a_dump(file: &Path) -> Option<&str> {
    file.file_name()?.to_str()?.strip_prefix("hotspot-pid-")?.split('-').next()
}

/// Whether a JVM with this id wrote the file as it exited.
pub(crate) fn is_of(file: &Path, pid: u32) -> bool {
    pid_of_a_dump(file) == Some(&pid.to_string())
}

/// A JVM that is given its parent's options also inherits them, and so starts the same recording again.
fn is_second_recording(file: &Path) -> bool {
    pid_of_a_dump(file).is_some() && file.file_name().is_some_and(|name| !name.to_string_lossy().contains("-id-1-"))
}
