//! JFR's variable-length integers. Unlike in LEB128, a ninth byte holds eight data bits and always ends the number.

/// The most bytes that a varint takes.
pub const MAX_LEN: usize = 9;

/// The length of `value` in its shortest form.
#[inline]
pub const fn len(value: u64) -> usize {
    let groups = (64 - (value | 1).leading_zeros() as usize).div_ceil(7);
    if groups > MAX_LEN { MAX_LEN } else { groups }
}

/// Appends `value` in its shortest form.
#[inline]
pub fn write(out: &mut Vec<u8>, value: u64) {
    emit(value, |byte| out.push(byte));
}

/// Gives each byte of `value` in its shortest form.
#[inline(always)]
pub fn emit(mut value: u64, mut put: impl FnMut(u8)) {
    for _ in 1..MAX_LEN {
        if value < 0x80 {
            break;
        }
        put(value as u8 | 0x80);
        value >>= 7;
    }
    put(value as u8);
}

/// Reads the varint at the start of `bytes`: its value and length, or `None` if it is cut short.
#[inline]
pub fn read(bytes: &[u8]) -> Option<(u64, usize)> {
    let mut value = 0;
    for index in 0..MAX_LEN - 1 {
        let byte = *bytes.get(index)?;
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Some((value, index + 1));
        }
    }
    Some((value | u64::from(*bytes.get(MAX_LEN - 1)?) << 56, MAX_LEN))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn encoded(value: u64) -> Vec<u8> {
        let mut out = Vec::new();
        write(&mut out, value);
        out
    }

    #[test]
    fn known_encodings() {
        assert_eq!(encoded(300), [0xac, 0x02]);
        assert_eq!(encoded(1 << 56), [0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x01]);
        assert_eq!(encoded(u64::MAX), [0xff; 9]);
        assert_eq!(encoded(i64::MIN as u64), [0x80; 9]);
        assert_eq!(read(&[0xb0, 0x80, 0x80, 0x00]), Some((48, 4)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 4096, ..ProptestConfig::default() })]

        #[test]
        fn round_trips_and_notices_a_cut(bits: u64, shift in 0..64u32, tail: Vec<u8>) {
            let value = bits >> shift;
            let mut bytes = encoded(value);
            prop_assert_eq!(bytes.len(), len(value));
            prop_assert_eq!(read(&bytes[..bytes.len() - 1]), None);
            bytes.extend(tail);
            prop_assert_eq!(read(&bytes), Some((value, len(value))));
        }
    }
}
