//! Turns the JSON of a dump into stored values.

use std::ops::RangeInclusive;

use jfrkit_decoder::raw::{Layouts, Slot, Stored};
use jfrkit_format_spec::wire::{self, NULL_DOUBLE, NULL_FLOAT, string_tag, varint};
use serde_json::Value;

use crate::text::pattern::did_you_mean;

/// Why a value does not fit, and the path to it, innermost first.
pub(super) struct Misfit {
    cause: String,
    path: Vec<String>,
}

impl From<String> for Misfit {
    fn from(cause: String) -> Self {
        Self { cause, path: Vec::new() }
    }
}

impl From<Misfit> for String {
    fn from(Misfit { cause, mut path }: Misfit) -> Self {
        path.reverse();
        if path.is_empty() { cause } else { format!("{}: {cause}", path.concat().trim_start_matches('.')) }
    }
}

impl Misfit {
    fn within(mut self, step: String) -> Self {
        self.path.push(step);
        self
    }
}

fn expected(what: &str, found: &Value) -> String {
    let found: String = found.to_string().chars().take(60).collect();
    format!("expected {what}, and found {found}")
}

/// A number, or its digits in a string.
pub(super) fn integer(value: &Value, range: RangeInclusive<i128>) -> Result<u64, String> {
    let number = match value {
        // `5.0` is what some programs make of `5`. Larger doubles have already lost digits.
        Value::Number(number) => number.as_i128().or_else(|| {
            number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() <= 9e15).map(|float| float as i128)
        }),
        Value::String(digits) => digits.trim().parse().ok(),
        _ => None,
    };
    let fitting = number.filter(|number| range.contains(number)).map(|number| number as u64);
    fitting.ok_or_else(|| expected(&format!("an integer from {} to {}", range.start(), range.end()), value))
}

pub(super) fn long(value: &Value) -> Result<u64, String> {
    integer(value, i64::MIN.into()..=i64::MAX.into())
}

pub(super) fn key(value: &Value) -> Result<u64, String> {
    integer(value, i64::MIN.into()..=u64::MAX.into()).map_err(|_| expected("the key of a constant", value))
}

fn double(value: &Value) -> Result<f64, String> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).ok_or_else(|| expected("a number", value))
}

pub(super) fn push(out: &mut Vec<u8>, layouts: &Layouts, stored: Stored, value: &Value) -> Result<(), Misfit> {
    match stored {
        Stored::Boolean => out.push(value.as_bool().ok_or_else(|| expected("true or false", value))?.into()),
        Stored::Char => varint::write(out, integer(value, 0..=0xffff)?),
        Stored::Integer { bits, unsigned, .. } => {
            let range = if unsigned { 0..=(1 << bits) - 1 } else { -(1 << (bits - 1))..=(1 << (bits - 1)) - 1 };
            let number = integer(value, range)? & (u64::MAX >> (64 - bits));
            if bits == 8 { out.push(number as u8) } else { varint::write(out, number) }
        }
        Stored::Float if value.is_null() => out.extend(NULL_FLOAT),
        Stored::Double if value.is_null() => out.extend(NULL_DOUBLE),
        Stored::Float => {
            let number = double(value)?;
            if number.is_finite() && (number as f32).is_infinite() {
                return Err(expected("a number that fits a float", value).into());
            }
            out.extend((number as f32).to_be_bytes());
        }
        Stored::Double => out.extend(double(value)?.to_be_bytes()),
        Stored::Pooled(_) => varint::write(out, if value.is_null() { 0 } else { key(value)? }),
        Stored::String => push_string(out, value)?,
        Stored::Inline(type_index) => push_struct(out, layouts, type_index as usize, value)?,
    }
    Ok(())
}

fn push_struct(out: &mut Vec<u8>, layouts: &Layouts, type_index: usize, value: &Value) -> Result<(), Misfit> {
    let (ty, slots) = (&layouts.schema.types()[type_index], &layouts.types[type_index].slots);
    let names = || ty.fields().iter().map(|field| field.name());
    let unknown = || {
        let known: foldhash::HashSet<_> = names().collect();
        let name = value.as_object()?.keys().find(|name| !known.contains(name.as_str()))?;
        Some(format!("{} has no field `{name}`{}", ty.name(), did_you_mean(name, names())))
    };
    match value {
        Value::Object(members) if members.len() <= slots.len() => {}
        Value::Array(members) if members.len() == slots.len() => {}
        _ => return Err(unknown().unwrap_or_else(|| expected(&format!("the fields of {}", ty.name()), value)).into()),
    }
    for (position, (name, &slot)) in names().zip(slots).enumerate() {
        let member = value.get(name).or_else(|| value.get(position));
        let member = member.ok_or_else(|| unknown().unwrap_or_else(|| format!("the field `{name}` is missing")))?;
        push_field(out, layouts, slot, member).map_err(|misfit| misfit.within(format!(".{name}")))?;
    }
    Ok(())
}

fn push_field(out: &mut Vec<u8>, layouts: &Layouts, slot: Slot, value: &Value) -> Result<(), Misfit> {
    if !slot.array {
        return push(out, layouts, slot.stored, value);
    }
    let elements = value.as_array().ok_or_else(|| expected("an array", value))?;
    if matches!(slot.stored, Stored::Inline(ty) if layouts.takes_no_bytes(ty)) && !elements.is_empty() {
        return Err("an array of values without fields must be empty".to_owned().into());
    }
    varint::write(out, elements.len() as u64);
    elements.iter().enumerate().try_for_each(|(position, element)| {
        push(out, layouts, slot.stored, element).map_err(|misfit| misfit.within(format!("[{position}]")))
    })
}

fn push_string(out: &mut Vec<u8>, value: &Value) -> Result<(), String> {
    if value.is_null() || value.is_string() {
        wire::write_string(out, value.as_str());
        return Ok(());
    }
    let form = value.as_object().filter(|form| form.len() == 1).and_then(|form| form.iter().next());
    let (tag, units) = match form.map(|(name, inner)| (name.as_str(), inner)) {
        Some(("pooled", inner)) => {
            out.push(string_tag::POOLED);
            varint::write(out, key(inner)?);
            return Ok(());
        }
        Some(("utf8", Value::Array(units))) => (string_tag::UTF8, units),
        Some(("utf16", Value::Array(units))) => (string_tag::UTF16, units),
        Some(("latin1", Value::Array(units))) => (string_tag::LATIN1, units),
        _ => return Err(expected("a string or null", value)),
    };
    out.push(tag);
    varint::write(out, units.len() as u64);
    for unit in units {
        match tag {
            string_tag::UTF16 => varint::write(out, integer(unit, 0..=0xffff)?),
            _ => out.push(integer(unit, 0..=0xff)? as u8),
        }
    }
    Ok(())
}
