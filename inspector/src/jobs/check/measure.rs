//! From a budget to the plans that measure it, and from their rows to outcomes.

use jiff::tz::TimeZone;

use super::judge::{self, Counts, Seen};
use super::rules::{Budget, Limit};
use super::{Outcome, Status};
use crate::select::plan::{Aggregate, Cell, Groups, Plan, Select, Source};
use crate::text::spell::terminal_safe_line;

/// A report has a line for each group and limit.
const MAX_GROUPS: usize = 10_000;

// The columns of the plan for all events of the type.
const RECORDED: usize = 0;
const WITH_STACK: usize = 1;
// The columns of the plan for the matching events. After those of the limits come those of `by`.
const MATCHING: usize = 0;
const OCCURRENCES: usize = 1;
const LEAST: usize = 2;
const FIRST_LIMIT: usize = 3;

/// One for all events of the type, and one for those that match.
pub(super) fn plans(budget: &Budget) -> [Plan<'_>; 2] {
    let plan = |conditions, columns: Vec<(Aggregate, Option<_>)>| {
        let inputs = columns.iter().enumerate().filter_map(|(at, &(_, select))| Some((at, select?))).collect();
        let sources = vec![Source { event: &budget.event, conditions, inputs }];
        Plan { sources, columns: columns.into_iter().map(|(aggregate, _)| aggregate).collect(), row_per_event: false }
    };
    let may_read_stacks = |field: &str| field.starts_with("stackTrace") || Select::called(field).is_some();
    let with_stack = budget.choosing_fields().any(may_read_stacks).then_some(Select::TopMethod);
    let of_all = vec![(Aggregate::Count, Some(Select::One)), (Aggregate::Count, with_stack)];

    let field = budget.field.as_deref().map(Select::Field);
    let has_sum = budget.limits.iter().any(|limit| limit.aggregate == Aggregate::Sum);
    let mut of_matching = vec![
        (Aggregate::Count, Some(Select::One)),
        (Aggregate::Count, Some(Select::Occurrences)),
        (Aggregate::Min, field.filter(|_| has_sum)),
    ];
    let counted = if budget.as_recorded { Select::One } else { Select::Occurrences };
    of_matching.extend(
        budget
            .limits
            .iter()
            .map(|limit| (limit.aggregate, field.filter(|_| limit.aggregate != Aggregate::Count).or(Some(counted)))),
    );
    of_matching.extend(budget.by.iter().map(|field| (Aggregate::Key, Some(Select::Named(field)))));
    [plan(Vec::new(), of_all), plan(budget.conditions.clone(), of_matching)]
}

/// One budget's figures.
pub(super) struct Measured<'a> {
    budget: &'a Budget,
    seen: &'a Seen<'a>,
    of_all: Counts,
    /// One for each group. If there are none to judge, one row without any events stands for them.
    rows: Vec<Vec<Cell>>,
    /// With `per`, their number.
    operations: Option<f64>,
    pub(super) obstacle: Option<String>,
}

fn count(cell: &Cell) -> u64 {
    cell.as_integer().unwrap_or(0) as u64
}

impl<'a> Measured<'a> {
    pub(super) fn new(
        budget: &'a Budget,
        seen: &'a Seen<'a>,
        (plan_of_all, all): (&Plan<'_>, Groups),
        (plan, matching): (&Plan<'_>, Groups),
        operations: Option<Result<f64, String>>,
    ) -> Self {
        let all = all.finish_one(plan_of_all);
        let with_stack = seen.scope.needs_stacks.then(|| count(&all[WITH_STACK]));
        let of_all =
            Counts { recorded: count(&all[RECORDED]), with_stack, matching: 0, occurrences: 0, any_negative: false };
        let crowded = (matching.len() > MAX_GROUPS).then(|| {
            format!(
                "`by` makes more than {MAX_GROUPS} groups; use a field with fewer values, or narrow it with `where`"
            )
        });
        let obstacle = judge::obstacle(budget, seen, &of_all).or(crowded).or(operations.clone().and_then(Result::err));
        let mut rows = match matching.len() {
            _ if obstacle.is_some() && !budget.by.is_empty() => vec![Groups::default().finish_one(plan)],
            0 => vec![matching.finish_one(plan)],
            _ => matching.finish(plan),
        };
        let keys = FIRST_LIMIT + budget.limits.len();
        rows.sort_by(|a, b| a[keys..].cmp(&b[keys..]));
        Self { budget, seen, of_all, rows, operations: operations.and_then(Result::ok), obstacle }
    }

    /// `length` is the nanoseconds that were read.
    pub(super) fn outcomes(&self, recording: &str, length: f64) -> impl Iterator<Item = Outcome> {
        self.rows.iter().flat_map(move |row| {
            (0..self.budget.limits.len()).map(move |limit| self.outcome(recording, length, row, limit))
        })
    }

    fn outcome(&self, recording: &str, length: f64, row: &[Cell], position: usize) -> Outcome {
        let (budget, limit) = (self.budget, &self.budget.limits[position]);
        let any_negative = row[LEAST].as_f64().is_some_and(|least| least < 0.0);
        let counts = Counts {
            matching: count(&row[MATCHING]),
            occurrences: count(&row[OCCURRENCES]),
            any_negative,
            ..self.of_all
        };
        let has_no_length = limit.per.is_some() && length <= 0.0;
        let no_rate = || has_no_length.then(|| "a rate needs a recording that lasts some time".to_owned());
        let obstacle = self.obstacle.clone().or_else(no_rate);
        let measured = match limit.aggregate {
            _ if obstacle.is_some() => Cell::Null,
            Aggregate::Sum if counts.matching == 0 => Cell::Int(0, None),
            _ => row[FIRST_LIMIT + position].clone(),
        };
        let per_operation = self.operations.filter(|_| budget.divisor(limit).is_some()).map(|count| (1.0, count));
        let measured = match limit.per.map(|period| (period.nanos, length)).or(per_operation).zip(measured.as_f64()) {
            Some(((part, whole), all)) => measured.with_number(all * part / whole),
            None => measured,
        };
        let (status, cause) = match obstacle {
            Some(cause) => (Status::Undecided, Some(cause)),
            None => judge::judge(budget, limit, &measured, self.seen, &counts),
        };
        let keys = row[FIRST_LIMIT + budget.limits.len()..].iter().filter(|_| counts.matching > 0);
        let group = Vec::from_iter(budget.by.iter().cloned().zip(keys.cloned()));
        let of_group = group.iter().enumerate().map(|(at, (field, value))| {
            format!("{} {field} = {}", if at == 0 { " for" } else { "," }, terminal_safe_line(&value.as_key()))
        });
        Outcome {
            recording: recording.to_owned(),
            name: budget.name.clone(),
            subject: budget.subject(limit) + &String::from_iter(of_group),
            group,
            operator: limit.operator.to_string(),
            limit: limit.amount.quantity.value,
            typed_limit: limit.typed.clone(),
            near_limit: looks_like(limit, &measured),
            measured,
            accuracy: judge::accuracy(budget, limit, self.seen),
            events: counts.matching,
            status,
            cause,
        }
    }
}

/// Whether rounding makes `measured` look like the limit, though it is not.
fn looks_like(limit: &Limit, measured: &Cell) -> bool {
    limit.amount.order_of(measured).is_some_and(|order| order.is_ne())
        && measured.with_number(limit.amount.quantity.value).spelled(&TimeZone::UTC) == measured.spelled(&TimeZone::UTC)
}
