//! Finds a level that rises and does not level off.

use super::case::Case;
use super::words::number;
use crate::model::signal::{Times, length};

/// A trend needs this many readings, and this many of them must be rises. A single step is something being loaded.
pub(super) const LEAST_READINGS: usize = 4;
const LEAST_RISES: usize = 3;
/// Growth is confined to a window if it is this many times as fast there as elsewhere.
const WINDOW_FACTOR: f64 = 8.0;
/// Growth that goes on has at least this share in its last third. A cache that fills, and code that warms up, have less.
const LAST_THIRD_SHARE: f64 = 0.15;
/// With less than this share, it may be about to level off.
const SLOWING_SHARE: f64 = 0.2;
/// No single rise makes up more than this share of a trend.
const GREATEST_STEP_SHARE: f64 = 0.6;
/// At least this share of a trend is above all earlier readings. Otherwise it is the last tooth of a saw.
const NEW_GROUND_SHARE: f64 = 0.5;

pub(super) struct Growth {
    /// `None` if it grew throughout.
    pub(super) times: Option<Times>,
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) seconds: f64,
    pub(super) is_slowing: bool,
}

/// Drops the readings after the last deep trough, if they rise no more than an earlier tooth did.
fn drop_the_last_tooth(readings: &mut Vec<(f64, f64)>) {
    let falls = Vec::from_iter(readings.array_windows().map(|[before, after]| before.1 - after.1));
    let deepest = falls.iter().copied().fold(0.0, f64::max);
    let trough = falls.iter().rposition(|&fall| fall > 0.0 && 2.0 * fall >= deepest).map(|at| at + 1);
    if let Some(trough) = trough.filter(|&at| readings[readings.len() - 1].1 - readings[at].1 <= deepest) {
        readings.truncate(trough + 1);
    }
}

impl Growth {
    pub(super) fn figures_of_bytes(&self) -> [(&'static str, f64); 3] {
        [("from_bytes", self.from), ("to_bytes", self.to), ("bytes_per_second", self.per_second())]
    }

    pub(super) fn in_words_for_a_count(&self) -> String {
        let [from, to, rate] = [self.from, self.to, self.per_second()].map(number);
        format!("Their number grew from {from} to {to}, by {rate} a second.")
    }

    pub(super) fn amount(&self) -> f64 {
        self.to - self.from
    }

    pub(super) fn per_second(&self) -> f64 {
        self.amount() / self.seconds
    }

    /// Only the floor of the readings counts: the least that is seen from each moment on.
    pub(super) fn of(case: &Case, mut readings: Vec<(f64, f64)>) -> Option<Self> {
        // Everything grows while a program starts.
        readings.retain(|&(time, _)| case.start_up.is_none_or(|started| time >= started));
        drop_the_last_tooth(&mut readings);
        if readings.len() < LEAST_READINGS {
            return None;
        }
        let peaks = readings.clone();
        for at in (1..readings.len()).rev() {
            readings[at - 1].1 = readings[at - 1].1.min(readings[at].1);
        }
        let (first, last) = (readings[0].0, readings[readings.len() - 1].0);
        let mean_rate = (readings[readings.len() - 1].1 - readings[0].1) / (last - first);
        let rising =
            case.axis.rise(&readings).episodes(mean_rate / 2.0, WINDOW_FACTOR, 0.0).filter(|_| mean_rate > 0.0)?;
        // A floor rises in steps, so several episodes are one trend.
        let times = rising.times.filter(|times| times.spans().len() == 1);
        let span = times.as_ref().map_or(first..last, |it| it.hull().start.max(first)..it.hull().end.min(last));
        let at = |time: f64| {
            let after = readings.partition_point(|it| it.0 < time).clamp(1, readings.len() - 1);
            let [(since, from), (until, to)] = [readings[after - 1], readings[after]];
            from + (to - from) * ((time - since) / (until - since)).clamp(0.0, 1.0)
        };
        let (from, to, is_there_from_the_start) = (at(span.start), at(span.end), span.start <= first + case.axis.grain);
        let last_third = (at(last) - at(last - (last - first) / 3.0)) / (to - from);
        let is_slowing = is_there_from_the_start && last_third < SLOWING_SHARE;
        let growth = Self { from, to, seconds: length(&span), times, is_slowing };

        let inside = readings.array_windows().filter(|[from, to]| to.0 > span.start && from.0 < span.end);
        let rises = Vec::from_iter(inside.map(|[from, to]| to.1 - from.1).filter(|&rise| rise > 0.0));
        let is_gradual =
            rises.len() >= LEAST_RISES && rises.iter().all(|&rise| rise <= GREATEST_STEP_SHARE * growth.amount());
        let earlier_peak = peaks.iter().filter(|it| it.0 < span.start).map(|it| it.1).fold(growth.from, f64::max);
        let is_a_record = growth.to - earlier_peak >= NEW_GROUND_SHARE * growth.amount();
        (is_gradual && is_a_record && (last_third >= LAST_THIRD_SHARE || !is_there_from_the_start)).then_some(growth)
    }
}
