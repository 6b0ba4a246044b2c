//! One run of a command, with recording switched on from outside.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use jfrkit::diff::Usage;
use jfrkit::{Error, Result};
use tempfile::TempDir;

use super::process;

const PRESET: &str = include_str!("ci.jfc");
const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
/// How much of a failed command's output is shown.
const OUTPUT_SHOWN: u64 = 4096;

/// The mode of a folder for recordings, which hold the command line and the environment.
pub(super) const PRIVATE: u32 = 0o700;

pub(super) fn private_scratch(prefix: &str) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(Permissions::from_mode(PRIVATE)).tempdir()
}

/// Writes the recordings of all the command's processes to `file`, one after the other. `name` is for messages.
pub(super) fn record(name: &str, script: &str, settings: Option<&Path>, file: &Path, redacts: bool) -> Result<Usage> {
    let scratch = private_scratch("jfrkit-run-")?;
    let [recordings, repository, preset] = ["recordings", "repository", "ci.jfc"].map(|name| scratch.path().join(name));
    fs::create_dir(&recordings)?;
    fs::write(&preset, PRESET)?;
    let mut output = tempfile::tempfile()?;

    let mut command = Command::new("sh");
    command.args(["-c", script]).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
    command.env(JAVA_OPTIONS, java_options(settings.unwrap_or(&preset), &recordings, &repository));
    command.env("JFRKIT_RECORD", format!("{},sampling=2ms", recordings.join("rust.jfr").display()));
    let (status, usage) = process::run(&mut command)?;

    let written = recordings.read_dir()?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<PathBuf>>>()?;
    let (mut written, empty): (Vec<_>, Vec<_>) =
        written.into_iter().partition(|path| path.metadata().is_ok_and(|it| it.len() > 0));
    let fault = match () {
        _ if !status.success() => format!("failed with {status}"),
        _ if !empty.is_empty() => "left an empty recording, as a JVM does that is halted or killed".to_owned(),
        _ if written.is_empty() => format!(
            "recorded nothing; it must start a JVM that sees {JAVA_OPTIONS} and exits normally, or record to the file in \
             JFRKIT_RECORD"
        ),
        _ => {
            written.sort();
            return jfrkit::write_atomically(file, |out| {
                written.iter().try_for_each(|path| io::copy(&mut File::open(path)?, out).map(drop))?;
                Ok(usage)
            });
        }
    };
    let shown =
        |text: &str| if redacts { jfrkit::without_secrets(text, given_to(script)) } else { Ok(text.to_owned()) };
    Err(Error::new(format!("{name} (`{}`) {fault}{}", shown(script)?, shown(&end_of(&mut output)?)?)))
}

/// What a command may repeat in its output.
fn given_to(script: &str) -> impl Iterator<Item = String> {
    let variables = std::env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
    variables.chain([script.to_owned()])
}

/// Given a folder, each JVM names its own file. `maxsize=0` keeps a long run's beginning. The user's options come last,
/// and so hold.
fn java_options(settings: &Path, recordings: &Path, repository: &Path) -> String {
    let [settings, recordings, repository] = [settings, recordings, repository].map(Path::display);
    format!(
        "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints \
         \"-XX:FlightRecorderOptions=stackdepth=256,repository='{repository}'\" \
         \"-XX:StartFlightRecording=settings='{settings}',filename='{recordings}',dumponexit=true,maxsize=0\" {}",
        std::env::var(JAVA_OPTIONS).unwrap_or_default()
    )
}

fn end_of(output: &mut File) -> io::Result<String> {
    let (length, mut bytes) = (output.metadata()?.len(), Vec::new());
    output.seek(SeekFrom::Start(length.saturating_sub(OUTPUT_SHOWN)))?;
    output.take(OUTPUT_SHOWN).read_to_end(&mut bytes)?;
    Ok(match String::from_utf8_lossy(&bytes).trim_end() {
        "" => "; it wrote no output".to_owned(),
        // A secret whose name is cut off would not be known.
        text if length > OUTPUT_SHOWN => {
            format!("; its output ends:\n{}", text.split_once('\n').map_or(text, |it| it.1))
        }
        text => format!("; its output:\n{text}"),
    })
}
