//! Secrets within a value, as in `Login { user: "ann", password: "x" }`, which `#[instrument]` makes of an argument.

use std::cell::RefCell;
use std::ops::Range;

use foldhash::HashMap;
use jfrkit_format_spec::secrets::{REDACTED, Telling};

/// The keys of a map can be names too, so there is no end to them.
const MAX_KNOWN_NAMES: usize = 256;
const MAX_NAME_LEN: usize = 128;

thread_local!(static KNOWN: RefCell<HashMap<String, Option<Telling>>> = RefCell::default());

/// Redacts each quoted string that is given to a secret name, as `Debug` and JSON write them.
pub(crate) fn without_inner_secrets(text: String) -> String {
    let (mut redacted, mut copied, mut searched) = (String::new(), 0, 0);
    while let Some(offset) = text[searched..].find('"') {
        let start = searched + offset + 1;
        searched = start;
        if let Some(telling) = name_at_the_end(&text[..start - 1]).and_then(telling_of)
            && let string = string_from(&text, start)
            && telling.hides(&text[string.clone()])
        {
            redacted.extend([&text[copied..start], REDACTED]);
            (copied, searched) = (string.end, (string.end + 1).min(text.len()));
        }
    }
    if copied == 0 { text } else { redacted + &text[copied..] }
}

/// Up to the closing quote, or to the end of a text that was cut.
fn string_from(text: &str, start: usize) -> Range<usize> {
    let mut is_escaped = false;
    let length = text[start..].find(|c| {
        let is_closing = c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_closing
    });
    start..length.map_or(text.len(), |length| start + length)
}

/// The name in `name: `, `"name":`, `name=` or `name: Some(Wrapper(`.
fn name_at_the_end(text: &str) -> Option<&str> {
    let is_in_a_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let mut text = text.trim_end();
    while let Some(wrapper) = text.strip_suffix('(') {
        text = wrapper.trim_end_matches(is_in_a_name).trim_end();
    }
    let text = text.strip_suffix([':', '='])?.trim_end().trim_end_matches('"');
    Some(&text[text.trim_end_matches(is_in_a_name).len()..]).filter(|name| name.len() <= MAX_NAME_LEN)
}

fn telling_of(name: &str) -> Option<Telling> {
    let remembered = KNOWN.try_with(|known| {
        let mut known = known.borrow_mut();
        if known.len() > MAX_KNOWN_NAMES {
            known.clear();
        }
        known.get(name).copied().unwrap_or_else(|| *known.entry(name.to_owned()).or_insert(Telling::of(name)))
    });
    remembered.unwrap_or_else(|_| Telling::of(name))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_strings_with_secret_names_are_replaced() {
        for (text, expected) in [
            (
                r#"Db { user: "é", password: "a\"b\\", port: 1 }"#,
                r#"Db { user: "é", password: "<redacted>", port: 1 }"#,
            ),
            (r#"{"x-api-key":"k","id":"7"}"#, r#"{"x-api-key":"<redacted>","id":"7"}"#),
            ("token: Some(\n  Token(\n    \"t\",", "token: Some(\n  Token(\n    \"<redacted>\","),
            (r#"a 5" disk, secret="cut é"#, r#"a 5" disk, secret="<redacted>"#),
            (r#"token_file: "/run/t", password: "", ""#, r#"token_file: "/run/t", password: "", ""#),
        ] {
            assert_eq!(super::without_inner_secrets(text.into()), expected);
        }
    }
}
