//! Makes one finding of one fault. A finding is another's consequence only through a link, and never by its time alone.

use super::case::Case;
use super::finding::Finding;
use super::pools::ANY_TASK;
use super::rules::{RULES, Rule};
use super::words::seconds;
use crate::output::document::Phrase;

/// The ends of two episodes are the same if they are within this many seconds, or within a slot.
const SAME_MOMENT_SECONDS: f64 = 2.0;
/// A consequence has at least this fraction of its time within that of its cause.
const LEAST_OVERLAP: f64 = 0.6;
/// Stops that take this share of the time make every wait grow.
const STANDSTILL_SHARE: f64 = 0.25;

/// The findings that one explains: those of a kind that are about a method, a lock or a pool, or else all of that kind.
#[derive(Clone, Debug)]
pub(super) struct Link {
    pub(super) kind: &'static str,
    pub(super) subject: Option<String>,
}

impl Finding {
    /// Whether it is of what code costs, which any work has.
    fn is_a_cost(&self) -> bool {
        matches!(self.kind, "cpu" | "allocation" | "exceptions")
    }

    fn links_to(&self, effect: &Self) -> bool {
        self.explains
            .iter()
            .any(|it| it.kind == effect.kind && it.subject.as_ref().is_none_or(|it| effect.subjects.contains(it)))
    }

    /// Whether `lesser` is the same code seen from another side, or waits that this standstill drew out.
    fn takes_in(&self, lesser: &Self) -> bool {
        let is_the_same_code = (lesser.is_a_cost() || lesser.kind == self.kind)
            && lesser.subjects.iter().any(|it| it != ANY_TASK && self.subjects.contains(it));
        let is_drawn_out = self.is_problem() && self.stopped_share >= STANDSTILL_SHARE && !lesser.subjects.is_empty();
        (is_the_same_code && self.rank(lesser).is_le()) || is_drawn_out
    }

    /// Problems first, and then by the time lost.
    fn rank(&self, other: &Self) -> std::cmp::Ordering {
        self.severity.cmp(&other.severity).then(other.seconds_lost.total_cmp(&self.seconds_lost))
    }

    fn spans(&self, case: &Case, effect: &Self) -> bool {
        let own = case.times(self.times.as_ref()).widened(SAME_MOMENT_SECONDS.max(case.axis.grain));
        let theirs = case.times(effect.times.as_ref());
        let shared: f64 = theirs.spans().iter().map(|span| own.overlap(span)).sum();
        self.outlasts || shared >= LEAST_OVERLAP * theirs.spans().iter().map(|span| span.end - span.start).sum::<f64>()
    }
}

/// The findings that stand on their own, the worst first.
pub(super) fn find_and_link(case: &Case) -> Vec<Finding> {
    let found = |rule: &'static Rule| (rule.find)(case).into_iter().map(|it| Finding { kind: rule.kind, ..it });
    let mut findings = Vec::from_iter(RULES.iter().flat_map(found));
    findings.sort_by(Finding::rank);
    let mut causes = vec![None::<usize>; findings.len()];
    let root =
        |causes: &[Option<usize>], of: usize| std::iter::successors(Some(of), |&it| causes[it]).last().unwrap_or(of);
    for is_linked in [Finding::links_to, Finding::takes_in] {
        // Of two that explain each other, the lesser becomes the consequence.
        for (effect, finding) in findings.iter().enumerate().rev() {
            let is_its_cause = |&it: &usize| {
                root(&causes, it) != effect && is_linked(&findings[it], finding) && findings[it].spans(case, finding)
            };
            causes[effect] = causes[effect].or_else(|| (0..findings.len()).find(is_its_cause));
        }
    }
    for effect in (0..findings.len()).filter(|&it| causes[it].is_some()) {
        let (cause, effect) = (root(&causes, effect), findings[effect].clone());
        findings[cause].absorb(effect);
    }
    let roots = findings.into_iter().zip(causes).filter(|(_, cause)| cause.is_none());
    let mut roots = Vec::from_iter(roots.map(|(finding, _)| with_harm(case, finding)));
    roots.sort_by(Finding::rank);
    roots
}

impl Finding {
    fn absorb(&mut self, effect: Self) {
        // The work that it names itself is no news.
        let is_told = effect.methods.first().is_some_and(|it| self.methods.contains(it)) && effect.kind != "starvation";
        let is_news = effect.is_problem() && !is_told;
        for title in [effect.title].into_iter().chain(effect.consequences).filter(|_| is_news) {
            *self = std::mem::take(self).leading_to(title);
        }
        self.severity = self.severity.min(effect.severity);
        self.seconds_lost = self.seconds_lost.max(effect.seconds_lost);
    }
}

fn with_harm(case: &Case, finding: Finding) -> Finding {
    let Some(slower) = case.slowdown(finding.times.as_ref()) else { return finding };
    let means = format!(" took {} on average, against {} otherwise.", seconds(slower.during), seconds(slower.usual));
    finding
        .saying(Phrase::default().name(slower.event).words(means))
        .with_figures(&[("latency", slower.during), ("usual_latency", slower.usual)])
}
