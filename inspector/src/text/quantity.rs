//! Numbers with units, as people type them in rules and options.

use std::str::FromStr;

use crate::error::{Error, Result};

/// What a [`Quantity`] measures, and so the unit of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dimension {
    Number,
    Nanoseconds,
    Bytes,
    /// 1.0 is 100%.
    Fraction,
}

/// `20ms`, `1m 30s`, `1.5 MB`, `5%` or `1_000`. A kilobyte is 1,024 bytes, as in the JDK's output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Quantity {
    pub(crate) value: f64,
    pub(crate) dimension: Dimension,
}

impl FromStr for Quantity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        Self::with_one_unit(text).or_else(|error| Self::with_several_units(text).ok_or(error))
    }
}

impl Quantity {
    /// `1m 30s`, `1 hour, 5 minutes`, `5s ago` or `PT90S`.
    fn with_several_units(text: &str) -> Option<Self> {
        // A comma among digits may be for decimals or for thousands, and `12:30:00` may be a time of day.
        let is_ambiguous = text.contains(':') || text.split(',').skip(1).any(|rest| rest.starts_with(char::is_numeric));
        let span: jiff::SignedDuration = text.parse().ok().filter(|_| !is_ambiguous)?;
        Some(Self { value: span.as_nanos() as f64, dimension: Dimension::Nanoseconds })
    }

    fn with_one_unit(text: &str) -> Result<Self> {
        let unit_start = text.trim_end_matches(|c: char| c.is_alphabetic() || c == '%').len();
        let (number, unit) = (text[..unit_start].trim_end(), &text[unit_start..]);
        if number.contains(',') {
            return Err(Error::new(format!(
                "`{text}` is ambiguous: write decimals with a point, and thousands without a comma"
            )));
        }
        let number = number.replace('_', "").parse::<f64>().ok().filter(|number| number.is_finite());
        let number =
            number.ok_or_else(|| Error::new(format!("`{text}` is not a number with a unit, such as `20 ms`")))?;
        let (scale, dimension) = match unit.to_lowercase().as_str() {
            "" => (1.0, Dimension::Number),
            "%" | "percent" => return Ok(Self { value: number / 100.0, dimension: Dimension::Fraction }),
            "ns" | "nanos" | "nanosecond" | "nanoseconds" => (1.0, Dimension::Nanoseconds),
            "us" | "µs" | "μs" | "micros" | "microsecond" | "microseconds" => (1e3, Dimension::Nanoseconds),
            "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => (1e6, Dimension::Nanoseconds),
            "s" | "sec" | "secs" | "second" | "seconds" => (1e9, Dimension::Nanoseconds),
            "m" if unit == "M" => return Err(Error::new(format!("`{text}` is ambiguous: write `MB` or `min`"))),
            "m" | "min" | "mins" | "minute" | "minutes" => (60e9, Dimension::Nanoseconds),
            "h" | "hour" | "hours" => (3600e9, Dimension::Nanoseconds),
            "b" | "byte" | "bytes" => (1.0, Dimension::Bytes),
            "kb" | "kib" => (1024.0, Dimension::Bytes),
            "mb" | "mib" => (1024f64.powi(2), Dimension::Bytes),
            "gb" | "gib" => (1024f64.powi(3), Dimension::Bytes),
            "tb" | "tib" => (1024f64.powi(4), Dimension::Bytes),
            _ => {
                return Err(Error::new(format!(
                    "`{text}` has an unknown unit; use ns, us, ms, s, min, h, B, kB, MB, GB, TB or %"
                )));
            }
        };
        Ok(Self { value: number * scale, dimension })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_quantity_agree() {
        for text in ["20ms", " 20 ms ", "20\u{a0}MS", "0.02 s", "2e4us", "20_000_000 ns"] {
            assert_eq!(text.parse::<Quantity>().unwrap(), Quantity { value: 2e7, dimension: Dimension::Nanoseconds });
        }
        assert_eq!("1.5 kB".parse::<Quantity>().unwrap().value, 1536.0);
        for text in ["1m 30s", "1m30s", "1 m 30 s", "1 minute, 30 seconds", "PT90S", "1.5min"] {
            assert_eq!(text.parse::<Quantity>().unwrap().value, 90e9, "{text}");
        }
        for (text, cause) in [
            ("1,5 ms", "ambiguous"),
            ("19:17:57", "not a number"),
            ("5M", "ambiguous"),
            ("3 weeks", "unknown unit"),
            ("ms", "not a number"),
        ] {
            assert!(text.parse::<Quantity>().unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
