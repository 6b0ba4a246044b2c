//! The recorded time, cut into ticks for searching and into slots for drawing.

use std::sync::Arc;

use super::{Signal, Span, Times, length, mean, overlap};
use crate::model::stretches::Stretches;
use crate::model::vitals::{Bin, Series};

/// The seconds that a slot may last. Beyond these, it doubles.
const STEPS: [f64; 10] = [0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0];
const MAX_SLOTS: usize = 480;
/// A tick lasts at most a second, in up to 36 hours of recording.
const MAX_TICKS: f64 = (1 << 17) as f64;
/// A tick has no value if it is known for less than this fraction of a whole one.
const LEAST_COVER: f64 = 0.5;

pub(crate) struct Axis {
    /// Nanoseconds since the Unix epoch.
    pub(crate) start: i128,
    /// Seconds, with the gaps.
    pub(crate) length: f64,
    /// The seconds of a slot.
    pub(crate) step: f64,
    /// The seconds within which moments count as the same: those of a slot, if there were no gaps.
    pub(crate) grain: f64,
    tick: f64,
    /// They leave out the gaps.
    ticks: Arc<[Span]>,
    stretches: Vec<Span>,
}

fn step_for(seconds: f64) -> f64 {
    let doubled = std::iter::successors(STEPS.last().copied(), |step| Some(step * 2.0));
    STEPS.into_iter().chain(doubled).find(|step| seconds / step <= MAX_SLOTS as f64).unwrap_or(seconds)
}

impl Axis {
    pub(crate) fn new(recorded: &Stretches) -> Self {
        let start = recorded.all().first().map_or(0, |first| first.start);
        let seconds = |time: i64| time.abs_diff(start) as f64 / 1e9;
        let stretches = Vec::from_iter(recorded.all().iter().map(|it| seconds(it.start)..seconds(it.end)));
        let (length, recorded) = (stretches.last().map_or(0.0, |last| last.end), recorded.nanos() as f64 / 1e9);
        let grain = step_for(recorded);
        let tick = grain.min((recorded / MAX_TICKS).ceil().max(1.0));
        let mut ticks = Vec::<Span>::new();
        for stretch in &stretches {
            // A writer may pause for a moment between two chunks.
            let mut from = ticks.pop_if(|last| stretch.start < last.start + tick).map_or(stretch.start, |it| it.start);
            while from < stretch.end && from + tick > from {
                ticks.push(from..stretch.end.min(from + tick));
                from += tick;
            }
        }
        Self { start: start.into(), length, step: step_for(length), grain, tick, ticks: ticks.into(), stretches }
    }

    pub(crate) fn seconds(&self, unix_nanos: impl Into<i128>) -> f64 {
        (unix_nanos.into() - self.start) as f64 / 1e9
    }

    pub(crate) fn whole(&self) -> Times {
        Times::one(0.0..self.length)
    }

    /// The seconds of `times` that were recorded.
    pub(crate) fn recorded(&self, times: &Times) -> f64 {
        self.stretches.iter().map(|stretch| times.overlap(stretch)).sum()
    }

    /// The amounts in each tick, and what a typical one adds to a tick. An empty span is an instant.
    fn totals(&self, amounts: impl Iterator<Item = (Span, f64)>) -> (Vec<f64>, f64) {
        let (mut totals, mut squares) = (vec![0.0; self.ticks.len()], 0.0);
        for (span, amount) in amounts {
            let first = self.ticks.partition_point(|tick| tick.end <= span.start);
            let met = self.ticks[first..].iter().take_while(|tick| tick.start <= span.end.max(span.start));
            for (total, tick) in totals[first..].iter_mut().zip(met) {
                let part = if span.is_empty() { amount } else { amount * overlap(&span, tick) / length(&span) };
                (*total, squares) = (*total + part, squares + part * part);
            }
        }
        let lump = squares / totals.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        (totals, lump)
    }

    fn per_second(&self, (totals, lump): (Vec<f64>, f64), seconds: impl Iterator<Item = f64>) -> Signal {
        let least = LEAST_COVER * self.tick.min(self.length);
        let values = totals.into_iter().zip(seconds).map(|(total, seconds)| (seconds > least).then(|| total / seconds));
        Signal { ticks: self.ticks.clone(), values: values.collect(), lump: lump / self.tick }
    }

    /// Amounts a second. Of seconds spent, that is the mean number of threads that spend them.
    pub(crate) fn rate(&self, amounts: impl Iterator<Item = (Span, f64)>) -> Signal {
        self.per_second(self.totals(amounts), self.ticks.iter().map(length))
    }

    /// The share of the time that some series of spans take.
    pub(crate) fn share_of<'a>(&self, series: impl IntoIterator<Item = &'a Series>) -> Signal {
        let bins = series.into_iter().flat_map(Series::bins);
        self.rate(bins.map(|bin| (self.seconds(bin.time)..self.seconds(bin.time) + bin.sum, bin.sum))).at_most(1.0)
    }

    /// How many values a series has in a second.
    pub(crate) fn frequency(&self, series: &Series) -> Signal {
        let counts = series.bins().map(|bin| (self.seconds(bin.time)..self.seconds(bin.time), bin.count as f64));
        Signal { lump: 1.0 / self.tick, ..self.rate(counts) }
    }

    /// One value of each bin, with its time.
    pub(crate) fn readings(&self, series: &Series, value: impl Fn(&Bin) -> f64) -> Vec<(f64, f64)> {
        series.bins().map(|bin| (self.seconds(bin.time), value(bin))).collect()
    }

    /// `amount` gives what came between two readings, from their values and the seconds between them.
    fn between(&self, readings: &[(f64, f64)], amount: impl Fn(f64, f64, f64) -> f64) -> Signal {
        let pairs = || readings.array_windows().map(|&[(from, before), (to, after)]| (from..to, before, after));
        let totals =
            self.totals(pairs().map(|(span, before, after)| (span.clone(), amount(before, after, length(&span)))));
        let (seconds, _) = self.totals(pairs().map(|(span, ..)| (span.clone(), length(&span))));
        // A reading is measured, and no sample.
        self.per_second((totals.0, 0.0), seconds.into_iter())
    }

    /// Of readings that each tell of the time since the one before.
    pub(crate) fn level(&self, readings: &[(f64, f64)]) -> Signal {
        self.between(readings, |_, value, seconds| value * seconds)
    }

    /// How much a counter rises in a second.
    pub(crate) fn rise(&self, readings: &[(f64, f64)]) -> Signal {
        self.between(readings, |before, after, _| (after - before).max(0.0))
    }

    fn slots(&self) -> usize {
        ((self.length / self.step).ceil() as usize).max(1)
    }

    fn slot(&self, time: f64) -> usize {
        ((time / self.step) as usize).min(self.slots() - 1)
    }

    /// The slots that `span` meets, each with its share of the span.
    pub(crate) fn shares(&self, span: &Span) -> impl Iterator<Item = (usize, f64)> {
        let share = move |slot: usize| match length(span) {
            0.0 => f64::from(self.whole().contains(span.start)),
            whole => overlap(span, &(slot as f64 * self.step..self.length.min((slot + 1) as f64 * self.step))) / whole,
        };
        (self.slot(span.start)..=self.slot(span.end)).map(move |slot| (slot, share(slot))).filter(|it| it.1 > 0.0)
    }

    /// What `value` makes of the items of each slot that has any. They come in order, each with its time.
    fn by_slot<T>(&self, items: Vec<(f64, T)>, value: impl Fn(&[(f64, T)]) -> Option<f64>) -> Vec<Option<f64>> {
        let mut values = vec![None; self.slots()];
        items.chunk_by(|a, b| self.slot(a.0) == self.slot(b.0)).for_each(|it| values[self.slot(it[0].0)] = value(it));
        values
    }

    pub(crate) fn means_by_slot(&self, signal: &Signal) -> Vec<Option<f64>> {
        let known = signal.known().map(|(tick, value)| (tick.start.midpoint(tick.end), value));
        self.by_slot(known.collect(), |values| mean(values.iter().map(|it| it.1)))
    }

    /// What `value` makes of the bins of each slot, added up.
    pub(crate) fn bins_by_slot(&self, series: &Series, value: impl Fn(&Bin) -> f64) -> Vec<Option<f64>> {
        let bins = series.bins().map(|&bin| (self.seconds(bin.time), bin)).filter(|it| it.0 >= 0.0);
        self.by_slot(bins.collect(), |bins| {
            let mut sum = bins[0].1;
            bins[1..].iter().for_each(|it| sum.add(it.1));
            Some(value(&sum))
        })
    }
}
