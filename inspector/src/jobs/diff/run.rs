//! All that is compared of one recording, read in one pass.

use std::collections::BTreeMap;

use super::ending::{FindLastMoments, LastMoments};
use super::outside::Figure;
use super::tally::{CountEvents, Tallies, Tally};
use super::tuning::{RUNS_THAT_AGREE, SAME_LOAD, SAMPLES_FOR_A_LOAD, STACKS_KEPT, STAGES};
use crate::error::{Error, Result};
use crate::jvm::application::Evidence;
use crate::jvm::resolve::Naming;
use crate::jvm::source::Kind;
use crate::jvm::stacks::Stacks;
use crate::model::activity::{Activity, ActivitySet, ReadActivities, Weights};
use crate::model::facts::{Facts, FindFacts};
use crate::select::coverage::{Coverage, Recorded, Survey};
use crate::select::{ByProgram, FindApplication, Input};
use crate::text::pattern::{Patterns, did_you_mean};

/// Names that line up between runs.
pub(super) const NAMING: Naming = Naming {
    lines: false,
    normalise: true,
    across_edits: true,
    tells_threads_apart: false,
    folds_inlined: false,
    signatures: false,
    only_top: false,
    shortens: false,
};

/// The processes of one program in one run.
pub(super) struct Run {
    /// Its main class or jar; empty if the recording does not say.
    pub(super) program: String,
    pub(super) evidence: Evidence,
    pub(super) last_moments: LastMoments,
    pub(super) cpu: ActivitySet,
    pub(super) allocation: ActivitySet,
    pub(super) lock: ActivitySet,
    pub(super) tallies: Tallies,
    pub(super) coverage: Coverage,
    pub(super) facts: Facts,
    /// The time that the chunks cover, within the time range.
    pub(super) nanos: f64,
    /// Whether the file is damaged, or its recorder dropped events.
    pub(super) incomplete: bool,
    /// The warning, if the time range misses the recording.
    pub(super) missed_range: Option<String>,
    /// Whether a process of the run was seen to end before it had written all of its recording.
    pub(super) lost_a_process: bool,
    /// What costs are divided by: the number of operations, the seconds if shares are compared, or 1.
    pub(super) operations: f64,
}

impl Run {
    /// One for each program in the input, and at least one. `stacks` are those of all runs.
    pub(super) fn read(input: &mut Input, stacks: &mut Stacks) -> Result<Vec<Self>> {
        let kinds = &[Kind::Cpu, Kind::Allocation, Kind::Lock];
        // Twice as fine as stages, since the steps do not begin with the run.
        let cpu_steps = Some(2 * STAGES as i64);
        let samples = ReadActivities {
            kinds,
            naming: NAMING,
            cpu_steps,
            weights: Weights::Steadied,
            most: Some(STACKS_KEPT),
            ..ReadActivities::default()
        };
        let analysis = (samples, CountEvents, Survey, FindFacts, (FindApplication, FindLastMoments));
        input.will_give_figures();
        let programs = input.analyse(ByProgram(analysis))?;
        let mut runs = Vec::new();
        for (program, (sampled, (mut tallies, event_stacks), coverage, facts, (evidence, last_moments))) in programs {
            let (ids, mut sets) = (stacks.absorb(&sampled.stacks), sampled.sets);
            sets.iter_mut().flat_map(|set| &mut set.samples).for_each(|sample| sample.renumber(&ids));
            tallies.renumber(&stacks.absorb(&event_stacks));
            let [cpu, allocation, lock] = kinds.map(|_| sets.remove(0));
            runs.push(Self {
                program,
                evidence,
                last_moments,
                cpu,
                allocation,
                lock,
                tallies,
                incomplete: coverage.dropped_bytes.is_some() || !input.losses().is_empty(),
                missed_range: input.remarks.missed_range(),
                coverage,
                nanos: facts.recorded.nanos() as f64,
                facts,
                lost_a_process: false,
                operations: 1.0,
            });
        }
        Ok(runs)
    }

    pub(super) fn processes(&self) -> usize {
        self.coverage.jvm_runs.len().max(1)
    }

    /// Those of all its profiles.
    pub(super) fn samples(&self) -> impl Iterator<Item = &Activity> {
        [&self.cpu, &self.allocation, &self.lock].into_iter().flat_map(|profile| &profile.samples)
    }

    /// In which of its [`STAGES`] a CPU sample was taken.
    pub(super) fn stage(&self, sample: &Activity) -> usize {
        let Some(span) = self.cpu.span.as_ref().filter(|span| !span.is_empty()) else { return 0 };
        let stage = (i128::from(sample.time) - span.start) * STAGES as i128 / (span.end - span.start);
        stage.clamp(0, STAGES as i128 - 1) as usize
    }

    /// How the events of a type were recorded, if the run knows the type.
    pub(super) fn recorded(&self, name: &str) -> Option<&Recorded> {
        self.coverage.types.get(name)
    }

    pub(super) fn tally(&self, name: &str) -> Option<&Tally> {
        self.tallies.0.get(name)
    }
}

/// Counts the events of this type in all programs of a run as the operations of each, and gives the type's full name.
pub(super) fn count_operations(programs: &mut [Run], wanted: &str, run_name: &str) -> Result<String> {
    let mut counts = BTreeMap::<String, u64>::new();
    for (name, tally) in programs.iter().flat_map(|run| &run.tallies.0).filter(|(_, tally)| tally.count > 0) {
        *counts.entry(name.clone()).or_default() += tally.count;
    }
    let is_meant =
        |name: &str| if counts.contains_key(wanted) { name == wanted } else { Patterns::matches_type(wanted, name) };
    match Vec::from_iter(counts.iter().filter(|(name, _)| is_meant(name)))[..] {
        [(name, &count)] => {
            programs.iter_mut().for_each(|run| run.operations = count as f64);
            Ok(name.clone())
        }
        [] => {
            let hint = did_you_mean(wanted, counts.keys().map(String::as_str));
            Err(Error::new(format!("{run_name} has no `{wanted}` events to count as operations{hint}")))
        }
        [(one, _), (other, _), ..] => {
            Err(Error::new(format!("`{wanted}` could be `{one}` or `{other}`; give the full name")))
        }
    }
}

/// What makes the costs of runs comparable.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Basis {
    SameWork,
    /// The events of one type count the operations.
    Events,
    /// A harness counted them.
    Scores,
    /// They did unknown amounts of work, and shares were asked for.
    Shares,
    /// Faster code did more work, and nothing says how much.
    FixedTime,
}

impl Basis {
    pub(super) fn is_by_shares(self) -> bool {
        matches!(self, Self::Shares | Self::FixedTime)
    }
}

/// The runs of both sides, the base's first.
#[derive(Clone, Copy)]
pub(super) struct Runs<'a> {
    pub(super) all: &'a [Run],
    pub(super) base: usize,
    pub(super) basis: Basis,
    /// What was measured of these runs outside their recordings.
    pub(super) figures: &'a [Figure],
}

impl<'a> Runs<'a> {
    pub(super) fn by_shares(&self) -> bool {
        self.basis.is_by_shares()
    }

    pub(super) fn sides(&self) -> [&'a [Run]; 2] {
        self.all.split_at(self.base).into()
    }

    /// Each run with its name, as in "head run 2".
    pub(super) fn named(&self) -> impl Iterator<Item = (String, &'a Run)> + use<'a> {
        let sides = ["base", "head"].into_iter().zip(self.sides());
        sides.flat_map(|(side, runs)| {
            runs.iter().zip(1..).map(move |(run, number)| (format!("{side} run {number}"), run))
        })
    }

    /// The number of runs on the smaller side.
    pub(super) fn fewest(&self) -> usize {
        self.base.min(self.all.len() - self.base)
    }

    /// The mean of each side.
    pub(super) fn means(&self, of: impl Fn(&Run) -> f64) -> [f64; 2] {
        self.sides().map(|runs| runs.iter().map(&of).sum::<f64>() / runs.len() as f64)
    }

    /// The length of a base run in nanoseconds, for one operation if costs are per operation.
    pub(super) fn length(&self) -> f64 {
        self.means(|run| run.nanos / run.operations)[0]
    }

    /// How much CPU time each run got in a second, as a multiple of the base's mean. `None` if there are too few samples
    /// to tell, or if several runs of each side agree: then it is the code that waits more, and not the machine.
    pub(super) fn cpu_shares(&self) -> Option<Vec<f64>> {
        let rate = |run: &Run| run.cpu.total().weight as f64 / run.nanos;
        let known = self.all.iter().all(|run| {
            run.cpu.total().samples >= SAMPLES_FOR_A_LOAD
                && rate(run).is_normal()
                && run.cpu.unit == self.all[0].cpu.unit
        });
        let steady = |side: &[Run]| {
            let rates = Vec::from_iter(side.iter().map(rate));
            side.len() >= RUNS_THAT_AGREE
                && rates.iter().all(|&one| rates.iter().all(|&other| one <= SAME_LOAD * other))
        };
        let usual = self.means(rate)[0];
        (known && !self.by_shares() && !self.sides().into_iter().all(steady))
            .then(|| self.all.iter().map(|run| rate(run) / usual).collect())
    }

    /// What one event weighs, at most, once it is divided by the operations.
    pub(super) fn one_event(&self) -> f64 {
        self.all.iter().map(|run| 1.0 / run.operations).fold(0.0, f64::max)
    }
}
