use std::path::PathBuf;

use jfrkit::{Result, Summary};

use crate::context::{Context, write_to};

/// Count the events of each type
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit summary recording.jfr
  jfrkit summary --json recording.jfr | jq '.types[0]'")]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let mut input = context.open(&self.file)?;
        let summary = Summary::read(&mut input)?;
        write_to(None, |out| if self.json { summary.write_json(out) } else { summary.write_text(out) })?;
        context.report(&input);
        Ok(())
    }
}
