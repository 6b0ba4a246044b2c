//! How garbage collection holds a program up.

use jfrkit_decoder::{Event, FieldPath};

/// One for each collection. A concurrent collection lasts far longer than its pauses.
pub(crate) const COLLECTION: &str = "jdk.GarbageCollection";
/// One for each time that all threads stood still. The pauses of a collection add up to its `sumOfPauses`.
pub(crate) const PAUSE: &str = "jdk.GCPhasePause";
/// One thread waits for ZGC to free memory. This is no pause, and can last a thousand times as long.
pub(crate) const STALL: &str = "jdk.ZAllocationStall";

/// Reads for how long an event held the program up: its pauses for a collection, and otherwise its duration.
pub(crate) struct HeldUp(FieldPath);

impl HeldUp {
    pub(crate) fn new() -> Self {
        Self(FieldPath::new("sumOfPauses"))
    }

    pub(crate) fn nanos(&mut self, event: Event<'_>) -> u64 {
        let span = self.0.get(event).and_then(|pauses| pauses.as_timespan()).unwrap_or_else(|| event.duration());
        span.nanos().map_or(0, |nanos| nanos.clamp(0, i64::MAX.into()) as u64)
    }
}
