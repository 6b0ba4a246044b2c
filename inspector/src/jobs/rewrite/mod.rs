//! Writes recordings from recordings: smaller, joined, split, repaired, or as text and back.
//!
//! | Job | What it is for |
//! |---|---|
//! | [`Scrub`] | Leaving out events and secrets, before a recording is shared |
//! | [`merge`] | One recording from those of several JVMs |
//! | [`assemble`], [`Disassemble`] | Joining and splitting chunks |
//! | [`repair`] | Saving what a dying process left |
//! | [`symbolize`] | Naming the frames of a Rust program that ran stripped |
//! | [`validate`] | Finding what would trip a reader |
//! | [`dump`], [`encode`] | Editing a recording as JSON Lines |

mod clock;
mod copy;
mod cut;
mod handed_on;
mod overwrite;
mod rebuild;
mod repair;
mod report;
mod salvage;
mod scrub;
mod symbolize;
mod text;
mod type_shapes;
mod validate;
mod wrappers;

pub use copy::{Disassemble, assemble};
#[doc(hidden)]
pub use overwrite::is_another_recording;
pub use repair::repair;
pub use report::Rewritten;
pub use scrub::{Scrub, merge};
pub use symbolize::symbolize;
pub use text::{dump, encode};
pub use validate::{Finding, Validation, validate};
