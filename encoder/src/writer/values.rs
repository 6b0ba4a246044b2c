//! The values of types that are defined at run time. They are checked first, so a refused event leaves nothing.

use std::borrow::Cow;
use std::sync::Arc;

use jfrkit_format_spec::__private::{Encode, Layout, Output, encode_array, encode_option};
use jfrkit_format_spec::{Class, StackTrace, Thread};

use super::definition::{FieldType, TypeHandle};
use crate::chunk::Constants;

/// The value of a field that was defined at run time. Most are made with `.into()`; see
/// [`Writer::write_values`](crate::Writer::write_values).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// For a string, and any pooled or [optional](crate::FieldDefinition::optional) field.
    Null,
    /// For [`FieldType::Bool`].
    Bool(bool),
    /// For [`FieldType::Char`].
    Char(char),
    /// For any integer type that it fits.
    Integer(i128),
    /// For [`FieldType::F64`], or for [`FieldType::F32`] if it came from an `f32`.
    Real(f64),
    /// For [`FieldType::String`].
    Text(Cow<'a, str>),
    /// For [`FieldType::Thread`].
    Thread(Arc<Thread>),
    /// For [`FieldType::Class`].
    Class(Arc<Class>),
    /// For [`FieldType::StackTrace`].
    StackTrace(Arc<StackTrace>),
    /// For [`FieldType::Struct`]: one value for each field.
    Struct(Vec<Value<'a>>),
    /// For a field that is an array.
    Array(Vec<Value<'a>>),
}

macro_rules! conversions {
    ($($variant:ident: $($ty:ty),*;)*) => {$($(
        impl<'a> From<$ty> for Value<'a> {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

conversions! {
    Bool: bool;
    Char: char;
    Integer: i8, i16, i32, i64, u8, u16, u32, u64;
    Real: f32, f64;
    Text: &'a str, String;
    Thread: Arc<Thread>;
    Class: Arc<Class>;
    StackTrace: Arc<StackTrace>;
}

/// The error is the rest of a sentence that begins with the type's name.
pub(super) fn check(ty: &TypeHandle, values: &[Value<'_>]) -> Result<(), String> {
    if values.len() != ty.fields().len() {
        return Err(format!(": it has {} fields, but {} values were given", ty.fields().len(), values.len()));
    }
    ty.fields().iter().zip(values).try_for_each(|(field, value)| {
        let check_one = |value| check_item(&field.ty, field.decl.pooled, value);
        let checked = match (field.decl.array, value) {
            (_, Value::Null) if field.decl.optional => Ok(()),
            (true, Value::Array(items)) => items.iter().try_for_each(check_one),
            (true, _) => Err(": expected an array".into()),
            (false, _) => check_one(value),
        };
        checked.map_err(|cause| format!(".{}{cause}", field.decl.name))
    })
}

fn check_item(ty: &FieldType, pooled: bool, value: &Value<'_>) -> Result<(), String> {
    let fits = match (ty, value) {
        (FieldType::Struct(ty), Value::Struct(values)) => return check(ty, values),
        (_, Value::Null) if pooled || matches!(ty, FieldType::String) => true,
        (_, Value::Null) => return Err(": Null does not fit: make the field optional".into()),
        (FieldType::F32, &Value::Real(value)) if f64::from(value as f32) != value && !value.is_nan() => {
            return Err(format!(": {value} does not fit the type F32: round it with `as f32`"));
        }
        (_, Value::Integer(value)) => integer_range(ty).is_some_and(|(min, max)| (min..=max).contains(value)),
        (FieldType::Bool, Value::Bool(_))
        | (FieldType::Char, Value::Char(_))
        | (FieldType::F32 | FieldType::F64, Value::Real(_))
        | (FieldType::String, Value::Text(_))
        | (FieldType::Thread, Value::Thread(_))
        | (FieldType::Class, Value::Class(_))
        | (FieldType::StackTrace, Value::StackTrace(_)) => true,
        _ => false,
    };
    match ty {
        _ if fits => Ok(()),
        FieldType::Struct(ty) => Err(format!(": expected a struct of the type {}", ty.name())),
        _ => Err(format!(": {value:?} does not fit the type {ty:?}")),
    }
}

fn integer_range(ty: &FieldType) -> Option<(i128, i128)> {
    let signed = |bits: u32| (-(1_i128 << (bits - 1)), (1_i128 << (bits - 1)) - 1);
    let unsigned = |bits: u32| (0, (1_i128 << bits) - 1);
    match ty {
        FieldType::I8 => Some(signed(8)),
        FieldType::I16 => Some(signed(16)),
        FieldType::I32 => Some(signed(32)),
        FieldType::I64 => Some(signed(64)),
        FieldType::U8 => Some(unsigned(8)),
        FieldType::U16 => Some(unsigned(16)),
        FieldType::U32 => Some(unsigned(32)),
        FieldType::U64 => Some(unsigned(64)),
        _ => None,
    }
}

/// Appends values that passed [`check`].
pub(super) fn encode(ty: &TypeHandle, values: &[Value<'_>], out: &mut Vec<u8>, constants: &mut Constants) {
    for (field, value) in ty.fields().iter().zip(values) {
        if field.decl.optional {
            let given = Some(value).filter(|value| **value != Value::Null);
            encode_option(given, field.shape(), field.layout(), out, |value, out, layout| {
                encode_value(&field.ty, layout, value, out, constants);
            });
        } else {
            encode_value(&field.ty, field.layout(), value, out, constants);
        }
    }
}

fn encode_value(ty: &FieldType, layout: Layout, value: &Value<'_>, out: &mut Vec<u8>, constants: &mut Constants) {
    match (value, ty) {
        (Value::Null, _) => encode_option(None, ty.shape(), layout, out, |(), _, _| {}),
        (Value::Bool(value), _) => value.encode(out, constants, layout),
        (Value::Char(value), _) => value.encode(out, constants, layout),
        (&Value::Integer(value), FieldType::I8) => (value as i8).encode(out, constants, layout),
        (&Value::Integer(value), FieldType::U8) => (value as u8).encode(out, constants, layout),
        (&Value::Integer(value), FieldType::I16) => (value as i16).encode(out, constants, layout),
        (&Value::Integer(value), FieldType::U16) => (value as u16).encode(out, constants, layout),
        (&Value::Integer(value), FieldType::I32) => (value as i32).encode(out, constants, layout),
        (&Value::Integer(value), FieldType::U32) => (value as u32).encode(out, constants, layout),
        (&Value::Integer(value), FieldType::I64) => (value as i64).encode(out, constants, layout),
        (&Value::Integer(value), _) => (value as u64).encode(out, constants, layout),
        (&Value::Real(value), FieldType::F32) => (value as f32).encode(out, constants, layout),
        (Value::Real(value), _) => value.encode(out, constants, layout),
        (Value::Text(text), _) => text.encode(out, constants, layout),
        (Value::Thread(thread), _) => thread.encode(out, constants, layout),
        (Value::Class(class), _) => class.encode(out, constants, layout),
        (Value::StackTrace(stack), _) => stack.encode(out, constants, layout),
        (Value::Struct(values), FieldType::Struct(ty)) if layout.pooled => {
            let mut encoded = Vec::new();
            encode(ty, values, &mut encoded, constants);
            out.varint(constants.intern_encoded(ty.source(), &encoded));
        }
        (Value::Struct(values), FieldType::Struct(ty)) => encode(ty, values, out, constants),
        (Value::Struct(_), _) => unreachable!("values are checked first"),
        (Value::Array(items), _) => encode_array(items, out, constants, layout, |item, out, constants, layout| {
            encode_value(ty, layout, item, out, constants);
        }),
    }
}
