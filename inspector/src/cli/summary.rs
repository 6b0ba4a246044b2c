use jfrkit::{Result, Summary};

use crate::context::Context;
use crate::options::{EventOptions, ResultOptions};

/// Count the events of each type
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit summary recording.jfr
  jfrkit summary --json recording.jfr | jq '.types[0]'")]
pub(crate) struct Args {
    #[command(flatten)]
    output: ResultOptions<Summary>,
    #[command(flatten)]
    events: EventOptions,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        self.output.format()?;
        let mut input = self.events.open(context, self.output.path())?;
        let summary = Summary::read(&mut input)?;
        self.output.write(&summary)?;
        context.report(&input);
        Ok(())
    }
}
