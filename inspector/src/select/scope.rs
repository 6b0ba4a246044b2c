//! The options that choose among events, as data that another program sends.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Filter, Input};
use crate::error::{Error, Result};
use crate::input::Moment;

/// Each field is the command's option of that name.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scope {
    /// Only events from this time on: `90s` from the start, `-5s` from the end, or an RFC 3339 time
    since: Option<String>,
    /// Only events before this time
    until: Option<String>,
    /// Only events of these threads: names with commas between them; `*` and `?` are wildcards
    thread: Option<String>,
    /// Only events that meet this, such as `duration > 20 ms and status >= 500`
    #[serde(rename = "where")]
    condition: Option<String>,
    /// Only events within one of these on the same thread, such as `shop.Request where duration > 200 ms`
    during: Option<String>,
    /// The application's packages or crates, such as `com.example.*`, if they are worked out wrongly
    app: Option<String>,
}

impl Scope {
    /// Gives `input` the `filter`, narrowed to this scope.
    pub fn apply(&self, input: Input, filter: Filter) -> Result<Input> {
        let moment = |text: &Option<String>| text.as_deref().map(str::parse::<Moment>).transpose().map_err(Error::new);
        let filter = moment(&self.since)?.into_iter().fold(filter, Filter::since);
        let filter = moment(&self.until)?.into_iter().fold(filter, Filter::until);
        let filter = self.thread.as_deref().into_iter().fold(filter, Filter::threads);
        let filter = self.condition.as_deref().into_iter().try_fold(filter, Filter::condition)?;
        let filter = self.during.as_deref().into_iter().try_fold(filter, Filter::during)?;
        Ok(self.app.as_deref().into_iter().fold(input.filter(filter), Input::application))
    }
}
