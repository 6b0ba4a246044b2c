//! The events of one test, beside any number of others.

use std::cell::RefCell;
use std::future::{Future, poll_fn};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};
use std::{fmt, pin};

use jfrkit_format_spec::__private::Record;
use jfrkit_format_spec::Event;

use super::clock::CLOCK;
use super::events::{LongEntry, MonitorEnter};
use super::producer::Anchor;
use super::switchboard::{Capturing, Info};
use super::{platform, symbols};
use crate::error::{Error, Result};
use crate::sync::unpoisoned;
use crate::writer::{Context, Writer};

thread_local!(static CURRENT: RefCell<Option<Capture>> = const { RefCell::new(None) });

/// Collects the events that are committed within its scope, and no others. It needs no [`Recorder`](crate::Recorder), and
/// takes nothing from one that runs.
///
/// So that a test gives the same events each time, thresholds do not apply, and waits for locks are left out. A clone is
/// the same capture: give one to each thread or task that belongs to the test.
///
/// ```
/// use jfrkit_encoder::{Capture, Event, commit};
///
/// #[derive(Debug, PartialEq, Event)]
/// #[jfr(name = "shop.Refund", stack_trace = false)]
/// struct Refund {
///     cents: u32,
/// }
///
/// let capture = Capture::new();
/// capture.run(|| commit(&Refund { cents: 250 }));
/// commit(&Refund { cents: 1 });
///
/// let recording = jfrkit_decoder::Recording::from_bytes(capture.finish()?);
/// assert_eq!(recording.typed().collect::<Result<Vec<Refund>, _>>()?, [Refund { cents: 250 }]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Capture(Arc<Mutex<Option<Open>>>);

struct Open {
    writer: Writer<Vec<u8>>,
    /// Times follow the monotonic clock from here, so that they keep the order of the commits.
    began: (SystemTime, Instant),
    failure: Option<Error>,
    _capturing: Capturing,
}

/// A future has two of these impls, so the compiler cannot choose, and its message names the way out.
pub trait NoFuture<Kind> {}

pub struct ForAFutureUseCaptureWrap;

impl<T> NoFuture<()> for T {}
impl<T: Future> NoFuture<ForAFutureUseCaptureWrap> for T {}

/// Puts the outer capture back, also after a panic.
struct Entered(Option<Capture>);

impl Drop for Entered {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

impl Capture {
    /// A capture with no events yet.
    pub fn new() -> Self {
        CLOCK.calibrate_once();
        let (writer, began) = (Writer::new(Vec::new()), (SystemTime::now(), Instant::now()));
        Self(Arc::new(Mutex::new(Some(Open { writer, began, failure: None, _capturing: Capturing::new() }))))
    }

    /// The capture in whose scope this is called, for code that starts a thread or a task.
    pub fn current() -> Option<Self> {
        CURRENT.try_with(|current| current.borrow().clone()).ok().flatten()
    }

    /// Runs `work` in the scope of this capture, and of no other. A future would do its work only afterwards, so it does
    /// not compile to return one. Give that to [`wrap`](Self::wrap).
    ///
    /// ```compile_fail,E0283
    /// jfrkit_encoder::Capture::new().run(|| async {});
    /// ```
    pub fn run<R: NoFuture<Kind>, Kind>(&self, work: impl FnOnce() -> R) -> R {
        let _entered = Entered(CURRENT.replace(Some(self.clone())));
        work()
    }

    /// Puts the rest of this thread's life in the scope of this capture. In an async runtime's hook for new threads, that
    /// captures every task that is spawned.
    pub fn adopt_thread(&self) {
        CURRENT.set(Some(self.clone()));
    }

    /// A future that is in the scope of this capture whenever it is polled, on whichever thread.
    pub fn wrap<F: Future>(&self, future: F) -> impl Future<Output = F::Output> + use<F> {
        let capture = self.clone();
        async move {
            let mut future = pin::pin!(future);
            poll_fn(|context| capture.run::<_, ()>(|| future.as_mut().poll(context))).await
        }
    }

    /// How many values were [not stored whole](Writer::cut_values) so far.
    pub fn cut_values(&self) -> u64 {
        unpoisoned(&self.0).as_ref().map_or(0, |open| open.writer.cut_values())
    }

    /// The recording. What the clones are given afterwards is dropped.
    pub fn finish(self) -> Result<Vec<u8>> {
        let open =
            unpoisoned(&self.0).take().ok_or_else(|| Error::invalid("this capture has been finished already"))?;
        open.failure.map_or_else(|| open.writer.finish(), Err)
    }
}

impl Default for Capture {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").finish_non_exhaustive()
    }
}

/// Whether captures take events of this type. Those that depend on the luck of timing would make a test flaky.
pub(super) fn takes(info: Info) -> bool {
    info.event.is_some_and(|event| event.enabled)
        && ![MonitorEnter::info().name, LongEntry::info().name].contains(&info.name)
}

/// Adds the event to this thread's capture, if it has one.
#[cold]
pub(super) fn offer<E: Event>(info: Info, event: &E, nanos: Option<i64>, anchor: Option<&Anchor>) {
    let Some(capture) = Capture::current() else { return };
    let wants_stack = info.event.is_some_and(|event| event.stack_trace && !event.omitted.stack_trace);
    let (thread, stack) = (platform::current_thread(), anchor.filter(|_| wants_stack).and_then(symbols::named_stack));
    let duration = Duration::from_nanos(nanos.unwrap_or(0).max(0) as u64);
    if let Some(Open { writer, began, failure, .. }) = &mut *unpoisoned(&capture.0) {
        let context = Context::at(began.0 + began.1.elapsed() - duration).duration(duration).thread(&thread);
        if let Err(error) = writer.write_as(info, event, stack.iter().fold(context, Context::stack_trace)) {
            failure.get_or_insert(error);
        }
    }
}
