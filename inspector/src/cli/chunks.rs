use std::path::PathBuf;

use jfrkit::{Result, Structure};

use crate::context::{Context, write_to};
use crate::options::{FormatOption, OutputOption, ReportFormat};

/// Show the physical structure: headers, metadata and constant pools, with offsets
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit chunks recording.jfr
  jfrkit chunks --json recording.jfr | jq '.chunks[].bytes'")]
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
        let structure = Structure::read(&mut input)?;
        write_to(
            self.output.path(),
            |out| if is_json { structure.write_json(out) } else { structure.write_text(out) },
        )?;
        context.report(&input);
        Ok(())
    }
}
