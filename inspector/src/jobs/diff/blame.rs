//! Finds the methods that changed, and names each change once.
//!
//! Every application method is tested with its callees, and alone with the library code that it calls. The surest change
//! is followed to where it starts, its samples are set aside, and what is left is tested again. So a caller that only
//! inherited the change has none left to show.

use std::collections::{BTreeMap, BTreeSet};

use super::code::Code;
use super::costs::{Costs, Part, Row};
use super::stats::{Bar, Estimate, Evidence};
use super::tuning::{
    FILLS_A_THREAD, LEFT_BEHIND, MOST_OF_A_CHANGE, MOVED_BETWEEN_CALLERS, MOVED_NEARBY, OTHER_CALLERS,
    OTHER_CALLERS_STAYED, UNCHANGED_CALLEES,
};
use crate::ids::{ById, Id};
use crate::jvm::stacks::FrameId;

const MAX_CULPRITS: usize = 30;
const MAX_ATTEMPTS: usize = 200;

/// What may have changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    /// A method with all that it calls.
    Inclusive(FrameId),
    /// A method with the library code that it calls.
    Own(FrameId),
    /// Objects of one class, wherever they are allocated or locked.
    Class(FrameId),
}

impl Subject {
    pub(super) fn frame(self) -> FrameId {
        let (Self::Inclusive(frame) | Self::Own(frame) | Self::Class(frame)) = self;
        frame
    }
}

pub(super) struct Culprit {
    pub(super) subject: Subject,
    pub(super) rows: Vec<Row>,
    pub(super) estimate: Estimate,
    pub(super) evidence: Evidence,
}

pub(super) struct Blame<'a> {
    costs: &'a Costs<'a>,
    code: &'a Code<'a>,
    pub(super) bar: Bar,
    /// The rows that no culprit has taken.
    pub(super) rest: Vec<Row>,
    /// Methods that only one side has.
    one_sided: BTreeSet<FrameId>,
    /// The smallest rise that would have been clear, in the method where that is least and where it is most.
    pub(super) detectable: [f64; 2],
}

impl<'a> Blame<'a> {
    /// The level of `bar` is for all tests together.
    pub(super) fn new(costs: &'a Costs<'a>, code: &'a Code<'a>, bar: Bar) -> Self {
        let mut blame =
            Self { costs, code, bar, rest: costs.rows.clone(), one_sided: BTreeSet::new(), detectable: [0.0; 2] };
        let parts = blame.parts();
        let methods = parts.iter().filter(|(subject, _)| matches!(subject, Subject::Inclusive(_)));
        blame.one_sided = methods
            .filter(|(_, part)| costs.samples(part).contains(&0.0))
            .map(|(subject, _)| subject.frame())
            .collect();

        // Bonferroni's correction, over the methods and classes that are large enough to reach the floor at all.
        let estimates = parts.iter().map(|(&subject, part)| (subject, costs.estimate(part)));
        let large: Vec<_> =
            estimates.filter(|(_, estimate)| estimate.before.max(estimate.after) >= bar.least).collect();
        blame.bar.level /= BTreeSet::from_iter(large.iter().map(|(subject, _)| subject.frame())).len().max(1) as f64;

        let new_method = blame.bar.detectable(&costs.estimate(&costs.empty()));
        let owners = large.iter().filter(|(subject, _)| matches!(subject, Subject::Own(_)));
        blame.detectable =
            [new_method, owners.map(|(_, estimate)| blame.bar.detectable(estimate)).fold(new_method, f64::max)];
        blame
    }

    pub(super) fn culprits(&mut self) -> Vec<Culprit> {
        let (mut culprits, mut tried) = (Vec::<Culprit>::new(), BTreeSet::new());
        let mut leads = self.leads();
        while let Some((lead, estimate)) =
            leads.pop().filter(|_| culprits.len() < MAX_CULPRITS && tried.len() < MAX_ATTEMPTS)
        {
            if !tried.insert(lead) {
                continue;
            }
            let Some(culprit) = self.follow(lead, &estimate) else { continue };
            let taken: BTreeSet<_> = culprit.rows.iter().map(|row| (row.stack, row.class)).collect();
            self.rest.retain(|row| !taken.contains(&(row.stack, row.class)));
            if culprits.iter().all(|known| known.subject.frame() != culprit.subject.frame()) {
                culprits.push(culprit);
            }
            // A lead may have held two culprits.
            tried.remove(&lead);
            leads = self.leads();
        }
        culprits
    }

    fn parts(&self) -> BTreeMap<Subject, Part> {
        let frames = self.code.stacks.frames.values();
        let mut parts: ById<FrameId, [Option<Part>; 3]> = frames.map(|_| Default::default());
        // A recursive method counts once for each sample.
        let mut last_row = frames.map(|_| usize::MAX);
        for (index, row) in self.rest.iter().enumerate() {
            let mut add = |frame: FrameId, decider: usize| {
                parts[frame][decider].get_or_insert_with(|| self.costs.empty()).add(row)
            };
            let path = self.code.path(row.stack);
            path.iter()
                .filter(|&&frame| std::mem::replace(&mut last_row[frame], index) != index)
                .for_each(|&frame| add(frame, 0));
            path.last().into_iter().for_each(|&frame| add(frame, 1));
            row.class.into_iter().for_each(|class| add(class, 2));
        }
        let subjects = |frame| [Subject::Inclusive(frame), Subject::Own(frame), Subject::Class(frame)];
        let all = parts
            .into_iter()
            .zip((0..).map(FrameId::from_index))
            .flat_map(|(parts, frame)| subjects(frame).into_iter().zip(parts));
        all.filter_map(|(subject, part)| Some((subject, part?))).collect()
    }

    /// The changes worth following, the best last. A class comes after any method that is as sure.
    fn leads(&self) -> Vec<(Subject, Estimate)> {
        let estimates = self.parts().into_iter().map(|(subject, part)| (subject, self.costs.estimate(&part)));
        let mut leads: Vec<_> = estimates.filter(|(_, estimate)| self.bar.weigh(estimate) != Evidence::None).collect();
        let rank = |(subject, estimate): &(Subject, Estimate)| {
            (self.bar.weigh(estimate), !matches!(subject, Subject::Class(_)))
        };
        leads.sort_by(|a, b| rank(a).cmp(&rank(b)).then(a.1.score().total_cmp(&b.1.score())));
        leads
    }

    fn rows(&self, subject: Subject) -> Vec<Row> {
        self.rows_where(|row| match subject {
            Subject::Inclusive(method) => self.code.path(row.stack).contains(&method),
            Subject::Own(method) => self.code.path(row.stack).last() == Some(&method),
            Subject::Class(class) => row.class == Some(class),
        })
    }

    fn rows_where(&self, wanted: impl Fn(&Row) -> bool) -> Vec<Row> {
        self.rest.iter().copied().filter(wanted).collect()
    }

    fn estimate(&self, rows: &[Row]) -> Estimate {
        self.costs.estimate(&self.costs.sum(rows))
    }

    /// `None` if the cost only moved from one place to another.
    fn follow(&self, lead: Subject, lead_estimate: &Estimate) -> Option<Culprit> {
        let sign = lead_estimate.change().signum();
        let contribution = self.costs.contribution();
        let change = |rows: &[Row]| sign * rows.iter().map(&contribution).sum::<f64>();
        let mut evidence = self.bar.weigh(lead_estimate);
        let (mut subject, mut rows) = (lead, self.rows(lead));
        if let Subject::Inclusive(method) = lead {
            (subject, rows) = self.descend(method, rows, sign);
            let (here, everywhere) = (change(&rows), self.rows(subject));
            if change(&everywhere) < MOVED_BETWEEN_CALLERS * here {
                return None;
            }
            rows = everywhere;
        }
        // A class can be the surer lead though one method has nearly all of its change.
        if let Subject::Class(_) = lead
            && let Some((Some(method), own, _)) =
                self.largest(&rows, sign, |row| self.code.path(row.stack).last().copied())
            && change(&own) >= MOST_OF_A_CHANGE * change(&rows)
            && self.bar.weigh(&self.estimate(&own)) == evidence
        {
            (subject, rows) = (Subject::Own(method), own);
        }
        if !matches!(subject, Subject::Class(_)) {
            if self
                .with_surroundings(subject, &rows, sign)
                .iter()
                .any(|around| change(around) < MOVED_NEARBY * change(&rows))
            {
                return None;
            }
            if let Some(entry) = self.entry_of_new_code(subject.frame(), &rows, sign) {
                (subject, rows) = (Subject::Inclusive(entry), self.rows(Subject::Inclusive(entry)));
            }
            while let Some((caller, through)) = self.sole_caller(subject.frame(), &rows, sign) {
                (subject, rows) = (Subject::Inclusive(caller), through);
            }
        }
        let mut estimate = self.estimate(&rows);
        if self.fills_its_threads(&rows) {
            estimate = self.costs.estimate_threads(&self.costs.sum(&rows));
            evidence = self.bar.weigh(&estimate);
        } else if !matches!(lead, Subject::Own(_)) && subject.frame() != lead.frame() {
            // The lead vouches for the sum of its callees, and this one must be large enough by itself.
            evidence = evidence.min(self.bar.weigh(&estimate));
        }
        (evidence != Evidence::None && estimate.change() * sign > self.bar.least).then_some(Culprit {
            subject,
            rows,
            estimate,
            evidence,
        })
    }

    /// The key whose rows add most to the change, with those rows, and the others.
    fn largest<K: Ord + Copy>(
        &self,
        rows: &[Row],
        sign: f64,
        key: impl Fn(&Row) -> K,
    ) -> Option<(K, Vec<Row>, Vec<Row>)> {
        let contribution = self.costs.contribution();
        let (best, _) = super::code::largest(rows.iter().map(|row| (key(row), sign * contribution(row))))?;
        let (inside, outside) = rows.iter().partition(|row| key(row) == best);
        Some((best, inside, outside))
    }

    /// Steps into a callee for as long as the change is that callee's and not spread over all that the method does.
    fn descend(&self, mut method: FrameId, mut rows: Vec<Row>, sign: f64) -> (Subject, Vec<Row>) {
        let contribution = self.costs.contribution();
        let change = |rows: &[Row]| sign * rows.iter().map(&contribution).sum::<f64>();
        loop {
            let callee = |row: &Row| self.code.callee(row.stack, method);
            let Some((next, inside, _)) = self.largest(&rows, sign, callee) else { break };
            let stands_out = || {
                let (all, best) = (self.estimate(&rows), self.estimate(&inside));
                let parts = self.costs.group(&rows, callee).into_values().map(|part| self.costs.estimate(&part));
                let unchanged = parts.filter(|part| sign * part.log_ratio < LEFT_BEHIND * sign * best.log_ratio);
                self.bar.weigh(&best) != Evidence::None
                    && unchanged.map(|part| part.before).sum::<f64>() >= UNCHANGED_CALLEES * all.before
            };
            if change(&inside) < MOST_OF_A_CHANGE * change(&rows) && !stands_out() {
                break;
            }
            // Each step goes further down in every stack that is left, so this ends.
            let Some(next) = next else { return (Subject::Own(method), inside) };
            (method, rows) = (next, inside);
        }
        (Subject::Inclusive(method), rows)
    }

    /// The rows together with each place that their cost may have come from: the method's callees, its caller's own
    /// code, and methods that only one side has. Inlining, renaming and extracting a method all move cost like that.
    fn with_surroundings(&self, subject: Subject, rows: &[Row], sign: f64) -> Vec<Vec<Row>> {
        let mut method = subject.frame();
        let mut found = vec![self.rows(Subject::Inclusive(method))];
        let inside: BTreeSet<_> = rows.iter().map(|row| row.stack).collect();
        let mut through = rows.to_vec();
        while let Some((caller, rows, _)) = self.largest(&through, sign, |row| self.code.caller(row.stack, method)) {
            if let Some(caller) = caller.filter(|caller| self.one_sided.contains(caller)) {
                (method, through) = (caller, rows);
                continue;
            }
            found.push(self.rows_where(|row| {
                let path = self.code.path(row.stack);
                let below = match caller {
                    Some(caller) if !path.contains(&caller) => return inside.contains(&row.stack),
                    Some(caller) => self.code.callee(row.stack, caller),
                    None => path.first().copied(),
                };
                inside.contains(&row.stack) || below.is_none_or(|callee| self.one_sided.contains(&callee))
            }));
            break;
        }
        found
    }

    /// If the method lies deep in classes that only one side calls, such as a library that is new to the program: the
    /// method through which they are entered.
    fn entry_of_new_code(&self, mut method: FrameId, rows: &[Row], sign: f64) -> Option<FrameId> {
        let (mut rows, mut chain) = (rows.to_vec(), Vec::new());
        let least = MOST_OF_A_CHANGE * sign * self.estimate(&rows).change();
        while self.code.is_new_or_gone(method) {
            let (caller, through, _) = self.largest(&rows, sign, |row| self.code.caller(row.stack, method))?;
            chain.push(method);
            (method, rows) = (caller?, through);
            if sign * self.estimate(&rows).change() < least && self.code.is_new_or_gone(method) {
                return None;
            }
        }
        chain.into_iter().skip(1).rfind(|&new| self.code.class(new) != self.code.class(method))
    }

    /// The caller with all of the change, if the method clearly costs its other callers what it did. Then the method is
    /// as it was, and that caller uses it more.
    fn sole_caller(&self, method: FrameId, rows: &[Row], sign: f64) -> Option<(FrameId, Vec<Row>)> {
        let (caller, inside, outside) = self.largest(rows, sign, |row| self.code.caller(row.stack, method))?;
        let (all, through, others) = (self.estimate(rows), self.estimate(&inside), self.estimate(&outside));
        let others_matter = others.before >= (OTHER_CALLERS * all.before).max(self.bar.least);
        let others_stayed =
            others.log_ratio.abs() + 2.0 * others.error < OTHER_CALLERS_STAYED * sign * through.log_ratio;
        (others_matter && others_stayed && sign * through.change() >= MOST_OF_A_CHANGE * sign * all.change())
            .then_some((caller?, inside))
    }

    /// Whether the rows are nearly all that is done below their entry frames, on both sides.
    fn fills_its_threads(&self, rows: &[Row]) -> bool {
        let entry = |row: &Row| self.code.path(row.stack).first();
        let entries: BTreeSet<_> = rows.iter().map(entry).collect();
        let threads = self.costs.sum(self.costs.rows.iter().filter(|row| entries.contains(&entry(row))));
        let (own, all) = (self.costs.samples(&self.costs.sum(rows)), self.costs.samples(&threads));
        own.iter().zip(all).all(|(&own, all)| own > FILLS_A_THREAD * all)
    }
}
