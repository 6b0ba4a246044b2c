//! Combines a JVM's two CPU samplers.
//!
//! `jdk.CPUTimeSample` has the right total, but a JVM often takes its stack at the next safepoint, in another method.
//! `jdk.ExecutionSample` has the right stacks and no reliable total. So the time that the first saw in Java code is shared
//! out among the second. Threads and labels that are kept apart each keep their own total.

use foldhash::HashMap;

use super::Amount;
use super::read::Group;
use crate::jvm::resolve::identity;
use crate::jvm::source::Source;

/// With fewer of the better samples than one in this many, chance would misplace more time than safepoints do.
const MOST_TIME_SAMPLES_FOR_EACH: u64 = 25;

fn is_time_in_java(group: &Group<'_>) -> bool {
    let top = || group.trace?.get("frames")?.as_array()?.iter().next()?.as_object()?.get("type");
    group.source == Source::CpuTime && top().is_some_and(|kind| kind.as_str().as_deref() != Some("Native"))
}

pub(super) fn place_cpu_time(groups: &mut Vec<Group<'_>>) {
    let owner = |group: &Group<'_>| (identity(group.thread), group.labels);
    let mut totals = HashMap::<_, (Amount, u64)>::default();
    for group in groups.iter() {
        match group.source {
            Source::Java => totals.entry(owner(group)).or_default().1 += group.amount.samples,
            _ if is_time_in_java(group) => totals.entry(owner(group)).or_default().0 += group.amount,
            _ => {}
        }
    }
    let nanos_of_each = |group: &Group<'_>| {
        let &(time, stacks) = totals.get(&owner(group))?;
        let are_enough = stacks.saturating_mul(MOST_TIME_SAMPLES_FOR_EACH) >= time.samples;
        time.weight.checked_div(stacks).filter(|&each| each > 0 && are_enough)
    };
    groups.retain(|group| !(is_time_in_java(group) && nanos_of_each(group).is_some()));
    for group in groups.iter_mut().filter(|group| group.source == Source::Java) {
        if let Some(each) = nanos_of_each(group) {
            (group.source, group.period, group.amount) = (Source::CpuTime, None, group.amount.times(each));
        }
    }
}
