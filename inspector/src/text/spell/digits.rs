//! Decimal digits, eight at a time in a word. Unlike a formatter, this needs no buffer to copy from.

use super::snippet::push_start;

const ZEROS: u64 = 0x3030_3030_3030_3030;
const GROUP: u64 = 100_000_000;

/// The digits of a number below 10^8 as the bytes 0 to 9, with the first in the lowest byte.
#[inline(always)]
pub(super) fn eight_digits(value: u64) -> u64 {
    // Each step splits every lane of the word in two: 4 + 4 digits, then pairs, then single digits.
    let fours = (value / 10_000) | ((value % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let pairs = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((pairs - tens * 10) << 8)
}

#[inline(always)]
pub(super) fn ascii(digits: u64) -> [u8; 8] {
    (digits | ZEROS).to_le_bytes()
}

/// The digits of a number below 10^8, and how many they are.
#[inline(always)]
pub(crate) fn short_number(value: u64) -> Option<([u8; 8], usize)> {
    (value < GROUP).then(|| {
        let digits = eight_digits(value);
        let zeros = (digits | 1 << 56).trailing_zeros() / 8;
        (ascii(digits >> (8 * zeros)), 8 - zeros as usize)
    })
}

/// A number below 10^9, with zeros in front.
#[inline(always)]
pub(crate) fn nine_digits(value: u64) -> [u8; 9] {
    let mut digits = [b'0' + (value / GROUP) as u8; 9];
    digits[1..].copy_from_slice(&ascii(eight_digits(value % GROUP)));
    digits
}

#[inline(always)]
fn push_unsigned(out: &mut Vec<u8>, value: u64) {
    match short_number(value) {
        Some((digits, len)) => push_start(out, &digits, len),
        None => push_long(out, value),
    }
}

fn push_long(out: &mut Vec<u8>, value: u64) {
    push_unsigned(out, value / GROUP);
    out.extend_from_slice(&ascii(eight_digits(value % GROUP)));
}

/// Appends an integer of up to 64 bits.
#[inline(always)]
pub(crate) fn push_integer(out: &mut Vec<u8>, value: impl Into<i128>) {
    let value = value.into();
    if value < 0 {
        out.push(b'-');
    }
    push_unsigned(out, value.unsigned_abs() as u64);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_agree_with_the_standard_library() {
        let near_powers = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10i64.pow(power) + step));
        let spread = (0..100_000i64).map(|n| n.wrapping_mul(0x1e37_79b9_7f4a_7c15) >> (n % 64));
        for value in near_powers.chain(spread).chain([i64::MIN, i64::MAX]) {
            let mut out = Vec::new();
            push_integer(&mut out, value);
            push_integer(&mut out, value as u64);
            assert_eq!(out, format!("{value}{}", value as u64).as_bytes());
        }
    }
}
