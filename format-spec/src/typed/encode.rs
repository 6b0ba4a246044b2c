//! How each Rust type is written.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::info::{Layout, Shape, TypeInfo};
use super::output::Output;
use super::size::{Extent, string_size};
use crate::wire::{varint, write_string};
use crate::{Primitive, TimeUnit, Unit};

type Info = &'static TypeInfo<'static>;

/// The constant pools and the clock of the chunk being written.
pub trait Pools {
    /// The time of tick 0, in nanoseconds since the epoch. A tick is a nanosecond.
    fn origin(&self) -> i64;
    /// The key of the value that `encode` appends.
    fn intern(&mut self, ty: Info, encode: &mut dyn FnMut(&mut Vec<u8>, &mut dyn Pools)) -> u64;
    /// The key of the shared value at this address, if the chunk has it.
    fn shared(&mut self, address: usize) -> Option<u64>;
    /// Remembers a shared value's key. Holding `owner` keeps the address from being used for another.
    fn share(&mut self, address: usize, key: u64, owner: Box<dyn Any + Send>);
}

/// A struct's fields, in order.
pub trait Record {
    const FIELDS: Extent;
    fn info() -> Info;
    /// No less than what `encode_fields` writes.
    fn fields_capacity(&self) -> usize;
    fn encode_fields<O: Output>(&self, out: &mut O, pools: &mut dyn Pools);
}

/// The type of a field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a JFR type",
    label = "not a number, string, time or value type",
    note = "for a struct of your own, add `#[derive(ValueType)]`"
)]
pub trait Encode {
    const SHAPE: Shape;
    /// Of one value, or one element, stored inline and without limits.
    const EXTENT: Extent;
    fn info() -> Info;
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout);

    /// No less than what `encode` writes.
    #[inline(always)]
    fn capacity(&self, _: Layout) -> usize {
        Self::EXTENT.max
    }

    /// The key of this value in its type's pool.
    fn key(&self, pools: &mut dyn Pools, layout: Layout) -> u64 {
        let inline = Layout { pooled: false, ..layout };
        pools.intern(Self::info(), &mut |out, pools| self.encode(out, pools, inline))
    }

    /// What `None` is written as. Zeros spell a null string, a null key, an empty array, `false` and 0.
    #[inline(always)]
    fn encode_absent<O: Output>(out: &mut O, layout: Layout) {
        let zeros = if layout.pooled || Self::SHAPE.array { 1 } else { Self::EXTENT.min };
        (0..zeros).for_each(|_| out.byte(0));
    }
}

#[inline(always)]
pub fn record_capacity<T: Record>(value: &T, layout: Layout) -> usize {
    if layout.pooled { varint::MAX_LEN } else { value.fields_capacity() }
}

#[inline(always)]
pub fn encode_record<T: Record + Encode, O: Output>(value: &T, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
    if layout.pooled { out.varint(value.key(pools, layout)) } else { value.encode_fields(out, pools) }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __impl_value_type {
    ([$($parameters:tt)*] $($ty:tt)*) => {
        use $crate::__private::{Layout as __Layout, Record as __Record};

        impl $($parameters)* $crate::__private::Encode for $($ty)* {
            const SHAPE: $crate::__private::Shape = $crate::__private::Shape::STRUCT;
            const EXTENT: $crate::__private::Extent = <Self as __Record>::FIELDS;

            fn info() -> &'static $crate::__private::TypeInfo<'static> {
                <Self as __Record>::info()
            }

            #[inline]
            fn capacity(&self, layout: __Layout) -> usize {
                $crate::__private::record_capacity(self, layout)
            }

            #[inline]
            fn encode<O: $crate::__private::Output>(&self, out: &mut O, pools: &mut dyn $crate::__private::Pools, layout: __Layout) {
                $crate::__private::encode_record(self, out, pools, layout)
            }
        }
    };
}

macro_rules! describe {
    ($primitive:ident $(, $key:ident = $value:expr)?) => {
        const SHAPE: Shape = Shape { $($key: $value,)? ..Shape::of(Primitive::$primitive) };
        const EXTENT: Extent = Extent::of(Primitive::$primitive);

        fn info() -> Info {
            static INFO: TypeInfo<'static> = TypeInfo::named(Primitive::$primitive.name());
            &INFO
        }
    };
}

macro_rules! scalars {
    ($($ty:ty: $primitive:ident, $unsigned:literal, |$value:ident, $out:ident| $encode:expr;)*) => {$(
        impl Encode for $ty {
            describe!($primitive, unsigned = $unsigned);

            #[inline(always)]
            fn encode<O: Output>(&self, $out: &mut O, _: &mut dyn Pools, _: Layout) {
                let $value = *self;
                $encode
            }
        }
    )*};
}

scalars! {
    bool: Boolean, false, |value, out| out.byte(value.into());
    char: Char, false, |value, out| out.varint(u16::try_from(value).unwrap_or(0xfffd).into());
    i8: Byte, false, |value, out| out.byte(value as u8);
    u8: Byte, true, |value, out| out.byte(value);
    i16: Short, false, |value, out| out.varint((value as u16).into());
    u16: Short, true, |value, out| out.varint(value.into());
    i32: Int, false, |value, out| out.varint((value as u32).into());
    u32: Int, true, |value, out| out.varint(value.into());
    f32: Float, false, |value, out| out.bytes(&value.to_be_bytes());
    f64: Double, false, |value, out| out.bytes(&value.to_be_bytes());
}

macro_rules! longs {
    ($($ty:ty: $unsigned:literal),*) => {$(
        impl Encode for $ty {
            describe!(Long, unsigned = $unsigned);

            #[inline(always)]
            fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
                let value = *self as i64;
                let is_time = layout.ticks && value != NOT_AVAILABLE;
                out.varint(if is_time { value.wrapping_sub(pools.origin()) } else { value } as u64);
            }

            #[inline(always)]
            fn encode_absent<O: Output>(out: &mut O, layout: Layout) {
                out.varint(if layout.ticks { NOT_AVAILABLE as u64 } else { 0 });
            }
        }
    )*};
}

longs!(i64: false, u64: true, isize: false, usize: true);

/// The JDK's mark for a time that is not known.
const NOT_AVAILABLE: i64 = i64::MIN;

impl Encode for Duration {
    describe!(Long, unit = Some(Unit::Timespan(TimeUnit::Nanoseconds)));

    #[inline(always)]
    fn encode<O: Output>(&self, out: &mut O, _: &mut dyn Pools, _: Layout) {
        out.varint(self.as_nanos().min(i64::MAX as u128) as u64);
    }

    fn encode_absent<O: Output>(out: &mut O, _: Layout) {
        out.varint(NOT_AVAILABLE as u64);
    }
}

impl Encode for SystemTime {
    describe!(Long, unit = Some(Unit::Timestamp(TimeUnit::Milliseconds)));

    #[inline]
    fn encode<O: Output>(&self, out: &mut O, _: &mut dyn Pools, _: Layout) {
        let millis = |span: Duration| i64::try_from(span.as_millis()).unwrap_or(i64::MAX);
        out.varint(self.duration_since(UNIX_EPOCH).map_or_else(|before| -millis(before.duration()), millis) as u64);
    }

    fn encode_absent<O: Output>(out: &mut O, _: Layout) {
        out.varint(NOT_AVAILABLE as u64);
    }
}

#[inline(always)]
fn cut(text: &str, layout: Layout) -> &str {
    layout.max_len.map_or(text, |len| &text[..text.floor_char_boundary(len)])
}

impl Encode for str {
    describe!(String);

    #[inline(always)]
    fn capacity(&self, layout: Layout) -> usize {
        if layout.pooled { varint::MAX_LEN } else { string_size(cut(self, layout).len()) }
    }

    #[inline(always)]
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
        if layout.pooled { out.varint(self.key(pools, layout)) } else { write_string(out, Some(cut(self, layout))) }
    }
}

#[inline(always)]
fn kept<T>(items: &[T], layout: Layout) -> &[T] {
    &items[..items.len().min(layout.max_len.unwrap_or(usize::MAX))]
}

impl<T: Encode> Encode for [T] {
    const SHAPE: Shape = T::SHAPE.in_array();
    const EXTENT: Extent = T::EXTENT;

    fn info() -> Info {
        T::info()
    }

    #[inline]
    fn capacity(&self, layout: Layout) -> usize {
        kept(self, layout).iter().fold(varint::MAX_LEN, |sum, item| sum.saturating_add(item.capacity(layout.item())))
    }

    #[inline]
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
        let items = kept(self, layout);
        out.varint(items.len() as u64);
        items.iter().for_each(|item| item.encode(out, pools, layout.item()));
    }
}

impl<T: Encode> Encode for Option<T> {
    const SHAPE: Shape = Shape { optional: true, ..T::SHAPE };
    const EXTENT: Extent = T::EXTENT;

    fn info() -> Info {
        T::info()
    }

    #[inline(always)]
    fn capacity(&self, layout: Layout) -> usize {
        self.as_ref().map_or(varint::MAX_LEN.max(T::EXTENT.min), |value| value.capacity(layout))
    }

    #[inline(always)]
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
        match self {
            Some(value) => value.encode(out, pools, layout),
            None => T::encode_absent(out, layout),
        }
    }
}

/// What a type takes over from the one that it holds.
macro_rules! same_as {
    ($inner:ty) => {
        const SHAPE: Shape = <$inner>::SHAPE;
        const EXTENT: Extent = <$inner>::EXTENT;

        fn info() -> Info {
            <$inner as Encode>::info()
        }

        #[inline(always)]
        fn capacity(&self, layout: Layout) -> usize {
            <$inner as Encode>::capacity(self, layout)
        }

        #[inline(always)]
        fn encode_absent<O: Output>(out: &mut O, layout: Layout) {
            <$inner>::encode_absent(out, layout);
        }
    };
}

macro_rules! holders {
    ($([$($parameters:tt)*] $ty:ty => $inner:ty;)*) => {$(
        impl<$($parameters)*> Encode for $ty {
            same_as!($inner);

            #[inline(always)]
            fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
                <$inner as Encode>::encode(self, out, pools, layout);
            }
        }
    )*};
}

holders! {
    [] String => str;
    [T: Encode] Vec<T> => [T];
    [T: Encode, const N: usize] [T; N] => [T];
    [T: Encode + ?Sized] &T => T;
    [T: Encode + ?Sized] Box<T> => T;
    [T: Encode + ToOwned + ?Sized] Cow<'_, T> => T;
}

/// A pooled struct in an `Arc` is found by its address, so a stack trace is not encoded anew for each event.
impl<T: Encode + Send + Sync + ?Sized + 'static> Encode for Arc<T> {
    same_as!(T);

    #[inline(always)]
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
        if layout.pooled && matches!(T::SHAPE, Shape { primitive: None, array: false, optional: false, .. }) {
            out.varint(self.key(pools, layout));
        } else {
            T::encode(self, out, pools, layout);
        }
    }

    fn key(&self, pools: &mut dyn Pools, layout: Layout) -> u64 {
        let address = Arc::as_ptr(self).addr();
        pools.shared(address).unwrap_or_else(|| {
            let key = T::key(self, pools, layout);
            pools.share(address, key, Box::new(Arc::clone(self)));
            key
        })
    }
}
