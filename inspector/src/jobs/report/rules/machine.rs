//! What the machine or the container denies the program: CPU time that others take, throttling, and memory.

use super::Rule;
use crate::jobs::report::case::{Case, SATURATED};
use crate::jobs::report::finding::Finding;
use crate::jobs::report::fold::Depth;
use crate::jobs::report::words::{against, bytes, percent};
use crate::jvm::events::CPU_LOAD;
use crate::model::vitals::Vital;

/// The share of the machine that other processes take.
const NOTABLE_SHARE: f64 = 0.35;
const HARMFUL_SHARE: f64 = 0.7;
/// With less, the program still gets most of what it asks for, and must be this many times slower to have a problem.
const SEVERE_SLOWDOWN: f64 = 5.0;
/// A machine that is less busy has room for all.
const BUSY: f64 = 0.75;
const SURGE_FACTOR: f64 = 2.5;
/// The share of a container's periods in which it ran out of its quota.
const NOTABLE_THROTTLING: f64 = 0.05;
const HARMFUL_THROTTLING: f64 = 0.25;
/// A machine swaps a little out now and then, without being short of memory.
const NOTABLE_SWAP_BYTES: f64 = 100.0 * 1024.0 * 1024.0;

pub(super) const RULE: Rule = Rule {
    kind: "machine",
    needs: |case| case.jvm_events(&[CPU_LOAD]).or(case.rust_load()),
    may_cause: &["lock", "starvation", "io", "gc", "jvm", "pinning"],
    builds_up: false,
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    [other_processes(case), throttling(case), swap(case)].into_iter().flatten().collect()
}

fn other_processes(case: &Case) -> Option<Finding> {
    let machine = case.load(&Vital::MachineCpu);
    let others = machine.combined(&case.load(&Vital::ProcessCpu), |machine, own| (machine - own).max(0.0));
    let episode = others.episode(NOTABLE_SHARE, SURGE_FACTOR)?;
    let window = episode.window.as_ref();
    let total = machine.mean_in(&case.span(window)).filter(|&total| total >= BUSY)?;
    // Without a window there is nothing to show what it cost.
    let is_felt = match case.slowdown(window) {
        Some(slower) => episode.level >= HARMFUL_SHARE || slower.during >= SEVERE_SLOWDOWN * slower.usual,
        None => window.is_some() && !case.times_itself() && episode.level >= HARMFUL_SHARE,
    };
    let finding = Finding::new(Depth::Surroundings, "Other processes took much of the machine's CPU time")
        .problem_if(is_felt && total >= SATURATED)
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
    let finding = Finding::new(Depth::Surroundings, "The container was throttled")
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
    let finding = Finding::new(Depth::Surroundings, "The machine swapped memory out")
        .saying(format!("The swap space in use grew from {} to {}.", bytes(from), bytes(to)))
        .with_figures(&[("from_bytes", from), ("to_bytes", to)])
        .advising(
            "Leave the machine enough memory: a collection that reads a swapped heap takes seconds.",
            "query SwapSpace",
        );
    (to - from >= NOTABLE_SWAP_BYTES).then_some(finding)
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn the_machine_is_a_problem_only_when_no_cpu_is_left() {
        let neighbours = |total| {
            service(|second| if second.is_faulty() { second.loads(0.1, total) } else { second.loads(0.1, 0.15) })
        };
        diagnose(&neighbours(1.0), "machine", Some(FAULT), &[]);
        assert_eq!(findings(&neighbours(0.85))[0].severity, crate::report::Severity::Note);
        assert!(findings(&neighbours(0.6)).is_empty());

        let throttled = service(|second| {
            let slices =
                [("cpuElapsedSlices", 10 * second.number), ("cpuThrottledSlices", 6 * second.faulty_seconds())];
            second.reads("jdk.ContainerCPUThrottling", &slices)
        });
        says(&diagnose(&throttled, "machine", Some(FAULT), &[]), "60% of its periods");

        let swapping = service(|second| {
            let free = (1000 - 20 * second.number) * MEGABYTE;
            second.reads("jdk.SwapSpace", &[("totalSize", 1000 * MEGABYTE), ("freeSize", free)])
        });
        says(&findings(&swapping)[0], "to 460.0 MB");
    }
}
