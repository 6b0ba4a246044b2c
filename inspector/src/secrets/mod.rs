//! Finds secrets in strings and fields, and replaces them.

mod any_of;
mod copies;
mod copy;
mod fields;
mod identities;
mod identity_shapes;
mod learn;
mod masks;
mod memo;
mod names;
mod pairs;
mod percent;
mod redaction;
mod shapes;
mod tally;
mod whole_names;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use jfrkit_decoder::raw::Layouts;
use jfrkit_format_spec::secrets::{REDACTED, is_redacted};
use regex::Regex;

use self::copies::Copies;
use self::identities::Identities;
use self::learn::Found;
pub(crate) use self::masks::Masks;
use self::names::Names;
use self::percent::Decoded;
pub(crate) use self::redaction::Redaction;
pub(crate) use self::tally::Tally;
use crate::error::{Error, Result};
use crate::input::{Recordings, Remarks};
use crate::text::pattern::Patterns;
use crate::walk::Plans;

/// An address inside an address is encoded twice.
const PERCENT_LAYERS: usize = 2;

/// What is to be redacted, besides the secrets that are known without being told.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wishes {
    pub(crate) patterns: Vec<String>,
    pub(crate) names: Patterns,
    pub(crate) anonymise: bool,
}

impl Wishes {
    pub(crate) fn are_any(&self) -> bool {
        self.anonymise || !self.patterns.is_empty() || !self.names.is_empty()
    }
}

/// A part of a text that is to go.
struct Hit {
    range: Range<usize>,
    /// What the report calls it.
    label: Cow<'static, str>,
    /// What takes its place, if not [`REDACTED`].
    alias: Option<String>,
}

impl Hit {
    fn secret(range: Range<usize>, label: impl Into<Cow<'static, str>>) -> Self {
        Self { range, label: label.into(), alias: None }
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the built-in patterns are valid")
}

fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    !text[..range.start].ends_with(char::is_alphanumeric) && !text[range.end..].starts_with(char::is_alphanumeric)
}

/// The secrets that `text` shows by itself.
fn self_evident(names: &Names, text: &str) -> Vec<Hit> {
    let mut hits = Vec::new();
    pairs::find(names, text, &mut hits);
    shapes::find(text, &mut hits);
    hits.retain(|hit| !hit.range.is_empty() && !is_redacted(&text[hit.range.clone()]));
    hits
}

/// What the secrets in `texts` are called, each name once.
pub(crate) fn names_of_secrets<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    let names = Names::new(&Patterns::default());
    let labels = texts.flat_map(|text| self_evident(&names, text)).map(|hit| hit.label.into_owned());
    Vec::from_iter(BTreeSet::from_iter(labels))
}

/// `text` without its own secrets, and without copies of those in the texts of `sources`.
#[doc(hidden)]
pub fn without_secrets(text: &str, sources: impl IntoIterator<Item = String>) -> Result<String> {
    let (plain, mut found) = (Redactor::plain(), Found::default());
    sources.into_iter().chain([text.to_owned()]).for_each(|source| found.search(&plain, &source, true));
    Ok(plain.knowing(&found)?.redact(text, false, &mut |_| {}).unwrap_or_else(|| text.to_owned()))
}

pub(crate) struct Redactor {
    names: Names,
    patterns: Vec<Regex>,
    copies: Copies,
    identities: Option<Identities>,
}

impl Redactor {
    /// Reads the recordings once ahead, so that a secret is known wherever else it turns up.
    pub(crate) fn new(wishes: &Wishes, recordings: &mut Recordings, remarks: &Remarks) -> Result<Self> {
        let compile = |pattern: &String| {
            Regex::new(pattern).map_err(|error| Error::new(format!("the pattern `{pattern}` is not valid: {error}")))
        };
        let unlearned = Self {
            names: Names::new(&wishes.names),
            patterns: wishes.patterns.iter().map(compile).collect::<Result<_>>()?,
            copies: Copies::default(),
            identities: wishes.anonymise.then(Identities::default),
        };
        let mut found = Found::default();
        recordings.look_ahead(|chunk| found.read_chunk(&unlearned, chunk))?;
        found.warnings().for_each(|warning| remarks.warn(warning.to_owned()));
        let learned = unlearned.knowing(&found)?;
        Ok(Self { identities: wishes.anonymise.then(|| Identities::of(found.sightings)), ..learned })
    }

    /// With no wishes, and knowing no secret yet.
    fn plain() -> Self {
        Self {
            names: Names::new(&Patterns::default()),
            patterns: Vec::new(),
            copies: Copies::default(),
            identities: None,
        }
    }

    fn knowing(self, found: &Found) -> Result<Self> {
        Ok(Self { copies: Copies::of(&found.secrets)?, ..self })
    }

    /// A walk that stops at the fields which may have to be replaced whole.
    pub(crate) fn plans(&self, layouts: &Layouts) -> Plans {
        Plans::guarding(layouts, &|ty, field| self.guard(layouts, ty, field))
    }

    /// `text` without its secrets; `None` if it has none.
    pub(crate) fn redact_and_count(&self, text: &str, in_symbol: bool, tally: &mut Tally) -> Option<String> {
        self.redact(text, in_symbol, &mut |name| tally.count(name, 1)).inspect(|_| tally.strings += 1)
    }

    /// `text` without its secrets; `None` if it has none. `count` gets what each is called.
    fn redact(&self, text: &str, in_symbol: bool, count: &mut dyn FnMut(&str)) -> Option<String> {
        let mut hits = Vec::new();
        if in_symbol {
            self.find_in_symbol(text, &mut hits);
        } else {
            self.find(text, false, PERCENT_LAYERS, &mut hits);
        }
        hits.retain(|hit| !hit.range.is_empty() && !is_redacted(&text[hit.range.clone()]));
        hits.sort_by_key(|hit| (hit.range.start, Reverse(hit.range.end)));
        let mut merged = Vec::<Hit>::new();
        for hit in hits {
            match merged.last_mut() {
                Some(last) if hit.range.start < last.range.end => {
                    // An alias stands only for what is wholly an identity.
                    last.alias.take_if(|_| hit.alias.is_none() || hit.range.end > last.range.end);
                    last.range.end = last.range.end.max(hit.range.end);
                }
                _ => merged.push(hit),
            }
        }
        let (mut redacted, mut copied) = (String::new(), None);
        for Hit { range, label, alias } in merged {
            redacted.extend([&text[copied.unwrap_or(0)..range.start], alias.as_deref().unwrap_or(REDACTED)]);
            copied = Some(range.end);
            count(&label);
        }
        Some(redacted + &text[copied?..])
    }

    fn find(&self, text: &str, in_symbol: bool, percent_layers: usize, hits: &mut Vec<Hit>) {
        hits.extend(self_evident(&self.names, text));
        for (number, pattern) in (1..).zip(&self.patterns) {
            // The pattern may spell out the secret.
            hits.extend(pattern.find_iter(text).map(|found| Hit::secret(found.range(), format!("pattern {number}"))));
        }
        self.copies.find(text, in_symbol, hits);
        self.identities.iter().for_each(|identities| identities.find(text, in_symbol, hits));
        if let Some(decoded) = Decoded::of(text).filter(|_| percent_layers > 0) {
            let before = hits.len();
            self.find(&decoded.text, in_symbol, percent_layers - 1, hits);
            hits[before..].iter_mut().for_each(|hit| hit.range = decoded.in_original(&hit.range));
        }
    }

    /// People write class names with dots, and the JVM with slashes. A descriptor must keep its punctuation.
    fn find_in_symbol(&self, text: &str, hits: &mut Vec<Hit>) {
        let mut find_in = |name: &str, offset: usize| {
            let before = hits.len();
            self.find(name, true, PERCENT_LAYERS, hits);
            if name.contains('/') {
                self.find(&name.replace('/', "."), true, 0, hits);
            }
            hits[before..].iter_mut().for_each(|hit| hit.range = hit.range.start + offset..hit.range.end + offset);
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::copies::Secrets;
    use super::identities::Sightings;
    use super::*;

    /// What the finders act on, and characters of several bytes to put beside it.
    const PIECES: &str = "password|token|key|value|headers|-D|--|=|=>|->|:|;|,|&|?| |\t|\n|\"|'|\\|\\\"|&quot;|N'|<|>|</|/|\
                          <![CDATA[|]]>|{|}|[|]|(|)|é|漢|%|%3D|%C3|%25|is |with |mysql -p|IDENTIFIED BY |://|@|.|::|\
                          10.0.0.1|a|L|/home/|.com|Bearer ";

    proptest! {
        #![proptest_config(ProptestConfig { cases: 5000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_known_secret_goes_from_any_text(
            pieces in prop::collection::vec(prop::sample::select(Vec::from_iter(PIECES.split('|'))), 0..14),
            place: prop::sample::Index,
            in_symbol: bool,
        ) {
            const SECRET: &str = "kn0wn-sécret-1";
            let (before, after) = pieces.split_at(place.index(pieces.len() + 1));
            // In a descriptor, only the names of classes are looked at.
            let text = [if in_symbol { "a" } else { "" }, &before.concat(), SECRET, &after.concat()].concat();
            let (mut secrets, mut seen) = (Secrets::default(), Sightings::default());
            secrets.add(SECRET, "name", true);
            seen.read_text(&text, in_symbol);
            let (copies, identities) = (Copies::of(&secrets).unwrap(), Some(Identities::of(seen)));
            let redactor = Redactor { copies, identities, ..Redactor::plain() };
            let redacted = redactor.redact(&text, in_symbol, &mut |_| {}).unwrap();
            prop_assert!(!redacted.contains("kn0wn") && !redacted.contains("cret-1"), "{redacted}");
        }
    }
}
