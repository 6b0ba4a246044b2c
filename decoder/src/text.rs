use std::borrow::Cow;
use std::fmt;

use jfrkit_format_spec::wire::varint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    /// HotSpot's is Java's modified UTF-8.
    Utf8,
    /// One varint for each unit.
    Utf16,
    Latin1,
}

/// A string, still in the recording's bytes and encoding.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    bytes: &'a [u8],
    encoding: Encoding,
}

impl<'a> Text<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8], encoding: Encoding) -> Self {
        Self { bytes, encoding }
    }

    /// A string that is in no recording.
    #[doc(hidden)]
    pub fn of(text: &'a str) -> Self {
        Self::new(text.as_bytes(), Encoding::Utf8)
    }

    /// The string. It is borrowed if it is ASCII or stored as UTF-8. What is not valid Unicode becomes U+FFFD.
    #[inline]
    pub fn to_str(self) -> Cow<'a, str> {
        match str::from_utf8(self.bytes) {
            Ok(text) if self.encoding == Encoding::Utf8 || text.is_ascii() => Cow::Borrowed(text),
            _ => self.transcode(),
        }
    }

    fn transcode(self) -> Cow<'a, str> {
        match self.encoding {
            Encoding::Utf8 => simd_cesu8::mutf8::decode_lossy(self.bytes),
            Encoding::Utf16 => String::from_utf16_lossy(&self.to_utf16()).into(),
            Encoding::Latin1 => self.bytes.iter().map(|&byte| char::from(byte)).collect(),
        }
    }

    /// The string as Java holds it, with any lone surrogates that Java code wrote.
    pub fn to_utf16(self) -> Vec<u16> {
        if self.encoding != Encoding::Utf16 {
            return self.to_str().encode_utf16().collect();
        }
        let (mut rest, mut units) = (self.bytes, Vec::new());
        while let Some((unit, len)) = varint::read(rest) {
            units.push(unit as u16);
            rest = &rest[len..];
        }
        units
    }

    /// Whether the string has no characters.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.bytes.is_empty()
    }

    /// The stored bytes. If they are ASCII, they spell the string in every encoding.
    #[doc(hidden)]
    #[inline]
    pub fn stored(self) -> &'a [u8] {
        self.bytes
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_str())
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_str(), f)
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.to_str() == *other
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::cursor::{Cursor, StoredString};

    fn read<'a>(stored: &'a [u8]) -> Text<'a> {
        let mut cursor = Cursor::new(stored, 0);
        let StoredString::Inline(text) = cursor.string() else { panic!("not an inline string") };
        assert_eq!(cursor.position(), stored.len());
        text
    }

    fn stored(tag: u8, count: usize, payload: &[u8]) -> Vec<u8> {
        let mut out = vec![tag];
        varint::write(&mut out, count as u64);
        [&out, payload].concat()
    }

    fn as_utf16(units: &[u16]) -> Vec<u8> {
        let mut payload = Vec::new();
        units.iter().for_each(|&unit| varint::write(&mut payload, unit.into()));
        stored(4, units.len(), &payload)
    }

    #[test]
    fn modified_utf8_is_decoded() {
        assert_eq!(read(&stored(3, 9, b"a\xed\xa0\xbd\xed\xb8\x80\xc0\x80")), "a😀\0");
        assert_eq!(read(&stored(3, 3, b"a\xffb")), "a\u{fffd}b");
        assert_eq!(read(&stored(3, 0, b"")), "");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn each_encoding_gives_the_string_back(text: String, latin1: Vec<u8>) {
            let (java, units) = (simd_cesu8::mutf8::encode(&text), text.encode_utf16().collect::<Vec<_>>());
            for bytes in [stored(3, text.len(), text.as_bytes()), stored(3, java.len(), &java), as_utf16(&units)] {
                prop_assert_eq!(read(&bytes), text.as_str());
            }
            let bytes = stored(5, latin1.len(), &latin1);
            prop_assert!(read(&bytes).to_str().chars().map(u32::from).eq(latin1.into_iter().map(u32::from)));
        }

        #[test]
        fn lone_surrogates_survive_as_utf16(units: Vec<u16>) {
            prop_assert_eq!(read(&as_utf16(&units)).to_utf16(), units);
        }

        #[test]
        fn any_bytes_decode_and_keep_their_ascii(bytes: Vec<u8>) {
            let stored = stored(3, bytes.len() + 3, &[b"ok ", &bytes[..]].concat());
            prop_assert!(read(&stored).to_str().starts_with("ok "));
        }
    }
}
