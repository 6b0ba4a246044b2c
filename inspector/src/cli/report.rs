use std::path::PathBuf;

use jfrkit::report::{self, Report};
use jfrkit::{Filter, Result};

use crate::context::{Context, write_to};
use crate::options::{ApplicationOption, FormatOption, Formats, OutputOption, TimeOptions};

/// Say what is wrong in a recording, when it was, and which code did it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit report recording.jfr
  jfrkit report recording.jfr -o report.html
  jfrkit report --since 30s --fail-on-problem --format json recording.jfr

The page has charts and flame graphs for any range of time, and needs no network.")]
pub(crate) struct Args {
    /// Exit with 1 if a problem is found
    #[arg(long)]
    fail_on_problem: bool,
    #[command(flatten)]
    format: FormatOption<Format>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    time: TimeOptions,
    #[command(flatten)]
    application: ApplicationOption,
    /// The recordings of one process
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "htm")]
    Html,
}

impl Formats for Format {
    const TEXT: Self = Self::Text;
    const JSON: Self = Self::Json;
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let format = self.format.for_output(&self.output)?;
        let mut input = self.application.apply(context.open_all(&self.files)?.filter(self.time.narrow(Filter::new())));
        context.protect_inputs(self.output.path())?;
        let names = self.files.iter().map(|path| path.to_string_lossy()).filter(|name| name != "-");
        let report = names.fold(Report::read(&mut input)?, |report, name| report.of_file(&name));
        context.report_beside(&input, self.output.path());
        if self.fail_on_problem && report.has_problem() {
            context.fail_check();
        }
        let format = match format {
            Format::Text => report::Format::Text,
            Format::Json => report::Format::Json,
            Format::Markdown => report::Format::Markdown,
            Format::Html => report::Format::Html,
        };
        write_to(self.output.path(), |out| report.write(format, out))
    }
}
