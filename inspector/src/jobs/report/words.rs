//! Figures in sentences.

use jfrkit_decoder::Unit;

use crate::model::signal::Episode;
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

/// `, against 3 otherwise`, if the episode has a window.
pub(super) fn against(episode: &Episode, spell: impl Fn(f64) -> String) -> String {
    episode.window.as_ref().map(|_| format!(", against {} otherwise", spell(episode.usual))).unwrap_or_default()
}
