//! A column of strings, as Arrow lays it out. Unlike Arrow's builder, it can repeat a run of its own strings.

use std::ops::Range;

use arrow_array::StringArray;
use arrow_buffer::{NullBuffer, OffsetBuffer};

use crate::error::{Error, Result};
use crate::output::arrow;

pub(super) struct Texts {
    bytes: Vec<u8>,
    /// Where each starts, and the last ends. They wrap only in a column that `finish` refuses.
    offsets: Vec<i32>,
}

impl Default for Texts {
    fn default() -> Self {
        Self { bytes: Vec::new(), offsets: vec![0] }
    }
}

impl Texts {
    #[inline]
    pub(super) fn push(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.offsets.push(self.bytes.len() as i32);
    }

    #[inline]
    pub(super) fn repeat(&mut self, run: Range<usize>) {
        let [start, end] = [run.start, run.end].map(|place| self.offsets[place] as u32 as usize);
        let (shift, first_new) = (self.bytes.len().wrapping_sub(start) as i32, self.offsets.len());
        self.bytes.extend_from_within(start..end);
        self.offsets.extend_from_within(run.start + 1..run.end + 1);
        self.offsets[first_new..].iter_mut().for_each(|offset| *offset = offset.wrapping_add(shift));
    }

    pub(super) fn count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub(super) fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.offsets[..])
    }

    pub(super) fn finish(self, nulls: Option<NullBuffer>) -> Result<StringArray> {
        i32::try_from(self.bytes.len()).map_err(|_| Error::new("an event has over 2 GiB of text"))?;
        StringArray::try_new(OffsetBuffer::new(self.offsets.into()), self.bytes.into(), nulls).map_err(arrow::failed)
    }
}
