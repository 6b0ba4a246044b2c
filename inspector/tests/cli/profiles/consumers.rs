//! Each format in the program that people read it with.

use std::process::Command;

use serde_json::{Value, json};

use super::browser::explore;
use super::{convert, shop};
use crate::support::{Scratch, jfrkit};
use jfrkit_fixtures::{HOSTILE, MadeUp};

#[test]
#[ignore = "needs the tools of .ci/install"]
fn go_tool_pprof_reads_names_lines_and_units() {
    let go = jfrkit_fixtures::tool("go/bin/go");
    let scratch = Scratch::new();
    let file = scratch.file("in.jfr", shop().samples(10, "a.Shop.<init>;Vec<T>::push").build());
    let top = |kind: &str, options: &[&str]| {
        let out = scratch.path("out.pb.gz");
        jfrkit!("convert", "--lines", "--profile", kind, "-o", out, file).ok();
        let mut pprof = Command::new(&go);
        let output =
            pprof.env("CGO_ENABLED", "0").args(["tool", "pprof", "-top"]).args(options).arg(out).output().unwrap();
        assert_eq!((output.status.success(), &*String::from_utf8_lossy(&output.stderr)), (true, ""));
        String::from_utf8_lossy(&output.stdout).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    for (kind, options, expected) in [
        (
            "cpu",
            &[][..],
            &[
                "Type: cpu",
                "of 200ms total",
                "100ms 50.00% Vec<T>::push",
                "100ms 50.00% a.Shop.<init>",
                "90ms 45.00% a.Shop.main",
            ][..],
        ),
        ("cpu", &["-lines", "-sample_index=samples"], &["of 20 total", "7 35.00% a.Shop.main a/Shop.java:5"]),
        ("alloc", &["-unit=B"], &["Type: alloc_space", "2000B 100% byte[]"]),
        ("lock", &[], &["Type: delay", "3ms 100% a.Shop.pay"]),
    ] {
        let text = top(kind, options);
        assert!(expected.iter().all(|part| text.contains(part)), "{expected:?} in {text}");
    }
}

/// For each thread: its name, its type of weight, and the weight of each innermost frame.
fn firefox_threads(profile: &Value) -> Value {
    let thread = |thread: &Value| {
        let at = |table: &str, column: &str, row: &Value| thread[table][column][row.as_u64().unwrap() as usize].clone();
        let mut weights = std::collections::BTreeMap::new();
        for (stack, row) in thread["samples"]["stack"].as_array().unwrap().iter().zip(0..) {
            let name = at("funcTable", "name", &at("frameTable", "func", &at("stackTable", "frame", stack)));
            let name = thread["stringArray"][name.as_u64().unwrap() as usize].as_str().unwrap();
            *weights.entry(name).or_insert(0) += thread["samples"]["weight"][row].as_i64().unwrap();
        }
        json!([thread["name"], thread["samples"]["weightType"], weights])
    };
    profile["threads"].as_array().unwrap().iter().map(thread).collect()
}

#[test]
fn firefox_profiles_have_a_track_for_each_thread() {
    let scratch = Scratch::new();
    let large = shop().objects("jdk.ObjectAllocationSample", 1, "a.Shop.load", "[J", 5 << 30);
    let file = scratch.file("in.jfr", large.build());
    let read =
        |kind| serde_json::from_str::<Value>(&convert(&file, &format!("--to firefox --profile {kind}")).ok()).unwrap();
    let cpu = read("cpu");
    assert_eq!((&cpu["meta"]["interval"], &cpu["meta"]["startTime"]), (&json!(10.0), &json!(1.7e12)));
    let expected = json!([
        ["worker-1", "samples", {"java.util.List.add": 5}],
        ["worker-2", "samples", {"[no stack trace]": 1, "a.Shop.pay": 4}],
    ]);
    assert_eq!(firefox_threads(&cpu), expected);
    assert_eq!(firefox_threads(&read("alloc")), json!([["worker-2", "bytes", {"byte[]": 2000, "long[]": 5i64 << 30}]]));
    assert_eq!(firefox_threads(&read("lock"))[0][2]["a.Ledger"], 3);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_flame_graph_answers_to_keys_and_the_mouse_and_keeps_names_as_text() {
    let scratch = Scratch::new();
    let file = scratch.file("in.jfr", shop().samples(10, &HOSTILE.join(";")).build());
    jfrkit!("convert", "-o", scratch.path("out.html"), "--title", HOSTILE[0], "--exclude", "[no*", file).ok();
    let seen = explore(&scratch.path("out.html"), "/pay$/");
    assert!(seen["text"].as_str().unwrap().starts_with(HOSTILE[0]), "{seen}");
    assert_eq!([&seen["names"][1], &seen["names"][2]], HOSTILE[..2]);
    assert_eq!((&seen["foreign"], &seen["painted"]), (&json!(0), &json!(true)));
    assert_eq!(seen["matches"], "40 ms (21.05%) matched");
    assert_eq!(seen["found"], json!(["a.Shop.pay · 40 ms (21.05%) · own 40 ms", "all"]));
    assert_eq!(seen["zoomed"][1], "a.Shop.pay");
    assert_eq!(seen["caller"][0], "a.Shop.main · 90 ms (47.37%) · own 0 ns");
    assert_eq!(seen["reset"][1], "all");
    assert_eq!(seen["tooltip"], format!("{}\n100 ms (52.63%)\nown 0 ns", HOSTILE[0]));
    assert_eq!(seen["clicked"][1], HOSTILE[0]);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_flame_graph_of_100_000_frames_draws_only_what_can_be_seen() {
    let stack =
        |number: u32| (0..5).map(|digit| format!("a.B.m{}", number / 10u32.pow(4 - digit) % 10)).collect::<Vec<_>>();
    let recording = (0..100_000).step_by(5).fold(MadeUp::jvm(), |made, number| {
        made.samples(1, &format!("{};a.B.n{number};a.C.d;a.C.e;a.C.f", stack(number).join(";")))
    });
    let scratch = Scratch::new();
    jfrkit!("convert", "-o", scratch.path("out.html"), scratch.file("in.jfr", recording.build())).ok();
    let seen = explore(&scratch.path("out.html"), "n99995");
    assert_eq!((&seen["boxes"], &seen["redraw"]["boxes"]), (&json!(111_111), &json!(1111)));
    assert!(seen["found"][0].as_str().unwrap().starts_with("a.B.n99995 · 1 sample"), "{seen}");
}
