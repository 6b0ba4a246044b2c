//! The slice cursor under every read.

use jfrkit_format_spec::wire::{string_tag, varint};

use crate::text::{Encoding, Text};
use crate::varint_run;

/// A position in a slice. Reads never fail: one that cannot be done gives zero and marks the cursor as failed for
/// good, so a caller checks once, after a whole record.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    position: usize,
}

/// Past the end of any slice, so that all later reads fail too.
const FAILED: usize = usize::MAX / 2;

/// A string field as it is stored.
pub enum StoredString<'a> {
    Null,
    Pooled(u64),
    Inline(Text<'a>),
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position }
    }

    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    #[inline]
    pub(crate) fn seek(&mut self, position: usize) {
        self.position = position;
    }

    #[inline]
    pub fn failed(&self) -> bool {
        self.position > self.bytes.len()
    }

    #[inline]
    pub fn fail(&mut self) {
        self.position = FAILED;
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    /// The next `N` bytes. This is one comparison, where `rest().first_chunk()` is several instructions more.
    #[inline(always)]
    pub(crate) fn window<const N: usize>(&self) -> Option<&'a [u8; N]> {
        self.bytes.get(self.position..self.position.wrapping_add(N))?.first_chunk()
    }

    #[inline]
    pub fn byte(&mut self) -> u8 {
        let byte = self.bytes.get(self.position).copied().unwrap_or(0);
        self.position += 1;
        byte
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> &'a [u8] {
        let taken = self.rest().get(..len);
        self.position = if taken.is_some() { self.position + len } else { FAILED };
        taken.unwrap_or_default()
    }

    #[inline]
    pub fn fixed<const N: usize>(&mut self) -> [u8; N] {
        self.take(N).try_into().unwrap_or([0; N])
    }

    #[inline(always)]
    pub fn varint(&mut self) -> u64 {
        // With a whole window in reach, the unrolled loop needs no bounds checks.
        let found = match self.window::<{ varint::MAX_LEN }>() {
            Some(window) => varint::read(window),
            None => varint_near_the_end(self.rest()),
        };
        let Some((value, len)) = found else {
            self.fail();
            return 0;
        };
        self.position += len;
        value
    }

    /// A count of items that each take a byte or more, so that no loop or allocation can outgrow the input.
    #[inline(always)]
    pub fn count(&mut self) -> usize {
        let count = self.varint();
        if count > self.rest().len() as u64 {
            self.fail();
            return 0;
        }
        count as usize
    }

    #[inline(always)]
    pub fn skip_varints(&mut self, count: usize) {
        match varint_run::length(self.rest(), count) {
            Some(len) => self.position += len,
            None => self.fail(),
        }
    }

    #[inline(always)]
    pub fn string(&mut self) -> StoredString<'a> {
        let encoding = match self.byte() {
            string_tag::NULL => return StoredString::Null,
            string_tag::EMPTY => return StoredString::Inline(Text::new(&[], Encoding::Utf8)),
            string_tag::POOLED => return StoredString::Pooled(self.varint()),
            string_tag::UTF8 => Encoding::Utf8,
            string_tag::UTF16 => Encoding::Utf16,
            string_tag::LATIN1 => Encoding::Latin1,
            _ => {
                self.fail();
                return StoredString::Null;
            }
        };
        let mut len = self.count();
        if encoding == Encoding::Utf16 && !starts_with_ascii(self.rest(), len) {
            len = varint_run::length(self.rest(), len).unwrap_or(FAILED);
        }
        StoredString::Inline(Text::new(self.take(len), encoding))
    }
}

/// Whether the first `len` bytes are ASCII. Most strings are short, and take one comparison.
#[inline(always)]
fn starts_with_ascii(bytes: &[u8], len: usize) -> bool {
    match bytes.first_chunk() {
        Some(window) if len <= 16 => {
            (u128::from_le_bytes(*window) & u128::from_le_bytes([0x80; 16])).trailing_zeros() as usize >= 8 * len
        }
        _ => bytes[..len].is_ascii(),
    }
}

#[cold]
fn varint_near_the_end(bytes: &[u8]) -> Option<(u64, usize)> {
    varint::read(bytes)
}
