use std::path::PathBuf;

use jfrkit::{Result, Structure};

use crate::context::{Context, write_to};

/// Show the physical structure: headers, metadata and constant pools, with offsets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit chunks recording.jfr
  jfrkit chunks --json recording.jfr | jq '.chunks[].bytes'")]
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
        let structure = Structure::read(&mut input)?;
        write_to(None, |out| if self.json { structure.write_json(out) } else { structure.write_text(out) })?;
        context.report(&input);
        Ok(())
    }
}
