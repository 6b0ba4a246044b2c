use std::path::PathBuf;

use jfrkit::Result;

use crate::context::Context;
use crate::output::write_to;

/// Write a recording as JSON Lines that can be edited, and turned back with `encode`
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit dump recording.jfr > recording.jsonl
  jfrkit dump recording.jfr | sed 's/acme/example/g' | jfrkit encode - -o renamed.jfr")]
pub(crate) struct Args {
    /// Write to this file [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let mut input = context.open(&self.file)?;
        context.protect_inputs(self.output.as_deref())?;
        write_to(self.output.as_deref(), |out| jfrkit::rewrite::dump(&mut input, out))?;
        context.report(&input);
        Ok(())
    }
}
