//! Recordings, their chunks one after the other, and what was lost on the way. Nothing here knows what an event means.

mod census;
mod loaded;
mod origin;
pub(crate) mod parallel;
mod per_type;
mod recordings;
mod remarks;
mod time;

pub(crate) use self::census::Tally;
pub(crate) use self::loaded::{CheckedEvents, Loaded};
pub(crate) use self::per_type::PerType;
pub(crate) use self::recordings::Recordings;
pub(crate) use self::remarks::Remarks;
pub use self::time::Moment;
pub(crate) use self::time::{TimeRange, Window, hull};
