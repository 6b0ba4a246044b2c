//! The least and greatest encoded size of an event, in arithmetic that the compiler can do.

use super::declare::needs;
use super::encode::CUT_MARK;
use super::info::{Layout, Shape};
use super::null::NullForm;
use crate::wire::varint;
use crate::{Companion, Field, Primitive, Schema, Type};

/// The writer keeps type ids within two bytes.
pub const MAX_TYPE_ID: u64 = (1 << 14) - 1;
/// What a four-byte size header can say.
pub const MAX_RECORD_SIZE: usize = (1 << 28) - 1;
/// The annotations in which recordings keep a field's `max_len` and `max_item_len`.
pub const MAX_LENGTH_ANNOTATIONS: [&str; 2] = ["jfrkit.MaxLength", "jfrkit.MaxItemLength"];

/// What a one-byte size header can say.
const MAX_SMALL_SIZE: usize = 127;
const UNBOUNDED: usize = usize::MAX;

/// The range of sizes of some fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub min: usize,
    pub max: usize,
    /// Whether encoding needs the chunk's pools or its clock.
    pub uses_pools: bool,
}

impl Extent {
    pub const EMPTY: Self = Self::new(0, 0);
    pub const KEY: Self = Self { uses_pools: true, ..Self::new(1, varint::MAX_LEN) };

    pub(super) const fn new(min: usize, max: usize) -> Self {
        Self { min, max, uses_pools: false }
    }

    pub const fn of(primitive: Primitive) -> Self {
        match primitive {
            Primitive::Boolean | Primitive::Byte => Self::new(1, 1),
            Primitive::Char | Primitive::Short => Self::new(1, 3),
            Primitive::Int => Self::new(1, 5),
            Primitive::Long => Self::new(1, varint::MAX_LEN),
            Primitive::Float => Self::new(4, 4),
            Primitive::Double => Self::new(8, 8),
            Primitive::String => Self::new(1, UNBOUNDED),
        }
    }

    pub const fn then(self, next: Self) -> Self {
        let uses_pools = self.uses_pools || next.uses_pools;
        Self { min: self.min.saturating_add(next.min), max: self.max.saturating_add(next.max), uses_pools }
    }

    /// From the extent of one value, or of its key, to that of a field with its limits and an array's companions.
    pub const fn as_field(mut self, shape: Shape, layout: Layout) -> Self {
        if shape.item().optional {
            match NullForm::of(shape.item(), layout) {
                NullForm::Key | NullForm::Boxed => self = Self::KEY,
                NullForm::NotAvailable if layout.is_time() => self = Self::of(Primitive::Long),
                _ => {}
            }
        }
        self.uses_pools |= layout.is_on_the_clock();
        let flags =
            needs(shape, layout, Companion::Truncated) as usize + needs(shape, layout, Companion::Absent) as usize;
        self.within_limits(shape, layout).then(Self::new(flags, flags))
    }

    const fn within_limits(mut self, shape: Shape, layout: Layout) -> Self {
        let string_limit = if shape.array { layout.max_item_len } else { layout.max_len };
        if let (true, Some(len)) = (shape.is_string() && !layout.pooled, string_limit) {
            self.max = string_size(if len < CUT_MARK.len() { CUT_MARK.len() } else { len });
        }
        if shape.array {
            self.min = 1;
            self.max = match layout.max_len {
                Some(len) => len.saturating_mul(self.max).saturating_add(varint::len(len as u64)),
                None => UNBOUNDED,
            };
        }
        self
    }

    /// The type id and the standard fields, which come before an event's own.
    pub const fn of_prefix(omitted: super::info::Omitted) -> Self {
        let numbers = 4 - omitted.duration as usize - omitted.thread as usize - omitted.stack_trace as usize;
        Self::new(1 + numbers, varint::len(MAX_TYPE_ID) + numbers * varint::MAX_LEN)
    }

    fn of_declared(schema: &Schema, ty: &Type) -> Self {
        let field = |field: &Field| {
            let target = schema.type_of(field);
            let [max_len, max_item_len] =
                MAX_LENGTH_ANNOTATIONS.map(|name| field.annotation(name)?.value("value")?.parse().ok());
            let item = if field.is_pooled() { Self::KEY } else { Self::of_declared(schema, target) };
            let shape = Shape { primitive: target.primitive(), array: field.is_array(), ..Shape::STRUCT };
            item.within_limits(shape, Layout { pooled: field.is_pooled(), max_len, max_item_len, ..Layout::INLINE })
        };
        ty.primitive().map_or_else(|| ty.fields().iter().map(field).fold(Self::EMPTY, Self::then), Self::of)
    }
}

/// The size of a string of this many bytes.
#[inline]
pub(super) const fn string_size(len: usize) -> usize {
    if len == 0 { 1 } else { len.saturating_add(1 + varint::len(len as u64)) }
}

/// How an event type's records state their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SizeHeader {
    /// Every event fits 127 bytes, so the header is one byte and no size is tested.
    OneByte,
    /// No event fits 127 bytes, so the header is always four bytes.
    FourBytes,
    /// It depends on the values, so the header is chosen as each event is written.
    RunTime,
}

/// The least and greatest size of an event type's records, their size header included. See [`Event`](crate::Event).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SizeBounds {
    /// All but the size header.
    body: Extent,
}

impl SizeBounds {
    #[doc(hidden)]
    pub const fn of_event(omitted: super::info::Omitted, fields: Extent) -> Self {
        Self { body: Extent { uses_pools: false, ..Extent::of_prefix(omitted).then(fields) } }
    }

    /// The bounds that a chunk's type would have in our writer. The type must not contain itself inline.
    #[doc(hidden)]
    pub fn of_declared(schema: &Schema, ty: &Type) -> Self {
        let type_id = Extent::new(1, varint::len(MAX_TYPE_ID));
        Self { body: Extent { uses_pools: false, ..type_id.then(Extent::of_declared(schema, ty)) } }
    }

    /// The size of the smallest record.
    pub const fn min(&self) -> usize {
        Self::with_header(self.body.min)
    }

    /// The size of the largest record; `None` if a string or array has no maximum length.
    pub const fn max(&self) -> Option<usize> {
        match Self::with_header(self.body.max) {
            UNBOUNDED => None,
            size => Some(size),
        }
    }

    /// The size header that these bounds allow.
    pub const fn header(&self) -> SizeHeader {
        if self.body.max < MAX_SMALL_SIZE {
            SizeHeader::OneByte
        } else if self.body.min >= MAX_SMALL_SIZE {
            SizeHeader::FourBytes
        } else {
            SizeHeader::RunTime
        }
    }

    const fn with_header(body: usize) -> usize {
        body.saturating_add(if body < MAX_SMALL_SIZE { 1 } else { 4 })
    }
}
