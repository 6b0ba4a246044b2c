//! The index of a chunk's constants: from type and key to offset.

use foldhash::HashMap;
use jfrkit_format_spec::wire::CHECKPOINT_TYPE_ID;

use crate::checkpoint::{Checkpoint, PoolPart};
use crate::chunk::Chunk;
use crate::cursor::Cursor;
use crate::error::{Error, ErrorKind};
use crate::layout::Slot;
use crate::record::{RESIDENT_BYTES, Record};

/// One entry of a constant pool.
#[derive(Clone, Copy, Debug)]
pub struct Constant {
    /// The offset of its value in the chunk.
    pub offset: usize,
    /// Its number among the constants of all of the chunk's pools, counted from 0 without gaps.
    pub index: u32,
}

impl Constant {
    /// Its value as it is stored.
    #[inline]
    pub fn bytes(self, chunk: &Chunk, type_index: u32) -> &[u8] {
        let (layouts, mut cursor) = (chunk.layouts(), Cursor::new(chunk.bytes(), self.offset));
        layouts.skip_slot(Slot { stored: layouts.types[type_index as usize].entry, array: false }, &mut cursor);
        chunk.bytes().get(self.offset..cursor.position()).unwrap_or_default()
    }
}

pub struct Pools {
    by_type: Vec<HashMap<u64, Constant>>,
    count: u32,
    /// The first damage found. The constants before it, and those of other checkpoints, are still indexed.
    pub damage: Option<Error>,
}

impl Pools {
    pub(crate) fn index(chunk: &Chunk) -> Self {
        let (bytes, layouts) = (chunk.bytes(), chunk.layouts());
        let mut pools = Self { by_type: vec![HashMap::default(); layouts.types.len()], count: 0, damage: None };
        // The chain runs from the newest checkpoint to the oldest, and later inserts win: the JDK's choice.
        let (mut offset, mut unread) = (chunk.header().checkpoint_offset, bytes.len());
        while offset != 0 {
            let record = Record::expect(bytes, offset, CHECKPOINT_TYPE_ID).filter(|record| record.size() <= unread);
            let Some(record) = record else {
                let at = offset.min(bytes.len() as u64) as usize;
                pools.note(chunk, at, "the chain of checkpoints is broken or loops");
                break;
            };
            if unread % RESIDENT_BYTES < record.size() {
                chunk.release_pages();
            }
            unread -= record.size();
            let checkpoint = Checkpoint::new(bytes, record);
            if let Err(cause) = checkpoint.walk(layouts, |part| pools.add(part)) {
                pools.note(chunk, record.start, &cause);
            }
            offset = if checkpoint.delta == 0 { 0 } else { offset.wrapping_add_signed(checkpoint.delta) };
        }
        chunk.release_pages();
        pools
    }

    #[inline]
    fn add(&mut self, part: PoolPart) {
        if let PoolPart::Entry { type_index, key, value, .. } = part {
            let constant = self.by_type[type_index as usize].entry(key).or_insert_with(|| {
                self.count += 1;
                Constant { offset: value, index: self.count - 1 }
            });
            constant.offset = value;
        }
    }

    fn note(&mut self, chunk: &Chunk, offset: usize, cause: &str) {
        let error = || chunk.error(ErrorKind::Corrupt, offset, format!("{cause}, so some references read as null"));
        self.damage.get_or_insert_with(error);
    }

    #[inline]
    pub fn get(&self, type_index: u32, key: u64) -> Option<Constant> {
        self.by_type[type_index as usize].get(&key).copied()
    }

    /// The keys and entries of one type, in no particular order.
    pub fn entries(&self, type_index: u32) -> impl Iterator<Item = (u64, Constant)> {
        self.by_type[type_index as usize].iter().map(|(&key, &constant)| (key, constant))
    }

    /// The type index, key, entry and bytes of each constant that is in force.
    pub fn in_stored_order<'c>(
        &self,
        chunk: &'c Chunk,
    ) -> impl Iterator<Item = (u32, u64, Constant, &'c [u8])> + use<'c> {
        let of_type = |type_index| self.entries(type_index).map(move |(key, constant)| (type_index, key, constant));
        let mut all: Vec<_> = (0..self.by_type.len() as u32).flat_map(of_type).collect();
        all.sort_unstable_by_key(|(.., constant)| constant.offset);
        all.into_iter()
            .map(|(type_index, key, constant)| (type_index, key, constant, constant.bytes(chunk, type_index)))
    }

    /// One more than the greatest [`Constant::index`].
    pub fn count(&self) -> usize {
        self.count as usize
    }
}
