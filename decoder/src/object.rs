//! Values that hold other values.

use std::fmt;
use std::iter::FusedIterator;

use jfrkit_format_spec::{Companion, Field, Type};

use crate::chunk::Chunk;
use crate::cursor::Cursor;
use crate::layout::{Layout, Slot, Stored};
use crate::path;
use crate::pools::Constant;
use crate::value::{self, Value};

const NOT_A_CONSTANT: u32 = u32::MAX;

/// A value with fields, such as a thread, a class or a stack frame: a view of its bytes.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    chunk: &'a Chunk,
    offset: usize,
    type_index: u32,
    constant: u32,
}

impl<'a> Object<'a> {
    #[inline]
    pub(crate) fn inline(chunk: &'a Chunk, type_index: u32, offset: usize) -> Self {
        Self { chunk, offset, type_index, constant: NOT_A_CONSTANT }
    }

    #[inline]
    pub(crate) fn constant(chunk: &'a Chunk, type_index: u32, constant: Constant) -> Self {
        Self { chunk, offset: constant.offset, type_index, constant: constant.index }
    }

    /// The value's type.
    #[inline]
    pub fn ty(&self) -> &'a Type {
        &self.chunk.schema().types()[self.type_index as usize]
    }

    /// For a value from a constant pool, a small number that is its alone within the chunk. Events that share a
    /// thread or a stack trace give the same number, so it can index a cache or a table of counts.
    #[inline]
    pub fn constant_index(&self) -> Option<usize> {
        (self.constant != NOT_A_CONSTANT).then_some(self.constant as usize)
    }

    /// The value of a field, or of a path of fields such as `method.type.name`.
    ///
    /// It is `None` if there is no such field, and [`Value::Null`] if a reference on the way is null.
    pub fn get(&self, path: &str) -> Option<Value<'a>> {
        let (mut ty, mut rest, mut value) = (self.ty(), path, Value::Object(*self));
        loop {
            let (index, next) = path::first_field(self.chunk.schema(), ty, rest)?;
            value = value.as_object().and_then(|object| object.field_at(index)).unwrap_or(Value::Null);
            let Some(next) = next else { return Some(value) };
            (ty, rest) = next;
        }
    }

    /// The value of the field at this position in [`Type::fields`].
    #[inline]
    pub(crate) fn field_at(&self, index: usize) -> Option<Value<'a>> {
        let slot = self.layout().slots.get(index)?;
        Some(value::read(self.chunk, slot, &mut self.cursor_at(index), false, 0))
    }

    /// Each field with its value, in declared order.
    #[inline]
    pub fn fields(&self) -> Fields<'a> {
        self.fields_from(0, self.cursor())
    }

    /// The fields from the one with this index, which is at `cursor`.
    #[inline]
    pub(crate) fn fields_from(&self, index: usize, cursor: Cursor<'a>) -> Fields<'a> {
        Fields {
            chunk: self.chunk,
            cursor,
            fields: self.ty().fields()[index..].iter().zip(&self.layout().slots[index..]),
        }
    }
}

/// For jfrkit's own crates.
#[doc(hidden)]
impl<'a> Object<'a> {
    #[inline]
    pub fn chunk(&self) -> &'a Chunk {
        self.chunk
    }

    #[inline]
    pub fn type_index(&self) -> usize {
        self.type_index as usize
    }

    #[inline]
    pub fn layout(&self) -> &'a Layout {
        &self.chunk.layouts().types[self.type_index as usize]
    }

    /// Calls `visit` with the index and the value of each field. For hot loops: a closure that is marked
    /// `#[inline(always)]` is compiled into each case of the decoding.
    #[inline(always)]
    pub fn try_for_each_field<E>(&self, mut visit: impl FnMut(usize, Value<'a>) -> Result<(), E>) -> Result<(), E> {
        let (slots, mut cursor) = (&self.layout().slots[..], self.cursor());
        for (index, slot) in slots.iter().enumerate() {
            let advance = index + 1 < slots.len();
            value::read_into(
                self.chunk,
                slot,
                &mut cursor,
                advance,
                0,
                #[inline(always)]
                |value| visit(index, value),
            )?;
        }
        Ok(())
    }

    /// The value of the field at `cursor`, and a cursor at the next.
    #[inline(never)]
    pub fn read_slot(&self, slot: &Slot, mut cursor: Cursor<'a>) -> (Value<'a>, Cursor<'a>) {
        (value::read(self.chunk, slot, &mut cursor, true, 0), cursor)
    }

    /// A cursor at the first field.
    #[inline]
    pub fn cursor(&self) -> Cursor<'a> {
        Cursor::new(self.chunk.bytes(), self.offset)
    }

    /// A cursor at the field with this index.
    #[inline]
    pub fn cursor_at(&self, index: usize) -> Cursor<'a> {
        let mut cursor = self.cursor();
        for &slot in self.layout().slots.iter().take(index) {
            self.chunk.layouts().skip_slot(slot, &mut cursor);
        }
        cursor
    }
}

// Shallow, since references can form a cycle.
impl fmt::Debug for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(self.ty().name()).field("offset", &self.offset).finish_non_exhaustive()
    }
}

/// The fields of an event or object, each with its value.
#[derive(Clone)]
pub struct Fields<'a> {
    chunk: &'a Chunk,
    cursor: Cursor<'a>,
    fields: std::iter::Zip<std::slice::Iter<'a, Field>, std::slice::Iter<'a, Slot>>,
}

impl<'a> Fields<'a> {
    /// The next field, if it is a companion.
    #[inline]
    pub(crate) fn next_companion(&mut self) -> Option<(Companion, Value<'a>)> {
        let companion = self.fields.clone().next()?.0.companion()?;
        Some((companion, self.next()?.1))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a Field, Value<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (field, slot) = self.fields.next()?;
        Some((field, value::read(self.chunk, slot, &mut self.cursor, self.fields.len() > 0, 0)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.fields.size_hint()
    }
}

impl ExactSizeIterator for Fields<'_> {}
impl FusedIterator for Fields<'_> {}

/// An array, such as the frames of a stack trace: a view of its bytes.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    chunk: &'a Chunk,
    element: Stored,
    /// The offset of the count.
    offset: usize,
}

impl<'a> Array<'a> {
    #[inline]
    pub(crate) fn new(chunk: &'a Chunk, element: Stored, offset: usize) -> Self {
        Self { chunk, element, offset }
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        self.iter().len()
    }

    /// Whether there are no elements.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements, in order.
    #[inline]
    pub fn iter(&self) -> Elements<'a> {
        let (element, left, cursor) = self.stored();
        Elements { chunk: self.chunk, slot: Slot { stored: element, array: false }, cursor, left }
    }

    /// How the elements are stored, their number, and a cursor at the first.
    #[doc(hidden)]
    #[inline]
    pub fn stored(&self) -> (Stored, usize, Cursor<'a>) {
        let mut cursor = Cursor::new(self.chunk.bytes(), self.offset);
        (self.element, cursor.count(), cursor)
    }
}

impl<'a> IntoIterator for Array<'a> {
    type Item = Value<'a>;
    type IntoIter = Elements<'a>;

    #[inline]
    fn into_iter(self) -> Elements<'a> {
        self.iter()
    }
}

impl fmt::Debug for Array<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array").field("len", &self.len()).finish_non_exhaustive()
    }
}

/// The elements of an [`Array`].
#[derive(Clone)]
pub struct Elements<'a> {
    chunk: &'a Chunk,
    slot: Slot,
    cursor: Cursor<'a>,
    left: usize,
}

impl<'a> Iterator for Elements<'a> {
    type Item = Value<'a>;

    #[inline]
    fn next(&mut self) -> Option<Value<'a>> {
        self.left = self.left.checked_sub(1)?;
        Some(value::read(self.chunk, &self.slot, &mut self.cursor, self.left > 0, 0))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Elements<'_> {}
impl FusedIterator for Elements<'_> {}
