//! Generates Rust types for Java Flight Recorder events from a metadata file, in TOML or in HotSpot's XML dialect.
//!
//! Call [`generate`] from `build.rs`, then bring the types in with `include_events!` from `jfrkit-encoder` or
//! `jfrkit-format-spec`. They are plain structs that carry `#[derive(Event)]`, so they both write and read.
//!
//! # HotSpot's XML
//!
//! | In XML | In TOML |
//! |---|---|
//! | `<Event name="X">`, `<Type name="X">`, `<Relation name="X">` | `jdk.X`, `jdk.types.X`, `jdk.types.X`; a name with a dot is kept |
//! | `thread`, `stackTrace`: false unless given | `omit` |
//! | `startTime="false"` or a `period`, without `cutoff` | `omit = ["duration"]` |
//! | a `<Type>` with one field | `simple = true` |
//! | a field of a `<Type>` without `struct="true"` | `pooled = true` |
//! | `<XmlType>`, `<XmlContentType>` | The file's own spellings for `type` and `unit` |
//! | `optional`, `maxLength`, `maxItemLength` (jfrkit's additions) | `optional`, `max_len`, `max_item_len` |
//!
//! Other attributes and unknown content types are ignored, since each JDK adds some.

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
