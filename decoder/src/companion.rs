//! Joins a value with the fields that our writer adds after it.

use jfrkit_format_spec::Companion;

use crate::object::{Fields, Object};
use crate::value::Value;

/// The field with this index, as it was written. Out of line, since it slows the reading of plain fields otherwise.
#[inline(never)]
pub(crate) fn completed_at(object: Object<'_>, index: usize) -> Value<'_> {
    let mut fields = object.fields_from(index, object.cursor_at(index));
    fields.next().map_or(Value::Null, |(_, value)| completed(value, fields))
}

/// The value as it was written, given the fields that follow it.
pub(crate) fn completed<'a>(mut value: Value<'a>, mut following: Fields<'a>) -> Value<'a> {
    while let Some(companion) = following.next_companion() {
        value = match (value, companion) {
            (Value::Timestamp(time), (Companion::Nanos, Value::Int(nanos))) => {
                Value::Timestamp(time.with_nanos_past(nanos as i32))
            }
            (Value::Array(_), (Companion::Absent, Value::Bool(true))) => Value::Null,
            _ => value,
        };
    }
    value
}
