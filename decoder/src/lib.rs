//! A fast, zero-copy reader of Java Flight Recorder files.
//!
//! ```
//! use jfrkit_decoder::{FieldPath, Recording};
//!
//! # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
//! let mut bytes = FieldPath::new("bytes");
//! let mut total = 0;
//! for chunk in Recording::open(path)?.chunks() {
//!     for event in chunk?.events_named("shop.Request") {
//!         total += bytes.get(event?).and_then(|value| value.as_i64()).unwrap_or(0);
//!     }
//! }
//! assert_eq!(total, 190_000);
//! # Ok::<(), jfrkit_decoder::Error>(())
//! ```
//!
//! | Layer | What it is |
//! |---|---|
//! | [`Recording`] | A file, folder, buffer or stream, compressed or not. It yields chunks. |
//! | [`Chunk`] | A self-contained part, with its own [`Schema`], clock and constants. It yields events. |
//! | [`Event`] | A `Copy` view of one event's bytes. Nothing is allocated for it. |
//! | [`Value`] | One field, found by name, by a [`FieldPath`], or in turn through [`Event::fields`]. |
//!
//! [`Event::deserialize`] fills a struct of your own through serde, and events and values implement `Serialize`.
//!
//! No input makes the reader panic, hang or allocate from an unchecked count. Errors come from the iterators over
//! chunks and events, which end after giving one. Reading a field of an event that you were given cannot fail.

#[doc(hidden)]
mod assemble;
#[doc(hidden)]
mod checkpoint;
mod chunk;
#[doc(hidden)]
mod cursor;
mod de;
mod error;
mod events;
mod input;
#[doc(hidden)]
mod layout;
mod legacy;
#[doc(hidden)]
pub mod limits;
mod object;
mod path;
#[doc(hidden)]
mod pools;
mod prefetch;
#[doc(hidden)]
mod record;
mod ser;
mod text;
mod time;
#[doc(hidden)]
mod trail;
mod typed;
mod value;
mod varint_run;

pub use chunk::Chunk;
pub use error::{Error, ErrorKind, Result};
pub use events::{Event, Events};
pub use input::{Chunks, Recording};
pub use jfrkit_format_spec::{Annotation, Field, Primitive, Schema, Setting, TimeUnit, Type, Unit};
pub use object::{Array, Elements, Fields, Object};
pub use path::FieldPath;
pub use text::Text;
pub use time::{Timespan, Timestamp};
pub use value::Value;

/// The stored form of a chunk. For jfrkit's own crates, and not part of the stable API.
#[doc(hidden)]
pub mod raw {
    pub use crate::assemble::Assembler;
    pub use crate::checkpoint::{Checkpoint, PoolPart};
    pub use crate::cursor::{Cursor, StoredString};
    pub use crate::input::{Piece, holds_several_recordings, is_chunk_file, is_filled_in};
    pub use crate::layout::{Layout, Layouts, Meaning, Slot, Stored};
    pub use crate::path::first_field;
    pub use crate::pools::{Constant, Pools};
    pub use crate::record::{RESIDENT_BYTES, Record, Records};
    pub use crate::time::Clock;
    pub use crate::trail::{Budget, Mark, Trail};
}
