//! Inspects, converts, compares and rewrites Java Flight Recorder files. Whatever the `jfrkit` command does, a program
//! can do through this library.
//!
//! Every job reads an [`Input`], which holds the recordings, a [`Filter`] and, afterwards, what was lost.
//!
//! | To | Use |
//! |---|---|
//! | Print events, counts, types or structure | [`Print`], [`Summary`], [`metadata`], [`Structure`] |
//! | Answer a question | [`view`], [`locks`] |
//! | Export rows or profiles | [`table`], [`profile`] |
//! | Test a program by its recordings | [`diff`], [`check`], [`Snapshot`] |
//! | Write recordings from recordings | [`rewrite`] |
//!
//! To read events yourself, use the [`decoder`].

pub mod check;
pub mod diff;
mod error;
mod files;
mod filter;
mod input;
mod known;
pub mod locks;
pub mod metadata;
mod parallel;
mod pattern;
mod print;
pub mod profile;
mod quantity;
mod query;
pub mod rewrite;
mod settings;
mod snapshot;
mod spell;
mod structure;
mod summary;
pub mod table;
pub mod view;

pub use error::{Error, Result};
#[doc(hidden)]
pub use files::{abandon_pending_files, write_atomically};
pub use filter::{Filter, Moment};
pub use input::Input;
pub use jfrkit_decoder as decoder;
pub use print::Print;
pub use snapshot::Snapshot;
#[doc(hidden)]
pub use spell::{terminal_safe, terminal_safe_line};
pub use structure::Structure;
pub use summary::Summary;
