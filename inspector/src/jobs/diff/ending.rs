//! Whether a run ended before its work was done. It then costs less, and is no better for that.

use super::Comparison;
use super::run::{Basis, Run, Runs};
use super::stats::Evidence;
use super::tuning::{LAST_COLLECTIONS, SHORTER};
use super::verdict::Doubt;
use crate::jvm::gc::{self, Collection};
use crate::jvm::stacks::Stacks;
use crate::jvm::types::modern_name;
use crate::model::vitals::Ending;
use crate::select::{Gather, Part};

/// Where the JVM reports what ended a thread. Its writes to standard error are recorded with this stack.
const UNCAUGHT: &str = "java.lang.Thread.dispatchUncaughtException";

#[derive(Default)]
pub(super) struct LastMoments {
    crashed: bool,
    /// The number of processes that said that they ended.
    shutdowns: usize,
    /// For each of the last collections, whether it was of the whole heap for want of memory.
    collections: Vec<bool>,
}

pub(super) struct FindLastMoments;

impl Gather for FindLastMoments {
    type Found = LastMoments;

    fn read(&self, part: &Part<'_>) -> LastMoments {
        let (ending, collections) = (Ending::of(part), part.events_where(|ty| modern_name(ty) == gc::COLLECTION));
        LastMoments {
            crashed: ending.as_ref().is_some_and(Ending::is_a_crash),
            shutdowns: ending.iter().count(),
            collections: collections.map(|event| Collection::of(event).is_forced_full).collect(),
        }
    }

    fn merge(&self, total: &mut LastMoments, later: LastMoments) {
        total.crashed |= later.crashed;
        total.shutdowns += later.shutdowns;
        total.collections.extend(later.collections);
        total.collections.drain(..total.collections.len().saturating_sub(LAST_COLLECTIONS));
    }
}

/// What can cut a run short, and can also happen in one that does all of its work.
fn signs(run: &Run, stacks: &Stacks) -> [(bool, &'static str); 3] {
    let sites = run.tallies.0.values().flat_map(|tally| &tally.sites).map(|site| site.stack);
    let mut frames = sites.chain(run.samples().map(|sample| sample.stack)).flat_map(|stack| stacks.frames_of(stack));
    let LastMoments { shutdowns, collections, .. } = &run.last_moments;
    [
        // Before it gives up, a JVM collects the whole heap once more.
        (collections.windows(2).any(|pair| pair == [true; 2]), "its heap was full"),
        (frames.any(|frame| &*frame.name == UNCAUGHT), "an exception ended a thread"),
        (*shutdowns < run.processes(), "its recording stops before the JVM shut down"),
    ]
}

pub(super) fn check(runs: Runs<'_>, stacks: &Stacks, report: &mut Comparison) {
    let lengths = runs.means(|run| run.nanos);
    let all_signs = Vec::from_iter(runs.all.iter().map(|run| signs(run, stacks)));
    let signs_by_side: [_; 2] = all_signs.split_at(runs.base).into();
    for (at, (name, run)) in runs.named().enumerate() {
        let (side, other) = if at < runs.base { (0, 1) } else { (1, 0) };
        let is_its_own = |sign: &&(bool, &str)| sign.0 && !signs_by_side[other].iter().any(|it| it.contains(sign));
        let is_short = run.nanos < SHORTER * lengths[other] && runs.basis == Basis::SameWork;
        let cause = match () {
            _ if run.last_moments.crashed => "the JVM crashed or ran out of memory",
            _ if run.lost_a_process => "a process was killed or halted",
            _ => match all_signs[at].iter().find(is_its_own).filter(|_| is_short) {
                Some((_, cause)) => cause,
                None => continue,
            },
        };
        report.cut_short[side] = true;
        report.warnings.push(format!("{name} ended early: {cause}"));
        report.doubt(Doubt::EndedEarly(name));
    }
    report.cut_short[1] |= runs.sides()[1].iter().any(|run| run.incomplete);
}

impl Comparison {
    /// Takes back the findings that a side's early end explains.
    pub(super) fn allow_for_early_ends(&mut self) {
        let [base, head] = self.cut_short;
        self.weigh_again(|finding| match finding.is_worse() {
            true if base => Evidence::Suspect,
            false if head => Evidence::None,
            _ => Evidence::Clear,
        });
    }
}
