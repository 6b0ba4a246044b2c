//! The encoder against our decoder and against real JDKs.

mod bounds;
mod every_type;
mod jdk_reads;
mod random_schemas;
mod support;
mod typed_reading;
mod writer;
mod written_fixtures;
