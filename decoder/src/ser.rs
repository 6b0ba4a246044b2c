//! `Serialize` for events and values.

use serde::ser::{Error as _, Serialize, Serializer};

use crate::events::Event;
use crate::object::Object;
use crate::trail::{Budget, Trail};
use crate::value::Value;

/// A map from field names to values, as for [`Value`]. The type's name is not part of it.
impl Serialize for Event<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Guarded(Value::Object(self.object()), &Budget::for_event(self).trail()).serialize(serializer)
    }
}

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Value::Object(*self).serialize(serializer)
    }
}

/// Objects are maps, with references written out in full. Times are nanoseconds (since the Unix epoch, for a point
/// in time), or none if they are not available or forever. A reference that closes a cycle is none.
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Guarded(*self, &Budget::for_value().trail()).serialize(serializer)
    }
}

struct Guarded<'a, 't>(Value<'a>, &'t Trail<'t>);

impl Serialize for Guarded<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let trail = self.1;
        match self.0 {
            Value::Null => serializer.serialize_none(),
            Value::Bool(value) => serializer.serialize_bool(value),
            Value::Char(unit) => serializer.serialize_char(char::from_u32(unit.into()).unwrap_or('\u{fffd}')),
            Value::Int(value) => serializer.serialize_i64(value),
            Value::Unsigned(value) => serializer.serialize_u64(value),
            Value::Float(value) => serializer.serialize_f32(value),
            Value::Double(value) => serializer.serialize_f64(value),
            Value::Timestamp(time) => nanos(time.exact_unix_nanos(), serializer),
            Value::Timespan(span) => nanos(span.exact().nanos(), serializer),
            Value::Text(text) => {
                trail.spend(text.stored().len()).map_err(S::Error::custom)?;
                serializer.serialize_str(&text.to_str())
            }
            Value::Array(array) => {
                let trail = trail.enter_array(&array).map_err(S::Error::custom)?;
                serializer.collect_seq(array.iter().map(|value| Guarded(value, &trail)))
            }
            Value::Object(object) => match trail.enter(&object).map_err(S::Error::custom)? {
                Some(trail) => {
                    serializer.collect_map(object.fields().map(|(f, value)| (f.name(), Guarded(value, &trail))))
                }
                None => serializer.serialize_none(),
            },
        }
    }
}

fn nanos<S: Serializer>(nanos: Option<i128>, serializer: S) -> Result<S::Ok, S::Error> {
    match nanos.map(|nanos| i64::try_from(nanos).map_err(|_| nanos)) {
        None => serializer.serialize_none(),
        Some(Ok(nanos)) => serializer.serialize_i64(nanos),
        Some(Err(nanos)) => serializer.serialize_i128(nanos),
    }
}
