//! Measures how long a ready task waits for a thread. No stable runtime tells that of the program's own tasks.

use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use jfrkit_format_spec::__private::Record;
use jfrkit_format_spec::Event;

use super::Timer;
use super::periodic::Hook;

/// With so many still waiting, the runtime is stuck or does not run, and more would only pile up.
const MOST_WAITING: usize = 100;

#[derive(Event)]
#[jfr(name = "jfrkit.ReadyTask", label = "Wait Of A Ready Task", category = "Tracing", period = "100 ms")]
#[jfr(omit = "stack_trace", write_only)]
struct ReadyTask {}

/// The task that [`probe_runtime`](crate::RecorderBuilder::probe_runtime) asks a runtime to run.
#[derive(Debug)]
#[must_use = "it must be spawned"]
pub struct Probe {
    ready_since: Timer,
    _counted: Arc<()>,
}

impl Future for Probe {
    type Output = ();

    fn poll(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        self.ready_since.commit(&ReadyTask {});
        Poll::Ready(())
    }
}

pub(super) fn hook<Task>(mut spawn: impl FnMut(Probe) -> Task + Send + 'static) -> Hook {
    let waiting = Arc::new(());
    Hook::new(ReadyTask::info(), move || {
        if Arc::strong_count(&waiting) <= MOST_WAITING {
            spawn(Probe { ready_since: Timer::start(), _counted: waiting.clone() });
        }
    })
}
