//! What the commands do. No job imports another.

pub mod check;
pub mod diff;
pub mod export;
pub mod locks;
pub mod metadata;
pub(crate) mod print;
pub mod profile;
pub(crate) mod query;
#[cfg(unix)]
pub mod record;
pub mod report;
pub mod rewrite;
pub mod trace;
pub mod view;
