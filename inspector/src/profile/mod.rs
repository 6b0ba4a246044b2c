//! Stack profiles of CPU, wall-clock time, allocation, locks and native memory, in the formats of other tools.
//!
//! The events and weights are chosen to suit the writer: a JVM, async-profiler, Datadog's profiler or jfrkit's recorder.
//! Start at [`Export`].

mod collapsed;
mod collect;
mod even_out;
mod export;
mod firefox;
pub(crate) mod flamegraph;
mod library;
mod model;
pub(crate) mod normalise;
mod pprof;
mod resolve;
mod settings;
mod source;
mod stacks;

pub(crate) use collect::{Collector, Request};
pub use export::{Export, Format, Weight};
pub use model::Kind;
pub(crate) use model::{Amount, Profile, Sample, Unit};
pub(crate) use resolve::{Naming, Resolver, identity};
pub(crate) use settings::Settings;
pub(crate) use source::Source;
pub(crate) use stacks::{Frame, Interner, Origin, Renumbering, Stacks};
