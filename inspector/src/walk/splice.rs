//! Copies a stored value with some of its parts replaced.

use std::ops::Range;

use jfrkit_decoder::Chunk;
use jfrkit_decoder::raw::{Slot, Stored};
use jfrkit_format_spec::wire::{self, varint};

/// Bytes are copied only when a change or the end is reached, so an unchanged value is one `memcpy`.
pub(crate) struct Splice<'a> {
    source: &'a [u8],
    copied: usize,
    out: &'a mut Vec<u8>,
}

impl<'a> Splice<'a> {
    /// Of the value at `offset`.
    #[inline]
    pub(crate) fn new(chunk: &'a Chunk, offset: usize, out: &'a mut Vec<u8>) -> Self {
        Self { source: chunk.bytes(), copied: offset, out }
    }

    /// Passes over `range`, and gives the place for what replaces it.
    #[inline]
    pub(crate) fn replace(&mut self, range: Range<usize>) -> &mut Vec<u8> {
        self.out.extend_from_slice(self.source.get(self.copied..range.start).unwrap_or_default());
        self.copied = range.end;
        self.out
    }

    #[inline]
    pub(crate) fn end_at(mut self, end: usize) {
        self.replace(end..end);
    }
}

/// Appends `text` for a string, and zero, null or nothing for any other value. `null_key` gives a key that the pool of
/// a type does not define.
pub(crate) fn write_blank(out: &mut Vec<u8>, chunk: &Chunk, slot: Slot, text: &str, null_key: &dyn Fn(u32) -> u64) {
    match slot.stored {
        _ if slot.array => varint::write(out, 0),
        Stored::String => wire::write_string(out, Some(text)),
        Stored::Pooled(pool) => varint::write(out, null_key(pool)),
        Stored::Inline(inner) => {
            let slots = &chunk.layouts().types[inner as usize].slots;
            slots.iter().for_each(|&slot| write_blank(out, chunk, slot, text, null_key));
        }
        Stored::Float => out.extend(0_f32.to_be_bytes()),
        Stored::Double => out.extend(0_f64.to_be_bytes()),
        Stored::Boolean | Stored::Char | Stored::Integer { .. } => out.push(0),
    }
}
