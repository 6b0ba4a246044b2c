//! Puts a chunk's events in the order of their ends, without holding those of a huge chunk all at once.
//!
//! Events are stored nearly in order. So a first walk cuts a huge chunk into blocks, each of which ends at the median
//! of its times, and keeps only the events that are stored later than they belong. A second walk then sorts one block
//! at a time, and carries what is too early for it over to the next.

use std::collections::VecDeque;
use std::sync::Arc;

use jfrkit_decoder::raw::RESIDENT_BYTES;
use jfrkit_decoder::{Chunk, Event};

use super::Part;

/// An event's end in ticks, and its offset.
pub(crate) type Timed = (i64, usize);
/// Sorts all events of a chunk, which it is given in stored order.
pub(crate) type WholeOrder = fn(&Chunk, &mut [Timed]);

/// A record has at least a size, a type and a time. Most have several times that.
const USUAL_EVENT_BYTES: usize = 24;
const EVENTS_OF_A_BLOCK: usize = RESIDENT_BYTES / USUAL_EVENT_BYTES;

struct Block {
    offset: usize,
    /// The events that end before this are given with the block, unless an earlier one has them.
    until: i64,
}

/// Some events of a chunk, in order.
pub(super) struct Stretch<'i> {
    pub(super) part: Arc<Part<'i>>,
    pub(super) events: Vec<Timed>,
}

/// The stretches of one chunk: at least one.
pub(super) struct Stretches<'i> {
    part: Arc<Part<'i>>,
    block_len: usize,
    blocks: VecDeque<Block>,
    /// The `until` of the block before.
    from: i64,
    /// In order: the events that are stored too late for their block, and those after the last block.
    late: VecDeque<Timed>,
    /// The events of the blocks so far that end too late to have been given yet.
    carried: Vec<Timed>,
    has_begun: bool,
}

#[inline(always)]
fn timed(event: Event<'_>) -> Timed {
    (event.end_ticks(), event.offset())
}

impl<'i> Stretches<'i> {
    pub(super) fn new(part: Part<'i>, whole_order: Option<WholeOrder>) -> Self {
        let is_huge = part.chunk().bytes().len() > 2 * RESIDENT_BYTES && whole_order.is_none();
        Self::in_blocks(part, if is_huge { EVENTS_OF_A_BLOCK / 2 } else { usize::MAX }, whole_order)
    }

    fn in_blocks(part: Part<'i>, block_len: usize, whole_order: Option<WholeOrder>) -> Self {
        // Reserved at once, since growing would copy. Reserving too much is free: unwritten pages take no memory.
        let mut events = Vec::with_capacity((part.chunk().bytes().len() / USUAL_EVENT_BYTES).min(block_len));
        let (mut blocks, mut late) = (VecDeque::<Block>::new(), Vec::new());
        for event in part.events() {
            if events.len() == block_len {
                let (from, (_, offset)) = (blocks.back().map_or(i64::MIN, |block| block.until), events[0]);
                late.extend(events.iter().filter(|&&(end, _)| end < from));
                let (_, &mut (median, _), _): (_, &mut Timed, _) = events.select_nth_unstable(block_len / 2);
                blocks.push_back(Block { offset, until: median.max(from) });
                events.clear();
            }
            events.push(timed(event));
        }
        let mut late = if late.is_empty() { events } else { [late, events].concat() };
        match whole_order {
            Some(sort) => sort(part.chunk(), &mut late),
            // Each thread's events are stored in runs that are in order already, which the stable sort makes use of.
            None => late.sort_by_key(|&(end, _)| end),
        }
        // Indexes the pools now, on the sorter's thread, so that the renderers need not wait for that.
        if !late.is_empty() {
            part.chunk().pools();
        }
        let (part, late) = (Arc::new(part), late.into());
        Self { part, block_len, blocks, from: i64::MIN, late, carried: Vec::new(), has_begun: false }
    }
}

impl<'i> Iterator for Stretches<'i> {
    type Item = Stretch<'i>;

    fn next(&mut self) -> Option<Stretch<'i>> {
        if std::mem::replace(&mut self.has_begun, true)
            && self.late.is_empty()
            && self.carried.is_empty()
            && self.blocks.is_empty()
        {
            return None;
        }
        self.part.chunk().release_pages();
        let mut events = std::mem::take(&mut self.carried);
        match self.blocks.pop_front() {
            Some(Block { offset, until }) => {
                let from = std::mem::replace(&mut self.from, until);
                let stored = self.part.events_from(offset).take(self.block_len).map(timed);
                events.extend(stored.filter(|&(end, _)| end >= from));
                events.extend(self.late.drain(..self.late.partition_point(|&(end, _)| end < until)));
                events.sort();
                self.carried = events.split_off(events.partition_point(|&(end, _)| end < until));
            }
            None if !events.is_empty() => {
                events.extend(std::mem::take(&mut self.late));
                events.sort();
            }
            None if self.late.len() > EVENTS_OF_A_BLOCK => events.extend(self.late.drain(..EVENTS_OF_A_BLOCK)),
            None => events = std::mem::take(&mut self.late).into(),
        }
        Some(Stretch { part: self.part.clone(), events })
    }
}

#[cfg(test)]
mod tests {
    use jfrkit_decoder::Recording;
    use jfrkit_encoder::{Context, Event, Writer};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Input;

    #[derive(Event)]
    struct Tick;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), cases: 200, ..ProptestConfig::default() })]

        #[test]
        fn blocks_give_the_order_of_a_stable_sort(
            jitters in prop::collection::vec(prop_oneof![9 => -5..5_i64, 1 => -300..300_i64], 1..300),
            block_len in 1..40_usize,
        ) {
            let mut writer = Writer::new(Vec::new());
            for (jitter, time) in jitters.into_iter().zip(1_700_000_000_000_000_000..) {
                writer.write(&Tick, Context::at_unix_nanos(time + jitter)).unwrap();
            }
            let mut input = Input::new(Recording::from_bytes(writer.finish().unwrap()));
            let part = input.parts().next().unwrap().unwrap();
            let mut expected = Vec::from_iter(part.events().map(timed));
            expected.sort_by_key(|&(end, _)| end);
            let stretches = Stretches::in_blocks(part, block_len, None);
            prop_assert_eq!(Vec::from_iter(stretches.flat_map(|stretch| stretch.events)), expected);
        }
    }
}
