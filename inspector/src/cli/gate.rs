//! What `diff` and `bench` share: their options, and the report.

use std::path::PathBuf;

use jfrkit::diff::{Comparison, Diff};
use jfrkit::{Filter, Input, Result};

use crate::context::Context;
use crate::options::{ApplicationOption, ResultOptions, ScopeOptions};

#[derive(clap::Args)]
pub(crate) struct GateOptions {
    /// Compare costs per event of this type, for runs of unequal length
    #[arg(long, value_name = "EVENT")]
    per: Option<String>,
    /// Compare each method's share, for runs of unequal length with no event to count by
    #[arg(long, conflicts_with = "per")]
    shares: bool,
    /// Read thresholds and ignore lists from this TOML file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Leave out samples with these methods or classes: names with commas between them; * and ? are wildcards
    #[arg(long, value_name = "FILTER")]
    ignore: Vec<String>,
    /// Exit with 1 if the result is inconclusive, too
    #[arg(long)]
    fail_on_inconclusive: bool,
    #[command(flatten)]
    application: ApplicationOption,
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    output: ResultOptions<Comparison>,
}

impl GateOptions {
    pub(crate) fn diff(&self, context: &mut Context) -> Result<Diff> {
        self.output.format()?;
        let mut diff = self.config.as_ref().map_or_else(|| Ok(Diff::new()), Diff::load)?;
        self.config.iter().for_each(|config| context.also_reads(config));
        diff = self.per.iter().fold(diff, Diff::per);
        diff = self.ignore.iter().fold(diff, |diff, patterns| diff.ignore_methods(patterns));
        if self.shares {
            diff = diff.shares();
        }
        Ok(if self.fail_on_inconclusive { diff.fail_on_inconclusive(true) } else { diff })
    }

    /// `window` goes before `--since` and `--until`.
    pub(crate) fn narrow(&self, input: Input, window: impl FnOnce(Filter) -> Filter) -> Input {
        self.application.apply(input.filter(window(self.scope.narrow(Filter::new()))))
    }

    /// Finds out before long work that the report could not be written.
    #[cfg(unix)]
    pub(crate) fn check_output(&self, context: &Context) -> Result<()> {
        if let Some(folder) = self.output.path().and_then(|path| path.parent()).filter(|it| !it.as_os_str().is_empty())
        {
            folder.metadata().map_err(|error| jfrkit::Error::io(folder, error))?;
        }
        context.protect_inputs(self.output.path())
    }

    pub(crate) fn write(&self, report: &Comparison, inputs: &[Input], context: &mut Context) -> Result<()> {
        context.protect_inputs(self.output.path())?;
        if report.fails() {
            context.fail_check();
        }
        inputs.iter().for_each(|input| context.report(input));
        self.output.write(report)
    }
}
