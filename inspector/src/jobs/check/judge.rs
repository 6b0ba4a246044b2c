//! Decides each limit of a budget, given what was measured and what may be missing.
//!
//! Where events were left out, the true value of a statistic is known only to lie in a range. A limit holds if it holds
//! over all of that range, and is broken if it holds nowhere in it.

use std::cmp::Ordering;

use super::Status;
use super::rules::{Budget, Limit};
use super::scope::Scope;
use crate::jvm::types::is_built_in;
use crate::select::coverage::{Coverage, Recorded, Threshold};
use crate::select::plan::{Aggregate, Amount, Cell, Comparison, Operator};
use crate::text::accuracy::Accuracy;
use crate::text::pattern::did_you_mean;

/// The counts behind a budget's statistics.
pub(super) struct Counts {
    /// All events of the type.
    pub(super) recorded: u64,
    /// Those that have a stack trace, if a condition needs one.
    pub(super) with_stack: Option<u64>,
    /// Those that pass the conditions.
    pub(super) matching: u64,
    /// What those stand for, with the ones that a throttle left out.
    pub(super) occurrences: u64,
    /// Whether the budget's field is negative in any of them.
    pub(super) any_negative: bool,
}

/// How the events of one budget were recorded.
pub(super) struct Seen<'a> {
    pub(super) scope: &'a Scope,
    pub(super) recorded: &'a Recorded,
    pub(super) coverage: &'a Coverage,
    pub(super) chooses_threads: bool,
}

/// A count that is scaled up from `n` events is taken to be off by no more than this many times itself over `√n`.
const STANDARD_ERRORS: f64 = 3.0;

pub(super) fn accuracy(budget: &Budget, limit: &Limit, seen: &Seen<'_>) -> Accuracy {
    let types = Vec::from_iter(seen.scope.types.iter().map(String::as_str));
    let total = limit.aggregate.total().filter(|_| !budget.as_recorded);
    total.map_or(Accuracy::Exact, |total| seen.coverage.accuracy(&types, total))
}

/// Why nothing can be said about any limit of the budget.
pub(super) fn obstacle(budget: &Budget, seen: &Seen<'_>, counts: &Counts) -> Option<String> {
    let event = &budget.event;
    Some(if seen.scope.types.is_empty() {
        // A JVM declares a program's event type only once its class is loaded.
        let may_be_unused = budget.forbids_its_event() && event.contains('.') && !is_built_in(event);
        if may_be_unused && budget.as_recorded {
            return None;
        }
        let remedy = if may_be_unused { " (if its class is never loaded, set `as_recorded = true`)" } else { "" };
        let hint = did_you_mean(event, seen.coverage.types.keys().map(String::as_str));
        format!("the recording has no event type `{event}`{remedy}{hint}")
    } else if seen.scope.types.len() > 1 {
        format!("`{event}` is ambiguous; write {}", Vec::from_iter(seen.scope.types.iter().cloned()).join(" or "))
    } else if let Some(misfit) = &seen.scope.misfit {
        misfit.clone()
    } else if !seen.scope.was_read {
        "the filter leaves out everything; see that --since and --until lie within the recording".to_owned()
    } else if counts.recorded == 0 && seen.recorded.was_off && !seen.recorded.was_on {
        format!("{event} was switched off; enable it in the recording's settings")
    } else if counts.recorded == 0 && !seen.recorded.was_on && !budget.as_recorded {
        format!(
            "there is no {event} event, and the recording does not say whether it was switched on; \
             record jdk.ActiveSetting too, or set `as_recorded = true`"
        )
    } else if counts.with_stack == Some(0) && counts.recorded > 0 {
        format!("{event} was recorded without stack traces; switch them on in the recording's settings")
    } else {
        return None;
    })
}

/// Events that the budget would have covered, had they been recorded.
struct Gap {
    cause: String,
    /// Only events shorter than this many nanoseconds are missing.
    shorter_than: f64,
}

fn gap(budget: &Budget, seen: &Seen<'_>, counts: &Counts) -> Option<Gap> {
    let any_length = |cause: String| Some(Gap { cause, shorter_than: f64::INFINITY });
    let with =
        |setting| seen.coverage.jdk.setting(&Vec::from_iter(seen.scope.types.iter().map(String::as_str)), setting);
    if budget.as_recorded {
        return None;
    } else if seen.recorded.was_off {
        return any_length("it was switched off for part of the recording; keep it on throughout".to_owned());
    } else if seen.coverage.dropped_bytes.is_some() {
        return any_length("the recorder dropped events (jdk.DataLoss); give it larger buffers".to_owned());
    } else if seen.recorded.lost > 0 {
        return any_length(format!("the sampler lost {} of its samples; sample less often", seen.recorded.lost));
    } else if seen.recorded.stacks_off && counts.with_stack.is_some() {
        return any_length("its stack traces were switched off; switch them on".to_owned());
    } else if let Some(rate) =
        seen.recorded.throttle.as_ref().filter(|rate| counts.recorded > 0 || rate.starts_with('0'))
    {
        return any_length(format!("it was throttled to {rate}; record with {}", with("throttle=off")));
    }
    let Threshold { nanos: threshold, spelled } = seen.recorded.threshold.as_ref()?;
    let needs_longer = |comparison: &Comparison| {
        comparison.field == "duration"
            && matches!(comparison.operator, Operator::Greater | Operator::AtLeast | Operator::Equal)
            && comparison.value.parse::<Amount>().is_ok_and(|least| least.quantity.value >= *threshold)
    };
    let only_longer = budget.conditions.iter().any(|condition| condition.any_of.iter().all(needs_longer));
    (!only_longer).then(|| Gap {
        cause: format!(
            "events shorter than {spelled} were left out; record with {}, \
             or add the condition `duration >= {spelled}`",
            with("threshold=0ms")
        ),
        shorter_than: *threshold,
    })
}

/// The status of one limit, and the cause if it cannot be judged.
pub(super) fn judge(
    budget: &Budget,
    limit: &Limit,
    measured: &Cell,
    seen: &Seen<'_>,
    counts: &Counts,
) -> (Status, Option<String>) {
    if measured.is_null() && counts.matching > 0 {
        let field = budget.field.as_deref().unwrap_or_default();
        return (Status::Undecided, Some(format!("`{field}` has no value in any of the events")));
    }
    let gap = gap(budget, seen, counts);
    let (least, most) = match &gap {
        None if measured.is_null() => return (Status::Holds, None),
        None => (measured.clone(), measured.clone()),
        Some(_) if accuracy(budget, limit, seen) == Accuracy::Estimate => {
            range_of_estimate(budget, measured, seen, counts)
        }
        Some(gap) => range(budget, limit.aggregate, measured, gap, counts),
    };
    let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    let possible = limit.amount.order_of(&least).zip(limit.amount.order_of(&most));
    let possible =
        || orders.into_iter().filter(|order| possible.is_none_or(|(low, high)| (low..=high).contains(order)));
    if possible().all(|order| limit.operator.accepts(order)) {
        (Status::Holds, None)
    } else if !possible().any(|order| limit.operator.accepts(order)) {
        (Status::Broken, None)
    } else {
        let cause = gap.map(|gap| format!("{}, or set `as_recorded = true`", gap.cause));
        (Status::Undecided, cause.or_else(|| Some("the result is not a number".to_owned())))
    }
}

/// The JVM's own count decides a limit on all events. Of a part of them, rare ones may have been missed altogether.
fn range_of_estimate(budget: &Budget, estimate: &Cell, seen: &Seen<'_>, counts: &Counts) -> (Cell, Cell) {
    if budget.conditions.is_empty() && budget.by.is_empty() && !seen.chooses_threads && !seen.recorded.was_off {
        return (estimate.clone(), estimate.clone());
    }
    let recorded_share = counts.matching as f64 / counts.occurrences.max(1) as f64;
    let sure_share = (1.0 - STANDARD_ERRORS / (counts.matching as f64).sqrt()).max(recorded_share);
    (estimate.with_number(estimate.as_f64().unwrap_or(0.0) * sure_share), Cell::Float(f64::INFINITY, None))
}

/// The least and the most that a statistic would have been with no event missing.
fn range(budget: &Budget, aggregate: Aggregate, measured: &Cell, gap: &Gap, counts: &Counts) -> (Cell, Cell) {
    let (endless_below, endless) = (Cell::Float(f64::NEG_INFINITY, None), Cell::Float(f64::INFINITY, None));
    let of_duration = budget.field.as_deref() == Some("duration");
    let floor = if of_duration { Cell::Span(0) } else { endless_below.clone() };
    let known = Some(measured.clone()).filter(|cell| !cell.is_null());
    let ceiling = if of_duration && gap.shorter_than.is_finite() {
        Cell::Span(gap.shorter_than as i128 - 1).max(measured.clone())
    } else {
        endless.clone()
    };
    match aggregate {
        Aggregate::Sum if counts.any_negative => (endless_below, endless),
        Aggregate::Count | Aggregate::Sum => (measured.clone(), endless),
        Aggregate::Max => (known.unwrap_or(floor), ceiling),
        Aggregate::Min => (floor, known.unwrap_or(ceiling)),
        _ => (floor, ceiling),
    }
}
