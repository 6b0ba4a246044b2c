//! Finds when a signal was high: roughly, among a few hundred means, and then to the tick.

use std::ops::Range;

use super::axis::MAX_SLOTS;
use super::{Signal, Span, length, mean};

/// Values are averaged over this many seconds before a window is looked for, so that a fault that comes in pulses is one.
const SMOOTHING_SECONDS: f64 = 1.0;
/// A window reaches as far as values stay this far up from the usual level to its own, so that it includes a build-up.
const EDGE_HEIGHT: f64 = 0.25;
/// What is over sooner is a hiccup, as any busy machine has. In a long recording it may last up to the second figure.
const LEAST_WINDOW_SECONDS: [f64; 2] = [2.0, 10.0];
/// With less than this fraction of the recording outside a window, there is nothing to compare it with.
const LEAST_REST: f64 = 0.1;
/// Thinned events each weigh much, so a window of fewer is not narrowed down to them.
const LEAST_EVENTS: f64 = 8.0;
/// Each narrowing finds a higher level, and so a truer edge for the next.
const NARROWINGS: usize = 3;

/// When a signal was high.
#[derive(Clone, Debug)]
pub(crate) struct Episode {
    /// `None` if it was as high throughout.
    pub(crate) window: Option<Span>,
    pub(crate) level: f64,
    /// The level outside the window, or 0.
    pub(crate) usual: f64,
}

impl Episode {
    pub(crate) fn excess(&self) -> f64 {
        self.level - self.usual
    }
}

impl Signal {
    /// The window in which the signal is at least `least` above, and `factor` times, what it is otherwise. Failing
    /// that, the whole recording, if its mean is at least `least`.
    pub(crate) fn episode(&self, least: f64, factor: f64) -> Option<Episode> {
        let steady =
            || self.mean().filter(|&level| level >= least).map(|level| Episode { window: None, level, usual: 0.0 });
        let [shortest, longest] = LEAST_WINDOW_SECONDS;
        let least_seconds = (self.ticks.iter().map(length).sum::<f64>() / MAX_SLOTS as f64).clamp(shortest, longest);
        match self.highest_window() {
            Some(surge) if surge.excess() >= least && surge.level >= factor * surge.usual => {
                let is_hiccup = surge.window.as_ref().is_some_and(|window| length(window) < least_seconds);
                if is_hiccup { steady().filter(|_| surge.usual >= least) } else { Some(surge) }
            }
            _ => steady(),
        }
    }

    fn highest_window(&self) -> Option<Episode> {
        let (ticks, fine): (Vec<&Span>, Vec<f64>) = self.known().unzip();
        let in_a_mean = fine.len().div_ceil(MAX_SLOTS).max(1);
        let values = Vec::from_iter(fine.chunks(in_a_mean).filter_map(|some| mean(some.iter().copied())));
        let reach = (SMOOTHING_SECONDS / 2.0 / (length(ticks.first()?) * in_a_mean as f64)) as usize;
        let around =
            |at: usize| &values[at.saturating_sub(reach)..values.len().min(at.saturating_add(reach).saturating_add(1))];
        let smooth = Vec::from_iter((0..values.len()).filter_map(|at| mean(around(at).iter().copied())));
        let (high, low) = sharpest_contrast(&smooth)?;
        let edge_below = |high: f64| low + EDGE_HEIGHT * (high - low);
        let found = greatest_sum(smooth.iter().map(|value| value - edge_below(high)));
        // Smoothing blurred the ends.
        let mut above = found.filter(|&at| values[at] > edge_below(high));
        let first = above.next()?;
        let last = above.next_back().unwrap_or(first);
        if ((values.len() - (last + 1 - first)) as f64) < LEAST_REST * values.len() as f64 {
            return None;
        }
        let ticks_of = |means: Range<usize>| means.start * in_a_mean..fine.len().min(means.end * in_a_mean);
        let (mut inside, near) = (ticks_of(first..last + 1), ticks_of(first.saturating_sub(1)..last + 2));
        if in_a_mean > 1 && fine[inside.clone()].iter().sum::<f64>() >= LEAST_EVENTS * self.lump {
            for _ in 0..NARROWINGS {
                let edge = edge_below(mean(fine[inside].iter().copied())?);
                let found = greatest_sum(fine[near.clone()].iter().map(|value| value - edge));
                inside = near.start + found.start..near.start + found.end;
            }
        }
        // Readings begin a little after the recording and end a little before, so nothing is known to differ there.
        let start = if inside.start == 0 { 0.0 } else { ticks[inside.start].start };
        let end =
            if inside.end == ticks.len() { self.ticks.last()?.end } else { ticks[inside.end.checked_sub(1)?].end };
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
    use crate::model::signal::Axis;
    use crate::model::stretches::Stretches;

    fn axis(stretches: &[(i64, i64)]) -> Axis {
        let mut recorded = Stretches::default();
        stretches.iter().for_each(|(from, to)| recorded.add(from * 1_000_000_000..to * 1_000_000_000));
        Axis::new(&recorded)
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

    #[test]
    fn a_window_is_placed_to_the_second_in_a_day_and_after_a_month_of_gap() {
        let usual = |seconds: Range<u32>| seconds.map(|at| f64::from(at)..f64::from(at) + f64::from(at % 3) / 20.0);
        let fault = |from: f64| std::iter::repeat_n(from..from + 20.0, 18);
        let day = axis(&[(0, 86_400)]);
        assert_eq!(window(&day, usual(0..86_400).chain(fault(50_207.0))), Some(Some(50_207.0..50_227.0)));
        let apart = axis(&[(0, 60), (2_600_000, 2_600_060)]);
        assert_eq!(window(&apart, fault(2_600_011.0)), Some(Some(2_600_011.0..2_600_031.0)));
    }
}
