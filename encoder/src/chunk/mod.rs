//! The parts of a chunk, shared by the writer and the recorder: header, events, one checkpoint, then the metadata.

mod constants;
mod expected_types;
pub(crate) mod record;
mod types;

use std::collections::BTreeMap;
use std::io::{self, Write};

use jfrkit_format_spec::wire::{
    CHECKPOINT_TYPE_ID, HEADER_SIZE, Header, METADATA_TYPE_ID, Region, varint, write_metadata, write_record,
};

pub(crate) use constants::{Constants, Keys};
pub(crate) use types::{TypeSource, Types};

/// A tick is a nanosecond in everything that we write.
const TICKS_PER_SECOND: i64 = 1_000_000_000;

/// When a chunk begins and ends.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    /// The time of tick 0, in nanoseconds since the epoch.
    pub(crate) origin: i64,
    pub(crate) start_ticks: i64,
    pub(crate) end_ticks: i64,
}

/// What surrounds a chunk's events.
pub(crate) struct Envelope {
    header: [u8; HEADER_SIZE],
    trailer: Vec<u8>,
}

impl Envelope {
    /// Declares `event_types` with all that they need, and defines `constants`.
    pub(crate) fn new(
        span: Span,
        events_size: usize,
        types: &Types,
        event_types: impl IntoIterator<Item = u64>,
        constants: &[&Constants],
    ) -> Self {
        let start_nanos = span.origin.wrapping_add(span.start_ticks);
        let duration = span.end_ticks.saturating_sub(span.start_ticks).max(0);
        let mut header = Header::new(start_nanos, duration, span.start_ticks, TICKS_PER_SECOND);
        let declared = types.needed_by(event_types);
        let record_start = |type_id| {
            let mut body = Vec::new();
            [type_id, span.start_ticks as u64, 0].into_iter().for_each(|number| varint::write(&mut body, number));
            body
        };

        let mut pools = BTreeMap::<u64, (u64, Vec<&[u8]>)>::new();
        for (pool, count, entries) in constants.iter().flat_map(|constants| constants.pools()) {
            // An event that was refused may have left constants of a type that no other event uses.
            if let Some(id) = types.id_of(pool).filter(|id| declared.contains_key(id)) {
                let merged = pools.entry(id).or_default();
                merged.0 += count;
                merged.1.push(entries);
            }
        }
        let mut checkpoint = record_start(CHECKPOINT_TYPE_ID);
        // No earlier checkpoint; this one is a flush.
        checkpoint.extend([0, 1]);
        varint::write(&mut checkpoint, pools.len() as u64);
        for (id, (count, parts)) in pools {
            varint::write(&mut checkpoint, id);
            varint::write(&mut checkpoint, count);
            parts.into_iter().for_each(|entries| checkpoint.extend_from_slice(entries));
        }

        let mut schema = Vec::new();
        let declared = Vec::from_iter(declared.into_values());
        let stand_ins = expected_types::stand_ins(&declared);
        write_metadata(&mut schema, declared.into_iter().chain(&stand_ins), &Region::default());
        let mut metadata = record_start(METADATA_TYPE_ID);
        varint::write(&mut metadata, metadata_id(&schema));
        metadata.extend(schema);

        let mut trailer = Vec::new();
        header.checkpoint_offset = (HEADER_SIZE + events_size) as u64;
        write_record(&mut trailer, &checkpoint);
        header.metadata_offset = header.checkpoint_offset + trailer.len() as u64;
        write_record(&mut trailer, &metadata);
        header.size = header.checkpoint_offset + trailer.len() as u64;
        Self { header: header.to_bytes(), trailer }
    }

    /// The whole chunk, in three parts.
    pub(crate) fn around<'a>(&'a self, events: &'a [u8]) -> [&'a [u8]; 3] {
        [&self.header, events, &self.trailer]
    }
}

pub(crate) fn write_parts(out: &mut impl Write, parts: &[&[u8]]) -> io::Result<()> {
    parts.iter().try_for_each(|part| out.write_all(part))
}

/// JDK 17 and later skip a chunk's metadata if its id is that of the chunk before, even across joined files. So the
/// id is a hash of the content: FNV-1a, as the standard hashers may change between releases.
fn metadata_id(schema: &[u8]) -> u64 {
    schema.iter().fold(0x811c_9dc5_u32, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)).into()
}
