//! The [corrected](super::first_allocations) weights of first allocation samples, for the jobs that read them as a field.

use std::sync::Arc;

use foldhash::HashMap;
use jfrkit_decoder::{FieldPath, Type};

use super::{Analysis, Input, Part};
use crate::error::Result;
use crate::jvm::first_allocations::{ChunkFirsts, Finder, First, Firsts};
use crate::jvm::run::{RunId, is_of_our_recorder};
use crate::jvm::source::Source;
use crate::jvm::types::EventThread;

pub(crate) const WEIGHT: &str = "weight";

/// Its recording's position and its start. Unlike its number, these hold if a JVM deletes a chunk between two passes.
type ChunkKey = (usize, i64, i64);

fn key_of(part: &Part<'_>) -> ChunkKey {
    (part.file(), part.chunk().header().start_nanos, part.chunk().header().start_ticks)
}

#[derive(Default)]
pub(crate) struct FirstWeights(HashMap<ChunkKey, Arc<HashMap<usize, u64>>>);

impl FirstWeights {
    /// Whether the field's values can need correcting.
    pub(crate) fn concern(ty: &Type, field: &str) -> bool {
        field == WEIGHT && ty.name() == Source::AllocationSample.event()
    }

    /// By the offsets of their events.
    pub(crate) fn of(&self, part: &Part<'_>) -> Option<&Arc<HashMap<usize, u64>>> {
        self.0.get(&key_of(part))
    }
}

pub(crate) struct FindFirstWeights;

impl Analysis for FindFirstWeights {
    type Piece = (ChunkKey, RunId, ChunkFirsts);
    type Total = (Vec<ChunkKey>, Firsts);
    type Output = FirstWeights;

    fn read(&self, part: &Part<'_>) -> Result<Self::Piece> {
        let (mut finder, mut thread_of, mut weight_of) = (Finder::new(), EventThread::new(), FieldPath::new(WEIGHT));
        let is_of_a_jvm = !is_of_our_recorder(part.chunk().schema());
        for event in part.unfiltered_events(|ty| is_of_a_jvm && FirstWeights::concern(ty, WEIGHT)) {
            let weight = weight_of.get(event).and_then(|weight| weight.as_u64()).unwrap_or(0);
            finder
                .offer(thread_of.get(&event), First { ticks: event.end_ticks(), weight, place: Some(event.offset()) });
        }
        Ok((key_of(part), part.run().id, finder.finish(part, Some)))
    }

    fn merge(&self, (chunks, firsts): &mut Self::Total, (key, run, later): Self::Piece) {
        firsts.add(run, chunks.len(), later);
        chunks.push(key);
    }

    fn finish(&self, (chunks, firsts): Self::Total, _: &Input) -> FirstWeights {
        let mut weights = FirstWeights::default();
        for (position, weight) in firsts.corrected() {
            Arc::make_mut(weights.0.entry(chunks[position.chunk]).or_default()).insert(position.sample, weight);
        }
        weights
    }
}
