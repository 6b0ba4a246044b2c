//! What the JDK and Mission Control carry from one chunk to the next, and so can get wrong.

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::{Chunk, Type};
use jfrkit_format_spec::wire::Header;

use super::Findings;
use crate::jobs::rewrite::type_shapes::type_shapes;
use crate::jvm::clock;
use crate::jvm::types::{is_built_in, modern_name};
use crate::text::spell;

const REMEDY: &str = "`jfrkit merge` mends this";

#[derive(Default)]
pub(super) struct Neighbours {
    first: Option<Header>,
    previous: Option<Chunk>,
    starts: HashSet<i64>,
    /// The first shape of each type id.
    shapes: HashMap<u64, u64>,
}

impl Neighbours {
    pub(super) fn remember(&mut self, chunk: Chunk) {
        self.previous = Some(chunk);
    }

    pub(super) fn check(&mut self, found: &mut Findings<'_>) {
        let (chunk, header) = (found.chunk, found.chunk.header());
        if !self.starts.insert(header.start_nanos) {
            found
                .fault(32, format!("an earlier chunk has the same start, so Mission Control drops this one; {REMEDY}"));
        }
        let drift = clock::drift(self.first.get_or_insert(*header), header);
        if drift > 1_000_000_000 {
            let off = spell::duration(drift.into());
            found.fault(48, format!("JDK 25 uses the first chunk's clock, and so is {off} off in this one; {REMEDY}"));
        }
        // A chunk of format 0.9 has no ids or keys that the JDK would see.
        if chunk.version().0 == 0 {
            return;
        }
        let shapes = chunk.schema().types().iter().zip(type_shapes(chunk.schema()));
        let changed =
            shapes.filter(|(ty, shape)| *self.shapes.entry(ty.id()).or_insert(*shape) != *shape && !ty.is_event());
        let changed = changed.map(|(ty, _)| ty.id()).min();
        let (Some(previous), offset) = (&self.previous, header.metadata_offset as usize) else { return };
        for (event, field) in pooled_structs(chunk).filter(|(event, _)| previous.schema().type_named(event).is_some()) {
            let harm = "so Mission Control makes a type of its own of that event in each chunk; store it inline";
            found.note(offset, format!("{event}.{field} is a pooled struct of the program's own, {harm}"));
        }
        if let Some(id) = changed {
            let message =
                format!("the type id {id} meant another type in an earlier chunk, so the JDK fails or misreads");
            found.fault(offset, format!("{message}; {REMEDY}"));
        } else if previous.metadata_record().0 == chunk.metadata_record().0 && !declares_all(previous, chunk) {
            found.fault(
                offset,
                format!("the types change but the metadata id does not, so the JDK keeps the old; {REMEDY}"),
            );
        } else if !clock::follows(previous.header(), header)
            && let Some(offset) = redefined_key(previous, chunk)
        {
            let message = "keys of the chunk before have new meanings here, and the JDK keeps the old ones";
            found.fault(offset, format!("{message}; {REMEDY}"));
        }
    }
}

/// The program's event types and their fields that refer to a pooled struct of its own.
fn pooled_structs(chunk: &Chunk) -> impl Iterator<Item = (&str, &str)> {
    let is_own = |ty: &Type| !is_built_in(&modern_name(ty)) && !ty.name().starts_with("java.");
    chunk.schema().event_types().filter(move |ty| is_own(ty)).flat_map(move |ty| {
        let is_a_struct = move |of: &Type| is_own(of) && !of.is_simple() && !of.fields().is_empty();
        let pooled =
            ty.fields().iter().filter(move |field| field.is_pooled() && is_a_struct(chunk.schema().type_of(field)));
        pooled.map(|field| (ty.name(), field.name()))
    })
}

/// Whether the metadata of `previous` would do for the events of `chunk`.
fn declares_all(previous: &Chunk, chunk: &Chunk) -> bool {
    let used: HashSet<_> = chunk.records().filter_map(|record| chunk.layouts().event_type(record.type_id)).collect();
    used.into_iter().map(|index| &chunk.schema().types()[index as usize]).all(|ty| {
        let stored = |field: &jfrkit_decoder::Field| (field.type_id, field.is_pooled(), field.is_array());
        let earlier = previous.schema().type_with_id(ty.id());
        earlier.is_some_and(|earlier| earlier.fields().iter().map(stored).eq(ty.fields().iter().map(stored)))
    })
}

/// The offset of a symbol or other text whose key `previous` has for another text, or of such a stack trace.
fn redefined_key(previous: &Chunk, chunk: &Chunk) -> Option<usize> {
    let comparable = |chunk: &Chunk, type_index: u32| {
        let ty = &chunk.schema().types()[type_index as usize];
        (ty.is_simple() || ty.fields().iter().any(|field| field.is_array())).then_some(ty.id())
    };
    let constants = previous.pools().in_stored_order(previous);
    let earlier: HashMap<_, _> =
        constants.filter_map(|(ty, key, _, value)| Some(((comparable(previous, ty)?, key), value))).collect();
    chunk.pools().in_stored_order(chunk).find_map(|(ty, key, constant, value)| {
        // Each flush stores a copy of the header under one key.
        let is_header = value.get(1..5) == Some(&jfrkit_format_spec::wire::MAGIC);
        earlier.get(&(comparable(chunk, ty)?, key)).filter(|&&old| old != value && !is_header).map(|_| constant.offset)
    })
}
