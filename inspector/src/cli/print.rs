use jfrkit::{Format, Print, Result};

use crate::context::Context;
use crate::follow::{self, FollowOption};
use crate::options::{EventOptions, ResultOptions};
use crate::output::write_to;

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
    output: ResultOptions<Print>,
    /// The same as --format xml
    #[arg(long, group = "form")]
    xml: bool,
    /// The same as --format exact: text, with times and amounts in full precision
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

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let format = self.xml.then_some(Format::Xml).or(self.exact.then_some(Format::Exact));
        let print = Print::new(format.map_or_else(|| self.output.format(), Ok)?).stack_depth(self.stack_depth);
        if self.follow.follow {
            return follow::run(&self.events, context, |input, out| print.write(input, out));
        }
        let mut input = self.events.open(context, self.output.path())?;
        write_to(self.output.path(), |out| print.write(&mut input, out))?;
        context.report(&input);
        Ok(())
    }
}
