//! Samples of CPU time, wall-clock time, allocation, locks and native memory, and what each stands for.
//!
//! ```text
//! events ──weigh──> groups of one chunk ──read──> batches, by source ──collect──> a set for each kind
//! ```

mod collect;
mod even_out;
mod first_allocations;
mod model;
pub(super) mod profiler;
mod read;
mod source;
mod weigh;

pub(crate) use self::collect::{Sampled, Samples, Weights};
pub use self::model::Kind;
pub(crate) use self::model::{Amount, Sample, SampleSet, Unit};
pub(crate) use self::source::Source;
