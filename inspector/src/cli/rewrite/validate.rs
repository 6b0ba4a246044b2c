use std::path::PathBuf;

use jfrkit::Result;

use crate::context::{Context, write_to};
use crate::options::{FormatOption, OutputOption, ReportFormat};

/// List structural faults, and what would trip the JDK or Mission Control
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit validate recording.jfr
  jfrkit validate --json recording.jfr | jq '.findings[]'

It exits with 1 if there is a fault. Notes do not change the exit code.")]
pub(crate) struct Args {
    #[command(flatten)]
    format: FormatOption<ReportFormat>,
    #[command(flatten)]
    output: OutputOption,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let is_json = self.format.for_output(&self.output)? == ReportFormat::Json;
        let mut input = context.open(&self.file)?;
        context.protect_inputs(self.output.path())?;
        let validation = jfrkit::rewrite::validate(&mut input)?;
        if !validation.passed() {
            context.fail_check();
        }
        write_to(
            self.output.path(),
            |out| if is_json { validation.write_json(out) } else { validation.write_text(out) },
        )
    }
}
