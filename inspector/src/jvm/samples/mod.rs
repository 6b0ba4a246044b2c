//! Samples of CPU time, wall-clock time, allocation, waits and other events with a stack, and what each stands for.
//!
//! ```text
//! events ──weigh──> groups of one chunk ──read──> batches, by source ──collect──> a set for each kind
//! ```

mod collect;
mod even_out;
mod first_allocations;
mod first_weights;
mod live;
mod model;
mod placed_time;
pub(super) mod profiler;
mod read;
mod source;
mod thin;
mod weigh;

pub(crate) use self::collect::{Sampled, Samples, Weights};
pub(crate) use self::first_weights::{FindFirstWeights, FirstWeights, WEIGHT};
pub(crate) use self::live::FREE;
pub use self::model::Kind;
pub(crate) use self::model::{Amount, Sample, SampleSet, Unit};
pub(crate) use self::source::Source;
pub(crate) use self::thin::Thinner;
