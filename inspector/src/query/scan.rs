//! One pass over a chunk's events, for any number of queries.

use foldhash::HashMap;
use jfrkit_decoder::{Event, Schema, Type};

use super::condition::Test;
use super::names::Names;
use super::select::{Reader, Select, Token, end_time};
use super::{Aggregate, Groups, Query, Source};
use crate::input::Part;
use crate::jvm::types::is_named;

/// The table of each query, for this chunk alone.
pub(crate) fn scan(queries: &[Query<'_>], part: &Part<'_>) -> Vec<Groups> {
    let schema = part.chunk().schema();
    let feeds_of = |ty: &Type| {
        let sources = queries.iter().enumerate().flat_map(|(at, query)| query.sources.iter().map(move |s| (at, s)));
        let sources = sources.filter(|(_, source)| is_named(ty, source.event));
        sources.map(|(query, source)| Feed::new(query, &queries[query].columns, source, schema, ty)).collect::<Vec<_>>()
    };
    let wanted = |ty: &Type| queries.iter().flat_map(|query| &query.sources).any(|source| is_named(ty, source.event));
    // Bound at a type's first event, as most types have none.
    let mut feeds: Vec<Option<Vec<Feed<'_, '_>>>> = schema.types().iter().map(|_| None).collect();
    let mut tables: Vec<Groups> = queries.iter().map(|_| Groups::default()).collect();
    let mut names = Names::new(usize::MAX, part.run().id);
    for event in part.events_where(wanted) {
        for feed in feeds[event.object().type_index()].get_or_insert_with(|| feeds_of(event.ty())) {
            feed.add(event, &queries[feed.query], &mut tables[feed.query], &mut names);
        }
    }
    tables
}

/// A source that is bound to one event type of one chunk.
struct Feed<'q, 'c> {
    query: usize,
    tests: Vec<Test<'q, 'c>>,
    key: Vec<Reader<'q>>,
    inputs: Vec<(usize, Reader<'q>)>,
    tokens: Vec<Token<'c>>,
    rows: HashMap<Vec<Token<'c>>, usize>,
    /// Set once it is known, if every event goes to one row.
    only_row: Option<usize>,
}

impl<'q, 'c> Feed<'q, 'c> {
    fn new(query: usize, columns: &[Aggregate], source: &'q Source<'q>, schema: &Schema, ty: &Type) -> Self {
        let (key, inputs): (Vec<(usize, Select<'q>)>, Vec<_>) =
            source.inputs.iter().partition(|(column, _)| columns[*column] == Aggregate::Key);
        // A field that this version of the type lacks must not hide the value from another source.
        let inputs = inputs.into_iter().filter(|(_, select)| select.kind(schema, ty).is_some());
        Self {
            query,
            tests: source.conditions.iter().map(|condition| Test::new(condition, schema, ty)).collect(),
            key: key.into_iter().map(|(_, select)| Reader::new(select, schema, ty)).collect(),
            inputs: inputs.map(|(column, select)| (column, Reader::new(select, schema, ty))).collect(),
            tokens: Vec::new(),
            rows: HashMap::default(),
            only_row: None,
        }
    }

    #[inline]
    fn add(&mut self, event: Event<'c>, query: &Query<'_>, table: &mut Groups, names: &mut Names) {
        if !self.tests.iter_mut().all(|test| test.accepts(event, names)) {
            return;
        }
        let row = self.only_row.unwrap_or_else(|| self.row(event, query, table, names));
        let states = &mut table.rows[row];
        for (column, reader) in &mut self.inputs {
            query.columns[*column].add(&mut states[*column], reader.cell(event, names), || end_time(event));
        }
    }

    fn row(&mut self, event: Event<'c>, query: &Query<'_>, table: &mut Groups, names: &mut Names) -> usize {
        if query.row_per_event {
            return table.row(query, Vec::new());
        }
        self.tokens.clear();
        self.tokens.extend(self.key.iter_mut().map_while(|reader| reader.token(event, names)));
        let has_tokens = self.tokens.len() == self.key.len();
        if let Some(&row) = self.rows.get(&self.tokens).filter(|_| has_tokens) {
            return row;
        }
        let row = table.row(query, self.key.iter_mut().map(|reader| reader.cell(event, names)).collect());
        if has_tokens {
            self.rows.insert(self.tokens.clone(), row);
        }
        self.only_row = self.key.is_empty().then_some(row);
        row
    }
}
