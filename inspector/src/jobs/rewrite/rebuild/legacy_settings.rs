//! Restates the settings of format 0.9 as `jdk.ActiveSetting`. In a modern file, other readers know only those.

use jfrkit_decoder::raw::Assembler;
use jfrkit_decoder::{Field, Primitive, Schema, Type};
use jfrkit_format_spec::wire::{self, varint};

use super::types::ChunkTypes;
use crate::jvm::types::{ACTIVE_SETTING, LEGACY_SETTINGS, modern_name};
use crate::select::Part;

const SETTINGS: [&str; 4] = ["enabled", "stackTrace", "threshold", "period"];

/// The old type, if the schema needs the modern one.
pub(super) fn old_type(schema: &Schema) -> Option<&Type> {
    let has_times = |old: &&Type| old.fields().first().is_some_and(|first| first.name() == "startTime");
    let can_be_restated =
        schema.type_named(ACTIVE_SETTING).is_none() && schema.type_named(Primitive::String.name()).is_some();
    schema.type_named(LEGACY_SETTINGS).filter(has_times).filter(|_| can_be_restated)
}

/// The modern type, with the labels of the old. `types` are the schema's, as they are written.
pub(super) fn declare(id: u64, old: &Type, types: &[Type]) -> Type {
    let string = types.iter().find(|ty| ty.name() == Primitive::String.name()).map_or(0, Type::id);
    let mut modern = types[old.index()].clone();
    let long = modern.fields[0].type_id;
    (modern.id, modern.name) = (id, ACTIVE_SETTING.into());
    modern.fields.truncate(1);
    modern.fields.extend([Field::new("id", long), Field::new("name", string), Field::new("value", string)]);
    modern
}

/// Adds an event of the type `id` for each setting, at `ticks`, and gives their number.
pub(super) fn restate(part: &Part<'_>, types: &ChunkTypes, id: u64, ticks: i64, assembler: &mut Assembler) -> u64 {
    let (mut count, mut record) = (0, Vec::new());
    for (ty, name) in part.chunk().schema().event_types().flat_map(|ty| SETTINGS.map(|name| (ty, name))) {
        for value in part.settings().values(&modern_name(ty), name) {
            record.clear();
            [id, ticks as u64, types.all[ty.index()].id]
                .into_iter()
                .for_each(|number| varint::write(&mut record, number));
            wire::write_string(&mut record, Some(name));
            wire::write_string(
                &mut record,
                Some(if (name, value) == ("period", "0 ms") { "everyChunk" } else { value }),
            );
            assembler.add_record(&record);
            count += 1;
        }
    }
    count
}
