mod invent;
mod like_the_jdk;
mod tables;

use std::path::Path;

use jfrkit::view::View;
use jfrkit_fixtures::{ChunkBuilder, Payload, recording, shared};
use serde_json::{Value, json};

use crate::support::{Scratch, jfrkit};

fn rows(view: &str, file: &Path) -> Vec<Value> {
    let table: Value =
        serde_json::from_str(&jfrkit!("view", "--format", "json", view, file).ok_with_shortfalls()).unwrap();
    table["rows"].as_array().unwrap().clone()
}

/// A chunk with the classes `app.A` and `app.B` (keys 1, 2), the threads `one` and `two`, and the stacks
/// `A.take, A.left` (1), `A.take, A.right` (2) and `A.left` (3).
fn with_stacks() -> ChunkBuilder {
    let method = |name| Payload::new().int(1).text(name).text("()V");
    let stack =
        |methods: &[i64]| methods.iter().fold(Payload::new().int(methods.len() as i64), |all, &key| all.int(key));
    ChunkBuilder::new()
        .value_type("java.lang.Class", &["name: String"])
        .value_type("java.lang.Thread", &["javaName: String", "javaThreadId: long"])
        .value_type("jdk.types.Method", &["type: java.lang.Class*", "name: String", "descriptor: String"])
        .value_type("jdk.types.StackFrame", &["method: jdk.types.Method*"])
        .value_type("jdk.types.StackTrace", &["frames: jdk.types.StackFrame[]"])
        .constants("java.lang.Class", [(1, Payload::new().text("app/A")), (2, Payload::new().text("app/B"))])
        .constants("java.lang.Thread", [(1, Payload::new().text("one").int(1)), (2, Payload::new().text("two").int(2))])
        .constants("jdk.types.Method", [(1, method("take")), (2, method("left")), (3, method("right"))])
        .constants("jdk.types.StackTrace", [(1, stack(&[1, 2])), (2, stack(&[1, 3])), (3, stack(&[2]))])
}

const USUAL_FIELDS: [&str; 3] =
    ["duration: long @Timespan(TICKS)", "eventThread: java.lang.Thread*", "stackTrace: jdk.types.StackTrace*"];

fn numbers(numbers: &[i64]) -> Payload {
    numbers.iter().fold(Payload::new(), |all, &number| all.int(number))
}

#[test]
fn a_contention_site_has_one_row_and_each_monitor_has_its_own() {
    let fields = [&USUAL_FIELDS[..], &["monitorClass: java.lang.Class*", "address: long @MemoryAddress"]].concat();
    let chunk = with_stacks()
        .event_type("jdk.JavaMonitorEnter", &fields)
        .event("jdk.JavaMonitorEnter", 0, numbers(&[100, 1, 1, 2, 0xa0]))
        .event("jdk.JavaMonitorEnter", 0, numbers(&[300, 2, 2, 2, 0xb0]))
        .build();
    let scratch = Scratch::new();
    let file = scratch.file("locks.jfr", chunk.repeat(2));
    assert_eq!(
        rows("contention-by-site", &file),
        [json!({"StackTrace": ["app.A.take()"], "Count": 4, "Avg.": 200, "Max.": 300})]
    );
    assert_eq!(
        rows("contention-by-address", &file),
        [
            json!({"Monitor Address": 0xb0, "Class": "app.B", "Threads": 1, "Max Duration": 300}),
            json!({"Monitor Address": 0xa0, "Class": "app.B", "Threads": 1, "Max Duration": 100}),
        ]
    );
}

#[test]
#[ignore = "needs the corpus"]
fn revocations_are_told_apart_by_kind_class_and_site() {
    let fields = |more: &[&'static str]| [&USUAL_FIELDS[..], more].concat();
    let single = fields(&["lockClass: java.lang.Class*", "safepointId: int", "previousOwner: java.lang.Thread*"]);
    let chunk = with_stacks()
        .event_type("jdk.BiasedLockRevocation", &single)
        .event_type("jdk.BiasedLockSelfRevocation", &fields(&["lockClass: java.lang.Class*"]))
        .event_type("jdk.BiasedLockClassRevocation", &fields(&["revokedClass: java.lang.Class*", "safepointId: int"]))
        .event("jdk.BiasedLockRevocation", 0, numbers(&[50, 1, 1, 2, 7, 2]))
        .event("jdk.BiasedLockRevocation", 0, numbers(&[40, 1, 2, 2, 8, 2]))
        .event("jdk.BiasedLockSelfRevocation", 0, numbers(&[20, 2, 1, 2]))
        .event("jdk.BiasedLockClassRevocation", 0, numbers(&[30, 2, 3, 1, 9]));
    let scratch = Scratch::new();
    assert_eq!(
        jfrkit!("view", "--format", "csv", "biased-lock-revocations", scratch.file("b.jfr", chunk.build())).ok(),
        "Lock Class,Site,Kind,Count,Total,Revoking Thread,Previous Owner,Safepoint\n\
         app.B,app.A.take(),single,2,90,one,two,\"7\n8\"\n\
         app.A,app.A.left(),bulk,1,30,two,,9\n\
         app.B,app.A.take(),self,1,20,two,,\n"
    );
    for name in ["edge-jdk8.jfr", "edge-jdk11.jfr"] {
        let Some(file) = shared(&format!("corpus/made/{name}")) else { return };
        let events =
            rows("types", &file).into_iter().filter(|row| row["Event Type"].as_str().unwrap().contains("Biased"));
        let total = |rows: &mut dyn Iterator<Item = Value>| rows.map(|row| row["Count"].as_u64().unwrap()).sum::<u64>();
        let revocations = total(&mut rows("biased-lock-revocations", &file).into_iter());
        assert!(revocations > 0 && revocations == total(&mut { events }));
    }
}

#[test]
fn allocation_views_fall_back_on_buffer_events() {
    let fields = |more: &[&'static str]| [&["objectClass: java.lang.Class*", "allocationSize: long"], more].concat();
    let chunk = with_stacks()
        .event_type("jdk.ObjectAllocationInNewTLAB", &fields(&["tlabSize: long"]))
        .event_type("jdk.ObjectAllocationOutsideTLAB", &fields(&[]))
        .event("jdk.ObjectAllocationInNewTLAB", 0, numbers(&[1, 16, 3000]))
        .event("jdk.ObjectAllocationOutsideTLAB", 0, numbers(&[2, 1000]));
    let scratch = Scratch::new();
    let share = |class, share| json!({"Object Type": class, "Allocation Pressure": share});
    let file = scratch.file("old.jfr", chunk.clone().build());
    assert_eq!(rows("allocation-by-class", &file), [share("app.A", 0.75), share("app.B", 0.25)]);

    let sampled = chunk.event_type("jdk.ObjectAllocationSample", &["objectClass: java.lang.Class*", "weight: long"]);
    let file = scratch.file("new.jfr", sampled.event("jdk.ObjectAllocationSample", 0, numbers(&[2, 5])).build());
    assert_eq!(rows("allocation-by-class", &file), [share("app.B", 1.0)]);
}

#[test]
fn text_from_a_recording_stays_text() {
    let texts = ["=1+1", "a|b `c` <img src=x> [l](http://x)", "\u{1b}[31m\u{1f}red\u{9b}\nline", "日本語"];
    let chunk = ChunkBuilder::new().event_type("app.Note", &["text: String", "number: int"]);
    let chunk = texts.iter().fold(chunk, |chunk, text| chunk.event("app.Note", 0, Payload::new().text(text).int(-1)));
    let scratch = Scratch::new();
    let file = scratch.file("notes.jfr", chunk.build());
    let [text, json, csv, markdown] = ["text", "json", "csv", "markdown"].map(|format| {
        let output = jfrkit!("view", "--format", format, "Note", file).ok();
        assert!(!output.chars().any(|c| c.is_control() && c != '\n'), "{output}");
        output
    });
    let lines: Vec<_> = text.lines().skip(3).collect();
    assert!(lines.len() == 6 && lines[4].contains("\\u001b[31m\\u001fred\\u009b line"), "{text}");
    assert_eq!(lines[5].chars().count() + 3, lines[2].len(), "wide characters take two columns");
    let json: Value = serde_json::from_str(&json).unwrap();
    assert!(json["rows"].as_array().unwrap().iter().map(|row| row["text"].as_str().unwrap()).eq(texts));
    assert!(csv.starts_with("startTime,text,number\n2023-11-14T22:13:20") && csv.contains(",'=1+1,-1\n"), "{csv}");
    assert!(markdown.contains("| `` a\\|b `c` <img src=x> [l](http://x) `` | -1 |\n"), "{markdown}");
}

#[test]
fn event_tables_have_every_field_and_whole_stacks() {
    let shop = recording("shop-jdk25.jfr");
    let requests = rows("shop.Request", &shop);
    assert_eq!(
        requests.iter().map(|row| row["bytes"].as_i64().unwrap() / 1000).collect::<Vec<_>>(),
        Vec::from_iter(0..20)
    );
    assert_eq!(requests[0]["stackTrace"], json!(["Shop.serve(int)", "Shop.main(String[])"]));
    assert!(rows("GCHeapSummary", &shop)[0]["heapSpace.committedSize"].as_i64().unwrap() > 0);
    let tall = jfrkit!("view", "--cell-height", "2", "--width", "200", "Request", shop).ok();
    assert!(tall.lines().nth(5).unwrap().contains("Shop.serve") && tall.lines().nth(6).unwrap().contains("Shop.main"));

    let chunk = |field| ChunkBuilder::new().event_type("app.E", &[field]).event("app.E", 0, numbers(&[5])).build();
    let scratch = Scratch::new();
    let changed = scratch.file("changed.jfr", [chunk("old: int"), chunk("new: int"), chunk("old: int")].concat());
    let found: Vec<_> =
        tables::parse(&jfrkit!("view", "E", changed).ok()).into_iter().map(|table| table.rows.len()).collect();
    assert_eq!(found, [2, 1]);
    jfrkit!("view", "--format", "csv", "E", changed).fails(2, "several tables");
}

#[test]
fn names_and_options_are_checked() {
    let shop = recording("shop-jdk25.jfr");
    jfrkit!("view", "hot-method", shop).fails(2, "did you mean `hot-methods`?");
    jfrkit!("view", "Reqest", shop).fails(2, "did you mean `shop.Request`?");
    jfrkit!("view", "--width", "0", "gc", shop).fails(2, "--width");
    jfrkit!("view", "--format", "csv", "all-views", shop).fails(2, "one table");
    let empty = jfrkit!("view", "safepoints", shop).warns(&["does not say whether jdk.SafepointBegin"]);
    assert!(empty.starts_with("\nNo events found for 'Safepoints'.\nThe recording does not say whether"), "{empty}");
    assert_eq!(jfrkit!("view", "GC", shop).ok(), jfrkit!("view", "gc", shop).ok());
    let verbose = jfrkit!("view", "--verbose", "contention-by-class", shop).ok();
    assert!(verbose.contains("(p90 duration)") && verbose.contains("Count: count events of jdk.JavaMonitorEnter\n"));
    for width in ["1", "7", "10000"] {
        jfrkit!("view", "--width", width, "--cell-height", "3", "--truncate", "beginning", "all-events", shop).ok();
    }
    let (help, page) = (jfrkit!("view", "--help").ok(), include_str!("../../../docs/views.md"));
    for name in View::names() {
        assert!(help.contains(name) && page.contains(&format!("`{name}`")), "{name}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_writer_has_views_and_threads_change_nothing() {
    let files = [
        ("made/two-jvms.jfr", "hot-methods"),
        ("public/jmc-9u0.jfr", "active-settings"),
        ("public/jmc-allocation_10s_before.jfr", "allocation-by-site"),
        ("public/jfrs-profiler-multichunk.jfr", "hot-methods"),
        ("public/jmc-transitions_R28.2.jfr", "contention-by-class"),
        ("public/jmc-7u40.jfr", "active-settings"),
        ("public/grafana-cortex-dev-01__kafka-0__cpu_lock_alloc__0.jfr.gz", "allocation-by-class"),
    ];
    for (name, view) in files {
        let Some(file) = shared(&format!("corpus/{name}")) else { return };
        assert!(!rows(view, &file).is_empty(), "{name}");
        for all in ["all-views", "all-events"] {
            let [one, four] = ["1", "4"]
                .map(|threads| jfrkit!("view", "--format", "json", "--jobs", threads, all, file).ok_with_shortfalls());
            assert!(one == four && serde_json::from_str::<Value>(&one).unwrap().is_array(), "{name} {all}");
        }
    }
}
