//! A Parquet data set: a folder for each event type, and one for stacks.
//!
//! Each thread encodes the rows of its chunk into row groups in memory, and the groups are then copied, in order,
//! into one file for each recording and type.

mod group;
mod schema;
mod stacks;
mod strings;

use std::hash::Hasher;
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use jfrkit_decoder::Value;
use jfrkit_decoder::raw::{Budget, Trail};
use parquet::errors::ParquetError;
use parquet::file::writer::SerializedFileWriter;
use twox_hash::XxHash3_64;

use self::group::{Cell, EncodedGroup, Rows};
use self::schema::Table;
use self::stacks::{ChunkStacks, StackStore};
use self::strings::Strings;
use super::columns::ColumnKind;
use super::json::JsonWriter;
use super::{Job, file_name, span_nanos};
use crate::error::{Error, Result};
use crate::files::{ClosedFile, PendingFile};
use crate::input::{Input, Part};
use crate::jvm::coverage::Survey;

/// What one thread holds of rows that are not yet encoded.
const BUFFERED_BYTES: usize = 24 << 20;
const CACHE_BYTES: usize = 4 << 20;

fn failed(error: ParquetError) -> Error {
    Error::of_kind(crate::ErrorKind::Io, format!("cannot write Parquet: {error}"))
}

struct EncodedChunk {
    recording: usize,
    source: String,
    hash: u64,
    groups: Vec<EncodedGroup>,
    stacks: ChunkStacks,
}

pub(super) fn write(input: &mut Input, job: &Job, folder: &Path) -> Result<()> {
    let (mut stacks, mut closed) = (StackStore::new(folder.join("stacks")), Vec::new());
    let mut current: Option<RecordingFiles> = None;
    let merge = |chunk: EncodedChunk| {
        if let Some(finished) = current.take_if(|files| files.recording != chunk.recording) {
            closed.extend(finished.close()?);
        }
        let files = current.get_or_insert_with(|| RecordingFiles::new(&chunk));
        files.hash.write(&chunk.hash.to_le_bytes());
        chunk.groups.into_iter().try_for_each(|group| files.append(folder, group))?;
        stacks.add(chunk.stacks)
    };
    input.analyse_beside(Survey, |part| encode(part, job), merge)?.warn_of_listing(input);
    closed.extend(current.map(RecordingFiles::close).transpose()?.into_iter().flatten());
    if closed.is_empty() {
        input.warn("there were no events to write");
    }
    // Stacks first, so that a reader never sees an id without its stack.
    stacks.flush()?;
    closed.into_iter().try_for_each(ClosedFile::publish)
}

/// The open files of one recording.
struct RecordingFiles {
    recording: usize,
    source: String,
    hash: XxHash3_64,
    files: Vec<(Arc<Table>, SerializedFileWriter<PendingFile>)>,
}

impl RecordingFiles {
    fn new(first: &EncodedChunk) -> Self {
        Self { recording: first.recording, source: first.source.clone(), hash: XxHash3_64::new(), files: Vec::new() }
    }

    fn append(&mut self, folder: &Path, group: EncodedGroup) -> Result<()> {
        let index = self.files.iter().position(|(table, _)| *table == group.table).unwrap_or(self.files.len());
        if index == self.files.len() {
            let folder = folder.join(file_name::escape(&group.table.name));
            file_name::create_folder(&folder)?;
            let file = PendingFile::new(&folder.join("events.parquet"))?;
            self.files.push((group.table.clone(), group.table.writer(file).map_err(failed)?));
        }
        group.copy_to(&mut self.files[index].1).map_err(failed)
    }

    /// The files are named by the recording's content, so converting it again replaces its rows.
    fn close(self) -> Result<Vec<ClosedFile>> {
        let stem = format!("{}-{:016x}", file_name::escape(&self.source), self.hash.finish());
        let mut uses_of_name: HashMap<String, usize> = HashMap::default();
        let close = |(table, writer): (Arc<Table>, SerializedFileWriter<PendingFile>)| {
            let uses = uses_of_name.entry(table.name.to_lowercase()).and_modify(|uses| *uses += 1).or_insert(1);
            let name = if *uses == 1 { format!("{stem}.parquet") } else { format!("{stem}~{uses}.parquet") };
            Ok(writer.into_inner().map_err(failed)?.close().renamed(&name))
        };
        self.files.into_iter().map(close).collect()
    }
}

fn encode(part: &Part<'_>, job: &Job) -> Result<EncodedChunk> {
    let chunk = part.chunk();
    let mut cells = Cells {
        json: JsonWriter::new(job, CACHE_BYTES),
        strings: Strings::default(),
        stacks: stacks::Reader::new(job.stack_depth),
    };
    cells.json.start_chunk(chunk);
    let mut rows: Vec<Option<Rows>> = chunk.schema().types().iter().map(|_| None).collect();
    let (mut groups, mut buffered) = (Vec::new(), 0);
    let mut flush = |rows: &mut [Option<Rows>], strings: Strings| {
        rows.iter_mut()
            .filter_map(Option::take)
            .try_for_each(|rows| rows.encode(&strings).map(|group| groups.push(group)))
            .map_err(failed)
    };
    for event in part.events() {
        let table =
            rows[event.object().type_index()].get_or_insert_with(|| Rows::new(Table::new(chunk.schema(), event.ty())));
        let budget = Budget::for_event(&event);
        let added = table.add(
            event.object(),
            #[inline(always)]
            |kind, value| cells.cell(kind, value, &budget.trail()),
        );
        buffered += added.map_err(|error| error.at(&event))?;
        if buffered + cells.strings.bytes > BUFFERED_BYTES {
            flush(&mut rows, std::mem::take(&mut cells.strings))?;
            buffered = 0;
        }
    }
    flush(&mut rows, cells.strings)?;
    let source = chunk.file_name().and_then(|name| Path::new(name).file_name()?.to_str()).unwrap_or("recording");
    Ok(EncodedChunk {
        recording: part.file(),
        source: source.split_once(".jfr").map_or(source, |(stem, _)| stem).to_owned(),
        hash: XxHash3_64::oneshot(chunk.bytes()),
        groups,
        stacks: cells.stacks.finish(),
    })
}

/// A division of 128 bits is a call, and is needed only for times centuries away.
#[inline]
fn micros(nanos: i128) -> i64 {
    i64::try_from(nanos).map_or_else(|_| nanos.div_euclid(1000) as i64, |nanos| nanos.div_euclid(1000))
}

/// Turns the values of one chunk into cells.
struct Cells<'j> {
    json: JsonWriter<'j>,
    strings: Strings,
    stacks: stacks::Reader,
}

impl Cells<'_> {
    #[inline(always)]
    fn cell(&mut self, kind: ColumnKind, value: Value<'_>, trail: &Trail<'_>) -> Result<Cell> {
        let cell = match (kind, value) {
            (_, Value::Null) => None,
            (ColumnKind::Json, _) => {
                let mut json = Vec::new();
                self.json.value(value, trail, &mut json)?;
                Some(Cell::Text(self.strings.number(&json)))
            }
            (ColumnKind::Stack, Value::Object(stack)) => Some(Cell::Integer(self.stacks.id(stack, trail)?)),
            (_, Value::Object(object)) => self.strings.name(&object, || self.json.name(&object)).map(Cell::Text),
            (_, Value::Text(text)) if text.stored().is_ascii() => Some(Cell::Text(self.strings.number(text.stored()))),
            (_, Value::Text(text)) => Some(Cell::Text(self.strings.number(text.to_str().as_bytes()))),
            (_, Value::Char(unit)) => {
                Some(Cell::Text(self.strings.number(String::from_utf16_lossy(&[unit]).as_bytes())))
            }
            (_, Value::Bool(flag)) => Some(Cell::Boolean(flag)),
            (_, Value::Int(number)) => Some(Cell::Integer(number)),
            (_, Value::Unsigned(number)) => Some(Cell::Integer(number as i64)),
            (_, Value::Float(number)) => Some(Cell::Float(number)),
            (_, Value::Double(number)) => Some(Cell::Double(number)),
            (_, Value::Timespan(span)) => span_nanos(span).map(Cell::Integer),
            (_, Value::Timestamp(time)) => self.json.job.unix_nanos(time).map(|nanos| Cell::Integer(micros(nanos))),
            _ => None,
        };
        Ok(cell.unwrap_or(Cell::Null))
    }
}
