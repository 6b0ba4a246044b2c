use std::path::PathBuf;

use jfrkit::Result;

use crate::context::{Context, write_to};

/// List structural faults, and what would trip the JDK or Mission Control
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit validate recording.jfr
  jfrkit validate --json recording.jfr | jq '.findings[]'

It exits with 1 if there is a fault. Notes do not change the exit code.")]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let validation = jfrkit::rewrite::validate(&mut context.open(&self.file)?)?;
        if !validation.passed() {
            context.fail_check();
        }
        write_to(None, |out| if self.json { validation.write_json(out) } else { validation.write_text(out) })
    }
}
