use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use jfrkit_decoder::{Field, Schema};

/// A JVM's types lead to one another in at most eight steps.
const DEPTH: usize = 16;

/// For each type, a hash of its name and fields and of those of the types that they lead to.
///
/// The JDK keeps the first declaration that it sees of a constant's type id, for the whole file. So the `Thread` of
/// JDK 11 and that of JDK 25, which has one more field, must not share an id.
pub(super) fn type_shapes(schema: &Schema) -> Vec<u64> {
    let (hasher, types) = (FixedState::default(), schema.types());
    let stored =
        |field: &Field| hasher.hash_one((field.name(), field.pooled, field.array, field.unit(), field.is_unsigned()));
    let own = types.iter().map(|ty| (ty.name(), ty.is_simple(), ty.fields().iter().map(stored).collect::<Vec<_>>()));
    (0..DEPTH).fold(own.map(|own| hasher.hash_one(own)).collect(), |shapes: Vec<u64>, _| {
        let with = |shape, field| hasher.hash_one((shape, shapes[schema.type_of(field).index()]));
        types.iter().map(|ty| ty.fields().iter().fold(shapes[ty.index()], with)).collect()
    })
}
