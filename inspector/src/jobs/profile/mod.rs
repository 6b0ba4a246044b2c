//! Stack profiles of CPU, wall-clock time, memory, waits, exceptions, or any event with a stack trace.
//!
//! The events and weights are chosen to suit the writer: a JVM, async-profiler, Datadog's profiler or jfrkit's recorder.
//! [`Export`] writes a profile in another tool's format.

mod collapsed;
mod export;
mod firefox;
mod flamegraph;
mod pprof;
mod read;
mod shape;
mod tree;

pub use self::export::{Export, Weight};
pub use crate::jvm::source::Kind;
