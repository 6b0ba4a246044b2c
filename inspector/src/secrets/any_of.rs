use regex::{Captures, Regex, RegexSet};

/// Patterns, each with a label. Most texts match none, and that takes one pass to find out.
pub(super) struct AnyOf<Label> {
    set: RegexSet,
    each: Vec<(Label, Regex)>,
}

impl<Label: Copy> AnyOf<Label> {
    pub(super) fn new(patterns: impl IntoIterator<Item = (Label, String)>) -> Self {
        let each = Vec::from_iter(patterns.into_iter().map(|(label, pattern)| (label, super::regex(&pattern))));
        let set = RegexSet::new(each.iter().map(|(_, regex)| regex.as_str())).expect("the built-in patterns are valid");
        Self { set, each }
    }

    pub(super) fn captures<'t>(&self, text: &'t str) -> impl Iterator<Item = (Label, Captures<'t>)> {
        let matching = self.set.is_match(text).then(|| self.set.matches(text)).into_iter().flatten();
        matching
            .map(|index| &self.each[index])
            .flat_map(move |(label, regex)| regex.captures_iter(text).map(|groups| (*label, groups)))
    }
}
