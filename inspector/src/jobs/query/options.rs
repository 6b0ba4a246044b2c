//! A query as data that another program sends.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Query;
use crate::error::Result;

/// Each field is the command's option of that name.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct QueryOptions {
    /// The event types: full or short names with commas between them; `*` and `?` are wildcards
    events: String,
    /// A row for each value of these fields: the event's own, `type`, `thread`, `method` (the top frame), `site` (the
    /// application's nearest frame) or `during.FIELD`
    by: Option<String>,
    /// The fields to list, or statistics: `count`, `rate`, `share`, `sum(f)`, `mean(f)`, `min(f)`, `max(f)`, `p99(f)`,
    /// `distinct(f)`
    show: Option<String>,
    /// A row for each interval of this length, such as `1s`
    every: Option<String>,
    /// Sort by these columns: numbers from the greatest, unless `asc` follows
    sort: Option<String>,
    /// Only the first rows; in a list of events, the longest
    top: Option<std::num::NonZeroUsize>,
}

impl QueryOptions {
    /// It is an error if a column or the interval is misspelled.
    pub fn query(&self) -> Result<Query> {
        let query = self.by.as_deref().into_iter().fold(Query::new(&self.events), Query::by);
        let query = self.show.as_deref().into_iter().try_fold(query, Query::show)?;
        let query = self.sort.as_deref().into_iter().try_fold(query, Query::sort)?;
        let query = self.every.as_deref().into_iter().try_fold(query, Query::every)?;
        Ok(self.top.into_iter().fold(query, |query, rows| query.top(rows.get())))
    }
}
