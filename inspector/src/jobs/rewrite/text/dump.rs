use std::io::{self, Write};

use jfrkit_decoder::raw::Cursor;
use jfrkit_decoder::{Chunk, ErrorKind, limits};
use jfrkit_format_spec::wire::CHECKPOINT_TYPE_ID;

use super::lines::{self, ChunkLine, Line, TypeLine};
use super::write_value::{TooLong, ValueWriter, integer, push_exact};
use super::{DUMP_VERSION, LINE_BYTES};
use crate::error::Result;
use crate::select::{Input, Part};
use crate::text::spell::{push_json_string, terminal_safe_line};

const BATCH_BYTES: usize = 256 << 10;

/// Writes each chunk's header, types, constants and events as JSON Lines, which [`encode`](super::encode) turns back.
///
/// ```
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let mut text = Vec::new();
/// jfrkit::rewrite::dump(&mut jfrkit::Input::open(path), &mut text)?;
/// assert!(text.starts_with(br#"{"record":"chunk","#));
/// # Ok::<(), jfrkit::Error>(())
/// ```
///
/// # The form
///
/// Each line is an object whose `"record"` says what it is.
///
/// | `record` | Members; those in parentheses are optional |
/// |---|---|
/// | `chunk` | `dump` (1, the version of this form), `version` (such as `[2,1]`), `startNanos`, `durationNanos`, `startTicks`, `ticksPerSecond`, (`locale`, `gmtOffsetMillis`, `dstMillis`) |
/// | `type` | `name`, (`id`, `superType`, `simple`, `fields`, `annotations`, `settings`) |
/// | `constant` | `type`, `key`, `value` |
/// | `event` | `type`, `values` |
/// | `raw` | `typeId`, `bytes`: an event whose type is not declared |
///
/// | Part of a type | Members |
/// |---|---|
/// | Field | `name`, `type`, (`pooled`, `array`, `annotations`) |
/// | Annotation | `type`, (`values`): text by member, with `value-0`, `value-1` for an array |
/// | Setting | `name`, `type`, `default`, (`annotations`) |
///
/// Types are referred to by name. If two have the same name, the later one is `name#id`. Values are written like this:
///
/// | Field | JSON |
/// |---|---|
/// | Integer, character, time | The stored number. Times are in their field's unit, which is mostly ticks. Past 2^53 it is a string, since many tools would round it. |
/// | `float`, `double` | A number, or `"NaN"`, `"Infinity"`, `"-Infinity"`; `null` for a Rust program's `None` |
/// | Pooled | The constant's key. A key that is not defined, usually 0, reads as null. |
/// | String | A string or `null`; `{"pooled": KEY}`; or, if it is not plain Unicode, `{"utf8": [...]}`, `{"utf16": [...]}` or `{"latin1": [...]}` with its units |
/// | Struct | An object; an array in field order if two fields have one name |
/// | Array | An array |
pub fn dump(input: &mut Input, mut out: impl Write) -> Result<()> {
    input.parts().try_for_each(|part| dump_chunk(&part?, &mut out))
}

fn write_line(out: &mut impl Write, line: &Line) -> Result<()> {
    // serde_json leaves DEL and the C1 controls raw. They occur only in strings, where `\u007f` means the same.
    Ok(writeln!(out, "{}", terminal_safe_line(&serde_json::to_string(line).map_err(io::Error::from)?))?)
}

fn chunk_line(chunk: &Chunk) -> ChunkLine {
    let (header, region) = (chunk.header(), &chunk.layouts().region);
    ChunkLine {
        dump: DUMP_VERSION,
        version: [header.major, header.minor],
        start_nanos: integer(header.start_nanos),
        duration_nanos: integer(header.duration_nanos),
        start_ticks: integer(header.start_ticks),
        ticks_per_second: integer(header.ticks_per_second),
        locale: region.locale.clone(),
        gmt_offset_millis: region.gmt_offset_millis,
        dst_millis: region.dst_millis,
    }
}

fn dump_chunk(part: &Part<'_>, out: &mut impl Write) -> Result<()> {
    let (chunk, schema) = (part.chunk(), part.chunk().schema());
    write_line(out, &Line::Chunk(chunk_line(chunk)))?;
    // Of types that share an id, only the last is ever used.
    for ty in schema.types().iter().filter(|ty| schema.type_with_id(ty.id()).is_some_and(|at| at.index() == ty.index()))
    {
        write_line(out, &Line::Type(TypeLine::of(schema, ty)))?;
    }
    let quoted = |ty| {
        let mut name = Vec::new();
        push_json_string(&mut name, &lines::reference(schema, ty));
        name
    };
    let names: Vec<_> = schema.types().iter().map(quoted).collect();
    let (writer, mut batch) = (ValueWriter::new(chunk.layouts()), Vec::new());
    let mut write = |type_index: usize, key: Option<u64>, offset: usize, size: usize| -> Result<()> {
        let limit = batch.len() + LINE_BYTES.min(limits::EXPANDED_BYTES.saturating_add(size.saturating_mul(64))) - 2;
        batch.extend(if key.is_some() {
            &br#"{"record":"constant","type":"#[..]
        } else {
            br#"{"record":"event","type":"#
        });
        batch.extend(&names[type_index]);
        if let Some(key) = key {
            batch.extend(br#","key":"#);
            push_exact(&mut batch, key);
        }
        batch.extend(if key.is_some() { &br#","value":"#[..] } else { br#","values":"# });
        let stored = chunk.layouts().types[type_index].entry;
        if let Err(TooLong) = writer.push(&mut batch, stored, &mut Cursor::new(chunk.bytes(), offset), limit) {
            return Err(chunk.error(ErrorKind::Limit, offset, "a value is too large for one line of a dump").into());
        }
        batch.extend(b"}\n");
        if batch.len() > BATCH_BYTES {
            out.write_all(&batch)?;
            batch.clear();
        }
        Ok(())
    };
    for (type_index, key, constant, value) in chunk.pools().in_stored_order(chunk) {
        write(type_index as usize, Some(key), constant.offset, value.len())?;
    }
    chunk.pools().damage.iter().for_each(|damage| part.lose(damage.clone()));
    for event in part.events() {
        write(event.ty().index(), None, event.object().cursor().position(), event.size())?;
    }
    out.write_all(&batch)?;
    let is_undeclared = |id| id > CHECKPOINT_TYPE_ID && chunk.layouts().event_type(id).is_none();
    for record in chunk.records().filter(|record| is_undeclared(record.type_id)) {
        let bytes = chunk.bytes()[record.payload..record.end].to_vec();
        write_line(out, &Line::Raw { type_id: integer(record.type_id), bytes })?;
    }
    Ok(())
}
