//! Tables with a row for each event of a type, and a column for each field.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use jfrkit_decoder::{Event, Field, Schema, Type};

use super::{SPECIAL_NAMES, View};
use crate::error::{Error, Result};
use crate::jvm::types::{is_named, modern_name};
use crate::mutex::lock;
use crate::output::sheet::{Book, Encoding, Heading, Page, Sheet, Style, frame, frames};
use crate::select::coverage::{Coverage, Survey, Total};
use crate::select::plan::{self, Cell, CellKind, Names, Reader, Select, is_structure};
use crate::select::{Input, Part, Render};
use crate::text::accuracy::Accuracy;
use crate::text::pattern::did_you_mean;

/// The sheets met so far. A type has one for each set of fields that the chunks declare it with.
#[derive(Default)]
struct Sheets {
    by_shape: HashMap<(String, Vec<String>), usize>,
    /// Each with the least file, chunk and type id at which it was met, which is its place in the output.
    all: Vec<(Arc<Sheet>, (usize, usize, u64))>,
    /// The names of the types that were not asked for.
    others: std::collections::BTreeSet<String>,
}

impl Sheets {
    /// The sheets to show, in order and by their number. `has_rows` says which have any.
    fn shown(
        &self,
        has_rows: impl Fn(usize) -> bool,
        name: Option<&str>,
        coverage: &Coverage,
        input: &Input,
    ) -> Vec<(usize, Sheet)> {
        let mut order = Vec::from_iter(0..self.all.len());
        order.sort_by_key(|&table| self.all[table].1);
        // A type that one chunk declares differently, and has no events of, is not a table of its own.
        let type_of = |table: usize| self.all[table].0.name.as_str();
        let mut shown: foldhash::HashSet<_> =
            order.iter().filter(|&&table| has_rows(table)).map(|&it| type_of(it)).collect();
        match name {
            Some(_) => coverage.warn_of(Total::Sum, input, &Vec::from_iter(shown.iter().copied())),
            None => coverage.warn_of_listing(input),
        }
        order.retain(|&table| has_rows(table) || shown.insert(type_of(table)));
        let sheet = |table: usize| {
            let why_empty = (!has_rows(table)).then(|| coverage.why_none(input, &[type_of(table)]));
            why_empty.iter().filter(|_| name.is_some()).for_each(|why| input.warn_in_output(why));
            (table, Sheet { why_empty, ..Sheet::clone(&self.all[table].0) })
        };
        order.into_iter().map(sheet).collect()
    }

    /// `name` is that of no view either.
    fn check_known(&self, name: Option<&str>) -> Result<()> {
        let Some(name) = name.filter(|_| self.all.is_empty()) else { return Ok(()) };
        let mut known: Vec<&str> = View::names();
        known.extend(SPECIAL_NAMES.into_iter().chain(self.others.iter().map(String::as_str)));
        Err(Error::new(format!("there is no view or event type `{name}`{}", did_you_mean(name, known))))
    }
}

/// As [`run`], with the rows in memory.
pub(super) fn read(name: Option<&str>, encoding: &Encoding, input: &mut Input) -> Result<Vec<(Sheet, Vec<Vec<Cell>>)>> {
    let (sheets, mut tables) = (Mutex::new(Sheets::default()), HashMap::<usize, Vec<_>>::default());
    let rows_of = |part: &Part<'_>| {
        let mut reader = Rows::new(name, encoding, &sheets);
        reader.start_chunk(part)?;
        let mut events = Vec::from_iter(part.events_where(|ty| reader.by_type[ty.index()].is_some()));
        events.sort_by_key(Event::end_ticks);
        Ok(Vec::from_iter(events.into_iter().filter_map(|event| Some((reader.read(event)?, reader.cells.clone())))))
    };
    let coverage = input.analyse_beside(Survey, rows_of, |rows| {
        rows.into_iter().for_each(|(table, row)| tables.entry(table).or_default().push(row));
        Ok(())
    })?;
    let sheets = std::mem::take(&mut *lock(&sheets));
    sheets.check_known(name)?;
    let shown = sheets.shown(|table| tables.contains_key(&table), name, &coverage, input);
    Ok(shown.into_iter().map(|(table, sheet)| (sheet, tables.remove(&table).unwrap_or_default())).collect())
}

/// The tables of the types with this name, or of all.
pub(super) fn run(name: Option<&str>, encoding: &Encoding, input: &mut Input) -> Result<Book> {
    let (sheets, mut book) = (Mutex::new(Sheets::default()), Book::default());
    let renderer = |_| Rows::new(name, encoding, &sheets);
    let coverage = input.render(Survey, renderer, |batch, _| {
        for (table, row) in frames(batch).filter_map(|framed| framed.split_first_chunk()) {
            let table = usize::from_le_bytes(*table);
            if table >= book.pages.len() {
                book.pages
                    .extend(lock(&sheets).all[book.pages.len()..].iter().map(|(sheet, _)| Page::new(sheet.clone())));
            }
            book.add(table, row, encoding)?;
        }
        Ok(())
    })?;
    let sheets = std::mem::take(&mut *lock(&sheets));
    book.pages.extend(sheets.all[book.pages.len()..].iter().map(|(sheet, _)| Page::new(sheet.clone())));
    sheets.check_known(name)?;
    for (table, sheet) in sheets.shown(|table| book.pages[table].has_rows, name, &coverage, input) {
        book.pages[table].sheet = Arc::new(sheet);
        book.order.push(table);
    }
    Ok(book)
}

struct Rows<'a> {
    name: Option<&'a str>,
    encoding: &'a Encoding,
    sheets: &'a Mutex<Sheets>,
    schema: u64,
    by_type: Vec<Option<Bound>>,
    names: Names,
    cells: Vec<Cell>,
}

struct Bound {
    table: usize,
    sheet: Arc<Sheet>,
    readers: Vec<Reader<'static>>,
}

impl<'a> Rows<'a> {
    fn new(name: Option<&'a str>, encoding: &'a Encoding, sheets: &'a Mutex<Sheets>) -> Self {
        let names = Names::default();
        Self { name, encoding, sheets, schema: 0, by_type: Vec::new(), names, cells: Vec::new() }
    }

    /// Fills `cells`, and gives the number of the event's table if it has one.
    fn read(&mut self, event: Event<'_>) -> Option<usize> {
        let bound = self.by_type[event.object().type_index()].as_mut()?;
        self.cells.clear();
        self.cells.extend(bound.readers.iter_mut().map(|reader| reader.cell(event, &mut self.names)));
        Some(bound.table)
    }
}

impl Render for Rows<'_> {
    fn start_chunk(&mut self, part: &Part<'_>) -> Result<()> {
        let (chunk, schema) = (part.chunk(), part.chunk().schema());
        self.names = Names::of(part, self.encoding.stack_depth(Style::default()));
        if std::mem::replace(&mut self.schema, chunk.layouts().identity) == self.schema {
            return Ok(());
        }
        let mut sheets = lock(self.sheets);
        let mut bind = |ty: &Type| {
            if !self.name.is_none_or(|name| is_named(ty, name)) || !part.accepts(ty) {
                sheets.others.insert(modern_name(ty).into_owned());
                return None;
            }
            let (sheet, readers) = sheet_of(schema, ty);
            let place = (part.file(), chunk.index(), ty.id());
            let shape =
                sheet.headings.iter().map(|heading| format!("{} {} {:?}", heading.key, heading.label, heading.kind));
            let shape = (sheet.name.clone(), shape.chain([sheet.title.clone()]).collect());
            let next = sheets.all.len();
            let table = *sheets.by_shape.entry(shape).or_insert(next);
            if table == next {
                sheets.all.push((Arc::new(sheet), place));
            }
            let (sheet, least_place) = &mut sheets.all[table];
            *least_place = place.min(*least_place);
            Some(Bound { table, sheet: sheet.clone(), readers })
        };
        self.by_type = schema.types().iter().map(|ty| if ty.is_event() { bind(ty) } else { None }).collect();
        Ok(())
    }

    fn event(&mut self, event: Event<'_>, out: &mut Vec<u8>) -> Result<()> {
        let Some(bound) = self.read(event).and(self.by_type[event.object().type_index()].as_ref()) else {
            return Ok(());
        };
        frame(out, |out| {
            out.extend_from_slice(&bound.table.to_le_bytes());
            self.encoding.row(&bound.sheet, &mut self.cells, out)
        })
    }
}

fn sheet_of(schema: &Schema, ty: &Type) -> (Sheet, Vec<Reader<'static>>) {
    let label = |field: &Field| match field.name() {
        "gcId" => "GC ID".to_owned(),
        name => field.label().unwrap_or(name).to_owned(),
    };
    let mut columns = Vec::new();
    for field in ty.fields() {
        if field.name() == "startTime" && ty.field("duration").is_none() {
            columns.push((field.name().to_owned(), "Time".to_owned()));
        } else if is_structure(schema, field) {
            let inner = schema.type_of(field).fields().iter().filter(|inner| !is_structure(schema, inner));
            columns.extend(inner.map(|inner| {
                (format!("{}.{}", field.name(), inner.name()), format!("{} : {}", label(field), label(inner)))
            }));
        } else {
            columns.push((field.name().to_owned(), label(field)));
        }
    }
    let (headings, readers) = columns
        .into_iter()
        .map(|(path, label)| {
            let (kind, reader) = if path == "id" && is_named(ty, "jdk.ActiveSetting") {
                (CellKind::Text, Reader::new(Select::LabelOfId("id"), schema, ty))
            } else {
                (
                    CellKind::of(schema, ty, &path).map_or(CellKind::Text, |(_, kind)| kind),
                    Reader::of_field(&path, schema, ty),
                )
            };
            (
                Heading {
                    label,
                    origin: path.clone(),
                    key: path,
                    kind,
                    accuracy: Accuracy::Exact,
                    style: Style::default(),
                },
                reader,
            )
        })
        .unzip();
    let title = plan::type_label(ty).trim_end_matches(" (Experimental)").to_owned();
    let is_experimental = is_experimental(ty);
    let name = modern_name(ty).into_owned();
    let explanation = vec![format!("Every {name} event, by end time within each chunk")];
    (Sheet { name, title, headings, is_experimental, explanation, ..Sheet::default() }, readers)
}

pub(super) fn is_experimental(ty: &Type) -> bool {
    ty.annotation("jdk.jfr.Experimental").is_some()
}
