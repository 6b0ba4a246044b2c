//! Options that several commands take, each defined once.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use jfrkit::{Filter, Format, Input, Moment, Output, Result, Writes};

use crate::context::Context;
use crate::output::write_to;

#[derive(clap::Args)]
pub(crate) struct TypeOptions {
    /// Only these event types: full or short names with commas between them; * and ? are wildcards
    #[arg(long, value_name = "FILTER")]
    events: Vec<String>,
    /// Only event types in these categories, such as 'GC,Java*'
    #[arg(long, value_name = "FILTER")]
    categories: Vec<String>,
}

impl TypeOptions {
    pub(crate) fn filter(&self) -> Filter {
        let filter = self.events.iter().fold(Filter::new(), |filter, patterns| filter.events(patterns));
        self.categories.iter().fold(filter, |filter, patterns| filter.categories(patterns))
    }
}

#[derive(clap::Args)]
pub(crate) struct TimeOptions {
    /// Only events from this time on: 90s from the start, -5s from the end, 19:17:57, or an RFC 3339 time
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    since: Option<Moment>,
    /// Only events before this time
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    until: Option<Moment>,
}

impl TimeOptions {
    pub(crate) fn narrow(&self, filter: Filter) -> Filter {
        between(filter, self.since, self.until)
    }
}

/// Parses the value of an option that is a length of time.
pub(crate) fn duration(text: &str) -> Result<std::time::Duration, String> {
    match text.parse() {
        Ok(Moment::AfterStart(length)) => Ok(length),
        _ => Err("it is a time with its unit, as in 30s".to_owned()),
    }
}

pub(crate) fn between(filter: Filter, since: Option<Moment>, until: Option<Moment>) -> Filter {
    until.into_iter().fold(since.into_iter().fold(filter, Filter::since), Filter::until)
}

/// Which part of a run to read, for a command that chooses its own event types.
#[derive(clap::Args)]
pub(crate) struct ScopeOptions {
    /// Only events of these threads: names with commas between them; * and ? are wildcards
    #[arg(long, value_name = "FILTER")]
    thread: Vec<String>,
    #[command(flatten)]
    time: TimeOptions,
}

impl ScopeOptions {
    pub(crate) fn narrow(&self, filter: Filter) -> Filter {
        self.time.narrow(self.of_threads(filter))
    }

    pub(crate) fn of_threads(&self, filter: Filter) -> Filter {
        self.thread.iter().fold(filter, |filter, patterns| filter.threads(patterns))
    }
}

#[derive(clap::Args)]
pub(crate) struct ConditionOptions {
    /// Only events that meet this, such as 'duration > 20 ms or status >= 500'; if repeated, all must hold
    #[arg(long = "where", value_name = "CONDITION")]
    conditions: Vec<String>,
    /// Only events within one of these on the same thread, such as 'shop.Request where duration > 200 ms'
    #[arg(long, value_name = "EVENTS")]
    during: Option<String>,
    #[command(flatten)]
    application: ApplicationOption,
}

impl ConditionOptions {
    pub(crate) fn apply(&self, input: Input, filter: Filter) -> Result<Input> {
        let filter = self.conditions.iter().try_fold(filter, |filter, condition| filter.condition(condition))?;
        let filter = self.during.iter().try_fold(filter, |filter, events| filter.during(events))?;
        Ok(self.application.apply(input.filter(filter)))
    }
}

/// The recordings to read as one, and which of their events.
#[derive(clap::Args)]
pub(crate) struct EventOptions {
    #[command(flatten)]
    types: TypeOptions,
    #[command(flatten)]
    scope: ScopeOptions,
    #[command(flatten)]
    conditions: ConditionOptions,
    /// The recordings
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
}

impl EventOptions {
    /// `output` must be none of the recordings.
    pub(crate) fn open(&self, context: &mut Context, output: Option<&Path>) -> Result<Input> {
        let input = self.narrow(context.open_all(&self.files)?)?;
        context.protect_inputs(output).map(|()| input)
    }

    pub(crate) fn narrow(&self, input: Input) -> Result<Input> {
        self.conditions.apply(input, self.scope.narrow(self.types.filter()))
    }
}

#[derive(clap::Args)]
pub(crate) struct ApplicationOption {
    /// The application's code, such as 'com.example.*' or a Rust crate [default: worked out from the recording]
    #[arg(long, value_name = "FILTER")]
    app: Vec<String>,
}

impl ApplicationOption {
    pub(crate) fn apply(&self, input: Input) -> Input {
        self.app.iter().fold(input, |input, patterns| input.application(patterns))
    }
}

// A command that writes a recording's strings, with the switch for their secrets. A doc comment would replace its help.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Redacting<Args: clap::Args> {
    #[command(flatten)]
    args: Args,
    /// Replace the passwords, tokens and keys in every string [default: in `record`, `scrub`, `snapshot` and `bench --keep`; tables and rows redact variables, properties and command lines]
    #[arg(long, overrides_with = "no_redact", help_heading = "Secrets")]
    redact: bool,
    /// Replace none
    #[arg(long, help_heading = "Secrets")]
    no_redact: bool,
}

impl<Args: clap::Args> Redacting<Args> {
    pub(crate) fn run(self, context: &mut Context, run: fn(Args, &mut Context) -> Result<()>) -> Result<()> {
        context.redact = (self.redact || self.no_redact).then_some(self.redact);
        run(self.args, context)
    }
}

#[derive(clap::Args)]
pub(crate) struct OutputOption {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// `-` means standard output, as no path does.
pub(crate) fn unless_a_dash(output: Option<&Path>) -> Option<&Path> {
    output.filter(|&path| path != Path::new("-"))
}

impl OutputOption {
    pub(crate) fn path(&self) -> Option<&Path> {
        unless_a_dash(self.output.as_deref())
    }
}

/// Takes the name of one of `formats`, or one of its extensions.
pub(crate) fn format_among(formats: &'static [Format]) -> impl TypedValueParser<Value = Format> {
    let value = |format: &Format| PossibleValue::new(format.name()).aliases(format.extensions());
    let named = move |name: String| formats.iter().copied().find(|format| value(format).matches(&name, true));
    PossibleValuesParser::new(formats.iter().map(value)).map(move |name| named(name).unwrap_or_default())
}

/// Where a job's result goes, and in which of its formats. Flags that stand for formats join the group `form`.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct ResultOptions<Job: Writes> {
    /// How to write the result [default: by the extension of --output, or else text]
    #[arg(long, value_parser = format_among(Job::FORMATS), ignore_case = true, group = "form")]
    pub(crate) format: Option<Format>,
    /// The same as --format json
    #[arg(long, group = "form")]
    json: bool,
    #[command(flatten)]
    output: OutputOption,
    #[arg(skip)]
    job: PhantomData<Job>,
}

impl<Job: Writes> ResultOptions<Job> {
    pub(crate) fn path(&self) -> Option<&Path> {
        self.output.path()
    }

    /// The one that is asked for, or else the one that the output's extension names, or else text.
    pub(crate) fn format(&self) -> Result<Format> {
        match (self.format.or(self.json.then_some(Format::Json)), self.path()) {
            (None, Some(path)) => Format::of_file(path, Job::FORMATS).map(Option::unwrap_or_default),
            (format, _) => Ok(format.unwrap_or_default()),
        }
    }

    /// Finds out before the work that its result could not be written.
    pub(crate) fn check(&self, context: &Context) -> Result<()> {
        context.protect_inputs(self.path()).and_then(|()| self.format().map(drop))
    }

    pub(crate) fn write(&self, result: &Job) -> Result<()>
    where
        Job: Output,
    {
        write_to(self.path(), |out| result.write(self.format()?, out))
    }
}
