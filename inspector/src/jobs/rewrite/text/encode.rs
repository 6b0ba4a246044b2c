use std::io::{BufRead, BufReader, Read, Write};

use encoding_rs_io::DecodeReaderBytesBuilder;
use foldhash::HashSet;
use jfrkit_decoder::raw::{Assembler, Layouts};
use jfrkit_decoder::{Schema, limits};
use jfrkit_format_spec::wire::{self, CHECKPOINT_TYPE_ID, Header, MAGIC, Region, string_tag, varint};
use serde_json::Value;

use super::lines::{self, ChunkLine, Line, TypeLine, TypeNames};
use super::{DUMP_VERSION, LINE_BYTES, read_value};
use crate::error::{Error, Result};
use crate::jobs::rewrite::report::Rewritten;
use crate::jobs::rewrite::validate;
use crate::jvm::clock;
use crate::jvm::types::modern_name;

/// The number of the line at fault, and the cause.
type Fault = (u64, String);

/// Turns the text that [`dump`](super::dump) wrote, edited or not, into a recording. `name` is for error messages.
///
/// ```
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let (mut text, mut recording) = (Vec::new(), Vec::new());
/// jfrkit::rewrite::dump(&mut jfrkit::Input::open(path), &mut text)?;
/// let edited = String::from_utf8_lossy(&text).replace(r#""status":200"#, r#""status":204"#);
/// let report = jfrkit::rewrite::encode("shop.jsonl", edited.as_bytes(), &mut recording)?;
/// assert_eq!(report.chunks, 2);
/// # Ok::<(), jfrkit::Error>(())
/// ```
pub fn encode(name: &str, text: impl Read, mut out: impl Write) -> Result<Rewritten> {
    let mut text = BufReader::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(text));
    let (mut encoder, mut line) = (Encoder::default(), Vec::new());
    let at_line = |(number, cause): Fault| Error::new(format!("{name}: line {number}: {cause}"));
    for number in 1.. {
        line.clear();
        let read = text.by_ref().take(LINE_BYTES as u64 + 1).read_until(b'\n', &mut line);
        if read.map_err(|error| Error::new(format!("{name}: {error}")))? == 0 {
            break;
        }
        let Some(line) = parse(&line).map_err(|cause| at_line((number, cause)))? else { continue };
        if matches!(line, Line::Chunk(_)) {
            out.write_all(&encoder.end_chunk().map_err(at_line)?)?;
        }
        encoder.add(number, line).map_err(at_line)?;
    }
    out.write_all(&encoder.end_chunk().map_err(at_line)?)?;
    if encoder.report.chunks == 0 {
        return Err(Error::new(format!("{name}: the file is empty")));
    }
    Ok(encoder.report)
}

/// `None` for a blank line.
fn parse(line: &[u8]) -> Result<Option<Line>, String> {
    if line.starts_with(&MAGIC) {
        return Err("this is a recording already; `jfrkit dump` makes the text that is expected here".to_owned());
    }
    if line.len() > LINE_BYTES {
        return Err(format!("a line is limited to {} MiB", LINE_BYTES >> 20));
    }
    // Files that were joined can have a byte-order mark in the middle.
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii_end();
    if line.is_empty() {
        return Ok(None);
    }
    serde_json::from_slice(line).map(Some).map_err(|error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&message[..], |(cause, _)| cause);
        match error.classify() {
            serde_json::error::Category::Eof => "the JSON is not complete; each record must be on one line".to_owned(),
            serde_json::error::Category::Syntax => format!("column {}: {cause}", error.column()),
            _ => cause.to_owned(),
        }
    })
}

#[derive(Default)]
struct Encoder {
    open: Option<OpenChunk>,
    previous: Option<Header>,
    writer: u64,
    metadata: Vec<u8>,
    metadata_id: u64,
    report: Rewritten,
    noted: HashSet<String>,
}

struct OpenChunk {
    line: u64,
    region: Region,
    assembler: Assembler,
    type_lines: Vec<(u64, TypeLine)>,
    /// Settled by the first line that is not a type.
    types: Option<Types>,
    keys: HashSet<(usize, u64)>,
    has_symbol: bool,
}

struct Types {
    layouts: Layouts,
    names: TypeNames,
}

impl Encoder {
    fn note(&mut self, line: u64, note: String) {
        if self.noted.insert(note.clone()) {
            self.report.notes.push(format!("line {line}: {note}"));
        }
    }

    fn add(&mut self, number: u64, line: Line) -> Result<(), Fault> {
        let here = |cause: String| (number, cause);
        if let Line::Chunk(line) = line {
            return self.start_chunk(number, line).map_err(here);
        }
        let open = self.open.as_mut().ok_or_else(|| here("a dump starts with a \"chunk\" record".to_owned()))?;
        match line {
            Line::Type(line) if open.types.is_some() => {
                Err(here(format!("declare {} before the chunk's constants and events", line.name)))
            }
            Line::Type(line) => {
                open.type_lines.push((number, line));
                Ok(())
            }
            line => {
                self.report.events += u64::from(matches!(line, Line::Event { .. }));
                let types = open.settled_types(self.writer)?;
                let added = open.add_data(&types, line).map_err(here);
                open.types = Some(types);
                added
            }
        }
    }

    fn start_chunk(&mut self, number: u64, line: ChunkLine) -> Result<(), String> {
        if line.dump != DUMP_VERSION {
            return Err(format!("this dump has version {}, and needs a newer jfrkit", line.dump));
        }
        let long =
            |name: &str, value| read_value::long(value).map(|n| n as i64).map_err(|why| format!("{name}: {why}"));
        let clock = Header::new(
            long("startNanos", &line.start_nanos)?,
            long("durationNanos", &line.duration_nanos)?,
            long("startTicks", &line.start_ticks)?,
            long("ticksPerSecond", &line.ticks_per_second)?,
        );
        let header = Header { major: line.version[0], minor: line.version[1], ..clock };
        if header.ticks_per_second <= 0 || !matches!(header.major, 1 | 2) {
            return Err("a chunk needs a positive ticksPerSecond, and a version of 1.x or 2.x".to_owned());
        }
        if let Some(previous) = self.previous.replace(header).filter(|previous| !clock::follows(previous, &header)) {
            self.writer += 1;
            if clock::drift(&previous, &header) > 1_000_000_000 {
                self.note(
                    number,
                    "the clock changes, so JDK 25 shows wrong times; `jfrkit merge` mends this".to_owned(),
                );
            }
        }
        let region =
            Region { locale: line.locale, gmt_offset_millis: line.gmt_offset_millis, dst_millis: line.dst_millis };
        let (assembler, (type_lines, types, keys, has_symbol)) = (Assembler::new(header), Default::default());
        self.open = Some(OpenChunk { line: number, region, assembler, type_lines, types, keys, has_symbol });
        Ok(())
    }

    /// The bytes of the open chunk, if there is one.
    fn end_chunk(&mut self) -> Result<Vec<u8>, Fault> {
        let Some(mut open) = self.open.take() else { return Ok(Vec::new()) };
        let schema = open.settled_types(self.writer)?.layouts.schema;
        for (ty, &(number, _)) in schema.types().iter().zip(&open.type_lines) {
            validate::schema::faults(&schema, ty).into_iter().for_each(|fault| self.note(number, fault));
        }
        validate::schema::wrapper_fault(&schema).into_iter().for_each(|fault| self.note(open.line, fault));
        let mut metadata = Vec::new();
        wire::write_metadata(&mut metadata, schema.types(), &open.region);
        if metadata.len() > limits::METADATA_BYTES {
            return Err((open.line, format!("the chunk's types take more than {} MiB", limits::METADATA_BYTES >> 20)));
        }
        self.metadata_id += u64::from(metadata != self.metadata);
        self.metadata = metadata;
        self.report.chunks += 1;
        Ok(open.assembler.finish(self.metadata_id, &self.metadata))
    }
}

impl OpenChunk {
    fn settled_types(&mut self, writer: u64) -> Result<Types, Fault> {
        if let Some(types) = self.types.take() {
            return Ok(types);
        }
        let (types, names) = lines::declare(&self.type_lines, writer)?;
        let layouts = Schema::new(types)
            .and_then(|schema| Layouts::new(schema, Region::default()).map_err(|error| error.cause().to_owned()));
        Ok(Types { layouts: layouts.map_err(|cause| (self.line, format!("in this chunk, {cause}")))?, names })
    }

    fn add_data(&mut self, Types { layouts, names }: &Types, line: Line) -> Result<(), String> {
        let mut bytes = Vec::new();
        let push = |bytes: &mut Vec<u8>, index: usize, value: &Value| {
            read_value::push(bytes, layouts, layouts.types[index].entry, value).map_err(String::from)
        };
        match line {
            Line::Constant { r#type, key, value } => {
                let (index, key) = (names.find(&r#type)?, read_value::key(&key)?);
                let ty = &layouts.schema.types()[index];
                if !self.keys.insert((index, key)) {
                    return Err(format!("the {} with the key {key} is defined twice in this chunk", ty.name()));
                }
                push(&mut bytes, index, &value)?;
                // async-profiler's converter reads symbols only as UTF-8, and the JDK an empty one only after another.
                if modern_name(ty) == "jdk.types.Symbol" {
                    if self.has_symbol && bytes == [string_tag::EMPTY] {
                        bytes = vec![string_tag::UTF8, 0];
                    }
                    self.has_symbol |= bytes.first() == Some(&string_tag::UTF8);
                }
                self.assembler.add_constant(ty.id(), key, &bytes);
            }
            Line::Event { r#type, values } => {
                let ty = &layouts.schema.types()[names.find(&r#type)?];
                if !ty.is_event() {
                    return Err(format!("{} is not an event type: its superType is not jdk.jfr.Event", ty.name()));
                }
                varint::write(&mut bytes, ty.id());
                push(&mut bytes, ty.index(), &values)?;
                self.assembler.add_record(&bytes);
            }
            Line::Raw { type_id, bytes: payload } => {
                let id = read_value::key(&type_id)?;
                if id <= CHECKPOINT_TYPE_ID || layouts.event_type(id).is_some() {
                    return Err(format!("a raw record cannot have the type id {id}, which has a meaning"));
                }
                varint::write(&mut bytes, id);
                bytes.extend(payload);
                self.assembler.add_record(&bytes);
            }
            Line::Chunk(_) | Line::Type(_) => {}
        }
        Ok(())
    }
}
