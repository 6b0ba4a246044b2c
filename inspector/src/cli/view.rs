use std::fmt::Write;

use jfrkit::Result;
use jfrkit::view::{self, View};

use crate::context::Context;
use crate::options::{EventOptions, ResultOptions};
use crate::output::write_to;

/// Show a table, such as the hottest methods or the garbage collections
#[derive(clap::Args)]
#[command(after_help = after_help())]
pub(crate) struct Args {
    /// A view from the list below, an event type's name, types, all-views or all-events
    view: String,
    #[command(flatten)]
    output: ResultOptions<View>,
    /// The width of the text in characters [default: to suit the table, up to about 120]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    width: Option<u16>,
    /// Which end to leave out of a text that does not fit [default: end, for most views]
    #[arg(long, value_enum, value_name = "END")]
    truncate: Option<Truncate>,
    /// The most lines in a cell, and so the most frames of a stack trace [default: depends on the view]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    cell_height: Option<u32>,
    /// Say where each column comes from, and how the rows are chosen
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    events: EventOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Truncate {
    Beginning,
    End,
}

fn after_help() -> String {
    let mut help = String::new();
    for (heading, mut names) in View::sections() {
        names.sort_unstable();
        let rows = names.len().div_ceil(3);
        let _ = writeln!(help, "{heading} views:");
        for row in 0..rows {
            let line: String = names.iter().skip(row).step_by(rows).map(|name| format!("{name:32}")).collect();
            let _ = writeln!(help, "  {}", line.trim_end());
        }
        help.push('\n');
    }
    help + "Examples:
  jfrkit view hot-methods recording.jfr
  jfrkit view --width 160 --cell-height 5 contention-by-site recording.jfr
  jfrkit view --format csv gc recording.jfr > gc.csv
  jfrkit view types recording.jfr
  jfrkit view --truncate beginning jdk.FileRead recording.jfr"
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let format = self.output.format()?;
        let view = View::new(self.view).verbose(self.verbose).format(format);
        let view = match self.truncate {
            Some(Truncate::Beginning) => view.truncate(view::Truncate::Beginning),
            Some(Truncate::End) => view.truncate(view::Truncate::End),
            None => view,
        };
        let view = self.width.map(usize::from).into_iter().fold(view, View::width);
        let view = self.cell_height.map(|lines| lines as usize).into_iter().fold(view, View::cell_height);
        let mut input = self.events.open(context, self.output.path())?;
        let written = write_to(self.output.path(), |out| view.write(&mut input, out));
        context.report_beside(&input, self.output.path());
        written
    }
}
