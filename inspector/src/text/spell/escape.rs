//! Keeps text from a recording from being taken as anything but text.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};

use jfrkit_decoder::Text;
use serde::Serialize;

use crate::error::Result;

/// `text` with control characters spelled out, as in `\u001b`, and those that reorder text. Tabs and line ends stay.
#[doc(hidden)]
pub fn terminal_safe(text: &str) -> Cow<'_, str> {
    escape_controls(text, |rest| rest.starts_with(['\n', '\t']) || rest.starts_with("\r\n"))
}

/// As [`terminal_safe`], for a name or a cell, where tabs and line ends are spelled out too.
#[doc(hidden)]
pub fn terminal_safe_line(text: &str) -> Cow<'_, str> {
    escape_controls(text, |_| false)
}

/// Unicode's `Bidi_Control`. With these, one name can be made to look like another.
fn reorders_text(c: char) -> bool {
    matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape_controls(text: &str, stays: impl Fn(&str) -> bool) -> Cow<'_, str> {
    let (mut safe, mut copied) = (String::new(), 0);
    for (at, control) in
        text.char_indices().filter(|&(at, c)| (c.is_control() || reorders_text(c)) && !stays(&text[at..]))
    {
        let _ = write!(safe, "{}\\u{:04x}", &text[copied..at], u32::from(control));
        copied = at + control.len_utf8();
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(safe + &text[copied..]) }
}

/// Appends `text` for an element or an attribute of XML or HTML, in ASCII. What XML cannot hold is spelled `\uxxxx`.
pub(crate) fn push_markup(out: &mut Vec<u8>, text: &str) {
    for (at, c) in text.char_indices() {
        // Writing to a Vec cannot fail.
        let _ = match c {
            '&' => out.write_all(b"&amp;"),
            '<' => out.write_all(b"&lt;"),
            '>' => out.write_all(b"&gt;"),
            '"' => out.write_all(b"&quot;"),
            '\'' => out.write_all(b"&apos;"),
            ' '..='~' | '\n' | '\t' => out.write_all(&[c as u8]),
            '\r' if text[at..].starts_with("\r\n") => out.write_all(b"\r"),
            '\r' | '\u{7f}'..='\u{fffd}' | '\u{10000}'.. => write!(out, "&#{};", u32::from(c)),
            _ => write!(out, "\\u{:04x}", u32::from(c)),
        };
    }
}

/// Appends a JSON string in UTF-8. What a terminal acts on, or a program takes for a line end, is escaped.
pub(crate) fn push_json_string(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    let mut copied = 0;
    for (at, c) in
        text.char_indices().filter(|&(_, c)| c.is_control() || matches!(c, '"' | '\\' | '\u{2028}' | '\u{2029}'))
    {
        out.extend_from_slice(&text.as_bytes()[copied..at]);
        copied = at + c.len_utf8();
        // Writing to a Vec cannot fail.
        let _ = match c {
            '"' | '\\' | '\n' | '\r' | '\t' => write!(out, "{}", c.escape_default()),
            _ => write!(out, "\\u{:04x}", u32::from(c)),
        };
    }
    out.extend_from_slice(&text.as_bytes()[copied..]);
    out.push(b'"');
}

/// As [`push_json_string`], without decoding a string that needs no escape.
pub(crate) fn push_json_text(out: &mut Vec<u8>, text: Text<'_>) {
    let (words, rest) = text.stored().as_chunks();
    let rest = std::array::from_fn(|index| rest.get(index).copied().unwrap_or(b' '));
    if !words.iter().fold(is_plain(rest), |plain, &word| plain & is_plain(word)) {
        return push_json_string(out, &text.to_str());
    }
    out.push(b'"');
    out.extend_from_slice(text.stored());
    out.push(b'"');
}

/// Writes a string between quotes, if it has at most 24 bytes and needs no escape.
#[inline(always)]
pub(crate) fn quote_if_short(text: &[u8], quoted: &mut [u8; 26]) -> bool {
    quoted[0] = b'"';
    let is_copied = copy_if_short(text, &mut quoted[1..], is_plain);
    quoted[1 + text.len().min(24)] = b'"';
    is_copied
}

/// Writes a string, if it has at most 24 bytes and [`push_csv_text`] would leave it as it is.
#[inline(always)]
pub(crate) fn copy_if_short_csv(text: &[u8], room: &mut [u8; 26]) -> bool {
    !matches!(text.first(), None | Some(b' ' | b'=' | b'+' | b'-' | b'@'))
        && copy_if_short(text, room, |word| is_printable_without(word, b"\",;"))
}

/// From eight bytes on there is no loop or call, as three words that may overlap cover the text.
#[inline(always)]
fn copy_if_short(text: &[u8], room: &mut [u8], is_plain: impl Fn([u8; 8]) -> bool) -> bool {
    match text.len() {
        ..8 => {
            let word = std::array::from_fn(|index| text.get(index).copied().unwrap_or(b' '));
            room[..8].copy_from_slice(&word);
            is_plain(word)
        }
        len @ ..=24 => {
            let mut plain = true;
            for start in [0, (len - 8) / 2, len - 8] {
                let word = text[start..].first_chunk().copied().unwrap_or_default();
                room[start..][..8].copy_from_slice(&word);
                plain &= is_plain(word);
            }
            plain
        }
        _ => false,
    }
}

/// Whether all eight bytes are printable ASCII, and none is a quote or a backslash.
#[inline(always)]
fn is_plain(bytes: [u8; 8]) -> bool {
    is_printable_without(bytes, b"\"\\")
}

#[inline(always)]
fn is_printable_without<const N: usize>(bytes: [u8; 8], special: &[u8; N]) -> bool {
    const ONES: u64 = u64::MAX / 255;
    let word = u64::from_le_bytes(bytes);
    // A subtraction sets the high bit of an ASCII byte only if that byte, or one below it, is too small.
    let equal = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
    let unprintable = word | word.wrapping_sub(ONES * 0x20) | equal(0x7f);
    special.iter().fold(unprintable, |found, &byte| found | equal(byte)) & (ONES * 0x80) == 0
}

/// Appends a field of CSV. An empty string is quoted, which tells it from a null.
pub(crate) fn push_csv_text(out: &mut Vec<u8>, text: &str) {
    let text = spreadsheet_safe(text);
    if text.is_empty() || text.contains([',', '"', '\n', '\r', ';', '\t']) {
        out.push(b'"');
        out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        out.push(b'"');
    } else {
        out.extend_from_slice(text.as_bytes());
    }
}

/// One line of text as a code span of Markdown. There, only a run of backticks as long as the fence means anything
/// and, in a table, a bar.
pub(crate) fn code_span(line: &str) -> String {
    let longest_run = line.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest_run + 1), if longest_run > 0 || line.is_empty() { " " } else { "" });
    // Parsers disagree on a backslash before an escaped bar, so the two are kept apart.
    format!("{fence}{pad}{}{pad}{fence}", line.replace("\\|", "\\ |").replace('|', "\\|"))
}

/// `text` with an apostrophe in front if a spreadsheet would run it as a formula.
fn spreadsheet_safe(text: &str) -> Cow<'_, str> {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// Writes a report as indented JSON, with a final line end.
pub(crate) fn write_json_report(mut out: impl Write, report: &impl Serialize) -> Result<()> {
    let mut text = Vec::new();
    report.serialize(&mut serde_json::Serializer::pretty(&mut text)).map_err(io::Error::from)?;
    // serde_json leaves DEL and the C1 controls raw. They occur only in strings, where `\u007f` means the same.
    writeln!(out, "{}", terminal_safe(&String::from_utf8_lossy(&text)))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_plain_only_if_each_byte_is() {
        for (byte, place) in (0..=255).flat_map(|byte| (0..8).map(move |place| (byte, place))) {
            let word = std::array::from_fn(|index| if index == place { byte } else { b" ~#]"[index % 4] });
            assert_eq!(is_plain(word), (b' '..=b'~').contains(&byte) && !b"\"\\".contains(&byte), "{byte} at {place}");
        }
    }

    #[test]
    fn short_strings_are_quoted_whole_or_not_at_all() {
        for len in 0..=24 {
            let text = &b"abcdefghijklmnopqrstuvwx"[..len];
            let mut quoted = [0; 26];
            assert!(quote_if_short(text, &mut quoted) && quoted[..len + 2] == [b"\"", text, b"\""].concat());
            assert!((0..len).all(|at| !quote_if_short(&[&text[..at], b"\n", &text[at + 1..]].concat(), &mut quoted)));
        }
    }

    #[test]
    fn a_short_cell_is_copied_only_if_it_needs_no_change() {
        for (byte, place) in (0..128).flat_map(|byte| [0, 1, 8].map(|place| (byte, place))) {
            let (mut text, mut room, mut cell) = (*b"a=cdefghi", [0; 26], Vec::new());
            text[place] = byte;
            push_csv_text(&mut cell, str::from_utf8(&text).unwrap());
            let is_copied = copy_if_short_csv(&text, &mut room);
            assert!(if is_copied { room[..text.len()] == cell } else { !byte.is_ascii_alphanumeric() }, "{text:?}");
        }
    }

    #[test]
    fn controls_are_spelled_out() {
        assert_eq!(terminal_safe("a\u{1b}[0m\r\n\tb\rc\u{9b}é"), "a\\u001b[0m\r\n\tb\\u000dc\\u009bé");
        assert_eq!(terminal_safe_line("a\nb"), "a\\u000ab");
        assert_eq!(terminal_safe("a\u{202e}b\u{2066}\u{200f}א"), "a\\u202eb\\u2066\\u200fא");
    }
}
