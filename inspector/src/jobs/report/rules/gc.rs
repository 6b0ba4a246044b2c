//! A collector that holds the program up: pauses, full collections, and stalls.

use super::Rule;
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::fold::Depth;
use crate::jobs::report::words::{self, against, bytes, number, percent, seconds};
use crate::jvm::gc;
use crate::model::doing::Doing;
use crate::model::signal::{Episode, Span};
use crate::model::vitals::{Series, Vital};

/// Shares of the time in pauses. Collectors aim at 1 to 8%.
const NOTABLE_SHARE: f64 = 0.05;
const HARMFUL_TO_A_SERVICE: f64 = 0.15;
const HARMFUL_TO_A_JOB: f64 = 0.3;
/// A heap that is this full after collections leaves too little room to work in.
const FULL_HEAP: f64 = 0.75;
/// The Serial and Parallel collectors keep old objects in two thirds of the heap.
const FULL_OLD_GENERATION: f64 = 0.6;
/// One full collection can be bad luck.
const REPEATED_FULL_COLLECTIONS: f64 = 3.0;
/// The mean number of threads that wait for memory.
const NOTABLE_STALLED: f64 = 0.02;
const HARMFUL_STALLED: f64 = 0.2;
/// A concurrent collector that runs for this share of the time cannot keep up.
const CEASELESS_SHARE: f64 = 0.7;
/// Single pauses, in seconds. Users notice the first, and health checks time out on the second.
const NOTABLE_PAUSE: f64 = 0.25;
const HARMFUL_PAUSE: f64 = 1.0;
const SURGE_FACTOR: f64 = 4.0;

const PAUSES_COMMAND: &str = "query GarbageCollection --by name,cause --show count,sum(sumOfPauses),max(longestPause)";
const MORE_HEAP: &str = "Give the JVM a larger heap with -Xmx, or keep less in it.";
const LESS_GARBAGE: &str = "Allocate less, or give the JVM a larger heap.";

pub(super) const RULE: Rule = Rule {
    kind: "gc",
    needs: |case| case.jvm_events(&[gc::PAUSE, gc::COLLECTION]),
    may_cause: &["gc", "cpu", "lock", "starvation", "io", "pinning", "jvm", "allocation", "memory-leak"],
    builds_up: true,
    find,
};

fn find(case: &Case) -> Vec<Finding> {
    [stalls(case), pauses(case), ceaseless(case), long_pause(case)].into_iter().flatten().collect()
}

/// The least that collections left in the heap, and its limit.
fn heap(case: &Case, span: &Span) -> Option<(f64, f64)> {
    let readings = case.readings(&Vital::HeapAfterGc, |bin| bin.least).into_iter().filter(|it| span.contains(&it.0));
    let mut left = Vec::from_iter(readings.map(|it| it.1));
    left.sort_by(f64::total_cmp);
    // A low quantile, so that one early reading does not speak for a heap that has filled since.
    Some((*left.get(left.len() / 4)?, case.vitals.size(&Vital::MaxHeap)?))
}

fn count_in(case: &Case, series: &Series, span: &Span) -> f64 {
    series.bins().filter(|bin| span.contains(&case.axis.seconds(bin.time))).map(|bin| bin.count as f64).sum()
}

/// With what all of these findings say of the heap, and whether that is nearly full.
fn begin(case: &Case, title: &str, window: Option<&Span>, first: String, command: &'static str) -> (Finding, bool) {
    let heap = heap(case, &case.span(window));
    let collects_all =
        count_in(case, case.vitals.get(&Vital::FullPauses), &case.span(window)) >= REPEATED_FULL_COLLECTIONS;
    let is_full =
        heap.is_some_and(|(left, limit)| left >= if collects_all { FULL_OLD_GENERATION } else { FULL_HEAP } * limit);
    let title = if is_full { format!("{title}, with the heap nearly full") } else { title.to_owned() };
    let methods = Contrast::new(case, window).methods(&case.of_any(&[Doing::Allocating]));
    let finding = Finding::new(Depth::Standstill, title)
        .during(window)
        .saying(first)
        .saying_any(heap.map(|(left, limit)| {
            format!("Collections left about {} of the heap's {} in use.", bytes(left), bytes(limit))
        }))
        .with_figures(&Vec::from_iter(
            heap.into_iter().flat_map(|(left, limit)| [("heap_after_gc", left), ("max_heap", limit)]),
        ))
        // A full heap is the fault of what stays in it, and not of what passes through.
        .blaming(if is_full { Vec::new() } else { methods }, Some(Doing::Allocating))
        .advising(if is_full { MORE_HEAP } else { LESS_GARBAGE }, command);
    (finding, is_full)
}

/// A heap that is too small is so at all times, even if the harm comes and goes.
fn lasting(case: &Case, episode: Episode, whole: Option<f64>, least: f64) -> Episode {
    let is_always_full = heap(case, &case.axis.whole()).is_some_and(|(left, limit)| left >= FULL_HEAP * limit);
    match whole {
        Some(level) if is_always_full && episode.usual >= least => Episode { window: None, level, usual: 0.0 },
        _ => episode,
    }
}

fn stalls(case: &Case) -> Option<Finding> {
    let stalls = case.of_any(&[Doing::Stalled]);
    let threads = case.rate(&stalls);
    let episode = lasting(case, threads.episode(NOTABLE_STALLED, SURGE_FACTOR)?, threads.mean(), HARMFUL_STALLED);
    let count = Contrast::new(case, episode.window.as_ref()).count(&stalls).round();
    let first = format!(
        "On average {} waited for memory{}, in {} stalls.",
        words::threads(episode.level),
        against(&episode, number),
        number(count)
    );
    let command = "query ZAllocationStall --every 1s --show count,sum(duration)";
    let (finding, _) =
        begin(case, "Threads stalled until the collector freed memory", episode.window.as_ref(), first, command);
    Some(
        finding
            .problem_if(episode.level >= HARMFUL_STALLED)
            .with_figures(&[("stalled_threads", episode.level), ("stalls", count)]),
    )
}

fn pauses(case: &Case) -> Option<Finding> {
    let [all, explicit] = [Vital::Pauses, Vital::ExplicitPauses].map(|it| case.axis.rate_of([case.vitals.get(&it)]));
    let share = all.combined(&explicit, |all, explicit| (all - explicit).max(0.0));
    let episode = lasting(case, share.episode(NOTABLE_SHARE, SURGE_FACTOR)?, share.mean(), NOTABLE_SHARE);
    let (window, span) = (episode.window.as_ref(), case.span(episode.window.as_ref()));
    let full = count_in(case, case.vitals.get(&Vital::FullPauses), &span);
    let first =
        format!("The program stood still for {} of the time{}.", percent(episode.level), against(&episode, percent));
    let (finding, is_full) =
        begin(case, "Pauses for garbage collection took much of the time", window, first, PAUSES_COMMAND);
    let is_harmful = match case.is_a_service {
        true => {
            episode.level >= HARMFUL_TO_A_SERVICE
                || full >= REPEATED_FULL_COLLECTIONS
                || case.slowdown(window).is_some()
        }
        false => episode.level >= HARMFUL_TO_A_JOB,
    };

    let finding = finding
        .problem_if(!case.is_start_up(window) && (is_full || is_harmful))
        .saying_any((full > 0.0).then(|| format!("Pauses of full collections: {}.", number(full))));
    Some(finding.with_figures(&[
        ("pause_share", episode.level),
        ("usual_pause_share", episode.usual),
        ("full_pauses", full),
    ]))
}

/// Shenandoah slows the program's threads down when it falls behind, and records nothing of that.
fn ceaseless(case: &Case) -> Option<Finding> {
    let episode = case.axis.rate_of([case.vitals.get(&Vital::Collecting)]).episode(CEASELESS_SHARE, SURGE_FACTOR)?;
    let first = format!("It was at work for {} of the time.", percent(episode.level.min(1.0)));
    let (finding, is_full) = begin(case, "The collector hardly rested", episode.window.as_ref(), first, PAUSES_COMMAND);
    Some(finding.problem_if(is_full).with_figures(&[("collecting_share", episode.level)]))
}

fn long_pause(case: &Case) -> Option<Finding> {
    let pauses = case.readings(&Vital::Pauses, |bin| bin.greatest);
    let (time, longest) = pauses.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|it| it.1 >= NOTABLE_PAUSE)?;
    let (window, first) = (time..case.axis.length.min(time + longest), format!("It took {}.", seconds(longest)));
    let (finding, _) = begin(case, "One pause for garbage collection was long", Some(&window), first, PAUSES_COMMAND);
    let finding = finding.problem_if(case.is_a_service && longest >= HARMFUL_PAUSE).blaming(Vec::new(), None);
    Some(
        finding
            .with_figures(&[("longest_pause", longest)])
            .advising("If such pauses matter, try ZGC or Shenandoah.", PAUSES_COMMAND),
    )
}

#[cfg(test)]
mod tests {
    use crate::jobs::report::rules::trial::*;

    #[test]
    fn a_heap_that_is_too_small_is_no_leak() {
        let pausing = service(|second| second.collects("G1Full", "G1 Compaction Pause", 100, 900));
        says(&diagnose(&pausing, "gc", None, &[]), "900.0 MB of the heap's 1000.0 MB");
        let stalling = service(|second| {
            second.collects("Z", "Allocation Stall", 0, 900).waits("jdk.ZAllocationStall", 2, REQUEST, &[], |it| it)
        });
        says(&diagnose(&stalling, "gc", None, &[]), "2 threads waited for memory");
    }
}
