//! Inspects, converts, compares and rewrites Java Flight Recorder files. Whatever the `jfrkit` command does, a program
//! can do through this library.
//!
//! Every job reads an [`Input`], which holds the recordings, a [`Filter`] and, afterwards, what was lost.
//!
//! | To | Use |
//! |---|---|
//! | Print events, counts, types or structure | [`Print`], [`Summary`], [`metadata`], [`Structure`] |
//! | Find out what is wrong | [`report`] |
//! | Answer a question | [`Query`], [`view`], [`locks`] |
//! | Export rows or profiles | [`table`], [`profile`] |
//! | Test a program by its recordings | [`diff`], [`check`], [`Snapshot`] |
//! | Write recordings from recordings | [`rewrite`] |
//!
//! To read events yourself, use the [`decoder`].

mod ask;
pub mod check;
pub mod diff;
mod document;
mod error;
mod files;
mod ids;
mod input;
mod jvm;
pub mod locks;
pub mod metadata;
mod print;
pub mod profile;
mod query;
mod redact;
pub mod report;
pub mod rewrite;
mod sheet;
pub mod table;
mod text;
pub mod view;
mod walk;

pub use ask::Query;
pub use error::{Error, ErrorKind, Result};
#[doc(hidden)]
pub use files::{abandon_pending_files, keep_as_private_as, write_atomically};
pub use input::{Filter, Input, Moment};
pub use jfrkit_decoder as decoder;
pub use print::{Print, Snapshot, Structure, Summary};
#[doc(hidden)]
pub use redact::without_secrets;
#[doc(hidden)]
pub use text::spell::{terminal_safe, terminal_safe_line};
