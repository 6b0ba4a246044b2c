//! Makes one finding of one fault, by folding consequences into their cause.

use super::case::Case;
use super::finding::Finding;
use super::rules::{RULES, Rule};
use super::words::seconds;
use crate::model::signal::{length, overlap};
use crate::output::document::Phrase;

/// The ends of two windows are the same if they are within this many seconds, or within a slot.
const SAME_MOMENT_SECONDS: f64 = 2.0;
/// A consequence has at least this fraction of its window within that of its cause.
const LEAST_OVERLAP: f64 = 0.6;

/// How far back in a chain of causes a finding is. Of two that come together and could each cause the other, the earlier
/// in this order is taken for the cause. Problems are listed in this order too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Depth {
    /// Nothing else brings it about: a deadlock, a flag, a leak of classes or threads.
    Root,
    /// A leak of memory fills the heap, and the collector then thrashes.
    Leak,
    /// Code that throws or allocates so much that the collector's trouble follows from it.
    Storm,
    /// All threads stand still, so every kind of wait grows.
    Standstill,
    /// A thread that many tasks share is held up.
    Pinning,
    /// Whatever a lock's holder does, others would not wait for it without the lock.
    Lock,
    /// New work that takes up a pool, whatever it does there.
    Intruder,
    Io,
    /// Work that fills pools by being slow.
    Work,
    /// A pool that is used up for a reason that the other rules did not find.
    Shortage,
    /// What comes with most faults: exceptions from timeouts, garbage, and a heap that has grown for now.
    #[default]
    Symptom,
    /// Other processes come and go, and explain only what begins and ends with them.
    Surroundings,
}

fn explains(case: &Case, rule: &Rule, cause: &Finding, effect: &Finding) -> bool {
    let slack = SAME_MOMENT_SECONDS.max(case.axis.grain);
    let comes_with_it = match (&cause.window, &effect.window) {
        (Some(cause), Some(effect)) => {
            overlap(&(cause.start - slack..cause.end + slack), effect) >= LEAST_OVERLAP * length(effect)
        }
        (Some(_), None) => false,
        (None, Some(_)) => rule.builds_up,
        (None, None) => true,
    };
    let matters_as_much = cause.severity <= effect.severity;
    comes_with_it && matters_as_much && rule.may_cause.contains(&effect.kind)
}

fn coincide(case: &Case, a: &Finding, b: &Finding) -> bool {
    let is_near = |a: f64, b: f64| (a - b).abs() <= SAME_MOMENT_SECONDS.max(case.axis.grain);
    a.window.as_ref().zip(b.window.as_ref()).is_some_and(|(a, b)| is_near(a.start, b.start) && is_near(a.end, b.end))
}

/// The findings that stand on their own, the worst first.
pub(super) fn find_and_fold(case: &Case) -> Vec<Finding> {
    let found =
        |rule: &'static Rule| (rule.find)(case).into_iter().map(move |it| (rule, Finding { kind: rule.kind, ..it }));
    let mut findings = Vec::from_iter(RULES.iter().flat_map(found));
    let of_surroundings = |finding: &Finding| finding.depth == Depth::Surroundings;
    findings.sort_by_key(|(_, finding)| (finding.severity, !of_surroundings(finding), finding.depth));
    let mut kept = Vec::<(&Rule, Finding)>::new();
    for (rule, finding) in findings {
        let is_cause = |(rule, cause): &&mut (&Rule, Finding)| {
            explains(case, rule, cause, &finding) && (!of_surroundings(cause) || coincide(case, cause, &finding))
        };
        match kept.iter_mut().find(is_cause) {
            Some((_, cause)) if finding.is_problem() && !cause.restates(&finding) => {
                cause.consequences.push(finding.title)
            }
            Some(_) => {}
            None => kept.push((rule, finding)),
        }
    }
    kept.sort_by_key(|(_, finding)| (finding.severity, finding.depth));
    kept.into_iter().map(|(_, finding)| with_harm(case, finding)).collect()
}

impl Finding {
    /// Whether `other` is this seen from another side, such as the CPU time of the same method.
    fn restates(&self, other: &Self) -> bool {
        let is_its_cost = other.kind == self.kind || matches!(other.kind, "cpu" | "allocation");
        (is_its_cost && other.methods.first() == self.methods.first()) || self.consequences.contains(&other.title)
    }
}

fn with_harm(case: &Case, mut finding: Finding) -> Finding {
    let Some(window) = finding.window.clone() else { return finding };
    if let Some(slower) = case.slowdown(Some(&window)) {
        let means =
            format!(" took {} on average, against {} otherwise.", seconds(slower.during), seconds(slower.usual));
        finding = finding
            .saying(Phrase::default().name(slower.event).words(means))
            .with_figures(&[("latency", slower.during), ("usual_latency", slower.usual)]);
    }
    if finding.is_problem() && finding.kind != "starvation" {
        let pools = case.full_pools(&window).into_iter().take(1);
        finding.consequences.extend(pools.map(|pool| format!("The pool of threads {pool} had none to spare")));
    }
    finding
}
