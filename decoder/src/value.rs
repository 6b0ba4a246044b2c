use std::borrow::Cow;

use jfrkit_format_spec::wire::{NULL_DOUBLE, NULL_FLOAT};

use crate::chunk::Chunk;
use crate::cursor::{Cursor, StoredString};
use crate::layout::{Meaning, Slot, Stored};
use crate::limits;
use crate::object::{Array, Object};
use crate::pools::Constant;
use crate::text::Text;
use crate::time::{Timespan, Timestamp};

/// The value of a field. References are followed, and wrappers such as symbols give the value inside them.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A null string, a reference to a constant that the chunk does not have, or a number that jfrkit wrote as `None`.
    Null,
    /// A `boolean`.
    Bool(bool),
    /// A `char`: one UTF-16 unit.
    Char(u16),
    /// A `byte`, `short`, `int` or `long`.
    Int(i64),
    /// An integer that is marked as unsigned.
    Unsigned(u64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
    /// A string.
    Text(Text<'a>),
    /// An integer that is marked as a point in time.
    Timestamp(Timestamp),
    /// An integer that is marked as a length of time.
    Timespan(Timespan),
    /// A value with fields, such as a thread or a stack frame.
    Object(Object<'a>),
    /// An array.
    Array(Array<'a>),
}

impl<'a> Value<'a> {
    /// Whether this is [`Value::Null`].
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The value of a `boolean`.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = *self { Some(value) } else { None }
    }

    /// The value of an integer that fits.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Int(value) => Some(value),
            Self::Unsigned(value) => value.try_into().ok(),
            _ => None,
        }
    }

    /// The value of an integer that is not negative.
    #[inline]
    pub fn as_u64(&self) -> Option<u64> {
        match *self {
            Self::Int(value) => value.try_into().ok(),
            Self::Unsigned(value) => Some(value),
            _ => None,
        }
    }

    /// The value of any number, rounded if it has more than 53 bits.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Unsigned(value) => Some(value as f64),
            Self::Float(value) => Some(value.into()),
            Self::Double(value) => Some(value),
            _ => None,
        }
    }

    /// The value of a string, as [`Text::to_str`] gives it.
    #[inline]
    pub fn as_str(&self) -> Option<Cow<'a, str>> {
        if let Self::Text(text) = *self { Some(text.to_str()) } else { None }
    }

    /// The value of a point in time.
    #[inline]
    pub fn as_timestamp(&self) -> Option<Timestamp> {
        if let Self::Timestamp(time) = *self { Some(time) } else { None }
    }

    /// The value of a length of time.
    #[inline]
    pub fn as_timespan(&self) -> Option<Timespan> {
        if let Self::Timespan(span) = *self { Some(span) } else { None }
    }

    /// The value, if it has fields.
    #[inline]
    pub fn as_object(&self) -> Option<Object<'a>> {
        if let Self::Object(object) = *self { Some(object) } else { None }
    }

    /// The value, if it is an array.
    #[inline]
    pub fn as_array(&self) -> Option<Array<'a>> {
        if let Self::Array(array) = *self { Some(array) } else { None }
    }

    /// The constant with this key in the pool of the type with this index.
    #[doc(hidden)]
    #[inline]
    pub fn constant(chunk: &'a Chunk, type_index: u32, key: u64) -> Self {
        constant(chunk, type_index, key, 0)
    }
}

/// Reads one field. The cursor is left after it only if `advance` is set, as stepping over an array takes time.
/// `hops` counts the wrappers and references passed so far, which can form a cycle.
// Inlined without optimisation, it makes frames so large that deep references overflow a thread's stack.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn read<'a>(
    chunk: &'a Chunk,
    slot: &Slot,
    cursor: &mut Cursor<'a>,
    advance: bool,
    hops: usize,
) -> Value<'a> {
    read_into(chunk, slot, cursor, advance, hops, |value| value)
}

/// As [`read`]. Each arm calls `then` itself: once that is inlined, its own `match` on the value folds away.
#[inline(always)]
pub(crate) fn read_into<'a, R>(
    chunk: &'a Chunk,
    slot: &Slot,
    cursor: &mut Cursor<'a>,
    advance: bool,
    hops: usize,
    then: impl FnOnce(Value<'a>) -> R,
) -> R {
    let start = cursor.position();
    let mut step_over = |value| {
        if advance {
            cursor.seek(end_of(chunk, slot, start));
        }
        value
    };
    let other = match slot.stored {
        _ if slot.array => step_over(Value::Array(Array::new(chunk, slot.stored, start))),
        Stored::Inline(type_index) => step_over(inline(chunk, Object::inline(chunk, type_index, start), hops)),
        Stored::Boolean => return then(Value::Bool(cursor.byte() != 0)),
        Stored::Char => Value::Char(cursor.varint() as u16),
        Stored::Float => match cursor.fixed() {
            NULL_FLOAT => Value::Null,
            bytes => Value::Float(f32::from_be_bytes(bytes)),
        },
        Stored::Double => match cursor.fixed() {
            NULL_DOUBLE => Value::Null,
            bytes => Value::Double(f64::from_be_bytes(bytes)),
        },
        Stored::Integer { bits, unsigned, meaning } => {
            let spare = 64 - u32::from(bits);
            let high = if bits == 8 { cursor.byte().into() } else { cursor.varint() } << spare;
            let number = if unsigned { (high >> spare) as i64 } else { high as i64 >> spare };
            return match meaning {
                Meaning::Number if unsigned => then(Value::Unsigned(number as u64)),
                Meaning::Number => then(Value::Int(number)),
                Meaning::Timestamp(unit) => then(Value::Timestamp(chunk.clock().timestamp(number, unit))),
                Meaning::Timespan(unit) => then(Value::Timespan(chunk.clock().timespan(number, unit))),
            };
        }
        Stored::Pooled(type_index) => match chunk.pools().get(type_index, cursor.varint()) {
            None => return then(Value::Null),
            Some(found) if chunk.layouts().types[type_index as usize].is_object() => {
                return then(Value::Object(Object::constant(chunk, type_index, found)));
            }
            Some(found) => entry(chunk, type_index, found, hops),
        },
        Stored::String => match (cursor.string(), chunk.layouts().string_type) {
            (StoredString::Inline(text), _) => return then(Value::Text(text)),
            (StoredString::Pooled(key), Some(strings)) => constant(chunk, strings, key, hops),
            _ => Value::Null,
        },
    };
    then(other)
}

#[inline(never)]
fn end_of(chunk: &Chunk, slot: &Slot, start: usize) -> usize {
    let mut cursor = Cursor::new(chunk.bytes(), start);
    chunk.layouts().skip_slot(*slot, &mut cursor);
    cursor.position()
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn constant(chunk: &Chunk, type_index: u32, key: u64, hops: usize) -> Value<'_> {
    chunk.pools().get(type_index, key).map_or(Value::Null, |found| entry(chunk, type_index, found, hops))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn entry(chunk: &Chunk, type_index: u32, found: Constant, hops: usize) -> Value<'_> {
    match chunk.layouts().types[type_index as usize].entry {
        Stored::Inline(_) => inline(chunk, Object::constant(chunk, type_index, found), hops),
        stored => hop(chunk, Slot { stored, array: false }, found.offset, hops),
    }
}

#[inline]
fn inline<'a>(chunk: &'a Chunk, object: Object<'a>, hops: usize) -> Value<'a> {
    let layout = object.layout();
    if layout.simple { hop(chunk, layout.slots[0], object.cursor().position(), hops) } else { Value::Object(object) }
}

#[inline(never)]
fn hop(chunk: &Chunk, slot: Slot, offset: usize, hops: usize) -> Value<'_> {
    if hops > limits::INLINE_DEPTH {
        return Value::Null;
    }
    read(chunk, &slot, &mut Cursor::new(chunk.bytes(), offset), false, hops + 1)
}
