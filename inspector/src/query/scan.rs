//! One pass over a chunk's events, for any number of plans.

use jfrkit_decoder::{Event, Schema, Type};

use super::condition::Tests;
use super::names::Names;
use super::reader::{Keys, Reader, end_time};
use super::select::Select;
use super::{Aggregate, Groups, Plan, Source};
use crate::input::Part;
use crate::jvm::types::is_named;

/// The table of each plan, for this chunk alone.
pub(crate) fn scan(plans: &[Plan<'_>], part: &Part<'_>) -> Vec<Groups> {
    let schema = part.chunk().schema();
    let feeds_of = |ty: &Type| {
        let sources = plans.iter().enumerate().flat_map(|(at, plan)| plan.sources.iter().map(move |s| (at, s)));
        let sources = sources.filter(|(_, source)| is_named(ty, source.event));
        sources.map(|(plan, source)| Feed::new(plan, &plans[plan].columns, source, schema, ty)).collect::<Vec<_>>()
    };
    let wanted = |ty: &Type| plans.iter().flat_map(|plan| &plan.sources).any(|source| is_named(ty, source.event));
    // Bound at a type's first event, as most types have none.
    let mut feeds: Vec<Option<Vec<Feed<'_, '_>>>> = schema.types().iter().map(|_| None).collect();
    let mut tables: Vec<Groups> = plans.iter().map(|_| Groups::default()).collect();
    let mut names = Names::of(part, usize::MAX);
    for event in part.events_where(wanted) {
        for feed in feeds[event.object().type_index()].get_or_insert_with(|| feeds_of(event.ty())) {
            feed.add(event, &plans[feed.plan], &mut tables[feed.plan], &mut names);
        }
    }
    tables
}

/// A source that is bound to one event type of one chunk.
struct Feed<'q, 'c> {
    plan: usize,
    tests: Tests<'q, 'c>,
    keys: Keys<'q, 'c>,
    inputs: Vec<(usize, Reader<'q>)>,
}

impl<'q, 'c> Feed<'q, 'c> {
    fn new(plan: usize, columns: &[Aggregate], source: &'q Source<'q>, schema: &Schema, ty: &Type) -> Self {
        let (key, inputs): (Vec<(usize, Select<'q>)>, Vec<_>) =
            source.inputs.iter().partition(|(column, _)| columns[*column] == Aggregate::Key);
        // A field that this version of the type lacks must not hide the value from another source.
        let is_there = |select: Select<'_>| matches!(select, Select::Named(_)) || select.kind(schema, ty).is_some();
        let inputs = inputs.into_iter().filter(|&(_, select)| is_there(select));
        Self {
            plan,
            tests: Tests::new(&source.conditions, schema, ty),
            keys: Keys::new(key.into_iter().map(|(_, select)| select), schema, ty),
            inputs: inputs.map(|(column, select)| (column, Reader::new(select, schema, ty))).collect(),
        }
    }

    #[inline]
    fn add(&mut self, event: Event<'c>, plan: &Plan<'_>, table: &mut Groups, names: &mut Names) {
        if !self.tests.accept(event, names) {
            return;
        }
        let row = match plan.row_per_event {
            true => table.row(plan, Vec::new()),
            false => self.keys.get(event, names, |key| table.row(plan, key)),
        };
        let states = &mut table.rows[row];
        for (column, reader) in &mut self.inputs {
            plan.columns[*column].add(&mut states[*column], reader.cell(event, names), || end_time(event));
        }
    }
}
