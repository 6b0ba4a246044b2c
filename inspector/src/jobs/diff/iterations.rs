//! When a fork of JMH measured, and how many operations its recording holds.

use std::ops::Range;
use std::time::{Duration, UNIX_EPOCH};

use super::run::Run;
use super::scores::{Fork, Repeat, mean};
use super::tuning::SAMPLES_FOR_A_COUNT;
use crate::error::Result;
use crate::input::Moment;
use crate::jvm::frames::FrameReader;
use crate::jvm::harness::JMH_ITERATION;
use crate::jvm::names::method_name;
use crate::jvm::stacks::{StackId, Stacks};
use crate::jvm::types::{modern_name, span};
use crate::jvm::waits::PARK;
use crate::model::activity::Unit;
use crate::select::{Gather, Input, Part};

/// What JMH's main thread waited for.
#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    /// The end of an iteration's time.
    Deadline,
    /// The operations that were under way by then.
    LastOperations,
    /// The workers' results, which for a single shot is all of the iteration.
    Results,
}

struct FindWaits;

impl Gather for FindWaits {
    type Found = Vec<(Range<i64>, Awaited)>;

    fn read(&self, part: &Part<'_>) -> Self::Found {
        /// Between the park and the iteration there are only the JDK's queue or latch, and JMH's control.
        const DEPTH: usize = 12;
        let mut reader = FrameReader::new();
        let parks = part.unfiltered_events(|ty| modern_name(ty) == PARK).filter_map(|event| {
            let stack = event.get("stackTrace")?.as_object()?;
            let methods = Vec::from_iter(reader.methods(stack).take(DEPTH).map(|method| method_name(Some(&method))));
            let call = &methods[methods.iter().position(|method| method == JMH_ITERATION)?.checked_sub(1)?];
            let timeout = event.get("timeout").and_then(|timeout| timeout.as_timespan()?.nanos());
            let span = span(event);
            // The recording's clock and the timer's differ a little.
            let timed_out = timeout.is_some_and(|nanos| (span.end - span.start) as f64 >= 0.99 * nanos as f64);
            let awaited = match call.rsplit('.').next()? {
                "poll" if timed_out => Awaited::Deadline,
                "poll" => Awaited::Results,
                "awaitWarmdownReady" => Awaited::LastOperations,
                _ => return None,
            };
            Some((span, awaited))
        });
        parks.collect()
    }

    fn merge(&self, total: &mut Self::Found, later: Self::Found) {
        total.extend(later);
    }
}

/// The iterations that count for a fork's score. There are none if the recording does not show them.
pub(super) struct Iterations(Vec<Range<i64>>);

impl Iterations {
    /// Finds them, and leaves the warm-up out of `input`, unless that has a time range of its own.
    pub(super) fn choose(input: &mut Input, fork: &Fork) -> Result<Self> {
        let mut waits = input.look_through(FindWaits)?;
        waits.sort_by_key(|(span, _)| span.start);
        let mut spans = Vec::<Range<i64>>::new();
        for (span, awaited) in waits {
            match (fork.repeat, awaited, spans.last_mut()) {
                (Repeat::Timed, Awaited::Deadline, _) | (Repeat::Once, Awaited::Results, _) => spans.push(span),
                (Repeat::Timed, Awaited::LastOperations, Some(last)) => last.end = span.end,
                _ => {}
            }
        }
        let measured = spans.split_off(spans.len().saturating_sub(fork.nanos.len()));
        if let Some((first, last)) = measured.first().zip(measured.last()).filter(|_| !input.chosen().chooses_times()) {
            let at = |nanos: i64| Moment::At(UNIX_EPOCH + Duration::from_nanos(nanos.max(0) as u64));
            input.narrow(|filter| filter.since(at(first.start)).until(at(last.end)));
        }
        Ok(Self(measured))
    }

    /// How many operations were done in what was read of a fork.
    pub(super) fn operations(&self, fork: &Fork, run: &Run, stacks: &Stacks) -> f64 {
        // Set-up between the operations takes time that the score leaves out, so bytes count better than time does.
        let (allocated, each) = (run.allocation.total(), mean(&fork.bytes).value);
        if allocated.samples >= SAMPLES_FOR_A_COUNT && each >= 1.0 {
            return allocated.weight as f64 / each;
        }
        let read = Vec::from_iter(self.0.iter().map(|span| run.facts.recorded.nanos_in(span)).filter(|&it| it > 0));
        let is_in_loop = |stack: StackId| stacks.frames_of(stack).any(|it| it.is_benchmark_loop());
        let in_loop = run.cpu.samples.iter().filter(|it| is_in_loop(it.stack)).map(|it| it.amount.weight).sum::<u64>();
        match (fork.repeat, read.len()) {
            (Repeat::Once, 0) => fork.threads * fork.nanos.len() as f64,
            (Repeat::Once, shots) => fork.threads * shots as f64,
            (Repeat::Batches, _) if run.cpu.unit == Unit::Nanoseconds && in_loop > 0 => {
                fork.operations_in(in_loop as f64)
            }
            (_, 0) => fork.operations_in(run.nanos.max(1.0)),
            _ => fork.operations_in(read.iter().sum::<u64>() as f64),
        }
    }
}
