//! Options that several commands take, each defined once.

use std::path::{Path, PathBuf};

use jfrkit::{Filter, Input, Moment, Result, view};

use crate::context::Context;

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
        self.until.into_iter().fold(self.since.into_iter().fold(filter, Filter::since), Filter::until)
    }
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
        self.time.narrow(self.thread.iter().fold(filter, |filter, patterns| filter.threads(patterns)))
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
    /// The application's code, such as 'com.example.*' or a Rust crate [default: worked out from the recording; for `view`, all code outside the JDK]
    #[arg(long, value_name = "FILTER")]
    app: Vec<String>,
}

impl ApplicationOption {
    pub(crate) fn apply(&self, input: Input) -> Input {
        self.app.iter().fold(input, |input, patterns| input.application(patterns))
    }
}

#[derive(clap::Args)]
pub(crate) struct OutputOption {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl OutputOption {
    pub(crate) fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != Path::new("-"))
    }

    /// The format that the file's extension names.
    pub(crate) fn format<Format: Formats>(&self) -> Option<Format> {
        Format::from_str(self.path()?.extension()?.to_str()?, true).ok()
    }
}

/// `--format`, with the formats of one command, and `--json`. Flags that stand for other formats join the group `form`.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct FormatOption<Format: Formats> {
    #[arg(long, value_enum, ignore_case = true, group = "form", help = Format::HELP)]
    format: Option<Format>,
    /// The same as --format json
    #[arg(long, group = "form")]
    json: bool,
}

pub(crate) trait Formats: clap::ValueEnum + Copy + Send + Sync + 'static {
    const JSON: Self;
    const HELP: &str = "How to write the result [default: text]";
}

impl<Format: Formats> FormatOption<Format> {
    pub(crate) fn chosen(&self) -> Option<Format> {
        self.format.or(self.json.then_some(Format::JSON))
    }
}

/// For a report that is either read by people or by programs.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum ReportFormat {
    Text,
    Json,
}

impl Formats for ReportFormat {
    const JSON: Self = Self::Json;
}

impl FormatOption<ReportFormat> {
    pub(crate) fn is_json(&self) -> bool {
        self.chosen() == Some(ReportFormat::Json)
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum TableFormat {
    Text,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

impl Formats for TableFormat {
    const JSON: Self = Self::Json;
    const HELP: &str = "How to write the table; JSON and CSV have exact values [default: text]";
}

impl From<TableFormat> for view::Format {
    fn from(format: TableFormat) -> Self {
        match format {
            TableFormat::Text => Self::Text,
            TableFormat::Json => Self::Json,
            TableFormat::Csv => Self::Csv,
            TableFormat::Markdown => Self::Markdown,
        }
    }
}
