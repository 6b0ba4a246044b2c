//! A Rust program's `None` is no number to any command, and its other values keep their types and units.

use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use jfrkit_decoder::Recording;
use jfrkit_encoder::{Context, Event, Writer};
use jfrkit_fixtures::jdk;

use crate::support::{Scratch, jfrkit};

#[derive(Debug, Default, PartialEq, Event)]
#[jfr(name = "test.Upload", omit = ["duration", "thread", "stack_trace"])]
struct Upload {
    #[jfr(unit = "bytes")]
    size: Option<u64>,
    ratio: Option<f64>,
    load: Option<f32>,
    cached: Option<bool>,
    due: Option<SystemTime>,
}

fn uploads() -> [Upload; 3] {
    let due = Some(UNIX_EPOCH + Duration::from_micros(1500));
    let upload =
        |size, ratio| Upload { size: Some(size), ratio: Some(ratio), load: Some(0.5), cached: Some(false), due };
    [Upload::default(), upload(0, 0.0), upload(4096, 1.0)]
}

fn file_of<E: Event>(scratch: &Scratch, events: &[E]) -> PathBuf {
    let mut writer = Writer::new(Vec::new());
    events.iter().for_each(|event| writer.write(event, Context::at_unix_nanos(0)).unwrap());
    scratch.file("uploads.jfr", writer.finish().unwrap())
}

#[test]
fn queries_and_exports_leave_none_out() {
    let scratch = Scratch::new();
    let path = file_of(&scratch, &uploads());
    let means = jfrkit!("query", "test.Upload", &path, "--show", "mean(size),mean(ratio)").ok();
    assert_eq!(Vec::from_iter(means.lines().last().unwrap().split_whitespace()), ["2.0", "kB", "0.50"]);
    let csv = jfrkit!("convert", "--to", "csv", &path).ok();
    let rows = Vec::from_iter(csv.lines().map(|line| line.split(',').skip(1).take(4).collect::<Vec<_>>().join(",")));
    assert_eq!(rows, ["size,ratio,load,cached", ",,,", "0,0.0,0.5,false", "4096,1.0,0.5,false"]);
}

#[test]
fn rewrites_keep_every_value() {
    let scratch = Scratch::new();
    let path = file_of(&scratch, &uploads());
    let [encoded, merged] = ["encoded.jfr", "merged.jfr"].map(|name| path.with_file_name(name));
    jfrkit!("encode", scratch.file("dump.jsonl", jfrkit!("dump", &path).ok()), "-o", &encoded).ok();
    jfrkit!("merge", &path, "-o", &merged).ok();
    for rewritten in [encoded, merged] {
        assert_eq!(Recording::open(rewritten).unwrap().typed().collect::<Result<Vec<Upload>, _>>().unwrap(), uploads());
    }
}

#[test]
fn the_metadata_file_has_the_fields_of_the_struct() {
    #[derive(Event)]
    struct Route {
        #[jfr(unit = "bytes")]
        size: Option<u64>,
        due: SystemTime,
        #[jfr(max_len = 2)]
        stops: Option<Vec<i32>>,
    }
    let scratch = Scratch::new();
    let path = file_of(&scratch, &[Route { size: None, due: UNIX_EPOCH, stops: None }]);
    let expected = r#"[[event]]
name = "Route"
fields = [
  { name = "size", type = "u64", unit = "bytes", optional = true },
  { name = "due", type = "timestamp" },
  { name = "stops", type = "i32", array = true, optional = true, max_len = 2 },
]
"#;
    assert_eq!(jfrkit!("metadata", "--toml", path).ok(), expected);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn print_gives_the_bytes_of_the_jdk() {
    let scratch = Scratch::new();
    let path = file_of(&scratch, &uploads());
    assert_eq!(jfrkit!("print", &path).ok(), jdk(25).jfr(&["print"], &path));
    for format in ["--json", "--xml"] {
        assert_eq!(jfrkit!("print", format, &path).ok(), jdk(25).jfr(&["print", format], &path));
    }
}
