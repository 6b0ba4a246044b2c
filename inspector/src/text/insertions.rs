//! Long texts that belong into a buffer, and are written from where they are kept rather than copied into it.

use std::io::{self, IoSlice, Write};
use std::ops::Range;
use std::sync::Arc;

/// `range` of one of the blocks stands before the buffer's byte `at`.
#[derive(Clone)]
struct Insertion {
    at: usize,
    block: u32,
    range: Range<u32>,
}

/// Those of one buffer, in the order of their places.
#[derive(Default)]
pub(crate) struct Insertions {
    blocks: Vec<Arc<Vec<u8>>>,
    all: Vec<Insertion>,
}

impl Insertions {
    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    /// Gives the number by which [`push`](Self::push) knows the block.
    pub(crate) fn hold(&mut self, block: Arc<Vec<u8>>) -> u32 {
        self.blocks.push(block);
        self.blocks.len() as u32 - 1
    }

    #[inline]
    pub(crate) fn push(&mut self, at: usize, block: u32, range: Range<u32>) {
        self.all.push(Insertion { at, block, range });
    }

    /// For a part of the buffer that is repeated `distance` bytes further on.
    pub(crate) fn repeat(&mut self, these: Range<usize>, distance: usize) {
        let first = self.all.len();
        self.all.extend_from_within(these);
        self.all[first..].iter_mut().for_each(|insertion| insertion.at += distance);
    }

    /// Writes `buffer` from its byte `start` on, with the insertions that stand within it.
    pub(crate) fn write(&self, buffer: &[u8], mut start: usize, out: &mut impl Write) -> io::Result<()> {
        let mut slices = Vec::with_capacity(2 * self.all.len() + 1);
        for Insertion { at, block, range } in self.all.iter().take_while(|insertion| insertion.at < buffer.len()) {
            slices.push(IoSlice::new(&buffer[std::mem::replace(&mut start, *at)..*at]));
            slices.push(IoSlice::new(&self.blocks[*block as usize][range.start as usize..range.end as usize]));
        }
        slices.push(IoSlice::new(&buffer[start..]));
        let mut left = &mut slices[..];
        IoSlice::advance_slices(&mut left, 0);
        while !left.is_empty() {
            match out.write_vectored(left) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => IoSlice::advance_slices(&mut left, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
