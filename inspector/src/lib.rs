//! Inspects, converts, compares and rewrites Java Flight Recorder files. It has every job of the `jfrkit`
//! command but `bench`, `record` and `mcp`.
//!
//! Every job reads an [`Input`], which holds the recordings, a [`Filter`] and, afterwards, what was lost.
//!
//! | To | Use |
//! |---|---|
//! | Print events, counts, types or structure | [`Print`], [`Summary`], [`metadata`], [`Structure`] |
//! | Find out what is wrong | [`report`] |
//! | Answer a question | [`Query`], [`view`], [`locks`] |
//! | Export rows, profiles or a timeline | [`export`], [`profile`], [`trace`] |
//! | Test a program by its recordings | [`diff`], [`check`], [`Snapshot`] |
//! | Write recordings from recordings | [`rewrite`] |
//!
//! A result is plain data, and an [`Output`] in some of the [`Format`]s.
//!
//! To read events yourself, use the [`decoder`].

mod error;
mod files;
mod ids;
mod input;
mod jobs;
mod jvm;
mod model;
mod mutex;
mod output;
mod secrets;
mod select;
mod text;
mod text_files;
mod walk;

pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use files::{abandon_pending_files, keep_as_private_as, write_atomically};
pub use input::Moment;
pub use jfrkit_decoder as decoder;
pub use jobs::print::{Print, Snapshot, Structure, Summary};
pub use jobs::query::Query;
#[cfg(unix)]
#[doc(hidden)]
pub use jobs::record;
pub use jobs::{check, diff, export, locks, metadata, profile, report, rewrite, trace, view};
pub use output::{Format, Output, Writes};
#[doc(hidden)]
pub use secrets::without_secrets;
pub use select::{Filter, Input};
#[doc(hidden)]
pub use text::spell::{terminal_safe, terminal_safe_line};
#[cfg(feature = "arrow")]
pub use {arrow_array, arrow_schema};
#[doc(hidden)]
pub use {jobs::query::QueryOptions, select::Scope};
