//! How each Rust type is read, from the values that the decoder gives and by the plans that binding made.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use foldhash::HashMap;

use super::bind::{Binding, FieldPlan};

/// Structs within structs. A JVM's longest chain to a GC root takes about 400.
const MAX_DEPTH: usize = 512;
/// Structs and array elements in one event. Constants that are not in an `Arc` are read anew at each mention.
const MAX_VALUES: usize = 16 << 20;

/// A value in a chunk. The decoder implements it.
pub trait Source: Copy {
    fn scalar(self) -> Scalar;
    fn text(self) -> Option<String>;
    /// For a struct from a pool, a number that is its alone within the chunk.
    fn constant(self) -> Option<usize>;
    /// Appends the wanted fields of a struct.
    fn push_fields(self, wanted: &[bool], out: &mut Vec<Self>);
    fn elements(self) -> Option<impl ExactSizeIterator<Item = Self>>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Null,
    Bool(bool),
    Char(u16),
    Integer(i128),
    Real(f64),
    /// A length of time, or a point since the epoch.
    Nanos(i128),
    NotAvailable,
    Forever,
    /// A string, struct or array.
    Other,
}

pub type Decoded<T> = Result<T, Box<Mismatch>>;

/// Why a value does not fit its struct.
#[derive(Debug)]
pub struct Mismatch {
    pub cause: String,
    /// Innermost field first.
    pub path: Vec<&'static str>,
    pub is_limit: bool,
}

impl Mismatch {
    #[cold]
    pub(super) fn new(cause: impl Into<String>) -> Box<Self> {
        Box::new(Self { cause: cause.into(), path: Vec::new(), is_limit: false })
    }

    #[cold]
    pub(super) fn within(mut self: Box<Self>, field: &'static str) -> Box<Self> {
        self.path.push(field);
        self
    }

    #[cold]
    fn limit(cause: String) -> Box<Self> {
        Box::new(Self { cause, path: Vec::new(), is_limit: true })
    }

    #[cold]
    fn unfit<T>(found: Scalar) -> Box<Self> {
        Self::new(match found {
            Scalar::Null => "it is null: make it an `Option`".into(),
            Scalar::NotAvailable => "it is marked as not available: make it an `Option`".into(),
            Scalar::Integer(value) => format!("{value} does not fit {}", std::any::type_name::<T>()),
            Scalar::Nanos(value) => format!("{value} ns does not fit {}", std::any::type_name::<T>()),
            _ => format!("it does not fit {}", std::any::type_name::<T>()),
        })
    }
}

/// The state for reading one chunk.
pub struct Reader<S> {
    /// The stored fields of the structs being read, outermost first.
    values: Vec<S>,
    /// Those structs, each with its number if it is a constant.
    open: Vec<Option<usize>>,
    values_left: usize,
    shared: HashMap<(usize, TypeId), Box<dyn Any + Send>>,
}

impl<S> Default for Reader<S> {
    fn default() -> Self {
        Self { values: Vec::new(), open: Vec::new(), values_left: 0, shared: HashMap::default() }
    }
}

impl<S: Source> Reader<S> {
    #[inline]
    pub fn event<T: DecodeRecord>(&mut self, event: S, binding: &Binding, plan: usize) -> Decoded<T> {
        self.values_left = MAX_VALUES;
        self.record(event, binding, plan)
    }

    #[inline]
    pub fn record<T: DecodeRecord>(&mut self, value: S, binding: &Binding, plan: usize) -> Decoded<T> {
        if self.open.len() >= MAX_DEPTH {
            return Err(Mismatch::limit(format!("an event's references are nested more than {MAX_DEPTH} deep")));
        }
        self.spend(1)?;
        let (plan, base) = (&binding.plans[plan], self.values.len());
        match &plan.wanted {
            Some(_) if value.scalar() == Scalar::Null => return Err(Mismatch::unfit::<T>(Scalar::Null)),
            Some(wanted) => value.push_fields(wanted, &mut self.values),
            None => self.values.push(value),
        }
        self.open.push(plan.wanted.as_ref().and(value.constant()));
        let record = T::decode_fields(&mut Fields { reader: self, binding, plans: plan.fields.iter(), base });
        self.open.pop();
        self.values.truncate(base);
        record
    }

    #[inline]
    fn spend(&mut self, values: usize) -> Decoded<()> {
        let too_many = || Mismatch::limit(format!("an event expands to more than {MAX_VALUES} values"));
        self.values_left = self.values_left.checked_sub(values).ok_or_else(too_many)?;
        Ok(())
    }
}

/// Gives a struct its fields in turn.
pub struct Fields<'r, S> {
    reader: &'r mut Reader<S>,
    binding: &'r Binding,
    plans: std::slice::Iter<'r, Option<FieldPlan>>,
    base: usize,
}

impl<S: Source> Fields<'_, S> {
    #[inline]
    pub fn read<T: Decode>(&mut self) -> Decoded<T> {
        self.next()?.or_else(T::absent).ok_or_else(|| Mismatch::unfit::<T>(Scalar::Null))
    }

    #[inline]
    pub fn read_or_default<T: Decode + Default>(&mut self) -> Decoded<T> {
        Ok(self.next()?.unwrap_or_default())
    }

    #[inline]
    fn next<T: Decode>(&mut self) -> Decoded<Option<T>> {
        let Some(Some(plan)) = self.plans.next() else { return Ok(None) };
        let Some(&value) = self.reader.values.get(self.base + plan.position) else { return Ok(None) };
        T::decode(value, plan, self.binding, self.reader).map(Some).map_err(|error| error.within(plan.name))
    }
}

pub trait DecodeRecord: Sized {
    fn decode_fields<S: Source>(fields: &mut Fields<'_, S>) -> Decoded<Self>;
}

/// The type of a field that can be read.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from a recording",
    note = "if this type is only written, add `#[jfr(write_only)]`"
)]
pub trait Decode: Sized {
    fn decode<S: Source>(value: S, plan: &FieldPlan, binding: &Binding, reader: &mut Reader<S>) -> Decoded<Self>;

    /// The value for a field that the chunk lacks.
    fn absent() -> Option<Self> {
        None
    }

    /// Whether an `Option` of this type is `None` for a value that is not null.
    #[inline]
    fn is_none(_: Scalar) -> bool {
        false
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __impl_decode {
    ($ty:ty) => {
        impl $crate::__private::Decode for $ty {
            #[inline]
            fn decode<S: $crate::__private::Source>(
                value: S,
                plan: &$crate::__private::FieldPlan,
                binding: &$crate::__private::Binding,
                reader: &mut $crate::__private::Reader<S>,
            ) -> $crate::__private::Decoded<Self> {
                reader.record(value, binding, plan.plan)
            }
        }
    };
}

macro_rules! scalars {
    ($($ty:ty, |$plan:pat_param| { $($pattern:pat => $value:expr,)* } $(none if $none:pat,)?;)*) => {$(
        impl Decode for $ty {
            #[inline]
            fn decode<S: Source>(value: S, $plan: &FieldPlan, _: &Binding, _: &mut Reader<S>) -> Decoded<Self> {
                let scalar = value.scalar();
                let fitted = match scalar {
                    $($pattern => $value,)*
                    _ => None,
                };
                fitted.ok_or_else(|| Mismatch::unfit::<Self>(scalar))
            }

            $(fn is_none(scalar: Scalar) -> bool {
                matches!(scalar, $none)
            })?
        }
    )*};
}

scalars! {
    bool, |_| { Scalar::Bool(value) => Some(value), };
    f32, |_| { Scalar::Real(value) => Some(value as f32), Scalar::Null => Some(f32::NAN), };
    f64, |_| { Scalar::Real(value) => Some(value), Scalar::Null => Some(f64::NAN), };
    Duration, |_| {
        Scalar::Nanos(nanos @ 0..) => Some(duration(nanos)),
        Scalar::Forever => Some(Duration::MAX),
    } none if Scalar::NotAvailable | Scalar::Nanos(..0),;
    SystemTime, |_| {
        Scalar::Nanos(nanos @ 0..) => UNIX_EPOCH.checked_add(duration(nanos)),
        Scalar::Nanos(nanos) => UNIX_EPOCH.checked_sub(duration(-nanos)),
    } none if Scalar::NotAvailable,;
}

impl Decode for char {
    fn decode<S: Source>(value: S, _: &FieldPlan, _: &Binding, _: &mut Reader<S>) -> Decoded<Self> {
        match value.scalar() {
            Scalar::Char(unit) => Ok(Self::from_u32(unit.into()).unwrap_or(Self::REPLACEMENT_CHARACTER)),
            other => value.text().and_then(|text| text.parse().ok()).ok_or_else(|| Mismatch::unfit::<Self>(other)),
        }
    }
}

fn duration(nanos: i128) -> Duration {
    Duration::new((nanos / 1_000_000_000) as u64, (nanos % 1_000_000_000) as u32)
}

/// JDKs differ in which fields they mark as unsigned, so an integer of the stored width keeps its bits.
#[inline]
fn integer<T: TryFrom<i128>>(value: i128, plan: &FieldPlan, wrap: fn(i128) -> T) -> Option<T> {
    let bits = 8 * size_of::<T>() as u32;
    let has_stored_width = plan.bits == bits && (-(1 << (bits - 1))..1 << bits).contains(&value);
    if has_stored_width { Some(wrap(value)) } else { value.try_into().ok() }
}

macro_rules! integers {
    ($($ty:ty),*) => {
        scalars! {$(
            $ty, |plan| {
                Scalar::Integer(value) => integer(value, plan, |value| value as $ty),
                Scalar::Nanos(nanos) => integer(nanos / i128::from(plan.nanos_per_unit), plan, |value| value as $ty),
                Scalar::NotAvailable => integer(i64::MIN.into(), plan, |value| value as $ty),
                Scalar::Forever => integer(i64::MAX.into(), plan, |value| value as $ty),
            } none if Scalar::NotAvailable,;
        )*}
    };
}

integers!(i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);

macro_rules! strings {
    ($($ty:ty),*) => {$(
        impl Decode for $ty {
            #[inline]
            fn decode<S: Source>(value: S, _: &FieldPlan, _: &Binding, _: &mut Reader<S>) -> Decoded<Self> {
                Ok(value.text().unwrap_or_default().into())
            }
        }
    )*};
}

strings!(String, Box<str>, Arc<str>, Cow<'_, str>);

impl<T: Decode> Decode for Option<T> {
    #[inline]
    fn decode<S: Source>(value: S, plan: &FieldPlan, binding: &Binding, reader: &mut Reader<S>) -> Decoded<Self> {
        let closes_cycle = value.constant().is_some_and(|constant| reader.open.contains(&Some(constant)));
        if closes_cycle || value.scalar() == Scalar::Null || T::is_none(value.scalar()) {
            return Ok(None);
        }
        T::decode(value, plan, binding, reader).map(Some)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode<S: Source>(value: S, plan: &FieldPlan, binding: &Binding, reader: &mut Reader<S>) -> Decoded<Self> {
        let Some(elements) = value.elements() else { return Ok(Vec::new()) };
        reader.spend(elements.len())?;
        elements.map(|element| T::decode(element, plan, binding, reader)).collect()
    }
}

impl<T: Decode, const N: usize> Decode for [T; N] {
    fn decode<S: Source>(value: S, plan: &FieldPlan, binding: &Binding, reader: &mut Reader<S>) -> Decoded<Self> {
        let elements = Vec::decode(value, plan, binding, reader)?;
        elements.try_into().map_err(|found: Vec<T>| Mismatch::new(format!("it has {} elements, not {N}", found.len())))
    }
}

impl<T: Decode> Decode for Box<T> {
    fn decode<S: Source>(value: S, plan: &FieldPlan, binding: &Binding, reader: &mut Reader<S>) -> Decoded<Self> {
        T::decode(value, plan, binding, reader).map(Box::new)
    }

    fn absent() -> Option<Self> {
        T::absent().map(Box::new)
    }

    fn is_none(scalar: Scalar) -> bool {
        T::is_none(scalar)
    }
}

/// A constant is read once per chunk, and then shared.
impl<T: Decode + Send + Sync + 'static> Decode for Arc<T> {
    fn decode<S: Source>(value: S, plan: &FieldPlan, binding: &Binding, reader: &mut Reader<S>) -> Decoded<Self> {
        let key = value.constant().map(|constant| (constant, TypeId::of::<T>()));
        if let Some(known) = key.and_then(|key| reader.shared.get(&key)?.downcast_ref::<Self>()) {
            return Ok(Arc::clone(known));
        }
        let read = Arc::new(T::decode(value, plan, binding, reader)?);
        reader.shared.extend(key.map(|key| (key, Box::new(Arc::clone(&read)) as _)));
        Ok(read)
    }

    fn absent() -> Option<Self> {
        T::absent().map(Arc::new)
    }

    fn is_none(scalar: Scalar) -> bool {
        T::is_none(scalar)
    }
}
