//! Calls of `System.gc()`, and who makes them.

use super::Rule;
use crate::jobs::report::advice::{CONCURRENT_EXPLICIT_GC, NO_EXPLICIT_GC};
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::words::{in_first, number, percent};
use crate::jvm::gc;
use crate::model::doing::Doing;
use crate::model::vitals::Vital;

/// The share of the time for which the program or the caller stands still. One call, as after a start-up, stays below.
const NOTABLE_SHARE: f64 = 0.005;
const HARMFUL_TO_A_SERVICE: f64 = 0.02;
/// Benchmarks collect between their rounds on purpose.
const HARMFUL_TO_A_JOB: f64 = 0.2;
const REPEATED_CALLS: f64 = 3.0;
const SURGE_FACTOR: f64 = 4.0;

pub(super) const RULE: Rule = Rule { kind: "gc", needs: |case| case.jvm_events(&[gc::PAUSE, gc::COLLECTION]), find };

fn advice(case: &Case) -> String {
    // The other collectors ignore that flag, or never stop for the call.
    let heeds_it = matches!(case.collector(), "G1" | "ConcurrentMarkSweep")
        && !case.vitals.options.is_on("ExplicitGCInvokesConcurrent");
    format!(
        "Remove the call, or start the JVM with {}.",
        if heeds_it { CONCURRENT_EXPLICIT_GC } else { NO_EXPLICIT_GC }
    )
}

fn find(case: &Case) -> Vec<Finding> {
    let (calls, pauses) = (case.of_any(&[Doing::CallingGc]), case.vitals.get(&Vital::ExplicitPauses));
    let paused = case.axis.share_of([pauses]);
    // A concurrent collector hardly pauses, but keeps the caller waiting.
    let held_up = paused.combined(&case.rate(&calls), f64::max);
    let Some(episodes) = case.episodes(&held_up, NOTABLE_SHARE, SURGE_FACTOR) else { return Vec::new() };
    let when = episodes.when();
    let contrast = Contrast::new(case, when);
    let count = if calls.is_empty() { pauses.count() as f64 } else { contrast.count(&calls).round() };
    let (methods, share) = (contrast.methods(&calls), paused.mean_in(&case.times(when)).unwrap_or(0.0));
    let harmful = if case.is_a_service { HARMFUL_TO_A_SERVICE } else { HARMFUL_TO_A_JOB };
    let counted = if calls.is_empty() { "Pauses that it caused" } else { "Calls" };
    let finding = Finding::new(format!("System.gc() was called{}", in_first(&methods)))
        .problem_if(episodes.level >= harmful && count >= REPEATED_CALLS)
        .stopping(case, &episodes)
        .saying(format!("{counted}: {}. The program stood still for {} of the time.", number(count), percent(share)))
        .saying_any(
            calls.is_empty().then_some(
                "The caller was not recorded. That takes the event jdk.SystemGC, which JDK 17 and later have.",
            ),
        )
        .with_figures(&[("calls", count), ("pause_share", share)])
        .blaming(methods, Some(Doing::CallingGc))
        .advising(advice(case), "query GarbageCollection --by cause --show count,sum(sumOfPauses)");
    vec![finding]
}

#[cfg(test)]
mod tests {
    use jfrkit_fixtures::MadeUp;

    use crate::jobs::report::rules::trial::*;

    #[test]
    fn system_gc_blames_its_caller() {
        let call = |made: MadeUp| {
            let made = made.declare("jdk.SystemGC", &["duration: long @Timespan(TICKS)"]);
            made.events("jdk.SystemGC", 1, &format!("{REQUEST};shop.Cache.trim;java.lang.System.gc"), |it| {
                it.int(200 * MILLISECOND)
            })
        };
        let recording =
            service(|second| second.in_fault(|second| second.collects("G1Full", "System.gc()", 200, 100).with(call)));
        diagnose(&recording, "gc", Some(FAULT), &["shop.Cache.trim"]);
    }
}
