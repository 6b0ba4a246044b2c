//! What all commands share: opening inputs, standard output, messages and the exit code.

use std::fmt::Display;
use std::fs::Metadata;
use std::io::{self, IsTerminal, Read, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::styling::AnsiColor;
use jfrkit::decoder::Recording;
use jfrkit::decoder::raw::is_chunk_file;
use jfrkit::{Error, Input, Result, terminal_safe};

use crate::errors::Errors;
use crate::streams::{self, FileId};

pub(crate) struct Context {
    jobs: Option<NonZeroUsize>,
    /// Whether `--redact` or `--no-redact` was given.
    pub(crate) redact: Option<bool>,
    stdin_taken: bool,
    inputs: Vec<PathBuf>,
    /// The file that the shell gave as standard input, once that is read.
    redirected: Option<FileId>,
    incomplete: bool,
    check_failed: bool,
}

impl Context {
    pub(crate) fn new(jobs: Option<NonZeroUsize>) -> Self {
        Self {
            jobs,
            redact: None,
            stdin_taken: false,
            inputs: Vec::new(),
            redirected: None,
            incomplete: false,
            check_failed: false,
        }
    }

    /// A file, a folder, or `-` for standard input.
    pub(crate) fn open(&mut self, path: &Path) -> Result<Input> {
        let input = if path != Path::new("-") {
            // Found out now, so that a mistyped name does not wait for the files before it.
            path.metadata().map_err(|error| Error::io(path, error))?;
            self.reads_recording(path);
            Input::open(path)
        } else if io::stdin().is_terminal() {
            return Err(Error::new("standard input is a terminal; pipe a recording in, or name a file"));
        } else if std::mem::replace(&mut self.stdin_taken, true) {
            return Err(Error::new("standard input (-) can be named only once"));
        } else {
            self.reads_stdin();
            Input::new(Recording::from_reader("standard input", io::stdin()))
        };
        Ok(self.set_up(input))
    }

    /// Applies the options that hold for every input.
    pub(crate) fn set_up(&self, input: Input) -> Input {
        let input = self.jobs.map(NonZeroUsize::get).into_iter().fold(input, Input::jobs);
        self.redact.into_iter().fold(input, Input::redact)
    }

    /// A text file, or `-` for standard input, with its name for messages.
    pub(crate) fn open_text(&mut self, path: &Path) -> Result<(String, Box<dyn Read + Send>)> {
        if path == Path::new("-") {
            self.reads_stdin();
            return Ok(("standard input".to_owned(), Box::new(io::stdin())));
        }
        self.reads_recording(path);
        let file = std::fs::File::open(path).map_err(|error| Error::io(path, error))?;
        Ok((path.display().to_string(), Box::new(file)))
    }

    fn reads_recording(&mut self, path: &Path) {
        self.also_reads(path);
        let chunks = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let files =
            chunks.filter(|chunk| is_chunk_file(chunk)).chain([path.to_owned()]).filter_map(|it| it.metadata().ok());
        // A pipe is private whatever goes through it.
        files.filter(|file| file.is_file() || file.is_dir()).for_each(|file| jfrkit::keep_as_private_as(&file));
    }

    fn reads_stdin(&mut self) {
        if let Some(file) = streams::stdin().filter(Metadata::is_file) {
            jfrkit::keep_as_private_as(&file);
            self.redirected = FileId::of(&file);
        }
    }

    /// Several recordings as one input.
    pub(crate) fn open_all(&mut self, paths: &[impl AsRef<Path>]) -> Result<Input> {
        let inputs = paths.iter().map(|path| self.open(path.as_ref())).collect::<Result<Vec<_>>>()?;
        inputs.into_iter().reduce(Input::chain).ok_or_else(|| Error::new("name at least one recording"))
    }

    /// Counts a file that is no recording, such as a rules file, among the inputs.
    pub(crate) fn also_reads(&mut self, path: &Path) {
        self.inputs.extend(path.canonicalize());
    }

    /// Refuses an output that would replace one of the recordings opened so far, or a chunk in a repository. Without a
    /// path it is standard output, which the shell may be appending to an input.
    pub(crate) fn protect_inputs(&self, output: Option<&Path>) -> Result<()> {
        let Some(output) = output.filter(|&output| !streams::is_stdout(output)) else {
            let file = streams::stdout().filter(Metadata::is_file).and_then(|file| FileId::of(&file));
            let mut inputs = self.inputs.iter().map(|input| FileId::at(input)).chain([self.redirected]);
            return match file.is_some() && inputs.any(|input| input == file) {
                true => Err(Error::new("standard output is also an input; write to another file")),
                false => Ok(()),
            };
        };
        let is_input = |path: PathBuf| {
            self.inputs.iter().any(|input| path == *input || (is_chunk_file(&path) && path.starts_with(input)))
        };
        let is_redirected = self.redirected.is_some() && FileId::at(output) == self.redirected;
        match is_redirected || output.canonicalize().is_ok_and(is_input) {
            true => Err(Error::in_file(output, "this is also an input; write to another file")),
            false => Ok(()),
        }
    }

    /// Shows the warnings and losses of an input that has been read. A loss makes the exit code 3.
    pub(crate) fn report(&mut self, input: &Input) {
        self.say_remarks(input, false);
    }

    /// As [`report`](Self::report), for a job whose `output` may hold some of them. One terminal shows each only once.
    pub(crate) fn report_beside(&mut self, input: &Input, output: Option<&Path>) {
        self.say_remarks(input, output.is_none() && io::stdout().is_terminal() && io::stderr().is_terminal());
    }

    fn say_remarks(&mut self, input: &Input, skip_those_in_output: bool) {
        input.remarks(skip_those_in_output).iter().for_each(warn);
        self.incomplete |= !input.losses().is_empty();
    }

    /// Makes the exit code 3.
    pub(crate) fn mark_incomplete(&mut self) {
        self.incomplete = true;
    }

    /// Makes the exit code 1. Call it before writing the report, so that a closed pipe cannot hide the failure.
    pub(crate) fn fail_check(&mut self) {
        self.check_failed = true;
    }

    pub(crate) fn exit(self, outcome: Result<()>, errors: Errors) -> ExitCode {
        ExitCode::from(match outcome {
            Err(error) if !error.is_broken_pipe() => {
                errors.tell(&error);
                2
            }
            _ if self.check_failed => 1,
            _ if self.incomplete => 3,
            _ => 0,
        })
    }
}

pub(crate) fn warn(message: impl Display) {
    say(AnsiColor::Yellow, "warning", message);
}

pub(crate) fn say_error(message: impl Display) {
    say(AnsiColor::Red, "error", message);
}

fn say(colour: AnsiColor, level: &str, message: impl Display) {
    let style = colour.on_default().bold();
    // There is nowhere left to report a failure to.
    let _ = writeln!(anstream::stderr(), "jfrkit: {style}{level}{style:#}: {}", terminal_safe(&message.to_string()));
}
