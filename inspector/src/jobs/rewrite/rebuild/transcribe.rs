//! Copies a stored value, replacing its keys, ticks, type ids and secrets on the way.

use std::ops::Range;

use jfrkit_decoder::raw::Pools;
use jfrkit_decoder::{Chunk, Text};
use jfrkit_format_spec::wire::{self, varint};

use super::types::ChunkTypes;
use crate::jobs::rewrite::clock::Retime;
use crate::secrets::{Redactor, Tally};
use crate::walk::{Guarded, Number, Splice, Visit, write_blank};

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
        let mut copy = Copy { transcriber: self, keys, splice: Splice::new(chunk, offset, out) };
        let end = types.plans.walk(chunk, type_index, offset, &mut copy);
        copy.splice.end_at(end);
    }
}

struct Copy<'t, 'a> {
    transcriber: &'t mut Transcriber<'a>,
    keys: &'t [u64],
    splice: Splice<'t>,
}

impl Visit for Copy<'_, '_> {
    #[inline(always)]
    fn key(&mut self, at: Range<usize>, type_index: u32, key: u64) {
        let new = match self.transcriber.pools.get(type_index, key) {
            Some(constant) => self.keys[constant.index as usize],
            None => self.transcriber.changes.types.all[type_index as usize].null_key(),
        };
        if new != key {
            varint::write(self.splice.replace(at), new);
        }
    }

    fn text(&mut self, at: Range<usize>, text: Text<'_>, in_symbol: bool) {
        let Transcriber { changes: Changes { redactor: Some(redactor), .. }, redacted: tally, .. } = self.transcriber
        else {
            return;
        };
        if let Some(redacted) = redactor.redact_and_count(&text.to_str(), in_symbol, tally) {
            wire::write_string(self.splice.replace(at), Some(&redacted));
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
            varint::write(self.splice.replace(at), new as u64);
        }
    }

    fn replaces(&mut self, field: &Guarded<'_>) -> bool {
        let changes = self.transcriber.changes;
        let Some(replacement) = changes.redactor.and_then(|redactor| redactor.replacement(field)) else { return false };
        replacement.count_in(&mut self.transcriber.redacted);
        let null_key = |pool| changes.types.all[pool as usize].null_key();
        write_blank(self.splice.replace(field.at.clone()), changes.chunk, field.slot, &replacement.text, &null_key);
        true
    }
}
