//! One pass over a chunk's events, for any number of plans.

use jfrkit_decoder::{Event, Type};

use super::aggregate::State;
use super::condition::Tests;
use super::names::Names;
use super::plain::Plain;
use super::reader::{Keys, Reader};
use super::select::Select;
use super::{Aggregate, Groups, Plan, Source};
use crate::jvm::scaling::Scaling;
use crate::jvm::throws;
use crate::jvm::types::{exact_span, is_named};
use crate::select::Part;

/// The table of each plan, for this chunk alone.
pub(crate) fn scan(plans: &[Plan<'_>], part: &Part<'_>) -> Vec<Groups> {
    let schema = part.chunk().schema();
    let feeds_of = |ty: &Type| {
        let sources = plans.iter().enumerate().flat_map(|(at, plan)| plan.sources.iter().map(move |s| (at, s)));
        let sources = sources.filter(|(_, source)| is_named(ty, source.event));
        let sources = sources.filter(|(_, source)| {
            !(counts_throwables(source) && throws::is_second_type(ty, part, |ty| part.accepts(ty)))
        });
        sources.map(|(plan, source)| Feed::new(plan, &plans[plan], source, part, ty)).collect::<Vec<_>>()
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
    for mut feed in feeds.into_iter().flatten().flatten() {
        feed.flush(&plans[feed.plan], &mut tables[feed.plan], &mut names);
    }
    tables
}

fn counts_throwables(source: &Source<'_>) -> bool {
    source.inputs.iter().any(|(_, select)| matches!(select, Select::Throwables))
}

/// A source that is bound to one event type of one chunk.
struct Feed<'q, 'c> {
    plan: usize,
    tests: Tests<'q, 'c>,
    plain: Option<Plain<'c>>,
    general: General<'q, 'c>,
    skips_second_accounts: bool,
}

/// The path that can add any event to any table.
struct General<'q, 'c> {
    keys: Keys<'q, 'c>,
    inputs: Vec<(usize, Reader<'q>)>,
    /// Set if some events stand for more than themselves.
    scaling: Option<&'c Scaling>,
}

impl<'q, 'c> Feed<'q, 'c> {
    fn new(plan: usize, whole: &Plan<'_>, source: &'q Source<'q>, part: &'c Part<'_>, ty: &Type) -> Self {
        let (chunk, schema) = (part.chunk(), part.chunk().schema());
        let (key, inputs): (Vec<(usize, Select<'q>)>, Vec<_>) =
            source.inputs.iter().partition(|(column, _)| whole.columns[*column] == Aggregate::Key);
        // A field that this version of the type lacks must not hide the value from another source.
        let is_there = |select: Select<'_>| matches!(select, Select::Named(_)) || select.kind(schema, ty).is_some();
        let inputs = Vec::from_iter(inputs.into_iter().filter(|&(_, select)| is_there(select)));
        let (key, columns) = (Vec::from_iter(key.into_iter().map(|(_, select)| select)), &whole.columns);
        let plain = Plain::new(&key, &inputs, columns, chunk, ty);
        let keys = Keys::new(key, schema, ty);
        let inputs =
            Vec::from_iter(inputs.into_iter().map(|(column, select)| (column, Reader::new(select, schema, ty))));
        let scaling = Some(&**part.scaling()).filter(|scaling| scaling.scales(ty));
        let is_as_stored = scaling.is_none() && !keys.amends() && !inputs.iter().any(|(_, reader)| reader.amends());
        Self {
            plan,
            // With several sources, a batch would change the order in which rows are met.
            plain: plain.filter(|_| is_as_stored && !whole.row_per_event && whole.sources.len() == 1),
            tests: Tests::new(&source.conditions, schema, ty),
            general: General { keys, inputs, scaling },
            skips_second_accounts: counts_throwables(source) && is_named(ty, throws::EXCEPTION),
        }
    }

    #[inline]
    fn add(&mut self, event: Event<'c>, plan: &Plan<'_>, table: &mut Groups, names: &mut Names) {
        if !self.tests.accept(event, names)
            || (self.skips_second_accounts && throws::is_second_account(event, &mut names.stacks))
        {
            return;
        }
        match self.plain.as_mut().map(|plain| plain.add(event)) {
            Some(true) => self.flush(plan, table, names),
            Some(false) => {}
            None => _ = self.general.add(event, plan, table, names),
        }
    }

    fn flush(&mut self, plan: &Plan<'_>, table: &mut Groups, names: &mut Names) {
        if let Some(plain) = &mut self.plain {
            plain.flush(table, |event, table| self.general.add(event, plan, table, names));
        }
    }
}

impl<'c> General<'_, 'c> {
    /// Gives the row.
    #[inline(never)]
    fn add(&mut self, event: Event<'c>, plan: &Plan<'_>, table: &mut Groups, names: &mut Names) -> usize {
        let row = match plan.row_per_event {
            true => table.row(plan, &mut []),
            false => self.keys.get(event, names, |mut key| table.row(plan, &mut key)),
        };
        for (column, reader) in &mut self.inputs {
            let (aggregate, state) = (plan.columns[*column], table.state(row, *column));
            match self.scaling.filter(|_| reader.counts_occurrences()) {
                Some(scaling) => aggregate.merge(state, State::Count(scaling.occurrences(event))),
                None => aggregate.add(state, reader.cell(event, names), || exact_span(event).end),
            }
        }
        row
    }
}
