//! All that is compared of one recording, read in one pass.

use std::collections::BTreeMap;
use std::ops::Range;

use jfrkit_decoder::Unit;

use super::tally::{Tallies, Tally};
use crate::error::{Error, Result};
use crate::input::{Input, Part};
use crate::known::modern_name;
use crate::pattern::{Patterns, did_you_mean};
use crate::profile::{Collector, Kind, Naming, Profile, Request, Resolver, Settings, Stacks};
use crate::spell;

/// What should be the same on both sides: a label, and the event and field that give it.
const FACTS: [(&str, &str, &str); 5] = [
    ("JVM", "jdk.JVMInformation", "jvmVersion"),
    ("maximum heap size", "jdk.GCHeapConfiguration", "maxSize"),
    ("garbage collector", "jdk.GCConfiguration", "oldCollector"),
    ("number of hardware threads", "jdk.CPUInformation", "hwThreads"),
    ("number of CPUs of the container", "jdk.ContainerConfiguration", "effectiveCpuCount"),
];

/// Runs whose rates of CPU samples are within this factor of each other met the same load.
pub(super) const SAME_LOAD: f64 = 1.15;

pub(super) struct Run {
    pub(super) cpu: Profile,
    pub(super) allocation: Profile,
    pub(super) lock: Profile,
    pub(super) tallies: Tallies,
    pub(super) settings: Settings,
    pub(super) facts: BTreeMap<&'static str, String>,
    /// The time that the chunks cover.
    pub(super) nanos: f64,
    /// All exceptions and errors made between the first and the last reading of the JVM's counter.
    pub(super) throwables: Option<u64>,
    /// Whether the file is damaged, or its recorder dropped events.
    pub(super) incomplete: bool,
    /// What costs are divided by: the number of operations, or 1.
    pub(super) operations: f64,
}

impl Run {
    pub(super) fn read(input: &mut Input, stacks: &mut Stacks) -> Result<Self> {
        let kinds = &[Kind::Cpu, Kind::Allocation, Kind::Lock];
        let request = Request { kinds, for_comparison: true, ..Request::default() };
        let (mut collector, mut tallies, mut settings) =
            (Collector::default(), Tallies::default(), Settings::default());
        let (mut facts, mut spans, mut throwables) = (BTreeMap::new(), Vec::new(), Vec::new());
        input.map_chunks(
            |part| {
                let mut resolver = Resolver::new(part.chunk(), Naming { lines: false, normalise: true });
                let (samples, tallies) = (request.read(part, &mut resolver), Tallies::read(part, &mut resolver));
                Ok((samples, tallies, resolver.finish(), read_facts(part)))
            },
            |(samples, chunk_tallies, chunk_stacks, (chunk_facts, readings))| {
                let numbers = stacks.add(chunk_stacks);
                settings.update(samples.settings());
                spans.push(samples.span());
                collector.add(samples, &numbers);
                tallies.merge(chunk_tallies, &numbers);
                facts.extend(chunk_facts);
                throwables.extend(readings);
                Ok(())
            },
        )?;
        let [cpu, allocation, lock] = kinds.map(|kind| collector.take(kind, input));
        let counted = throwables.iter().max().zip(throwables.iter().min()).filter(|_| throwables.len() > 1);
        let throwables = counted.map(|(last, first)| last - first);
        tallies.settle();
        let dropped = tallies.0.get("jdk.DataLoss").is_some_and(|tally| tally.count > 0);
        let incomplete = dropped || !input.losses().is_empty();
        Ok(Self {
            cpu,
            allocation,
            lock,
            tallies,
            settings,
            facts,
            nanos: covered(spans),
            throwables,
            incomplete,
            operations: 1.0,
        })
    }

    pub(super) fn tally(&self, name: &str) -> Option<&Tally> {
        self.tallies.0.get(name)
    }

    /// Counts the events of this type as the run's operations, and gives the type's full name.
    pub(super) fn count_operations(&mut self, wanted: &str, run_name: &str) -> Result<String> {
        let recorded = || self.tallies.0.iter().filter(|(_, tally)| tally.count > 0);
        let exact = recorded().filter(|(name, _)| *name == wanted).collect::<Vec<_>>();
        let found = if exact.is_empty() {
            recorded().filter(|(name, _)| Patterns::matches_type(wanted, name)).collect()
        } else {
            exact
        };
        match found[..] {
            [(name, tally)] => {
                self.operations = tally.count as f64;
                Ok(name.clone())
            }
            [] => {
                let hint = did_you_mean(wanted, recorded().map(|(name, _)| name.as_str()));
                Err(Error::new(format!("{run_name} has no `{wanted}` events to count as operations{hint}")))
            }
            [(one, _), (other, _), ..] => {
                Err(Error::new(format!("`{wanted}` could be `{one}` or `{other}`; give the full name")))
            }
        }
    }
}

/// The facts, and the readings of the JVM's count of throwables.
fn read_facts(part: &Part<'_>) -> (BTreeMap<&'static str, String>, Vec<u64>) {
    let (mut facts, mut throwables) = (BTreeMap::new(), Vec::new());
    let wanted = |name: &str| name == "jdk.ExceptionStatistics" || FACTS.iter().any(|fact| fact.1 == name);
    for event in part.unfiltered_events(|ty| wanted(&modern_name(ty))) {
        throwables.extend(event.get("throwables").and_then(|count| count.as_u64()));
        for &(label, _, field) in FACTS.iter().filter(|fact| fact.1 == modern_name(event.ty())) {
            let Some(value) = event.get(field) else { continue };
            let text = match (value.as_str(), value.as_u64()) {
                // What follows the comma is the date of the build and the compiler.
                (Some(text), _) => text.split(',').next().unwrap_or_default().to_owned(),
                (_, Some(bytes)) if field == "maxSize" => spell::amount(bytes.into(), Unit::Bytes, false),
                (_, Some(number)) => number.to_string(),
                _ => continue,
            };
            facts.insert(label, text);
        }
    }
    (facts, throwables)
}

/// The length of the union, since the chunks of two writers overlap.
fn covered(mut spans: Vec<Range<i128>>) -> f64 {
    spans.sort_by_key(|span| span.start);
    let (mut total, mut reached) = (0, i128::MIN);
    for span in spans {
        total += (span.end - span.start.max(reached)).max(0);
        reached = reached.max(span.end);
    }
    total as f64
}

/// The runs of both sides, the base's first.
#[derive(Clone, Copy)]
pub(super) struct Runs<'a> {
    pub(super) all: &'a [Run],
    pub(super) base: usize,
}

impl<'a> Runs<'a> {
    pub(super) fn sides(&self) -> [&'a [Run]; 2] {
        self.all.split_at(self.base).into()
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
        let known = self
            .all
            .iter()
            .all(|run| run.cpu.total().samples >= 100 && rate(run).is_normal() && run.cpu.unit == self.all[0].cpu.unit);
        let steady = |side: &[Run]| {
            let rates = Vec::from_iter(side.iter().map(rate));
            side.len() >= 3 && rates.iter().all(|&one| rates.iter().all(|&other| one <= SAME_LOAD * other))
        };
        let usual = self.means(rate)[0];
        (known && !self.sides().into_iter().all(steady)).then(|| self.all.iter().map(|run| rate(run) / usual).collect())
    }

    /// What one event weighs, at most, once it is divided by the operations.
    pub(super) fn one_event(&self) -> f64 {
        self.all.iter().map(|run| 1.0 / run.operations).fold(0.0, f64::max)
    }
}
