//! Tables with a row for each event of a type, and a column for each field.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use jfrkit_decoder::{Event, Field, Schema, Type};

use super::declaration::Style;
use super::sheet::{Encoding, Heading, Sheet};
use super::spool::{frame, frames};
use super::{Book, Page};
use crate::error::Result;
use crate::input::{Input, Part, Render};
use crate::known::{Known, modern_name};
use crate::parallel::lock;
use crate::query::{self, Cell, Kind, Names, Reader, Select};

/// The sheets met so far. A type has one for each set of fields that the chunks declare it with.
#[derive(Default)]
struct Sheets {
    by_shape: HashMap<(String, Vec<String>), usize>,
    /// Each with the least file, chunk and type id at which it was met, which is its place in the output.
    all: Vec<(Arc<Sheet>, (usize, usize, u64))>,
    /// The names of the types that were not asked for.
    others: std::collections::BTreeSet<String>,
}

/// The tables of the types with this name, or of all. The second result is the names of the other types.
pub(super) fn run(name: Option<&str>, encoding: &Encoding, input: &mut Input) -> Result<(Book, Vec<String>)> {
    let (sheets, mut book) = (Mutex::new(Sheets::default()), Book::default());
    let renderer = |_| Rows {
        name,
        encoding,
        sheets: &sheets,
        schema: 0,
        by_type: Vec::new(),
        names: Names::new(0),
        cells: Vec::new(),
    };
    input.render(renderer, |batch| {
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
    book.order = (0..book.pages.len()).collect();
    book.order.sort_by_key(|&table| sheets.all[table].1);
    // A type that one chunk declares differently, and has no events of, is not a table of its own.
    let filled = book.pages.iter().filter(|page| page.has_rows).map(|page| &page.sheet.name);
    let mut shown: foldhash::HashSet<_> = filled.collect();
    book.order.retain(|&table| book.pages[table].has_rows || shown.insert(&book.pages[table].sheet.name));
    Ok((book, sheets.others.into_iter().collect()))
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

impl Render for Rows<'_> {
    fn start_chunk(&mut self, part: &Part<'_>) -> Result<()> {
        let (chunk, schema) = (part.chunk(), part.chunk().schema());
        self.names = Names::new(self.encoding.stack_depth(Style::default()));
        if std::mem::replace(&mut self.schema, chunk.layouts().identity) == self.schema {
            return Ok(());
        }
        let mut sheets = lock(self.sheets);
        let mut bind = |ty: &Type| {
            if !self.name.is_none_or(|name| query::is_named(ty, name)) || !part.accepts(ty) {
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
        let Some(bound) = &mut self.by_type[event.object().type_index()] else { return Ok(()) };
        self.cells.clear();
        self.cells.extend(bound.readers.iter_mut().map(|reader| reader.cell(event, &mut self.names)));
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
            let (kind, reader) = if path == "id" && query::is_named(ty, "jdk.ActiveSetting") {
                (Kind::Text, Reader::new(Select::LabelOfId("id"), schema, ty))
            } else {
                (Kind::of(schema, ty, &path).map_or(Kind::Text, |(_, kind)| kind), Reader::of_field(&path, schema, ty))
            };
            (Heading { label, origin: path.clone(), key: path, kind, style: Style::default() }, reader)
        })
        .unzip();
    let title = query::type_label(ty).trim_end_matches(" (Experimental)").to_owned();
    let is_experimental = is_experimental(ty);
    let name = modern_name(ty).into_owned();
    let explanation = vec![format!("Every {name} event, by end time within each chunk")];
    (Sheet { name, title, is_form: false, is_wide: false, headings, is_experimental, explanation }, readers)
}

pub(super) fn is_experimental(ty: &Type) -> bool {
    ty.annotation("jdk.jfr.Experimental").is_some()
}

/// Whether a field is shown as the fields within it, and not by a name.
fn is_structure(schema: &Schema, field: &Field) -> bool {
    use Known::{Class, ClassLoader, Method, StackTrace, Thread};
    let ty = schema.type_of(field);
    let named = matches!(Known::of(ty), Some(Thread | Class | ClassLoader | Method | StackTrace));
    !(field.is_array() || named || ty.is_simple() || ty.fields().is_empty())
}
