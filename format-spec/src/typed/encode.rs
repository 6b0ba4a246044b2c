//! How each Rust type is written.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::info::{Layout, Shape, TypeInfo};
use super::null::{NOT_AVAILABLE, NullForm, box_of, encode_option, inside_option};
use super::output::Output;
use super::size::{Extent, string_size};
use crate::wire::{NULL_DOUBLE, NULL_FLOAT, varint, write_joined, write_string};
use crate::{Primitive, TimeUnit, Unit};

type Info = &'static TypeInfo<'static>;

/// What a string ends with if it was cut.
pub(super) const CUT_MARK: &str = "…";
/// In bytes of UTF-8.
pub(super) const MAX_CHAR_LEN: usize = 4;
const NANOS_PER_MILLI: i128 = 1_000_000;
/// The JDK's mark for a length of time without end.
const FOREVER: i64 = i64::MAX;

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
    /// Counts a value that is not stored whole.
    fn count_cut(&mut self) {}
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
    note = "for a struct or an enum of your own, add `#[derive(ValueType)]`; to record its text, `#[jfr(display)]`"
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

    /// These five are of an element of an array, which only unsigned integers store in another way.
    const ITEM_SHAPE: Shape = Self::SHAPE;
    const ITEM_EXTENT: Extent = Self::EXTENT;

    fn item_info() -> Info {
        Self::info()
    }

    #[inline(always)]
    fn item_capacity(&self, layout: Layout) -> usize {
        self.capacity(layout)
    }

    #[inline(always)]
    fn encode_item<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
        self.encode(out, pools, layout);
    }

    /// The key of this value in its type's pool.
    fn key(&self, pools: &mut dyn Pools, layout: Layout) -> u64 {
        let inline = Layout { pooled: false, ..layout };
        pools.intern(Self::info(), &mut |out, pools| self.encode(out, pools, inline))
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

/// Appends the key of the box that holds this value.
fn encode_boxed<T: Encode>(value: &T, out: &mut impl Output, pools: &mut dyn Pools, layout: Layout) {
    let ty = box_of(T::SHAPE, layout.unit);
    out.varint(pools.intern(ty(), &mut |out, pools| value.encode(out, pools, Layout::INLINE)));
}

impl Encode for bool {
    describe!(Boolean);

    #[inline(always)]
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
        if layout.nullable { encode_boxed(self, out, pools, layout) } else { out.byte((*self).into()) }
    }
}

/// A string, since Java's `char` ends at U+FFFF.
impl Encode for char {
    const SHAPE: Shape = Shape::of(Primitive::Char);
    const EXTENT: Extent = Extent::new(1, string_size(MAX_CHAR_LEN));

    fn info() -> Info {
        str::info()
    }

    #[inline(always)]
    fn encode<O: Output>(&self, out: &mut O, _: &mut dyn Pools, _: Layout) {
        write_string(out, Some(self.encode_utf8(&mut [0; MAX_CHAR_LEN])));
    }
}

/// The JDK fails on an array that is marked as unsigned.
macro_rules! in_arrays_as {
    ($signed:ty) => {
        const ITEM_SHAPE: Shape = <$signed>::SHAPE;
        const ITEM_EXTENT: Extent = <$signed>::EXTENT;

        fn item_info() -> Info {
            <$signed>::info()
        }

        #[inline(always)]
        fn item_capacity(&self, _: Layout) -> usize {
            Self::ITEM_EXTENT.max
        }

        #[inline(always)]
        fn encode_item<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
            (*self as $signed).encode(out, pools, layout);
        }
    };
}

macro_rules! narrow_integers {
    ($($ty:ty: $primitive:ident, $unsigned:literal, $write:ident as $bits:ty $(, in arrays $signed:ty)?;)*) => {$(
        impl Encode for $ty {
            describe!($primitive, unsigned = $unsigned);
            $(in_arrays_as!($signed);)?

            #[inline(always)]
            fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
                if layout.nullable { i64::from(*self).encode(out, pools, layout) } else { out.$write((*self as $bits).into()) }
            }
        }
    )*};
}

narrow_integers! {
    i8: Byte, false, byte as u8;
    u8: Byte, true, byte as u8, in arrays i16;
    i16: Short, false, varint as u16;
    u16: Short, true, varint as u16, in arrays i32;
    i32: Int, false, varint as u32;
    u32: Int, true, varint as u32, in arrays i64;
}

macro_rules! longs {
    ($($ty:ty: $unsigned:literal),*) => {$(
        impl Encode for $ty {
            describe!(Long, unsigned = $unsigned);
            in_arrays_as!(i64);

            #[inline(always)]
            fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
                if layout.nullable && NullForm::of(Self::SHAPE, layout) == NullForm::Boxed {
                    return encode_boxed(self, out, pools, layout);
                }
                let value = *self as i64;
                let is_known_time = layout.is_on_the_clock() && value != NOT_AVAILABLE;
                let stored = if is_known_time { value.wrapping_sub(pools.origin()) } else { value };
                if stored == NOT_AVAILABLE && (layout.nullable || is_known_time) {
                    pools.count_cut();
                }
                out.varint(stored as u64);
            }
        }
    )*};
}

longs!(i64: false, u64: true, isize: false, usize: true);

macro_rules! floats {
    ($($ty:ty: $primitive:ident, $null:ident;)*) => {$(
        impl Encode for $ty {
            describe!($primitive);

            #[inline(always)]
            fn encode<O: Output>(&self, out: &mut O, _: &mut dyn Pools, layout: Layout) {
                let looks_like_none = layout.nullable && self.to_be_bytes() == $null;
                out.bytes(&if looks_like_none { Self::NAN } else { *self }.to_be_bytes());
            }
        }
    )*};
}

floats! {
    f32: Float, NULL_FLOAT;
    f64: Double, NULL_DOUBLE;
}

impl Encode for Duration {
    describe!(Long, unit = Some(Unit::Timespan(TimeUnit::Nanoseconds)));

    #[inline(always)]
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, _: Layout) {
        let nanos = self.as_nanos().min(FOREVER as u128) as i64;
        if nanos == FOREVER && *self != Self::MAX {
            pools.count_cut();
        }
        out.varint(nanos as u64);
    }
}

/// Milliseconds since the epoch, and then [`Companion::Nanos`](crate::Companion::Nanos).
impl Encode for SystemTime {
    const SHAPE: Shape = Shape { unit: Some(Unit::Timestamp(TimeUnit::Milliseconds)), ..i64::SHAPE };
    const EXTENT: Extent = i64::EXTENT.then(i32::EXTENT);

    fn info() -> Info {
        i64::info()
    }

    #[inline]
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, _: Layout) {
        let (millis, nanos) = millis_and_nanos(*self).unwrap_or_else(|| {
            pools.count_cut();
            (NOT_AVAILABLE, 0)
        });
        out.varint(millis as u64);
        out.varint(nanos.into());
    }
}

/// The millisecond in which the time falls, and how far into it; `None` if that is some 292 million years away.
#[inline]
fn millis_and_nanos(time: SystemTime) -> Option<(i64, u32)> {
    let (millis, nanos) = match time.duration_since(UNIX_EPOCH) {
        Ok(since) => (since.as_millis() as i128, since.subsec_nanos() % NANOS_PER_MILLI as u32),
        Err(before) => {
            let nanos = -(before.duration().as_nanos() as i128);
            (nanos.div_euclid(NANOS_PER_MILLI), nanos.rem_euclid(NANOS_PER_MILLI) as u32)
        }
    };
    Some((millis.try_into().ok().filter(|&millis| millis != NOT_AVAILABLE)?, nanos))
}

impl Encode for str {
    describe!(String);

    #[inline(always)]
    fn capacity(&self, layout: Layout) -> usize {
        let longest = layout.max_len.filter(|&len| self.len() > len).map_or(self.len(), |len| len.max(CUT_MARK.len()));
        if layout.pooled { varint::MAX_LEN } else { string_size(longest) }
    }

    #[inline(always)]
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
        match layout.max_len {
            _ if layout.pooled => out.varint(self.key(pools, layout)),
            Some(len) if self.len() > len => {
                pools.count_cut();
                let kept = &self[..self.floor_char_boundary(len.saturating_sub(CUT_MARK.len()))];
                write_joined(out, [kept, CUT_MARK]);
            }
            _ => write_string(out, Some(self)),
        }
    }
}

#[inline(always)]
fn kept<T>(items: &[T], layout: Layout) -> &[T] {
    &items[..items.len().min(layout.max_len.unwrap_or(usize::MAX))]
}

/// Appends the items that `max_len` allows and, if there is one, whether any were left out.
#[inline(always)]
pub fn encode_array<T, O: Output, P: Pools + ?Sized>(
    items: &[T],
    out: &mut O,
    pools: &mut P,
    layout: Layout,
    encode: impl Fn(&T, &mut O, &mut P, Layout),
) {
    let kept = kept(items, layout);
    out.varint(kept.len() as u64);
    kept.iter().for_each(|item| encode(item, out, pools, layout.item()));
    if layout.max_len.is_some() {
        let is_cut = kept.len() < items.len();
        out.byte(is_cut.into());
        if is_cut {
            pools.count_cut();
        }
    }
}

impl<T: Encode> Encode for [T] {
    const SHAPE: Shape = T::ITEM_SHAPE.in_array();
    const EXTENT: Extent = T::ITEM_EXTENT;

    fn info() -> Info {
        T::item_info()
    }

    #[inline]
    fn capacity(&self, layout: Layout) -> usize {
        let count_and_flag = varint::MAX_LEN + 1;
        kept(self, layout)
            .iter()
            .fold(count_and_flag, |sum, item| sum.saturating_add(item.item_capacity(layout.item())))
    }

    #[inline]
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
        encode_array(self, out, pools, layout, |item, out, pools, layout| item.encode_item(out, pools, layout));
    }
}

impl<T: Encode> Encode for Option<T> {
    const SHAPE: Shape = T::SHAPE.in_option();
    const EXTENT: Extent = T::EXTENT;

    fn info() -> Info {
        T::info()
    }

    #[inline(always)]
    fn capacity(&self, layout: Layout) -> usize {
        // A null, a key or a widened integer takes no more than the longest varint, and a companion one byte more.
        let of_value = self.as_ref().map_or(0, |value| value.capacity(inside_option(T::SHAPE, layout)));
        of_value.max(varint::MAX_LEN).saturating_add(1)
    }

    #[inline(always)]
    fn encode<O: Output>(&self, out: &mut O, pools: &mut dyn Pools, layout: Layout) {
        encode_option(
            self.as_ref(),
            T::SHAPE,
            layout,
            out,
            #[inline(always)]
            |value, out, layout| value.encode(out, pools, layout),
        );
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
