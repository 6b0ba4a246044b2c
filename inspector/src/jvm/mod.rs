//! What events mean. This is the one place that knows the JVM and the profilers.

pub(crate) mod application;
pub(crate) mod clock;
pub(crate) mod coverage;
pub(crate) mod description;
pub(crate) mod facts;
pub(crate) mod frames;
pub(crate) mod gc;
pub(crate) mod names;
pub(crate) mod occurrences;
mod recent_frames;
pub(crate) mod resolve;
mod roles;
pub(crate) mod run;
pub(crate) mod samples;
pub(crate) mod scaling;
pub(crate) mod settings;
mod shortfalls;
pub(crate) mod stable_names;
pub(crate) mod stacks;
mod throttle;
pub(crate) mod throws;
pub(crate) mod tracing;
pub(crate) mod types;
pub(crate) mod vitals;
pub(crate) mod waits;
