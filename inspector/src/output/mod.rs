//! Ways to write a result: documents, tables and pages.

pub(crate) mod cache;
pub(crate) mod document;
mod format;
pub(crate) mod page;
pub(crate) mod sheet;

pub use self::format::{Format, Output, Writes};
