//! Samples of CPU time, wall-clock time, allocation, waits and other events with a stack, and what each stands for.
//!
//! ```text
//! events ──weigh──> groups of one chunk ──read──> batches, by source ──collect──> a set for each kind
//! ```

mod collect;
mod even_out;
mod first_allocations;
mod live;
mod model;
pub(super) mod profiler;
mod read;
mod source;
mod thin;
mod weigh;

pub(crate) use self::collect::{Sampled, Samples, Weights};
pub(crate) use self::live::FREE;
pub use self::model::Kind;
pub(crate) use self::model::{Amount, Sample, SampleSet, Unit};
pub(crate) use self::source::Source;
pub(crate) use self::thin::Thinner;

use super::coverage::Coverage;
use crate::input::Input;

/// For a job that adds up `field` as it was recorded.
pub(crate) fn warn_of_raw_weights(coverage: &Coverage, field: &str, input: &Input) {
    let event = Source::AllocationSample.event();
    if field == "weight"
        && !coverage.is_of_our_recorder
        && coverage.types.get(event).is_some_and(|recorded| recorded.chosen && recorded.count > 0)
    {
        input.warn(format!(
            "a thread's first {event} also weighs all that it allocated before the recording, so the totals may be too \
             high; `jfrkit convert --profile alloc` corrects for that"
        ));
    }
}
