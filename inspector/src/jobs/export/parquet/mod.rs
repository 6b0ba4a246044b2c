//! A Parquet data set: a folder for each event type, and one for stacks.
//!
//! Each thread encodes the rows of its chunk into row groups in memory, and the groups are then copied, in order,
//! into one file for each type and file of a recording.

mod group;
mod lake;
mod naming;
mod schema;
mod signs;
mod stacks;
mod strings;
mod upgrade;

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::Value;
use jfrkit_decoder::raw::{Budget, Trail};
use parquet::errors::ParquetError;
use parquet::file::writer::SerializedFileWriter;

use self::group::{Cell, EncodedGroup, Rows};
use self::lake::Lake;
use self::naming::{Fingerprint, Naming};
use self::schema::FileSchema;
use self::signs::Signs;
use self::stacks::{ChunkStacks, StackStore};
use self::strings::Strings;
use super::columns::ColumnKind;
use super::json::JsonWriter;
use super::{Job, span_nanos};
use crate::error::{Error, Result};
use crate::files::{ClosedFile, PendingFile};
use crate::select::coverage::Survey;
use crate::select::{Input, Part};

/// What one thread holds of rows that are not yet encoded.
const BUFFERED_BYTES: usize = 24 << 20;
const CACHE_BYTES: usize = 4 << 20;

fn failed(error: ParquetError) -> Error {
    Error::of_kind(crate::error::ErrorKind::Io, format!("cannot write Parquet: {error}"))
}

struct EncodedChunk {
    recording: usize,
    fingerprint: Fingerprint,
    groups: Vec<EncodedGroup>,
    stacks: ChunkStacks,
}

/// A file that waits to be published.
struct Finished {
    table: Arc<FileSchema>,
    file: ClosedFile,
}

pub(super) fn write(input: &mut Input, job: &Job, folder: &Path, on_wait: fn(&Path)) -> Result<()> {
    let (mut lake, mut stacks) = (Lake::new(folder, on_wait), StackStore::default());
    let mut files = EventFiles { is_excerpt: input.chosen().chooses_times(), ..EventFiles::default() };
    let merge = |chunk: EncodedChunk| {
        files.start_chunk(chunk.recording, chunk.fingerprint)?;
        chunk.groups.into_iter().try_for_each(|group| files.append(group, &mut lake))?;
        stacks.add(chunk.stacks, &mut lake)
    };
    input.analyse_beside(Survey, |part| encode(part, job), merge)?.warn_of_listing(input);
    files.close()?;
    if files.finished.is_empty() {
        input.warn("there were no events to write");
    }
    // Stacks first, so that a reader never sees an id without its stack.
    stacks.flush(&mut lake)?;
    if !files.finished.is_empty() {
        upgrade::older_files(&mut lake, input)?;
    }
    files.publish(&mut lake, input)
}

/// The files of events. Each file of a recording gets its own, since a repository gains and loses files as it is used.
#[derive(Default)]
struct EventFiles {
    /// With a time range, the rows of an earlier conversion may be those of another range, and must stay. So the files
    /// are named by the whole recording as it is now, and replace only those of that name.
    is_excerpt: bool,
    /// The recording that is being read, and its name as a whole, under which version 0.1 wrote it.
    recording: Option<(usize, Naming)>,
    /// Its file that is being read.
    source: Option<(Option<String>, Naming)>,
    open: Vec<(Arc<FileSchema>, SerializedFileWriter<PendingFile>)>,
    finished: Vec<Finished>,
    /// Files with these stems hold rows that the new ones hold too.
    replaced: HashSet<String>,
    /// The stems of the new files.
    written: HashSet<String>,
}

impl EventFiles {
    fn start_chunk(&mut self, recording: usize, mut chunk: Fingerprint) -> Result<()> {
        chunk.is_open &= !self.is_excerpt;
        let is_same_recording = self.recording.as_ref().is_some_and(|(number, _)| *number == recording);
        let is_next_file = !self.is_excerpt && self.source.as_ref().is_some_and(|(file, _)| *file != chunk.file);
        if !is_same_recording || is_next_file {
            self.close()?;
        }
        self.recording.take_if(|_| !is_same_recording);
        let (_, whole) = self.recording.get_or_insert_with(|| (recording, Naming::new(&chunk)));
        let (_, of_file) = self.source.get_or_insert_with(|| (chunk.file.clone(), Naming::new(&chunk)));
        self.replaced
            .extend([whole.add(&chunk), of_file.add(&chunk)].concat().into_iter().filter(|_| !self.is_excerpt));
        Ok(())
    }

    fn append(&mut self, group: EncodedGroup, lake: &mut Lake<'_>) -> Result<()> {
        let index = self.open.iter().position(|(table, _)| *table == group.table).unwrap_or(self.open.len());
        if index == self.open.len() {
            let file = lake.pending(&lake.folder_of(&group.table.name).join("events.parquet"))?;
            self.open.push((group.table.clone(), group.table.writer(file).map_err(failed)?));
        }
        group.copy_to(&mut self.open[index].1).map_err(failed)
    }

    fn close(&mut self) -> Result<()> {
        let Some((_, naming)) = self.source.take() else { return Ok(()) };
        let mut uses_of_name: HashMap<String, usize> = HashMap::default();
        for (table, writer) in self.open.drain(..) {
            let uses = uses_of_name.entry(table.name.to_lowercase()).and_modify(|uses| *uses += 1).or_insert(1);
            let file = writer.into_inner().map_err(failed)?.close().renamed(&naming::file_name(&naming.stem, *uses));
            self.finished.push(Finished { table, file });
        }
        self.written.insert(naming.stem);
        Ok(())
    }

    fn publish(self, lake: &mut Lake<'_>, input: &Input) -> Result<()> {
        let has_integers = self.finished.iter().any(|file| file.table.columns.list.iter().any(signs::is_integer));
        let _turn = has_integers.then(|| lake.take_turn()).transpose()?;
        let folders = HashSet::from_iter(self.finished.iter().map(|file| lake.folder_of(&file.table.name)));
        let mut signs = Signs::default();
        let conform = |finished| signs.conform(finished, lake, input);
        let files = self.finished.into_iter().map(conform).collect::<Result<Vec<_>>>()?;
        files.into_iter().try_for_each(ClosedFile::publish)?;

        let is_outdated = |stem: &str| self.replaced.contains(stem) && !self.written.contains(stem);
        let present = folders.iter().flat_map(|folder| lake::entries(folder));
        for old in present.filter(|file| naming::stem_of(file).is_some_and(is_outdated)) {
            match std::fs::remove_file(&old) {
                Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(Error::io(&old, error)),
                _ => {}
            }
        }
        Ok(())
    }
}

fn encode(part: &Part<'_>, job: &Job) -> Result<EncodedChunk> {
    let (chunk, masks) = (part.chunk(), &**part.masks());
    let mut cells = Cells {
        json: JsonWriter::new(job, CACHE_BYTES),
        strings: Strings::default(),
        stacks: stacks::Reader::new(job.stack_depth),
    };
    cells.json.start_chunk(chunk);
    let mut rows: Vec<Option<Rows>> = chunk.schema().types().iter().map(|_| None).collect();
    let (mut groups, mut buffered) = (Vec::new(), 0);
    let mut flush = |rows: &mut [Option<Rows>], mut strings: Strings| {
        let recording = strings.number(part.recording().as_bytes());
        rows.iter_mut()
            .filter_map(Option::take)
            .try_for_each(|rows| rows.encode(&strings, recording).map(|group| groups.push(group)))
            .map_err(failed)
    };
    for event in part.events() {
        let table = rows[event.object().type_index()]
            .get_or_insert_with(|| Rows::new(FileSchema::new(chunk.schema(), event.ty())));
        let budget = Budget::for_event(&event);
        let added = table.add(
            event,
            masks,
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
    Ok(EncodedChunk {
        recording: part.file(),
        fingerprint: Fingerprint::of(part.original()),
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
