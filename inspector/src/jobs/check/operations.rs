//! The number of operations that a budget with `per` divides by.

use super::rules::Budget;
use crate::select::coverage::Coverage;
use crate::select::plan::{Aggregate, Groups, Plan, Select, Source};
use crate::text::pattern::{Patterns, did_you_mean};

pub(super) fn plan(event: &str) -> Plan<'_> {
    let sources = vec![Source { event, conditions: Vec::new(), inputs: vec![(0, Select::One)] }];
    Plan { sources, columns: vec![Aggregate::Count], row_per_event: false }
}

/// The error says why it is not known.
pub(super) fn count(budget: &Budget, plan: &Plan<'_>, counted: Groups, coverage: &Coverage) -> Result<f64, String> {
    let (event, count) = (plan.sources[0].event, counted.finish_one(plan)[0].as_f64().unwrap_or(0.0));
    let types = Vec::from_iter(coverage.types.iter().filter(|(name, _)| Patterns::matches_type(event, name)));
    match types[..] {
        [(one, _), (other, _), ..] => Err(format!("`{event}` is ambiguous; write {one} or {other}")),
        [(_, recorded)] if count > 0.0 => {
            let lacks_some = recorded.threshold.is_some() || recorded.throttled || recorded.was_off;
            match lacks_some && !budget.as_recorded {
                true => Err(format!("not every {event} was recorded; record all, or set `as_recorded = true`")),
                false => Ok(count),
            }
        }
        [_] => Err(format!("there is no {event} event to divide by")),
        [] => Err(format!(
            "the recording has no event type `{event}` to divide by{}",
            did_you_mean(event, coverage.types.keys().map(String::as_str))
        )),
    }
}
