//! Whether a budget's fields and units fit an event type.

use jfrkit_decoder::{Schema, Type, Unit};

use super::rules::Budget;
use crate::query::{Aggregate, Amount, CellKind, Condition};
use crate::text::pattern::did_you_mean;
use crate::text::quantity::Dimension;

/// The error is the cause, in words.
pub(super) fn fit(budget: &Budget, schema: &Schema, ty: &Type) -> Result<(), String> {
    for condition in &budget.conditions {
        fit_condition(condition, kind(schema, ty, &condition.field)?)?;
    }
    let Some(field) = &budget.field else { return Ok(()) };
    let kind = kind(schema, ty, field)?;
    let mut limits = budget.limits.iter().filter(|limit| limit.aggregate != Aggregate::Count);
    limits.try_for_each(|limit| fit_amount(field, kind, &limit.amount, &limit.typed))
}

fn kind(schema: &Schema, ty: &Type, path: &str) -> Result<CellKind, String> {
    CellKind::of(schema, ty, path).map(|(_, kind)| kind).ok_or_else(|| {
        let outer = path.rsplit_once('.').and_then(|(outer, _)| Some((outer, CellKind::of(schema, ty, outer)?.0)));
        let names: Vec<String> = match outer.filter(|(_, field)| !field.is_array()) {
            Some((outer, field)) => {
                schema.type_of(field).fields().iter().map(|inner| format!("{outer}.{}", inner.name())).collect()
            }
            None => ty.fields().iter().map(|field| field.name().to_owned()).collect(),
        };
        let known = if names.is_empty() { String::new() } else { format!(" (it has {})", names.join(", ")) };
        let hint = did_you_mean(path, names.iter().map(String::as_str).filter(|&name| name != path));
        format!("{} has no field `{path}`{known}{hint}", ty.name())
    })
}

fn fit_condition(condition: &Condition, kind: CellKind) -> Result<(), String> {
    let Condition { field, operator, value, .. } = condition;
    match kind {
        CellKind::Number(_) | CellKind::Span => {
            let amount = value.parse().map_err(|error| format!("`{field}` is a number, and {error}"))?;
            fit_amount(field, kind, &amount, value)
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

fn fit_amount(field: &str, kind: CellKind, amount: &Amount, typed: &str) -> Result<(), String> {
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
