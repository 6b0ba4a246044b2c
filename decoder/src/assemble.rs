//! Puts a chunk together from records that are already encoded. For code that rewrites or converts recordings.

use foldhash::HashMap;
use jfrkit_format_spec::wire::{self, CHECKPOINT_TYPE_ID, HEADER_SIZE, Header, METADATA_TYPE_ID, varint};

/// A checkpoint is ended once it is this large, as some readers take a record's size for an `int`.
const CHECKPOINT_BYTES: usize = 64 << 20;
const PART_BYTES: usize = 512 << 10;

/// A chunk in the making: events, and constants that are gathered into checkpoints.
pub struct Assembler {
    header: Header,
    /// The chunk so far is these, end to end, and then `last`. Constants become parts, so that they are not copied again.
    parts: Vec<Vec<u8>>,
    bytes_of_parts: usize,
    last: Vec<u8>,
    /// For the next checkpoint: each pool's type id, number of entries, and entries in parts.
    pools: Vec<(u64, u64, Vec<Vec<u8>>)>,
    /// The position in `pools` of each type id.
    places: HashMap<u64, usize>,
    pool_bytes: usize,
    run_mark: u64,
}

impl Assembler {
    /// A chunk with the version and the clock of `header`. The rest is filled in by [`finish`](Self::finish).
    pub fn new(header: Header) -> Self {
        let header = Header { checkpoint_offset: 0, state: 0, flags: Header::COMPRESSED_INTEGERS, ..header };
        Self {
            header,
            parts: Vec::new(),
            bytes_of_parts: 0,
            last: vec![0; HEADER_SIZE],
            pools: Vec::new(),
            places: HashMap::default(),
            pool_bytes: 0,
            run_mark: 0,
        }
    }

    /// Numbers the chunk's writer, since a shared clock no longer tells it from others. The number is stored negated
    /// as the duration of the metadata record, which readers ignore.
    pub fn mark_run(&mut self, number: u64) {
        self.run_mark = number;
    }

    pub fn reserve(&mut self, bytes: usize) {
        self.last.reserve(bytes);
    }

    /// The offset that the next record will have.
    pub fn position(&self) -> usize {
        self.bytes_of_parts + self.last.len()
    }

    /// Adds a whole record, with its size in front.
    #[inline]
    pub fn copy_record(&mut self, record: &[u8]) {
        self.last.extend_from_slice(record);
    }

    /// Adds a record from its type id onwards.
    #[inline]
    pub fn add_record(&mut self, body: &[u8]) {
        wire::write_record(&mut self.last, body);
    }

    /// Adds a constant. Pools are stored in the order of their first constants.
    #[inline]
    pub fn add_constant(&mut self, type_id: u64, key: u64, value: &[u8]) {
        let place = *self.places.entry(type_id).or_insert_with(|| {
            self.pools.push((type_id, 0, vec![Vec::new()]));
            self.pools.len() - 1
        });
        let (_, count, parts) = &mut self.pools[place];
        if parts.last().is_some_and(|entries| entries.len() + value.len() + varint::MAX_LEN > PART_BYTES) {
            parts.push(Vec::with_capacity(PART_BYTES));
        }
        let last = parts.len() - 1;
        let entries = &mut parts[last];
        *count += 1;
        varint::write(entries, key);
        entries.extend_from_slice(value);
        self.pool_bytes += value.len() + varint::MAX_LEN;
        if self.pool_bytes > CHECKPOINT_BYTES {
            self.end_checkpoint();
        }
    }

    /// Writes the constants added so far. Of two with one key, the JDK takes the one in the earlier checkpoint.
    pub fn end_checkpoint(&mut self) {
        self.places.clear();
        self.pool_bytes = 0;
        let numbers = |numbers: &[u64]| {
            let mut bytes = Vec::new();
            numbers.iter().for_each(|&number| varint::write(&mut bytes, number));
            bytes
        };
        let mut parts = vec![numbers(&[self.pools.len() as u64])];
        for (type_id, count, entries) in std::mem::take(&mut self.pools) {
            parts.push(numbers(&[type_id, count]));
            parts.extend(entries);
        }
        self.add_checkpoint(parts);
    }

    /// Adds a checkpoint, linked to the one before it. `pools`, end to end, are their count and the pools.
    fn add_checkpoint(&mut self, pools: Vec<Vec<u8>>) {
        let start = self.position() as u64;
        let previous = std::mem::replace(&mut self.header.checkpoint_offset, start);
        let mut head = Vec::new();
        let delta = if previous == 0 { 0 } else { previous.wrapping_sub(start) };
        let (duration, kind_mask) = (0, 0);
        for number in [CHECKPOINT_TYPE_ID, self.header.start_ticks as u64, duration, delta, kind_mask] {
            varint::write(&mut head, number);
        }
        let len = head.len() + pools.iter().map(|part| part.len()).sum::<usize>();
        // The size counts its own bytes.
        let width =
            (1..varint::MAX_LEN).find(|&width| varint::len((len + width) as u64) <= width).unwrap_or(varint::MAX_LEN);
        varint::write(&mut self.last, (len + width) as u64);
        self.last.extend(head);
        for part in [std::mem::take(&mut self.last)].into_iter().chain(pools) {
            self.bytes_of_parts += part.len();
            self.parts.push(part);
        }
    }

    /// The finished chunk. The JDK parses its metadata only if `metadata_id` differs from that of the chunk before.
    pub fn finish(self, metadata_id: u64, metadata_body: &[u8]) -> Vec<u8> {
        let mut parts = self.finish_in_parts(metadata_id, metadata_body).into_iter();
        let mut chunk = parts.next().unwrap_or_default();
        chunk.reserve_exact(parts.as_slice().iter().map(Vec::len).sum());
        parts.for_each(|part| chunk.extend_from_slice(&part));
        chunk
    }

    /// The same, to be written end to end.
    pub fn finish_in_parts(mut self, metadata_id: u64, metadata_body: &[u8]) -> Vec<Vec<u8>> {
        // async-profiler's converter needs a checkpoint, even if it has no pools.
        if !self.pools.is_empty() || self.header.checkpoint_offset == 0 {
            self.end_checkpoint();
        }
        let mut record = Vec::new();
        for number in [METADATA_TYPE_ID, self.header.start_ticks as u64, self.run_mark.wrapping_neg(), metadata_id] {
            varint::write(&mut record, number);
        }
        record.extend_from_slice(metadata_body);
        self.header.metadata_offset = self.position() as u64;
        self.add_record(&record);
        self.header.size = self.position() as u64;
        self.parts.push(self.last);
        self.parts[0][..HEADER_SIZE].copy_from_slice(&self.header.to_bytes());
        self.parts
    }
}
