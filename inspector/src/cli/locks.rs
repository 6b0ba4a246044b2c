use jfrkit::Result;
use jfrkit::locks::Locks;

use crate::context::Context;
use crate::options::{EventOptions, ResultOptions};

/// Show who holds each lock and who waits for it, with blocking chains and deadlocks
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit locks recording.jfr
  jstack 4242 | jfrkit locks -
  jfrkit locks --since 5min recording.jfr
  jfrkit locks --format json recording.jfr | jq '.dumps[].deadlocks[]'

Holders come from jdk.ThreadDump, and times from jdk.JavaMonitorEnter and jdk.ThreadPark.")]
pub(crate) struct Args {
    #[command(flatten)]
    output: ResultOptions<Locks>,
    #[command(flatten)]
    events: EventOptions,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        self.output.format()?;
        let mut input = self.events.narrow(context.open_with_dumps(&self.events.files)?)?;
        context.protect_inputs(self.output.path())?;
        let report = Locks::read(&mut input)?;
        context.report_beside(&input, self.output.path());
        self.output.write(&report)
    }
}
