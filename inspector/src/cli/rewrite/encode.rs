use std::path::PathBuf;

use jfrkit::Result;

use crate::context::Context;

/// Turn the JSON Lines that `dump` wrote into a recording
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit encode recording.jsonl -o edited.jfr")]
pub(crate) struct Args {
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The dump, or - for standard input
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let (name, text) = context.open_text(&self.file)?;
        super::write_recording(context, &self.output, ("Encoded", jfrkit::Format::Text), |out| {
            jfrkit::rewrite::encode(&name, text, out)
        })
    }
}
