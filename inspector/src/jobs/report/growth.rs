//! Finds a level that rises and does not come down again.

use super::case::Case;
use crate::model::signal::{Span, length};

/// A trend needs this many readings, and this many of them must be rises. A single step is something being loaded.
pub(super) const LEAST_READINGS: usize = 4;
const LEAST_RISES: usize = 3;
/// Growth is confined to a window if it is this many times as fast there as elsewhere.
const WINDOW_FACTOR: f64 = 8.0;
/// Growth that goes on has at least this share in its last third. A cache that fills, and code that warms up, have less.
const LAST_THIRD_SHARE: f64 = 0.15;
/// No single rise makes up more than this share of a trend.
const GREATEST_STEP_SHARE: f64 = 0.6;
/// At least this share of a trend is above all earlier readings. Otherwise it is the last tooth of a saw.
const NEW_GROUND_SHARE: f64 = 0.5;

pub(super) struct Growth {
    /// `None` if it grew throughout.
    pub(super) window: Option<Span>,
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) seconds: f64,
}

impl Growth {
    pub(super) fn amount(&self) -> f64 {
        self.to - self.from
    }

    pub(super) fn per_second(&self) -> f64 {
        self.amount() / self.seconds
    }

    /// Only the floor of the readings counts: the least that is seen from each moment on.
    pub(super) fn of(case: &Case, mut readings: Vec<(f64, f64)>) -> Option<Self> {
        // Everything grows while a program starts.
        if case.shows_start_up() {
            readings.retain(|&(time, _)| time >= case.axis.length / 3.0);
        }
        if readings.len() < LEAST_READINGS {
            return None;
        }
        let peaks = readings.clone();
        for at in (1..readings.len()).rev() {
            readings[at - 1].1 = readings[at - 1].1.min(readings[at].1);
        }
        let (first, last) = (readings[0].0, readings[readings.len() - 1].0);
        let window = case.axis.rise(&readings).episode(f64::MIN_POSITIVE, WINDOW_FACTOR)?.window;
        let span = window.as_ref().map_or(first..last, |window| window.start.max(first)..window.end.min(last));
        let at = |time: f64| {
            readings[readings.partition_point(|it| it.0 <= time + case.axis.grain / 2.0).saturating_sub(1)].1
        };
        let growth = Self { from: at(span.start), to: at(span.end), seconds: length(&span), window };

        let inside = readings.array_windows().filter(|[from, to]| to.0 > span.start && from.0 < span.end);
        let rises = Vec::from_iter(inside.map(|[from, to]| to.1 - from.1).filter(|&rise| rise > 0.0));
        let is_gradual =
            rises.len() >= LEAST_RISES && rises.iter().all(|&rise| rise <= GREATEST_STEP_SHARE * growth.amount());
        let is_there_from_the_start = span.start <= first + case.axis.grain;
        let goes_on = at(last) - at(last - (last - first) / 3.0) >= LAST_THIRD_SHARE * growth.amount();
        let earlier_peak = peaks.iter().filter(|it| it.0 < span.start).map(|it| it.1).fold(growth.from, f64::max);
        let is_a_record = growth.to - earlier_peak >= NEW_GROUND_SHARE * growth.amount();
        (is_gradual && is_a_record && (goes_on || !is_there_from_the_start)).then_some(growth)
    }
}
