//! How garbage collection holds a program up.

use jfrkit_decoder::{Event, FieldPath};

use super::types::text;

/// One for each collection. A concurrent collection lasts far longer than its pauses.
pub(crate) const COLLECTION: &str = "jdk.GarbageCollection";
/// One for each time that all threads stood still. The pauses of a collection add up to its `sumOfPauses`.
pub(crate) const PAUSE: &str = "jdk.GCPhasePause";
/// The CPU time and the real time of a pause, from JDK 20 on.
pub(crate) const CPU_TIME: &str = "jdk.GCCPUTime";
/// One thread waits for ZGC to free memory. This is no pause, and can last a thousand times as long.
pub(crate) const STALL: &str = "jdk.ZAllocationStall";
/// One call of `System.gc()`, from JDK 17 on.
pub(crate) const EXPLICIT_CALL: &str = "jdk.SystemGC";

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

/// What set a collection off.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Cause {
    /// `System.gc()`.
    Explicit,
    /// A count of the objects by class, or a heap dump.
    Inspection,
    /// An object of half a G1 region or more.
    Humongous,
    #[default]
    Other,
}

/// What one [`COLLECTION`] did, and why.
#[derive(Clone, Copy, Default)]
pub(crate) struct Collection {
    /// Whether it looked at old objects too, so that what it left was not just promoted garbage.
    pub(crate) is_of_old_objects: bool,
    pub(crate) cause: Cause,
    /// Whether it stopped the program for the whole heap, for want of memory.
    pub(crate) is_forced_full: bool,
}

impl Collection {
    const YOUNG: [&str; 5] = ["DefNew", "G1New", "ParNew", "ParallelScavenge", "ZGC Minor"];
    const FULL: [&str; 3] = ["G1Full", "ParallelOld", "SerialOld"];
    /// How the causes begin that have nothing to do with the heap's being full.
    const OTHER_CAUSES: [&str; 5] = ["System.gc", "Metadata", "Heap ", "Diagnostic", "CodeCache"];

    pub(crate) fn of(event: Event<'_>) -> Self {
        let [name, cause] = ["name", "cause"].map(|field| text(event, field));
        // Shenandoah has one name for all its collections, and falls back on a stop when an allocation fails.
        let stops = Self::FULL.contains(&&*name) || (name.starts_with("Shenandoah") && cause == "Allocation Failure");
        Self {
            is_of_old_objects: !Self::YOUNG.contains(&&*name),
            cause: match () {
                _ if cause.starts_with("System.gc") => Cause::Explicit,
                _ if cause.starts_with("Heap ") => Cause::Inspection,
                _ if cause.contains("Humongous") => Cause::Humongous,
                _ => Cause::Other,
            },
            is_forced_full: stops && !Self::OTHER_CAUSES.iter().any(|other| cause.starts_with(other)),
        }
    }
}

/// What people call the collector whose part for old objects has this name.
pub(crate) fn common_name(old_collector: &str) -> &str {
    match old_collector {
        "Z" | "ZGC Major" => "ZGC",
        name => name.strip_suffix("Old").unwrap_or(name),
    }
}
