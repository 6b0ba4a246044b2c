use jfrkit::{Result, Summary};

use crate::context::{Context, write_to};
use crate::options::{EventOptions, FormatOption, OutputOption, ReportFormat};

/// Count the events of each type
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit summary recording.jfr
  jfrkit summary --json recording.jfr | jq '.types[0]'")]
pub(crate) struct Args {
    #[command(flatten)]
    format: FormatOption<ReportFormat>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    events: EventOptions,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let is_json = self.format.for_output(&self.output)? == ReportFormat::Json;
        let mut input = self.events.open(context, self.output.path())?;
        let summary = Summary::read(&mut input)?;
        write_to(self.output.path(), |out| if is_json { summary.write_json(out) } else { summary.write_text(out) })?;
        context.report(&input);
        Ok(())
    }
}
