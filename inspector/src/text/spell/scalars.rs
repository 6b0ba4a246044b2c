//! [`scalar`] for a stream of events: the usual values go straight to the output, without a formatter or a string.

use std::cell::RefCell;

use jfrkit_decoder::{Field, Unit, Value};

use super::digits::{nine_digits, push_integer};
use super::human::{clock_time, scalar};
use super::snippet::{Snippet, push_start};

const SECOND: u64 = 1_000_000_000;
/// `16:21:40.`
const CLOCK_LEN: usize = 9;

pub(crate) struct Scalars {
    utc_offset: i32,
    exact: bool,
    /// The last second, and its text before and after the decimals.
    second: RefCell<Option<(u64, [Snippet; 2])>>,
}

impl Scalars {
    pub(crate) fn new(utc_offset: i32, exact: bool) -> Self {
        Self { utc_offset, exact, second: RefCell::new(None) }
    }

    pub(crate) fn set_zone(&mut self, utc_offset: i32) {
        *self = Self::new(utc_offset, self.exact);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn push(&self, out: &mut Vec<u8>, field: &Field, value: Value<'_>) {
        let within = |nanos: Option<i128>, limit| nanos.and_then(|it| u64::try_from(it).ok()).filter(|&it| it < limit);
        match (value, field.unit(), value.as_u64()) {
            (Value::Bool(flag), ..) => push_start(out, [b"false", b"true "][usize::from(flag)], 5 - usize::from(flag)),
            (_, None, Some(number)) => push_integer(out, number),
            (_, Some(Unit::Bytes), Some(bytes @ 2..0x100_0000_0000)) if !self.exact => push_bytes(out, bytes),
            (Value::Timestamp(time), ..) if let Some(nanos) = within(time.unix_nanos(), u64::MAX) => {
                self.push_time(out, nanos)
            }
            (Value::Timespan(span), ..)
                if !self.exact
                    && let Some(nanos @ 1..) = within(span.nanos(), SECOND / 2) =>
            {
                push_milliseconds(out, nanos)
            }
            _ => out.extend(scalar(field, value, self.utc_offset, self.exact).into_bytes()),
        }
    }

    fn push_time(&self, out: &mut Vec<u8>, nanos: u64) {
        let (decimals, mut last) = (if self.exact { 9 } else { 3 }, self.second.borrow_mut());
        last.take_if(|(second, _)| *second != nanos / SECOND);
        let (_, [before, after]) = last.get_or_insert_with(|| {
            let text = clock_time(nanos.into(), self.utc_offset, self.exact).into_bytes();
            (nanos / SECOND, [&text[..CLOCK_LEN], &text[CLOCK_LEN + decimals..]].map(|part| Snippet::new(&[part])))
        });
        before.push(out);
        push_start(out, &nine_digits(nanos % SECOND), decimals);
        after.push(out);
    }
}

/// Three significant digits of less than a second, and no more than six decimals.
fn push_milliseconds(out: &mut Vec<u8>, nanos: u64) {
    const STEPS: [u32; 9] = [1, 1, 1, 10, 100, 1_000, 10_000, 100_000, 1_000_000];
    const MILLISECOND: u64 = 1_000_000;
    let step = STEPS[nanos.ilog10() as usize];
    let rounded = u64::from((nanos as u32 + step / 2) / step * step);
    push_integer(out, rounded / MILLISECOND);
    if let decimals @ 1.. = (8 - rounded.ilog10() as usize).min(6) {
        let [_, _, _, a, b, c, d, e, f] = nine_digits(rounded % MILLISECOND);
        push_start(out, &[b'.', a, b, c, d, e, f], 1 + decimals);
    }
    out.extend_from_slice(b" ms");
}

/// Below a terabyte, whole numbers round as Java's doubles do.
fn push_bytes(out: &mut Vec<u8>, bytes: u64) {
    let power = bytes.ilog2() / 10;
    if power == 0 {
        push_integer(out, bytes);
        return out.extend_from_slice(b" bytes");
    }
    let tenths = (10 * bytes + (1 << (10 * power - 1))) >> (10 * power);
    push_integer(out, tenths / 10);
    out.extend_from_slice(&[b'.', b'0' + (tenths % 10) as u8, b' ', b" kMG"[power as usize], b'B']);
}

#[cfg(test)]
mod tests {
    use super::super::human::{amount, duration};
    use super::*;

    fn text(push: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        push(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn the_short_ways_agree_with_the_general_ones() {
        let edges =
            (0..12).flat_map(|power| [10_u64.pow(power), 9995 * 10_u64.pow(power) / 10_000, 1 << (10 * (power % 5))]);
        let spread = (1..50_000_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (24 + n % 40));
        let times = Scalars::new(19_800, false);
        for number in edges.flat_map(|edge| edge.saturating_sub(2)..edge + 3).chain(spread).chain(0..5000) {
            if (1..SECOND / 2).contains(&number) {
                assert_eq!(text(|out| push_milliseconds(out, number)), duration(number.into()));
            }
            if (2..1 << 40).contains(&number) {
                assert_eq!(text(|out| push_bytes(out, number)), amount(number.into(), Unit::Bytes, false));
            }
            assert_eq!(
                text(|out| times.push_time(out, number << 10)),
                clock_time((number << 10).into(), 19_800, false)
            );
        }
    }
}
