use std::path::PathBuf;

use jfrkit::{Result, metadata::Metadata};

use crate::context::{Context, write_to};
use crate::options::TypeOptions;

/// Show the types that a recording declares
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit metadata --events CPULoad,GarbageCollection recording.jfr
  jfrkit metadata --json --categories GC recording.jfr")]
pub(crate) struct Args {
    #[command(flatten)]
    types: TypeOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let mut input = context.open(&self.file)?.filter(self.types.filter());
        let metadata = Metadata::read(&mut input)?;
        write_to(None, |out| if self.json { metadata.write_json(out) } else { metadata.write_text(out) })?;
        context.report(&input);
        Ok(())
    }
}
