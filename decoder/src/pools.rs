//! The index of a chunk's constants: from type and key to offset.

use foldhash::{HashMap, HashMapExt};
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
    /// Its number among the constants of all of the chunk's pools, below [`Pools::count`].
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

/// A JVM counts up the keys of its stack traces and threads. A table with a place for each such key is read in about the
/// order of the events, where a hash table would miss the CPU's cache. It is used if it needs at most this many places
/// for each entry.
const PLACES_FOR_AN_ENTRY: u64 = 2;
/// No constant starts in the chunk's header.
const ABSENT: usize = 0;

/// The [`Constant::index`] for each key of one type.
#[derive(Default)]
struct Pool {
    /// `places` keys from `first_key` on have the indexes from `first_index` on.
    first_key: u64,
    first_index: u32,
    places: u32,
    /// Used if the keys lie too far apart for that.
    scattered: HashMap<u64, u32>,
}

impl Pool {
    /// Appends the offsets of `entries` to `offsets`. Of two entries with one key, the later wins.
    fn new(entries: Vec<(u64, usize)>, offsets: &mut Vec<usize>) -> Self {
        let keys = entries.iter().map(|&(key, _)| key);
        let Some((first_key, last_key)) = keys.clone().min().zip(keys.max()) else { return Self::default() };
        let first_index = offsets.len();
        if last_key - first_key < PLACES_FOR_AN_ENTRY * entries.len() as u64 {
            let places = (last_key - first_key) as usize + 1;
            offsets.resize(first_index + places, ABSENT);
            entries.iter().for_each(|&(key, offset)| offsets[first_index + (key - first_key) as usize] = offset);
            return Self { first_key, first_index: first_index as u32, places: places as u32, ..Self::default() };
        }
        let mut scattered = HashMap::with_capacity(entries.len());
        for (key, offset) in entries {
            let index = *scattered.entry(key).or_insert(offsets.len() as u32);
            match offsets.get_mut(index as usize) {
                Some(known) => *known = offset,
                None => offsets.push(offset),
            }
        }
        Self { scattered, ..Self::default() }
    }
}

pub struct Pools {
    by_type: Vec<Pool>,
    /// By [`Constant::index`].
    offsets: Vec<usize>,
    /// The first damage found. The constants before it, and those of other checkpoints, are still indexed.
    pub damage: Option<Error>,
}

impl Pools {
    pub(crate) fn index(chunk: &Chunk) -> Self {
        let (bytes, layouts) = (chunk.bytes(), chunk.layouts());
        let mut pools = Self { by_type: Vec::new(), offsets: Vec::new(), damage: None };
        let mut found = vec![Vec::new(); layouts.types.len()];
        // The chain runs from the newest checkpoint to the oldest, and later entries win: the JDK's choice.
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
            let add = |part| {
                if let PoolPart::Entry { type_index, key, value, .. } = part {
                    found[type_index as usize].push((key, value));
                }
            };
            if let Err(cause) = checkpoint.walk(layouts, add) {
                pools.note(chunk, record.start, &cause);
            }
            offset = if checkpoint.delta == 0 { 0 } else { offset.wrapping_add_signed(checkpoint.delta) };
        }
        chunk.release_pages();
        pools.by_type = found.into_iter().map(|entries| Pool::new(entries, &mut pools.offsets)).collect();
        pools
    }

    fn note(&mut self, chunk: &Chunk, offset: usize, cause: &str) {
        let error = || chunk.error(ErrorKind::Corrupt, offset, format!("{cause}, so some references read as null"));
        self.damage.get_or_insert_with(error);
    }

    #[inline(always)]
    pub fn get(&self, type_index: u32, key: u64) -> Option<Constant> {
        let pool = &self.by_type[type_index as usize];
        let place = key.wrapping_sub(pool.first_key);
        self.at(if place < pool.places.into() { pool.first_index + place as u32 } else { *pool.scattered.get(&key)? })
    }

    #[inline(always)]
    fn at(&self, index: u32) -> Option<Constant> {
        let offset = self.offsets[index as usize];
        (offset != ABSENT).then_some(Constant { offset, index })
    }

    /// The keys and entries of one type, in no particular order.
    pub fn entries(&self, type_index: u32) -> impl Iterator<Item = (u64, Constant)> {
        let pool = &self.by_type[type_index as usize];
        let in_a_row = (0..pool.places).map(|place| (pool.first_key + u64::from(place), pool.first_index + place));
        let scattered = pool.scattered.iter().map(|(&key, &index)| (key, index));
        in_a_row.chain(scattered).filter_map(|(key, index)| Some((key, self.at(index)?)))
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
        self.offsets.len()
    }
}
