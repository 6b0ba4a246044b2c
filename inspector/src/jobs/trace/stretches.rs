//! Lays what one thread did end to end. Events have their own times, and a sample fills the room around its moment.

use std::ops::Range;

use crate::jvm::source::Kind;
use crate::model::accounts::{State, seconds_of};
use crate::model::activity::Activity;
use crate::model::doing::Classifier;

pub(super) struct Stretch<'p> {
    pub(super) state: State,
    pub(super) activity: &'p Activity,
    /// Nanoseconds since the Unix epoch.
    pub(super) span: Range<i64>,
}

/// In order, and without overlaps.
pub(super) fn of<'p>(
    activities: &[(Option<Kind>, &'p Activity, bool)],
    classifier: &mut Classifier<'_>,
) -> Vec<Stretch<'p>> {
    let mut all = Vec::from_iter(activities.iter().filter_map(|&(kind, activity, is_in_periods)| {
        let state = State::of(classifier.doing(activity))?;
        let half = (seconds_of(activity.amount.weight, is_in_periods) * 1e9 / 2.0) as i64;
        let span = match activity.source.lasts() {
            true => activity.time..activity.end,
            false => activity.time.saturating_sub(half)..activity.time.saturating_add(half),
        };
        (!activity.repeats_others(kind, state == State::Running)).then_some(Stretch { state, activity, span })
    }));
    all.sort_by_key(|it| it.activity.time);

    let mut laid = Vec::<Stretch<'_>>::new();
    for mut next in all {
        if let Some(last) = laid.last_mut().filter(|last| next.span.start < last.span.end) {
            let edge = match (last.activity.source.lasts(), next.activity.source.lasts()) {
                (true, _) => last.span.end,
                (false, true) => next.span.start,
                (false, false) => last.activity.time.midpoint(next.activity.time).clamp(next.span.start, last.span.end),
            };
            last.span.end = edge.max(last.span.start);
            next.span.start = last.span.end;
        }
        laid.extend((!next.span.is_empty()).then_some(next));
    }
    laid.retain(|it| !it.span.is_empty());
    laid
}
