//! Finds known names where they stand alone, in any case. Building an automaton for very many would take too long.

use std::ops::Range;

use foldhash::HashMap;

pub(super) struct WholeNames<T> {
    /// In lower case.
    names: HashMap<String, T>,
    /// The length of the longest name that begins with each word.
    longest: HashMap<String, usize>,
}

impl<T> Default for WholeNames<T> {
    fn default() -> Self {
        Self { names: HashMap::default(), longest: HashMap::default() }
    }
}

/// Its letters and digits up to the first other character, or else that character.
fn first_word(text: &str) -> &str {
    match text.find(|c: char| !c.is_alphanumeric()) {
        Some(0) => &text[..text.ceil_char_boundary(1)],
        end => &text[..end.unwrap_or(text.len())],
    }
}

impl<T> WholeNames<T> {
    /// Of names that differ only in case, the first stays.
    pub(super) fn add(&mut self, name: &str, value: T) {
        let name = name.to_ascii_lowercase();
        let longest = self.longest.entry(first_word(&name).to_owned()).or_default();
        *longest = name.len().max(*longest);
        self.names.entry(name).or_insert(value);
    }

    /// From the left, and of those that begin at one place the longest.
    pub(super) fn find(&self, text: &str) -> Vec<(Range<usize>, &T)> {
        let (text, mut found, mut start) = (text.to_ascii_lowercase(), Vec::new(), 0);
        while start < text.len() {
            let (rest, follows_a_word) = (&text[start..], text[..start].ends_with(char::is_alphanumeric));
            let word = first_word(rest);
            let name = self.longest.get(word).filter(|_| !follows_a_word).and_then(|&longest| {
                let is_an_end = |&end: &usize| rest.get(end..).is_some_and(|it| !it.starts_with(char::is_alphanumeric));
                let mut ends = (word.len()..=longest.min(rest.len())).rev().filter(is_an_end);
                ends.find_map(|end| Some((start..start + end, self.names.get(&rest[..end])?)))
            });
            start = name.as_ref().map_or(start + word.len(), |(range, _)| range.end);
            found.extend(name);
        }
        found
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_longest_name_that_stands_alone_is_found() {
        let mut names = super::WholeNames::default();
        ["db", "db-1.Example.com", "/home/ann", "zoë"].into_iter().zip(0..).for_each(|(name, it)| names.add(name, it));
        let text = "DB-1.example.com, db-1.example.community, mydb, x/home/ann, /home/ann/é ZOë zoëy";
        let found = Vec::from_iter(names.find(text).into_iter().map(|(range, &it)| (&text[range], it)));
        assert_eq!(found, [("DB-1.example.com", 1), ("db", 0), ("/home/ann", 2), ("ZOë", 3)]);
    }
}
