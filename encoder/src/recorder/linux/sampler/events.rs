//! Turns samples into the JDK's events.

use std::sync::{Arc, LazyLock};

use jfrkit_format_spec::__private::{Encode, Extent, Layout, Output, Pools, Record, Shape, TypeInfo};
use jfrkit_format_spec::{Event, StackTrace, Thread, ThreadState};

use crate::recorder::producer::{Stack, with_producer};
use crate::recorder::switchboard;

#[derive(Event)]
#[jfr(name = "jdk.CPUTimeSample", label = "CPU Time Sample", category = "Profiling", write_only)]
#[jfr(omit = ["duration", "thread"])]
pub(super) struct CpuTimeSample {
    #[jfr(label = "Thread", pooled)]
    event_thread: Arc<Thread>,
    #[jfr(label = "Failed")]
    failed: bool,
    #[jfr(label = "Sampling Period", unit = "ticks")]
    sampling_period: u64,
    #[jfr(label = "Biased")]
    biased: bool,
}

#[derive(Event)]
#[jfr(name = "jdk.CPUTimeSamplesLost", label = "CPU Time Samples Lost", category = "Profiling", write_only)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
struct CpuTimeSamplesLost {
    #[jfr(label = "Lost Samples")]
    lost_samples: i32,
    #[jfr(label = "Thread", pooled)]
    event_thread: Arc<Thread>,
}

#[derive(Event)]
#[jfr(name = "jdk.ExecutionSample", label = "Execution Sample", category = "Profiling", write_only)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
pub(super) struct ExecutionSample {
    #[jfr(label = "Thread", pooled)]
    sampled_thread: Arc<Thread>,
    #[jfr(label = "Stack Trace", pooled)]
    stack_trace: StackKey,
    #[jfr(label = "Thread State", pooled)]
    state: Arc<ThreadState>,
}

/// The key of a stack in the pool, for an event whose stack trace is not in the usual place.
struct StackKey(u64);

impl Encode for StackKey {
    const SHAPE: Shape = StackTrace::SHAPE;
    const EXTENT: Extent = Extent::KEY;

    fn info() -> &'static TypeInfo<'static> {
        <StackTrace as Encode>::info()
    }

    fn encode<O: Output>(&self, out: &mut O, _: &mut dyn Pools, _: Layout) {
        out.varint(self.0);
    }
}

pub(super) fn types() -> [&'static TypeInfo<'static>; 3] {
    [CpuTimeSample::info(), CpuTimeSamplesLost::info(), ExecutionSample::info()]
}

/// A stack with no frames is a failure: the thread was in code of no known library.
pub(super) fn commit_sample(thread: &Arc<Thread>, ticks: i64, sampling_period: u64, stack: &[u64]) {
    static RUNNABLE: LazyLock<Arc<ThreadState>> = LazyLock::new(|| ThreadState::new("STATE_RUNNABLE"));
    let failed = stack.len() < 2;
    let stack = if failed { Stack::None } else { Stack::Given(stack) };
    commit(ticks, stack, |_| CpuTimeSample { event_thread: thread.clone(), failed, sampling_period, biased: false });
    if !failed {
        commit(ticks, stack, |key| ExecutionSample {
            sampled_thread: thread.clone(),
            stack_trace: StackKey(key),
            state: RUNNABLE.clone(),
        });
    }
}

pub(super) fn commit_lost(thread: &Arc<Thread>, ticks: i64, count: u64) {
    let lost_samples = count.try_into().unwrap_or(i32::MAX);
    commit(ticks, Stack::None, |_| CpuTimeSamplesLost { lost_samples, event_thread: thread.clone() });
}

/// `make` is given the stack's key.
fn commit<E: Event>(ticks: i64, stack: Stack<'_>, make: impl Fn(u64) -> E) {
    if let Some(state) = switchboard::state_of(E::info()) {
        with_producer(state, |producer| producer.write_with(&make, state, ticks, stack));
    }
}
