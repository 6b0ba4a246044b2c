use std::path::PathBuf;

use jfrkit::check::{Budgets, Judgement, Status};
use jfrkit::{Error, Filter, Result};

use crate::context::Context;
use crate::options::{ApplicationOption, ResultOptions, ScopeOptions};

/// Check recordings against absolute budgets, such as a limit on GC pauses
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    /// The TOML file with the budgets
    #[arg(long, value_name = "FILE")]
    rules: PathBuf,
    #[command(flatten)]
    output: ResultOptions<Judgement>,
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    application: ApplicationOption,
    /// The recordings; each is judged by itself
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

const AFTER_HELP: &str = r#"Examples:
  jfrkit check --rules budgets.toml recording.jfr
  jfrkit check --rules budgets.toml --since 30s --format json run-*.jfr

A rules file:
  [[budget]]
  event = "jdk.GCPhasePause"
  field = "duration"
  p99 = "20 ms"                  # at most; also sum, mean, max, min, and "< 20 ms" or ">= 1"

  [[budget]]
  event = "shop.Request"
  by = "route"                   # a limit on each route
  field = "duration"
  max = "1 s"

  [[budget]]
  event = "jdk.JavaErrorThrow"
  where = ["thrownClass != java.lang.NoSuchMethodError"]
  count = 0                      # or a rate: "100/s", and for sum "5 MB/s"

The exit code is 1 if a budget is broken, and 2 if a recording cannot answer one."#;

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let budgets = Budgets::load(&self.rules)?;
        let inputs = self.files.iter().map(|path| context.open(path)).collect::<Result<Vec<_>>>()?;
        context.also_reads(&self.rules);
        self.output.check(context)?;
        let check = |(path, input): (&PathBuf, jfrkit::Input)| {
            let mut input = self.application.apply(input.filter(self.scope.narrow(Filter::new())));
            let report = budgets.check(&path.display().to_string(), &mut input);
            context.report_beside(&input, self.output.path());
            report
        };
        let report: Judgement = self.files.iter().zip(inputs).map(check).collect::<Result<_>>()?;
        if report.status() != Status::Holds {
            context.fail_check();
        }
        let written = self.output.write(&report);
        match report.outcomes().iter().find_map(|outcome| Some((&outcome.subject, outcome.cause.as_ref()?))) {
            Some((subject, cause)) if written.as_ref().err().is_none_or(Error::is_broken_pipe) => {
                Err(Error::new(format!("the {subject} cannot be judged: {cause}")))
            }
            _ => written,
        }
    }
}
