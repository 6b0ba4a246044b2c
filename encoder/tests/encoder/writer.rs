use std::collections::HashSet;
use std::io::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use jfrkit_encoder::{
    Context, ErrorKind, Event, FieldDefinition, FieldType, Method, Recorded, StackFrame, StackTrace, Thread, TimeUnit,
    TypeDefinition, Unit, Value, Writer,
};

use crate::support::{START, YEAR, chunks, read, run_example};

#[derive(Debug, PartialEq, Event)]
#[jfr(name = "test.Note", label = "Note", category = ["Test"])]
struct Note {
    #[jfr(pooled)]
    text: String,
}

#[derive(Event)]
#[jfr(name = "test.Mark", omit = ["duration", "thread", "stack_trace"])]
struct Mark;

fn note(text: &str) -> Note {
    Note { text: text.into() }
}

fn at_start() -> Context<'static> {
    Context::at_unix_nanos(START)
}

fn contains(bytes: &[u8], text: &str) -> usize {
    bytes.windows(text.len()).filter(|window| *window == text.as_bytes()).count()
}

#[test]
fn one_event_with_thread_and_stack_takes_under_4_kb() {
    let (thread, stack) = (Thread::new("main", 1), StackTrace::new([StackFrame::new(Method::new("a", "b"), Some(3))]));
    let mut writer = Writer::new(Vec::new());
    writer
        .write(&note("x"), at_start().duration(Duration::from_millis(3)).thread(&thread).stack_trace(&stack))
        .unwrap();
    let bytes = writer.finish().unwrap();
    assert!(bytes.len() < 4000, "{}", bytes.len());

    let recorded = read::<Recorded<Note>>(&bytes).remove(0);
    assert_eq!(
        (recorded.duration, &recorded.thread, &recorded.stack_trace),
        (Duration::from_millis(3), &Some(thread), &Some(stack))
    );
    let mut again = Writer::new(Vec::new());
    again.write(&recorded.event, Context::from(&recorded)).unwrap();
    assert_eq!(again.finish().unwrap(), bytes);
}

#[test]
fn a_chunk_has_only_what_it_uses_and_that_once() {
    let mut writer = Writer::new(Vec::new());
    for _ in 0..3 {
        writer.write(&note("a pooled text"), at_start().thread(&Thread::new("equal thread", 1))).unwrap();
    }
    writer.rotate().unwrap();
    writer.write(&Mark, at_start().thread(&Thread::new("ignored", 1))).unwrap();
    let chunks = chunks(&writer.finish().unwrap());
    assert_eq!(contains(chunks[0].bytes(), "a pooled text"), 1);
    assert_eq!(contains(chunks[0].bytes(), "equal thread"), 2, "as the two names of one constant");
    for absent in ["a pooled text", "ignored", "test.Note", "osThreadId"] {
        assert_eq!(contains(chunks[1].bytes(), absent), 0, "{absent}");
    }
}

#[test]
fn chunks_keep_to_their_size_and_start_at_distinct_times() {
    let mut writer = Writer::new(Vec::new()).max_chunk_size(1000);
    (0..2000).for_each(|index| writer.write(&note(&index.to_string()), at_start()).unwrap());
    let bytes = writer.finish().unwrap();
    assert!(read::<Note>(&bytes).into_iter().eq((0..2000).map(|index| note(&index.to_string()))));
    let chunks = chunks(&bytes);
    assert!(chunks.len() > 20 && chunks.iter().all(|chunk| chunk.header().metadata_offset < 1150));
    assert_eq!(chunks.iter().map(|chunk| chunk.header().start_nanos).collect::<HashSet<_>>().len(), chunks.len());
}

#[test]
fn the_example_gives_the_same_bytes_each_time() {
    let [first, second] = [(); 2].map(|()| std::fs::read(run_example("custom_events", &[]).0).unwrap());
    assert_eq!(first, second);
    assert!(chunks(&first).len() >= 2);
}

/// Takes this many bytes, and then fails.
struct FullDisk(usize);

impl Write for FullDisk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn an_io_error_is_returned_by_that_call_and_by_every_later_one() {
    let mut writer = Writer::new(FullDisk(5000)).max_chunk_size(100);
    let first = (0..1000).find_map(|_| writer.write(&note("x"), at_start()).err()).unwrap();
    let later = [writer.write(&note("x"), at_start()), writer.rotate(), writer.finish().map(drop)];
    for error in later.into_iter().map(Result::unwrap_err).chain([first]) {
        assert_eq!((error.kind(), error.io_error().unwrap().kind()), (ErrorKind::Io, io::ErrorKind::StorageFull));
    }
    let mut writer = Writer::new(io::BufWriter::new(FullDisk(10)));
    writer.write(&Mark, at_start()).unwrap();
    assert_eq!(writer.finish().map(drop).unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn a_dropped_writer_keeps_its_events() {
    let mut bytes = Vec::new();
    Writer::new(&mut bytes).write(&note("kept"), at_start()).unwrap();
    assert_eq!(read::<Note>(&bytes), [note("kept")]);
}

#[test]
fn a_refused_event_leaves_no_trace() {
    #[derive(Event)]
    #[jfr(name = "test.Note")]
    struct Rival {
        #[jfr(unit = "hertz")]
        text: f32,
    }
    #[derive(Event)]
    struct Huge<'a> {
        parts: Vec<&'a str>,
    }
    let defined =
        TypeDefinition::event("test.Defined").field(FieldDefinition::new("small", FieldType::I8)).build().unwrap();
    let single = TypeDefinition::event("test.Single").field(FieldDefinition::new("x", FieldType::F32)).build().unwrap();
    let mut writer = Writer::new(Vec::new());
    writer.write(&note("a"), at_start()).unwrap();
    let megabyte = "x".repeat(1 << 20);
    let refusals = [
        (writer.write(&Rival { text: 1.0 }, at_start()), "two different types have the name test.Note"),
        (writer.write(&Rival { text: 1.0 }, at_start()), "two different types have the name test.Note"),
        (writer.write(&Huge { parts: vec![&megabyte; 256] }, at_start()), "larger than the format's 256 MiB"),
        (
            writer.write_values(&defined, &[128.into()], at_start()),
            "test.Defined.small: Integer(128) does not fit the type I8",
        ),
        (writer.write_values(&defined, &[Value::Null], at_start()), "Null does not fit"),
        (writer.write(&note("late"), Context::at(UNIX_EPOCH + 300 * YEAR)), "must start in the years 1678 to 2261"),
        (writer.write_values(&defined, &[1.into()], Context::at(UNIX_EPOCH - 300 * YEAR)), "must start in the years"),
        (writer.write_values(&single, &[0.1.into()], at_start()), "0.1 does not fit the type F32: round it"),
        (writer.write_values(&defined, &[], at_start()), "it has 1 fields, but 0 values"),
    ];
    for (result, message) in refusals {
        assert!(result.clone().unwrap_err().to_string().contains(message), "{result:?}");
    }
    writer.write(&note("b"), at_start()).unwrap();
    assert_eq!(writer.finish().unwrap(), crate::support::written(&[note("a"), note("b")]));
}

#[test]
fn run_time_types_follow_the_rules_of_metadata_files() {
    let field = FieldDefinition::new;
    let with = |field| TypeDefinition::event("a.B").field(field);
    let event = TypeDefinition::event("a.C").build().unwrap();
    for (definition, message) in [
        (TypeDefinition::event("my::Event"), "Java identifiers"),
        (TypeDefinition::value_type("a.Empty"), "at least one field"),
        (with(field("duration", FieldType::I64)), "the event's own"),
        (with(field("x", FieldType::I8)).field(field("x", FieldType::I8)), "declared twice"),
        (with(field("x", FieldType::I32).pooled()), "can be pooled"),
        (with(field("x", FieldType::U8).array()), "arrays of unsigned"),
        (with(field("x", FieldType::I64).unit(Unit::Timestamp(TimeUnit::Seconds))), "only in ticks or milliseconds"),
        (with(field("x", FieldType::Struct(event))), "is an event"),
    ] {
        let error = definition.build().unwrap_err();
        assert!(error.kind() == ErrorKind::Invalid && error.to_string().contains(message), "{error}");
    }
}

/// The writer knows a thread by its address, until it has seen so many that it lets them go and addresses come again.
#[test]
fn an_address_that_is_used_again_is_another_thread() {
    let mut writer = Writer::new(Vec::new());
    let id_of = |index: i64| index % 1_009;
    for index in 0..67_000 {
        writer.write(&note(""), at_start().thread(&Thread::new("", id_of(index)))).unwrap();
    }
    let notes = read::<Recorded<Note>>(&writer.finish().unwrap());
    assert!(notes.iter().map(|it| it.thread.as_ref().unwrap().os_thread_id).eq((0..67_000).map(id_of)));
}
