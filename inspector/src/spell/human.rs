//! Durations, times and amounts for people to read, as the JDK's `jfr` rounds them.

use jfrkit_decoder::Unit;

use super::{Civil, fixed};

const SECOND: u128 = 1_000_000_000;
const MINUTE: u128 = 60 * SECOND;
const HOUR: u128 = 60 * MINUTE;
const DAY: u128 = 24 * HOUR;

/// Three significant digits below a minute, and two units above: `0.00100 ms`, `1.50 s`, `19 d 16 h`.
pub(crate) fn duration(nanos: i128) -> String {
    let (sign, exact) = (if nanos < 0 { "-" } else { "" }, nanos.unsigned_abs());
    let step = match exact {
        0 => return "0 s".to_owned(),
        ..MINUTE => 10u128.pow(exact.ilog10().saturating_sub(2)),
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

/// An amount of data or a data rate: `1 byte`, `1.5 kB`, `12.0 Mbps`. If `exact`, it is not scaled. Other units give
/// the bare number.
pub(crate) fn amount(value: i128, unit: Unit, exact: bool) -> String {
    let (one, many, scaled, base) = match unit {
        Unit::Bytes => ("byte", "bytes", "B", 1024u128),
        Unit::BytesPerSecond => ("byte/s", "bytes/s", "B/s", 1024),
        Unit::Bits => ("bit", "bits", "bit", 1000),
        Unit::BitsPerSecond => ("bps", "bps", "bps", 1000),
        _ => return value.to_string(),
    };
    match value.unsigned_abs() {
        1 => format!("{value} {one}"),
        small if exact || small < base => format!("{value} {many}"),
        large => {
            let power = large.ilog(base).min(6);
            let prefix = char::from(b"kMGTPE"[power as usize - 1]);
            format!("{} {prefix}{scaled}", fixed(value as f64 / base.pow(power) as f64, 1))
        }
    }
}
