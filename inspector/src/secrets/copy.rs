//! A copy of a chunk without its secrets, and with the same types, keys and order of events.

use std::ops::Range;

use jfrkit_decoder::raw::{Assembler, Constant};
use jfrkit_decoder::{Chunk, Error, Text, Type};
use jfrkit_format_spec::wire::{self, varint};

use super::{Redactor, Tally};
use crate::walk::{Guarded, Plans, Splice, Visit, write_blank};

/// The constants that the copy refers to. Any other could hold a secret that only a replaced field used.
struct Used {
    /// By constant index.
    is_listed: Vec<bool>,
    /// Each with its type's index and its key.
    unwritten: Vec<(u32, u64, Constant)>,
}

struct Copier<'a> {
    chunk: &'a Chunk,
    redactor: &'a Redactor,
    plans: Plans,
}

impl Copier<'_> {
    fn append(&self, out: &mut Vec<u8>, type_index: u32, offset: usize, used: &mut Used, tally: &mut Tally) {
        let mut value = ValueCopy { copier: self, splice: Splice::new(self.chunk, offset, out), used, tally };
        let end = self.plans.walk(self.chunk, type_index, offset, &mut value);
        value.splice.end_at(end);
    }
}

struct ValueCopy<'a> {
    copier: &'a Copier<'a>,
    splice: Splice<'a>,
    used: &'a mut Used,
    tally: &'a mut Tally,
}

impl Visit for ValueCopy<'_> {
    fn key(&mut self, _: Range<usize>, type_index: u32, key: u64) {
        if let Some(constant) = self.copier.chunk.pools().get(type_index, key)
            && !std::mem::replace(&mut self.used.is_listed[constant.index as usize], true)
        {
            self.used.unwritten.push((type_index, key, constant));
        }
    }

    fn text(&mut self, at: Range<usize>, text: Text<'_>, in_symbol: bool) {
        if let Some(redacted) = self.copier.redactor.redact_and_count(&text.to_str(), in_symbol, self.tally) {
            wire::write_string(self.splice.replace(at), Some(&redacted));
        }
    }

    fn replaces(&mut self, field: &Guarded<'_>) -> bool {
        let Copier { chunk, redactor, .. } = self.copier;
        let Some(replacement) = redactor.replacement(field) else { return false };
        replacement.count_in(self.tally);
        let null_key = |pool| (0..).find(|&key| chunk.pools().get(pool, key).is_none()).unwrap_or(0);
        write_blank(self.splice.replace(field.at.clone()), chunk, field.slot, &replacement.text, &null_key);
        true
    }
}

impl Redactor {
    /// The tally is that of the types that are `shown`. `lose` gets the damage, which the copy lacks.
    pub(super) fn copy(&self, chunk: &Chunk, shown: impl Fn(&Type) -> bool, lose: impl Fn(Error)) -> (Chunk, Tally) {
        let (copier, types) =
            (Copier { chunk, redactor: self, plans: self.plans(chunk.layouts()) }, chunk.schema().types());
        let (mut assembler, mut bytes) = (Assembler::new(*chunk.header()), Vec::new());
        assembler.mark_run(chunk.run_mark());
        let is_shown = Vec::from_iter(types.iter().map(|ty| ty.is_event() && shown(ty)));
        // For the events that are not shown, and for those that are.
        let mut sides = [(); 2].map(|()| {
            (Used { is_listed: vec![false; chunk.pools().count()], unwritten: Vec::new() }, Tally::default())
        });
        for event in chunk.events().filter_map(|event| event.map_err(&lose).ok()) {
            let (used, tally) = &mut sides[usize::from(is_shown[event.ty().index()])];
            bytes.clear();
            varint::write(&mut bytes, event.ty().id());
            copier.append(&mut bytes, event.ty().index() as u32, event.object().cursor().position(), used, tally);
            assembler.add_record(&bytes);
        }
        let mut is_written = vec![false; chunk.pools().count()];
        for (used, tally) in sides.iter_mut().rev() {
            while let Some((type_index, key, constant)) = used.unwritten.pop() {
                if !std::mem::replace(&mut is_written[constant.index as usize], true) {
                    bytes.clear();
                    copier.append(&mut bytes, type_index, constant.offset, used, tally);
                    assembler.add_constant(types[type_index as usize].id(), key, &bytes);
                }
            }
        }
        let ([_, (_, mut tally)], (metadata_id, metadata)) = (sides, chunk.metadata_record());
        tally.redact_names(self);
        (chunk.with_contents(assembler.finish(metadata_id, metadata)), tally)
    }
}
