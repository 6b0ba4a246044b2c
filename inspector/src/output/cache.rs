//! The text of constants, which a renderer keeps between events.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use jfrkit_decoder::Object;
use jfrkit_decoder::raw::Trail;

use crate::error::Result;
use crate::text::insertions::Insertions;

const BYTES_PER_ENTRY: usize = 48;
/// A block is sealed once it is this large. Only then can a writer on another thread read it.
const BLOCK_BYTES: usize = 128 << 10;
/// A shorter text is quicker to copy than to write by itself.
const INSERTED_FROM_BYTES: usize = 1024;

/// The rendered text of one chunk's constants. When it is full, it starts again.
pub(crate) struct TextCache {
    /// Each with its number among the blocks of `insertions`, if it has one.
    sealed: Vec<(Arc<Vec<u8>>, Option<u32>)>,
    /// The block after those.
    open: Vec<u8>,
    bytes: usize,
    capacity: usize,
    entries: HashMap<Key, Entry>,
    /// What [`repeat`](Self::repeat) has put into the current output buffer.
    in_buffer: HashMap<Key, Repeat>,
    /// Those of the current output buffer.
    insertions: Insertions,
    /// Not while a text is rendered that is to be kept, since that must be whole.
    may_insert: bool,
}

/// A constant, a variant and a depth.
type Key = u64;

struct Entry {
    block: u32,
    range: Range<u32>,
    /// What the text took from the event's budget.
    cost: u32,
}

struct Repeat {
    text: Range<usize>,
    insertions: Range<usize>,
    cost: usize,
}

#[inline(always)]
fn key_of(object: &Object<'_>, variant: usize, trail: &Trail<'_>) -> Option<Key> {
    Some(object.constant_index()? as u64 | (variant as u64) << 32 | u64::from(trail.depth()) << 48)
}

impl TextCache {
    pub(crate) fn new(capacity: usize) -> Self {
        let (sealed, open, entries, in_buffer, insertions) = Default::default();
        Self { sealed, open, bytes: 0, capacity, entries, in_buffer, insertions, may_insert: false }
    }

    /// One that leaves long texts out of the output buffer, and gives them when that [ends](Self::end_buffer).
    pub(crate) fn inserting(capacity: usize) -> Self {
        Self { may_insert: true, ..Self::new(capacity) }
    }

    pub(crate) fn clear(&mut self) {
        self.sealed.clear();
        self.open.clear();
        self.entries.clear();
        self.bytes = 0;
    }

    pub(crate) fn end_buffer(&mut self) -> Insertions {
        self.in_buffer.clear();
        self.sealed.iter_mut().for_each(|(_, number)| *number = None);
        std::mem::take(&mut self.insertions)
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
        let Some(key) = key_of(object, variant, trail) else { return render(self, out) };
        self.append_by_key(key, trail, out, render)
    }

    /// As [`append`](Self::append), for a cache whose user gives all keys itself.
    #[inline(always)]
    pub(crate) fn append_by_key(
        &mut self,
        key: u64,
        trail: &Trail<'_>,
        out: &mut Vec<u8>,
        render: impl FnOnce(&mut Self, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        if let Some(Entry { block, range, cost }) = self.entries.get(&key) {
            trail.spend(*cost as usize)?;
            let bytes = range.start as usize..range.end as usize;
            match self.sealed.get_mut(*block as usize) {
                Some((text, number)) if self.may_insert && bytes.len() >= INSERTED_FROM_BYTES => {
                    let number = *number.get_or_insert_with(|| self.insertions.hold(text.clone()));
                    self.insertions.push(out.len(), number, range.clone());
                }
                sealed => out.extend_from_slice(&sealed.map_or(&self.open, |(text, _)| text)[bytes]),
            }
            return Ok(());
        }
        let (start, mark, may_insert) = (out.len(), trail.mark(), std::mem::take(&mut self.may_insert));
        let rendered = render(self, out);
        self.may_insert = may_insert;
        rendered.map(|()| self.keep(key, &out[start..], trail.spent_since(mark)))
    }

    /// As [`append`](Self::append), for a text so large that it would push the others out of the cache. It is copied
    /// from `out` if it is there already.
    pub(crate) fn repeat(
        &mut self,
        object: &Object<'_>,
        variant: usize,
        trail: &Trail<'_>,
        out: &mut Vec<u8>,
        render: impl FnOnce(&mut Self, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let Some(key) = key_of(object, variant, trail) else { return render(self, out) };
        if let Some(known) = self.in_buffer.get(&key).filter(|known| self.may_insert || known.insertions.is_empty()) {
            trail.spend(known.cost)?;
            self.insertions.repeat(known.insertions.clone(), out.len() - known.text.start);
            out.extend_from_within(known.text.clone());
            return Ok(());
        }
        let (start, first_insertion, mark) = (out.len(), self.insertions.len(), trail.mark());
        render(self, out)?;
        if let Some(cost) = trail.spent_since(mark) {
            let insertions = first_insertion..self.insertions.len();
            self.in_buffer.insert(key, Repeat { text: start..out.len(), insertions, cost });
        }
        Ok(())
    }

    fn keep(&mut self, key: Key, text: &[u8], cost: Option<usize>) {
        let Some(cost) = cost.and_then(|cost| cost.try_into().ok()).filter(|_| text.len() < self.capacity / 4) else {
            return;
        };
        if self.bytes + text.len() > self.capacity {
            self.clear();
        }
        if self.open.len() + text.len() > BLOCK_BYTES && !self.open.is_empty() {
            self.sealed.push((Arc::new(std::mem::replace(&mut self.open, Vec::with_capacity(BLOCK_BYTES))), None));
        }
        let range = self.open.len() as u32..(self.open.len() + text.len()) as u32;
        self.entries.insert(key, Entry { block: self.sealed.len() as u32, range, cost });
        self.open.extend_from_slice(text);
        self.bytes += text.len() + BYTES_PER_ENTRY;
    }
}
