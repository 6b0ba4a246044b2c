//! Turns the heap's samples into events, on the writer thread.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant, SystemTime};

use foldhash::HashMap;
use jfrkit_format_spec::__private::Record;
use jfrkit_format_spec::{Class, Event, StackTrace, Thread};

use super::{is_the_global_allocator, switch_off, switch_on, with_state};
use crate::error::{Error, Result};
use crate::recorder::platform::foreign::{PoolKey, commit};
use crate::recorder::platform::modules::Modules;
use crate::recorder::producer::Stack;
use crate::recorder::session::Session;

/// With less, sampling would be most of what the program does.
const MIN_INTERVAL: u64 = 1024;
const USAGE_PERIOD: Duration = Duration::from_secs(1);
/// A listing can fill a chunk, so it comes only this often, and for each dump and the stop.
const LISTING_PERIOD: Duration = Duration::from_secs(30);

#[derive(Event)]
#[jfr(name = "jdk.ObjectAllocationSample", label = "Allocation Sample", category = "Memory", write_only)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
struct AllocationSample {
    #[jfr(label = "Thread", pooled)]
    event_thread: Arc<Thread>,
    #[jfr(label = "Stack Trace", pooled)]
    stack_trace: PoolKey<StackTrace>,
    /// An allocator is not told the type.
    #[jfr(label = "Class", pooled)]
    object_class: Option<Arc<Class>>,
    #[jfr(label = "Weight", unit = "bytes")]
    weight: u64,
}

#[derive(Event)]
#[jfr(name = "jfrkit.LiveMemory", label = "Live Memory", category = "Memory", write_only, omit = ["duration", "thread"])]
#[derive(Clone, Copy)]
struct LiveMemory {
    #[jfr(label = "Weight", unit = "bytes")]
    weight: u64,
    #[jfr(label = "Samples")]
    samples: u64,
    #[jfr(label = "Mean Time Of Allocation")]
    allocation_time: SystemTime,
}

#[derive(Event)]
#[jfr(name = "jfrkit.HeapUsage", label = "Heap Usage", category = "Memory", write_only)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
struct HeapUsage {
    #[jfr(label = "Allocated Since The Start And Not Freed", unit = "bytes")]
    heap_used: u64,
}

/// Sampling is on while this lives.
pub(in crate::recorder) struct HeapSampler {
    session: Arc<Session>,
    usage_due: Instant,
    listing_due: Instant,
}

impl HeapSampler {
    pub(in crate::recorder) fn start(session: Arc<Session>, interval: u64) -> Result<Self> {
        if interval < MIN_INTERVAL {
            return Err(Error::invalid("the heap's sampling interval is at least 1 KiB"));
        }
        if !is_the_global_allocator() {
            return Err(Error::invalid("heap sampling needs a `SamplingAllocator` as the `#[global_allocator]`"));
        }
        let types = [AllocationSample::info(), LiveMemory::info(), HeapUsage::info()];
        types.into_iter().try_for_each(|info| session.declare(info).map(drop))?;
        switch_on(interval);
        Ok(Self { session, usage_due: Instant::now(), listing_due: Instant::now() + LISTING_PERIOD })
    }

    pub(in crate::recorder) fn commit_samples(&mut self) {
        let mut modules = Modules::current();
        let taken = with_state(|state| {
            // The old list of modules is dropped outside the lock, since frees under the lock are not noted.
            std::mem::swap(&mut state.modules, &mut modules);
            (std::mem::take(&mut state.waiting), std::mem::take(&mut state.lost), state.live_bytes)
        });
        let (Some((samples, lost, heap_used)), session) = (taken, &self.session) else { return };
        let mut threads = HashMap::default();
        for (block, tid, name) in samples {
            let unknown = || Thread::new(name.of_thread(tid), tid.into());
            let thread =
                threads.entry(tid).or_insert_with(|| session.thread_with_id(tid.into()).unwrap_or_else(unknown));
            commit(session.clock.ticks(block.reading), Stack::Given(&block.stack), |key| AllocationSample {
                event_thread: thread.clone(),
                stack_trace: PoolKey::new(key),
                object_class: None,
                weight: block.weight,
            });
        }
        session.lost_samples.fetch_add(lost, Ordering::Relaxed);
        session.count_dropped(lost, lost as usize * size_of::<AllocationSample>());
        if Instant::now() >= self.usage_due {
            self.usage_due = Instant::now() + USAGE_PERIOD;
            commit(session.clock.now(), Stack::None, |_| HeapUsage { heap_used });
        }
    }

    /// Lists what is live, by stack, if that is due or someone is about to read the chunk.
    pub(in crate::recorder) fn end_chunk(&mut self, is_asked_for: bool) {
        self.commit_samples();
        if !is_asked_for && Instant::now() < self.listing_due {
            return;
        }
        self.listing_due = Instant::now() + LISTING_PERIOD;
        let (clock, mut by_stack) = (self.session.clock, BTreeMap::<_, (u64, u64, i128)>::new());
        for block in with_state(|state| Vec::from_iter(state.live.values().cloned())).unwrap_or_default() {
            let (weight, samples, ticks) = by_stack.entry(Some(block.stack)).or_default();
            (*weight, *samples, *ticks) =
                (*weight + block.weight, *samples + 1, *ticks + i128::from(clock.ticks(block.reading)));
        }
        // An empty listing must still replace the one before.
        if by_stack.is_empty() {
            by_stack.insert(None, (0, 0, 0));
        }
        let now = clock.now();
        for (stack, (weight, samples, ticks)) in by_stack {
            let mean = ticks.checked_div(samples.into()).map_or(now, |mean| mean as i64);
            let since_epoch = Duration::from_nanos(self.session.origin.wrapping_add(mean).max(0) as u64);
            let event = LiveMemory { weight, samples, allocation_time: SystemTime::UNIX_EPOCH + since_epoch };
            commit(now, stack.as_deref().map_or(Stack::None, Stack::Given), |_| event);
        }
    }
}

impl Drop for HeapSampler {
    fn drop(&mut self) {
        switch_off();
    }
}
