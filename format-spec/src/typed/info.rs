//! Constant descriptions of types and fields.

use std::sync::atomic::AtomicU64;

use crate::{Primitive, TimeUnit, Unit};

/// A type as it is declared. It is a static for derived types, and short-lived for those defined at run time.
#[derive(Debug)]
pub struct TypeInfo<'a> {
    pub name: &'a str,
    pub label: Option<&'a str>,
    pub description: Option<&'a str>,
    pub category: &'a [&'a str],
    pub experimental: bool,
    pub simple: bool,
    pub event: Option<EventInfo<'a>>,
    pub fields: &'a [FieldInfo<'a>],
    pub switch: Switch,
}

impl<'a> TypeInfo<'a> {
    pub const fn named(name: &'a str) -> Self {
        Self {
            name,
            label: None,
            description: None,
            category: &[],
            experimental: false,
            simple: false,
            event: None,
            fields: &[],
            switch: Switch::new(),
        }
    }

    /// What tells one static description from another.
    #[inline]
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

/// Which of the fields that follow `startTime` an event type lacks.
#[derive(Clone, Copy, Debug)]
pub struct Omitted {
    pub duration: bool,
    pub thread: bool,
    pub stack_trace: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct EventInfo<'a> {
    pub omitted: Omitted,
    pub enabled: bool,
    pub stack_trace: bool,
    pub threshold: Option<&'a str>,
    pub period: Option<&'a str>,
}

/// Where the recorder keeps an event type's settings, so that a commit finds them without a look-up.
#[derive(Debug, Default)]
pub struct Switch {
    pub state: AtomicU64,
    pub threshold_nanos: AtomicU64,
}

impl Switch {
    pub const fn new() -> Self {
        Self { state: AtomicU64::new(0), threshold_nanos: AtomicU64::new(0) }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum TypeRef {
    /// A function, since types can refer to themselves.
    Static(fn() -> &'static TypeInfo<'static>),
    /// A type id that the writer has given out.
    Declared(u64),
}

#[derive(Clone, Copy, Debug)]
pub struct FieldInfo<'a> {
    pub name: &'a str,
    pub label: Option<&'a str>,
    pub description: Option<&'a str>,
    pub ty: TypeRef,
    pub shape: Shape,
    pub layout: Layout,
    pub unit: Option<Unit>,
    pub has_default: bool,
    pub relation: Option<&'a str>,
    pub transition: Option<&'a str>,
    pub experimental: bool,
}

impl<'a> FieldInfo<'a> {
    pub const fn new(name: &'a str, ty: TypeRef, shape: Shape, layout: Layout, unit: Option<Unit>) -> Self {
        let (label, description, relation, transition) = (None, None, None, None);
        Self {
            name,
            label,
            description,
            ty,
            shape,
            layout,
            unit,
            has_default: false,
            relation,
            transition,
            experimental: false,
        }
    }
}

/// What a field's attributes say about its encoding.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub pooled: bool,
    pub max_len: Option<usize>,
    pub max_item_len: Option<usize>,
    /// Of a number.
    pub unit: Option<Unit>,
    /// The number is inside an `Option`, so it must differ from what `None` is stored as.
    pub nullable: bool,
}

impl Layout {
    pub const INLINE: Self = Self { pooled: false, max_len: None, max_item_len: None, unit: None, nullable: false };
    pub const POOLED: Self = Self { pooled: true, ..Self::INLINE };

    /// The layout of an array's elements.
    #[inline]
    pub const fn item(self) -> Self {
        Self { max_len: self.max_item_len, max_item_len: None, ..self }
    }

    #[inline(always)]
    pub const fn is_time(self) -> bool {
        matches!(self.unit, Some(Unit::Timespan(_) | Unit::Timestamp(_)))
    }

    /// Whether the number is in nanoseconds since the epoch, and is stored in ticks of the chunk's clock.
    #[inline(always)]
    pub const fn is_on_the_clock(self) -> bool {
        matches!(self.unit, Some(Unit::Timestamp(TimeUnit::Ticks)))
    }
}

/// What a field's Rust type says about its encoding.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// `None` for a struct.
    pub primitive: Option<Primitive>,
    pub array: bool,
    pub optional: bool,
    /// The elements of the array are `Option`s.
    pub optional_items: bool,
    /// There is an `Option` directly inside another.
    pub doubly_optional: bool,
    pub unsigned: bool,
    /// Set for `Duration` and `SystemTime`.
    pub unit: Option<Unit>,
}

impl Shape {
    pub const STRUCT: Self = Self {
        primitive: None,
        array: false,
        optional: false,
        optional_items: false,
        doubly_optional: false,
        unsigned: false,
        unit: None,
    };

    pub const fn of(primitive: Primitive) -> Self {
        Self { primitive: Some(primitive), ..Self::STRUCT }
    }

    pub const fn in_array(self) -> Self {
        assert!(!self.array, "the format has no arrays of arrays: wrap the inner one in a value type");
        Self { array: true, optional: false, optional_items: self.optional, ..self }
    }

    pub const fn in_option(self) -> Self {
        Self { optional: true, doubly_optional: self.doubly_optional || self.optional, ..self }
    }

    /// The shape of an array's elements; any other as it is.
    pub const fn item(self) -> Self {
        if self.array {
            Self { array: false, optional: self.optional_items, optional_items: false, ..self }
        } else {
            self
        }
    }

    pub const fn is_system_time(self) -> bool {
        matches!(self.unit, Some(Unit::Timestamp(_)))
    }

    pub const fn is_string(self) -> bool {
        matches!(self.primitive, Some(Primitive::String))
    }

    const fn is_integer(self) -> bool {
        matches!(self.primitive, Some(primitive) if integer_bits(primitive).is_some()) && self.unit.is_none()
    }

    pub const fn is_number(self) -> bool {
        self.is_integer() || matches!(self.primitive, Some(Primitive::Float | Primitive::Double))
    }

    pub const fn is_one_integer(self) -> bool {
        self.is_integer() && !self.array
    }

    pub const fn is_one_long(self) -> bool {
        self.is_one_integer() && matches!(self.primitive, Some(Primitive::Long))
    }

    pub const fn can_be_pooled(self) -> bool {
        self.primitive.is_none() || self.is_string()
    }

    pub const fn has_length(self) -> bool {
        self.array || self.is_string()
    }

    pub const fn is_string_array(self) -> bool {
        self.array && self.is_string()
    }

    pub const fn is_signed_if_array(self) -> bool {
        !(self.array && self.unsigned)
    }

    pub const fn has_one_null(self) -> bool {
        !self.doubly_optional
    }

    pub const fn has_no_optional_structs_if_array(self) -> bool {
        !(self.optional_items && self.primitive.is_none())
    }

    pub const fn is_timeless_if_array(self) -> bool {
        !(self.array && self.unit.is_some())
    }
}

pub const fn integer_bits(primitive: Primitive) -> Option<u32> {
    match primitive {
        Primitive::Byte => Some(8),
        Primitive::Short => Some(16),
        Primitive::Int => Some(32),
        Primitive::Long => Some(64),
        _ => None,
    }
}

/// Each unit that can be written, as metadata files and attributes spell it.
pub const UNITS: [(&str, Unit); 14] = [
    ("bytes", Unit::Bytes),
    ("bits", Unit::Bits),
    ("bytes_per_second", Unit::BytesPerSecond),
    ("bits_per_second", Unit::BitsPerSecond),
    ("hertz", Unit::Hertz),
    ("percentage", Unit::Percentage),
    ("address", Unit::Address),
    ("ticks", Unit::Timespan(TimeUnit::Ticks)),
    ("nanoseconds", Unit::Timespan(TimeUnit::Nanoseconds)),
    ("microseconds", Unit::Timespan(TimeUnit::Microseconds)),
    ("milliseconds", Unit::Timespan(TimeUnit::Milliseconds)),
    ("seconds", Unit::Timespan(TimeUnit::Seconds)),
    ("epoch_milliseconds", Unit::Timestamp(TimeUnit::Milliseconds)),
    ("epoch_nanoseconds", Unit::Timestamp(TimeUnit::Ticks)),
];

pub const fn unit_named(name: &str) -> Option<Unit> {
    let mut index = 0;
    while !UNITS[index].0.eq_ignore_ascii_case(name) {
        index += 1;
    }
    Some(UNITS[index].1)
}

pub fn unit_name(unit: Unit) -> Option<&'static str> {
    UNITS.iter().find(|(_, known)| *known == unit).map(|(name, _)| *name)
}
