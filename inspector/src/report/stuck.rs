//! Waits that never ended. A JVM records a wait only when it is over, so a hung program shows in its thread dump alone.

use foldhash::HashMap;

use crate::jvm::occurrences::{Occurrence, What};
use crate::jvm::samples::{Amount, Sample, SampleSet};
use crate::jvm::stable_names;
use crate::jvm::stacks::{Frame, Origin, Stacks};
use crate::locks::LastDump;

/// A wait for each thread that waits in the dump, from when it was last seen to do anything else. A thread that was
/// never seen may have been waiting for work all along, and gets none.
pub(super) fn unfinished_waits(
    dump: &LastDump,
    sets: &[SampleSet],
    occurrences: &[Occurrence],
    stacks: &mut Stacks,
) -> Vec<Occurrence> {
    let mut last_seen = HashMap::<Option<i64>, (i64, Sample)>::default();
    let samples = sets.iter().flat_map(|set| &set.samples).map(|sample| (sample.time, sample));
    for (time, sample) in samples.chain(occurrences.iter().map(|it| (it.end, &it.sample))) {
        let known = last_seen.entry(stacks.threads[sample.thread].id).or_insert((time, *sample));
        known.0 = known.0.max(time);
    }
    let waits = dump.waiters.iter().filter_map(|waiter| {
        let &(time, seen) = last_seen.get(&Some(waiter.thread)).filter(|(time, _)| *time < dump.time)?;
        let frame = |name: &String| Frame { origin: Origin::Method, ..Frame::label(&stable_names::frame_name(name)) };
        let frames = waiter.methods.iter().rev().map(|name| stacks.frames.intern(frame(name))).collect();
        let sample = Sample {
            stack: stacks.stacks.intern(frames),
            is_cut: false,
            may_be_idle: waiter.how != What::MonitorEnter,
            class: Some(stacks.frames.intern(Frame::label(&waiter.class))),
            time,
            amount: Amount::one(dump.time.abs_diff(time)),
            ..seen
        };
        Some(Occurrence { what: waiter.how, sample, end: dump.time, other_thread: waiter.holder })
    });
    waits.collect()
}
