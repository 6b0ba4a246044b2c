//! `--during`: the events that a first pass finds, and the search for the one around another event.

mod enclosing;
mod partners;
mod spans;
mod tasks;
pub(crate) mod timeline;

use std::str::FromStr;

pub(crate) use self::enclosing::Enclosing;
pub(crate) use self::spans::{FindSpans, Spans};
pub(crate) use self::tasks::Tasks;
use super::plan::{Condition, Operator};
use crate::error::{Error, Result};

/// `shop.Request where duration > 200 ms`.
#[derive(Clone, Debug)]
pub(super) struct During {
    pub(super) events: String,
    pub(super) conditions: Vec<Condition>,
}

impl FromStr for During {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let keyword = text.to_ascii_lowercase().replace(['\t', '\n', '\r'], " ").find(" where ");
        let (events, conditions) =
            keyword.map_or((text, None), |at| (&text[..at], Some(&text[at + " where ".len()..])));
        let has_space = |name: &str| name.trim().contains(char::is_whitespace);
        if events.trim().is_empty() || events.contains(Operator::SIGNS) || events.split(',').any(has_space) {
            return Err(Error::new(format!(
                "`{text}` is not an event type with an optional condition, as in `shop.Request where duration > 200 ms`"
            )));
        }
        Ok(Self { events: events.trim().to_owned(), conditions: conditions.map_or(Ok(Vec::new()), Condition::all_in)? })
    }
}
