//! What the JVM and the profilers call things, and what their events stand for.

pub(crate) mod application;
pub(crate) mod clock;
pub(crate) mod decider;
pub(crate) mod description;
pub(crate) mod events;
pub(crate) mod first_allocations;
pub(crate) mod frames;
pub(crate) mod gc;
pub(crate) mod names;
pub(crate) mod placed;
pub(crate) mod process;
pub(crate) mod profiler;
mod recent_frames;
pub(crate) mod resolve;
pub(crate) mod roles;
pub(crate) mod rounds;
pub(crate) mod run;
pub(crate) mod scaling;
pub(crate) mod settings;
pub(crate) mod source;
pub(crate) mod stable_names;
pub(crate) mod stacks;
pub(crate) mod throttle;
pub(crate) mod throws;
pub(crate) mod tracing;
pub(crate) mod types;
pub(crate) mod waits;
