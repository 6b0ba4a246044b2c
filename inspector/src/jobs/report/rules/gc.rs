//! A collector that holds the program up: pauses, full collections, and stalls.

use super::Rule;
use crate::jobs::report::advice::{G1, MAX_HEAP, REGION_SIZE, ZGC};
use crate::jobs::report::blame::Contrast;
use crate::jobs::report::case::Case;
use crate::jobs::report::finding::Finding;
use crate::jobs::report::words::{self, against, bytes, number, percent, seconds};
use crate::jvm::gc;
use crate::model::doing::Doing;
use crate::model::signal::{Episodes, Signal, Times};
use crate::model::vitals::Vital;

/// Shares of the time in pauses. Collectors aim at 1 to 8%.
const NOTABLE_SHARE: f64 = 0.05;
const HARMFUL_TO_A_SERVICE: f64 = 0.15;
const HARMFUL_TO_A_JOB: f64 = 0.3;
/// A heap that is this full after collections leaves too little room to work in.
const FULL_HEAP: f64 = 0.75;
/// The Serial and Parallel collectors keep old objects in two thirds of the heap.
const FULL_OLD_GENERATION: f64 = 0.6;
/// With this much left after a full collection, allocations fail.
const EXHAUSTED_HEAP: f64 = 0.93;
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
/// Large objects matter if they set off this share of the pauses, and this many a second.
const HUMONGOUS_SHARE: f64 = 0.5;
const HUMONGOUS_RATE: f64 = 2.0;
const SURGE_FACTOR: f64 = 4.0;

const PAUSES_COMMAND: &str = "query GarbageCollection --by name,cause --show count,sum(sumOfPauses),max(longestPause)";

pub(super) const RULE: Rule = Rule { kind: "gc", needs: |case| case.jvm_events(&[gc::PAUSE, gc::COLLECTION]), find };

/// They are all of one heap, so the first that is a problem tells it.
fn find(case: &Case) -> Vec<Finding> {
    let found = [stalls(case), pauses(case), exhaustion(case), ceaseless(case), long_pause(case)].into_iter().flatten();
    found.min_by_key(|finding| finding.severity).into_iter().collect()
}

impl Case {
    /// The least that collections left in the heap, and its limit.
    fn heap(&self, times: &Times) -> Option<(f64, f64)> {
        let readings =
            self.readings(&Vital::HeapAfterGc, |bin| bin.least).into_iter().filter(|it| times.contains(it.0));
        let mut left = Vec::from_iter(readings.map(|it| it.1));
        left.sort_by(f64::total_cmp);
        // A low quantile, so that one early reading does not speak for a heap that has filled since.
        Some((*left.get(left.len() / 4)?, self.vitals.size(&Vital::MaxHeap)?))
    }

    pub(super) fn has_a_full_heap(&self, times: &Times) -> bool {
        let collects_all = self.totals(&Vital::FullPauses, times)[0] >= REPEATED_FULL_COLLECTIONS;
        self.heap(times)
            .is_some_and(|(left, limit)| left >= if collects_all { FULL_OLD_GENERATION } else { FULL_HEAP } * limit)
    }

    /// When collections of the whole heap could free next to nothing.
    pub(super) fn heap_exhausted(&self) -> Option<Times> {
        let limit = self.vitals.size(&Vital::MaxHeap)?;
        let mut left = self.readings(&Vital::HeapAfterFullGc, |bin| bin.greatest);
        left.retain(|it| it.1 >= EXHAUSTED_HEAP * limit);
        let [(first, _), .., (last, _)] = left[..] else { return None };
        Some(Times::one(first.min(self.axis.length - self.axis.grain)..self.axis.length.min(last + self.axis.grain)))
    }

    /// The share of the time in pauses that the program's use of memory brought about.
    pub(super) fn pauses_for_memory(&self) -> Signal {
        let asked_for =
            self.axis.share_of([Vital::ExplicitPauses, Vital::InspectionPauses].map(|it| self.vitals.get(&it)));
        self.share(&Vital::Pauses).combined(&asked_for, |all, asked_for| (all - asked_for).max(0.0))
    }
}

/// With what all of these findings say of the heap, and whether that is nearly full.
fn begin(case: &Case, title: &str, when: Option<&Times>, first: String, command: &'static str) -> (Finding, bool) {
    let contrast = Contrast::new(case, when);
    let (heap, is_full) = (case.heap(&contrast.times), case.has_a_full_heap(&contrast.times));
    let title = if is_full { format!("{title}, with the heap nearly full") } else { title.to_owned() };
    // A full heap is the fault of what stays in it, and not of what passes through.
    let allocations = if is_full { Vec::new() } else { case.of_any(&[Doing::Allocating]) };
    let advice = match is_full {
        true => format!("Give the JVM a larger heap with {MAX_HEAP}, or keep less in it."),
        false => "Allocate less, or give the JVM a larger heap.".to_owned(),
    };
    let finding = Finding::new(title)
        .during(when)
        .saying(first)
        .saying_any(heap.map(|(left, limit)| {
            format!("Collections left about {} of the heap's {} in use.", bytes(left), bytes(limit))
        }))
        .with_figures(&Vec::from_iter(
            heap.into_iter().flat_map(|(left, limit)| [("heap_after_gc", left), ("max_heap", limit)]),
        ))
        .blaming(contrast.methods(&allocations), Some(Doing::Allocating))
        .about(contrast.sites(&allocations).first().map(|it| case.name(it.0)))
        .advising(advice, command);
    (finding, is_full)
}

/// A heap that is too small is so at all times, even if the harm comes and goes.
fn lasting(case: &Case, signal: &Signal, notable: f64, always: f64) -> Option<Episodes> {
    let episodes = case.episodes(signal, notable, SURGE_FACTOR)?;
    let is_always_full = case.heap(&case.axis.whole()).is_some_and(|(left, limit)| left >= FULL_HEAP * limit);
    let recurs = episodes.usual >= always || episodes.when().is_some_and(|times| times.spans().len() > 1);
    Some(signal.mean().filter(|_| is_always_full && recurs).map_or(episodes, Episodes::throughout))
}

fn stalls(case: &Case) -> Option<Finding> {
    let stalls = case.of_any(&[Doing::Stalled]);
    let episodes = lasting(case, &case.rate(&stalls), NOTABLE_STALLED, HARMFUL_STALLED)?;
    let contrast = Contrast::new(case, episodes.when());
    let (count, work) = (contrast.count(&stalls).round(), case.work(|_| true));
    let first = format!(
        "On average {} waited for memory{}, in {} stalls.",
        words::threads(episodes.level),
        against(&episodes, number),
        number(count)
    );
    let command = "query ZAllocationStall --every 1s --show count,sum(duration)";
    let (finding, _) = begin(case, "Threads stalled until the collector freed memory", episodes.when(), first, command);
    let finding = Finding { stopped_share: episodes.level / case.threads_in(&work, &contrast.times), ..finding };
    Some(
        finding
            .problem_if(episodes.level >= HARMFUL_STALLED)
            .holding_up(case, &episodes)
            .with_figures(&[("stalled_threads", episodes.level), ("stalls", count)]),
    )
}

fn pauses(case: &Case) -> Option<Finding> {
    let (share, whole) = (case.pauses_for_memory(), case.axis.whole());
    let is_frequent = case.totals(&Vital::HumongousPauses, &whole)[0] >= HUMONGOUS_RATE * case.axis.recorded(&whole);
    let episodes = lasting(case, &share, NOTABLE_SHARE, NOTABLE_SHARE)
        .or(share.mean().filter(|_| is_frequent).map(Episodes::throughout))?;
    let (when, times) = (episodes.when(), case.times(episodes.when()));
    let [all, full, humongous] =
        [Vital::Pauses, Vital::FullPauses, Vital::HumongousPauses].map(|it| case.totals(&it, &times)[0]);
    let first =
        format!("The program stood still for {} of the time{}.", percent(episodes.level), against(&episodes, percent));
    let are_humongous = humongous >= HUMONGOUS_SHARE * all && !case.has_a_full_heap(&times);
    let title = if are_humongous {
        "Very large objects set off most collections"
    } else {
        "Pauses for garbage collection took much of the time"
    };
    let (mut finding, is_full) = begin(case, title, when, first, PAUSES_COMMAND);
    if are_humongous {
        finding = finding.saying(format!(
            "{} of {} pauses were for objects of half a G1 region or more.",
            number(humongous),
            number(all)
        ));
        let larger_regions =
            case.lacks(&REGION_SIZE).then(|| format!(", or make the regions larger with {REGION_SIZE}"));
        finding.advice = format!("Reuse or split these arrays{}.", larger_regions.unwrap_or_default());
    }
    let is_harmful = match case.is_a_service {
        true => {
            episodes.level >= HARMFUL_TO_A_SERVICE
                || full >= REPEATED_FULL_COLLECTIONS
                || (are_humongous && is_frequent)
                || case.slowdown(when).is_some()
        }
        false => episodes.level >= HARMFUL_TO_A_JOB,
    };
    let finding = finding
        .problem_if(!case.is_start_up(when) && (is_full || is_harmful))
        .stopping(case, &episodes)
        .saying_any((full > 0.0).then(|| format!("Pauses of full collections: {}.", number(full))));
    Some(finding.with_figures(&[
        ("pause_share", episodes.level),
        ("usual_pause_share", episodes.usual),
        ("full_pauses", full),
    ]))
}

/// It may be over too soon to be an episode of pauses.
fn exhaustion(case: &Case) -> Option<Finding> {
    let times = case.heap_exhausted()?;
    let share = case.share(&Vital::Pauses).mean_in(&times).unwrap_or(0.0);
    let first = format!("GC pauses took {} of that time, and freed next to nothing.", percent(share));
    let (finding, _) = begin(case, "The JVM ran out of memory", Some(&times), first, PAUSES_COMMAND);
    Some(finding.problem_if(true).stopping(case, &Episodes { times: Some(times), level: share, usual: 0.0 }))
}

/// Shenandoah slows the program's threads down when it falls behind, and records nothing of that.
fn ceaseless(case: &Case) -> Option<Finding> {
    let episodes = case.episodes(&case.share(&Vital::Collecting), CEASELESS_SHARE, SURGE_FACTOR)?;
    let first = format!("It was at work for {} of the time.", percent(episodes.level));
    let (finding, is_full) = begin(case, "The collector hardly rested", episodes.when(), first, PAUSES_COMMAND);
    let finding = finding.problem_if(is_full).with_figures(&[("collecting_share", episodes.level)]);
    case.vitals.get(&Vital::InspectionPauses).bins().next().is_none().then_some(finding)
}

fn long_pause(case: &Case) -> Option<Finding> {
    let asked_for =
        [Vital::ExplicitPauses, Vital::InspectionPauses].map(|it| case.readings(&it, |bin| bin.greatest)).concat();
    let mut pauses = case.readings(&Vital::Pauses, |bin| bin.greatest);
    pauses.retain(|&(_, length)| length >= NOTABLE_PAUSE && asked_for.iter().all(|it| it.1 != length));
    let longest = pauses.iter().map(|it| it.1).reduce(f64::max)?;
    let long = pauses
        .iter()
        .filter(|it| 2.0 * it.1 >= longest)
        .map(|&(time, length)| time..case.axis.length.min(time + length));
    let episodes = Episodes { times: Times::of(long), level: 1.0, usual: 0.0 };
    let first = format!("The longest took {}.", seconds(longest));
    let (finding, _) = begin(case, "A pause for garbage collection was long", episodes.when(), first, PAUSES_COMMAND);
    let advice = match case.collector() {
        "Serial" | "Parallel" | "G1" if case.lacks(&ZGC) => format!("If such pauses matter, try {ZGC}."),
        "Serial" | "Parallel" => format!("If such pauses matter, try {G1}."),
        _ => "If such pauses matter, keep less in the heap.".to_owned(),
    };
    let finding = finding
        .problem_if(case.is_a_service && longest >= HARMFUL_PAUSE)
        .stopping(case, &episodes)
        .blaming(Vec::new(), None);
    Some(finding.with_figures(&[("longest_pause", longest)]).advising(advice, PAUSES_COMMAND))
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

    #[test]
    fn humongous_objects_are_named() {
        let recording = service(|second| second.collects("G1New", "G1 Humongous Allocation", 200, 100));
        says(&diagnose(&recording, "gc", None, &[]), "half a G1 region");
    }
}
