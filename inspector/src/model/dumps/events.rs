//! Puts thread dumps into chunks, as the events that a JVM writes of its own.

use jfrkit_decoder::{Schema, Type};
use jfrkit_format_spec::wire::{self, HEADER_SIZE, Header, Region, varint};
use jfrkit_format_spec::{Annotation, Field};

use crate::jvm::events::JVM;
use crate::jvm::waits::THREAD_DUMP;

#[derive(Clone)]
pub(crate) struct TakenDump {
    /// Nanoseconds since the Unix epoch.
    pub(crate) time: i64,
    pub(crate) text: String,
}

/// Adds an event for each of `dumps` at the end of a chunk. One from outside the chunk's time is put at its nearer end.
pub(crate) fn append(chunk: &mut Vec<u8>, schema: &Schema, dumps: &[TakenDump]) {
    let Some((ty, mut header)) = schema.type_named(THREAD_DUMP).zip(Header::parse(chunk)) else { return };
    for dump in dumps {
        let nanos = (dump.time - header.start_nanos).min(header.duration_nanos - 1).max(0);
        let ticks =
            header.start_ticks + (i128::from(nanos) * i128::from(header.ticks_per_second) / 1_000_000_000) as i64;
        let mut body = Vec::new();
        varint::write(&mut body, ty.id());
        for field in ty.fields() {
            match field.name() {
                "startTime" => varint::write(&mut body, ticks as u64),
                "result" => wire::write_string(&mut body, Some(&dump.text)),
                // No duration, no thread and no stack.
                _ => varint::write(&mut body, 0),
            }
        }
        wire::write_record(chunk, &body);
    }
    header.size = chunk.len() as u64;
    chunk[..HEADER_SIZE].copy_from_slice(&header.to_bytes());
}

/// A chunk that has only `dumps`, which are in the order of time. Its process began at `started`, in the same unit.
pub(super) fn chunk_of(dumps: &[TakenDump], started: i64, pid: Option<u64>) -> Vec<u8> {
    let [long, string, timestamp, dump, jvm] = [2, 3, 4, 5, 6];
    let time = |name: &str, unit: &str| {
        let (mut field, mut annotation) = (Field::new(name, long), Annotation::new(timestamp));
        annotation.attributes.push(("value".into(), unit.into()));
        field.annotations.push(annotation);
        field
    };
    let declare = |id, name: &str, super_type: Option<&str>, fields: Vec<Field>| {
        let mut ty = Type::new(id, name);
        (ty.super_type, ty.fields) = (super_type.map(Into::into), fields);
        ty
    };
    let process = [time("startTime", "TICKS"), time("jvmStartTime", "NANOSECONDS_SINCE_EPOCH")];
    let types = vec![
        declare(long, "long", None, Vec::new()),
        declare(string, "java.lang.String", None, Vec::new()),
        declare(timestamp, "jdk.jfr.Timestamp", Some(Type::ANNOTATION), vec![Field::new("value", string)]),
        declare(dump, THREAD_DUMP, Some(Type::EVENT), vec![time("startTime", "TICKS"), Field::new("result", string)]),
        declare(jvm, JVM, Some(Type::EVENT), process.into_iter().chain(pid.map(|_| Field::new("pid", long))).collect()),
    ];

    let [first, last] = [dumps.first(), dumps.last()].map(|dump| dump.map_or(0, |dump| dump.time));
    let mut header = Header::new(first, last - first + 1_000_000, 0, 1_000_000_000);
    header.metadata_offset = HEADER_SIZE as u64;
    // Its type, time, duration and id are all 0.
    let (mut chunk, mut metadata, mut description) = (header.to_bytes().to_vec(), vec![0; 4], Vec::new());
    wire::write_metadata(&mut metadata, &types, &Region::default());
    [jvm, 0, started as u64].into_iter().chain(pid).for_each(|number| varint::write(&mut description, number));
    [metadata, description].iter().for_each(|body| wire::write_record(&mut chunk, body));
    Schema::new(types).iter().for_each(|schema| append(&mut chunk, schema, dumps));
    chunk
}
