use std::path::{Path, PathBuf};

use jfrkit::rewrite::Scrub;
use jfrkit::{Error, Filter, Result};

use crate::context::Context;
use crate::options::TimeOptions;
use crate::progress::Progress;

/// Write a copy of a recording without its secrets, and without some events
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  jfrkit scrub recording.jfr
  jfrkit scrub --anonymise recording.jfr for-the-vendor.jfr
  jfrkit scrub --exclude-events 'InitialEnvironmentVariable,SystemProcess' recording.jfr shared.jfr
  jfrkit scrub --include-threads 'http-*' --since 1m --until 2m recording.jfr minute.jfr
  jfrkit scrub --redact-pattern '[\\w.]+@example\\.com' recording.jfr

A FILTER is names with commas between them; * and ? are wildcards.")]
pub(crate) struct Args {
    /// Keep only these event types
    #[arg(long, value_name = "FILTER", visible_alias = "events")]
    include_events: Vec<String>,
    /// Leave out these event types
    #[arg(long, value_name = "FILTER")]
    exclude_events: Vec<String>,
    /// Keep only the event types in these categories
    #[arg(long, value_name = "FILTER", visible_alias = "categories")]
    include_categories: Vec<String>,
    /// Leave out the event types in these categories
    #[arg(long, value_name = "FILTER")]
    exclude_categories: Vec<String>,
    /// Keep only the events of these threads
    #[arg(long, value_name = "FILTER", visible_alias = "thread")]
    include_threads: Vec<String>,
    /// Leave out the events of these threads
    #[arg(long, value_name = "FILTER")]
    exclude_threads: Vec<String>,
    #[command(flatten)]
    time: TimeOptions,
    /// Also replace what this regular expression matches in any string
    #[arg(long, value_name = "REGEX")]
    redact_pattern: Vec<String>,
    /// Also treat the variables, properties, options and fields with these names as secrets
    #[arg(long, value_name = "FILTER")]
    redact_names: Vec<String>,
    /// Also give each user, home folder, host and IP address an alias
    #[arg(long, alias = "anonymize")]
    anonymise: bool,
    /// Replace OUT even if it is another recording
    #[arg(long)]
    force: bool,
    /// The same as OUT
    #[arg(short, long, value_name = "OUT", conflicts_with = "out")]
    output: Option<PathBuf>,
    #[command(flatten)]
    report: super::ReportOption,
    /// The recording
    file: PathBuf,
    /// The file to write [default: beside FILE, with -scrubbed added to its name]
    out: Option<PathBuf>,
}

impl Args {
    fn filter(&self) -> Filter {
        let choices = [
            (&self.include_events, Filter::events as fn(Filter, &str) -> Filter),
            (&self.exclude_events, Filter::exclude_events),
            (&self.include_categories, Filter::categories),
            (&self.exclude_categories, Filter::exclude_categories),
            (&self.include_threads, Filter::threads),
            (&self.exclude_threads, Filter::exclude_threads),
        ];
        let lists = choices.iter().flat_map(|(lists, add)| lists.iter().map(move |list| (add, list)));
        self.time.narrow(lists.fold(Filter::new(), |filter, (add, list)| add(filter, list)))
    }

    pub(crate) fn run(self, context: &mut Context) -> Result<()> {
        let scrub = self.redact_pattern.iter().fold(Scrub::new(), |scrub, regex| scrub.redact_pattern(regex));
        let scrub = self.redact_names.iter().fold(scrub, |scrub, names| scrub.redact_names(names));
        let scrub = if self.anonymise { scrub.anonymise() } else { scrub };
        let output = match self.output.clone().or(self.out.clone()) {
            Some(output) => output,
            None if self.file == Path::new("-") => return Err(Error::new("name the file to write, after the -")),
            None => self.file.with_file_name(super::stem(&self.file) + "-scrubbed.jfr"),
        };
        let mut input = context.open(&self.file)?.filter(self.filter());
        if !self.force {
            super::protect_other_recording(context, &output, &mut input)?;
        }
        let (progress, mut input) = Progress::watch(input, &[self.file], false);
        super::write_recording(context, &output, ("Scrubbed", self.report.format()), |out| {
            let _until_done = progress;
            scrub.write(&mut input, out)
        })?;
        context.report(&input);
        Ok(())
    }
}
