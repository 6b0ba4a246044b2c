//! Says what was read.

use super::Phrase;
use crate::select::Selected;

/// Beyond this many, recordings are counted.
const NAMES_LISTED: usize = 3;

impl Selected {
    /// As in "`app.jfr` · threads `http-*` · since `10s`". It is empty for a stream that is read whole.
    pub(crate) fn phrase(&self, mut phrase: Phrase) -> Phrase {
        for (index, name) in self.names.iter().take(NAMES_LISTED).enumerate() {
            phrase = if index > 0 { phrase.words(", ") } else { phrase }.name(name);
        }
        if self.names.len() > NAMES_LISTED {
            phrase = phrase.words(format!(" and {} more", self.names.len() - NAMES_LISTED));
        }
        for (index, (meaning, value)) in self.filters.iter().enumerate() {
            let joint = if index == 0 && self.names.is_empty() { "" } else { " · " };
            phrase = phrase.words(format!("{joint}{meaning} ")).name(value);
        }
        phrase
    }
}
