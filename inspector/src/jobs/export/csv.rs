//! One CSV table for each event type.
//!
//! Rows of all types are rendered into one stream, each run of them behind its table's number and its length, and sorted
//! into their files as they are written.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use jfrkit_decoder::raw::{Budget, Trail};
use jfrkit_decoder::{Event, Schema, Type, Value};

use super::columns::{ColumnKind, Columns};
use super::json::JsonWriter;
use super::quick_fields::{Line, QuickField};
use super::{Job, file_name};
use crate::error::{Error, Result};
use crate::files::PendingFile;
use crate::input::PerType;
use crate::mutex::lock;
use crate::secrets::Masks;
use crate::select::coverage::Survey;
use crate::select::{Input, Part, Render};
use crate::text::spell::push_csv_text;

#[derive(Clone, PartialEq)]
struct CsvFile {
    name: String,
    header: Vec<u8>,
}

impl CsvFile {
    fn new(schema: &Schema, ty: &Type, job: &Job) -> (Self, Columns) {
        let (columns, mut header) = (Columns::of(schema, ty, job.names_recordings), Vec::new());
        for column in &columns.list {
            push_csv_text(&mut header, &column.name);
            header.push(b',');
        }
        end_row(&mut header, 0);
        (Self { name: ty.name().to_owned(), header }, columns)
    }
}

#[derive(Default)]
struct Tables {
    list: Mutex<Vec<CsvFile>>,
    /// Set if there may be only one. It then holds the table to write if there turn out to be no events.
    single: Option<OnceLock<CsvFile>>,
}

pub(super) fn write_table(input: &mut Input, job: &Job, mut out: impl Write + Send) -> Result<()> {
    let tables = Tables { single: Some(OnceLock::new()), ..Tables::default() };
    let mut current = None;
    rows(input, job, &tables, |number, row| {
        match current.replace(number) {
            None => out.write_all(&lock(&tables.list)[number].header)?,
            Some(first) if first != number => {
                let list = lock(&tables.list);
                return Err(several_tables([&*list[first].name, &list[number].name].into()));
            }
            Some(_) => {}
        }
        Ok(out.write_all(row)?)
    })?;
    if current.is_none() {
        input.warn("there were no events to write");
        out.write_all(tables.single.as_ref().and_then(OnceLock::get).map_or(&[], |table| &table.header))?;
    }
    Ok(out.flush()?)
}

fn several_tables(names: BTreeSet<&str>) -> Error {
    let folder = "write a table for each with `-o FOLDER/`";
    Error::new(match Vec::from_iter(names)[..] {
        [only] => format!("the chunks declare different fields for {only}; {folder}"),
        ref names => format!(
            "a CSV table holds one event type, and there are events of {}{}; choose one with --events, or {folder}",
            names[..names.len().min(5)].join(", "),
            if names.len() > 5 { format!(" and {} more", names.len() - 5) } else { String::new() },
        ),
    })
}

pub(super) fn write_folder(input: &mut Input, job: &Job, folder: &Path) -> Result<()> {
    let tables = Tables::default();
    let mut files: HashMap<usize, BufWriter<PendingFile>> = HashMap::default();
    let mut uses_of_name: HashMap<String, usize> = HashMap::default();
    rows(input, job, &tables, |number, row| {
        if let Some(file) = files.get_mut(&number) {
            return Ok(file.write_all(row)?);
        }
        let table = lock(&tables.list)[number].clone();
        let name = file_name::escape(&table.name);
        let uses = uses_of_name.entry(name.to_lowercase()).and_modify(|uses| *uses += 1).or_insert(1);
        let name = if *uses == 1 { format!("{name}.csv") } else { format!("{name}~{uses}.csv") };
        file_name::create_folder(folder)?;
        let file =
            files.entry(number).or_insert(BufWriter::with_capacity(64 << 10, PendingFile::new(&folder.join(name))?));
        Ok(file.write_all(&[&table.header, row].concat())?)
    })?;
    if files.is_empty() {
        input.warn("there were no events to write");
    }
    let files = files.into_values().map(|file| file.into_inner().map_err(|error| error.into_error()));
    files.collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(PendingFile::publish)
}

fn rows(
    input: &mut Input,
    job: &Job,
    tables: &Tables,
    mut write: impl FnMut(usize, &[u8]) -> Result<()> + Send,
) -> Result<()> {
    let renderer = |cache| Csv {
        writer: JsonWriter::new(job, cache),
        tables,
        types: PerType::new(),
        json: Vec::new(),
        line: Line::new(),
        masks: Arc::default(),
        recording: Vec::new(),
        run: 0,
    };
    let coverage = input.render(Survey, renderer, |mut stream, _| {
        while let Some(([number, len], rest)) = stream.split_first_chunk().map(|(tag, rest)| (untag(*tag), rest)) {
            write(number, &rest[..len])?;
            stream = &rest[len..];
        }
        Ok(())
    })?;
    coverage.warn_of_listing(input);
    Ok(())
}

/// A tag is one number: the table's number in the high bits, and the length of the run in the low ones.
const TAG_LEN: usize = 8;
const LENGTH_BITS: u32 = 40;

fn tag(number: usize, len: usize) -> [u8; TAG_LEN] {
    ((number as u64) << LENGTH_BITS | len as u64).to_le_bytes()
}

fn untag(tag: [u8; TAG_LEN]) -> [usize; 2] {
    let tag = u64::from_le_bytes(tag);
    [(tag >> LENGTH_BITS) as usize, (tag & ((1 << LENGTH_BITS) - 1)) as usize]
}

struct Csv<'j> {
    writer: JsonWriter<'j>,
    tables: &'j Tables,
    types: PerType<Option<Template>>,
    json: Vec<u8>,
    line: Line,
    masks: Arc<Masks>,
    /// As a cell.
    recording: Vec<u8>,
    /// Where the tag of the last run of rows is in the output, unless that is empty.
    run: usize,
}

struct Template {
    table: usize,
    columns: Columns,
    quick: Option<Vec<QuickField>>,
}

impl Template {
    fn new(event: &Event<'_>, tables: &Tables, job: &Job) -> Self {
        let ((new, columns), mut list) =
            (CsvFile::new(event.object().chunk().schema(), event.ty(), job), lock(&tables.list));
        let table = list.iter().position(|known| *known == new).unwrap_or_else(|| {
            list.push(new);
            list.len() - 1
        });
        let commas = Vec::from_iter((0..columns.list.len()).map(|index| if index == 0 { vec![] } else { vec![b','] }));
        Self { table, quick: QuickField::all(&columns, &commas, event.object()), columns }
    }
}

impl Render for Csv<'_> {
    fn start_chunk(&mut self, part: &Part<'_>) -> Result<()> {
        self.writer.start_chunk(part.chunk());
        (self.masks, self.recording) = (part.masks().clone(), Vec::new());
        push_csv_text(&mut self.recording, part.recording());
        self.types.update(part.chunk(), |_| None);
        let quick = self.types.entries_mut().iter_mut().flatten().filter_map(|template| template.quick.as_mut());
        quick.flatten().for_each(QuickField::forget);
        let (Some(fallback), schema) = (&self.tables.single, part.chunk().schema()) else { return Ok(()) };
        let mut chosen = schema.event_types().filter(|ty| part.accepts(ty));
        if let (Some(only), None) = (chosen.next(), chosen.next()) {
            fallback.get_or_init(|| CsvFile::new(schema, only, self.writer.job).0);
            return Ok(());
        }
        if schema.event_types().filter(|ty| part.accepts(ty) && part.count(ty) > 0).count() < 2 {
            return Ok(());
        }
        // Found out before the chunk's first row is written.
        let names: BTreeSet<_> = part.events().map(|event| event.name()).collect();
        if names.len() > 1 { Err(several_tables(names)) } else { Ok(()) }
    }

    fn event(&mut self, event: Event<'_>, out: &mut Vec<u8>) -> Result<()> {
        let Template { table, columns, quick } = self.types.entries_mut()[event.object().type_index()]
            .get_or_insert_with(|| Template::new(&event, self.tables, self.writer.job));
        let last_tag = out.get(self.run..).and_then(|run| run.first_chunk());
        if last_tag.is_none_or(|tag| untag(*tag)[0] != *table) {
            self.run = out.len();
            out.extend_from_slice(&[0; TAG_LEN]);
        }
        let (start, budget) = (out.len(), Budget::for_event(&event));
        let mut cell = |index: usize, value, out: &mut Vec<u8>| {
            push_cell(&mut self.writer, &mut self.json, columns.list[index].kind, value, &budget.trail(), out)
        };
        if let Some(fields) = quick {
            self.line.push_fields::<false>(fields, event.object(), out, cell)?;
            out.push(b',');
        } else {
            columns.visit(event, &self.masks, |index, value| cell(index, value, out).map(|()| out.push(b',')))?;
        }
        if columns.recording().is_some() {
            out.extend_from_slice(&self.recording);
            out.push(b',');
        }
        end_row(out, start);
        let tag = tag(*table, out.len() - self.run - TAG_LEN);
        out[self.run..][..TAG_LEN].copy_from_slice(&tag);
        Ok(())
    }
}

fn push_cell(
    writer: &mut JsonWriter<'_>,
    json: &mut Vec<u8>,
    kind: ColumnKind,
    value: Value<'_>,
    trail: &Trail<'_>,
    out: &mut Vec<u8>,
) -> Result<()> {
    let start = out.len();
    match (kind, value) {
        (_, Value::Null) => {}
        (ColumnKind::Json | ColumnKind::Stack, _) => {
            json.clear();
            writer.value(value, trail, json)?;
            push_csv_text(out, &String::from_utf8_lossy(json));
            return Ok(());
        }
        (_, Value::Text(text)) => push_csv_text(out, &text.to_str()),
        (_, Value::Char(unit)) => push_csv_text(out, &String::from_utf16_lossy(&[unit])),
        (_, Value::Object(object)) => writer.name(&object).into_iter().for_each(|name| push_csv_text(out, &name)),
        (_, Value::Timestamp(time)) => {
            writer.job.unix_nanos(time).into_iter().for_each(|nanos| writer.times.push_rfc3339(out, nanos))
        }
        _ => {
            writer.value(value, trail, out)?;
            if &out[start..] == b"null" {
                out.truncate(start);
            }
        }
    }
    Ok(trail.spend(out.len() - start)?)
}

/// Ends the row that began at `start`, whose cells were each written with a comma after them.
fn end_row(out: &mut Vec<u8>, start: usize) {
    out.truncate(start.max(out.len().saturating_sub(1)));
    out.push(b'\n');
}
