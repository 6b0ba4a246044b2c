use std::io::{self, IsTerminal};
use std::path::PathBuf;

use jfrkit::{Filter, Query, Result};

use crate::context::Context;
use crate::options::{ConditionOptions, ResultOptions, ScopeOptions};
use crate::output::write_to;

/// Group, count and measure events, or list them
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    /// The event types: full or short names with commas between them; * and ? are wildcards
    events: String,
    /// A row for each value of these fields, with commas between them
    #[arg(long, value_name = "FIELDS")]
    by: Vec<String>,
    /// The statistics of each row, or the fields of each event [default: count, or all fields]
    #[arg(long, value_name = "COLUMNS")]
    show: Vec<String>,
    /// A row for each interval of this length, such as 1s
    #[arg(long, value_name = "DURATION")]
    every: Option<String>,
    /// Sort by these columns: numbers from the greatest, unless `asc` follows [default: the first statistic]
    #[arg(long, value_name = "COLUMNS")]
    sort: Vec<String>,
    /// Only the first N rows; in a list of events, the longest
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    #[command(flatten)]
    conditions: ConditionOptions,
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    output: ResultOptions<Query>,
    /// The greatest width of the text in characters [default: the terminal's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    width: Option<u16>,
    /// The recordings
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

const AFTER_HELP: &str = "\
Fields:
  route, heapSpace.committedSize   the event's own; `jfrkit metadata FILE` lists them
  type, thread                     its type and its thread
  method, site                     the top frame of its stack, and the nearest frame of the application
  recording                        the path of its recording
  during.route                     a field of the event that --during found around it

Statistics:
  count, rate, share               events: in all, in a second, and as a part of all rows
  sum(f), rate(f), share(f)        the same for the total of a field
  mean(f), min(f), max(f), p99(f), p99.9(f), distinct(f)

Examples:
  jfrkit query shop.Request app.jfr --by route --show 'count,p99(duration)' --sort 'p99(duration)' --top 10
  jfrkit query GCPhasePause app.jfr --every 1s --show 'sum(duration)'
  jfrkit query 'ThreadPark,SocketRead' app.jfr --during 'shop.Request where duration > 200 ms' \\
    --by during.route,site --show 'sum(duration)'
  jfrkit query FileRead app.jfr --where 'path = *.log' --top 5";

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        crate::allocator::give_back_large_blocks();
        let is_for_terminal = self.output.path().is_none() && io::stdout().is_terminal();
        let terminal_width = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0);
        let width = self.width.or_else(|| terminal_width().filter(|_| is_for_terminal));
        let format = self.output.format()?;

        let mut query = Query::new(&self.events).format(format).bars(is_for_terminal);
        query = self.by.iter().fold(query, |query, fields| query.by(fields));
        query = self.show.iter().try_fold(query, |query, columns| query.show(columns))?;
        query = self.sort.iter().try_fold(query, |query, columns| query.sort(columns))?;
        query = self.every.iter().try_fold(query, |query, length| query.every(length))?;
        query = self.top.into_iter().fold(query, |query, rows| query.top(rows as usize));
        query = width.into_iter().fold(query, |query, width| query.width(width.into()));

        let mut input = self.conditions.apply(context.open_all(&self.files)?, self.scope.narrow(Filter::new()))?;
        context.protect_inputs(self.output.path())?;
        write_to(self.output.path(), |out| query.write(&mut input, out))?;
        context.report_beside(&input, self.output.path());
        Ok(())
    }
}
