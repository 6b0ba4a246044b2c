//! Generates Rust types for Java Flight Recorder events from a metadata file, in TOML or in HotSpot's XML dialect.
//!
//! Call [`generate`] from `build.rs`, then bring the types in with `include_events!` from `jfrkit-encoder` or
//! `jfrkit-format-spec`. They are plain structs that carry `#[derive(Event)]`, so they both write and read.

#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod rules;
mod to_toml;

#[cfg(feature = "generate")]
mod generator;

#[cfg(feature = "generate")]
pub use generator::{Error, generate};
#[cfg(feature = "generate")]
#[doc(hidden)]
pub use generator::{load, parse, to_rust};
