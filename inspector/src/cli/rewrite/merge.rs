use std::path::PathBuf;

use jfrkit::Result;

use crate::context::Context;

/// Join recordings of different JVMs into one that the JDK too reads correctly
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit merge web.jfr worker.jfr -o both.jfr
  jfrkit merge joined-with-cat.jfr -o mended.jfr")]
pub(crate) struct Args {
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    report: super::ReportOption,
    /// The recordings
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let mut input = context.open_all(&self.files)?;
        super::write_recording(context, &self.output, ("Merged", self.report.format()), |out| {
            jfrkit::rewrite::merge(&mut input, out)
        })?;
        context.report(&input);
        Ok(())
    }
}
