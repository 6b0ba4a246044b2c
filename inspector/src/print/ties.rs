//! The JDK's text form takes events from a binary heap, which reorders those that end at the same time. Doing the
//! same makes the two outputs comparable with `diff`.

/// Reorders sorted `events` as a binary min-heap on their keys would, if they were pushed in stored order.
pub(super) fn as_from_a_heap(events: &mut [(i64, usize)]) {
    if events.is_sorted_by(|a, b| a.0 < b.0) {
        return;
    }
    events.sort_unstable_by_key(|&(_, offset)| offset);
    for mut child in 1..events.len() {
        while child > 0 && events[child].0 < events[(child - 1) / 2].0 {
            events.swap(child, (child - 1) / 2);
            child = (child - 1) / 2;
        }
    }
    // Each least element moves to the end, as in a heap sort.
    for len in (1..events.len()).rev() {
        events.swap(0, len);
        let mut parent = 0;
        while 2 * parent + 1 < len {
            let left = 2 * parent + 1;
            let child = left + usize::from(left + 1 < len && events[left + 1].0 < events[left].0);
            if events[parent].0 <= events[child].0 {
                break;
            }
            events.swap(parent, child);
            parent = child;
        }
    }
    events.reverse();
}
