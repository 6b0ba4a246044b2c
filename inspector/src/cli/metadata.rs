use std::path::PathBuf;

use jfrkit::{Result, metadata::Metadata};

use crate::context::{Context, write_to};
use crate::options::{FormatOption, Formats, OutputOption, TypeOptions};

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
    format: FormatOption<Format>,
    #[command(flatten)]
    output: OutputOption,
    /// The same as --format toml
    #[arg(long, group = "form")]
    toml: bool,
    /// The same as --format sizes
    #[arg(long, group = "form")]
    sizes: bool,
    /// The recordings
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Java classes, as the JDK prints them
    Text,
    /// For programs
    Json,
    /// A metadata file, from which jfrkit-codegen generates Rust types
    Toml,
    /// Each event type's least and greatest encoded size, and its size header
    Sizes,
}

impl Formats for Format {
    const TEXT: Self = Self::Text;
    const JSON: Self = Self::Json;
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let format = self.toml.then_some(Format::Toml).or(self.sizes.then_some(Format::Sizes));
        let format = format.map_or_else(|| self.format.for_output(&self.output), Ok)?;
        let mut input = context.open_all(&self.files)?.filter(self.types.filter());
        context.protect_inputs(self.output.path())?;
        let metadata = Metadata::read(&mut input)?;
        write_to(self.output.path(), |out| match format {
            Format::Text => metadata.write_text(out),
            Format::Json => metadata.write_json(out),
            Format::Toml => metadata.write_toml(out),
            Format::Sizes => metadata.write_sizes(out),
        })?;
        context.report(&input);
        Ok(())
    }
}
