//! Writes Java Flight Recorder files that `jfr`, Mission Control and jfrkit read.
//!
//! | Layer | What it is |
//! |---|---|
//! | [`Event`](trait@Event) | A struct as an event type: derive it, or [include](include_events) it from a metadata file |
//! | [`Writer`] | One thread writes events with explicit times, threads and stacks to any `Write` |
//! | [`Recorder`] | Records a running program: what any thread [commits](commit()), and a CPU profile |
//! | [`SamplingAllocator`] | Lets the recorder tell what allocates, and what is still in use |
//! | [`Capture`] | The events of one test, beside any number of others |
//! | [`sync`] | Locks that record their contention |
//! | `TracingLayer` | Spans and events of the `tracing` crate; needs the feature `tracing` |
//!
//! ```
//! use jfrkit_encoder::{Event, Recorder, ValueType, commit};
//!
//! #[derive(Event)]
//! #[jfr(name = "shop.Order")]
//! struct Order {
//!     quantity: u32,
//!     article: Article,
//! }
//!
//! #[derive(ValueType)]
//! #[jfr(name = "shop.Article")]
//! struct Article {
//!     name: String,
//! }
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("shop.jfr");
//! let recorder = Recorder::builder().start(path)?;
//! commit(&Order { quantity: 2, article: Article { name: "Teapot".into() } });
//! recorder.stop()?;
//! # Ok::<(), jfrkit_encoder::Error>(())
//! ```

mod allocator;
mod chunk;
mod error;
mod inner_secrets;
mod recorder;
pub mod sync;
#[cfg(feature = "tracing")]
mod tracing;
mod writer;

pub use allocator::SamplingAllocator;
pub use error::{Error, ErrorKind, Result};
pub use jfrkit_derive::{EncoderEvent as Event, EncoderValueType as ValueType};
#[doc(hidden)]
pub use jfrkit_format_spec::__private;
pub use jfrkit_format_spec::__private::traits::Event;
pub use jfrkit_format_spec::{
    Class, ClassLoader, FrameType, Method, Module, Package, Recorded, SizeBounds, SizeHeader, StackFrame, StackTrace,
    Symbol, Thread, ThreadGroup, ThreadState, TimeUnit, Unit, include_events,
};
pub use recorder::{
    Capture, Period, Probe, Recorder, RecorderBuilder, Sampling, Settings, Summary, Timer, commit, is_enabled,
};
#[cfg(feature = "tracing")]
pub use tracing::TracingLayer;
pub use writer::{Context, FieldDefinition, FieldType, TypeDefinition, TypeHandle, Value, Writer};
