//! The encoder against our decoder and against real JDKs.

mod bounds;
mod capture;
mod cuts;
mod earlier_runs;
#[cfg(unix)]
mod endings;
mod environment;
mod every_type;
mod everyday_types;
mod flight;
#[cfg(unix)]
mod fork;
#[cfg(native)]
mod harm;
#[cfg(native)]
mod heap;
mod jdk_reads;
mod locks;
mod models;
mod other_readers;
mod process;
mod random_schemas;
mod recorder;
mod round_trip;
#[cfg(native)]
mod sampler;
mod stacks;
mod support;
#[cfg(feature = "tracing")]
mod tracing_layer;
mod typed_reading;
mod writer;
mod written_fixtures;
