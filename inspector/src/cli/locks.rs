use std::path::PathBuf;

use jfrkit::locks::Report;
use jfrkit::{Filter, Result};

use crate::context::{Context, write_to};
use crate::options::{ReportFormat, TimeOptions};

/// Show who holds each lock and who waits for it, with blocking chains and deadlocks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit locks recording.jfr
  jfrkit locks --since 5min recording.jfr
  jfrkit locks --format json recording.jfr | jq '.dumps[].deadlocks[]'

Holders come from jdk.ThreadDump, and times from jdk.JavaMonitorEnter and jdk.ThreadPark.")]
pub(crate) struct Args {
    /// The recording
    file: PathBuf,
    /// How to write the report; JSON leaves nothing out
    #[arg(long, value_enum, default_value_t = ReportFormat::Text)]
    format: ReportFormat,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    time: TimeOptions,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let mut input = context.open(&self.file)?.filter(self.time.narrow(Filter::new()));
        context.protect_inputs(self.output.as_deref())?;
        let report = Report::read(&mut input)?;
        context.report(&input);
        write_to(self.output.as_deref(), |out| match self.format {
            ReportFormat::Text => report.write_text(out),
            ReportFormat::Json => report.write_json(out),
        })
    }
}
