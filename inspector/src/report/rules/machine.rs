//! What the machine or the container denies the program: CPU time that others take, throttling, and memory.

use crate::jvm::vitals::Vital;
use crate::report::case::Case;
use crate::report::finding::{Finding, Kind};
use crate::report::fold::Depth;
use crate::report::words::{against, bytes, percent};

/// The share of the machine that other processes take.
const NOTABLE_SHARE: f64 = 0.35;
const HARMFUL_SHARE: f64 = 0.5;
/// Others harm the program only if no CPU is left over.
const SATURATED: f64 = 0.93;
const SURGE_FACTOR: f64 = 2.5;
/// The share of a container's periods in which it ran out of its quota.
const NOTABLE_THROTTLING: f64 = 0.05;
const HARMFUL_THROTTLING: f64 = 0.25;
/// A machine swaps a little out now and then, without being short of memory.
const NOTABLE_SWAP_BYTES: f64 = 100.0 * 1024.0 * 1024.0;

pub(super) fn find(case: &Case) -> Vec<Finding> {
    [other_processes(case), throttling(case), swap(case)].into_iter().flatten().collect()
}

fn other_processes(case: &Case) -> Option<Finding> {
    let machine = case.load(&Vital::MachineCpu);
    let others = machine.combined(&case.load(&Vital::ProcessCpu), |machine, own| (machine - own).max(0.0));
    let episode = others.episode(NOTABLE_SHARE, SURGE_FACTOR)?;
    let window = episode.window.as_ref();
    let total = machine.mean_in(&case.span(window))?;
    // Without a window there is nothing to show what it cost.
    let is_felt = window.is_some() && (case.slowdown(window).is_some() || !case.times_itself());
    let finding =
        Finding::new(Kind::Machine, Depth::Surroundings, "Other processes took much of the machine's CPU time")
            .problem_if(is_felt && episode.level >= HARMFUL_SHARE && total >= SATURATED)
            .during(window)
            .saying(format!(
                "They used {}{}, and the machine was {} busy.",
                percent(episode.level),
                against(&episode, percent),
                percent(total)
            ))
            .with_figures(&[
                ("others_share", episode.level),
                ("usual_others_share", episode.usual),
                ("machine_share", total),
            ]);
    Some(finding.advising(
        "Find the other processes, and move or limit them.",
        "query CPULoad --every 1s --show mean(jvmUser),mean(machineTotal)",
    ))
}

fn throttling(case: &Case) -> Option<Finding> {
    let [all, throttled] =
        [Vital::CpuSlices, Vital::ThrottledSlices].map(|it| case.axis.rise(&case.readings(&it, |bin| bin.greatest)));
    let share = throttled.combined(&all, |throttled, all| if all > 0.0 { throttled / all } else { 0.0 });
    let episode = share.episode(NOTABLE_THROTTLING, SURGE_FACTOR)?;
    let finding = Finding::new(Kind::Machine, Depth::Surroundings, "The container was throttled")
        .problem_if(case.is_a_service && episode.level >= HARMFUL_THROTTLING)
        .during(episode.window.as_ref())
        .saying(format!(
            "It ran out of its CPU quota in {} of its periods{}.",
            percent(episode.level),
            against(&episode, percent)
        ))
        .with_figures(&[("throttled_share", episode.level)]);
    Some(finding.advising("Raise the container's CPU limit, or run fewer threads.", "query ContainerCPUThrottling"))
}

fn swap(case: &Case) -> Option<Finding> {
    let used = case.readings(&Vital::SwapUsed, |bin| bin.greatest);
    let (from, to) = (used.first()?.1, used.iter().map(|it| it.1).fold(0.0, f64::max));
    let finding = Finding::new(Kind::Machine, Depth::Surroundings, "The machine swapped memory out")
        .saying(format!("The swap space in use grew from {} to {}.", bytes(from), bytes(to)))
        .with_figures(&[("from_bytes", from), ("to_bytes", to)])
        .advising(
            "Leave the machine enough memory: a collection that reads a swapped heap takes seconds.",
            "query SwapSpace",
        );
    (to - from >= NOTABLE_SWAP_BYTES).then_some(finding)
}
