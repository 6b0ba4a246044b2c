//! Reads each sample and wait once, into one record. Profiles, views, `locks`, `diff` and `report` all start from it.
//!
//! ```text
//! events ──weigh──> groups of one chunk ──read──> batches, by source ──collect──> a set for each kind
//! ```

mod collect;
mod even_out;
mod live;
mod old_objects;
mod placed_time;
mod read;
mod record;
mod requests;
mod thin;
mod weigh;

pub(crate) use self::collect::{Activities, Collector, ReadActivities, Weights};
pub(crate) use self::read::Piece;
pub(crate) use self::record::{Activity, ActivitySet, Amount, Unit};
pub(crate) use self::requests::{ListRequests, MAX_ROUTES, OTHER_ROUTES, Request};
use self::thin::Thinner;
