//! async-profiler states its settings only in its first chunk, and its samples cannot be weighed without them. So a piece
//! that starts with a later chunk gets them as events at that chunk's end, and joining the pieces takes those off again.

use jfrkit_decoder::raw::Stored;
use jfrkit_format_spec::wire::{self, varint};

use crate::jvm::run::Writer;
use crate::jvm::types::ACTIVE_SETTING;
use crate::select::Part;
use crate::walk::write_blank;

/// The records to append, if the chunk is the first of a piece.
pub(super) fn lacking(part: &Part<'_>) -> Vec<u8> {
    let states_none = part.chunk().schema().type_named(ACTIVE_SETTING).is_some_and(|ty| part.count(ty) == 0);
    states_none.then(|| restate(part)).flatten().unwrap_or_default()
}

/// The length of the records that were appended, if the chunk now follows its run's earlier ones again.
pub(super) fn surplus(part: &Part<'_>) -> usize {
    restate(part).filter(|records| part.chunk().bytes().ends_with(records)).map_or(0, |records| records.len())
}

fn restate(part: &Part<'_>) -> Option<Vec<u8>> {
    let chunk = part.chunk();
    let is_later = part.run().writer == Writer::AsyncProfiler && part.run().is_continued;
    let ty = chunk.schema().type_named(ACTIVE_SETTING).filter(|_| is_later)?;
    let (mut records, mut record) = (Vec::new(), Vec::new());
    for (about, name, value) in part.settings().all() {
        let Some(about) = chunk.schema().type_named(about) else { continue };
        record.clear();
        varint::write(&mut record, ty.id());
        for (field, &slot) in ty.fields().iter().zip(&chunk.layouts().types[ty.index()].slots) {
            match (field.name(), slot.stored) {
                ("startTime", Stored::Integer { bits: 64, .. }) => {
                    varint::write(&mut record, chunk.header().start_ticks as u64)
                }
                ("id", Stored::Integer { bits: 32.., .. }) => varint::write(&mut record, about.id()),
                (field, _) => write_blank(&mut record, chunk, slot, if field == "name" { name } else { value }, &|_| 0),
            }
        }
        wire::write_record(&mut records, &record);
    }
    Some(records)
}
