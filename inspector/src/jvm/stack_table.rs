//! Lists of frames, each stored once and all end to end, since there can be millions.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::stacks::{FrameId, StackId};
use crate::ids::{ById, Id};

#[derive(Default)]
pub(crate) struct StackTable {
    lists: Lists,
    index: HashTable<StackId>,
    hasher: RandomState,
}

/// Nearly every program has so few frames that two bytes hold each. A stack is in `wide` only if it has another.
#[derive(Default)]
struct Lists {
    narrow: Vec<u16>,
    wide: Vec<u32>,
    /// Where each stack starts in both.
    starts: Vec<[usize; 2]>,
}

impl Lists {
    #[inline]
    fn get(&self, stack: StackId) -> (&[u16], &[u32]) {
        let [narrow, wide] = self.starts[stack.index()];
        let ends = self.starts.get(stack.index() + 1).copied().unwrap_or([self.narrow.len(), self.wide.len()]);
        (&self.narrow[narrow..ends[0]], &self.wide[wide..ends[1]])
    }

    fn push(&mut self, frames: &[FrameId]) -> StackId {
        self.starts.push([self.narrow.len(), self.wide.len()]);
        match u16::try_from(frames.iter().fold(0, |bits, frame| bits | frame.index())) {
            Ok(_) => self.narrow.extend(frames.iter().map(|frame| frame.index() as u16)),
            Err(_) => self.wide.extend(frames.iter().map(|frame| frame.index() as u32)),
        }
        StackId::from_index(self.starts.len() - 1)
    }

    fn pop(&mut self) {
        if let Some([narrow, wide]) = self.starts.pop() {
            self.narrow.truncate(narrow);
            self.wide.truncate(wide);
        }
    }
}

impl StackTable {
    pub(crate) fn intern(&mut self, frames: &[FrameId]) -> StackId {
        let Self { lists, index, hasher } = self;
        let new = lists.push(frames);
        let hash = |&stack: &StackId| hasher.hash_one(lists.get(stack));
        let id = *index.entry(hash(&new), |&known| lists.get(known) == lists.get(new), hash).or_insert(new).get();
        if id != new {
            lists.pop();
        }
        id
    }

    /// Outermost first.
    #[inline]
    pub(crate) fn frames(&self, stack: StackId) -> impl DoubleEndedIterator<Item = FrameId> + Clone + use<'_> {
        let (narrow, wide) = self.lists.get(stack);
        let indexes = narrow.iter().map(|&frame| frame.into()).chain(wide.iter().map(|&frame| frame as usize));
        indexes.map(FrameId::from_index)
    }

    /// A value for each stack.
    pub(crate) fn map<T>(&self, make: impl FnMut(StackId) -> T) -> ById<StackId, T> {
        (0..self.lists.starts.len()).map(StackId::from_index).map(make).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_stacks_share_an_id_whatever_the_numbers_of_their_frames() {
        let stacks: [&[usize]; 6] = [&[1, 2], &[], &[1, 65_538], &[65_535], &[65_536], &[1, 2, 0]];
        let stacks = stacks.map(|stack| Vec::from_iter(stack.iter().copied().map(FrameId::from_index)));
        let mut table = StackTable::default();
        for _ in 0..2 {
            assert_eq!(stacks.each_ref().map(|stack| table.intern(stack).index()), [0, 1, 2, 3, 4, 5]);
        }
        assert_eq!(Vec::from_iter(table.map(|stack| Vec::from_iter(table.frames(stack)))), stacks);
    }
}
