//! What the machine or the container denies the program: CPU time that others take, throttling, and memory.

use super::Rule;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::load::SATURATED;
use crate::jobs::report::words::{against, bytes, percent, seconds};
use crate::jvm::events::CPU_LOAD;
use crate::model::doing::Doing;
use crate::model::signal::Episodes;
use crate::model::vitals::Vital;

/// The share of the machine that other processes take.
const NOTABLE_SHARE: f64 = 0.35;
const HARMFUL_SHARE: f64 = 0.7;
/// With less, the program still gets most of what it asks for, and must be this many times slower to have a problem.
const SEVERE_SLOWDOWN: f64 = 5.0;
/// A program is denied CPU time if so many times as many threads are ready to run as it gets CPUs, or the second figure.
const DENIED_FACTOR: f64 = 2.0;
const LEAST_CPUS: f64 = 0.4;
/// A collector that gets less than this share of one CPU in its pauses mostly waits, for a CPU or for swapped pages.
const STARVED_SHARE: f64 = 0.3;
/// That matters if those pauses take this share of the time.
const STARVED_PAUSE_SHARE: f64 = 0.05;
/// A machine that is less busy has room for all.
const BUSY: f64 = 0.75;
const SURGE_FACTOR: f64 = 2.5;
/// The share of a container's periods in which it ran out of its quota.
const NOTABLE_THROTTLING: f64 = 0.05;
const HARMFUL_THROTTLING: f64 = 0.25;
/// A machine swaps a little out now and then, without being short of memory.
const NOTABLE_SWAP_BYTES: f64 = 100.0 * 1024.0 * 1024.0;

pub(super) const RULE: Rule =
    Rule { kind: "machine", needs: |case| case.jvm_events(&[CPU_LOAD]).or(case.rust_load()), find };

fn find(case: &Case) -> Vec<Finding> {
    [starved_collector(case), other_processes(case), throttling(case), swap(case)].into_iter().flatten().collect()
}

fn other_processes(case: &Case) -> Option<Finding> {
    let machine = case.load(&Vital::MachineCpu);
    let others = machine.combined(&case.load(&Vital::ProcessCpu), |machine, own| (machine - own).max(0.0));
    let episodes = case.episodes(&others, NOTABLE_SHARE, SURGE_FACTOR)?;
    let when = episodes.when();
    let total = machine.mean_in(&case.times(when)).filter(|&total| total >= BUSY)?;
    let times = case.times(when);
    let (wanted, got) =
        (case.threads_in(&case.of_any(&[Doing::Running]), &times), case.cpus_in_use().mean_in(&times).unwrap_or(0.0));
    let is_denied = case.is_a_service && wanted >= DENIED_FACTOR * got.max(LEAST_CPUS);
    let is_felt = match case.slowdown(when) {
        Some(slower) => episodes.level >= HARMFUL_SHARE || slower.during >= SEVERE_SLOWDOWN * slower.usual,
        None => {
            (is_denied || (when.is_some_and(|it| it.spans().len() == 1) && !case.times_itself()))
                && episodes.level >= HARMFUL_SHARE
        }
    };
    let finding = Finding::new("Other processes took much of the machine's CPU time")
        .problem_if(is_felt && total >= SATURATED)
        .during(when)
        .losing((wanted - got).max(0.0) * case.axis.recorded(&times))
        .saying(format!(
            "They used {}{}, and the machine was {} busy.",
            percent(episodes.level),
            against(&episodes, percent),
            percent(total)
        ))
        .with_figures(&[
            ("others_share", episodes.level),
            ("usual_others_share", episodes.usual),
            ("machine_share", total),
        ]);
    Some(finding.advising(
        "Find the other processes, and move or limit them.",
        "query CPULoad --every 1s --show mean(jvmUser),mean(machineTotal)",
    ))
}

fn starved_collector(case: &Case) -> Option<Finding> {
    let whole = case.axis.whole();
    let [cpu, real] = [Vital::PauseCpuTime, Vital::PauseRealTime].map(|it| case.totals(&it, &whole)[1]);
    let share = case.pauses_for_memory().mean().filter(|&share| share >= STARVED_PAUSE_SHARE)?;
    let finding = Finding::new("The collector got little CPU time, so its pauses were long")
        .problem_if(case.is_a_service)
        .stopping(case, &Episodes::throughout(share))
        .saying(format!(
            "It had {} of CPU time in pauses of {}, which were {} of the time.",
            seconds(cpu),
            seconds(real),
            percent(share)
        ))
        .with_figures(&[("cpu_seconds", cpu), ("pause_seconds", real), ("pause_share", share)])
        .explaining("gc", None)
        .advising(
            "Give the JVM CPUs and memory of its own.",
            "query GCCPUTime --show sum(userTime),sum(systemTime),sum(realTime)",
        );
    (cpu < STARVED_SHARE * real && !case.has_a_full_heap(&whole)).then_some(finding)
}

fn throttling(case: &Case) -> Option<Finding> {
    let [all, throttled] =
        [Vital::CpuSlices, Vital::ThrottledSlices].map(|it| case.axis.rise(&case.readings(&it, |bin| bin.greatest)));
    let share = throttled.combined(&all, |throttled, all| if all > 0.0 { throttled / all } else { 0.0 });
    let episodes = case.episodes(&share, NOTABLE_THROTTLING, SURGE_FACTOR)?;
    let finding = Finding::new("The container was throttled")
        .problem_if(case.is_a_service && episodes.level >= HARMFUL_THROTTLING)
        .stopping(case, &episodes)
        .saying(format!(
            "It ran out of its CPU quota in {} of its periods{}.",
            percent(episodes.level),
            against(&episodes, percent)
        ))
        .with_figures(&[("throttled_share", episodes.level)]);
    Some(finding.advising("Raise the container's CPU limit, or run fewer threads.", "query ContainerCPUThrottling"))
}

fn swap(case: &Case) -> Option<Finding> {
    let used = case.readings(&Vital::SwapUsed, |bin| bin.greatest);
    let (from, to) = (used.first()?.1, used.iter().map(|it| it.1).fold(0.0, f64::max));
    let finding = Finding::new("The machine swapped memory out")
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

    #[test]
    fn pauses_in_which_the_collector_hardly_ran_are_the_machines() {
        let pausing = |cpu_milliseconds: i64| {
            service(|second| {
                let fields = ["userTime", "realTime"].map(|field| format!("{field}: long @Timespan(NANOSECONDS)"));
                second.collects("G1New", "G1 Evacuation Pause", 200, 100).with(|made| {
                    let made = made.declare("jdk.GCCPUTime", &fields.each_ref().map(String::as_str));
                    made.events("jdk.GCCPUTime", 1, "", |it| {
                        it.int(cpu_milliseconds * MILLISECOND).int(200 * MILLISECOND)
                    })
                })
            })
        };
        diagnose(&pausing(20), "machine", None, &[]);
        diagnose(&pausing(380), "gc", None, &[]);
    }
}
