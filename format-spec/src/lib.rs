//! The Java Flight Recorder format, as the encoder and the decoder share it.

mod schema;
#[doc(hidden)]
pub mod wire;

pub use schema::{Annotation, Field, Primitive, Schema, Setting, TimeUnit, Type, Unit};
