//! Ways to write a result: documents, tables and pages.

#[cfg(feature = "arrow")]
pub(crate) mod arrow;
pub(crate) mod cache;
pub(crate) mod document;
mod format;
pub(crate) mod page;
#[cfg(any(feature = "arrow", feature = "parquet"))]
pub(crate) mod pandas;
pub(crate) mod sheet;

pub use self::format::{Format, Output, Writes};

/// The JSON Schema of what a value is serialised as.
pub(crate) fn json_schema<T: schemars::JsonSchema>() -> String {
    let generator = schemars::generate::SchemaSettings::draft2020_12().for_serialize().into_generator();
    format!("{:#}\n", generator.into_root_schema_for::<T>().as_value())
}
