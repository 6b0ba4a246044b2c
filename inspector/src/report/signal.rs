//! Values on one time axis, and the window in which they stand out.

use std::ops::Range;

use crate::jvm::vitals::{Bin, Series};

/// The seconds that a slot may last. Beyond these, it doubles.
const STEPS: [f64; 10] = [0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0];
const MAX_SLOTS: f64 = 480.0;
/// A slot has no value if the recording covers less than this fraction of it.
const LEAST_COVER: f64 = 0.5;
/// Values are averaged over this many seconds before a window is looked for, so that a fault that comes in pulses is one.
const SMOOTHING_SECONDS: f64 = 1.0;
/// A window reaches as far as values stay this far up from the usual level to its own, so that it includes a build-up.
const EDGE_HEIGHT: f64 = 0.25;
/// What is over sooner is a hiccup, as any busy machine has.
const LEAST_WINDOW_SECONDS: f64 = 2.0;
/// With less than this fraction of the recording outside a window, there is nothing to compare it with.
const LEAST_REST: f64 = 0.1;

/// Seconds from the start of the [`Axis`].
pub(super) type Span = Range<f64>;

pub(super) fn length(span: &Span) -> f64 {
    (span.end - span.start).max(0.0)
}

pub(super) fn overlap(a: &Span, b: &Span) -> f64 {
    length(&(a.start.max(b.start)..a.end.min(b.end)))
}

pub(super) struct Axis {
    /// Nanoseconds since the Unix epoch.
    pub(super) start: i128,
    pub(super) step: f64,
    pub(super) length: f64,
    /// The seconds of each slot that were recorded.
    cover: Vec<f64>,
}

impl Axis {
    /// `stretches` are in order and apart.
    pub(super) fn new(stretches: &[Range<i128>]) -> Self {
        let start = stretches.first().map_or(0, |first| first.start);
        let length = stretches.last().map_or(0.0, |last| (last.end - start) as f64 / 1e9);
        let doubled = std::iter::successors(STEPS.last().copied(), |step| Some(step * 2.0));
        let step = STEPS.into_iter().chain(doubled).find(|step| length / step <= MAX_SLOTS).unwrap_or(length);
        let mut axis = Self { start, step, length, cover: vec![0.0; ((length / step).ceil() as usize).max(1)] };
        let spans = stretches.iter().map(|it| axis.seconds(it.start)..axis.seconds(it.end));
        axis.cover = axis.totals(spans.map(|span| (span.clone(), self::length(&span))));
        axis
    }

    pub(super) fn seconds(&self, unix_nanos: impl Into<i128>) -> f64 {
        (unix_nanos.into() - self.start) as f64 / 1e9
    }

    pub(super) fn whole(&self) -> Span {
        0.0..self.length
    }

    /// The seconds of `span` that were recorded.
    pub(super) fn recorded(&self, span: &Span) -> f64 {
        self.shares(span).map(|(slot, share)| share * length(span) * self.cover[slot] / self.width(slot)).sum()
    }

    fn width(&self, slot: usize) -> f64 {
        (self.length - slot as f64 * self.step).clamp(f64::MIN_POSITIVE, self.step)
    }

    fn slot(&self, time: f64) -> usize {
        ((time / self.step) as usize).min(self.cover.len() - 1)
    }

    /// The slots that `span` meets, each with its share of the span. An empty span is an instant.
    pub(super) fn shares(&self, span: &Span) -> impl Iterator<Item = (usize, f64)> {
        let share = move |slot: usize| match length(span) {
            0.0 => f64::from(self.whole().contains(&span.start)),
            whole => overlap(span, &(slot as f64 * self.step..slot as f64 * self.step + self.width(slot))) / whole,
        };
        (self.slot(span.start)..=self.slot(span.end)).map(move |slot| (slot, share(slot))).filter(|it| it.1 > 0.0)
    }

    fn totals(&self, amounts: impl Iterator<Item = (Span, f64)>) -> Vec<f64> {
        let mut totals = vec![0.0; self.cover.len()];
        for (span, amount) in amounts {
            self.shares(&span).for_each(|(slot, share)| totals[slot] += amount * share);
        }
        totals
    }

    fn per_second(&self, totals: Vec<f64>, seconds: &[f64]) -> Signal {
        let least = LEAST_COVER * self.step.min(self.length);
        let rate = |slot: usize| (seconds[slot].min(self.cover[slot]) > least).then(|| totals[slot] / seconds[slot]);
        self.signal((0..totals.len()).map(rate).collect())
    }

    fn signal(&self, values: Vec<Option<f64>>) -> Signal {
        Signal { step: self.step, length: self.length, values }
    }

    /// Amounts a second. Of seconds spent, that is the mean number of threads that spend them.
    pub(super) fn rate(&self, amounts: impl Iterator<Item = (Span, f64)>) -> Signal {
        self.per_second(self.totals(amounts), &self.cover)
    }

    /// The [rate](Self::rate) of the sums of some series.
    pub(super) fn rate_of<'a>(&self, series: impl IntoIterator<Item = &'a Series>) -> Signal {
        let bins = series.into_iter().flat_map(Series::bins);
        self.rate(bins.map(|bin| (self.seconds(bin.time)..self.seconds(bin.time), bin.sum)))
    }

    /// One value of each bin, with its time.
    pub(super) fn readings(&self, series: &Series, value: impl Fn(&Bin) -> f64) -> Vec<(f64, f64)> {
        series.bins().map(|bin| (self.seconds(bin.time), value(bin))).collect()
    }

    /// `amount` gives what came between two readings, from their values and the seconds between them.
    fn between(&self, readings: &[(f64, f64)], amount: impl Fn(f64, f64, f64) -> f64) -> Signal {
        let pairs = || readings.array_windows().map(|&[(from, before), (to, after)]| (from..to, before, after));
        let totals =
            self.totals(pairs().map(|(span, before, after)| (span.clone(), amount(before, after, length(&span)))));
        self.per_second(totals, &self.totals(pairs().map(|(span, ..)| (span.clone(), length(&span)))))
    }

    /// Of readings that each tell of the time since the one before.
    pub(super) fn level(&self, readings: &[(f64, f64)]) -> Signal {
        self.between(readings, |_, value, seconds| value * seconds)
    }

    /// How much a counter rises in a second.
    pub(super) fn rise(&self, readings: &[(f64, f64)]) -> Signal {
        self.between(readings, |before, after, _| (after - before).max(0.0))
    }

    /// What `value` makes of the bins of each slot that has any.
    pub(super) fn by_slot(&self, series: &Series, value: impl Fn(&[&Bin]) -> f64) -> Signal {
        let (mut values, slot) = (vec![None; self.cover.len()], |bin: &Bin| self.slot(self.seconds(bin.time)));
        let bins = Vec::from_iter(series.bins().filter(|bin| self.seconds(bin.time) >= 0.0));
        bins.chunk_by(|a, b| slot(a) == slot(b)).for_each(|bins| values[slot(bins[0])] = Some(value(bins)));
        self.signal(values)
    }
}

/// A value for each slot of the [`Axis`] in which it is known.
#[derive(Clone, Debug)]
pub(super) struct Signal {
    step: f64,
    length: f64,
    pub(super) values: Vec<Option<f64>>,
}

/// When a signal was high.
#[derive(Clone, Debug)]
pub(super) struct Episode {
    /// `None` if it was as high throughout.
    pub(super) window: Option<Span>,
    pub(super) level: f64,
    /// The level outside the window, or 0.
    pub(super) usual: f64,
}

impl Episode {
    pub(super) fn excess(&self) -> f64 {
        self.level - self.usual
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (count, sum) = values.fold((0u32, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / f64::from(count))
}

impl Signal {
    pub(super) fn combined(&self, other: &Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        let values = self.values.iter().zip(&other.values).map(|(&a, &b)| Some(combine(a?, b?)));
        Self { values: values.collect(), ..*self }
    }

    pub(super) fn times(&self, factor: f64) -> Self {
        self.combined(self, |value, _| value * factor)
    }

    fn known(&self) -> impl Iterator<Item = (usize, f64)> {
        self.values.iter().enumerate().filter_map(|(slot, value)| Some((slot, (*value)?)))
    }

    fn mean_where(&self, span: &Span, is_inside: bool) -> Option<f64> {
        let counts = |&(slot, _): &(usize, f64)| span.contains(&((slot as f64 + 0.5) * self.step)) == is_inside;
        mean(self.known().filter(counts).map(|(_, value)| value))
    }

    pub(super) fn mean(&self) -> Option<f64> {
        mean(self.known().map(|(_, value)| value))
    }

    pub(super) fn mean_in(&self, span: &Span) -> Option<f64> {
        self.mean_where(span, true)
    }

    pub(super) fn mean_outside(&self, span: &Span) -> Option<f64> {
        self.mean_where(span, false)
    }

    /// The window in which the signal is at least `least` above, and `factor` times, what it is otherwise. Failing
    /// that, the whole recording, if its mean is at least `least`.
    pub(super) fn episode(&self, least: f64, factor: f64) -> Option<Episode> {
        let steady =
            || self.mean().filter(|&level| level >= least).map(|level| Episode { window: None, level, usual: 0.0 });
        match self.highest_window() {
            Some(surge) if surge.excess() >= least && surge.level >= factor * surge.usual => {
                let is_hiccup = surge.window.as_ref().is_some_and(|window| length(window) < LEAST_WINDOW_SECONDS);
                if is_hiccup { steady().filter(|_| surge.usual >= least) } else { Some(surge) }
            }
            _ => steady(),
        }
    }

    fn highest_window(&self) -> Option<Episode> {
        let (slots, values): (Vec<usize>, Vec<f64>) = self.known().unzip();
        let reach = (SMOOTHING_SECONDS / 2.0 / self.step) as usize;
        let around = |at: usize| &values[at.saturating_sub(reach)..values.len().min(at + reach + 1)];
        let smooth = Vec::from_iter((0..values.len()).filter_map(|at| mean(around(at).iter().copied())));
        let (high, low) = sharpest_contrast(&smooth)?;
        let edge = low + EDGE_HEIGHT * (high - low);
        let found = greatest_sum(smooth.iter().map(|value| value - edge));
        // Smoothing blurred the ends.
        let mut above = found.filter(|&at| values[at] > edge);
        let first = above.next()?;
        let last = above.next_back().unwrap_or(first);
        if ((values.len() - (last + 1 - first)) as f64) < LEAST_REST * values.len() as f64 {
            return None;
        }
        // Readings begin a little after the recording and end a little before, so nothing is known to differ there.
        let start = if first == 0 { 0.0 } else { slots[first] as f64 * self.step };
        let end = if last + 1 == slots.len() { self.length } else { (slots[last] + 1) as f64 * self.step };
        let window = start..end;
        Some(Episode { level: self.mean_in(&window)?, usual: self.mean_outside(&window)?, window: Some(window) })
    }
}

/// The means inside and outside the run of values that best explains them as one high level and one low.
fn sharpest_contrast(values: &[f64]) -> Option<(f64, f64)> {
    let running = |sum: &mut f64, value: &f64| Some(std::mem::replace(sum, *sum + value));
    let sums = Vec::from_iter(values.iter().chain([&0.0]).scan(0.0, running));
    let (count, mut best, mut best_score) = (values.len(), None, 0.0);
    for from in 0..count {
        for to in (from + 1..=count).filter(|to| to - from < count) {
            let (inside, outside, sum) = ((to - from) as f64, (count - (to - from)) as f64, sums[to] - sums[from]);
            let (high, low) = (sum / inside, (sums[count] - sum) / outside);
            let score = (high - low) * (inside * outside).sqrt();
            if score > best_score {
                (best, best_score) = (Some((high, low)), score);
            }
        }
    }
    best
}

/// The run of values with the greatest sum.
fn greatest_sum(values: impl Iterator<Item = f64>) -> Range<usize> {
    let (mut best, mut best_sum, mut from, mut sum) = (0..0, 0.0, 0, 0.0);
    for (at, value) in values.enumerate() {
        if sum <= 0.0 {
            (from, sum) = (at, 0.0);
        }
        sum += value;
        if sum > best_sum {
            (best, best_sum) = (from..at + 1, sum);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axis(stretches: &[(i128, i128)]) -> Axis {
        Axis::new(&Vec::from_iter(stretches.iter().map(|(from, to)| from * 1_000_000_000..to * 1_000_000_000)))
    }

    fn window(axis: &Axis, busy: impl Iterator<Item = Span>) -> Option<Option<Span>> {
        Some(axis.rate(busy.map(|span| (span.clone(), length(&span)))).episode(0.05, 3.0)?.window)
    }

    #[test]
    fn pulses_are_one_window_and_a_hiccup_is_none() {
        let axis = axis(&[(0, 30)]);
        let pulses = |seconds: Range<u32>| seconds.map(|at| f64::from(at)..f64::from(at) + 0.2);
        assert_eq!(window(&axis, pulses(10..18)), Some(Some(10.0..17.25)));
        assert_eq!(window(&axis, pulses(0..30)), Some(None));
        assert_eq!(window(&axis, std::iter::repeat_n(4.0..5.0, 20)), None);
    }

    #[test]
    fn a_gap_between_recordings_is_no_quiet_time() {
        let axis = axis(&[(0, 10), (100, 110)]);
        assert_eq!(window(&axis, [0.0..10.0, 100.0..110.0].into_iter()), Some(None));
        assert_eq!(axis.recorded(&axis.whole()).round(), 20.0);
    }
}
