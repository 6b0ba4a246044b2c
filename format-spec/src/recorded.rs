use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::typed::private::{DecodeRecord, Record, TypeInfo};
use crate::{Event, FromEvent, StackTrace, Thread, ValueType};

/// An event with its standard fields. Reading `Recorded<E>` in place of `E` also builds each distinct thread and
/// stack trace, once per chunk.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Recorded<E> {
    /// When the event began.
    pub start_time: SystemTime,
    /// Zero for an instant.
    pub duration: Duration,
    /// The field `eventThread`.
    pub thread: Option<Arc<Thread>>,
    /// The field `stackTrace`.
    pub stack_trace: Option<Arc<StackTrace>>,
    /// The event's own fields.
    pub event: E,
}

#[derive(ValueType)]
#[jfr(crate = crate)]
#[allow(unreachable_pub)]
pub struct StandardFields {
    start_time: SystemTime,
    duration: Option<Duration>,
    #[jfr(pooled)]
    event_thread: Option<Arc<Thread>>,
    #[jfr(pooled)]
    stack_trace: Option<Arc<StackTrace>>,
}

impl<E: Event + DecodeRecord> FromEvent for Recorded<E> {
    type Event = E;
    type Standard = StandardFields;

    fn standard_info() -> &'static TypeInfo<'static> {
        StandardFields::info()
    }

    #[inline]
    fn assemble(standard: StandardFields, event: E) -> Self {
        let StandardFields { start_time, duration, event_thread: thread, stack_trace } = standard;
        Self { start_time, duration: duration.unwrap_or_default(), thread, stack_trace, event }
    }
}
