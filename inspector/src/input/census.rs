//! One quick walk over a chunk's records, which decodes none of them.

use jfrkit_decoder::{Chunk, Error};
use jfrkit_format_spec::wire::{CHECKPOINT_TYPE_ID, METADATA_TYPE_ID};

/// Up to this many events of a type have their places kept. A JVM states about 400 settings at a time.
const PLACES_KEPT: u64 = 4096;

/// The records of one kind.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) count: u64,
    pub(crate) bytes: u64,
}

impl Tally {
    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        self.count += other.count;
        self.bytes += other.bytes;
    }
}

pub(crate) struct Census {
    /// By type index.
    pub(crate) events: Vec<Tally>,
    pub(crate) metadata: Tally,
    pub(crate) checkpoints: Tally,
    pub(crate) undeclared: Tally,
    /// What ended the records early.
    pub(crate) damage: Option<Error>,
    /// Where the records end.
    pub(super) end: usize,
    /// The type index and the offset of each type's first events, in stored order.
    places: Vec<(u32, usize)>,
}

impl Census {
    pub(super) fn of(chunk: &Chunk) -> Self {
        let (layouts, mut records) = (&**chunk.layouts(), chunk.records());
        let mut events = vec![Tally::default(); chunk.schema().types().len()];
        let (mut metadata, mut checkpoints, mut undeclared, mut places) = Default::default();
        for record in &mut records {
            let tally = match layouts.event_type(record.type_id) {
                Some(index) => {
                    let tally = &mut events[index as usize];
                    if tally.count < PLACES_KEPT {
                        Vec::push(&mut places, (index, record.start));
                    }
                    tally
                }
                None if record.type_id == METADATA_TYPE_ID => &mut metadata,
                None if record.type_id == CHECKPOINT_TYPE_ID => &mut checkpoints,
                None => &mut undeclared,
            };
            tally.add(Tally { count: 1, bytes: record.size() as u64 });
        }
        let (damage, end) = (chunk.framing_error(&records), records.position());
        Self { events, metadata, checkpoints, undeclared, damage, end, places }
    }

    /// The offsets of all events of the types marked in `wanted`, if they are few enough to have been kept.
    pub(super) fn places_of(&self, wanted: &[bool]) -> Option<impl Iterator<Item = usize>> {
        let all_kept = self.events.iter().zip(wanted).all(|(tally, wanted)| !wanted || tally.count <= PLACES_KEPT);
        let places = self.places.iter().filter(|&&(index, _)| wanted[index as usize]);
        all_kept.then(|| places.map(|&(_, offset)| offset))
    }
}
