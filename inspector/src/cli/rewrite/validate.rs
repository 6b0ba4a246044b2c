use std::path::PathBuf;

use jfrkit::Result;
use jfrkit::rewrite::Validation;

use crate::context::Context;
use crate::options::ResultOptions;

/// List structural faults, and what would trip the JDK or Mission Control
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit validate recording.jfr
  jfrkit validate --json recording.jfr | jq '.findings[]'

It exits with 1 if there is a fault. Notes do not change the exit code.")]
pub(crate) struct Args {
    #[command(flatten)]
    output: ResultOptions<Validation>,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let mut input = context.open(&self.file)?;
        self.output.check(context)?;
        let validation = jfrkit::rewrite::validate(&mut input)?;
        if !validation.passed() {
            context.fail_check();
        }
        self.output.write(&validation)
    }
}
