//! Joins a value with the fields that our writer adds after it.

use jfrkit_format_spec::Companion;

use crate::object::Fields;
use crate::value::Value;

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
