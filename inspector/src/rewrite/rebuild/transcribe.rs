//! Copies a stored value, replacing its keys, ticks, type ids and secrets on the way.

use std::ops::Range;

use jfrkit_decoder::raw::{Pools, Slot, Stored};
use jfrkit_decoder::{Chunk, Text};
use jfrkit_format_spec::wire::{self, varint};

use super::types::ChunkTypes;
use crate::rewrite::clock::Retime;
use crate::rewrite::guarded::Guarded;
use crate::rewrite::redact::{Redactor, Tally};
use crate::rewrite::walk::{Number, Visit};

/// What differs between a chunk and its copy, keys aside.
#[derive(Clone, Copy)]
pub(super) struct Changes<'a> {
    pub(super) chunk: &'a Chunk,
    pub(super) types: &'a ChunkTypes,
    pub(super) retime: Option<Retime>,
    pub(super) redactor: Option<&'a Redactor>,
}

pub(super) struct Transcriber<'a> {
    changes: Changes<'a>,
    pools: &'a Pools,
    pub(super) redacted: Tally,
}

impl<'a> Transcriber<'a> {
    pub(super) fn new(changes: Changes<'a>) -> Self {
        Self { changes, pools: changes.chunk.pools(), redacted: Tally::default() }
    }

    /// Appends the value at `offset`. `keys` has the new key of each constant that it refers to, by index.
    pub(super) fn append(&mut self, out: &mut Vec<u8>, keys: &[u64], type_index: u32, offset: usize) {
        let Changes { chunk, types, .. } = self.changes;
        let mut copy = Copy { transcriber: self, source: chunk.bytes(), copied: offset, keys, out };
        let end = types.plans.walk(chunk, type_index, offset, &mut copy);
        copy.replace(end..end);
    }
}

/// Bytes are copied only when a change or the end is reached, so an unchanged value is one `memcpy`.
struct Copy<'t, 'a> {
    transcriber: &'t mut Transcriber<'a>,
    source: &'a [u8],
    copied: usize,
    keys: &'t [u64],
    out: &'t mut Vec<u8>,
}

impl Copy<'_, '_> {
    /// Passes over `range`, and gives the place for what replaces it.
    #[inline]
    fn replace(&mut self, range: Range<usize>) -> &mut Vec<u8> {
        self.out.extend_from_slice(self.source.get(self.copied..range.start).unwrap_or_default());
        self.copied = range.end;
        self.out
    }
}

impl Visit for Copy<'_, '_> {
    #[inline]
    fn key(&mut self, at: Range<usize>, type_index: u32, key: u64) {
        let new = match self.transcriber.pools.get(type_index, key) {
            Some(constant) => self.keys[constant.index as usize],
            None => self.transcriber.changes.types.all[type_index as usize].null_key(),
        };
        if new != key {
            varint::write(self.replace(at), new);
        }
    }

    fn text(&mut self, at: Range<usize>, text: Text<'_>, in_symbol: bool) {
        let Transcriber { changes: Changes { redactor: Some(redactor), .. }, redacted: tally, .. } = self.transcriber
        else {
            return;
        };
        if let Some(redacted) = redactor.redact(&text.to_str(), in_symbol, &mut |name| tally.count(name, 1)) {
            tally.strings += 1;
            wire::write_string(self.replace(at), Some(&redacted));
        }
    }

    #[inline]
    fn number(&mut self, at: Range<usize>, kind: Number, value: i64) {
        let Changes { chunk, types, retime, .. } = &self.transcriber.changes;
        let new = match (kind, retime) {
            (Number::TypeId, _) => {
                chunk.schema().type_with_id(value as u64).map_or(value, |ty| types.all[ty.index()].id as i64)
            }
            (Number::Timestamp, Some(retime)) => retime.timestamp(value),
            (Number::Timespan, Some(retime)) => retime.timespan(value),
            (_, None) => value,
        };
        if new != value {
            varint::write(self.replace(at), new as u64);
        }
    }

    fn replaces(&mut self, field: &Guarded<'_>) -> bool {
        let changes = self.transcriber.changes;
        let Some(replacement) = changes.redactor.and_then(|redactor| redactor.replacement(field)) else { return false };
        if let Some(label) = replacement.label {
            self.transcriber.redacted.strings += 1;
            self.transcriber.redacted.count(&label, 1);
        }
        write_blank(self.replace(field.at.clone()), changes, field.slot, &replacement.text);
        true
    }
}

/// Appends `text` for a string, and zero, null or nothing for any other value.
fn write_blank(out: &mut Vec<u8>, changes: Changes<'_>, slot: Slot, text: &str) {
    match slot.stored {
        _ if slot.array => varint::write(out, 0),
        Stored::String => wire::write_string(out, Some(text)),
        Stored::Pooled(pool) => varint::write(out, changes.types.all[pool as usize].null_key()),
        Stored::Inline(inner) => {
            let slots = &changes.chunk.layouts().types[inner as usize].slots;
            slots.iter().for_each(|&slot| write_blank(out, changes, slot, text));
        }
        Stored::Float => out.extend(0_f32.to_be_bytes()),
        Stored::Double => out.extend(0_f64.to_be_bytes()),
        Stored::Boolean | Stored::Char | Stored::Integer { .. } => out.push(0),
    }
}
