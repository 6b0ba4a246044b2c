//! What a program calls to record an event.

use std::sync::atomic::Ordering;

use jfrkit_format_spec::Event;

use super::clock::CLOCK;
use super::producer::{Stack, with_producer};
use super::switchboard::{self, Enabled};

/// Records an instant event on this thread. Without a running [`Recorder`](crate::Recorder), or if the type is
/// disabled, this is one load and a branch.
///
/// It may allocate and lock, so it is not for a signal handler or a global allocator.
///
/// ```
/// #[derive(jfrkit_encoder::Event)]
/// #[jfr(name = "cache.Miss", stack_trace = false)]
/// struct Miss<'a> {
///     key: &'a str,
/// }
///
/// jfrkit_encoder::commit(&Miss { key: "user:7" });
/// ```
#[inline(always)]
pub fn commit<E: Event>(event: &E) {
    if let Some(state) = switchboard::state_of(E::info()) {
        record(event, state, None, state.wants_stack_trace());
    }
}

/// Whether an event of this type would be recorded now; for when making one takes work.
///
/// ```
/// #[derive(jfrkit_encoder::Event)]
/// struct Plan {
///     text: String,
/// }
///
/// if jfrkit_encoder::is_enabled::<Plan>() {
///     jfrkit_encoder::commit(&Plan { text: format!("{:?}", ["scan", "sort"]) });
/// }
/// ```
#[inline]
pub fn is_enabled<E: Event>() -> bool {
    switchboard::state_of(E::info()).is_some()
}

/// For periodic events, whose stack would be that of the recorder's own thread.
pub(crate) fn commit_without_stack_trace<E: Event>(event: &E) {
    if let Some(state) = switchboard::state_of(E::info()) {
        record(event, state, None, false);
    }
}

/// The start of a timed event. It may move between threads; the event belongs to the one that commits it.
///
/// ```
/// use jfrkit_encoder::{Event, Timer};
///
/// #[derive(Event)]
/// #[jfr(name = "db.Query", threshold = "5 ms")]
/// struct Query {
///     rows: u32,
/// }
///
/// let timer = Timer::start();
/// let rows = 3; // the work
/// timer.commit(&Query { rows });
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Timer {
    reading: i64,
}

impl Timer {
    /// Reads the clock.
    #[inline]
    pub fn start() -> Self {
        Self { reading: CLOCK.read() }
    }

    /// Records an event that lasted from the start until now, unless that is less than its type's threshold.
    #[inline(always)]
    pub fn commit<E: Event>(self, event: &E) {
        if let Some((state, end)) = self.end::<E>() {
            record(event, state, Some((self.reading, end)), state.wants_stack_trace());
        }
    }

    /// As [`commit`](Self::commit), but the event is made only if it will be recorded.
    #[inline(always)]
    pub fn commit_with<E: Event>(self, make: impl FnOnce() -> E) {
        if let Some((state, end)) = self.end::<E>() {
            record(&make(), state, Some((self.reading, end)), state.wants_stack_trace());
        }
    }

    #[inline(always)]
    fn end<E: Event>(self) -> Option<(Enabled, i64)> {
        let state = switchboard::state_of(E::info())?;
        let end = CLOCK.read().max(self.reading);
        let threshold = E::info().switch.threshold_nanos.load(Ordering::Relaxed);
        (CLOCK.span(end - self.reading) as u64 >= threshold).then_some((state, end))
    }
}

/// Out of line, so that a call site stays small.
#[inline(never)]
fn record<E: Event>(event: &E, state: Enabled, readings: Option<(i64, i64)>, with_stack: bool) {
    with_producer(
        state,
        #[inline(always)]
        |producer| {
            let (start, duration) = producer.times(readings);
            let stack = if with_stack && !E::OMITTED.stack_trace { Stack::Own } else { Stack::None };
            producer.write(event, state, start, duration, stack);
        },
    );
}
