//! Finds secrets in strings, and replaces them.

mod learn;
mod shapes;

use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use regex::Regex;

use self::shapes::Shapes;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::text::pattern::Patterns;

/// What a secret is replaced with.
pub(super) const REDACTED: &str = "<redacted>";
/// A shorter secret could be part of a word by chance, so it is replaced only where it stands alone.
const UNMISTAKABLE_LEN: usize = 12;

pub(super) struct Redactor {
    shapes: Shapes,
    patterns: Vec<Regex>,
    /// The secrets that the recording's settings and command lines gave away: the long ones, and the short.
    learned: [Option<AhoCorasick>; 2],
}

impl Redactor {
    /// Reads `input` once ahead, so that a secret is known wherever else it turns up.
    pub(super) fn new(patterns: &[String], names: Patterns, input: &mut Input) -> Result<Self> {
        let compile = |pattern: &String| {
            Regex::new(pattern).map_err(|error| Error::new(format!("the pattern `{pattern}` is not valid: {error}")))
        };
        let patterns = patterns.iter().map(compile).collect::<Result<_>>()?;
        let mut redactor = Self { shapes: Shapes::new(names), patterns, learned: [None, None] };
        let found = learn::look_ahead(&redactor, input)?;
        found.warnings.into_iter().for_each(|warning| input.warn(warning));
        for (learned, long) in redactor.learned.iter_mut().zip([true, false]) {
            let mut secrets =
                found.secrets.iter().filter(|secret| (secret.len() >= UNMISTAKABLE_LEN) == long).peekable();
            if secrets.peek().is_some() {
                let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(secrets);
                *learned =
                    Some(searcher.map_err(|_| Error::new("the recording holds too many secrets to search for"))?);
            }
        }
        Ok(redactor)
    }

    /// Whether a property, variable or option with this name holds a secret.
    pub(super) fn is_secret(&self, name: &str) -> bool {
        self.shapes.is_secret(name)
    }

    /// `text` without its secrets; `None` if it has none.
    pub(super) fn redact(&self, text: &str, in_symbol: bool) -> Option<String> {
        let mut ranges = Vec::new();
        if in_symbol {
            self.find_in_symbol(text, &mut ranges);
        } else {
            self.find(text, false, &mut ranges);
        }
        ranges.retain(|range| !range.is_empty() && &text[range.clone()] != REDACTED);
        ranges.sort_unstable_by_key(|range| range.start);
        let (mut redacted, mut copied) = (String::new(), None);
        for range in ranges {
            if copied.is_none_or(|copied| range.start > copied) {
                redacted.extend([&text[copied.unwrap_or(0)..range.start], REDACTED]);
            }
            copied = copied.max(Some(range.end));
        }
        Some(redacted + &text[copied?..])
    }

    fn find(&self, text: &str, in_symbol: bool, ranges: &mut Vec<Range<usize>>) {
        self.shapes.find(text, ranges);
        ranges.extend(self.patterns.iter().flat_map(|pattern| pattern.find_iter(text)).map(|found| found.range()));
        let [long, short] = self.learned.each_ref().map(|secrets| secrets.iter().flat_map(|all| all.find_iter(text)));
        let stands_alone = |range: &Range<usize>| {
            let is_word = text[range.clone()].chars().all(char::is_alphabetic);
            let in_a_word = text[..range.start].ends_with(char::is_alphanumeric)
                || text[range.end..].starts_with(char::is_alphanumeric);
            // A password such as `java` or `test` is not the package of that name.
            !(in_a_word || (in_symbol && is_word))
        };
        ranges.extend(long.map(|found| found.range()).chain(short.map(|found| found.range()).filter(stands_alone)));
    }

    /// People write class names with dots, and the JVM with slashes. A descriptor must keep its punctuation.
    fn find_in_symbol(&self, text: &str, ranges: &mut Vec<Range<usize>>) {
        let mut find_in = |name: &str, offset: usize| {
            let before = ranges.len();
            self.find(name, true, ranges);
            if name.contains('/') {
                self.find(&name.replace('/', "."), true, ranges);
            }
            ranges[before..].iter_mut().for_each(|range| *range = range.start + offset..range.end + offset);
        };
        if !text.starts_with(['(', '[']) {
            return find_in(text, 0);
        }
        let mut position = 0;
        while let Some(start) = text[position..].find('L').map(|at| position + at + 1) {
            position = text[start..].find(';').map_or(text.len(), |len| start + len);
            find_in(&text[start..position], start);
        }
    }
}
