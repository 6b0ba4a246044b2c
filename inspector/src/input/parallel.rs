//! Runs tasks on several threads, and hands on their outputs in the order of the tasks.
//!
//! ```text
//! tasks ──> workers ──> one queue for each task ──> sink
//!                       [head][ ][ ]...
//! ```
//! Only the head queue is drained, by whichever worker finds that nobody else is doing so. A worker waits while too
//! many outputs are queued and some of them are its own. The head's worker therefore waits only while the sink is busy.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use crate::error::{Error, Result};
use crate::mutex::lock;

/// Rendering recurses once for each reference that it follows, in frames that a debug build makes large.
const STACK_BYTES: usize = 32 << 20;
/// Never shown, since that task's own error comes first.
const EARLIER_FAILURE: &str = "an earlier task failed";

/// `work` gets its thread's `state`, a task, and a function that takes the task's outputs. The outputs that reach
/// `sink`, and the error, are the same for any number of threads.
pub(crate) fn in_order<Task, State, Output: Send>(
    threads: usize,
    tasks: impl Iterator<Item = Result<Task>> + Send,
    state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, Task, &mut dyn FnMut(Output) -> Result<()>) -> Result<()> + Sync,
    sink: impl FnMut(Output) -> Result<()> + Send,
) -> Result<()> {
    let tasks = Mutex::new(tasks.fuse().enumerate());
    let queues = Queues { head: 0, queues: VecDeque::new(), queued: 0, draining: false, stopped: false, error: None };
    let line = Line { queues: Mutex::new(queues), room: Condvar::new(), capacity: 2 * threads, sink: Mutex::new(sink) };
    let worker = || {
        let _guard = StopOnPanic(&line);
        let mut state = state();
        while let Some((number, task)) = { lock(&tasks).next() } {
            let mut emit = |output| line.push(number, Item::Output(output));
            let outcome = task.and_then(|task| work(&mut state, task, &mut emit));
            let failed = outcome.is_err();
            if line.push(number, Item::End(outcome)).is_err() || failed {
                break;
            }
        }
    };
    thread::scope(|scope| {
        // The caller's own stack may be small. If the system refuses a thread, the others do its share.
        let spawn = |_: &usize| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker).is_ok();
        if (0..threads).filter(spawn).count() == 0 {
            worker();
        }
    });
    lock(&line.queues).error.take().map_or(Ok(()), Err)
}

/// Gives `consume` what `work` makes of each task, in order, while `threads` further threads make the next ones. With
/// none, each is made when it is asked for.
pub(crate) fn ahead<Task, Output: Send, R>(
    threads: usize,
    tasks: impl Iterator<Item = Result<Task>> + Send,
    work: impl Fn(Task) -> Result<Output> + Sync,
    consume: impl FnOnce(&mut (dyn Iterator<Item = Result<Output>> + Send)) -> R,
) -> R {
    if threads == 0 {
        return consume(&mut tasks.map(|task| work(task?)));
    }
    let (sender, receiver) = mpsc::sync_channel(0);
    thread::scope(|scope| {
        scope.spawn(|| {
            let sender = sender;
            let send = |output| sender.send(Ok(output)).map_err(|_| Error::new("nothing more is wanted"));
            if let Err(error) = in_order(threads, tasks, || (), |(), task, emit| emit(work(task)?), send) {
                let _ = sender.send(Err(error));
            }
        });
        consume(&mut receiver.into_iter())
    })
}

/// A task's turn with a value that the tasks of [`in_order`] use one after the other.
pub(crate) struct Turn<T> {
    from_earlier: mpsc::Receiver<T>,
    to_later: mpsc::Sender<T>,
}

impl<T> Turn<T> {
    /// One for each task, in their order.
    pub(crate) fn each(value: T) -> impl Iterator<Item = Self> {
        let (first, mut next) = mpsc::channel();
        let _ = first.send(value);
        std::iter::repeat_with(move || {
            let (to_later, from_this) = mpsc::channel();
            Self { from_earlier: std::mem::replace(&mut next, from_this), to_later }
        })
    }

    /// Waits until the earlier tasks have had theirs. It fails if one of them ended without.
    pub(crate) fn take<R>(self, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        let mut value = self.from_earlier.recv().map_err(|_| Error::new(EARLIER_FAILURE))?;
        let result = work(&mut value);
        // There may be no later task.
        let _ = self.to_later.send(value);
        Ok(result)
    }
}

enum Item<Output> {
    Output(Output),
    End(Result<()>),
}

struct Queues<Output> {
    /// The number of the task that `queues[0]` belongs to.
    head: usize,
    queues: VecDeque<VecDeque<Item<Output>>>,
    /// Outputs that are queued, or in the sink.
    queued: usize,
    draining: bool,
    stopped: bool,
    error: Option<Error>,
}

struct Line<Output, Sink> {
    queues: Mutex<Queues<Output>>,
    room: Condvar,
    capacity: usize,
    sink: Mutex<Sink>,
}

impl<Output, Sink: FnMut(Output) -> Result<()>> Line<Output, Sink> {
    fn push(&self, task: usize, item: Item<Output>) -> Result<()> {
        let mut state = lock(&self.queues);
        let place = task - state.head;
        if state.queues.len() <= place {
            state.queues.resize_with(place + 1, VecDeque::new);
        }
        state.queued += usize::from(matches!(item, Item::Output(_)));
        state.queues[place].push_back(item);
        if !state.draining {
            state = self.drain(state);
        }
        let must_wait = |state: &mut Queues<Output>| {
            let own = task.checked_sub(state.head).and_then(|place| state.queues.get(place));
            !state.stopped && state.queued > self.capacity && own.is_some_and(|queue| !queue.is_empty())
        };
        let state = self.room.wait_while(state, must_wait).unwrap_or_else(PoisonError::into_inner);
        if state.stopped { Err(Error::new(EARLIER_FAILURE)) } else { Ok(()) }
    }

    fn drain<'a>(&'a self, mut state: MutexGuard<'a, Queues<Output>>) -> MutexGuard<'a, Queues<Output>> {
        state.draining = true;
        while !state.stopped
            && let Some(item) = state.queues.front_mut().and_then(VecDeque::pop_front)
        {
            let outcome = match item {
                Item::Output(output) => {
                    drop(state);
                    let outcome = lock(&self.sink)(output);
                    state = lock(&self.queues);
                    state.queued -= 1;
                    outcome
                }
                Item::End(outcome) => {
                    state.queues.pop_front();
                    state.head += 1;
                    outcome
                }
            };
            state.stopped |= outcome.is_err();
            state.error = outcome.err();
            self.room.notify_all();
        }
        state.draining = false;
        state
    }
}

/// Without this, the other workers would wait for ever for the task that panicked.
struct StopOnPanic<'a, Output, Sink>(&'a Line<Output, Sink>);

impl<Output, Sink> Drop for StopOnPanic<'_, Output, Sink> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(&self.0.queues).stopped = true;
            self.0.room.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(threads: usize, failing: &[usize]) -> (Vec<(usize, usize)>, Option<String>) {
        let mut seen = Vec::new();
        let work = |(): &mut (), task: usize, emit: &mut dyn FnMut((usize, usize)) -> Result<()>| {
            (0..task % 23).try_for_each(|part| emit((task, part)))?;
            if failing.contains(&task) { Err(Error::new(task)) } else { Ok(()) }
        };
        let sink = |output| {
            seen.push(output);
            Ok(())
        };
        let outcome = in_order(threads, (0..500).map(Ok), || (), work, sink);
        (seen, outcome.err().map(|error| error.to_string()))
    }

    #[test]
    fn outputs_and_errors_come_in_the_order_of_the_tasks() {
        let outputs =
            |tasks| (0..tasks).flat_map(|task| (0..task % 23).map(move |part| (task, part))).collect::<Vec<_>>();
        for threads in [1, 2, 7] {
            assert_eq!(run(threads, &[]), (outputs(500), None));
            assert_eq!(run(threads, &[298, 299, 300]), (outputs(299), Some("298".to_owned())));
        }
    }

    #[test]
    fn turns_are_taken_in_order_and_a_failed_task_holds_up_no_other() {
        let (mut sums, tasks) = (Vec::new(), (1..100).zip(Turn::each(0)).map(Ok));
        let work = |(): &mut (), (task, turn): (u32, Turn<u32>), emit: &mut dyn FnMut(u32) -> Result<()>| {
            let add = |sum: &mut u32| std::mem::replace(sum, *sum + task);
            if task == 50 { Err(Error::new(task)) } else { emit(turn.take(add)?) }
        };
        let sink = |sum| {
            sums.push(sum);
            Ok(())
        };
        assert_eq!(in_order(5, tasks, || (), work, sink).unwrap_err().to_string(), "50");
        assert_eq!(sums, Vec::from_iter((0..49).map(|task| task * (task + 1) / 2)));
    }

    #[test]
    fn a_failing_sink_stops_endless_tasks() {
        let outcome = in_order(3, (0..).map(Ok), || (), |(), task: u64, emit| emit(task), |_| Err(Error::new("full")));
        assert_eq!(outcome.unwrap_err().to_string(), "full");
    }
}
