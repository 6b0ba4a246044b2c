//! Times and durations in ISO 8601.

use jfrkit_decoder::{Timespan, Timestamp};

use super::push_integer;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// A date and time of day. Recordings hold years that date libraries refuse.
pub(crate) struct Civil {
    pub(crate) year: i64,
    pub(crate) month: u32,
    pub(crate) day: u32,
    pub(crate) hour: u32,
    pub(crate) minute: u32,
    pub(crate) second: u32,
    pub(crate) nanos: u32,
}

impl Civil {
    #[inline]
    pub(crate) fn new(unix_nanos: i128, offset_seconds: i32) -> Self {
        let (seconds, nanos) = split(unix_nanos);
        let seconds = seconds.saturating_add(offset_seconds.into());
        let time = seconds.rem_euclid(86_400) as u32;
        // Counted in 400-year cycles from 1 March of the year 0, so that leap days come last.
        let days = seconds.div_euclid(86_400) + 719_468;
        let (cycle, day) = (days.div_euclid(146_097), days.rem_euclid(146_097) as u32);
        let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
        let day = day - (365 * year + year / 4 - year / 100);
        let month = (5 * day + 2) / 153;
        Self {
            year: cycle * 400 + i64::from(year) + i64::from(month >= 10),
            month: (month + 2) % 12 + 1,
            day: day - (153 * month + 2) / 5 + 1,
            hour: time / 3600,
            minute: time / 60 % 60,
            second: time % 60,
            nanos,
        }
    }

    /// `2023-11-14`, with a sign if the year has more than four digits or is negative.
    #[inline]
    pub(crate) fn push_date(&self, out: &mut Vec<u8>) {
        match self.year {
            0..=9999 => {
                out.extend_from_slice([pair(self.year as u32 / 100), pair(self.year as u32 % 100)].as_flattened())
            }
            year => out.extend_from_slice(format!("{year:+05}").as_bytes()),
        }
        let ([m1, m2], [d1, d2]) = (pair(self.month), pair(self.day));
        out.extend_from_slice(&[b'-', m1, m2, b'-', d1, d2]);
    }

    /// `T22:13:20.000000500`
    #[inline]
    fn time(&self) -> [u8; 19] {
        let ([h1, h2], [m1, m2], [s1, s2]) = (pair(self.hour), pair(self.minute), pair(self.second));
        let [a, b, c, d, e, f, g, h, i] = nine_digits(self.nanos);
        [b'T', h1, h2, b':', m1, m2, b':', s1, s2, b'.', a, b, c, d, e, f, g, h, i]
    }
}

/// Whole seconds, rounded down, and the nanoseconds left.
#[inline]
fn split(nanos: i128) -> (i64, u32) {
    match i64::try_from(nanos) {
        Ok(nanos) => (nanos.div_euclid(NANOS_PER_SECOND), nanos.rem_euclid(NANOS_PER_SECOND) as u32),
        Err(_) => (nanos.div_euclid(NANOS_PER_SECOND.into()) as i64, nanos.rem_euclid(NANOS_PER_SECOND.into()) as u32),
    }
}

#[inline]
fn pair(value: u32) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

#[inline]
fn nine_digits(value: u32) -> [u8; 9] {
    // Each step splits every lane of the word in two: 4 + 4 digits, then pairs, then single digits.
    let low = u64::from(value % 100_000_000);
    let fours = (low / 10_000) | ((low % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let pairs = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    let [b, c, d, e, f, g, h, i] = (tens | ((pairs - tens * 10) << 8) | 0x3030_3030_3030_3030).to_le_bytes();
    [b'0' + (value / 100_000_000) as u8, b, c, d, e, f, g, h, i]
}

/// Appends a time in UTC with nine decimals, so that such strings sort as their times do.
#[inline]
pub(crate) fn push_rfc3339(out: &mut Vec<u8>, unix_nanos: i128) {
    let civil = Civil::new(unix_nanos, 0);
    civil.push_date(out);
    out.extend_from_slice(&civil.time());
    out.push(b'Z');
}

pub(crate) fn rfc3339(unix_nanos: i128) -> String {
    let mut text = Vec::new();
    push_rfc3339(&mut text, unix_nanos);
    String::from_utf8_lossy(&text).into_owned()
}

/// Appends a time as Java's `OffsetDateTime` spells it, which leaves out trailing parts that are zero.
#[inline]
pub(crate) fn push_java_time(out: &mut Vec<u8>, time: Timestamp, offset_seconds: i32) {
    let Some(nanos) = time.unix_nanos() else { return out.extend_from_slice(b"-999999999-01-01T00:00+18:00") };
    let civil = Civil::new(nanos, offset_seconds);
    civil.push_date(out);
    out.extend_from_slice(&civil.time());
    let zeros = match civil.nanos {
        nanos if nanos % 1000 != 0 => 0,
        nanos if nanos % 1_000_000 != 0 => 3,
        1.. => 6,
        0 if civil.second != 0 => 10,
        0 => 13,
    };
    out.truncate(out.len() - zeros);
    if offset_seconds == 0 {
        return out.push(b'Z');
    }
    let (sign, offset) = (if offset_seconds < 0 { b'-' } else { b'+' }, offset_seconds.unsigned_abs());
    let ([h1, h2], [m1, m2], [s1, s2]) = (pair(offset / 3600), pair(offset / 60 % 60), pair(offset % 60));
    out.extend_from_slice(&[sign, h1, h2, b':', m1, m2, b':', s1, s2][..if offset % 60 == 0 { 6 } else { 9 }]);
}

/// Appends a duration as Java's `Duration` spells it: `PT0S`, `PT25H1M1.00000001S`, `PT-1M-1.5S`.
#[inline]
pub(crate) fn push_java_duration(out: &mut Vec<u8>, span: Timespan) {
    let nanos = match span.nanos() {
        Some(0) => return out.extend_from_slice(b"PT0S"),
        Some(nanos) => nanos,
        None if span.is_forever() => return out.extend_from_slice(b"PT2562047788015215H30M7.999999999S"),
        None => return out.extend_from_slice(b"PT-2562047788015215H-30M-8S"),
    };
    let (seconds, fraction) = split(nanos.abs());
    let push_part = |out: &mut Vec<u8>, amount: i64| {
        if nanos < 0 {
            out.push(b'-');
        }
        push_integer(out, amount);
    };
    out.extend_from_slice(b"PT");
    for (amount, unit) in [(seconds / 3600, b'H'), (seconds / 60 % 60, b'M')] {
        if amount != 0 {
            push_part(out, amount);
            out.push(unit);
        }
    }
    if seconds % 60 != 0 || fraction != 0 {
        push_part(out, seconds % 60);
        if fraction != 0 {
            let digits = nine_digits(fraction);
            out.push(b'.');
            out.extend_from_slice(&digits);
            out.truncate(out.len() - digits.iter().rev().take_while(|&&digit| digit == b'0').count());
        }
        out.push(b'S');
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 5000, ..ProptestConfig::default() })]

        #[test]
        fn times_agree_with_a_date_library(nanos in -62_000_000_000_000_000_000..253_000_000_000_000_000_000i128) {
            let mut out = Vec::new();
            push_rfc3339(&mut out, nanos);
            let expected = format!("{:.9}", jiff::Timestamp::from_nanosecond(nanos).unwrap());
            prop_assert_eq!(String::from_utf8(out).unwrap(), expected);
        }
    }
}
