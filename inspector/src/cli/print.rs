use std::path::PathBuf;

use jfrkit::{Print, Result};

use crate::context::{Context, write_to};
use crate::options::TypeOptions;

/// Print events as text, JSON or XML, as the JDK's `jfr print` does
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit print --events CPULoad,GarbageCollection recording.jfr
  jfrkit print --json --stack-depth 64 recording.jfr > recording.json
  jfrkit print --categories 'GC,Java*' - < recording.jfr.gz")]
pub(crate) struct Args {
    /// Print one JSON document
    #[arg(long, group = "form")]
    json: bool,
    /// Print one XML document
    #[arg(long, group = "form")]
    xml: bool,
    /// Print text, with times and amounts in full precision
    #[arg(long, group = "form")]
    exact: bool,
    #[command(flatten)]
    types: TypeOptions,
    /// Show this many frames of each stack trace
    #[arg(long, value_name = "N", default_value_t = 5)]
    stack_depth: usize,
    /// The recording
    file: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let forms = [(self.json, Print::json()), (self.xml, Print::xml()), (self.exact, Print::exact())];
        let print = forms.into_iter().find_map(|(chosen, form)| chosen.then_some(form)).unwrap_or(Print::text());
        let print = print.stack_depth(self.stack_depth);
        let mut input = context.open(&self.file)?.filter(self.types.filter());
        write_to(None, |out| print.write(&mut input, out))?;
        context.report(&input);
        Ok(())
    }
}
