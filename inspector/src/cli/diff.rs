use std::collections::BTreeSet;
use std::path::PathBuf;

use jfrkit::diff::{self, Diff};
use jfrkit::{Error, Filter, Result};

use crate::context::{Context, write_to};
use crate::options::{ApplicationOption, FormatOption, Formats, OutputOption, ScopeOptions};

/// Tell whether one version of a program is worse than another, and where
#[derive(clap::Args)]
#[command(
    override_usage = "jfrkit diff [OPTIONS] <BASE> <HEAD>\n       jfrkit diff [OPTIONS] --base <FILE>... --head <FILE>...",
    after_help = "\
Examples:
  jfrkit diff before.jfr after.jfr
  jfrkit diff --base main-*.jfr --head branch-*.jfr --format markdown -o comment.md
  jfrkit diff --per shop.Request --config gate.toml before.jfr after.jfr

Each file is one run. Three runs a side show far smaller changes than one.
The verdict is pass, regression or inconclusive. The exit code is 1 for a regression."
)]
pub(crate) struct Args {
    /// One run before the change, and one after it
    #[arg(value_names = ["BASE", "HEAD"], num_args = 0.., conflicts_with_all = ["base", "head"])]
    pair: Vec<PathBuf>,
    /// Runs before the change
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "head")]
    base: Vec<PathBuf>,
    /// Runs after the change
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "base")]
    head: Vec<PathBuf>,
    /// Compare costs per event of this type, for runs of unequal length
    #[arg(long, value_name = "EVENT")]
    per: Option<String>,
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
    format: FormatOption<Format>,
    #[command(flatten)]
    output: OutputOption,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "xml")]
    Junit,
    #[value(alias = "htm")]
    Html,
}

impl Formats for Format {
    const JSON: Self = Self::Json;
    const HELP: &str = "The format of the report [default: by the output's extension, or else text]";
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let sides = match &self.pair[..] {
            [] if !self.base.is_empty() => [&self.base[..], &self.head[..]],
            [_, _] => self.pair.split_at(1).into(),
            _ => return Err(Error::new("name two recordings, or several runs with --base FILE... --head FILE...")),
        };
        let mut diff = self.config.as_ref().map_or_else(|| Ok(Diff::new()), Diff::load)?;
        diff = self.per.iter().fold(diff, Diff::per);
        diff = self.ignore.iter().fold(diff, |diff, patterns| diff.ignore_methods(patterns));
        if self.fail_on_inconclusive {
            diff = diff.fail_on_inconclusive(true);
        }
        let [base, head] = sides.map(|paths| {
            let mut seen = BTreeSet::new();
            if let Some(again) = paths.iter().find(|path| path.canonicalize().is_ok_and(|path| !seen.insert(path))) {
                return Err(Error::in_file(
                    again,
                    "is named twice on one side, which would pass for two runs that agree",
                ));
            }
            let narrowed =
                |input: jfrkit::Input| self.application.apply(input.filter(self.scope.narrow(Filter::new())));
            paths.iter().map(|path| context.open(path).map(narrowed)).collect::<Result<Vec<_>>>()
        });
        let (mut base, mut head) = (base?, head?);

        self.config.iter().for_each(|config| context.also_reads(config));
        context.protect_inputs(self.output.path())?;
        let report = diff.compare(&mut base, &mut head)?;
        if report.fails() {
            context.fail_check();
        }
        base.iter().chain(&head).for_each(|input| context.report(input));
        write_to(self.output.path(), |out| report.write(self.format(), out))
    }

    fn format(&self) -> diff::Format {
        let by_extension = || clap::ValueEnum::from_str(self.output.path()?.extension()?.to_str()?, true).ok();
        match self.format.chosen().or_else(by_extension).unwrap_or(Format::Text) {
            Format::Text => diff::Format::Text,
            Format::Json => diff::Format::Json,
            Format::Markdown => diff::Format::Markdown,
            Format::Junit => diff::Format::Junit,
            Format::Html => diff::Format::Html,
        }
    }
}
