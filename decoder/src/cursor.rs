//! The slice cursor under every read.

use std::ops::Range;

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

const HIGH_BITS: u64 = u64::from_le_bytes([0x80; 8]);
/// Enough for nearly every stack frame.
const SHORT_RUN: usize = 16;

/// Varints whose ends were all found at once, so that reading them takes no branch.
pub struct ShortRun<'a> {
    bytes: &'a [u8; SHORT_RUN + 8],
    position: usize,
    /// A bit for the byte after each varint that is left, and one for the first byte of the next.
    ends: u64,
}

impl ShortRun<'_> {
    #[inline(always)]
    pub fn skip(&mut self, count: usize) {
        (0..count).for_each(|_| self.ends &= self.ends.wrapping_sub(1));
    }

    /// Where the next varint is, and its value.
    #[inline(always)]
    pub fn varint(&mut self) -> (Range<usize>, u64) {
        let start = self.ends.trailing_zeros() as usize % SHORT_RUN;
        self.skip(1);
        let word = self.bytes[start..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        (self.position + start..self.position + self.ends.trailing_zeros() as usize, first_varint(word))
    }
}

/// The value of the varint that starts `word` and ends within it.
#[inline(always)]
fn first_varint(word: u64) -> u64 {
    let ends = !word & HIGH_BITS;
    let sevens = word & (ends ^ ends.wrapping_sub(1)) & !HIGH_BITS;
    // Each step closes the gap between neighbouring groups of bits.
    let fourteens = (sevens & 0x007f_007f_007f_007f) | (sevens & 0x7f00_7f00_7f00_7f00) >> 1;
    let halves = (fourteens & 0x0000_3fff_0000_3fff) | (fourteens & 0x3fff_0000_3fff_0000) >> 2;
    (halves & 0x0fff_ffff) | (halves >> 32) << 28
}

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

    /// As [`varint`](Self::varint), for numbers whose length the CPU cannot foresee.
    #[inline(always)]
    pub fn varint_of_any_length(&mut self) -> u64 {
        let Some(word) = self.window().map(|&bytes| u64::from_le_bytes(bytes)) else { return self.varint() };
        let len = (!word & HIGH_BITS).trailing_zeros() as usize / 8 + 1;
        if len == varint::MAX_LEN {
            return self.varint();
        }
        self.position += len;
        first_varint(word)
    }

    /// The next `count` varints, if they take at most [`SHORT_RUN`] bytes and none has nine. It steps over them.
    #[inline(always)]
    pub fn short_run(&mut self, count: usize) -> Option<ShortRun<'a>> {
        let bytes = self.window::<{ SHORT_RUN + 8 }>()?;
        let ends = !varint_run::high_bits_unless_long::<SHORT_RUN>(bytes.first_chunk()?)?;
        let len = varint_run::select_by_clearing(ends, count - 1) as usize + 1;
        let run = (len <= SHORT_RUN).then_some(ShortRun { bytes, position: self.position, ends: ends << 1 | 1 })?;
        self.position += len;
        Some(run)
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 20_000, ..ProptestConfig::default() })]

        #[test]
        fn reads_without_branches_agree_with_the_plain_one(
            bytes in prop::collection::vec(prop_oneof![1 => 0..0x80_u8, 2 => 0x80..=0xff_u8], 0..40),
            count in 1..9_usize,
        ) {
            let [mut plain, mut any_length, mut at_once] = [Cursor::new(&bytes, 0); 3];
            let mut run = at_once.short_run(count);
            for _ in 0..count {
                let (start, value) = (plain.position(), plain.varint());
                prop_assert_eq!((any_length.varint_of_any_length(), any_length.position()), (value, plain.position()));
                if let Some(run) = &mut run {
                    prop_assert_eq!(run.varint(), (start..plain.position(), value));
                }
            }
            prop_assert_eq!(at_once.position(), run.map_or(0, |_| plain.position()));
        }
    }
}
