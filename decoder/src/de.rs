//! Reading events into types that implement `Deserialize`.

use std::borrow::Cow;
use std::fmt::Display;
use std::time::SystemTime;

use jfrkit_format_spec::Field;
use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Error as _, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use crate::companion::completed;
use crate::error::{Error, ErrorKind, Result};
use crate::events::Event;
use crate::object::{Elements, Fields};
use crate::trail::{Budget, Trail};
use crate::value::Value;

impl<'a> Event<'a> {
    /// Reads the event into a struct of your own, by field name. Fields that the struct lacks are not expanded.
    ///
    /// Times read as `Duration` and `SystemTime`, or as integer nanoseconds; "forever" is the greatest value. Use an `Option` for a field that can be
    /// absent, null or not available, and a `String` or a `Cow<str>` for text: a `&str` takes only what can be borrowed.
    ///
    /// ```
    /// # use jfrkit_decoder::Recording;
    /// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
    /// #[derive(serde::Deserialize)]
    /// #[serde(rename_all = "camelCase")]
    /// struct Request {
    ///     start_time: std::time::SystemTime,
    ///     duration: std::time::Duration,
    ///     route: String,
    ///     status: u16,
    /// }
    ///
    /// let chunk = Recording::open(path)?.chunks().next().unwrap()?;
    /// let request: Request = chunk.events_named("shop.Request").next().unwrap()?.deserialize()?;
    /// assert_eq!((request.route.as_str(), request.status), ("/items/0", 200));
    /// # Ok::<(), jfrkit_decoder::Error>(())
    /// ```
    pub fn deserialize<T: Deserialize<'a>>(&self) -> Result<T> {
        T::deserialize(Source(Value::Object(self.object()), &Budget::for_event(self).trail()))
            .map_err(|error| self.object().chunk().locate(error.in_field(self.name()), self.offset()))
    }
}

impl de::Error for Error {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(ErrorKind::Mismatch, cause)
    }
}

struct Source<'a, 't>(Value<'a>, &'t Trail<'t>);

impl<'a> Deserializer<'a> for Source<'a, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::Char(unit) => visitor.visit_char(char::from_u32(unit.into()).unwrap_or('\u{fffd}')),
            Value::Int(value) => visitor.visit_i64(value),
            Value::Unsigned(value) => visitor.visit_u64(value),
            Value::Float(value) => visitor.visit_f32(value),
            Value::Double(value) => visitor.visit_f64(value),
            Value::Timestamp(time) => visit_nanos(time.exact_unix_nanos(), visitor),
            Value::Timespan(span) if span.exact().is_forever() => visitor.visit_i64(i64::MAX),
            Value::Timespan(span) => visit_nanos(span.exact().nanos(), visitor),
            Value::Text(text) => {
                self.1.spend(text.stored().len())?;
                match text.to_str() {
                    Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
                    Cow::Owned(text) => visitor.visit_string(text),
                }
            }
            Value::Array(array) => visitor.visit_seq(Sequence(array.iter(), &self.1.enter_array(&array)?)),
            Value::Object(object) => match self.1.enter(&object)? {
                Some(trail) => visitor.visit_map(Map { fields: object.fields(), current: None, trail: &trail }),
                None => visitor.visit_unit(),
            },
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        let absent = match self.0 {
            Value::Null => true,
            Value::Timestamp(time) => time.exact_unix_nanos().is_none(),
            Value::Timespan(span) => span.exact().nanos().is_none() && !span.exact().is_forever(),
            Value::Object(object) => self.1.closes_cycle(&object),
            _ => false,
        };
        if absent { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_struct<V: Visitor<'a>>(self, name: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        let duration = match (name, self.0) {
            ("Duration", Value::Timespan(span)) => span.to_duration(),
            ("SystemTime", Value::Timestamp(time)) => {
                time.to_system_time().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok())
            }
            _ => return self.deserialize_any(visitor),
        };
        let cause = "the time is negative or not available; read it as an Option<i64> of nanoseconds";
        let duration = duration.ok_or_else(|| Error::custom(cause))?;
        visitor.visit_seq(SeqDeserializer::new([duration.as_secs(), duration.subsec_nanos().into()].into_iter()))
    }

    fn deserialize_enum<V: Visitor<'a>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        match self.0 {
            Value::Text(text) => visitor.visit_enum(text.to_str().into_deserializer()),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map identifier
    }
}

fn visit_nanos<'a, V: Visitor<'a>>(nanos: Option<i128>, visitor: V) -> Result<V::Value> {
    match nanos.map(|nanos| i64::try_from(nanos).map_err(|_| nanos)) {
        None => visitor.visit_unit(),
        Some(Ok(nanos)) => visitor.visit_i64(nanos),
        Some(Err(nanos)) => visitor.visit_i128(nanos),
    }
}

struct Sequence<'a, 't>(Elements<'a>, &'t Trail<'t>);

impl<'a> SeqAccess<'a> for Sequence<'a, '_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.0.next().map(|value| seed.deserialize(Source(value, self.1))).transpose()
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

struct Map<'a, 't> {
    fields: Fields<'a>,
    current: Option<(&'a Field, Value<'a>)>,
    trail: &'t Trail<'t>,
}

impl<'a> MapAccess<'a> for Map<'a, '_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.current = self.fields.next();
        self.current.map(|(field, _)| seed.deserialize(BorrowedStrDeserializer::new(field.name()))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value> {
        let (field, value) =
            self.current.take().ok_or_else(|| Error::custom("a value was asked for before its key"))?;
        let value = completed(value, self.fields.clone());
        seed.deserialize(Source(value, self.trail)).map_err(|error| error.in_field(field.name()))
    }
}
