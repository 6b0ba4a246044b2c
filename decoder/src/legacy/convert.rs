//! Converts the records of a 0.9 chunk.
//!
//! An old key can stand for different things over time: an event means the entry of the first checkpoint at or after
//! its end. So every entry gets a modern key of its own.

use std::collections::BTreeSet;

use foldhash::HashMap;
use jfrkit_format_spec::wire::{self, Header, Region, varint};

use super::schema::{Conversion, Pool, Role, THREAD_POOL};
use super::values::{Keys, Number, Recipe};
use super::{HEADER_SIZE, metadata};
use crate::assemble::Assembler;
use crate::cursor::Cursor;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

const CHECKPOINT: u32 = 1;

/// A modern chunk, and the offset and cause of the first damage that was passed over.
pub(crate) struct Converted {
    pub(crate) chunk: Vec<u8>,
    pub(crate) damage: Option<(usize, &'static str)>,
}

/// One entry of an old pool. Its modern key is its index plus one.
struct Entry<'a> {
    pool: u32,
    key: u64,
    ticks: i64,
    value: Cursor<'a>,
}

struct Constants<'a> {
    conversion: &'a Conversion,
    entries: Vec<Entry<'a>>,
    /// The indexes of the entries with one pool and key, by time.
    versions: HashMap<(u32, u64), Vec<usize>>,
    /// The time at which keys are looked up.
    now: i64,
    loaders: BTreeSet<u64>,
}

pub(crate) fn convert(bytes: &[u8], metadata_offset: usize) -> Result<Converted> {
    let damaged = |cause: &str| Error::new(ErrorKind::Corrupt, format!("the metadata is damaged: {cause}"));
    let record = bytes.get(metadata_offset + 8..).filter(|record| record.len() <= limits::METADATA_BYTES);
    let metadata = record.and_then(metadata::parse).ok_or_else(|| damaged("it ends too early, or is too large"))?;
    let conversion = Conversion::new(&metadata).map_err(|cause| damaged(&cause))?;
    if metadata.ticks_per_second <= 0 {
        return Err(damaged("its clock rate is not positive"));
    }
    let [start, end] = [metadata.start_millis, metadata.end_millis].map(|millis| millis.saturating_mul(1_000_000));
    let header = Header::new(start, end.saturating_sub(start), metadata.start_ticks, metadata.ticks_per_second);
    let mut out = Assembler::new(Header { minor: 0, ..header });

    let mut constants = Constants {
        conversion: &conversion,
        entries: Vec::new(),
        versions: HashMap::default(),
        now: 0,
        loaders: BTreeSet::new(),
    };
    let (body, mut damage, mut end_of_records) = (&bytes[..metadata_offset], None, HEADER_SIZE);
    for (start, type_id, cursor, end) in records(body) {
        end_of_records = end;
        if type_id == CHECKPOINT && !constants.index(cursor, end) {
            damage.get_or_insert((start, "a checkpoint is malformed, so some references read as null"));
        }
    }
    constants.versions.values_mut().for_each(|versions| versions.sort_by_key(|&index| constants.entries[index].ticks));
    let mut record = Vec::new();
    for (start, type_id, mut cursor, _) in records(body) {
        let Some(event) = conversion.events.get(&type_id).filter(|_| type_id > CHECKPOINT) else { continue };
        record.clear();
        varint::write(&mut record, event.type_id);
        let end = Number::U64.read(&mut cursor);
        let begin = if event.has_start_time { Number::U64.read(&mut cursor) } else { end };
        varint::write(&mut record, begin);
        event.has_start_time.then(|| varint::write(&mut record, end.wrapping_sub(begin)));
        constants.now = end as i64;
        event.fields.iter().for_each(|field| field.convert(&mut cursor, &mut constants, &mut record));
        match cursor.failed() {
            true => _ = damage.get_or_insert((start, "an event does not match its type, and was left out")),
            false => out.add_record(&record),
        }
    }
    if end_of_records < body.len() {
        damage = Some((end_of_records, "a record has an impossible size, so the rest of the chunk cannot be read"));
    }
    constants.write(&mut out);

    let region =
        Region { locale: Some(metadata.locale), gmt_offset_millis: metadata.gmt_offset_millis.into(), dst_millis: 0 };
    record.clear();
    wire::write_metadata(&mut record, &conversion.types, &region);
    Ok(Converted { chunk: out.finish(0, &record), damage })
}

/// The start, type, payload and end of each record, up to the first with a bad size.
fn records(body: &[u8]) -> impl Iterator<Item = (usize, u32, Cursor<'_>, usize)> {
    let mut start = HEADER_SIZE;
    std::iter::from_fn(move || {
        let mut cursor = Cursor::new(body, start);
        let (size, type_id) = (Number::U32.read(&mut cursor) as usize, Number::U32.read(&mut cursor) as u32);
        let end = start.checked_add(size).filter(|&end| size >= 8 && end <= body.len())?;
        Some((std::mem::replace(&mut start, end), type_id, Cursor::new(&body[..end], cursor.position()), end))
    })
}

/// For stepping over values.
struct NoKeys;

impl Keys for NoKeys {
    fn key(&mut self, _: u32, _: u64) -> u64 {
        0
    }

    fn loader(&mut self, _: u64) -> u64 {
        0
    }
}

impl<'a> Constants<'a> {
    /// Notes the entries of a checkpoint, and tells whether it is whole.
    fn index(&mut self, mut cursor: Cursor<'a>, end: usize) -> bool {
        let (ticks, _previous, mut scratch) =
            (Number::U64.read(&mut cursor) as i64, Number::U64.read(&mut cursor), Vec::new());
        while cursor.position() < end {
            let (id, count) = (Number::U32.read(&mut cursor) as u32, Number::U32.read(&mut cursor));
            let Some(pool) = self.conversion.pools.get(&id) else { return false };
            for _ in 0..count {
                let entry = Entry { pool: id, key: pool.key.read(&mut cursor), ticks, value: cursor };
                scratch.clear();
                pool.fields.iter().for_each(|field| field.convert(&mut cursor, &mut NoKeys, &mut scratch));
                if cursor.failed() {
                    return false;
                }
                self.versions.entry((id, entry.key)).or_default().push(self.entries.len());
                self.entries.push(entry);
            }
        }
        !cursor.failed()
    }

    /// The index of the entry that a key means now.
    fn find(&self, pool: u32, key: u64) -> Option<usize> {
        let versions = self.versions.get(&(pool, key))?;
        versions.get(versions.partition_point(|&index| self.entries[index].ticks < self.now)).copied()
    }

    fn pool_of(&self, index: usize) -> &'a Pool {
        &self.conversion.pools[&self.entries[index].pool]
    }

    /// The pool and the old key in an entry's field.
    fn reference(&self, index: usize, name: &str) -> Option<(u32, u64)> {
        let (pool, mut cursor) = (self.pool_of(index), self.entries[index].value);
        let at = pool.names.iter().position(|field| field == name)?;
        pool.fields[..at].iter().for_each(|field| field.convert(&mut cursor, &mut NoKeys, &mut Vec::new()));
        if let Recipe::Key(number, pool) = pool.fields[at] { Some((pool, number.read(&mut cursor))) } else { None }
    }

    /// For an entry of a Java or VM thread, that of its operating-system thread.
    fn os_thread(&self, index: usize) -> Option<usize> {
        self.reference(index, "thread")
            .filter(|&(pool, _)| pool == THREAD_POOL)
            .and_then(|(pool, key)| self.find(pool, key))
    }

    fn write(mut self, out: &mut Assembler) {
        let mut java_threads = HashMap::default();
        for index in 0..self.entries.len() {
            self.now = self.entries[index].ticks;
            if self.pool_of(index).role == Role::JavaThread {
                java_threads.extend(self.os_thread(index).map(|thread| (thread, index)));
            }
        }
        let mut value = Vec::new();
        for index in 0..self.entries.len() {
            let (pool, mut cursor) = (self.pool_of(index), self.entries[index].value);
            self.now = self.entries[index].ticks;
            value.clear();
            match pool.role {
                Role::Plain => pool.fields.iter().for_each(|field| field.convert(&mut cursor, &mut self, &mut value)),
                Role::OsThread => self.thread(index, java_threads.get(&index).copied(), &mut value),
                Role::JavaThread | Role::VmThread => continue,
            }
            out.add_constant(pool.type_id, index as u64 + 1, &value);
        }
        let Some(loader_type) = self.conversion.id_of("jdk.types.ClassLoader") else { return };
        for class in self.loaders {
            value.clear();
            varint::write(&mut value, class);
            wire::write_string(&mut value, (class == 0).then_some("bootstrap"));
            out.add_constant(loader_type, class + 1, &value);
        }
    }

    fn thread(&mut self, index: usize, java_thread: Option<usize>, out: &mut Vec<u8>) {
        let mut name = Vec::new();
        match self.pool_of(index).fields.first() {
            Some(text @ (Recipe::Utf8 | Recipe::Utf16)) => {
                text.convert(&mut { self.entries[index].value }, &mut NoKeys, &mut name)
            }
            _ => wire::write_string(&mut name, None),
        }
        out.extend(&name);
        varint::write(out, self.entries[index].key);
        if java_thread.is_some() {
            out.extend(&name)
        } else {
            wire::write_string(out, None)
        }
        varint::write(out, java_thread.map_or(0, |java| self.entries[java].key));
        let group = java_thread.and_then(|java| self.reference(java, "group"));
        varint::write(out, group.map_or(0, |(pool, key)| self.key(pool, key)));
    }
}

impl Keys for Constants<'_> {
    fn key(&mut self, pool: u32, key: u64) -> u64 {
        let entry = self.find(pool, key).and_then(|index| match self.pool_of(index).role {
            Role::JavaThread | Role::VmThread => self.os_thread(index),
            Role::Plain | Role::OsThread => Some(index),
        });
        entry.map_or(0, |index| index as u64 + 1)
    }

    fn loader(&mut self, class: u64) -> u64 {
        self.loaders.insert(class);
        class + 1
    }
}
