//! How `None` is stored. The format has a null only for strings and for keys into a pool.

use super::declare::needs;
use super::encode::Encode;
use super::info::{FieldInfo, Layout, Shape, TypeInfo, TypeRef};
use super::output::Output;
use crate::schema::box_name;
use crate::wire::{NULL_DOUBLE, NULL_FLOAT, string_tag};
use crate::{Companion, Primitive, Unit};

/// The JDK's mark for a time that is not known.
pub(super) const NOT_AVAILABLE: i64 = i64::MIN;
/// No pool that can hold a `None` defines this key.
const NULL_KEY: u8 = 0;

/// How an `Option` of some type tells `None` from every value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum NullForm {
    /// A null string.
    Text,
    /// A null key. The struct or string is pooled, whether or not its field asks for that.
    Key,
    /// A null key. The integer or boolean is pooled in a box: a simple type, which readers show as the value inside.
    Boxed,
    /// The JDK's mark. A narrower integer is stored as a `long` to have it.
    NotAvailable,
    /// A NaN of our own. A box would not do, since Grafana's and async-profiler's parsers fail on floats in a pool.
    NotANumber,
    /// An empty array, and [`Companion::Absent`](crate::Companion::Absent).
    Flag,
}

impl NullForm {
    #[inline(always)]
    pub(super) const fn of(shape: Shape, layout: Layout) -> Self {
        match shape.primitive {
            _ if shape.array => Self::Flag,
            _ if layout.pooled => Self::Key,
            None => Self::Key,
            Some(Primitive::String | Primitive::Char) => Self::Text,
            Some(Primitive::Float | Primitive::Double) => Self::NotANumber,
            _ if shape.unit.is_some() || layout.is_time() => Self::NotAvailable,
            _ => Self::Boxed,
        }
    }
}

/// The layout of the value inside an `Option`.
#[inline(always)]
pub(super) const fn inside_option(shape: Shape, layout: Layout) -> Layout {
    match NullForm::of(shape, layout) {
        NullForm::Text | NullForm::Flag => layout,
        NullForm::Key => Layout { pooled: true, ..layout },
        NullForm::Boxed | NullForm::NotAvailable | NullForm::NotANumber => Layout { nullable: true, ..layout },
    }
}

/// Appends `None` for a type of this shape, or what `encode` appends for the value that there is.
#[inline(always)]
pub fn encode_option<T, O: Output>(
    value: Option<T>,
    shape: Shape,
    layout: Layout,
    out: &mut O,
    encode: impl FnOnce(T, &mut O, Layout),
) {
    let is_none = value.is_none();
    match value {
        Some(value) => encode(value, out, inside_option(shape, layout)),
        None => encode_null(shape, layout, out),
    }
    if shape.array {
        out.byte(is_none.into());
    }
}

#[inline(always)]
fn encode_null(shape: Shape, layout: Layout, out: &mut impl Output) {
    match NullForm::of(shape, layout) {
        NullForm::Text => out.byte(string_tag::NULL),
        NullForm::Key | NullForm::Boxed => out.byte(NULL_KEY),
        NullForm::NotAvailable => out.varint(NOT_AVAILABLE as u64),
        NullForm::NotANumber if matches!(shape.primitive, Some(Primitive::Float)) => out.bytes(&NULL_FLOAT),
        NullForm::NotANumber => out.bytes(&NULL_DOUBLE),
        NullForm::Flag => out.varint(0),
    }
    // The companion that the value itself would have written: no nanoseconds, or nothing cut.
    if needs(shape, layout, Companion::Nanos) || needs(shape, layout, Companion::Truncated) {
        out.byte(0);
    }
}

/// The type of the box for an integer or boolean. Integers of all widths share the box of `i64`, except `u64`.
///
/// The JDK fails on a null whose field is marked as unsigned, and Mission Control on a box whose field has a unit. So
/// both are said of the field inside, and each unit has a box of its own.
#[inline]
pub(super) fn box_of(shape: Shape, unit: Option<Unit>) -> fn() -> &'static TypeInfo<'static> {
    macro_rules! holding {
        ($ty:ty, $unit:expr, $($name:literal),*) => {
            || {
                static VALUE: [FieldInfo<'static>; 1] =
                    [FieldInfo::new("value", TypeRef::Static(<$ty>::info), <$ty>::SHAPE, Layout::INLINE, $unit)];
                static INFO: TypeInfo<'static> =
                    TypeInfo { simple: true, fields: &VALUE, ..TypeInfo::named(box_name!($($name),*)) };
                &INFO
            }
        };
    }
    macro_rules! by_unit {
        ($ty:ty, $name:literal) => {
            match unit {
                Some(Unit::Bytes) => holding!($ty, Some(Unit::Bytes), $name, "Bytes"),
                Some(Unit::Bits) => holding!($ty, Some(Unit::Bits), $name, "Bits"),
                Some(Unit::BytesPerSecond) => holding!($ty, Some(Unit::BytesPerSecond), $name, "BytesPerSecond"),
                Some(Unit::BitsPerSecond) => holding!($ty, Some(Unit::BitsPerSecond), $name, "BitsPerSecond"),
                Some(Unit::Hertz) => holding!($ty, Some(Unit::Hertz), $name, "Hertz"),
                Some(Unit::Percentage) => holding!($ty, Some(Unit::Percentage), $name, "Percentage"),
                Some(Unit::Address) => holding!($ty, Some(Unit::Address), $name, "Address"),
                None | Some(Unit::Timespan(_) | Unit::Timestamp(_)) => holding!($ty, None, $name),
            }
        };
    }
    match shape.primitive {
        Some(Primitive::Boolean) => holding!(bool, None, "Boolean"),
        Some(Primitive::Long) if shape.unsigned => by_unit!(u64, "UnsignedLong"),
        _ => by_unit!(i64, "Long"),
    }
}
