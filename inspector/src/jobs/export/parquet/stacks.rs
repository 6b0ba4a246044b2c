//! The stacks of a data set, each stored once, under an id that depends only on its content.

use std::fs::{self, File};
use std::hash::Hasher;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::Object;
use jfrkit_decoder::raw::Trail;
use parquet::column::reader::ColumnReader;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use twox_hash::XxHash3_64;

use super::lake::Lake;
use super::{failed, schema};
use crate::error::{Error, Result};
use crate::files::PendingFile;
use crate::jvm::frames::FrameReader;
use crate::jvm::names;

const SCHEMA: &str = "message stack {
    required int64 id;
    required group frames (LIST) { repeated group list { required binary element (STRING); } }
    required group lines (LIST) { repeated group list { optional int32 element; } }
    required boolean truncated;
}";
/// Stacks wait in memory until they have this many frames.
const FRAMES_PER_FILE: usize = 4 << 20;

struct Stack {
    id: i64,
    frames: Range<usize>,
    truncated: bool,
}

/// The stacks that the events of one chunk refer to.
#[derive(Default)]
pub(super) struct ChunkStacks {
    /// Each method's name, and the hash of it.
    methods: Vec<(ByteArray, u64)>,
    /// An index into `methods`, and the line or 0.
    frames: Vec<(u32, i32)>,
    stacks: Vec<Stack>,
}

pub(super) struct Reader {
    depth: usize,
    reader: FrameReader,
    /// By the offset of the value in the chunk.
    ids: HashMap<usize, i64>,
    methods: HashMap<Option<usize>, u32>,
    hashed: Vec<u8>,
    found: ChunkStacks,
}

impl Reader {
    pub(super) fn new(depth: usize) -> Self {
        let (ids, methods, hashed, found) = Default::default();
        Self { depth, reader: FrameReader::new(), ids, methods, hashed, found }
    }

    /// The id is stored in users' data sets, so the way it is made must never change.
    pub(super) fn id(&mut self, stack: Object<'_>, trail: &Trail<'_>) -> Result<i64> {
        if let Some(&id) = self.ids.get(&stack.cursor().position()) {
            return Ok(id);
        }
        let (found, mut frames) = (&mut self.found, self.reader.frames(stack));
        let start = found.frames.len();
        self.hashed.clear();
        for (method, line) in frames.by_ref().take(self.depth) {
            let index = *self.methods.entry(method.map(|method| method.cursor().position())).or_insert_with(|| {
                let name = names::method_name(method.as_ref()).into_bytes();
                let hash = XxHash3_64::oneshot(&name);
                found.methods.push((name.into(), hash));
                found.methods.len() as u32 - 1
            });
            let (name, hash) = &found.methods[index as usize];
            trail.spend(name.len())?;
            self.hashed.extend(hash.to_le_bytes());
            self.hashed.extend(line.unwrap_or(0).to_le_bytes());
            found.frames.push((index, line.unwrap_or(0)));
        }
        let truncated = frames.next().is_some() || stack.get("truncated").and_then(|cut| cut.as_bool()) == Some(true);
        self.hashed.push(truncated.into());
        let id = XxHash3_64::oneshot(&self.hashed) as i64;
        found.stacks.push(Stack { id, frames: start..found.frames.len(), truncated });
        self.ids.insert(stack.cursor().position(), id);
        Ok(id)
    }

    pub(super) fn finish(self) -> ChunkStacks {
        self.found
    }
}

/// The folder of stacks, which other processes may be adding to.
#[derive(Default)]
pub(super) struct StackStore {
    waiting: Vec<ChunkStacks>,
}

impl StackStore {
    pub(super) fn add(&mut self, chunk: ChunkStacks, lake: &mut Lake<'_>) -> Result<()> {
        self.waiting.extend((!chunk.stacks.is_empty()).then_some(chunk));
        let frames: usize = self.waiting.iter().map(|chunk| chunk.frames.len() + 16 * chunk.methods.len()).sum();
        if frames >= FRAMES_PER_FILE { self.flush(lake) } else { Ok(()) }
    }

    /// Writes the waiting stacks that the folder does not have yet.
    pub(super) fn flush(&mut self, lake: &mut Lake<'_>) -> Result<()> {
        let mut chunks = std::mem::take(&mut self.waiting);
        if chunks.is_empty() {
            return Ok(());
        }
        let (folder, _turn) = (lake.stacks_folder(), lake.take_turn()?);
        let mut new: HashSet<i64> = chunks.iter().flat_map(|chunk| &chunk.stacks).map(|stack| stack.id).collect();
        for entry in fs::read_dir(&folder).map_err(|error| Error::io(&folder, error))? {
            let path = entry.map_err(|error| Error::io(&folder, error))?.path();
            if path.extension().is_some_and(|extension| extension == "parquet") {
                stored_ids(&path, |id| _ = new.remove(&id)).map_err(|error| Error::in_file(&path, error))?;
            }
        }
        chunks.iter_mut().for_each(|chunk| chunk.stacks.retain(|stack| new.remove(&stack.id)));
        chunks.retain(|chunk| !chunk.stacks.is_empty());
        if chunks.is_empty() {
            return Ok(());
        }
        let mut name = XxHash3_64::new();
        chunks.iter().flat_map(|chunk| &chunk.stacks).for_each(|stack| name.write(&stack.id.to_le_bytes()));
        let file = lake.pending(&folder.join(format!("{:016x}.parquet", name.finish())))?;
        write(file, &chunks).map_err(failed)?.publish()
    }
}

fn stored_ids(path: &Path, mut visit: impl FnMut(i64)) -> Result<(), ParquetError> {
    let file = SerializedFileReader::new(File::open(path)?)?;
    for index in 0..file.num_row_groups() {
        let group = file.get_row_group(index)?;
        let first_column = (group.num_columns() > 0).then(|| group.get_column_reader(0)).transpose()?;
        let Some(ColumnReader::Int64ColumnReader(mut column)) = first_column else {
            return Err(ParquetError::General("this is not a file of stacks".to_owned()));
        };
        let (mut ids, mut present) = (Vec::new(), Vec::new());
        while column.read_records(1 << 16, Some(&mut present), None, &mut ids)?.0 > 0 {
            ids.drain(..).for_each(&mut visit);
            present.clear();
        }
    }
    Ok(())
}

fn write(file: PendingFile, chunks: &[ChunkStacks]) -> Result<PendingFile, ParquetError> {
    let mut file =
        SerializedFileWriter::new(file, Arc::new(parse_message_type(SCHEMA)?), Arc::new(schema::properties().build()))?;
    let stacks = || chunks.iter().flat_map(|chunk| chunk.stacks.iter().map(move |stack| (chunk, stack)));
    let frames = || {
        stacks().map(|(chunk, stack)| {
            chunk.frames[stack.frames.clone()]
                .iter()
                .map(move |&(method, line)| (&chunk.methods[method as usize].0, line))
        })
    };

    let mut group = file.next_row_group()?;
    write_column::<Int64Type>(&mut group, stacks().map(|(_, stack)| stack.id))?;
    write_lists::<ByteArrayType, _>(&mut group, 1, frames().map(|frames| frames.map(|(name, _)| Some(name.clone()))))?;
    write_lists::<Int32Type, _>(
        &mut group,
        2,
        frames().map(|frames| frames.map(|(_, line)| (line != 0).then_some(line))),
    )?;
    write_column::<BoolType>(&mut group, stacks().map(|(_, stack)| stack.truncated))?;
    group.close()?;
    file.into_inner()
}

type Group<'a> = SerializedRowGroupWriter<'a, PendingFile>;

fn write_column<T: DataType>(group: &mut Group<'_>, values: impl Iterator<Item = T::T>) -> Result<(), ParquetError> {
    let Some(mut column) = group.next_column()? else { return Ok(()) };
    column.typed::<T>().write_batch(&values.collect::<Vec<_>>(), None, None)?;
    column.close()
}

/// Parquet stores a list as levels: of definition, 0 for an empty list, 1 for a null element and `present` for any
/// other; and of repetition, 0 where a row starts.
fn write_lists<T: DataType, List: Iterator<Item = Option<T::T>>>(
    group: &mut Group<'_>,
    present: i16,
    lists: impl Iterator<Item = List>,
) -> Result<(), ParquetError> {
    let Some(mut column) = group.next_column()? else { return Ok(()) };
    let (mut values, mut definitions, mut repetitions, mut lists) =
        (Vec::new(), Vec::new(), Vec::new(), lists.peekable());
    while let Some(list) = lists.next() {
        let start = definitions.len();
        for element in list {
            definitions.push(if element.is_some() { present } else { 1 });
            values.extend(element);
        }
        definitions.resize(definitions.len().max(start + 1), 0);
        repetitions.push(0);
        repetitions.resize(definitions.len(), 1);
        if definitions.len() >= 1 << 14 || lists.peek().is_none() {
            column.typed::<T>().write_batch(&values, Some(&definitions), Some(&repetitions))?;
            values.clear();
            definitions.clear();
            repetitions.clear();
        }
    }
    column.close()
}
