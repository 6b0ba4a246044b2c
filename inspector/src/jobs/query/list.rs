//! A row for each event.

use std::cmp::Ordering;
use std::sync::Arc;

use jfrkit_decoder::{Event, Field, Schema, Type};

use super::column::{compare, field_heading};
use super::{MAX_ROWS, Query, Rows, explain};
use crate::error::{Error, Result};
use crate::jvm::types::{EventThread, modern_name};
use crate::output::sheet::{Book, Encoding, Page, Sheet, frame, frames};
use crate::select::coverage::{Survey, Total};
use crate::select::first_weights::WEIGHT;
use crate::select::plan::{Cell, CellKind, Names, RECORDING, Reader, Select, is_structure};
use crate::select::{Filter, Gather, Input, Part};

const START: &str = "startTime";
const DURATION: &str = "duration";

/// Holds the rows only if they must be sorted.
pub(super) fn book(query: &Query, encoding: &Encoding, input: &mut Input) -> Result<Book> {
    if query.top.is_some() || !query.sort.is_empty() {
        return Book::of([table(query, input)?], encoding);
    }
    let (list, mut book) = (List::new(query, input)?, Book::default());
    book.pages.push(Page::new(Arc::new(list.sheet.clone())));
    book.order.push(0);
    let encode = |part: &Part<'_>| {
        let mut encoded = Vec::new();
        let mut rows = list.rows(part);
        rows.try_for_each(|mut row| frame(&mut encoded, |out| encoding.row(&list.sheet, &mut row, out)))?;
        Ok(encoded)
    };
    let add = |encoded: Vec<u8>| frames(&encoded).try_for_each(|row| book.add(0, row, encoding));
    let coverage = input.analyse_beside(Survey, encode, add)?;
    let why_empty = explain(&coverage, Total::Sum, book.pages[0].has_rows, input)?;
    book.pages[0].sheet = Arc::new(Sheet { why_empty, ..list.sheet });
    Ok(book)
}

pub(super) fn table(query: &Query, input: &mut Input) -> Result<(Sheet, Rows)> {
    let (list, mut rows) = (List::new(query, input)?, Rows::new());
    let (shown, is_sorted) = (list.sheet.headings.len(), !list.order.is_empty());
    let sort = |rows: &mut Rows| rows.sort_by(|a, b| list.compare(&a[shown..], &b[shown..]));
    let add = |later: Rows| {
        rows.extend(later);
        if let Some(top) = query.top.filter(|&top| rows.len() > top) {
            sort(&mut rows);
            rows.truncate(top);
        }
        match is_sorted && rows.len() > MAX_ROWS {
            true => {
                Err(Error::new(format!("more than {MAX_ROWS} events would have to be sorted; use --top or --where")))
            }
            false => Ok(()),
        }
    };
    let coverage = input.analyse_beside(Survey, |part| Ok(list.rows(part).collect()), add)?;
    sort(&mut rows);
    rows.iter_mut().for_each(|row| row.truncate(shown));
    let why_empty = explain(&coverage, Total::Sum, !rows.is_empty(), input)?;
    Ok((Sheet { why_empty, ..list.sheet }, rows))
}

struct List<'q> {
    sheet: Sheet,
    /// The fields that sort, and which way. A row has their cells after those that are shown.
    order: Vec<(&'q str, Option<bool>)>,
    top: usize,
}

impl<'q> List<'q> {
    /// Rows are encoded as they are found, so a first pass finds out what the columns are.
    fn new(query: &'q Query, input: &mut Input) -> Result<Self> {
        let typed = Vec::from_iter(query.show.iter().map(|column| column.typed.as_str()));
        if typed.is_empty() {
            input.will_read("site");
            input.will_measure(WEIGHT);
        }
        let find = FindColumns { types: Filter::new().events(&query.events), typed: &typed };
        let found = input.first_pass(Some(find))?.unwrap_or_default();
        let kind_of = |name: &str| {
            let own = found.fields.iter().find(|(known, _)| known == name).map(|&(_, kind)| kind);
            own.or_else(|| Some(input.kinds_of(name).first()?.0)).unwrap_or(CellKind::Text)
        };
        let names = if typed.is_empty() { found.names(input.recordings.are_several()) } else { typed };
        let sheet = query.sheet(names.into_iter().map(|name| field_heading(name, kind_of(name))).collect());

        let mut order = Vec::from_iter(query.sort.iter().map(|sort| (sort.column.typed.as_str(), sort.descending)));
        order.extend((order.is_empty() && query.top.is_some()).then_some((DURATION, None)));
        order.extend((!order.is_empty()).then_some((START, None)));
        Ok(Self { sheet, order, top: query.top.unwrap_or(usize::MAX) })
    }

    fn compare(&self, a: &[Cell], b: &[Cell]) -> Ordering {
        let mut orders = self.order.iter().zip(a.iter().zip(b)).map(|(&(_, way), (a, b))| compare(a, b, way));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    /// The rows of one chunk that can be among the top: in their order, or else by their start.
    fn rows<'a>(&'a self, part: &'a Part<'_>) -> impl Iterator<Item = Vec<Cell>> {
        let mut sorting = RowReader::new(self.order.iter().map(|&(field, _)| field).collect(), part);
        let order = |a: &(Vec<Cell>, Event<'_>), b: &(Vec<Cell>, Event<'_>)| {
            self.compare(&a.0, &b.0).then_with(|| a.1.start_ticks().cmp(&b.1.start_ticks()))
        };
        let (mut kept, mut is_full, mut key) = (Vec::new(), false, Vec::new());
        for event in part.events() {
            sorting.read(event, &mut key);
            let last_of_top = self.top.checked_sub(1).filter(|_| is_full).map(|last| &kept[last]);
            if last_of_top.is_some_and(|(last, _): &(Vec<Cell>, _)| self.compare(&key, last).is_ge()) {
                continue;
            }
            kept.push((key.clone(), event));
            if kept.len() > self.top.saturating_mul(2) {
                kept.sort_by(order);
                kept.truncate(self.top);
                is_full = true;
            }
        }
        kept.sort_by(order);
        kept.truncate(self.top);
        let mut showing = RowReader::new(self.sheet.headings.iter().map(|it| it.key.as_str()).collect(), part);
        kept.into_iter().map(move |(key, event)| {
            let mut row = Vec::new();
            showing.read(event, &mut row);
            row.extend(key);
            row
        })
    }
}

/// Reads the same fields from events of any type in one chunk.
struct RowReader<'q> {
    fields: Vec<&'q str>,
    by_type: Vec<Option<Vec<Reader<'q>>>>,
    names: Names,
}

impl<'q> RowReader<'q> {
    fn new(fields: Vec<&'q str>, part: &Part<'_>) -> Self {
        let by_type = part.chunk().schema().types().iter().map(|_| None).collect();
        Self { fields, by_type, names: Names::of(part, usize::MAX) }
    }

    fn read(&mut self, event: Event<'_>, row: &mut Vec<Cell>) {
        let bind = |&field| Reader::new(Select::Named(field), event.object().chunk().schema(), event.ty());
        let readers = &mut self.by_type[event.object().type_index()];
        let readers = readers.get_or_insert_with(|| self.fields.iter().map(bind).collect());
        row.clear();
        row.extend(readers.iter_mut().map(|reader| reader.cell(event, &mut self.names)));
    }
}

/// The columns that a list has.
#[derive(Default)]
struct Found {
    types: Vec<String>,
    /// In the order in which they were first met, with what they hold.
    fields: Vec<(String, CellKind)>,
}

impl Found {
    fn add(&mut self, types: Vec<String>, fields: impl IntoIterator<Item = (String, CellKind)>) {
        self.types.extend(types);
        self.types.dedup();
        for field in fields {
            let is_new = self.fields.iter().all(|known| known.0 != field.0);
            self.fields.extend(is_new.then_some(field));
        }
    }

    /// The common columns first, and the site and the recording last.
    fn names(&self, of_several_recordings: bool) -> Vec<&str> {
        let first = [START, DURATION, "type", "thread"];
        let mut names = Vec::from_iter(self.fields.iter().map(|(name, _)| name.as_str()));
        if self.types.len() > 1 && !names.contains(&"type") {
            names.push("type");
        }
        let place =
            |name: &&str| (name.ends_with("site"), first.iter().position(|it| it == name).unwrap_or(first.len()));
        names.sort_by_key(place);
        names.extend((of_several_recordings && !names.contains(&RECORDING)).then_some(RECORDING));
        names
    }
}

/// Finds what the typed fields hold or, if there are none, all fields of the types that have events.
struct FindColumns<'q> {
    types: Filter,
    typed: &'q [&'q str],
}

impl Gather for FindColumns<'_> {
    type Found = Found;

    fn read(&self, part: &Part<'_>) -> Found {
        let (schema, mut found) = (part.chunk().schema(), Found::default());
        for ty in schema.event_types().filter(|ty| part.count(ty) > 0 && self.types.accepts_type(ty)) {
            let typed = self.typed.iter().map(|&field| field.to_owned());
            let fields = if self.typed.is_empty() { all_fields(schema, ty) } else { typed.collect() };
            let with_kind = |field: String| Select::Named(&field).kind(schema, ty).map(|kind| (field, kind));
            found.add(vec![modern_name(ty).into_owned()], fields.into_iter().filter_map(with_kind));
        }
        found
    }

    fn merge(&self, total: &mut Found, later: Found) {
        total.add(later.types, later.fields);
    }
}

/// With `thread` for the event's thread and `site` for its stack, unless it has fields of those names.
fn all_fields(schema: &Schema, ty: &Type) -> Vec<String> {
    let columns_of = |field: &Field| match field.name() {
        name if name == EventThread::field_of(ty) && ty.field("thread").is_none() => vec!["thread".to_owned()],
        "stackTrace" => vec![if ty.field("site").is_none() { "site" } else { "stackTrace.site" }.to_owned()],
        name if is_structure(schema, field) => {
            let inner = schema.type_of(field).fields().iter().filter(|inner| !is_structure(schema, inner));
            inner.map(|inner| format!("{name}.{}", inner.name())).collect()
        }
        name => vec![name.to_owned()],
    };
    ty.fields().iter().flat_map(columns_of).collect()
}
