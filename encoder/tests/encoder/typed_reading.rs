//! One struct reads every version of its event.

use std::sync::Arc;
use std::time::Duration;

use jfrkit_decoder::ErrorKind;
use jfrkit_encoder::{Event, Recorded, ValueType, Writer};
use jfrkit_fixtures::{ChunkBuilder, Payload, recording, shared};
use jfrkit_format_spec::jdk;

use crate::support::{read, read_file, saved, try_read, written};

#[derive(Event)]
#[jfr(name = "test.Job")]
struct Stored {
    id: i32,
    name: Option<String>,
    #[jfr(unit = "milliseconds")]
    wait: i64,
    ratio: f32,
}

fn stored() -> Vec<u8> {
    written(&[Stored { id: 300, name: None, wait: 1500, ratio: 0.5 }])
}

#[test]
fn fields_bind_by_name_and_convert() {
    #[derive(Debug, PartialEq, Event)]
    #[jfr(name = "test.Job")]
    struct Newer {
        ratio: f64,
        #[jfr(unit = "microseconds")]
        wait: u32,
        added: Option<bool>,
        #[jfr(default)]
        retries: u8,
        name: String,
        id: u64,
    }
    #[derive(Debug, PartialEq, Event)]
    #[jfr(name = "test.Job")]
    struct Timed {
        wait: Duration,
    }
    let expected = Newer { ratio: 0.5, wait: 1_500_000, added: None, retries: 0, name: String::new(), id: 300 };
    assert_eq!(read::<Newer>(&stored()), [expected]);
    assert_eq!(read::<Timed>(&stored()), [Timed { wait: Duration::from_millis(1500) }]);
}

#[test]
fn a_mismatch_names_the_field_and_the_cause() {
    macro_rules! refused {
        ($field:ident: $ty:ty, $message:literal) => {{
            #[derive(Debug, Event)]
            #[jfr(name = "test.Job")]
            struct Wrong {
                $field: $ty,
            }
            let error = try_read::<Wrong>(&stored()).unwrap_err();
            assert!(error.kind() == ErrorKind::Mismatch && error.to_string().ends_with($message), "{error}");
        }};
    }
    refused!(missing: i32, "test.Job.missing: this recording's test.Job has no such field: make it an `Option`");
    refused!(id: u8, "test.Job.id: 300 does not fit u8");
    refused!(id: Option<String>, "test.Job.id: the recording has int, which cannot be read as java.lang.String");
    refused!(id: Vec<i32>, "the recording has int, which cannot be read as int[]");
    refused!(id: Duration, "the recording does not mark it as a length of time");
    refused!(ratio: i64, "the recording has float, which cannot be read as long");
}

#[derive(Debug, ValueType)]
#[jfr(name = "test.Node")]
struct Node {
    #[jfr(pooled)]
    next: Option<Arc<Self>>,
}

#[derive(Debug, Event)]
#[jfr(name = "test.List")]
struct List {
    #[jfr(pooled)]
    head: Option<Arc<Node>>,
}

/// Two events that share a list, whose node `n` leads to `next(n)`.
fn lists(len: i64, next: impl Fn(i64) -> i64) -> Vec<u8> {
    let nodes = (1..=len).map(|key| (key, Payload::new().int(next(key))));
    let types = ChunkBuilder::new()
        .value_type("test.Node", &["next: test.Node*"])
        .event_type("test.List", &["head: test.Node*"]);
    types
        .event("test.List", 0, Payload::new().int(1))
        .event("test.List", 0, Payload::new().int(1))
        .constants("test.Node", nodes)
        .build()
}

#[test]
fn references_are_shared_and_bounded() {
    let len = |list: &List| std::iter::successors(list.head.as_ref(), |node| node.next.as_ref()).count();
    let long = read::<Recorded<List>>(&lists(500, |key| key + 1));
    assert_eq!(len(&long[0].event), 500);
    assert!(Arc::ptr_eq(long[0].event.head.as_ref().unwrap(), long[1].event.head.as_ref().unwrap()));
    assert_eq!(len(&read::<List>(&lists(3, |key| key % 3 + 1))[0]), 3, "a cycle is cut where it closes");
    assert_eq!(try_read::<List>(&lists(600, |key| key + 1)).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
#[ignore = "needs the corpus"]
fn one_generated_struct_reads_jdk_8_to_25() {
    for version in [8, 11, 17, 21, 25] {
        let Some(path) = shared(&format!("corpus/made/edge-jdk{version}.jfr")) else { continue };
        let blocked = read_file::<Recorded<jdk::JavaMonitorEnter>>(&path);
        let vault = blocked.iter().find(|it| it.event.monitor_class.as_ref().unwrap().name() == "Edge$Vault").unwrap();
        assert_eq!(vault.thread.as_ref().unwrap().name(), "waiter");
        assert_eq!(vault.event.previous_owner.as_ref().unwrap().name(), "holder");
        assert!(vault.duration > Duration::from_millis(100), "{:?} on JDK {version}", vault.duration);
        assert_eq!(vault.stack_trace.as_ref().unwrap().frames.last().unwrap().method.as_ref().unwrap().name(), "run");

        // The safepoint id is an int in JDK 8 and 11, and an unsigned long in the struct.
        let revocations = read_file::<jdk::BiasedLockRevocation>(&path);
        assert_eq!(revocations.is_empty(), version > 11);
        assert!(revocations.iter().all(|it| it.lock_class.is_some() && it.previous_owner.is_some()));
    }
}

#[test]
fn generated_jdk_types_write_what_they_read() {
    for name in ["shop-jdk11.jfr", "shop-jdk25.jfr"] {
        let summaries = read_file::<Recorded<jdk::GCHeapSummary>>(recording(name));
        assert_eq!(summaries[0].event.when.as_ref().unwrap().when, "Before GC");
        assert!(summaries[0].event.heap_space.committed_size > 0);
        let blocked = read_file::<Recorded<jdk::JavaMonitorEnter>>(recording(name));
        assert!(blocked[0].thread.is_some() && blocked[0].event.monitor_class.is_some());

        let mut writer = Writer::new(Vec::new());
        summaries.iter().for_each(|it| writer.write(&it.event, it.into()).unwrap());
        blocked.iter().for_each(|it| writer.write(&it.event, it.into()).unwrap());
        let bytes = writer.finish().unwrap();
        assert_eq!((read(&bytes), read(&bytes)), (summaries, blocked));
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_field_that_a_jdk_lacks_stays_none_when_written_again() {
    for (version, has_the_fields) in [(11, false), (25, true)] {
        let path = saved(b"");
        let record = format!("-XX:StartFlightRecording=filename={}", path.display());
        assert!(
            jfrkit_fixtures::jdk(version)
                .command("java")
                .args([&record, "-version"])
                .output()
                .unwrap()
                .status
                .success()
        );
        let recordings = read_file::<jdk::ActiveRecording>(path);
        assert_eq!([recordings[0].disk.is_some(), recordings[0].flush_interval.is_some()], [has_the_fields; 2]);
        assert_eq!(read::<jdk::ActiveRecording>(&written(&recordings)), recordings);
    }
}

#[test]
fn the_manuals_metadata_files_are_valid() {
    let page = include_str!("../../../docs/metadata-file.md");
    for dialect in ["toml", "xml"] {
        let opening = format!("```{dialect}\n");
        let blocks = page.split(&opening).skip(1).filter_map(|rest| rest.split("```").next());
        let files: Vec<_> = blocks.filter(|block| !block.contains("dependencies]")).collect();
        assert!(!files.is_empty());
        files.iter().for_each(|text| drop(jfrkit_codegen::parse(format!("a.{dialect}").as_ref(), text).unwrap()));
    }
}
