//! Finds further copies of the secrets that are known, as they are or encoded.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use jfrkit_format_spec::secrets::{is_among, is_path, looks_random};

use super::Hit;
use crate::error::{Error, Result};

/// A shorter secret could be part of a word by chance, so it is replaced only where it stands alone.
const UNMISTAKABLE_LEN: usize = 12;
const LEAST_LEN: usize = 4;
const LEAST_DIGITS: usize = 6;
/// In Base64, a shorter secret would leave too few characters to know it by.
const LEAST_ENCODED_LEN: usize = 8;
/// A field can hold a new token in each event, and the search for all of them would take gigabytes.
const MOST_BYTES: usize = 256 << 10;
/// These would otherwise be hunted through the whole recording.
const COMMON_VALUES: &str =
    "true false null none default enabled disabled basic bearer token digest required optional <redacted>";

/// Each secret, with the name that gave it away.
#[derive(Default)]
pub(super) struct Secrets {
    names: BTreeMap<String, String>,
    /// Of those that are not from the JVM's settings.
    bytes: usize,
    pub(super) overflowed: bool,
}

impl Secrets {
    /// One that `is_setting` is from the JVM's variables, properties or command line, and always finds room.
    pub(super) fn add(&mut self, secret: &str, name: &str, is_setting: bool) {
        if self.overflowed && !is_setting {
            return;
        }
        let secret = secret.trim();
        let least_len = if secret.bytes().all(|byte| byte.is_ascii_digit()) { LEAST_DIGITS } else { LEAST_LEN };
        // A path says where a secret is kept, and is the start of other paths.
        let is_place = is_path(secret) && secret.chars().all(|c| c.is_alphanumeric() || "/\\:._-~".contains(c));
        // A JAAS configuration starts with the name of a class.
        let is_harmless =
            is_among(secret, COMMON_VALUES) || secret.ends_with("LoginModule") || (is_place && !looks_random(secret));
        if secret.len() < least_len || is_harmless || self.names.contains_key(secret) {
            return;
        }
        if !is_setting {
            self.bytes += secret.len();
            self.overflowed |= self.bytes > MOST_BYTES;
        }
        self.names.insert(secret.to_owned(), name.to_owned());
    }
}

/// The spellings of a secret, but for the percent signs of addresses, which are decoded before the search.
fn spellings(secret: &str) -> Vec<String> {
    let in_json = secret.replace('\\', "\\\\").replace('"', "\\\"");
    let in_markup = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut all = vec![secret.to_owned(), secret.replace(' ', "+"), in_json.replace('/', "\\/"), in_json];
    all.extend([in_markup.replace('"', "&quot;"), in_markup]);
    // Base64 takes three bytes at a time, so what comes before the secret gives it one of three spellings. The
    // characters at either end also depend on the neighbours.
    for shift in (0..3).filter(|_| secret.len() >= LEAST_ENCODED_LEN) {
        let bytes = [&[0; 2][..shift], secret.as_bytes()].concat();
        let own = (shift * 4).div_ceil(3)..bytes.len() * 4 / 3;
        all.extend([STANDARD_NO_PAD, URL_SAFE_NO_PAD].map(|alphabet| alphabet.encode(&bytes)[own.clone()].to_owned()));
    }
    all
}

struct Searcher {
    spellings: AhoCorasick,
    /// The name of each spelling's secret.
    names: Vec<String>,
    must_stand_alone: bool,
}

#[derive(Default)]
pub(super) struct Copies(Vec<Searcher>);

impl Copies {
    pub(super) fn of(secrets: &Secrets) -> Result<Self> {
        let mut by_kind = BTreeMap::<bool, BTreeMap<String, &str>>::new();
        for (secret, name) in &secrets.names {
            for spelling in spellings(secret) {
                let must_stand_alone = spelling == *secret && secret.len() < UNMISTAKABLE_LEN;
                by_kind.entry(must_stand_alone).or_default().entry(spelling).or_insert(name);
            }
        }
        let searcher = |(must_stand_alone, all): (bool, BTreeMap<String, &str>)| {
            let spellings = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(all.keys());
            Ok(Searcher {
                spellings: spellings.map_err(|_| Error::new("the recording holds too many secrets to search for"))?,
                names: all.into_values().map(str::to_owned).collect(),
                must_stand_alone,
            })
        };
        by_kind.into_iter().map(searcher).collect::<Result<_>>().map(Self)
    }

    pub(super) fn find(&self, text: &str, in_symbol: bool, hits: &mut Vec<Hit>) {
        for Searcher { spellings, names, must_stand_alone } in &self.0 {
            for found in spellings.find_iter(text) {
                // A password such as `java` or `test` is not the package of that name.
                let is_name = in_symbol && text[found.range()].chars().all(char::is_alphabetic);
                if !must_stand_alone || (super::stands_alone(text, &found.range()) && !is_name) {
                    hits.push(Hit::secret(found.range(), format!("a copy of {}", names[found.pattern()])));
                }
            }
        }
    }
}
