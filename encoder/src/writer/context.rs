use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jfrkit_format_spec::{Recorded, StackTrace, Thread};

use crate::error::{Error, ErrorKind, Result};

/// When and where an event happened. What its type omits is ignored.
///
/// The writer knows a thread or stack trace that it has seen by its `Arc`, so keep and reuse them.
///
/// ```
/// use std::time::{Duration, SystemTime};
///
/// use jfrkit_encoder::{Context, Thread};
///
/// let thread = Thread::new("worker", 2);
/// let context = Context::at(SystemTime::now()).duration(Duration::from_millis(3)).thread(&thread);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Context<'a> {
    pub(super) start_nanos: i64,
    pub(super) duration_nanos: i64,
    /// The duration is stored as "forever", and is not `Duration::MAX`.
    pub(super) is_duration_cut: bool,
    pub(super) thread: Option<&'a Arc<Thread>>,
    pub(super) stack_trace: Option<&'a Arc<StackTrace>>,
}

#[inline]
pub(crate) fn nanos(duration: Duration) -> i64 {
    duration.as_nanos().try_into().unwrap_or(i64::MAX)
}

#[inline]
pub(crate) fn unix_nanos(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or_else(|before| -nanos(before.duration()), nanos)
}

impl<'a> Context<'a> {
    /// A time outside the range has been moved to one of its ends.
    #[inline(always)]
    pub(super) fn check(self) -> Result<()> {
        let fits = self.start_nanos.unsigned_abs() < i64::MAX as u64;
        if fits { Ok(()) } else { Err(Error::new(ErrorKind::Limit, "an event must start in the years 1678 to 2261")) }
    }

    /// An instant, with no thread or stack trace. The writer refuses a time outside the years 1678 to 2261.
    #[inline]
    pub fn at(start: SystemTime) -> Self {
        Self::at_unix_nanos(unix_nanos(start))
    }

    /// The same as [`at`](Self::at), from nanoseconds since the Unix epoch.
    #[inline]
    pub fn at_unix_nanos(start: i64) -> Self {
        Self { start_nanos: start, duration_nanos: 0, is_duration_cut: false, thread: None, stack_trace: None }
    }

    /// How long the event lasted.
    #[inline]
    pub fn duration(self, duration: Duration) -> Self {
        let duration_nanos = nanos(duration);
        Self { duration_nanos, is_duration_cut: duration_nanos == i64::MAX && duration != Duration::MAX, ..self }
    }

    /// The thread on which it happened.
    #[inline]
    pub fn thread(self, thread: &'a Arc<Thread>) -> Self {
        Self { thread: Some(thread), ..self }
    }

    /// The code in which it happened.
    #[inline]
    pub fn stack_trace(self, stack_trace: &'a Arc<StackTrace>) -> Self {
        Self { stack_trace: Some(stack_trace), ..self }
    }
}

/// The context of an event that was read, to write it again.
impl<'a, E> From<&'a Recorded<E>> for Context<'a> {
    fn from(recorded: &'a Recorded<E>) -> Self {
        let (thread, stack_trace) = (recorded.thread.as_ref(), recorded.stack_trace.as_ref());
        Self { thread, stack_trace, ..Self::at(recorded.start_time).duration(recorded.duration) }
    }
}
