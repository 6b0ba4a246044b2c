//! Options that several commands take, each defined once.

use std::path::{Path, PathBuf};

use jfrkit::{Error, Filter, Input, Moment, Result, view};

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
    /// The application's code, such as 'com.example.*' or a Rust crate [default: worked out from the recording]
    #[arg(long, value_name = "FILTER")]
    app: Vec<String>,
}

impl ApplicationOption {
    pub(crate) fn apply(&self, input: Input) -> Input {
        self.app.iter().fold(input, |input, patterns| input.application(patterns))
    }
}

/// A command that writes a recording's strings, with the switch for their secrets.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Redacting<Args: clap::Args> {
    #[command(flatten)]
    args: Args,
    /// Replace the passwords, tokens and keys in every string [default: in `scrub`, `snapshot` and `bench --keep`; tables and rows redact variables, properties and command lines]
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

impl OutputOption {
    pub(crate) fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != Path::new("-"))
    }
}

/// A file with one of these extensions is expected to hold that format, and never plain text.
const EXTENSIONS_OF_FORMATS: [&str; 11] =
    ["json", "jsonl", "ndjson", "csv", "md", "markdown", "xml", "html", "htm", "toml", "parquet"];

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
    const TEXT: Self;
    const JSON: Self;
    const HELP: &str = "How to write the result [default: by the extension of --output, or else text]";
}

impl<Format: Formats> FormatOption<Format> {
    /// The one that is asked for, or else the one that the output's extension names, or else text.
    pub(crate) fn for_output(&self, output: &OutputOption) -> Result<Format> {
        if let Some(format) = self.format.or(self.json.then_some(Format::JSON)) {
            return Ok(format);
        }
        let Some((path, extension)) = output.path().and_then(|path| Some((path, path.extension()?.to_str()?))) else {
            return Ok(Format::TEXT);
        };
        Format::from_str(extension, true).or_else(|_| {
            if !EXTENSIONS_OF_FORMATS.iter().any(|known| known.eq_ignore_ascii_case(extension)) {
                return Ok(Format::TEXT);
            }
            let known = Format::value_variants().iter().filter_map(|format| format.to_possible_value());
            let known = Vec::from_iter(known.map(|format| format.get_name().to_owned())).join(", ");
            Err(Error::in_file(path, format!("this command writes no {extension}; choose among {known} with --format")))
        })
    }
}

/// For a report that is either read by people or by programs.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum ReportFormat {
    Text,
    Json,
}

impl Formats for ReportFormat {
    const TEXT: Self = Self::Text;
    const JSON: Self = Self::Json;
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
    const TEXT: Self = Self::Text;
    const JSON: Self = Self::Json;
    const HELP: &str =
        "How to write the table; JSON and CSV have exact values [default: by the extension of --output, or else text]";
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
