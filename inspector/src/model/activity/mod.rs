//! Reads each sample and wait once, into one record. Profiles, views, `locks`, `diff` and `report` all start from it.
//!
//! ```text
//! events ──weigh──> groups of one chunk ──read──> batches, by source ──collect──> a set for each kind
//! ```
//!
//! # Weights
//!
//! - JDK 25 often takes the stack of a `jdk.CPUTimeSample` at the next safepoint, which may be in another method. So
//!   where `jdk.ExecutionSample` is on too, the first gives the time in Java code and the second divides it among the
//!   stacks.
//! - In each period a JVM samples one thread in native code and up to five in Java, and goes on from there in the next.
//!   With 40 threads in native code, a sample therefore stands for 40 periods. The `wall` profile works that out from
//!   their order.
//! - A thread's first `jdk.ObjectAllocationSample` includes all that the thread allocated before the recording. jfrkit
//!   subtracts that if `jdk.ThreadAllocationStatistics` gives the amount. If not, and the sample is over three times
//!   the thread's mean, it gets the mean. Threads that started during the recording need no correction.
//! - async-profiler keeps one event per interval in its `alloc`, `live` and `nativemem` modes, and from version 4 in
//!   `lock`. Such an event weighs the interval, or its own size if that is larger.
//! - If a JVM's recording does not state its sampling period, the profile counts samples. For async-profiler, the times
//!   are estimates from its default of 10 ms, or 50 ms for `wall`.
//! - A wait, or a batch of wall-clock samples, counts only for the part that lies in the time range.
//! - Throttled exceptions share the rise of `jdk.ExceptionStatistics` between two of its readings. A thread's CPU
//!   samples stand for those that it lost, and Datadog's wall samples for the threads that their round passed over.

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
