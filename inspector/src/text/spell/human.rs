//! Durations, times and amounts for people to read, as the JDK's `jfr` rounds them.

use std::fmt::Display;

use jfrkit_decoder::{Field, Unit, Value};

use super::{Civil, fixed, push_java_float, terminal_safe};

const SECOND: u128 = 1_000_000_000;
const MINUTE: u128 = 60 * SECOND;
const HOUR: u128 = 60 * MINUTE;
const DAY: u128 = 24 * HOUR;

/// Three significant digits below a minute, and two units above: `0.00100 ms`, `1.50 s`, `19 d 16 h`.
pub(crate) fn duration(nanos: i128) -> String {
    let (sign, exact) = (if nanos < 0 { "-" } else { "" }, nanos.unsigned_abs());
    let step = match exact {
        0 => return "0 s".to_owned(),
        1..MINUTE => 10u128.pow(exact.ilog10().saturating_sub(2)),
        MINUTE..HOUR => SECOND,
        HOUR..DAY => MINUTE,
        DAY.. => HOUR,
    };
    let rounded = (exact + step / 2) / step * step;
    let decimal = |unit_digits: u32, unit| {
        let decimals = (unit_digits + 2 - rounded.ilog10()).min(6) as usize;
        format!("{sign}{} {unit}", fixed(rounded as f64 / 10f64.powi(unit_digits as i32), decimals))
    };
    match rounded {
        ..SECOND => decimal(6, "ms"),
        SECOND..MINUTE => decimal(9, "s"),
        MINUTE..HOUR => format!("{sign}{} m {} s", rounded / MINUTE, rounded % MINUTE / SECOND),
        HOUR..DAY => format!("{sign}{} h {} m", rounded / HOUR, rounded % HOUR / MINUTE),
        DAY.. => format!("{sign}{} d {} h", rounded / DAY, rounded % DAY / HOUR),
    }
}

/// `1 chunk`, `2 chunks`.
pub(crate) fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}

/// `a, b and c`. Of a long list, the rest is counted.
pub(crate) fn listed(items: &[impl AsRef<str>]) -> String {
    const NAMED: usize = 6;
    let mut named = Vec::from_iter(items.iter().take(NAMED).map(|item| item.as_ref().to_owned()));
    named.extend((items.len() > NAMED).then(|| format!("{} more", items.len() - NAMED)));
    match named.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => named.concat(),
    }
}

/// Seconds with nine decimals.
pub(crate) fn exact_duration(nanos: i128) -> String {
    let (sign, nanos) = (if nanos < 0 { "-" } else { "" }, nanos.unsigned_abs());
    format!("{sign}{}.{:09} s", nanos / SECOND, nanos % SECOND)
}

/// `16:21:40.928 (2026-12-25)`, with three decimals or, if `exact`, nine.
pub(crate) fn clock_time(unix_nanos: i128, offset_seconds: i32, exact: bool) -> String {
    let Civil { year, month, day, hour, minute, second, nanos } = Civil::new(unix_nanos, offset_seconds);
    let (fraction, digits) = if exact { (nanos, 9) } else { (nanos / 1_000_000, 3) };
    // The year of its era: the year 0 is 1 BC.
    let year = if year < 1 { 1 - year } else { year };
    let sign = if year > 9999 { "+" } else { "" };
    format!("{hour:02}:{minute:02}:{second:02}.{fraction:0digits$} ({sign}{year:04}-{month:02}-{day:02})")
}

/// An amount of data or a data rate: `1 byte`, `1.5 kB`, `12.0 Mbps`. Steps are of 1,024, for bits too. If `exact`, it
/// is not scaled. Other units give the bare number.
pub(crate) fn amount(value: i128, unit: Unit, exact: bool) -> String {
    let (one, many, scaled) = match (unit, exact) {
        (Unit::Bytes, _) => ("byte", "bytes", "B"),
        (Unit::Bits, _) => ("bit", "bits", "bit"),
        (Unit::BytesPerSecond, _) => ("byte/s", if exact { "bytes/s" } else { "byte/s" }, "B/s"),
        (Unit::BitsPerSecond, true) => ("bit/s", "bits/s", "bps"),
        (Unit::BitsPerSecond, false) => ("bps", "bps", "bps"),
        _ => return value.to_string(),
    };
    match value.unsigned_abs() {
        _ if exact => format!("{value} {}", if value > 1 { many } else { one }),
        1 => format!("{value} {one}"),
        ..1024 => format!("{value} {many}"),
        large => {
            // Java takes the logarithm of a double, which is one step up just below a large power.
            let power = (((large as f64).ln() / 1024f64.ln()) as usize).clamp(1, 6);
            let prefix = char::from(b"kMGTPE"[power - 1]);
            format!("{} {prefix}{scaled}", fixed(value as f64 / 1024f64.powi(power as i32), 1))
        }
    }
}

/// A number, time, flag or character of `field`, with its unit. What is not available, or no scalar, is `N/A`.
pub(crate) fn scalar(field: &Field, value: Value<'_>, utc_offset: i32, exact: bool) -> String {
    let mut plain = Vec::new();
    let whole = match value {
        Value::Bool(flag) => return flag.to_string(),
        Value::Char(unit) => return terminal_safe(&String::from_utf16_lossy(&[unit])).into_owned(),
        Value::Timespan(span) if span.is_forever() => return "Forever".to_owned(),
        Value::Timespan(span) => {
            return span.nanos().map_or(not_available(), if exact { exact_duration } else { duration });
        }
        Value::Timestamp(time) => {
            return time.unix_nanos().map_or(not_available(), |at| clock_time(at, utc_offset, exact));
        }
        Value::Int(i64::MIN) => return not_available(),
        Value::Int(number) if number == i64::from(i32::MIN) && field.type_name() == "int" => return not_available(),
        Value::Int(number) => i128::from(number),
        Value::Unsigned(number) => i128::from(number),
        Value::Float(number) if number > f32::NEG_INFINITY => {
            push_java_float(&mut plain, number);
            (number as i64).into()
        }
        Value::Double(number) if number > f64::NEG_INFINITY => {
            push_java_float(&mut plain, number);
            (number as i64).into()
        }
        _ => return not_available(),
    };
    let plain = || if plain.is_empty() { whole.to_string() } else { String::from_utf8_lossy(&plain).into_owned() };
    match field.unit() {
        Some(Unit::Percentage) => fixed(value.as_f64().unwrap_or(0.0) * 100.0, if exact { 9 } else { 2 }) + "%",
        Some(Unit::Address) => format!("0x{:08X}", whole as u64),
        Some(Unit::Hertz) => plain() + " Hz",
        // An unsigned amount is shown with a sign, since HotSpot means -1 by its largest.
        Some(unit @ (Unit::Bytes | Unit::Bits | Unit::BytesPerSecond | Unit::BitsPerSecond)) => match whole as i64 {
            i64::MIN if !exact => not_available(),
            signed => amount(signed.into(), unit, exact),
        },
        _ => plain(),
    }
}

fn not_available() -> String {
    "N/A".to_owned()
}
