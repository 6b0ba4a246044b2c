use std::path::PathBuf;

use jfrkit::{Result, Structure};

use crate::context::Context;
use crate::options::ResultOptions;

/// Show the physical structure: headers, metadata and constant pools, with offsets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit chunks recording.jfr
  jfrkit chunks --json recording.jfr | jq '.chunks[].bytes'")]
pub(crate) struct Args {
    #[command(flatten)]
    output: ResultOptions<Structure>,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let mut input = context.open(&self.file)?;
        self.output.check(context)?;
        let structure = Structure::read(&mut input)?;
        self.output.write(&structure)?;
        context.report(&input);
        Ok(())
    }
}
