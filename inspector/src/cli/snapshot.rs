use std::path::{Path, PathBuf};

use jfrkit::{Error, ErrorKind, Result, Snapshot};

use crate::context::{Context, warn};
use crate::options::{EventOptions, OutputOption};
use crate::output::write_to;

/// Print a stable text of a recording, or compare it with a golden file
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit snapshot --events 'shop.*' run.jfr --update golden.txt
  jfrkit snapshot --events 'shop.*' run.jfr --check golden.txt
  jfrkit snapshot --mask 'Request.bytes,*Id' --stack-depth 0 run.jfr")]
pub(crate) struct Args {
    /// Mask these fields too: names or Type.field, with commas between them; * and ? are wildcards
    #[arg(long, value_name = "FIELDS")]
    mask: Vec<String>,
    /// Show this many frames of each stack trace; 0 leaves them out [default: all]
    #[arg(long, value_name = "N")]
    stack_depth: Option<usize>,
    /// Show the line number of each frame
    #[arg(long)]
    lines: bool,
    /// Keep the events in the order in which they were committed [default: sorted by their text]
    #[arg(long)]
    keep_order: bool,
    /// Show identical events once, after their number
    #[arg(long)]
    count: bool,
    /// Compare with this file; if they differ, show how and exit with 1
    #[arg(long, value_name = "GOLDEN", conflicts_with = "update")]
    check: Option<PathBuf>,
    /// Write the snapshot to this file
    #[arg(long, value_name = "GOLDEN", conflicts_with = "output")]
    update: Option<PathBuf>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    events: EventOptions,
}

fn has_events(golden: &Path) -> bool {
    Snapshot::compare(golden, "").is_ok_and(|diff| diff.is_some())
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let depth = self.stack_depth.unwrap_or(usize::MAX);
        let snapshot =
            self.mask.iter().fold(Snapshot::new().count(self.count), |snapshot, fields| snapshot.mask(fields));
        let output = self.update.as_deref().or(self.output.path());
        self.check.iter().for_each(|golden| context.also_reads(golden));
        let mut input = self.events.open(context, output)?;
        let text = match snapshot.stack_depth(depth).lines(self.lines).keep_order(self.keep_order).take(&mut input) {
            // That the golden file's events are gone is a difference.
            Err(error) if error.kind() == ErrorKind::NoEvents && self.check.as_deref().is_some_and(has_events) => {
                warn(error);
                String::new()
            }
            taken => taken?,
        };
        context.report(&input);
        let Some(golden) = &self.check else {
            return write_to(output, |out| Ok(out.write_all(text.as_bytes())?));
        };
        if !golden.exists() {
            return Err(Error::in_file(golden, "there is no such golden file; make it with --update"));
        }
        if let Some(diff) = Snapshot::compare(golden, &text)? {
            context.fail_check();
            write_to(output, |out| Ok(out.write_all(diff.as_bytes())?))?;
            warn(format!("the recording differs from {}; if that is intended, use --update", golden.display()));
        }
        Ok(())
    }
}
