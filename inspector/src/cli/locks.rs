use jfrkit::Result;
use jfrkit::locks::Report;

use crate::context::{Context, write_to};
use crate::options::{EventOptions, FormatOption, OutputOption, ReportFormat};

/// Show who holds each lock and who waits for it, with blocking chains and deadlocks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit locks recording.jfr
  jfrkit locks --since 5min recording.jfr
  jfrkit locks --format json recording.jfr | jq '.dumps[].deadlocks[]'

Holders come from jdk.ThreadDump, and times from jdk.JavaMonitorEnter and jdk.ThreadPark.")]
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
        let report = Report::read(&mut input)?;
        context.report_beside(&input, self.output.path());
        write_to(self.output.path(), |out| if is_json { report.write_json(out) } else { report.write_text(out) })
    }
}
