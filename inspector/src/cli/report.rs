use std::path::PathBuf;

use jfrkit::report::Report;
use jfrkit::{Filter, Result};

use crate::context::Context;
use crate::options::{ConditionOptions, ResultOptions, ScopeOptions};
use crate::record::RecordOptions;

/// Say what is wrong in a recording, when it was, which code did it, and where the time went
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit report recording.jfr
  jfrkit report recording.jfr -o report.html
  jfrkit report --pid 4242 --for 30s
  jfrkit report now.jfr --baseline healthy.jfr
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
    /// Also say what changed since this recording of a better time
    #[arg(long, value_name = "FILE")]
    baseline: Vec<PathBuf>,
    /// The recordings or thread dumps; each process is judged by itself
    #[arg(required_unless_present = "pid", conflicts_with = "pid", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Record this JVM first, and keep the recording as jvm-PID-TIME.jfr in the folder for temporary files
    #[arg(long, value_name = "PID")]
    pid: Option<u32>,
    #[command(flatten)]
    recording: RecordOptions,
}

impl Args {
    pub(crate) fn run(mut self, context: &mut Context) -> Result<()> {
        crate::allocator::give_back_large_blocks();
        let baseline = (!self.baseline.is_empty()).then(|| context.open_all(&self.baseline)).transpose()?;
        let baseline =
            baseline.map(|input| self.conditions.apply(input, self.scope.of_threads(Filter::new()))).transpose()?;
        if let Some(pid) = self.pid {
            self.output.check(context)?;
            self.files.push(std::env::temp_dir().join(crate::record::file_name(Some(pid))));
            self.recording.record(pid, &self.files[0], context)?;
            crate::progress::say(&format!("the recording is in {}", self.files[0].display()));
        }
        let mut input =
            self.conditions.apply(context.open_with_dumps(&self.files)?, self.scope.narrow(Filter::new()))?;
        self.output.check(context)?;
        let mut report = Report::read(&mut input)?;
        if let Some(mut baseline) = baseline {
            report = report.with_baseline(&Report::read(&mut baseline)?);
            context.report(&baseline);
        }
        context.report_beside(&input, self.output.path());
        if self.fail_on_problem && report.has_problem() {
            context.fail_check();
        }
        self.output.write(&report)
    }
}
