//! A small table in front of the hash maps that lead from a stored frame to its id.

use jfrkit_decoder::Chunk;

use super::stacks::FrameId;

/// Enough for the hot methods of a large program, and few enough to stay in a core's cache.
const MOST_PLACES: usize = 8192;
/// 2^64 divided by the golden ratio. The upper half of a product with it is well mixed.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// Frames by the key of their method and their line. Each pair has one place, which it takes from the pair before.
pub(super) struct RecentFrames {
    /// The type whose pool the keys belong to.
    pub(super) method_type: u32,
    places: Vec<Option<(u64, u32, FrameId)>>,
}

impl RecentFrames {
    pub(super) fn new(chunk: &Chunk, method_type: u32) -> Self {
        Self { method_type, places: vec![None; chunk.pools().count().next_power_of_two().min(MOST_PLACES)] }
    }

    #[inline(always)]
    pub(super) fn get_or(&mut self, key: u64, line: u32, find: impl FnOnce() -> FrameId) -> FrameId {
        let hash = (key ^ u64::from(line.swap_bytes())).wrapping_mul(SPREAD) >> 32;
        let place = hash as usize & (self.places.len() - 1);
        match self.places[place] {
            Some((known_key, known_line, id)) if (known_key, known_line) == (key, line) => id,
            _ => self.places[place].insert((key, line, find())).2,
        }
    }
}
