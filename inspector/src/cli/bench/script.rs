//! A shell command that the user gave, and what is said when it fails.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use jfrkit::{Error, Result};

use super::process::Processes;

/// How much of a failed command's output is shown.
const OUTPUT_SHOWN: u64 = 4096;
const CARGO_TARGET: &str = "CARGO_TARGET_DIR";

#[derive(Clone)]
pub(super) struct Script {
    pub(super) text: String,
    /// Where it runs, if that is a work tree of its own.
    pub(super) tree: Option<PathBuf>,
    pub(super) redacts: bool,
}

/// A script's standard output and standard error.
pub(super) struct Output<'a> {
    script: &'a Script,
    file: File,
}

impl Script {
    pub(super) fn command(&self) -> io::Result<(Command, Output<'_>)> {
        let (mut command, file) = (Command::new("sh"), tempfile::tempfile()?);
        command.args(["-c", &self.text]).stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file.try_clone()?);
        if let Some(tree) = &self.tree {
            command.current_dir(tree);
            // In a folder that both sides share, one's build would replace the other's.
            if std::env::var_os(CARGO_TARGET).is_some_and(|folder| Path::new(&folder).is_absolute()) {
                command.env(CARGO_TARGET, tree.join("target"));
            }
        }
        Ok((command, Output { script: self, file }))
    }

    /// Runs it to its end, unrecorded. `name` is for messages.
    pub(super) fn run(&self, name: &str, processes: &mut Processes, mut meanwhile: impl FnMut()) -> Result<()> {
        let (mut command, mut output) = self.command()?;
        let group = processes.start(&mut command)?;
        let meanwhile = || {
            meanwhile();
            true
        };
        let failure = processes.wait(group, meanwhile)?.filter(|status| !status.success());
        failure.map_or(Ok(()), |status| Err(output.error(name, &format!("failed with {status}"))))
    }

    /// Without the secrets that it was given, which it may repeat.
    pub(super) fn shown(&self, text: &str) -> Result<String> {
        let variables = std::env::vars_os().map(|(name, value)| format!("{}={}", name.display(), value.display()));
        if self.redacts {
            jfrkit::without_secrets(text, variables.chain([self.text.clone()]))
        } else {
            Ok(text.to_owned())
        }
    }
}

impl Output<'_> {
    pub(super) fn reader(&mut self) -> io::Result<impl io::BufRead> {
        self.file.rewind()?;
        Ok(io::BufReader::new(&self.file))
    }

    /// Says that the script, which people know as `name`, has this fault.
    pub(super) fn error(&mut self, name: &str, fault: &str) -> Error {
        let script = self.script;
        let mut message =
            || Ok(format!("{name} (`{}`) {fault}{}", script.shown(&script.text)?, script.shown(&self.end()?)?));
        message().map_or_else(|error: Error| error, Error::new)
    }

    fn end(&mut self) -> io::Result<String> {
        let (length, mut bytes) = (self.file.metadata()?.len(), Vec::new());
        self.file.seek(SeekFrom::Start(length.saturating_sub(OUTPUT_SHOWN)))?;
        (&self.file).take(OUTPUT_SHOWN).read_to_end(&mut bytes)?;
        Ok(match String::from_utf8_lossy(&bytes).trim_end() {
            "" => "; it wrote no output".to_owned(),
            // A secret whose name is cut off would not be known.
            text if length > OUTPUT_SHOWN => {
                format!("; its output ends:\n{}", text.split_once('\n').map_or(text, |it| it.1))
            }
            text => format!("; its output:\n{text}"),
        })
    }
}
