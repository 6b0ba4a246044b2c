//! A value that cannot be stored whole is marked in the recording, and counted.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jfrkit_encoder::{
    Capture, Context, Event, FieldDefinition, FieldType, Recorded, Recorder, TypeDefinition, Value, Writer, commit,
};

use crate::process::alone;
use crate::support::{START, YEAR, read, read_file};

#[derive(Event)]
#[jfr(name = "test.Post", stack_trace = false)]
struct Post<'a> {
    #[jfr(max_len = 8)]
    title: &'a str,
    #[jfr(max_len = 2, max_item_len = 2)]
    tags: &'a [&'a str],
}

/// With a pooled field, an event takes another way through the recorder.
#[derive(Debug, PartialEq, Event)]
#[jfr(name = "test.Topic", stack_trace = false)]
struct Topic {
    #[jfr(pooled, max_len = 4)]
    name: String,
}

#[derive(Debug, PartialEq, Event)]
#[jfr(name = "test.Post")]
struct StoredPost {
    title: String,
    tags: Vec<String>,
    tags_truncated: bool,
}

const FITTING: Post<'_> = Post { title: "12345678", tags: &["a", "bc"] };
const TOO_LONG: Post<'_> = Post { title: "1234é789", tags: &["a", "bcd", "e"] };

fn stored_posts() -> [StoredPost; 2] {
    let post = |title: &str, tags: [&str; 2], tags_truncated| StoredPost {
        title: title.into(),
        tags: tags.map(Into::into).into(),
        tags_truncated,
    };
    [post("12345678", ["a", "bc"], false), post("1234…", ["a", "…"], true)]
}

fn at_start() -> Context<'static> {
    Context::at_unix_nanos(START)
}

#[test]
fn a_writer_counts_over_all_its_chunks() {
    let mut writer = Writer::new(Vec::new()).max_chunk_size(1);
    writer.write(&FITTING, at_start()).unwrap();
    assert_eq!(writer.cut_values(), 0);
    writer.write(&TOO_LONG, at_start()).unwrap();
    writer.write(&Topic { name: "travel".into() }, at_start()).unwrap();
    assert_eq!(writer.cut_values(), 4);
    assert_eq!(read::<StoredPost>(&writer.finish().unwrap()), stored_posts());
}

#[test]
fn the_recorder_and_a_capture_count() {
    alone(|folder| {
        let (path, capture) = (folder.join("a.jfr"), Capture::new());
        let recorder = Recorder::builder().start(&path).unwrap();
        capture.run(|| {
            [FITTING, TOO_LONG].iter().for_each(commit);
            (0..2).for_each(|_| commit(&Topic { name: "travel".into() }));
        });
        assert_eq!((recorder.summary().cut_values(), capture.cut_values()), (5, 5));
        recorder.stop().unwrap();
        assert_eq!(read_file::<StoredPost>(&path), stored_posts());
        assert_eq!(read_file::<Topic>(&path)[1].name, "t…");
        assert_eq!(read::<StoredPost>(&capture.finish().unwrap()), stored_posts());
    });
}

#[test]
fn run_time_types_are_cut_in_the_same_way() {
    let post = TypeDefinition::event("test.Post")
        .field(FieldDefinition::new("title", FieldType::String).max_len(8))
        .field(FieldDefinition::new("tags", FieldType::String).array().max_len(2))
        .build()
        .unwrap();
    let mut writer = Writer::new(Vec::new());
    for (title, tags) in [("12345678", &["a", "bc"][..]), ("1234é789", &["a", "…", "e"])] {
        let tags = Value::Array(tags.iter().map(|&tag| tag.into()).collect());
        writer.write_values(&post, &[title.into(), tags], at_start()).unwrap();
    }
    assert_eq!(writer.cut_values(), 2);
    assert_eq!(read::<StoredPost>(&writer.finish().unwrap()), stored_posts());
}

#[test]
fn times_past_the_format_are_forever_or_not_available() {
    #[derive(Debug, PartialEq, Event)]
    struct Times {
        span: Option<Duration>,
        at: Option<SystemTime>,
        #[jfr(unit = "seconds")]
        seconds: Option<i64>,
    }
    // Windows has no such time.
    let at = UNIX_EPOCH.checked_add(300_000_000 * YEAR);
    let mut writer = Writer::new(Vec::new());
    let times = Times { span: Some(300 * YEAR), at, seconds: Some(i64::MIN) };
    writer.write(&times, at_start().duration(300 * YEAR)).unwrap();
    assert_eq!(writer.cut_values(), 3 + u64::from(at.is_some()));
    let read = read::<Recorded<Times>>(&writer.finish().unwrap()).remove(0);
    assert_eq!(
        (read.duration, read.event),
        (Duration::MAX, Times { span: Some(Duration::MAX), at: None, seconds: None })
    );
}
