use std::path::PathBuf;

use jfrkit::{Result, metadata::Metadata};

use crate::context::{Context, write_to};
use crate::options::TypeOptions;

/// Show the types that a recording declares
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit metadata --events CPULoad,GarbageCollection recording.jfr
  jfrkit metadata --json --categories GC recording.jfr
  jfrkit metadata --toml --events 'shop.*' recording.jfr > shop.toml
  jfrkit metadata --sizes recording.jfr")]
pub(crate) struct Args {
    #[command(flatten)]
    types: TypeOptions,
    /// Print JSON
    #[arg(long, group = "form")]
    json: bool,
    /// Print a metadata file, from which jfrkit-codegen generates Rust types
    #[arg(long, group = "form")]
    toml: bool,
    /// Print each event type's least and greatest encoded size, and its size header
    #[arg(long, group = "form")]
    sizes: bool,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let mut input = context.open(&self.file)?.filter(self.types.filter());
        let metadata = Metadata::read(&mut input)?;
        write_to(None, |out| match self {
            Self { json: true, .. } => metadata.write_json(out),
            Self { toml: true, .. } => metadata.write_toml(out),
            Self { sizes: true, .. } => metadata.write_sizes(out),
            _ => metadata.write_text(out),
        })?;
        context.report(&input);
        Ok(())
    }
}
