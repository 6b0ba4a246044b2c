//! The physical structure of a recording: where each chunk's header, metadata and constant pools lie.

use std::io::Write;

use jfrkit_decoder::raw::{Checkpoint, PoolPart};
use jfrkit_decoder::{Chunk, ErrorKind};
use jfrkit_format_spec::wire::{CHECKPOINT_TYPE_ID, HEADER_SIZE, METADATA_TYPE_ID};
use serde::Serialize;

use crate::error::Result;
use crate::output::{Format, Output, Writes};
use crate::select::{Gather, Input, Part};
use crate::text::spell::{self, terminal_safe_line};

/// Where each chunk's header, metadata and constant pools lie. Offsets count from the start of the unpacked file.
///
/// ```
/// # use jfrkit::{Format, Output};
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let mut text = Vec::new();
/// jfrkit::Structure::read(&mut jfrkit::Input::open(path))?.write(Format::Text, &mut text)?;
/// assert!(text.starts_with(b"Chunk 1"));
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Debug)]
pub struct Structure(Vec<ChunkMap>);

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct ChunkMap {
    offset: u64,
    bytes: usize,
    version: String,
    finished: bool,
    start: String,
    duration_nanos: i64,
    start_ticks: i64,
    ticks_per_second: i64,
    events: u64,
    event_bytes: usize,
    records: Vec<Region>,
}

#[derive(Debug, Serialize)]
struct Region {
    /// `metadata`, `superseded metadata` or `checkpoint`; for a pool, the name of its type.
    name: String,
    offset: u64,
    bytes: usize,
    /// Types, pools or constants.
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pools: Vec<Region>,
}

impl Region {
    fn new(chunk: &Chunk, name: &str, start: usize, bytes: usize, count: Option<usize>) -> Self {
        Self { name: name.to_owned(), offset: chunk.offset() + start as u64, bytes, count, pools: Vec::new() }
    }

    fn write(&self, out: &mut impl Write, prefix: &str, noun: &str) -> Result<()> {
        let count = self.count.map(|count| format!(", {}", spell::counted(count, noun)));
        let name = terminal_safe_line(&self.name);
        Ok(writeln!(out, "{:12} {:11}  {prefix}{name}{}", self.offset, self.bytes, count.unwrap_or_default())?)
    }
}

impl Structure {
    /// Walks the records of `input`.
    pub fn read(input: &mut Input) -> Result<Self> {
        input.analyse(MapChunks).map(Self)
    }

    fn write_text(&self, mut out: impl Write) -> Result<()> {
        for (index, chunk) in self.0.iter().enumerate() {
            let (gap, state) = (if index > 0 { "\n" } else { "" }, if chunk.finished { "finished" } else { "open" });
            writeln!(out, "{gap}Chunk {}: format {}, {state}, {} bytes", index + 1, chunk.version, chunk.bytes)?;
            writeln!(out, "  Start: {}, for {}", chunk.start, spell::duration(chunk.duration_nanos.into()))?;
            writeln!(out, "  Clock: {} ticks a second, from tick {}", chunk.ticks_per_second, chunk.start_ticks)?;
            writeln!(out, "  Events: {} in {} bytes, between these records", chunk.events, chunk.event_bytes)?;
            writeln!(out, "      Offset       Bytes  Record\n{:12} {HEADER_SIZE:11}  header", chunk.offset)?;
            for record in &chunk.records {
                record.write(&mut out, "", if record.name == "metadata" { "type" } else { "pool" })?;
                record.pools.iter().try_for_each(|pool| pool.write(&mut out, "  ", "constant"))?;
            }
        }
        Ok(())
    }

    fn write_json(&self, out: impl Write) -> Result<()> {
        spell::write_json_report(out, &serde_json::json!({ "chunks": self.0 }))
    }
}

struct MapChunks;

impl Gather for MapChunks {
    type Found = Vec<ChunkMap>;

    fn read(&self, part: &Part<'_>) -> Vec<ChunkMap> {
        vec![map_of(part)]
    }

    fn merge(&self, total: &mut Vec<ChunkMap>, later: Vec<ChunkMap>) {
        total.extend(later);
    }
}

fn map_of(part: &Part<'_>) -> ChunkMap {
    let (chunk, header) = (part.chunk(), part.chunk().header());
    let mut map = ChunkMap {
        offset: chunk.offset(),
        bytes: chunk.bytes().len(),
        version: format!("{}.{}", chunk.version().0, chunk.version().1),
        finished: header.state == 0,
        start: spell::rfc3339(header.start_nanos.into()),
        duration_nanos: header.duration_nanos,
        start_ticks: header.start_ticks,
        ticks_per_second: header.ticks_per_second,
        events: 0,
        event_bytes: 0,
        records: Vec::new(),
    };
    let mut records = chunk.records();
    for record in &mut records {
        let region = |name, count| Region::new(chunk, name, record.start, record.size(), count);
        match record.type_id {
            METADATA_TYPE_ID if record.start as u64 == header.metadata_offset => {
                map.records.push(region("metadata", Some(chunk.schema().types().len())));
            }
            METADATA_TYPE_ID => map.records.push(region("superseded metadata", None)),
            CHECKPOINT_TYPE_ID => {
                let pools = pools_of(part, Checkpoint::new(chunk.bytes(), record));
                let checkpoint = region("checkpoint", Some(pools.len()));
                map.records.push(Region { pools, ..checkpoint });
            }
            _ => (map.events, map.event_bytes) = (map.events + 1, map.event_bytes + record.size()),
        }
    }
    chunk.framing_error(&records).into_iter().for_each(|error| part.lose(error));
    map
}

fn pools_of(part: &Part<'_>, checkpoint: Checkpoint<'_>) -> Vec<Region> {
    let (chunk, mut starts) = (part.chunk(), Vec::new());
    let walked = checkpoint.walk(chunk.layouts(), |found| {
        if let PoolPart::Pool { type_index, start, count } = found {
            starts.push((chunk.schema().types()[type_index as usize].name(), start, count));
        }
    });
    let end = walked.unwrap_or_else(|cause| {
        part.lose(chunk.error(ErrorKind::Corrupt, checkpoint.record.start, cause));
        checkpoint.record.end
    });
    let ends = starts.iter().skip(1).map(|&(_, start, _)| start).chain([end]);
    starts
        .iter()
        .zip(ends)
        .map(|(&(name, start, count), end)| Region::new(chunk, name, start, end - start, Some(count)))
        .collect()
}

impl Writes for Structure {
    const FORMATS: &[Format] = &[Format::Text, Format::Json];
}

impl Output for Structure {
    fn write(&self, format: Format, out: impl Write) -> Result<()> {
        match format {
            Format::Text => self.write_text(out),
            Format::Json => self.write_json(out),
            _ => Err(format.refusal::<Self>()),
        }
    }
}
