//! A recording as JSON Lines, and back. [`dump()`] describes the form.

mod dump;
mod encode;
mod lines;
mod read_value;
mod write_value;

pub use dump::dump;
pub use encode::encode;

/// The version of the form. What an earlier version wrote must always be read.
const DUMP_VERSION: u32 = 1;
/// A line is held in memory whole.
const LINE_BYTES: usize = 256 << 20;

/// Fields go in an array, and not an object, if two of them have one name.
fn has_twin_fields(ty: &jfrkit_decoder::Type) -> bool {
    let mut names = foldhash::HashSet::default();
    !ty.fields().iter().all(|field| names.insert(field.name()))
}
