//! Runs declared views: all of them in one pass over the input.

use std::cmp::Ordering;

use jfrkit_decoder::{Schema, Unit};

use super::declaration::{Column, Declaration, Shape, key};
use super::runs::{keep_greatest_of_each_run, name_runs};
use super::{caveats, events, sampled};
use crate::error::Result;
use crate::jvm::types::is_named;
use crate::model::activity::ActivitySet;
use crate::output::sheet::{Heading, Sheet};
use crate::select::coverage::{Coverage, Survey, Total};
use crate::select::plan::{self, Aggregate, Cell, CellKind, Condition, Groups, Plan, Select};
use crate::select::{Gather, Input, Part};
use crate::text::accuracy::Accuracy;

pub(super) type Rows = Vec<Vec<Cell>>;

/// What one view has gathered.
#[derive(Default)]
struct Gathered {
    groups: Groups,
    /// The rows of a list, of which only those within its limit are kept, or of samples.
    listed: Rows,
    /// What each column reads, as the first chunk to have its field declares it.
    kinds: Vec<Option<CellKind>>,
    /// Whether any of its event types is marked so.
    is_experimental: bool,
}

/// Runs the query of each view.
struct RunQueries<'v> {
    views: &'v [&'v Declaration],
    queries: &'v [Plan<'v>],
}

impl Gather for RunQueries<'_> {
    type Found = Vec<Gathered>;

    fn read(&self, part: &Part<'_>) -> Vec<Gathered> {
        let tables = plan::scan(self.queries, part).into_iter().zip(self.views.iter().zip(self.queries));
        tables.map(|(table, (view, query))| Gathered::of_chunk(view, query, table, part.chunk().schema())).collect()
    }

    fn merge(&self, total: &mut Vec<Gathered>, later: Vec<Gathered>) {
        total.resize_with(self.views.len(), Gathered::default);
        for (at, later) in later.into_iter().enumerate() {
            total[at].merge(self.views[at], &self.queries[at], later);
        }
    }
}

/// Each view's sheet and rows.
pub(super) fn run(views: &[Declaration], input: &mut Input) -> Result<Vec<(Sheet, Rows)>> {
    fn with_fallback(view: &Declaration) -> impl Iterator<Item = &Declaration> {
        std::iter::successors(Some(view), |view| view.fallback.as_deref())
    }
    if views.iter().any(Declaration::blames) {
        input.will_read("site");
    }
    let all: Vec<&Declaration> = views.iter().flat_map(with_fallback).collect();
    let queries: Vec<Plan<'_>> = all.iter().map(|view| view.query()).collect();
    let kinds = sampled::kinds(views);
    let (gathered, samples, coverage) =
        input.analyse((RunQueries { views: &all, queries: &queries }, sampled::analysis(views, &kinds), Survey))?;

    let mut finished = gathered.into_iter().enumerate().map(|(at, mut gathered)| {
        gathered.listed.extend(samples.iter().flat_map(|samples| sampled::rows(all[at], samples)));
        let set = samples.as_ref().and_then(|samples| sampled::set_of(all[at], samples));
        gathered.finish(all[at], &queries[at], set, &coverage)
    });
    let choose = |view| {
        let candidates = finished.by_ref().take(with_fallback(view).count());
        candidates
            .reduce(|chosen, fallback| if chosen.1.is_empty() && !fallback.1.is_empty() { fallback } else { chosen })
    };
    let mut tables: Vec<_> = views.iter().filter_map(choose).collect();
    caveats::explain(views, &mut tables, samples.as_ref(), &coverage, input);
    Ok(tables)
}

impl Gathered {
    fn of_chunk(view: &Declaration, query: &Plan<'_>, table: Groups, schema: &Schema) -> Self {
        let kind = |column| {
            view.inputs_of(column).find_map(|(event, input)| {
                let mut types = schema.event_types().filter(|ty| is_named(ty, event));
                types.find_map(|ty| input.kind(schema, ty))
            })
        };
        let kinds = view.columns.iter().map(kind).collect();
        let events = view.event_types();
        let is_read = |ty| events.iter().any(|event| is_named(ty, event));
        let is_experimental = schema.event_types().any(|ty| events::is_experimental(ty) && is_read(ty));
        if view.shape != Shape::List {
            return Self { groups: table, listed: Vec::new(), kinds, is_experimental };
        }
        let mut listed = table.finish(query);
        keep_first(view, &mut listed);
        Self { groups: Groups::default(), listed, kinds, is_experimental }
    }

    fn merge(&mut self, view: &Declaration, query: &Plan<'_>, later: Self) {
        self.groups.merge(query, later.groups);
        self.listed.extend(later.listed);
        self.is_experimental |= later.is_experimental;
        if view.limit.is_some() {
            keep_first(view, &mut self.listed);
        }
        self.kinds.resize(later.kinds.len(), None);
        self.kinds.iter_mut().zip(later.kinds).for_each(|(kind, later)| *kind = kind.or(later));
    }

    fn finish(
        self,
        view: &Declaration,
        query: &Plan<'_>,
        set: Option<&ActivitySet>,
        coverage: &Coverage,
    ) -> (Sheet, Rows) {
        let mut rows = self.listed;
        rows.extend(self.groups.finish(query));
        for (at, column) in view.columns.iter().enumerate() {
            if let Some(shown) = view.columns[..at].iter().rposition(|it| !it.stands_in).filter(|_| column.stands_in) {
                rows.iter_mut().filter(|row| row[shown].is_null()).for_each(|row| row.swap(shown, at));
            }
            if column.selects {
                keep_greatest_of_each_run(&mut rows, at, view.run_column());
            }
        }
        for at in (0..view.columns.len()).filter(|&at| view.columns[at].share) {
            let total: f64 = rows.iter().filter_map(|row| row[at].as_f64()).sum();
            for cell in rows.iter_mut().map(|row| &mut row[at]) {
                let share = cell.as_f64().map(|part| if total == 0.0 { 0.0 } else { part / total });
                *cell = share.map_or(Cell::Null, |share| Cell::Float(share, Some(Unit::Percentage)));
            }
        }
        keep_first(view, &mut rows);
        let runs = view.run_column().and_then(|at| name_runs(&rows, at, coverage));
        for row in &mut rows {
            let mut columns = view.columns.iter();
            row.retain(|_| columns.next().is_some_and(|column| !column.label.is_empty()));
        }
        let shown = view.columns.iter().zip(self.kinds).filter(|(column, _)| !column.label.is_empty());
        let heading =
            |(column, kind)| Heading { accuracy: accuracy(view, column, set, coverage), ..heading(view, column, kind) };
        let mut headings = Vec::from_iter(shown.map(heading));
        let has_several_runs = runs.is_some();
        if let Some(names) = runs {
            headings.push(self::heading(view, &key("Recording", Select::Recording).keep_ends(), None));
            rows.iter_mut().zip(names).for_each(|(row, name)| row.push(name));
        }
        let sheet = Sheet {
            name: view.name.to_owned(),
            title: view.title.to_owned(),
            is_form: view.shape == Shape::Form && !has_several_runs,
            is_wide: view.is_wide,
            is_snug: false,
            headings,
            is_experimental: self.is_experimental && view.shape != Shape::Form,
            explanation: explanation(view),
            why_empty: None,
        };
        (sheet, rows)
    }
}

fn accuracy(view: &Declaration, column: &Column, set: Option<&ActivitySet>, coverage: &Coverage) -> Accuracy {
    let accuracy = match (column.aggregate.total(), set) {
        (None, _) | (Some(Total::Count), Some(_)) => Accuracy::Exact,
        (Some(_), Some(set)) => coverage.accuracy(&set.decisive_events(), Total::Weight),
        (Some(total), None) => {
            coverage.accuracy(&Vec::from_iter(view.inputs_of(column).map(|(event, _)| event)), total)
        }
    };
    // The whole falls short as much as its parts do.
    if column.share { accuracy.min(Accuracy::Estimate) } else { accuracy }
}

/// Sorts the rows, and applies the view's limit. Rows that tie go by their keys.
fn keep_first(view: &Declaration, rows: &mut Rows) {
    let mut order = sort_order(view);
    if !order.is_empty() {
        order.extend(
            (0..view.columns.len()).filter(|&at| view.columns[at].aggregate == Aggregate::Key).map(|at| (at, false)),
        );
    }
    rows.sort_by(|a, b| {
        let compare =
            |&(at, descending): &(usize, bool)| if descending { b[at].cmp(&a[at]) } else { a[at].cmp(&b[at]) };
        order.iter().map(compare).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    });
    rows.truncate(view.limit.unwrap_or(usize::MAX));
}

/// The columns that sort, and whether each is descending.
fn sort_order(view: &Declaration) -> Vec<(usize, bool)> {
    let mut order: Vec<_> =
        view.columns.iter().enumerate().filter_map(|(at, column)| Some((column.sorts?, at))).collect();
    order.sort_unstable();
    order.into_iter().map(|((_, descending), at)| (at, descending)).collect()
}

fn heading(view: &Declaration, column: &Column, read: Option<CellKind>) -> Heading {
    let mut style = column.style;
    let kind = match (column.aggregate, read, column.inputs[0].1) {
        _ if column.share => CellKind::Number(Some(Unit::Percentage)),
        (Aggregate::Count | Aggregate::CountDistinct, ..) => CellKind::Number(None),
        (Aggregate::Change, Some(CellKind::Time), _) => {
            style.left = true;
            CellKind::Span
        }
        (_, Some(kind), _) => kind,
        (aggregate, None, Select::Field(_)) if aggregate != Aggregate::Key => CellKind::Number(None),
        (_, None, _) => CellKind::Text,
    };
    let label = column.label.to_owned();
    Heading { key: label.clone(), label, origin: origin(view, column), kind, accuracy: Accuracy::Exact, style }
}

/// Where a column's values come from, in a few words.
fn origin(view: &Declaration, column: &Column) -> String {
    let input = match column.inputs[0].1 {
        Select::Field(path) => path,
        Select::One | Select::Throwables => "events",
        Select::EndTime => "end time",
        Select::TopMethod => "top method",
        Select::Frame(_) => "chosen method",
        Select::Application => "application's method",
        Select::Run | Select::Recording => "run",
        Select::TopClass => "top class",
        _ => "event type",
    };
    let how = match column.aggregate {
        _ if view.shape == Shape::List => return input.to_owned(),
        Aggregate::Key => return input.to_owned(),
        Aggregate::Percentile(percent) | Aggregate::Interpolated(percent) => format!("p{percent}"),
        Aggregate::CountDistinct => "count distinct".to_owned(),
        Aggregate::LastKnown => "last known".to_owned(),
        Aggregate::CommonStart => "common".to_owned(),
        other => format!("{other:?}").to_lowercase(),
    };
    format!("{}{how} {input}", if column.share { "share of " } else { "" })
}

/// The declaration in words, for `--verbose`.
fn explanation(view: &Declaration) -> Vec<String> {
    let mut lines = Vec::new();
    for column in view.columns.iter().filter(|column| !column.label.is_empty()) {
        let mut events: Vec<_> = view.inputs_of(column).map(|(event, _)| event).collect();
        events.dedup();
        let only = Condition::spell_all(&view.conditions_of(column));
        lines.push(format!("{}: {} of {}{only}", column.label, origin(view, column), events.join(", ")));
    }
    let keys = view.columns.iter().filter(|column| column.aggregate == Aggregate::Key);
    let keys: Vec<_> = keys.map(|column| origin(view, column)).collect();
    lines.extend((!keys.is_empty()).then(|| format!("One row for each {}", keys.join(" and "))));
    if let Some((kind, _)) = view.samples {
        lines.push(format!("Where there are other {kind} samples, those that a profile takes"));
    }
    if view.columns.iter().any(|column| column.selects) {
        lines.push("Only the rows of the latest emission".to_owned());
    }
    let sorted = sort_order(view).into_iter().map(|(at, descending)| {
        format!("{}{}", origin(view, &view.columns[at]), if descending { " (greatest first)" } else { "" })
    });
    lines.extend(sorted.reduce(|a, b| format!("{a}, then {b}")).map(|order| format!("Sorted by {order}")));
    lines.extend(view.limit.map(|limit| format!("At most {limit} rows")));
    lines
}
