//! Finds the end of a run of varints without decoding them. Stack traces are such runs, and most of a profile.
#![allow(unsafe_code)]

use jfrkit_format_spec::wire::varint;

#[cfg(not(target_arch = "x86_64"))]
use self::high_bits_by_words as high_bits;
#[cfg(target_arch = "x86_64")]
use self::x86::high_bits;

pub(crate) const BLOCK: usize = 64;

/// The bytes taken by the first `count` varints, or `None` if there are fewer.
#[inline(always)]
pub(crate) fn length(bytes: &[u8], count: usize) -> Option<usize> {
    within_two_words(bytes, count).or_else(|| vectorised(bytes, count))
}

/// The fields of an event mostly lie within 16 bytes, and do not repay a call into the vector code.
#[inline(always)]
fn within_two_words(bytes: &[u8], count: usize) -> Option<usize> {
    let ends = last_bytes(high_bits(bytes.first_chunk::<16>().filter(|_| (1..=8).contains(&count))?));
    let end = select_by_clearing(ends, count - 1) as usize;
    (end < 16).then_some(end + 1)
}

#[inline(always)]
fn high_bits_of_word(word: &[u8; 8]) -> u64 {
    // The multiplication moves bit 7 of byte k to bit 56 + k.
    (u64::from_le_bytes(*word) & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56
}

#[inline(always)]
pub(crate) fn select_by_clearing(bits: u64, n: usize) -> u32 {
    (0..n).fold(bits, |bits, _| bits & bits.wrapping_sub(1)).trailing_zeros()
}

fn vectorised(bytes: &[u8], count: usize) -> Option<usize> {
    #[cfg(target_arch = "x86_64")]
    if x86::available() {
        // SAFETY: the CPU has the features that the function is compiled for.
        return unsafe { x86::length(bytes, count) };
    }
    portable(bytes, count)
}

#[inline]
fn one_by_one(bytes: &[u8], mut position: usize, count: usize) -> Option<usize> {
    for _ in 0..count {
        position += varint::read(bytes.get(position..)?)?.1;
    }
    Some(position)
}

/// `high_bits` gathers bit 7 of each byte, and `select` finds the position of the n-th set bit, from 0.
#[inline(always)]
fn by_blocks(
    bytes: &[u8],
    mut count: usize,
    high_bits: impl Fn(&[u8; BLOCK]) -> u64,
    select: impl Fn(u64, usize) -> u32,
) -> Option<usize> {
    // The last `open` bytes before `position` start a varint. Blocks lie end to end wherever they can, so that the CPU need
    // not wait for one block to know where the next is.
    let (mut position, mut open) = (0, 0);
    while count > 0
        && let Some(block) = bytes[position..].first_chunk()
    {
        crate::prefetch::ahead_of(bytes, position);
        let high = high_bits(block);
        if open + high.trailing_ones() as usize >= varint::MAX_LEN && open > 0 {
            std::hint::cold_path();
            position -= std::mem::take(&mut open);
            continue;
        }
        let ends = last_bytes(high);
        let found = ends.count_ones() as usize;
        if found >= count {
            return Some(position + select(ends, count - 1) as usize + 1);
        }
        count -= found;
        (position, open) = (position + BLOCK, ends.leading_zeros() as usize);
        if ends != !high {
            // What follows a varint of nine bytes has not been looked at.
            std::hint::cold_path();
            position -= std::mem::take(&mut open);
        }
    }
    one_by_one(bytes, position - open, count)
}

/// Marks the last byte of each varint, up to the first one whose ninth byte has its high bit set. Never zero.
#[inline(always)]
fn last_bytes(high: u64) -> u64 {
    let two = high & (high >> 1);
    let four = two & (two >> 2);
    let nine = four & (four >> 4) & (high >> 8);
    if nine == 0 {
        return !high;
    }
    // The first run of nine follows a clear bit or starts the block, so it is one whole varint.
    let start = nine & nine.wrapping_neg();
    (!high & (start - 1)) | (start << 8)
}

fn portable(bytes: &[u8], count: usize) -> Option<usize> {
    by_blocks(bytes, count, high_bits_by_words, select_by_clearing)
}

#[inline(always)]
fn high_bits_by_words<const N: usize>(block: &[u8; N]) -> u64 {
    block.as_chunks().0.iter().rev().fold(0, |bits, word| bits << 8 | high_bits_of_word(word))
}

/// Bit 7 of each byte, unless the block may have a varint of nine bytes, whose last is not marked by that bit.
#[inline(always)]
pub(crate) fn high_bits_unless_long<const N: usize>(block: &[u8; N]) -> Option<u64> {
    let high = high_bits(block);
    let two = high & (high >> 1);
    let four = two & (two >> 2);
    (four & (four >> 4) == 0).then_some(high)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8, _mm256_loadu_si256, _mm256_movemask_epi8, _pdep_u64};
    use std::sync::LazyLock;

    use super::{BLOCK, by_blocks};

    #[inline]
    pub(super) fn available() -> bool {
        static AVAILABLE: LazyLock<bool> = LazyLock::new(|| {
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2")
                && is_x86_feature_detected!("lzcnt")
                && is_x86_feature_detected!("popcnt")
        });
        *AVAILABLE
    }

    #[inline(always)]
    pub(super) fn high_bits<const N: usize>(block: &[u8; N]) -> u64 {
        block.as_chunks::<16>().0.iter().rev().fold(0, |bits, part| {
            // SAFETY: SSE2 is part of x86-64. The load reads the 16 bytes of `part`, and needs no alignment.
            bits << 16 | unsafe { _mm_movemask_epi8(_mm_loadu_si128(part.as_ptr().cast())) } as u64
        })
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    pub(super) fn length(bytes: &[u8], count: usize) -> Option<usize> {
        let high_bits = |block: &[u8; BLOCK]| {
            // SAFETY: each load reads 32 of the block's 64 bytes, and needs no alignment.
            let (low, high) =
                unsafe { (_mm256_loadu_si256(block.as_ptr().cast()), _mm256_loadu_si256(block[32..].as_ptr().cast())) };
            u64::from(_mm256_movemask_epi8(low) as u32) | u64::from(_mm256_movemask_epi8(high) as u32) << 32
        };
        by_blocks(bytes, count, high_bits, |bits, n| _pdep_u64(1 << n, bits).trailing_zeros())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Runs of high bytes of every length, so that ninth bytes fall on every position of a block.
    fn runs() -> impl Strategy<Value = Vec<u8>> {
        let run = (prop_oneof![8 => 0..4usize, 4 => 7..11usize, 1 => 11..80usize], 0x80..=0xffu8, 0..0x80u8);
        vec(run, 0..120).prop_map(|runs| {
            runs.into_iter().flat_map(|(len, high, last)| std::iter::repeat_n(high, len).chain([last])).collect()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), cases: 500, ..ProptestConfig::default() })]

        #[test]
        fn every_path_agrees_with_decoding(bytes in runs(), cut in 0..12usize) {
            let bytes = &bytes[..bytes.len().saturating_sub(cut)];
            let mut expected = Some(0);
            for count in 0..200 {
                prop_assert_eq!(portable(bytes, count), expected);
                prop_assert_eq!(vectorised(bytes, count), expected);
                prop_assert_eq!(length(bytes, count), expected);
                expected = expected.and_then(|end| Some(end + varint::read(&bytes[end..])?.1));
            }
        }
    }
}
