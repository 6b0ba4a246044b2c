//! Times and durations in ISO 8601.

use std::cell::Cell;
use std::io::Write;

use jfrkit_decoder::{Timespan, Timestamp};

use super::digits::{ascii, eight_digits, push_integer};
use super::snippet::{Snippet, push_start};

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
}

/// Whole seconds, rounded down, and the nanoseconds left.
#[inline(always)]
fn split(nanos: i128) -> (i64, u32) {
    match i64::try_from(nanos) {
        Ok(nanos) => (nanos.div_euclid(NANOS_PER_SECOND), nanos.rem_euclid(NANOS_PER_SECOND) as u32),
        Err(_) => (nanos.div_euclid(NANOS_PER_SECOND.into()) as i64, nanos.rem_euclid(NANOS_PER_SECOND.into()) as u32),
    }
}

/// Appends a point and the first `digits` of nine decimals.
#[inline(always)]
fn push_fraction(out: &mut Vec<u8>, nanos: u32, digits: impl FnOnce(u64) -> usize) {
    let last_eight = eight_digits(u64::from(nanos % 100_000_000));
    out.extend_from_slice(&[b'.', b'0' + (nanos / 100_000_000) as u8]);
    push_start(out, &ascii(last_eight), digits(last_eight) - 1);
}

/// Writes times in one zone. It keeps the text of the last second, which the next time nearly always shares.
pub(crate) struct TimeWriter {
    offset_seconds: i32,
    /// `Z`, or `+05:30`.
    zone: Snippet,
    second: Cell<Option<i64>>,
    /// `2023-11-14T22:13:20`, and its length. The year can have a sign and twelve digits.
    text: Cell<([u8; 32], usize)>,
}

impl TimeWriter {
    pub(crate) fn new(offset_seconds: i32) -> Self {
        let (sign, offset) = (if offset_seconds < 0 { '-' } else { '+' }, offset_seconds.unsigned_abs());
        let zone = format!("{sign}{:02}:{:02}:{:02}", offset / 3600, offset / 60 % 60, offset % 60);
        let zone = if offset == 0 { "Z" } else { zone.strip_suffix(":00").unwrap_or(&zone) };
        Self { offset_seconds, zone: Snippet::new(&[zone.as_bytes()]), second: Cell::new(None), text: Cell::default() }
    }

    /// Appends the date and the time to the second, and gives the nanoseconds left.
    #[inline(always)]
    fn push_second(&self, out: &mut Vec<u8>, unix_nanos: i128) -> u32 {
        let (second, nanos) = split(unix_nanos);
        if self.second.replace(Some(second)) != Some(second) {
            self.spell_second(unix_nanos);
        }
        let (text, len) = self.text.get();
        push_start(out, &text, len);
        nanos
    }

    fn spell_second(&self, unix_nanos: i128) {
        let Civil { year, month, day, hour, minute, second, .. } = Civil::new(unix_nanos, self.offset_seconds);
        let mut text = [0; 32];
        let mut rest = &mut text[..];
        // The longest text fits.
        let _ = if (0..=9999).contains(&year) { write!(rest, "{year:04}") } else { write!(rest, "{year:+05}") };
        let _ = write!(rest, "-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}");
        let len = 32 - rest.len();
        self.text.set((text, len));
    }

    /// Appends a time with nine decimals, so that such strings sort as their times do.
    #[inline(always)]
    pub(crate) fn push_rfc3339(&self, out: &mut Vec<u8>, unix_nanos: i128) {
        let nanos = self.push_second(out, unix_nanos);
        push_fraction(out, nanos, |_| 9);
        if self.offset_seconds == 0 { out.push(b'Z') } else { self.zone.push(out) }
    }

    /// Appends a time as Java's `OffsetDateTime` spells it, which leaves out trailing parts that are zero.
    #[inline]
    pub(crate) fn push_java(&self, out: &mut Vec<u8>, time: Timestamp) {
        let Some(nanos) = time.unix_nanos() else { return out.extend_from_slice(b"-999999999-01-01T00:00+18:00") };
        match self.push_second(out, nanos) {
            0 if out.ends_with(b":00") => out.truncate(out.len() - 3),
            0 => {}
            nanos => push_fraction(out, nanos, |last_eight| 9 - last_eight.leading_zeros() as usize / 24 * 3),
        }
        self.zone.push(out);
    }
}

/// A time in UTC, as [`TimeWriter::push_rfc3339`] spells it.
pub(crate) fn rfc3339(unix_nanos: i128) -> String {
    let mut text = Vec::new();
    TimeWriter::new(0).push_rfc3339(&mut text, unix_nanos);
    String::from_utf8_lossy(&text).into_owned()
}

/// Appends a duration as Java's `Duration` spells it: `PT0S`, `PT25H1M1.00000001S`, `PT-1M-1.5S`.
#[inline]
pub(crate) fn push_java_duration(out: &mut Vec<u8>, span: Timespan) {
    let without_trailing_zeros = |last_eight: u64| 9 - last_eight.leading_zeros() as usize / 8;
    let nanos = match span.nanos() {
        Some(0) => return out.extend_from_slice(b"PT0S"),
        Some(nanos @ 1..1_000_000_000) => {
            out.extend_from_slice(b"PT0");
            push_fraction(out, nanos as u32, without_trailing_zeros);
            return out.push(b'S');
        }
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
            push_fraction(out, fraction, without_trailing_zeros);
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
            let expected = format!("{:.9}", jiff::Timestamp::from_nanosecond(nanos).unwrap());
            prop_assert_eq!(rfc3339(nanos), expected);
        }
    }
}
