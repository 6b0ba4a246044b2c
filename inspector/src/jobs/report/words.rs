//! Figures in sentences.

use jfrkit_decoder::Unit;

use super::sighting::{Basis, Sighting, are_inferred};
use crate::model::signal::Episodes;
use crate::text::spell;

pub(super) fn seconds(seconds: f64) -> String {
    spell::duration((seconds * 1e9) as i128)
}

pub(super) fn bytes(bytes: f64) -> String {
    spell::amount(bytes as i128, Unit::Bytes, false)
}

pub(super) fn byte_rate(per_second: f64) -> String {
    bytes(per_second) + "/s"
}

pub(super) fn percent(fraction: f64) -> String {
    number(fraction * 100.0) + "%"
}

/// With a decimal below 10, and commas from 1,000.
pub(super) fn number(value: f64) -> String {
    if value < 9.95 {
        return spell::fixed(value.max(0.0), 1).trim_end_matches(".0").to_owned();
    }
    let digits = spell::fixed(value, 0);
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    Vec::from_iter(groups).join(",")
}

/// `1 thread`, `2.5 threads`.
pub(super) fn threads(count: f64) -> String {
    let count = number(count);
    format!("{count} thread{}", if count == "1" { "" } else { "s" })
}

/// `Class.method`, for a title.
pub(super) fn short(method: &str) -> &str {
    let tail = method.rmatch_indices('.').nth(1).map(|(dot, _)| &method[dot + 1..]);
    // As in `libc.so.6.write`.
    tail.filter(|tail| !tail.starts_with(|c: char| c.is_ascii_digit())).unwrap_or(method)
}

/// ` in Class.method`, if there is one.
pub(super) fn in_first(methods: &[String]) -> String {
    methods.first().map(|method| format!(" in {}", short(method))).unwrap_or_default()
}

/// `, against 3 otherwise`, unless it was so throughout.
pub(super) fn against(episodes: &Episodes, spell: impl Fn(f64) -> String) -> String {
    against_usual(episodes.when().map(|_| episodes.usual), spell)
}

/// `, against 3 otherwise`, if there is a usual value.
pub(super) fn against_usual(usual: Option<f64>, spell: impl Fn(f64) -> String) -> String {
    usual.map(|usual| format!(", against {} otherwise", spell(usual))).unwrap_or_default()
}

/// `On average 3 threads`, with "about" if thread dumps tell much of it.
pub(super) fn on_average(episodes: &Episodes, waits: &[&Sighting]) -> String {
    format!("On average {}{}", if are_inferred(waits) { "about " } else { "" }, threads(episodes.level))
}

/// `, each for up to 2 s`, if any wait has an event.
pub(super) fn for_up_to(waits: &[&Sighting]) -> String {
    let longest = longest_wait(waits).map(|longest| format!(", each for up to {}", seconds(longest)));
    longest.unwrap_or_else(|| ", in waits too short for an event".to_owned())
}

pub(super) fn longest_wait(waits: &[&Sighting]) -> Option<f64> {
    waits.iter().filter(|it| it.basis == Basis::Event).map(|it| it.weight / it.count).reduce(f64::max)
}

/// `throughout`, `8.0 s to 16.0 s`, or `four times, about every 14 s`.
pub(super) fn when(episodes: &[[f64; 2]]) -> String {
    const TIMES: [&str; 7] = ["three", "four", "five", "six", "seven", "eight", "nine"];
    /// Episodes are regular if no gap between them differs from the mean by more than this fraction.
    const REGULAR: f64 = 0.3;
    let moment = |at: f64| match at.round() as u64 {
        ..60 => format!("{} s", spell::fixed(at, 1)),
        60..3600 => seconds(at),
        whole => format!("{} h {} m {} s", whole / 3600, whole / 60 % 60, whole % 60),
    };
    let span = |&[from, to]: &[f64; 2]| format!("{} to {}", moment(from), moment(to));
    let [first, _, .., last] = episodes else {
        let spans = Vec::from_iter(episodes.iter().map(span));
        return if spans.is_empty() { "throughout".to_owned() } else { spans.join(" and ") };
    };
    let count = TIMES.get(episodes.len() - 3).map_or(episodes.len().to_string(), |word| (*word).to_owned());
    let period = (last[0] - first[0]) / (episodes.len() - 1) as f64;
    let is_regular = episodes.array_windows().all(|[a, b]| (b[0] - a[0] - period).abs() <= REGULAR * period);
    let every = if period < 60.0 { format!("{period:.0} s") } else { seconds(period) };
    match is_regular {
        true => format!("{count} times, about every {every}, from {}", span(&[first[0], last[1]])),
        false => format!("{count} times, from {}", span(&[first[0], last[1]])),
    }
}

/// `JDK 21.0.2` from `OpenJDK 64-Bit Server VM (21.0.2+13) for linux-amd64 JRE (21.0.2+13)`.
pub(super) fn short_jvm(description: &str) -> String {
    let version = description.rsplit_once("JRE (").and_then(|(_, rest)| rest.split([')', '+', '-']).next());
    version.map_or(description.to_owned(), |version| format!("JDK {version}"))
}
