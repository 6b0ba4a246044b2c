//! Options that several commands take, so that they are spelled alike.

use jfrkit::{Filter, Moment};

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
    /// Only events from this time on: an RFC 3339 time, or a time since the recording began, such as 90s
    #[arg(long, value_name = "TIME")]
    since: Option<Moment>,
    /// Only events before this time
    #[arg(long, value_name = "TIME")]
    until: Option<Moment>,
}

impl TimeOptions {
    pub(crate) fn narrow(&self, filter: Filter) -> Filter {
        self.until.into_iter().fold(self.since.into_iter().fold(filter, Filter::since), Filter::until)
    }
}

/// For a report that is either read by people or by programs.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum ReportFormat {
    Text,
    Json,
}
