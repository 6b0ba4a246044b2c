//! Turns samples into the JDK's events.

use std::sync::Arc;

use jfrkit_format_spec::__private::{Record, TypeInfo};
use jfrkit_format_spec::{Event, StackTrace, Thread, ThreadState};

use crate::recorder::platform::foreign::{PoolKey, commit};
use crate::recorder::producer::Stack;
use crate::recorder::session::RUNNABLE_KEY;
use crate::recorder::span_mark::SpanMark;

// async-profiler's converter reads the JDK's types by position, and fails on a further field. So a sample's span goes
// into types of our own.

/// The JDK's `jdk.CPUTimeSample` in another package. async-profiler's converter would add events of that name to the
/// execution samples, which other readers need. The JDK's views find a type by the last part of its name.
#[derive(Event)]
#[jfr(name = "jfrkit.CPUTimeSample", label = "CPU Time Sample", category = "Profiling", write_only)]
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
    stack_trace: PoolKey<StackTrace>,
    #[jfr(label = "Thread State", pooled)]
    state: PoolKey<ThreadState>,
}

#[derive(Event)]
#[jfr(name = "jfrkit.SpanSample", label = "CPU Time Sample In A Span", category = "Profiling", write_only)]
#[jfr(omit = ["duration", "thread"])]
struct SpanSample {
    #[jfr(label = "Thread", pooled)]
    event_thread: Arc<Thread>,
    #[jfr(label = "Sampling Period", unit = "ticks")]
    sampling_period: u64,
    #[jfr(label = "Span")]
    span: Option<&'static str>,
    #[jfr(label = "Span Id", relation = "tracing.SpanId")]
    span_id: u64,
}

#[derive(Event)]
#[jfr(name = "jfrkit.WallClockSample", label = "Wall-Clock Sample", category = "Profiling", write_only)]
#[jfr(omit = ["duration", "thread"])]
pub(super) struct WallClockSample {
    #[jfr(label = "Thread", pooled)]
    event_thread: Arc<Thread>,
    #[jfr(label = "Sampling Period", unit = "ticks")]
    sampling_period: u64,
    #[jfr(label = "Span")]
    span: Option<&'static str>,
    #[jfr(label = "Span Id", relation = "tracing.SpanId")]
    span_id: u64,
}

pub(super) fn types() -> [&'static TypeInfo<'static>; 3] {
    [CpuTimeSample::info(), CpuTimeSamplesLost::info(), ExecutionSample::info()]
}

pub(super) struct Sample<'a> {
    pub(super) thread: &'a Arc<Thread>,
    pub(super) ticks: i64,
    /// The nanoseconds that it stands for.
    pub(super) weight: u64,
    pub(super) span: SpanMark,
    /// One with no frames is a failure: the thread was in code of no known library.
    pub(super) stack: &'a [u64],
}

/// Each commit gives false if the event was dropped.
impl Sample<'_> {
    fn stack(&self) -> Stack<'_> {
        if self.stack.len() < 2 { Stack::None } else { Stack::Given(self.stack) }
    }

    pub(super) fn commit_cpu_time(&self) -> bool {
        let (&Self { thread, ticks, weight: sampling_period, span, .. }, stack) = (self, self.stack());
        let failed = matches!(stack, Stack::None);
        if !commit(ticks, stack, |_| CpuTimeSample {
            event_thread: thread.clone(),
            failed,
            sampling_period,
            biased: false,
        }) {
            return false;
        }
        if !failed {
            commit(ticks, stack, |key| ExecutionSample {
                sampled_thread: thread.clone(),
                stack_trace: PoolKey::new(key),
                state: PoolKey::new(RUNNABLE_KEY),
            });
        }
        if span.id() != 0 {
            commit(ticks, stack, |_| SpanSample {
                event_thread: thread.clone(),
                sampling_period,
                span: span.name(),
                span_id: span.id(),
            });
        }
        true
    }

    pub(super) fn commit_wall_time(&self) -> bool {
        let &Self { thread, ticks, weight: sampling_period, span, .. } = self;
        let (span, span_id) = (span.name(), span.id());
        commit(ticks, self.stack(), |_| WallClockSample {
            event_thread: thread.clone(),
            sampling_period,
            span,
            span_id,
        })
    }
}

pub(super) fn commit_lost(thread: &Arc<Thread>, ticks: i64, count: u64) -> bool {
    let lost_samples = count.try_into().unwrap_or(i32::MAX);
    commit(ticks, Stack::None, |_| CpuTimeSamplesLost { lost_samples, event_thread: thread.clone() })
}
