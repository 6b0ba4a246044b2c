//! Simple types that are stored inline, as Datadog's profiler has them.
//!
//! The JDK prepares a reader for each type in the order of a hash table of their ids. Where a field holds a simple type
//! inline and that type's turn has not come yet, it takes it for a primitive, and fails. No choice of ids suits every
//! JDK, so a rewrite declares such a field as what the wrapper holds. The bytes are the same, and so is what readers show.

use jfrkit_decoder::{Field, Schema, Type};

fn inline_wrapper<'s>(schema: &'s Schema, field: &Field) -> Option<&'s Type> {
    schema.type_with_id(field.type_id).filter(|ty| ty.is_simple() && !ty.is_event() && !field.pooled)
}

/// Changes a copy of the schema's types so that none has a wrapper inline.
pub(super) fn unwrap_inline(schema: &Schema, types: &mut [Type]) {
    let mut unmarked = Vec::new();
    for field in types.iter_mut().flat_map(|ty| &mut ty.fields) {
        // The decoder has refused types that contain themselves.
        while let Some(wrapper) = inline_wrapper(schema, field) {
            let inner = &wrapper.fields()[0];
            if field.array && inner.array {
                // There are no arrays of arrays, so this one becomes a struct.
                unmarked.push(wrapper.index());
                break;
            }
            (field.type_id, field.pooled, field.array) = (inner.type_id, inner.pooled, field.array || inner.array);
            let own = Vec::from_iter(field.annotations.iter().map(|annotation| annotation.type_id));
            field.annotations.extend(inner.annotations.iter().filter(|it| !own.contains(&it.type_id)).cloned());
        }
    }
    unmarked.into_iter().for_each(|index| types[index].simple = false);
}

/// Whether any field holds a wrapper inline.
pub(super) fn any_inline(schema: &Schema) -> Option<&Type> {
    schema.types().iter().flat_map(Type::fields).find_map(|field| inline_wrapper(schema, field))
}

/// The wrapper that JDK 17 and later fail on, with these ids.
pub(super) fn met_too_early(schema: &Schema) -> Option<&Type> {
    any_inline(schema)?;
    let mut is_prepared = vec![false; schema.types().len()];
    for first in in_table_order(schema.types()) {
        let mut waiting = vec![first];
        while let Some(ty) = waiting.pop() {
            is_prepared[ty.index()] = true;
            for field in ty.fields().iter().filter(|field| !field.pooled) {
                let inner = schema.type_of(field);
                match (is_prepared[inner.index()], inline_wrapper(schema, field)) {
                    (true, _) => {}
                    (false, Some(wrapper)) => return Some(wrapper),
                    (false, None) => waiting.push(inner),
                }
            }
        }
    }
    None
}

/// The order of a table with Fibonacci hashing and linear probing, which grows fourfold once three quarters are full.
fn in_table_order(types: &[Type]) -> impl Iterator<Item = &Type> {
    const FIRST_SIZE: usize = 32;
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    fn insert<'t>(table: &mut [Option<&'t Type>], ty: &'t Type) {
        let home = (ty.id().wrapping_mul(GOLDEN_RATIO) >> (u64::BITS - table.len().ilog2())) as usize;
        if let Some(free) = (home..table.len()).chain(0..home).find(|&at| table[at].is_none()) {
            table[free] = Some(ty);
        }
    }
    let mut table = vec![None; FIRST_SIZE];
    for (count, ty) in (1..).zip(types) {
        insert(&mut table, ty);
        if count > table.len() * 3 / 4 {
            let larger = vec![None; table.len() * 4];
            std::mem::replace(&mut table, larger).into_iter().flatten().for_each(|ty| insert(&mut table, ty));
        }
    }
    table.into_iter().flatten()
}
