//! Whether typed fields and units fit an event type. Each error is the cause, in words.

use jfrkit_decoder::{Schema, Type, Unit};

use super::{Amount, CellKind, Comparison, Select};
use crate::jvm::types::modern_name;
use crate::text::pattern::did_you_mean;
use crate::text::quantity::Dimension;

/// What `path` gives for events of `ty`.
pub(crate) fn kind(schema: &Schema, ty: &Type, path: &str) -> Result<CellKind, String> {
    let missing = || no_such_field(&modern_name(ty), path, &fields_near(schema, ty, path));
    Select::Named(path).kind(schema, ty).ok_or_else(missing)
}

/// The fields that could stand where `path` goes wrong.
pub(crate) fn fields_near(schema: &Schema, ty: &Type, path: &str) -> Vec<String> {
    let outer = path.rsplit_once('.').and_then(|(outer, _)| Some((outer, CellKind::of(schema, ty, outer)?.0)));
    match outer.filter(|(_, field)| !field.is_array()) {
        Some((outer, field)) => {
            schema.type_of(field).fields().iter().map(|inner| format!("{outer}.{}", inner.name())).collect()
        }
        None => ty.fields().iter().map(|field| field.name().to_owned()).collect(),
    }
}

pub(crate) fn no_such_field(ty: &str, path: &str, near: &[String]) -> String {
    let known = if near.is_empty() { String::new() } else { format!(" (it has {})", near.join(", ")) };
    format!("{ty} has no field `{path}`{known}{}", nearest_field(path, near))
}

/// "; did you mean `route`?", or nothing.
pub(crate) fn nearest_field(path: &str, near: &[String]) -> String {
    let is_inner = near.iter().any(|name| name.contains('.'));
    let typed = if is_inner { path } else { path.split('.').next().unwrap_or(path) };
    let names = near.iter().map(String::as_str).chain(Select::NAMES).filter(|&name| name != path);
    did_you_mean(typed, names)
}

/// What a field holds, if that is one kind of number, duration or time in all of these types.
pub(crate) fn one_measure(field: &str, kinds: &[(CellKind, String)]) -> Result<CellKind, String> {
    match kinds {
        [(_, one), (_, other), ..] if one == other => {
            Err(format!("`{field}` has another unit in some chunks; read their files one at a time"))
        }
        [(_, one), (_, other), ..] => {
            Err(format!("`{field}` has one unit in {one} and another in {other}; choose one"))
        }
        [(kind @ (CellKind::Number(_) | CellKind::Span | CellKind::Time), _)] => Ok(*kind),
        _ => Err(format!("`{field}` is not a number or a duration")),
    }
}

pub(crate) fn comparison(comparison: &Comparison, kind: CellKind) -> Result<(), String> {
    let Comparison { field, operator, value, .. } = comparison;
    match kind {
        CellKind::Number(_) | CellKind::Span => {
            let number = value.parse().map_err(|error| format!("`{field}` is a number, and {error}"))?;
            amount(field, kind, &number, value)
        }
        CellKind::Time if value.parse::<jiff::Timestamp>().is_ok() => Ok(()),
        CellKind::Time => Err(format!("`{field}` is a time; compare it with one such as 2026-03-01T12:00:00Z")),
        CellKind::Compound => Err(format!("`{field}` is an array or a structure, and a condition needs one value")),
        _ if !operator.is_equality() => Err(format!("`{field}` is not a number, so it takes only = and !=")),
        CellKind::Bool if !["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(value)) => {
            Err(format!("`{field}` is true or false, and `{value}` is neither"))
        }
        _ => Ok(()),
    }
}

pub(crate) fn amount(field: &str, kind: CellKind, amount: &Amount, typed: &str) -> Result<(), String> {
    let dimension = amount.quantity.dimension;
    let bare = dimension == Dimension::Number;
    let zero = bare && amount.quantity.value == 0.0;
    let (fits, what) = match kind {
        CellKind::Span => (zero || dimension == Dimension::Nanoseconds, "a duration, such as `20 ms`"),
        CellKind::Number(Some(Unit::Percentage)) => {
            (zero || dimension == Dimension::Fraction, "a percentage, such as `80%`")
        }
        CellKind::Number(Some(Unit::Bytes | Unit::BytesPerSecond)) => {
            (bare || dimension == Dimension::Bytes, "an amount of data, such as `5 MB`")
        }
        CellKind::Number(Some(Unit::Bits | Unit::BitsPerSecond)) => (bare, "a number of bits, without a unit"),
        CellKind::Number(_) => (bare, "a number without a unit"),
        _ => return Err(format!("`{field}` is not a number or a duration, so it can only be used in `where`")),
    };
    if fits { Ok(()) } else { Err(format!("`{typed}` does not fit `{field}`, which takes {what}")) }
}
