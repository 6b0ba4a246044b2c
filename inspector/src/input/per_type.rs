//! A table with an entry for each type, which is kept from chunk to chunk.

use jfrkit_decoder::{Chunk, Type};

/// An entry for each type of the current chunk, made again only when the schema changes.
pub(crate) struct PerType<T> {
    schema: u64,
    entries: Vec<T>,
}

impl<T> PerType<T> {
    pub(crate) fn new() -> Self {
        Self { schema: 0, entries: Vec::new() }
    }

    pub(crate) fn update(&mut self, chunk: &Chunk, make: impl FnMut(&Type) -> T) {
        if std::mem::replace(&mut self.schema, chunk.layouts().identity) != self.schema {
            self.entries = chunk.schema().types().iter().map(make).collect();
        }
    }

    /// The entries, by type index.
    #[inline]
    pub(crate) fn entries(&self) -> &[T] {
        &self.entries
    }

    #[inline]
    pub(crate) fn entries_mut(&mut self) -> &mut [T] {
        &mut self.entries
    }
}
