//! The JDK's text form takes events from a binary heap, which reorders those that end at the same time. Doing the
//! same makes the two outputs comparable with `diff`.

use jfrkit_decoder::{Chunk, TimeUnit};

use crate::select::Timed;

/// Sorts `events` as a binary min-heap on their ends in nanoseconds would, if they were pushed one after the other.
pub(super) fn as_from_a_heap(chunk: &Chunk, events: &mut [Timed]) {
    for len in 0..events.len() {
        let (ticks, offset) = events[len];
        let end = chunk.clock().timestamp(ticks, TimeUnit::Ticks).unix_nanos().map_or(i64::MIN, |nanos| nanos as i64);
        rise(events, len, (end, offset), |parent| parent > end);
    }
    // Each least element moves to the end, as in a heap sort. The last one nearly always sinks to the bottom, so the gap
    // goes all the way down first, which needs no branch that could be mispredicted.
    for len in (1..events.len()).rev() {
        let (last, mut gap) = (events[len], 0);
        events[len] = events[0];
        let heap = &mut events[..len];
        while let Some(&[left, right]) = heap.get(2 * gap + 1..2 * gap + 3) {
            let child = 2 * gap + 1 + usize::from(right.0 < left.0);
            heap[gap] = heap[child];
            gap = child;
        }
        if let Some(&only_child) = heap.get(2 * gap + 1) {
            heap[gap] = only_child;
            gap = 2 * gap + 1;
        }
        rise(heap, gap, last, |parent| parent >= last.0);
    }
    events.reverse();
}

/// Moves the gap up past each parent for whose end `gives_way` is true, and puts `event` in it.
#[inline(always)]
fn rise(heap: &mut [Timed], mut gap: usize, event: Timed, gives_way: impl Fn(i64) -> bool) {
    while gap > 0 && gives_way(heap[(gap - 1) / 2].0) {
        heap[gap] = heap[(gap - 1) / 2];
        gap = (gap - 1) / 2;
    }
    heap[gap] = event;
}
