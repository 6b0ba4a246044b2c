use jfrkit::{Print, Result};

use crate::context::{Context, write_to};
use crate::follow::{self, FollowOption};
use crate::options::{EventOptions, FormatOption, Formats, OutputOption};

/// Print events as text, JSON or XML, as the JDK's `jfr print` does
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit print --events CPULoad,GarbageCollection recording.jfr
  jfrkit print --json --stack-depth 64 recording.jfr > recording.json
  jfrkit print --categories 'GC,Java*' - < recording.jfr.gz
  jfrkit print --follow --events 'shop.*' --where 'duration > 1 s' /var/tmp/jfr")]
pub(crate) struct Args {
    #[command(flatten)]
    format: FormatOption<Format>,
    #[command(flatten)]
    output: OutputOption,
    /// The same as --format xml
    #[arg(long, group = "form")]
    xml: bool,
    /// The same as --format exact
    #[arg(long, group = "form")]
    exact: bool,
    /// Show this many frames of each stack trace
    #[arg(long, value_name = "N", default_value_t = 5)]
    stack_depth: usize,
    #[command(flatten)]
    events: EventOptions,
    #[command(flatten)]
    follow: FollowOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// With rounded times and amounts
    Text,
    /// Text, with times and amounts in full precision
    Exact,
    /// One JSON document
    Json,
    /// One XML document
    Xml,
}

impl Formats for Format {
    const TEXT: Self = Self::Text;
    const JSON: Self = Self::Json;
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let format = self.xml.then_some(Format::Xml).or(self.exact.then_some(Format::Exact));
        let print = match format.map_or_else(|| self.format.for_output(&self.output), Ok)? {
            Format::Text => Print::text(),
            Format::Exact => Print::exact(),
            Format::Json => Print::json(),
            Format::Xml => Print::xml(),
        };
        let print = print.stack_depth(self.stack_depth);
        if self.follow.follow {
            return follow::run(&self.events, context, |input, out| print.write(input, out));
        }
        let mut input = self.events.open(context, self.output.path())?;
        write_to(self.output.path(), |out| print.write(&mut input, out))?;
        context.report(&input);
        Ok(())
    }
}
