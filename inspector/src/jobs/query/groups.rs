//! A row for each value of some fields, for each interval, or for all events together.
//!
//! A row's cells are its interval if there are any, its fields, and then the statistics: those shown, and those
//! that only sort.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::Range;

use jfrkit_decoder::Unit;

use super::column::{Divisor, Measure, Statistic, compare, field_heading, heading};
use super::{MAX_ROWS, Query, Rows, explain};
use crate::error::{Error, Result};
use crate::jvm::clock::NANOS_PER_SECOND;
use crate::model::facts::FindFacts;
use crate::model::stretches::clamped;
use crate::output::sheet::{Heading, Sheet};
use crate::select::Input;
use crate::select::coverage::{Coverage, Survey, Total};
use crate::select::plan::{self, Aggregate, Cell, CellKind, Groups, Plan, Select, Source, fit};
use crate::text::accuracy::Accuracy;
use crate::text::pattern::did_you_mean;

/// The most values that all `distinct` columns together hold.
const MAX_DISTINCT_VALUES: usize = 10_000_000;
const TIME: &str = "time";

struct Shape<'q> {
    query: &'q Query,
    /// The names of the cells before the statistics.
    keys: Vec<&'q str>,
    /// Each as it was typed.
    statistics: Vec<(&'q str, &'q Statistic)>,
    shown: usize,
    /// The positions of the cells that sort, and which way.
    order: Vec<(usize, Option<bool>)>,
}

pub(super) fn table(query: &Query, input: &mut Input) -> Result<(Sheet, Rows)> {
    let shape = Shape::of(query)?;
    let (plans, mut groups) = ([shape.plan()], Groups::default());
    let merge = |later: Vec<Groups>| {
        later.into_iter().for_each(|later| groups.merge(&plans[0], later));
        check_rows(groups.len())?;
        if groups.distinct_values() > MAX_DISTINCT_VALUES {
            return Err(Error::new(format!(
                "`distinct` meets more than {MAX_DISTINCT_VALUES} values; narrow the query with --where or --since"
            )));
        }
        Ok(())
    };
    let (coverage, facts) = input.analyse_beside((Survey, FindFacts), |part| Ok(plan::scan(&plans, part)), merge)?;
    let why_empty = explain(&coverage, Total::Count, groups.len() > 0, input)?;
    let mut headings = shape.headings(input)?;
    for (heading, (_, statistic)) in headings[shape.keys.len()..].iter_mut().zip(&shape.statistics) {
        heading.accuracy = accuracy_of(statistic, &coverage);
    }

    let mut rows = groups.finish(&plans[0]);
    let recorded = Vec::from_iter(facts.recorded.all().iter().map(|it| i128::from(it.start)..it.end.into()));
    match query.every {
        Some(length) => shape.add_empty_intervals(&mut rows, length.into(), &recorded, &headings)?,
        None if rows.is_empty() && query.by.is_empty() => rows.push(shape.empty_row(&headings)),
        None => {}
    }
    let mut headings = shape.divide(&mut rows, headings, |row| {
        facts.recorded.seconds_in(&match (query.every, &row[0]) {
            (Some(length), &Cell::Time(start)) => clamped(start..start + i128::from(length)),
            _ => i64::MIN..i64::MAX,
        })
    });
    let mut rows = shape.sorted(rows);
    headings.truncate(shape.keys.len() + shape.shown);
    rows.iter_mut().for_each(|row| row.truncate(headings.len()));
    Ok((Sheet { why_empty, ..query.sheet(headings) }, rows))
}

fn accuracy_of(statistic: &Statistic, coverage: &Coverage) -> Accuracy {
    // Only a count of events is scaled, and not one of a field's values.
    let total = statistic.aggregate.total().map(|total| if statistic.field.is_some() { Total::Sum } else { total });
    let accuracy = total.map_or(Accuracy::Exact, |total| coverage.accuracy(&coverage.chosen(), total));
    // The whole falls short as much as its parts do.
    if statistic.divisor == Some(Divisor::AllRows) { accuracy.min(Accuracy::Estimate) } else { accuracy }
}

fn check_rows(rows: usize) -> Result<()> {
    if rows <= MAX_ROWS {
        return Ok(());
    }
    Err(Error::new(format!(
        "the query makes more than {MAX_ROWS} rows; group by fields with fewer values, use a longer --every, or narrow \
         it with --where or --since"
    )))
}

impl<'q> Shape<'q> {
    fn of(query: &'q Query) -> Result<Self> {
        if query.every.is_some() && query.by.iter().any(|field| field == TIME) {
            return Err(Error::new("--every makes the column `time`; leave it out of --by"));
        }
        let keys = Vec::from_iter(query.every.map(|_| TIME).into_iter().chain(query.by.iter().map(String::as_str)));
        let key_at = |field: &str| {
            keys.iter().position(|&key| key == field).ok_or_else(|| {
                let hint = did_you_mean(field, keys.iter().copied().chain(["count", "rate", "share"]));
                let usage = format!("group by it with --by, or use a statistic such as max({field})");
                Error::new(format!("`{field}` is neither a statistic nor in --by; {usage}{hint}"))
            })
        };
        let mut statistics = Vec::new();
        for column in &query.show {
            match &column.measure {
                Measure::Field(field) => drop(key_at(field)?),
                Measure::Statistic(statistic) => statistics.push((column.typed.as_str(), statistic)),
            }
        }
        statistics.extend(statistics.is_empty().then_some(("count", &Statistic::COUNT)));
        let (shown, mut order) = (statistics.len(), Vec::new());
        for sort in &query.sort {
            let position = match &sort.column.measure {
                Measure::Field(field) => key_at(field)?,
                Measure::Statistic(statistic) => {
                    let known = statistics.iter().position(|&(_, known)| known == statistic);
                    statistics.extend(known.is_none().then_some((sort.column.typed.as_str(), statistic)));
                    keys.len() + known.unwrap_or(statistics.len() - 1)
                }
            };
            // A number that names a group, such as a status, is no amount.
            order.push((position, sort.descending.or((position < keys.len()).then_some(false))));
        }
        Ok(Self { query, keys, statistics, shown, order })
    }

    fn plan(&self) -> Plan<'q> {
        let interval = self.query.every.map(Select::Interval);
        let keys = interval.into_iter().chain(self.query.by.iter().map(|field| Select::Named(field)));
        let statistics = self
            .statistics
            .iter()
            .map(|(_, it)| (it.aggregate, it.field.as_deref().map_or(Select::Occurrences, Select::Named)));
        let (columns, selects): (_, Vec<_>) = keys.map(|key| (Aggregate::Key, key)).chain(statistics).unzip();
        let source = Source { event: "*", conditions: Vec::new(), inputs: selects.into_iter().enumerate().collect() };
        Plan { sources: vec![source], columns, row_per_event: false }
    }

    /// Before any division. Fails if a statistic does not fit its field.
    fn headings(&self, input: &Input) -> Result<Vec<Heading>> {
        let mut headings = Vec::from_iter(self.query.every.map(|length| {
            let mut time = heading(TIME, CellKind::Time);
            time.style.milliseconds = length % NANOS_PER_SECOND != 0;
            time
        }));
        let kind_of = |field| input.kinds_of(field).first().map_or(CellKind::Text, |&(kind, _)| kind);
        headings.extend(self.query.by.iter().map(|field| field_heading(field, kind_of(field))));
        for &(typed, Statistic { aggregate, field, .. }) in &self.statistics {
            let is_count = matches!(aggregate, Aggregate::Count | Aggregate::CountDistinct);
            let Some(field) = field.as_deref().filter(|_| !is_count) else {
                headings.push(heading(typed, CellKind::Number(None)));
                continue;
            };
            let kind = fit::one_measure(field, &input.kinds_of(field)).and_then(|kind| match (kind, aggregate) {
                (CellKind::Time, Aggregate::Min | Aggregate::Max) => Ok(kind),
                (CellKind::Time, _) => Err(format!("`{field}` is a time, which has only `min` and `max`")),
                _ => Ok(kind),
            });
            headings.push(heading(typed, kind.map_err(|cause| Error::new(format!("there is no `{typed}`: {cause}")))?));
        }
        Ok(headings)
    }

    fn empty_row(&self, headings: &[Heading]) -> Vec<Cell> {
        let statistics =
            self.statistics.iter().zip(&headings[self.keys.len()..]).map(|((_, statistic), heading)| {
                match (statistic.aggregate, heading.kind) {
                    (Aggregate::Sum, CellKind::Span) => Cell::Span(0),
                    (Aggregate::Sum | Aggregate::Count | Aggregate::CountDistinct, CellKind::Number(unit)) => {
                        Cell::Int(0, unit)
                    }
                    _ => Cell::Null,
                }
            });
        self.keys.iter().map(|_| Cell::Null).chain(statistics).collect()
    }

    /// Time that no chunk covers is not known to be empty, and gets no rows.
    fn add_empty_intervals(
        &self,
        rows: &mut Rows,
        length: i128,
        recorded: &[Range<i128>],
        headings: &[Heading],
    ) -> Result<()> {
        let numbers = |span: &Range<i128>| span.start.div_euclid(length)..=(span.end - 1).div_euclid(length);
        check_rows(
            recorded.iter().map(|span| (span.end - span.start) / length).sum::<i128>().try_into().unwrap_or(usize::MAX),
        )?;
        let mut met = BTreeSet::from_iter(rows.iter().filter_map(|row| row[0].as_integer()));
        let empty = self.empty_row(headings);
        for start in recorded.iter().flat_map(numbers).map(|number| number * length).filter(|&start| met.insert(start))
        {
            rows.push([Cell::Time(start)].into_iter().chain(empty[1..].iter().cloned()).collect());
        }
        Ok(())
    }

    /// Whether each interval has rows of its own to be compared.
    fn is_within_intervals(&self) -> bool {
        self.query.every.is_some() && !self.query.by.is_empty()
    }

    fn are_compared(&self, a: &[Cell], b: &[Cell]) -> bool {
        !self.is_within_intervals() || a[0] == b[0]
    }

    /// Turns totals into rates and shares. `seconds` gives the recorded time of a row.
    fn divide(&self, rows: &mut Rows, mut headings: Vec<Heading>, seconds: impl Fn(&[Cell]) -> f64) -> Vec<Heading> {
        if self.query.every.is_some() {
            rows.sort_by(|a, b| a[0].cmp(&b[0]));
        }
        for (at, (_, statistic)) in (self.keys.len()..).zip(&self.statistics) {
            let Some(divisor) = statistic.divisor else { continue };
            let kind = match (divisor, headings[at].kind) {
                (Divisor::AllRows, _) => CellKind::Number(Some(Unit::Percentage)),
                (_, CellKind::Number(Some(Unit::Bytes))) => CellKind::Number(Some(Unit::BytesPerSecond)),
                (_, CellKind::Number(Some(Unit::Bits))) => CellKind::Number(Some(Unit::BitsPerSecond)),
                (_, kind) => kind,
            };
            headings[at].kind = kind;
            for compared in rows.chunk_by_mut(|a, b| self.are_compared(a, b)) {
                let all: f64 = compared.iter().filter_map(|row| row[at].as_f64()).sum();
                for row in compared {
                    let by = if divisor == Divisor::Seconds { seconds(row) } else { all };
                    row[at] = match (row[at].as_f64().map(|total| total / by).filter(|it| it.is_finite()), kind) {
                        (Some(value), CellKind::Number(unit)) => Cell::Float(value, unit),
                        (Some(value), _) => row[at].with_number(value),
                        (None, _) => Cell::Null,
                    };
                }
            }
        }
        headings
    }

    /// Sorted, and cut to the top. Rows that tie go by their keys.
    fn sorted(&self, mut rows: Rows) -> Rows {
        let is_plain_series = self.query.every.is_some() && self.query.top.is_none() && self.query.by.is_empty();
        let by_time = self.order.first().copied().filter(|&(at, _)| at == 0).unwrap_or((0, Some(false)));
        let mut order = Vec::from_iter(self.is_within_intervals().then_some(by_time));
        order.extend(&self.order);
        order.extend((!is_plain_series).then_some((self.keys.len(), None)));
        order.extend((0..self.keys.len()).map(|at| (at, Some(false))));
        rows.sort_by(|a, b| {
            let mut orders = order.iter().map(|&(at, descending)| compare(&a[at], &b[at], descending));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        let top = self.query.top.unwrap_or(usize::MAX);
        let kept = rows.chunk_by_mut(|a, b| self.are_compared(a, b)).flat_map(|rows| rows.iter_mut().take(top));
        kept.map(std::mem::take).collect()
    }
}
