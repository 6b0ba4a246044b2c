//! What a renderer keeps between events: tables for each type, and the text of constants.

use std::ops::Range;

use foldhash::HashMap;
use jfrkit_decoder::raw::Trail;
use jfrkit_decoder::{Chunk, Object, Type};

use crate::error::Result;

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

/// The rendered text of one chunk's constants. When it is full, it starts again.
pub(crate) struct TextCache {
    text: Vec<u8>,
    capacity: usize,
    entries: HashMap<Key, Entry>,
    /// The stack traces that are in the output buffer, if its owner [says](Self::start_buffer) when that is a new one.
    in_buffer: Option<HashMap<Key, Entry>>,
    /// By constant index: whether a stack trace has been rendered before.
    has_occurred: Vec<bool>,
}

/// A constant, a variant and a depth.
type Key = u64;
/// Where the text is, and what it took from the event's budget.
type Entry = (Range<u32>, u32);

#[inline(always)]
fn key_of(index: usize, variant: usize, trail: &Trail<'_>) -> Key {
    index as u64 | (variant as u64) << 32 | u64::from(trail.depth()) << 48
}

const BYTES_PER_ENTRY: usize = 48;

impl TextCache {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { text: Vec::new(), capacity, entries: HashMap::default(), in_buffer: None, has_occurred: Vec::new() }
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.entries.clear();
        self.has_occurred.clear();
    }

    /// To be called whenever the output is not as the last call left it. A cache that is never told keeps all stack
    /// traces itself.
    pub(crate) fn start_buffer(&mut self) {
        self.in_buffer.get_or_insert_default().clear();
    }

    /// As [`append`](Self::append), for a stack trace. Most occur once, or twice in a row, and would only push their
    /// methods out of the cache. So a repeat is copied from the output, and a stack is kept only if it comes back later.
    pub(crate) fn append_stack(
        &mut self,
        stack: &Object<'_>,
        variant: usize,
        trail: &Trail<'_>,
        out: &mut Vec<u8>,
        render: impl FnOnce(&mut Self, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let Some((index, in_buffer)) = stack.constant_index().zip(self.in_buffer.as_ref()) else {
            return self.append(stack, variant, trail, out, render);
        };
        let key = key_of(index, variant, trail);
        if let Some((range, cost)) = in_buffer.get(&key) {
            trail.spend(*cost as usize)?;
            out.extend_from_within(range.start as usize..range.end as usize);
            return Ok(());
        }
        self.has_occurred.resize(stack.chunk().pools().count(), false);
        let (start, mark) = (out.len(), trail.mark());
        match std::mem::replace(&mut self.has_occurred[index], true) {
            true => self.append(stack, variant, trail, out, render)?,
            false => render(self, out)?,
        }
        let entry =
            || Some((start.try_into().ok()?..out.len().try_into().ok()?, trail.spent_since(mark)?.try_into().ok()?));
        self.in_buffer.get_or_insert_default().extend(entry().map(|entry| (key, entry)));
        Ok(())
    }

    /// Appends the text of `object`, from the cache or else through `render`. `variant` stands for whatever else the
    /// text depends on, such as its indentation.
    #[inline(always)]
    pub(crate) fn append(
        &mut self,
        object: &Object<'_>,
        variant: usize,
        trail: &Trail<'_>,
        out: &mut Vec<u8>,
        render: impl FnOnce(&mut Self, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let Some(index) = object.constant_index() else { return render(self, out) };
        let key = key_of(index, variant, trail);
        if let Some((range, cost)) = self.entries.get(&key) {
            trail.spend(*cost as usize)?;
            out.extend_from_slice(&self.text[range.start as usize..range.end as usize]);
            return Ok(());
        }
        let (start, mark) = (out.len(), trail.mark());
        render(self, out)?;
        self.keep(key, &out[start..], trail.spent_since(mark));
        Ok(())
    }

    fn keep(&mut self, key: Key, text: &[u8], cost: Option<usize>) {
        if let Some(cost) = cost.and_then(|cost| cost.try_into().ok())
            && text.len() < self.capacity / 4
        {
            if self.text.len() + text.len() + self.entries.len() * BYTES_PER_ENTRY > self.capacity {
                self.text.clear();
                self.entries.clear();
            }
            self.entries.insert(key, (self.text.len() as u32..(self.text.len() + text.len()) as u32, cost));
            self.text.extend_from_slice(text);
        }
    }
}
