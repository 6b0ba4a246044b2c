use std::path::PathBuf;

use jfrkit::Result;

use crate::context::{Context, warn};

/// Save what can be saved of an unfinished or damaged recording
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit repair hs_err_pid4711.jfr -o saved.jfr
  jfrkit repair repository/2026_03_01_12_00_00_4711 -o saved.jfr

It says what was saved and lost, and exits with 0 once it has written a file.")]
pub(crate) struct Args {
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    report: super::ReportOption,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let mut input = context.open(&self.file)?;
        super::write_recording(context, &self.output, ("Repaired", self.report.format()), |out| {
            jfrkit::rewrite::repair(&mut input, out)
        })?;
        // Its losses are in its report.
        input.warnings().iter().for_each(warn);
        Ok(())
    }
}
