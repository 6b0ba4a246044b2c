//! What a program calls to record an event.

use std::sync::atomic::Ordering;

use jfrkit_format_spec::Event;

use super::capture;
use super::clock::CLOCK;
use super::producer::{Anchor, Stack, with_producer};
use super::switchboard::{self, Enabled, Info};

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
        record(event, state, None);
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
    commit_as(E::info(), event, None, Stack::None);
}

/// For the recorder's own events. `info` may be made at run time, and `readings` are the clock's at both ends. The event
/// gets `stack` only if its type wants one.
#[inline(never)]
pub(crate) fn commit_as<E: Event>(info: Info, event: &E, readings: Option<(i64, i64)>, stack: Stack<'_>) {
    let Some(state) = switchboard::state_of(info) else { return };
    let duration = readings.map(|(start, end)| CLOCK.span(end - start));
    if state.is_captured() {
        capture::offer(info, event, duration, if let Stack::Own(anchor) = stack { Some(anchor) } else { None });
    }
    if state.is_recorded() && duration.is_none_or(|duration| reaches_threshold(info, duration)) {
        write(event, state, readings, stack);
    }
}

#[inline(always)]
fn reaches_threshold(info: Info, nanos: i64) -> bool {
    nanos as u64 >= info.switch.threshold_nanos.load(Ordering::Relaxed)
}

/// Whether an event that lasted so long would go anywhere.
#[inline(always)]
fn is_wanted(info: Info, state: Enabled, (start, end): (i64, i64)) -> bool {
    reaches_threshold(info, CLOCK.span(end - start)) || state.is_captured()
}

/// As [`is_enabled`], for a type that may be made at run time and an event that lasted over these readings.
#[cfg(feature = "tracing")]
pub(crate) fn wants(info: Info, readings: (i64, i64)) -> bool {
    switchboard::state_of(info).is_some_and(|state| is_wanted(info, state, readings))
}

/// Tells this thread's signal handler which span it is in, and takes the stacks that the handler has for it.
#[cfg(feature = "tracing")]
pub(crate) fn with_presence(info: Info, work: impl Fn(&super::platform::Presence)) {
    if let Some(state) = switchboard::state_of(info).filter(|state| state.is_recorded()) {
        with_producer(state, |producer| work(&producer.committer.presence));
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
        if let Some((state, readings)) = self.end::<E>() {
            record(event, state, Some(readings));
        }
    }

    /// As [`commit`](Self::commit), but the event is made only if it will be recorded.
    #[inline(always)]
    pub fn commit_with<E: Event>(self, make: impl FnOnce() -> E) {
        if let Some((state, readings)) = self.end::<E>() {
            record(&make(), state, Some(readings));
        }
    }

    /// As [`commit_with`](Self::commit_with), with a stack trace that starts at the caller of this one's caller.
    #[inline(always)]
    pub(crate) fn commit_for_caller<E: Event>(self, make: impl FnOnce() -> E) {
        if let Some((_, readings)) = self.end::<E>() {
            let anchor = Anchor::new();
            commit_as(E::info(), &make(), Some(readings), Stack::Own(&anchor));
        }
    }

    /// The clock's readings at the start and now.
    #[inline(always)]
    pub(crate) fn readings(self) -> (i64, i64) {
        (self.reading, CLOCK.read().max(self.reading))
    }

    #[inline(always)]
    fn end<E: Event>(self) -> Option<(Enabled, (i64, i64))> {
        let state = switchboard::state_of(E::info())?;
        let readings = self.readings();
        is_wanted(E::info(), state, readings).then_some((state, readings))
    }
}

/// Out of line, so that a call site stays small.
#[inline(never)]
fn record<E: Event>(event: &E, state: Enabled, readings: Option<(i64, i64)>) {
    let anchor = Anchor::new();
    if state.is_captured() {
        return commit_as(E::info(), event, readings, Stack::Own(&anchor));
    }
    write(event, state, readings, Stack::Own(&anchor));
}

#[inline(always)]
fn write<E: Event>(event: &E, state: Enabled, readings: Option<(i64, i64)>, stack: Stack<'_>) {
    with_producer(
        state,
        #[inline(always)]
        |producer| {
            let (start, duration) = producer.times(readings);
            let stack = if state.wants_stack_trace() && !E::OMITTED.stack_trace { stack } else { Stack::None };
            producer.write(event, state, start, duration, stack);
        },
    );
}
