//! Sees through the `%XX` of addresses and forms.

use std::ops::Range;

use percent_encoding::percent_decode_str;

const ESCAPE_LEN: usize = "%XX".len();

/// A text without its escapes, and the way back to it.
pub(super) struct Decoded {
    pub(super) text: String,
    /// For each byte of `text`, and for its end, the offset in the original.
    origins: Vec<usize>,
}

impl Decoded {
    /// `None` if `original` has no escapes.
    pub(super) fn of(original: &str) -> Option<Self> {
        let is_escape = |at: usize| matches!(original.as_bytes()[at..], [b'%', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit());
        memchr::memchr_iter(b'%', original.as_bytes()).find(|&at| is_escape(at))?;
        let (mut text, mut origins, mut at) = (String::new(), Vec::new(), 0);
        let step = |at: &mut usize| *at += if is_escape(*at) { ESCAPE_LEN } else { 1 };
        for piece in Vec::from_iter(percent_decode_str(original)).utf8_chunks() {
            // An escape that is no part of a character takes one byte too.
            text.extend([piece.valid(), &"?".repeat(piece.invalid().len())]);
            while origins.len() < text.len() {
                origins.push(at);
                step(&mut at);
            }
        }
        origins.push(original.len());
        Some(Self { text, origins })
    }

    pub(super) fn in_original(&self, range: &Range<usize>) -> Range<usize> {
        self.origins[range.start]..self.origins[range.end]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_lead_back_to_the_escapes() {
        let original = "é%ff 100% p%40%C3%A4%2f!";
        let decoded = Decoded::of(original).unwrap();
        assert_eq!(decoded.text, "é? 100% p@ä/!");
        assert_eq!(&original[decoded.in_original(&(9..14))], "p%40%C3%A4%2f");
        assert!(Decoded::of("100% %x1").is_none());
    }
}
