use std::path::PathBuf;

use jfrkit::diff::Side;
use jfrkit::{Error, Filter, Moment, Result};

use crate::context::Context;
use crate::gate::GateOptions;
use crate::options::between;

/// Tell whether one version of a program is worse than another, and where
#[derive(clap::Args)]
#[command(
    override_usage = "jfrkit diff [OPTIONS] <BASE> <HEAD>\n       jfrkit diff [OPTIONS] --base <FILE>... --head <FILE>...",
    after_help = "\
Examples:
  jfrkit diff before.jfr after.jfr
  jfrkit diff --base main-*.jfr --head branch-*.jfr --format markdown -o comment.md
  jfrkit diff --base base/ --head head/
  jfrkit diff --per shop.Request --config gate.toml before.jfr after.jfr
  jfrkit diff --base-until 5m --head-since -5m production.jfr

Each file is one run, also in a folder. Three runs of each version show far smaller changes than one.
Subfolders with the same names on both sides, as JMH leaves them, are judged as separate benchmarks.
The verdict is pass, regression or inconclusive. The exit code is 1 for a regression."
)]
pub(crate) struct Args {
    /// A run, or a folder of runs, before the change, and one after it
    #[arg(value_names = ["BASE", "HEAD"], num_args = 0.., conflicts_with_all = ["base", "head"])]
    pair: Vec<PathBuf>,
    /// Runs before the change
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "head")]
    base: Vec<PathBuf>,
    /// Runs after the change
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "base")]
    head: Vec<PathBuf>,
    #[command(flatten)]
    gate: GateOptions,
    #[command(flatten)]
    windows: Windows,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Time windows (both may be in one file)")]
struct Windows {
    /// As --since, for the base alone
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    base_since: Option<Moment>,
    /// As --until, for the base alone
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    base_until: Option<Moment>,
    /// As --since, for the head alone
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    head_since: Option<Moment>,
    /// As --until, for the head alone
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    head_until: Option<Moment>,
}

impl Windows {
    fn narrow(&self, side: Side, filter: Filter) -> Filter {
        match side {
            Side::Base => between(filter, self.base_since, self.base_until),
            Side::Head => between(filter, self.head_since, self.head_until),
        }
    }
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let has_windows = self.windows != Windows::default();
        let (base, head) = match &self.pair[..] {
            [] if !self.base.is_empty() => (&self.base[..], &self.head[..]),
            both @ [_] if has_windows => (both, both),
            [_, _] => self.pair.split_at(1),
            _ => {
                return Err(Error::new(
                    "name two recordings, several runs with --base FILE... --head FILE..., or two windows of one \
                     recording, as with --base-until 5m --head-since 5m",
                ));
            }
        };
        let diff = self.gate.diff(context)?;
        // Two stretches of time do not hold the same work.
        let diff = if has_windows { diff.shares() } else { diff };
        let (report, inputs) = diff.compare_paths(base, head, |side, path| {
            Ok(self.gate.narrow(context.open(path)?, |filter| self.windows.narrow(side, filter)))
        })?;
        self.gate.write(&report, &inputs, context)
    }
}
