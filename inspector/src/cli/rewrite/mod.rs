//! The commands that write recordings.

pub(crate) mod assemble;
pub(crate) mod disassemble;
pub(crate) mod dump;
pub(crate) mod encode;
pub(crate) mod merge;
pub(crate) mod repair;
pub(crate) mod scrub;
pub(crate) mod symbolize;
pub(crate) mod validate;

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use jfrkit::rewrite::Rewritten;
use jfrkit::{Error, Format, Input, Output, Result, Writes, terminal_safe_line};

use crate::context::Context;
use crate::options::format_among;
use crate::output::write_to;
use crate::streams;

#[derive(clap::Args)]
struct ReportOption {
    /// How to say what was done
    #[arg(long, value_parser = format_among(Rewritten::FORMATS), ignore_case = true, default_value = "text")]
    format: Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl ReportOption {
    fn format(&self) -> Format {
        if self.json { Format::Json } else { self.format }
    }
}

/// Writes a recording to `output`, or to standard output for `-`, and then says what was done.
fn write_recording(
    context: &Context,
    output: &Path,
    (what, format): (&str, Format),
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<Rewritten>,
) -> Result<()> {
    let to_stdout = streams::is_stdout(output);
    if to_stdout && io::stdout().is_terminal() {
        return Err(Error::new("a recording is binary; name a file, or pipe it on"));
    }
    context.protect_inputs(Some(output))?;
    let report = write_to(Some(output), write)?;
    if to_stdout {
        return report.write(format, io::stderr());
    } else if format == Format::Json {
        return report.write(format, io::stdout());
    }
    let path = std::path::absolute(output).unwrap_or_else(|_| output.to_owned());
    let path = path.to_string_lossy();
    Ok(writeln!(io::stdout(), "{what} recording file written to:\n{}\n{report}", terminal_safe_line(&path))?)
}

/// A shell turns `scrub *.jfr` into an input and an output.
fn protect_other_recording(context: &Context, output: &Path, input: &mut Input) -> Result<()> {
    context.protect_inputs(Some(output))?;
    if !streams::is_stdout(output) && jfrkit::rewrite::is_another_recording(output, input)? {
        let cause = "this is another recording, and would be lost; write to another file, or replace it with --force";
        return Err(Error::in_file(output, cause));
    }
    Ok(())
}

/// The name of a recording without `.jfr` and the extensions of its containers.
fn stem(recording: &Path) -> String {
    let path = std::path::absolute(recording).unwrap_or_else(|_| recording.to_owned());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let without = |name: &str, endings: &[&str]| {
        let ending = endings.iter().find(|ending| name.to_ascii_lowercase().ends_with(*ending));
        name[..name.len() - ending.map_or(0, |ending| ending.len())].to_owned()
    };
    without(&without(&name, &[".tar.gz", ".tgz", ".tar", ".gz", ".zip", ".lz4", ".zst"]), &[".jfr"])
}
