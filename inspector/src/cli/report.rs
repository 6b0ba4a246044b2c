use std::path::PathBuf;

use jfrkit::report::Report;
use jfrkit::{Filter, Result};

use crate::context::Context;
use crate::options::{ConditionOptions, ResultOptions, ScopeOptions};

/// Say what is wrong in a recording, when it was, which code did it, and where the time went
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit report recording.jfr
  jfrkit report recording.jfr -o report.html
  jfrkit report --thread 'http-*' --during 'shop.Request where duration > 1 s' recording.jfr
  jfrkit report --since 30s --fail-on-problem --format json recording.jfr

The page has charts and flame graphs for any range of time, and needs no network.")]
pub(crate) struct Args {
    /// Exit with 1 if a problem is found
    #[arg(long)]
    fail_on_problem: bool,
    #[command(flatten)]
    output: ResultOptions<Report>,
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    conditions: ConditionOptions,
    /// The recordings; each process is judged by itself
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        crate::allocator::give_back_large_blocks();
        let mut input = self.conditions.apply(context.open_all(&self.files)?, self.scope.narrow(Filter::new()))?;
        self.output.check(context)?;
        let report = Report::read(&mut input)?;
        context.report_beside(&input, self.output.path());
        if self.fail_on_problem && report.has_problem() {
            context.fail_check();
        }
        self.output.write(&report)
    }
}
