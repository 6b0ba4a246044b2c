use std::path::PathBuf;

use jfrkit::Result;

use crate::context::Context;

/// Join the chunks in a JVM's repository folder into one recording
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit assemble repository/2026_03_01_12_00_00_4711 recording.jfr")]
pub(crate) struct Args {
    /// The folder that holds the chunks
    repository: PathBuf,
    /// Replace OUT even if REPOSITORY is a file and OUT is another recording
    #[arg(long)]
    force: bool,
    /// The same as OUT
    #[arg(short, long, value_name = "OUT", conflicts_with = "out")]
    output: Option<PathBuf>,
    /// The file to write
    #[arg(required_unless_present = "output")]
    out: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let (mut input, output) = (context.open(&self.repository)?, self.output.or(self.out).unwrap_or_default());
        if !self.force && self.repository.is_file() {
            super::protect_other_recording(context, &output, &mut input)?;
        }
        super::write_recording(context, &output, ("Assembled", jfrkit::Format::Text), |out| {
            jfrkit::rewrite::assemble(&mut input, out)
        })?;
        context.report(&input);
        Ok(())
    }
}
