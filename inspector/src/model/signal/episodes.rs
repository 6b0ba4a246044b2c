//! Finds all the times at which a signal was high.
//!
//! The usual level is a low quantile, so episodes do not hide each other. Each run of ticks above it is then judged alone.

use std::ops::Range;

use super::{Signal, Span, Times, length, mean};

/// So a fault may take up three quarters of the time, and still stand out.
const USUAL_QUANTILE: f64 = 0.2;
/// The quantile is taken of means over a second or over this many events, whichever is longer, but of at least so many means.
const EVENTS_IN_A_MEAN: f64 = 20.0;
const LEAST_MEANS: usize = 8;
/// An episode reaches as far as values stay this far up from the usual level to its own, so that it includes a build-up.
const EDGE_HEIGHT: f64 = 0.25;
/// A fault that comes in pulses with shorter lulls is one episode.
const LULL_SECONDS: f64 = 2.0;
/// What is over sooner is a hiccup, as any busy machine has. In a long recording it may last up to the second figure.
const LEAST_SECONDS: [f64; 2] = [2.0, 10.0];
const LEAST_SHARE_OF_THE_RECORDING: f64 = 0.002;
/// Unless it lasts this long, and comes this many times.
const SPIKE_SECONDS: f64 = 0.7;
const LEAST_SPIKES: usize = 3;
/// An episode has this many events beyond the usual, and this many times the standard error of their usual number.
/// The second figure is for events that each stand for more than one thread, as samples and thinned events do.
const LEAST_EVENTS: [f64; 2] = [3.0, 8.0];
const STANDARD_ERRORS: f64 = 5.0;
/// And it has this fraction of what the greatest has.
const LEAST_SHARE_OF_THE_GREATEST: f64 = 0.15;
/// With less than this fraction of the recording outside the episodes, there is nothing to compare them with.
const LEAST_REST: f64 = 0.15;

/// When a signal was high.
#[derive(Clone, Debug)]
pub(crate) struct Episodes {
    /// `None` if it was as high throughout.
    pub(crate) times: Option<Times>,
    pub(crate) level: f64,
    /// The level at other times, or 0.
    pub(crate) usual: f64,
}

impl Episodes {
    pub(crate) fn throughout(level: f64) -> Self {
        Self { times: None, level, usual: 0.0 }
    }

    pub(crate) fn when(&self) -> Option<&Times> {
        self.times.as_ref()
    }

    pub(crate) fn excess(&self) -> f64 {
        self.level - self.usual
    }
}

impl Signal {
    /// The times at which the signal is at least `least` above, and `factor` times, what it is otherwise. Failing that,
    /// the whole recording, if the mean is at least `least`. What comes before `opening` is no baseline, and no episode
    /// by itself.
    pub(crate) fn episodes(&self, least: f64, factor: f64, opening: f64) -> Option<Episodes> {
        let (ticks, values): (Vec<&Span>, Vec<f64>) = self.known().unzip();
        let opened = ticks.partition_point(|tick| tick.end <= opening).min(ticks.len() / 2);
        let search = Search { tick: length(ticks.first()?), values: &values, opened, lump: self.lump };
        let usual = search.usual();
        let high = search.runs_above((usual + least).max(factor * usual), usual);
        let runs = search.mean_in(&high).map(|level| search.runs_above(usual + EDGE_HEIGHT * (level - usual), usual));
        // A lower edge finds the ends of the high runs, and no further runs.
        let meets_a_high_one = |run: &Range<usize>| {
            high.get(high.partition_point(|it| it.end <= run.start)).is_some_and(|it| it.start < run.end)
        };
        let runs = Vec::from_iter(runs.into_iter().flatten().filter(meets_a_high_one));

        let span = |run: &Range<usize>| {
            // Readings begin a little after the recording and end a little before, so nothing is known to differ there.
            let start = if run.start == 0 { 0.0 } else { ticks[run.start].start };
            start..if run.end == ticks.len() { self.ticks[self.ticks.len() - 1].end } else { ticks[run.end - 1].end }
        };
        let surge = search.mean_in(&runs).zip(search.mean_outside(&runs));
        match surge.filter(|&(level, usual)| level - usual >= least && level >= factor * usual) {
            Some((level, usual)) => Some(Episodes { times: Times::of(runs.iter().map(span)), level, usual }),
            None => {
                // One hiccup can lift the mean, and is no state that lasts.
                let lasts = usual > 0.0 || search.runs(least).len() > 1 || !runs.is_empty();
                mean(values[opened..].iter().copied()).filter(|&it| it >= least && lasts).map(Episodes::throughout)
            }
        }
    }
}

struct Search<'v> {
    values: &'v [f64],
    /// The seconds of each.
    tick: f64,
    /// The position of the first that counts.
    opened: usize,
    lump: f64,
}

impl Search<'_> {
    fn counted(&self) -> &[f64] {
        &self.values[self.opened..]
    }

    fn usual(&self) -> f64 {
        let for_the_events = EVENTS_IN_A_MEAN * self.lump / mean(self.counted().iter().copied()).unwrap_or(0.0);
        let in_a_mean = (for_the_events.max(1.0 / self.tick) as usize).min(self.counted().len() / LEAST_MEANS).max(1);
        let mut means =
            Vec::from_iter(self.counted().chunks_exact(in_a_mean).filter_map(|it| mean(it.iter().copied())));
        means.sort_by(f64::total_cmp);
        means.get((USUAL_QUANTILE * means.len() as f64) as usize).copied().unwrap_or(0.0)
    }

    /// Each run that lies above `edge` on the whole, as far as that adds to it.
    fn runs(&self, edge: f64) -> Vec<Range<usize>> {
        // Thinned events lie far apart even in an episode.
        let lull = (LULL_SECONDS / self.tick).max(self.lump / edge).min(self.values.len() as f64) as usize;
        let (mut runs, mut from) = (Vec::new(), 0);
        while let Some(start) = (from..self.values.len()).find(|&at| self.values[at] > edge) {
            let (mut sum, mut best, mut end, mut last_high) = (0.0, 0.0, start + 1, start);
            for (at, &value) in self.values.iter().enumerate().skip(start) {
                sum += value - edge;
                if sum <= 0.0 || at - last_high > lull {
                    break;
                }
                last_high = if value > edge { at } else { last_high };
                (best, end) = if sum > best { (sum, at + 1) } else { (best, end) };
            }
            match runs.last_mut() {
                Some(Range { end: last_end, .. }) if ((start - *last_end) as f64) * self.tick < LULL_SECONDS => {
                    *last_end = end
                }
                _ => runs.push(start..end),
            }
            from = end;
        }
        runs
    }

    /// Those of the [`runs`](Self::runs) that are neither luck nor hiccups.
    fn runs_above(&self, edge: f64, usual: f64) -> Vec<Range<usize>> {
        let seconds = |run: &Range<usize>| (run.start.max(self.opened)..run.end).len() as f64 * self.tick;
        let excess = |run: &Range<usize>| self.values[run.clone()].iter().map(|value| value - usual).sum::<f64>();
        let luck = |run: &Range<usize>| STANDARD_ERRORS * (self.lump * usual * run.len() as f64).sqrt();
        let mut runs = self.runs(edge);
        runs.retain(|run| {
            seconds(run) >= SPIKE_SECONDS
                && excess(run) >= luck(run).max(LEAST_EVENTS[usize::from(self.lump > 1.0)] * self.lump)
        });
        let greatest = runs.iter().map(excess).fold(0.0, f64::max);
        runs.retain(|run| excess(run) >= LEAST_SHARE_OF_THE_GREATEST * greatest);

        let [shortest, longest] = LEAST_SECONDS;
        let least = (LEAST_SHARE_OF_THE_RECORDING * self.values.len() as f64 * self.tick).clamp(shortest, longest);
        if runs.len() < LEAST_SPIKES && runs.iter().all(|run| seconds(run) < least) {
            runs.clear();
        }
        runs
    }

    fn mean_in(&self, runs: &[Range<usize>]) -> Option<f64> {
        mean(runs.iter().flat_map(|run| self.values[run.clone()].iter().copied()))
    }

    /// `None` if too little is left.
    fn mean_outside(&self, runs: &[Range<usize>]) -> Option<f64> {
        let is_outside =
            |at: &usize| runs.get(runs.partition_point(|it| it.end <= *at)).is_none_or(|it| *at < it.start);
        let rest = Vec::from_iter((self.opened..self.values.len()).filter(is_outside).map(|at| self.values[at]));
        mean(rest.iter().copied()).filter(|_| rest.len() as f64 >= LEAST_REST * self.counted().len() as f64)
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;
    use crate::model::signal::Axis;
    use crate::model::stretches::Stretches;

    fn axis(stretches: &[(i64, i64)]) -> Axis {
        let mut recorded = Stretches::default();
        stretches.iter().for_each(|(from, to)| recorded.add(from * 1_000_000_000..to * 1_000_000_000));
        Axis::new(&recorded)
    }

    /// The ends of each episode. There are none if it was so throughout.
    fn found(axis: &Axis, busy: impl Iterator<Item = Span>) -> Option<Vec<[f64; 2]>> {
        let episodes = axis.rate(busy.map(|span| (span.clone(), length(&span)))).episodes(0.05, 3.0, 2.0)?;
        Some(episodes.times.iter().flat_map(Times::spans).map(|it| [it.start, it.end]).collect())
    }

    #[test]
    fn pulses_are_one_episode_and_a_hiccup_is_none() {
        let axis = axis(&[(0, 30)]);
        let pulses = |seconds: Range<u32>| seconds.map(|at| f64::from(at)..f64::from(at) + 0.2);
        assert_eq!(found(&axis, pulses(10..18)), Some(vec![[10.0, 17.25]]));
        assert_eq!(found(&axis, pulses(0..30)), Some(vec![]));
        assert_eq!(found(&axis, repeat_n(4.0..5.0, 20)), None);
    }

    #[test]
    fn episodes_do_not_hide_each_other_and_spikes_count_if_they_recur() {
        let axis = axis(&[(0, 40)]);
        let twice = repeat_n(4.0..16.0, 5).chain(repeat_n(22.0..36.0, 9));
        assert_eq!(found(&axis, twice), Some(vec![[4.0, 16.0], [22.0, 36.0]]));
        let spikes = [7.0, 15.0, 23.0].map(|at| at..at + 1.0);
        assert_eq!(found(&axis, spikes.into_iter()), Some(vec![[7.0, 8.0], [15.0, 16.0], [23.0, 24.0]]));
    }

    #[test]
    fn the_opening_is_no_episode_but_may_begin_one() {
        let axis = axis(&[(0, 30)]);
        assert_eq!(found(&axis, repeat_n(0.0..2.5, 4)), None);
        assert_eq!(found(&axis, repeat_n(0.0..9.0, 4)), Some(vec![[0.0, 9.0]]));
    }

    #[test]
    fn a_gap_between_recordings_is_no_quiet_time() {
        let axis = axis(&[(0, 10), (100, 110)]);
        assert_eq!(found(&axis, [0.0..10.0, 100.0..110.0].into_iter()), Some(vec![]));
        assert_eq!(axis.recorded(&axis.whole()).round(), 20.0);
    }

    #[test]
    fn an_episode_is_placed_to_the_second_in_a_day_and_after_a_month_of_gap() {
        let usual = |seconds: Range<u32>| seconds.map(|at| f64::from(at)..f64::from(at) + f64::from(at % 3) / 20.0);
        let fault = |from: f64| repeat_n(from..from + 20.0, 18);
        let day = axis(&[(0, 86_400)]);
        assert_eq!(found(&day, usual(0..86_400).chain(fault(50_207.0))), Some(vec![[50_207.0, 50_227.0]]));
        let apart = axis(&[(0, 60), (2_600_000, 2_600_060)]);
        assert_eq!(found(&apart, fault(2_600_011.0)), Some(vec![[2_600_011.0, 2_600_031.0]]));
    }
}
