//! The options that commands share, and the jobs as a library.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use jfrkit::view::{Value, View};
use jfrkit::{ErrorKind, Filter, Input, Summary};
use jfrkit_fixtures::{ChunkBuilder, Payload, recording};

use crate::support::{Scratch, jfrkit, on};
use jfrkit_fixtures::MadeUp;

/// Two seconds from 22:13:20 UTC. Each has a sample and a wait of `main`, and the same of `other` half a second later.
fn two_chunks() -> Vec<u8> {
    let add =
        |made: MadeUp, method: &str| made.samples(1, method).objects("jdk.JavaMonitorEnter", 1, method, "a.Till", 1000);
    let chunk = |second: i64| {
        let made = add(MadeUp::jvm().in_second(second).at(second * 1000 + 100), &format!("a.B.main{second}"));
        add(made.thread("other").at(second * 1000 + 600), &format!("a.B.other{second}")).build()
    };
    [chunk(0), chunk(1)].concat()
}

const READERS: [&str; 7] = [
    "print",
    "snapshot",
    "view hot-methods",
    "view ExecutionSample",
    "locks",
    "convert --to jsonl",
    "convert --to collapsed",
];

#[test]
fn every_reader_takes_a_time_range_and_threads() {
    let recording = two_chunks();
    for (options, kept) in [
        ("--since 1s", &["main1", "other1"][..]),
        ("--since -500ms", &["other1"]),
        ("--until -1s --thread oth*", &["other0"]),
        ("--since 2023-11-14T22:13:20.5Z --until 1s500ms", &["main1", "other0"]),
    ] {
        for command in READERS {
            let text = on(&recording, &format!("{command} {options}")).ok();
            let found =
                Vec::from_iter(["main0", "main1", "other0", "other1"].into_iter().filter(|name| text.contains(name)));
            assert_eq!(found, kept, "{command} {options}");
        }
        let summary: serde_json::Value =
            serde_json::from_str(&on(&recording, &format!("summary --json {options}")).ok()).unwrap();
        let samples = summary["types"].as_array().unwrap().iter().find(|row| row["name"] == "jdk.ExecutionSample");
        assert_eq!(samples.unwrap()["count"], kept.len(), "{options}");
    }
}

#[cfg(unix)]
#[test]
fn a_time_of_day_is_in_the_zone_that_views_show() {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_jfrkit"));
    command.env("TZ", "JST-9").args(["view", "--since", "07:13:21", "ExecutionSample", "-"]).write_stdin(two_chunks());
    let text = String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap();
    assert_eq!((text.matches("07:13:21").count(), text.matches("07:13:20").count()), (2, 0), "{text}");
}

#[test]
fn a_range_that_holds_nothing_warns_with_the_recordings_span() {
    for (range, fault) in [
        ("--since 5m", "misses the recording"),
        ("--until 2020-01-01T00:00:00Z", "misses the recording"),
        ("--since 1s --until 500ms", "ends before it begins"),
    ] {
        for command in READERS.into_iter().chain(["summary"]) {
            let stderr = on(&two_chunks(), &format!("{command} {range}")).stderr;
            assert!(
                stderr.contains(&format!("{fault}; the recording covers 2.00 s, from 2023-11-1")),
                "{command}: {stderr}"
            );
        }
    }
}

#[test]
fn diff_can_skip_a_warm_up() {
    let run = |warm_up| {
        let made = MadeUp::jvm()
            .setting("jdk.ExecutionSample", "period", "1 ms")
            .samples(warm_up, "a.B.main;a.B.load")
            .at(500);
        ["a", "b", "c"].into_iter().fold(made, |made, name| made.samples(500, &format!("a.B.main;a.B.{name}"))).build()
    };
    let scratch = Scratch::new();
    let (base, head) = (scratch.file("base.jfr", run(100)), scratch.file("head.jfr", run(1000)));
    assert_eq!(jfrkit!("diff", base, head).code, 1);
    assert!(jfrkit!("diff", "--since", "400ms", base, head).ok().starts_with("Verdict: pass"));
    assert!(jfrkit!("diff", "--since", "1h", base, head).stdout.starts_with("Verdict: inconclusive"));
}

#[test]
fn json_and_an_output_file_are_asked_for_alike() {
    let (scratch, shop) = (Scratch::new(), recording("shop-jdk25.jfr"));
    let (out, copy) = (scratch.path("out"), scratch.file("copy.jfr", std::fs::read(&shop).unwrap()));
    for command in ["print", "summary", "metadata", "chunks", "validate", "locks"] {
        let json = jfrkit!(command, "--json", shop).stdout;
        serde_json::from_str::<serde_json::Value>(&json).unwrap();
        assert_eq!(jfrkit!(command, "--format", "json", "-o", out, shop).stdout, "");
        assert!(std::fs::read_to_string(&out).unwrap() == json, "{command}");
        jfrkit!(command, "-o", copy, copy).fails(2, "this is also an input");
    }
    assert_eq!(jfrkit!("print", "--format", "xml", shop).ok(), jfrkit!("print", "--xml", shop).ok());
}

#[test]
fn several_files_are_read_as_one() {
    let (old, new) = (recording("shop-jdk11.jfr"), recording("shop-jdk25.jfr"));
    assert_eq!(
        jfrkit!("view", "--format", "csv", "--cell-height", "1", "shop.Request", new, new).ok().lines().count(),
        41
    );
    assert_eq!(jfrkit!("print", old, new).ok(), jfrkit!("print", old).ok() + &jfrkit!("print", new).ok());
}

#[test]
fn a_filter_knows_a_type_by_its_modern_name() {
    let chunk = ChunkBuilder::new()
        .event_type("com.oracle.jdk.CPULoad", &[])
        .event("com.oracle.jdk.CPULoad", 1, Payload::new())
        .build();
    for pattern in ["jdk.CPULoad", "jdk.*", "CPULoad", "com.oracle.jdk.CPULoad"] {
        assert_eq!(on(&chunk, &format!("convert --to jsonl --events {pattern}")).ok().lines().count(), 1, "{pattern}");
    }
}

#[test]
fn a_budget_takes_the_durations_that_a_range_does() {
    let scratch = Scratch::new();
    let rules = "[[budget]]\nevent = 'JavaMonitorEnter'\nfield = 'duration'\nas_recorded = true\nmax = '1m 30s'";
    let report =
        jfrkit!("check", "--json", "--rules", scratch.file("rules.toml", rules), scratch.file("a.jfr", two_chunks()))
            .ok();
    assert!(report.contains("\"limit\": 90000000000.0"), "{report}");
}

#[test]
fn a_job_reports_progress_and_can_be_cancelled() {
    let bytes = std::fs::read(recording("shop-jdk25.jfr")).unwrap().repeat(20);
    let open =
        || Input::new(jfrkit::decoder::Recording::from_bytes(bytes.clone())).filter(Filter::new().events("Request"));
    let watched = |done: &Arc<AtomicU64>| {
        let done = done.clone();
        open().on_progress(move |bytes| _ = done.fetch_add(bytes, Ordering::Relaxed))
    };
    let done = Arc::default();
    let count = Summary::read(&mut watched(&done)).unwrap().count("shop.Request");
    assert_eq!((count, done.load(Ordering::Relaxed)), (400, bytes.len() as u64));

    let done = Arc::default();
    let seen = Arc::clone(&done);
    let mut input = watched(&done).jobs(1).cancel_when(move || seen.load(Ordering::Relaxed) > 0);
    assert_eq!(Summary::read(&mut input).unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(done.load(Ordering::Relaxed) < bytes.len() as u64 / 20);
}

#[test]
fn tables_are_data_with_the_values_of_the_json_format() {
    let shop = recording("shop-jdk25.jfr");
    for view in ["shop.Request", "gc", "types"] {
        let json: serde_json::Value = serde_json::from_str(&jfrkit!("view", "--json", view, shop).stdout).unwrap();
        let table = View::new(view).tables(&mut Input::open(&shop)).unwrap().remove(0);
        assert_eq!(table.rows.len(), json["rows"].as_array().unwrap().len());
        for (row, expected) in table.rows.iter().zip(json["rows"].as_array().unwrap()) {
            for (value, column) in row.iter().zip(&table.columns).filter(|(_, column)| column.unit != Some("time")) {
                assert_eq!(as_json(value), expected[&column.name], "{view} {}", &column.name);
            }
        }
    }
    let error = |view| View::new(view).tables(&mut Input::open(&shop)).unwrap_err();
    assert_eq!(error("hot-method").kind(), ErrorKind::Invalid);
    let missing = Summary::read(&mut Input::open("no-such.jfr")).unwrap_err();
    assert!(missing.kind() == ErrorKind::Recording && std::error::Error::source(&missing).is_some());
}

fn as_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Integer(number) => (*number as i64).into(),
        Value::Text(text) => text.as_str().into(),
        Value::List(values) => values.iter().map(as_json).collect(),
        Value::Bool(flag) => (*flag).into(),
        Value::Float(number) => (*number).into(),
        Value::Null => serde_json::Value::Null,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_recording_in_the_place_of_a_command_gets_a_suggestion() {
    jfrkit!("my app.JFR").fails(2, "\n  jfrkit report \"my app.JFR\"\n");
    jfrkit!("reprot").fails(2, "'report'");
}

#[test]
fn the_extension_of_the_output_chooses_the_format() {
    let (scratch, shop) = (Scratch::new(), recording("shop-jdk25.jfr"));
    let rules = scratch.file("rules.toml", "[[budget]]\nevent = 'shop.Request'\ncount = 99\nas_recorded = true");
    let written = |command: &str, name: &str| {
        let (out, words) =
            (scratch.path(name), command.split(' ').map(|word| word.replace("RULES", rules.to_str().unwrap())));
        let paths = ["-o", out.to_str().unwrap(), shop.to_str().unwrap()].map(str::to_owned);
        let run = crate::support::run(&Vec::from_iter(words.chain(paths)), &[]);
        std::fs::read_to_string(out).map_err(|_| run.stderr)
    };
    let commands =
        ["report", "print", "summary", "metadata", "chunks", "query Request", "view types", "locks", "validate"];
    for command in commands.into_iter().chain(["check --rules RULES"]) {
        serde_json::from_str::<serde_json::Value>(&written(command, "out.JSON").unwrap()).expect(command);
        assert!(!written(command, "out.txt").unwrap().starts_with('{'), "{command}");
        assert!(written(command, "out.parquet").unwrap_err().contains("writes no parquet"), "{command}");
    }
    assert!(written("check --rules RULES", "out.xml").unwrap().contains("<testsuite"));
    assert!(written("print", "out.xml").unwrap().starts_with("<?xml"));
    assert!(written("view --format csv types", "out.json").unwrap().contains(",20\n"));
}

#[test]
fn a_time_of_day_is_never_read_as_a_length() {
    let made = jfrkit_fixtures::MadeUp::jvm().at(700).samples(1, "a.B.c").build();
    let mut summary = assert_cmd::Command::new(env!("CARGO_BIN_EXE_jfrkit"));
    let output =
        summary.args(["print", "--since", "00:00:00.5", "-"]).env("TZ", "UTC").write_stdin(made).output().unwrap();
    assert!(output.stdout.is_empty() && String::from_utf8_lossy(&output.stderr).contains("misses the recording"));
}
