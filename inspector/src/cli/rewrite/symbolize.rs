use std::path::PathBuf;

use jfrkit::Result;

use crate::context::Context;

/// Name the frames of a Rust program that ran stripped, from its debug files
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit symbolize app.jfr --debug app.debug -o named.jfr
  jfrkit symbolize app.jfr --debug target/release/app --debug libplugin.so -o named.jfr

A debug file is matched by its build id, so it must be of the very build that ran.")]
pub(crate) struct Args {
    /// An unstripped program or library, or a file from `objcopy --only-keep-debug`
    #[arg(long, required = true, value_name = "FILE")]
    debug: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The recordings
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let mut input = context.open_all(&self.files)?;
        self.debug.iter().for_each(|file| context.also_reads(file));
        super::write_recording(context, &self.output, ("Symbolized", jfrkit::Format::Text), |out| {
            jfrkit::rewrite::symbolize(&mut input, &self.debug, out)
        })?;
        context.report(&input);
        Ok(())
    }
}
