//! One field of a stored value, for a rewrite that may replace it whole.

use std::borrow::Cow;
use std::ops::Range;

use jfrkit_decoder::raw::{Cursor, Layouts, Slot, Stored, StoredString};
use jfrkit_decoder::{Chunk, Type, Value};

/// Fields are given by their positions in the type.
#[derive(Clone, Debug)]
pub(crate) struct Guard {
    pub(crate) field: usize,
    /// If it is the value of a pair, the fields that may hold its name.
    pub(crate) name_fields: Vec<usize>,
}

pub(crate) struct Guarded<'c> {
    pub(crate) chunk: &'c Chunk,
    pub(crate) ty: &'c Type,
    pub(crate) field: usize,
    pub(crate) name_fields: &'c [usize],
    pub(crate) slot: Slot,
    /// Its bytes in the chunk.
    pub(crate) at: Range<usize>,
    /// Where the type's first field is.
    value_start: usize,
}

impl<'c> Guarded<'c> {
    /// `cursor` is at the field.
    pub(crate) fn new(
        chunk: &'c Chunk,
        type_index: u32,
        guard: &'c Guard,
        value_start: usize,
        mut cursor: Cursor<'c>,
    ) -> Self {
        let (ty, start) = (&chunk.schema().types()[type_index as usize], cursor.position());
        let slot = chunk.layouts().types[ty.index()].slots[guard.field];
        chunk.layouts().skip_slot(slot, &mut cursor);
        Self {
            chunk,
            ty,
            field: guard.field,
            name_fields: &guard.name_fields,
            slot,
            at: start..cursor.position(),
            value_start,
        }
    }

    fn cursor(&self) -> Cursor<'c> {
        Cursor::new(self.chunk.bytes(), self.at.start)
    }

    /// Whether any text can be stored in its place.
    pub(crate) fn is_string(&self) -> bool {
        !self.slot.array && self.slot.stored == Stored::String
    }

    /// Whether it is a text, or an array of them.
    pub(crate) fn holds_texts(&self) -> bool {
        holds_text(self.chunk.layouts(), Slot { array: false, ..self.slot })
    }

    /// The text in this or another field of the same value.
    pub(crate) fn text_of(&self, field: usize) -> Option<Cow<'c, str>> {
        let layouts = self.chunk.layouts();
        let (slots, mut cursor) =
            (&layouts.types[self.ty.index()].slots, Cursor::new(self.chunk.bytes(), self.value_start));
        slots[..field].iter().for_each(|&slot| layouts.skip_slot(slot, &mut cursor));
        holds_text(layouts, slots[field]).then(|| read_text(self.chunk, slots[field].stored, &mut cursor))?
    }

    /// What it refers to.
    pub(crate) fn constant(&self) -> Option<Value<'c>> {
        let Slot { stored: Stored::Pooled(pool), array: false } = self.slot else { return None };
        Some(Value::constant(self.chunk, pool, self.cursor().varint()))
    }

    /// Its texts, or its number as a text. Empty if it holds nothing, and `None` for any other value.
    pub(crate) fn spelled(&self) -> Option<Vec<Cow<'c, str>>> {
        let mut cursor = self.cursor();
        if self.holds_texts() {
            let count = if self.slot.array { cursor.count() } else { 1 };
            return Some((0..count).filter_map(|_| read_text(self.chunk, self.slot.stored, &mut cursor)).collect());
        }
        let is_blank = self.chunk.bytes().get(self.at.clone())?.iter().all(|&byte| byte == 0);
        match self.slot {
            _ if is_blank => Some(Vec::new()),
            Slot { stored: Stored::Integer { bits: 16.., .. }, array: false } => {
                Some(vec![cursor.varint().to_string().into()])
            }
            _ => None,
        }
    }
}

/// Whether the field is a string, or a wrapper around one.
pub(crate) fn holds_text(layouts: &Layouts, slot: Slot) -> bool {
    let is_wrapper = |index: u32| layouts.schema.types()[index as usize].is_simple();
    !slot.array
        && match slot.stored {
            Stored::Pooled(index) => layouts.string_type == Some(index) || is_wrapper(index),
            Stored::Inline(index) => {
                is_wrapper(index)
                    && matches!(layouts.types[index as usize].slots[..], [only] if holds_text(layouts, only))
            }
            stored => stored == Stored::String,
        }
}

/// Reads what [`holds_text`].
fn read_text<'c>(chunk: &'c Chunk, stored: Stored, cursor: &mut Cursor<'c>) -> Option<Cow<'c, str>> {
    match stored {
        Stored::Pooled(pool) => Value::constant(chunk, pool, cursor.varint()).as_str(),
        Stored::Inline(wrapper) => read_text(chunk, chunk.layouts().types[wrapper as usize].slots[0].stored, cursor),
        _ => match cursor.string() {
            StoredString::Inline(text) => Some(text.to_str()),
            StoredString::Pooled(key) => Value::constant(chunk, chunk.layouts().string_type?, key).as_str(),
            StoredString::Null => None,
        },
    }
}
