//! The steps of a comparison: read the runs, sort them by program, and judge each kind of cost.

use std::sync::Arc;

use super::code::Code;
use super::iterations::Iterations;
use super::outside::{self, Figure};
use super::programs::Programs;
use super::report::Benchmark;
use super::run::{Basis, Run, Runs, count_operations};
use super::scores::Score;
use super::setup::{self, Comparable};
use super::stats::Evidence;
use super::verdict::Doubt;
use super::{Comparison, Diff, Harness, Kind, OPERATION, ending, events, profiles, workload};
use crate::error::{Error, Result};
use crate::jvm::application::{self, Application};
use crate::jvm::clock::NANOS_PER_SECOND;
use crate::jvm::stacks::Stacks;
use crate::select::{Filter, Input, Selected};
use crate::text::pattern::{Patterns, did_you_mean};

/// What the comparisons of all programs in the runs share.
struct Shared<'a> {
    stacks: Arc<Stacks>,
    named_application: &'a Patterns,
    basis: Basis,
    /// The full name of the event type that counts operations.
    per: Option<String>,
}

impl Diff {
    pub(super) fn compare_runs(
        &self,
        base: &mut [Input],
        head: &mut [Input],
        harness: Option<&Harness<'_>>,
    ) -> Result<Comparison> {
        if base.is_empty() || head.is_empty() {
            return Err(Error::new("each side needs at least one recording"));
        }
        let (config, harness) = (&self.config, harness.filter(|_| self.expects_same_work()));
        let mut selected = [Selected::of(base), Selected::of(head)];
        selected.iter_mut().for_each(|side| side.add_patterns("without threads", &config.ignore.threads.0));
        selected.iter_mut().for_each(|side| side.add_patterns("stacks without", &config.ignore.methods.0));
        let (chosen, ignore) = (base[0].chosen(), &config.ignore);
        let is_whole = !chosen.chooses_threads()
            && !chosen.chooses_times()
            && ignore.threads.0.is_empty()
            && ignore.methods.0.is_empty();
        let (mut stacks, mut per) = (Stacks::default(), None);
        let (mut sides, mut usages) = (<[Vec<Vec<Run>>; 2]>::default(), Vec::new());
        for (side, (name, inputs)) in [("base", &mut *base), ("head", &mut *head)].into_iter().enumerate() {
            for (input, number) in inputs.iter_mut().zip(1..) {
                let position = sides[0].len() + sides[1].len();
                input.narrow(|filter| config.ignore.threads.0.iter().fold(filter, Filter::exclude_threads));
                let usage = self.usages.get(position);
                input.narrow(|filter| usage.into_iter().fold(filter, |filter, usage| usage.narrow(filter)));
                let fork = harness.map(|harness| harness.forks[position]);
                let iterations = fork.map(|fork| Iterations::choose(input, fork)).transpose()?;
                let mut programs = Run::read(input, &mut stacks)?;
                if let Some(wanted) = per.as_ref().or(config.per.as_ref()) {
                    per = Some(count_operations(&mut programs, wanted, &format!("{name} run {number}"))?);
                }
                for run in &mut programs {
                    let counted = iterations.as_ref().zip(fork).map(|(it, fork)| it.operations(fork, run, &stacks));
                    run.operations = counted.unwrap_or(run.operations);
                    run.lost_a_process = usage.is_some_and(|usage| usage.lost_a_process);
                }
                usages.extend(usage.map(|&usage| (usage, programs[0].operations)));
                sides[side].push(programs);
            }
        }
        let basis = match () {
            _ if harness.is_some() => Basis::Scores,
            _ if per.is_some() => Basis::Events,
            _ if config.shares => Basis::Shares,
            _ if self.is_time_boxed || stacks.frames.values().iter().any(|it| it.is_timed_benchmark()) => {
                Basis::FixedTime
            }
            _ => Basis::SameWork,
        };
        let figures = match harness {
            Some(harness) => Figure::of_scores(harness.scores, config),
            None if is_whole => Figure::of_processes(&usages, base.len(), config),
            None => Vec::new(),
        };
        let shared = Shared { stacks: Arc::new(stacks), named_application: &base[0].named_application, basis, per };
        let mut report = self.judge_programs(Programs::sort(sides), &figures, &shared)?;
        (report.base_runs, report.head_runs, report.selected) = (base.len(), head.len(), selected);
        Ok(report)
    }

    /// For a benchmark that has no recordings.
    pub(super) fn judge_scores(&self, scores: &[Vec<Score>; 2]) -> Comparison {
        let application = Application::Named(Patterns::default());
        let mut report =
            Comparison::new(scores[0].len(), scores[1].len(), self.config.fail_on_inconclusive, application);
        let figures = Figure::of_scores(scores, &self.config);
        report.per = Some(OPERATION.to_owned());
        if Figure::for_total(&figures, Kind::Allocation).is_none() && self.config.compares(Kind::Allocation) {
            report.not_compared.push("allocation, which was not measured".to_owned());
        }
        outside::let_scores_decide(&figures, None, &mut report);
        outside::add(&figures, true, &self.config, &mut report);
        report.conclude();
        report
    }

    fn judge_programs(&self, programs: Programs, figures: &[Figure], shared: &Shared<'_>) -> Result<Comparison> {
        let Programs { mut compared, left_out } = programs;
        let are_judged = !shared.basis.is_by_shares();
        let unpaired = compared.extract_if(.., |(_, sides)| sides.iter().any(Vec::is_empty));
        let unpaired = Vec::from_iter(unpaired.map(|(name, sides)| (name, sides.map(|runs| !runs.is_empty()))));
        let mut report = if compared.len() == 1 && unpaired.is_empty() {
            // With a build tool's time in it, the system's figure says too little about the program's.
            let backing = if left_out.is_empty() || shared.basis == Basis::Scores { figures } else { &[] };
            self.judge(compared.remove(0).1, backing, shared)
        } else {
            let each = self.with_part_of_significance(1.0 / compared.len() as f64);
            let judge = |(name, sides)| Benchmark::new(name, each.judge(sides, &[], shared));
            let has_new_program = unpaired.iter().any(|(_, is_on)| is_on[1]);
            let mut report = Comparison::join(compared.into_iter().map(judge).collect(), unpaired)?;
            report.doubts.extend(has_new_program.then_some(Doubt::DifferentProcesses));
            Comparison { saw_something: true, ..report }
        };
        report.not_compared.extend(left_out.iter().map(|program| format!("{program}, which only starts the code")));
        outside::add(figures, are_judged, &self.config, &mut report);
        report.conclude();
        Ok(report)
    }

    fn judge(&self, [mut all, head]: [Vec<Run>; 2], figures: &[Figure], shared: &Shared<'_>) -> Comparison {
        let (config, Shared { stacks, basis, per, .. }, base) = (&self.config, shared, all.len());
        all.extend(head);
        let mut evidence = application::Evidence::default();
        for run in &mut all {
            evidence.add(std::mem::take(&mut run.evidence));
            if basis.is_by_shares() && run.nanos > 0.0 {
                run.operations = run.nanos / NANOS_PER_SECOND as f64;
            }
        }
        let runs = Runs { all: &all, base, basis: *basis, figures };
        let application = Application::of(shared.named_application, &evidence);
        let code = &Code::new(stacks, runs, config, &application);
        let mut report = Comparison::new(base, all.len() - base, config.fail_on_inconclusive, application);
        setup::check_losses(runs, &mut report);
        setup::check_machines(runs, &mut report);
        workload::check(runs, code, &mut report);
        self.check_patterns(runs, stacks, &mut report);
        if let Some(per) = per
            && setup::recorded(per, runs, true, &mut report) != setup::Recorded::Fully
        {
            report.doubt(Doubt::OperationsMissing(per.clone()));
        }
        for kind in [Kind::Cpu, Kind::Allocation, Kind::Lock].into_iter().filter(|&kind| config.compares(kind)) {
            match setup::comparable(kind, runs, &mut report) {
                Comparable::No => {}
                comparable => profiles::compare(kind, runs, code, config, comparable == Comparable::Fully, &mut report),
            }
        }
        events::compare(runs, code, config, per.as_deref(), &mut report);
        ending::check(runs, stacks, &mut report);
        match basis {
            Basis::Scores => {
                outside::let_scores_decide(figures, Some(&Figure::of_recorded_allocation(runs, config)), &mut report)
            }
            Basis::FixedTime => {
                report.weigh_again(|_| Evidence::Suspect);
                report.doubt(Doubt::NoOperations);
            }
            _ => {}
        }
        let measures_cpu_time = |run: &Run| run.cpu.sources.iter().all(|source| source.measures_cpu_time());
        report.has_cpu_time = Figure::for_total(figures, Kind::Cpu).is_some() || all.iter().all(measures_cpu_time);
        report.per = per.clone().or((*basis == Basis::Scores).then(|| OPERATION.to_owned()));
        (report.shares, report.stacks) = (runs.by_shares(), stacks.clone());
        report.conclude();
        report
    }

    /// A mistyped pattern would ignore nothing, silently.
    fn check_patterns(&self, runs: Runs<'_>, stacks: &Stacks, report: &mut Comparison) {
        let (ignore, frames) = (&self.config.ignore, stacks.frames.values());
        report.warnings.extend(report.application.unmatched(frames.iter()));
        for pattern in ignore.methods.0.iter().filter(|pattern| !frames.iter().any(|frame| frame.matches(pattern))) {
            let hint = did_you_mean(pattern, frames.iter().map(|frame| &*frame.name));
            report.warnings.push(format!("no method to ignore matches `{pattern}`{hint}"));
        }
        let types = || runs.all.iter().flat_map(|run| run.tallies.0.keys()).map(String::as_str);
        for pattern in
            ignore.events.0.iter().filter(|pattern| !types().any(|name| Patterns::matches_type(pattern, name)))
        {
            report
                .warnings
                .push(format!("no event type to ignore matches `{pattern}`{}", did_you_mean(pattern, types())));
        }
    }
}
