//! The text of constants, which a renderer keeps between events.

use std::ops::Range;

use foldhash::HashMap;
use jfrkit_decoder::Object;
use jfrkit_decoder::raw::Trail;

use crate::error::Result;

/// The rendered text of one chunk's constants. When it is full, it starts again.
pub(crate) struct TextCache {
    text: Vec<u8>,
    capacity: usize,
    entries: HashMap<Key, Entry>,
    /// What [`repeat`](Self::repeat) has put into the current output buffer.
    in_buffer: HashMap<Key, Entry>,
}

/// A constant, a variant and a depth.
type Key = u64;
/// Where the text is, and what it took from the event's budget.
type Entry = (Range<u32>, u32);

#[inline(always)]
fn key_of(object: &Object<'_>, variant: usize, trail: &Trail<'_>) -> Option<Key> {
    Some(object.constant_index()? as u64 | (variant as u64) << 32 | u64::from(trail.depth()) << 48)
}

const BYTES_PER_ENTRY: usize = 48;

impl TextCache {
    pub(crate) fn new(capacity: usize) -> Self {
        Self { text: Vec::new(), capacity, entries: HashMap::default(), in_buffer: HashMap::default() }
    }

    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.entries.clear();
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

    /// To be called whenever the output is not as the last [`repeat`](Self::repeat) left it.
    pub(crate) fn start_buffer(&mut self) {
        self.in_buffer.clear();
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
        if let Some((range, cost)) = self.in_buffer.get(&key) {
            trail.spend(*cost as usize)?;
            out.extend_from_within(range.start as usize..range.end as usize);
            return Ok(());
        }
        let (start, mark) = (out.len(), trail.mark());
        render(self, out)?;
        if let (Ok(end), Some(Ok(cost))) = (out.len().try_into(), trail.spent_since(mark).map(u32::try_from)) {
            self.in_buffer.insert(key, (start as u32..end, cost));
        }
        Ok(())
    }

    fn keep(&mut self, key: Key, text: &[u8], cost: Option<usize>) {
        if let Some(cost) = cost.and_then(|cost| cost.try_into().ok())
            && text.len() < self.capacity / 4
        {
            if self.text.len() + text.len() + self.entries.len() * BYTES_PER_ENTRY > self.capacity {
                self.clear();
            }
            self.entries.insert(key, (self.text.len() as u32..(self.text.len() + text.len()) as u32, cost));
            self.text.extend_from_slice(text);
        }
    }
}
