use std::path::PathBuf;

use jfrkit::check::{Budgets, Report, Status};
use jfrkit::{Error, Filter, Result};

use crate::context::{Context, write_to};
use crate::options::{ApplicationOption, FormatOption, Formats, OutputOption, ScopeOptions};

/// Check recordings against absolute budgets, such as a limit on GC pauses
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    /// The TOML file with the budgets
    #[arg(long, value_name = "FILE")]
    rules: PathBuf,
    #[command(flatten)]
    format: FormatOption<Format>,
    #[command(flatten)]
    output: OutputOption,
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    application: ApplicationOption,
    /// The recordings; each is judged by itself
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "xml")]
    Junit,
}

impl Formats for Format {
    const TEXT: Self = Self::Text;
    const JSON: Self = Self::Json;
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
        context.protect_inputs(self.output.path())?;
        let format = self.format.for_output(&self.output)?;
        let check = |(path, input): (&PathBuf, jfrkit::Input)| {
            let mut input = self.application.apply(input.filter(self.scope.narrow(Filter::new())));
            let report = budgets.check(&path.display().to_string(), &mut input);
            context.report_beside(&input, self.output.path());
            report
        };
        let report: Report = self.files.iter().zip(inputs).map(check).collect::<Result<_>>()?;
        if report.status() != Status::Holds {
            context.fail_check();
        }
        let written = write_to(self.output.path(), |out| match format {
            Format::Text => report.write_text(out),
            Format::Json => report.write_json(out),
            Format::Markdown => report.write_markdown(out),
            Format::Junit => report.write_junit(out),
        });
        match report.outcomes().iter().find_map(|outcome| Some((outcome.subject(), outcome.cause()?))) {
            Some((subject, cause)) if written.as_ref().err().is_none_or(Error::is_broken_pipe) => {
                Err(Error::new(format!("the {subject} cannot be judged: {cause}")))
            }
            _ => written,
        }
    }
}
