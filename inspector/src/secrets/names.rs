use std::sync::LazyLock;

use jfrkit_format_spec::secrets::{self, Telling};
use regex::Regex;

use super::memo::Memo;
use super::regex;
use crate::text::pattern::Patterns;

/// Most names have nothing that could be telling, and this finds that out in one pass.
static ANY_HINT: LazyLock<Regex> = LazyLock::new(|| regex(&Vec::from_iter(secrets::hints()).join("|")));

/// The built-in names for secrets, and the user's own.
pub(super) struct Names {
    own: Vec<String>,
    known: Memo<Option<Telling>>,
}

impl Names {
    pub(super) fn new(own: &Patterns) -> Self {
        Self { own: own.iter().map(str::to_lowercase).collect(), known: Memo::default() }
    }

    pub(super) fn read(&self, name: &str) -> Option<Telling> {
        self.known.get(name, || {
            if self.own.iter().any(|pattern| Patterns::matches(pattern, &name.to_lowercase())) {
                return Some(Telling::OWN);
            }
            ANY_HINT.is_match(&secrets::words(name).concat()).then(|| Telling::of(name))?
        })
    }
}
