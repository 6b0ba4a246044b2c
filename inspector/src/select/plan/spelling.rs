//! Cells as people read them, and as JSON.

use jfrkit_decoder::Unit;
use jiff::tz::TimeZone;
use serde::{Serialize, Serializer};

use super::Cell;
use crate::text::spell::{self, Civil};

impl Cell {
    /// Rounded, and with its unit. A time is the time of day in the given zone.
    pub(crate) fn spelled(&self, zone: &TimeZone) -> String {
        match *self {
            Self::Null => "N/A".to_owned(),
            Self::Bool(value) => value.to_string(),
            Self::Span(nanos) => spell::duration(nanos),
            Self::Forever => "Indefinite".to_owned(),
            Self::Time(nanos) => {
                let offset = jiff::Timestamp::from_nanosecond(nanos).map_or(0, |time| zone.to_offset(time).seconds());
                let Civil { hour, minute, second, .. } = Civil::new(nanos, offset);
                format!("{hour:02}:{minute:02}:{second:02}")
            }
            Self::Int(value, unit) => integer(value, unit),
            Self::Float(value, unit) => float(value, unit),
            Self::List(ref cells) => {
                let element = |cell: &Self| match cell {
                    // Between the elements, a comma must mean only one thing.
                    Self::Int(value, None) => value.to_string(),
                    _ => cell.spelled(zone),
                };
                cells.iter().map(element).collect::<Vec<_>>().join(", ")
            }
            _ => self.as_str().unwrap_or_default().to_owned(),
        }
    }

    /// As the name of a group. A whole number may be an id, so it is neither rounded nor set apart by commas.
    pub(crate) fn as_key(&self) -> String {
        match *self {
            Self::Int(value, unit) if unit != Some(Unit::Address) => value.to_string(),
            Self::Span(nanos) => format!("{nanos} ns"),
            Self::Time(nanos) => spell::rfc3339(nanos),
            _ => self.spelled(&TimeZone::UTC),
        }
    }
}

fn integer(value: i128, unit: Option<Unit>) -> String {
    match unit {
        Some(Unit::Percentage) => float(value as f64, unit),
        Some(Unit::Address) => format!("0x{:08X}", value as u64),
        Some(Unit::Hertz) => format!("{value} Hz"),
        Some(unit) => spell::amount(value, unit, false),
        None => with_commas(&value.to_string()),
    }
}

fn float(value: f64, unit: Option<Unit>) -> String {
    match unit {
        _ if value.is_nan() => "N/A".to_owned(),
        _ if value.is_infinite() => if value > 0.0 { "∞" } else { "-∞" }.to_owned(),
        Some(Unit::Percentage) => spell::fixed(value * 100.0, 2) + "%",
        Some(Unit::Hertz) => {
            let mut digits = Vec::new();
            if f64::from(value as f32) == value {
                spell::push_java_float(&mut digits, value as f32);
            } else {
                spell::push_java_float(&mut digits, value);
            }
            format!("{} Hz", String::from_utf8_lossy(&digits))
        }
        Some(_) => integer(value as i128, unit),
        None => with_commas(format!("{value:.3}").trim_end_matches('0').trim_end_matches('.')),
    }
}

fn with_commas(number: &str) -> String {
    let (start, end) = (usize::from(number.starts_with('-')), number.find('.').unwrap_or(number.len()));
    let mut grouped = String::with_capacity(number.len() + end / 3);
    for (at, c) in number.char_indices() {
        if at > start && at < end && (end - at) % 3 == 0 {
            grouped.push(',');
        }
        grouped.push(c);
    }
    grouped
}

/// Exact: durations in nanoseconds, times in RFC 3339, amounts in their field's unit.
impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_none(),
            Self::Bool(value) => value.serialize(serializer),
            Self::Int(value, _) | Self::Span(value) => value.serialize(serializer),
            Self::Forever => i64::MAX.serialize(serializer),
            Self::Float(value, _) => value.serialize(serializer),
            Self::Time(nanos) => spell::rfc3339(nanos).serialize(serializer),
            Self::List(ref cells) => serializer.collect_seq(cells.iter()),
            _ => self.as_str().serialize(serializer),
        }
    }
}
