//! Says what was read, for a page that is passed on without its command.

use std::path::Path;

use super::Input;
use crate::input::Moment;
use crate::text::pattern::Patterns;
use crate::text::spell;

/// Without the folders, which say more of the machine than of the recording.
pub(crate) fn name_of(path: &Path) -> Option<String> {
    Some(path.file_name()?.to_string_lossy().into_owned())
}

/// The recordings of some inputs, and what chose among their events.
#[derive(Clone, Debug, Default)]
pub(crate) struct Selected {
    pub(crate) names: Vec<String>,
    /// As in `("threads", "http-*")`.
    pub(crate) filters: Vec<(&'static str, String)>,
}

impl Selected {
    /// The filter is that of the first input.
    pub(crate) fn of(inputs: &[Input]) -> Self {
        let paths = inputs.iter().flat_map(|input| input.recordings.paths());
        let mut selected = Self { names: paths.filter_map(name_of).collect(), ..Self::default() };
        inputs.iter().take(1).for_each(|input| input.shared.filter.describe(&mut selected));
        selected
    }

    pub(crate) fn add_patterns(&mut self, meaning: &'static str, patterns: &Patterns) {
        if !patterns.is_empty() {
            self.add(meaning, Vec::from_iter(patterns.iter()).join(", "));
        }
    }

    pub(super) fn add(&mut self, meaning: &'static str, value: String) {
        self.filters.push((meaning, value));
    }

    pub(super) fn add_moment(&mut self, meaning: &'static str, moment: Moment) {
        let length = |length: std::time::Duration| format!("{length:?}");
        self.add(
            meaning,
            match moment {
                Moment::At(_) => moment.within(&(0..0)).map(spell::rfc3339).unwrap_or_default(),
                Moment::AfterStart(after) => length(after),
                Moment::BeforeEnd(before) => format!("-{}", length(before)),
                Moment::TimeOfDay(time) => jiff::civil::Time::midnight().wrapping_add(time).to_string(),
            },
        );
    }

    /// For a suite, whose benchmarks are named elsewhere.
    pub(crate) fn without_names(&self) -> Self {
        Self { names: Vec::new(), ..self.clone() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.names.is_empty() && self.filters.is_empty()
    }
}
