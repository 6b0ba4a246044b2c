use std::path::PathBuf;

use jfrkit::{Format, Result, metadata::Metadata};

use crate::context::Context;
use crate::options::{ResultOptions, TypeOptions};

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
    #[command(flatten)]
    output: ResultOptions<Metadata>,
    /// The same as --format toml: a metadata file, from which jfrkit-codegen generates Rust types
    #[arg(long, group = "form")]
    toml: bool,
    /// The same as --format sizes: each event type's least and greatest encoded size, and its size header
    #[arg(long, group = "form")]
    sizes: bool,
    /// The recordings
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Args {
    pub(crate) fn run(mut self, context: &mut Context) -> Result<()> {
        self.output.format =
            self.toml.then_some(Format::Toml).or(self.sizes.then_some(Format::Sizes)).or(self.output.format);
        let mut input = context.open_all(&self.files)?.filter(self.types.filter());
        self.output.check(context)?;
        self.output.write(&Metadata::read(&mut input)?)?;
        context.report(&input);
        Ok(())
    }
}
