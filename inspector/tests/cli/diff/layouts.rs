//! Runs in folders, as people and JMH leave them.

use jfrkit_format_spec::wire::{HEADER_SIZE, Header};
use serde_json::Value;

use super::{assert_says, diff, doubled, outcome, profile, report, unchanged};
use crate::support::{Run, Scratch, jfrkit};
use jfrkit_fixtures::MadeUp;

fn folders(files: impl IntoIterator<Item = (impl AsRef<str>, MadeUp)>) -> Scratch {
    let scratch = Scratch::new();
    for (name, made) in files {
        std::fs::create_dir_all(scratch.path(name.as_ref()).parent().unwrap()).unwrap();
        scratch.file(name.as_ref(), made.build());
    }
    scratch
}

fn compare(scratch: &Scratch, format: &str) -> Run {
    jfrkit!("diff", "--format", format, "--base", scratch.path("base"), "--head", scratch.path("head"))
}

fn runs(report: &Value) -> [u64; 2] {
    ["base_runs", "head_runs"].map(|key| report[key].as_u64().unwrap())
}

fn other_program() -> MadeUp {
    let made = MadeUp::jvm().setting("jdk.ExecutionSample", "period", "1 ms");
    made.samples(1500, "a.Tool.main;a.Tool.read").samples(1500, "a.Tool.main;a.Tool.write")
}

#[test]
fn each_recording_in_a_folder_is_a_run() {
    for pattern in ["{}.jfr", "main-{}.jfr", "run{}/profile.jfr", "{}/app.jfr", "2026_03_01_12_00_0{}_71/chunk.jfr"] {
        let named = |side: &str, run: i32| format!("{side}/{}", pattern.replace("{}", &run.to_string()));
        // Added up, the sides would cost the same.
        let base = (1..=3).map(|run| (named("base", run), profile(|_| 100)));
        let found =
            report(compare(
                &folders(base.chain(
                    (1..=2).map(|run| {
                        (named("head", run), profile(|stack| if stack.contains("rank") { 350 } else { 100 }))
                    }),
                )),
                "json",
            ));
        assert_eq!((outcome(&found).as_str(), runs(&found)), ("regression; cpu worse a.App.rank", [3, 2]), "{pattern}");
    }
}

#[test]
fn the_chunks_of_one_process_are_one_run() {
    let chunks = |side: &'static str, seconds: &'static [i64]| {
        seconds.iter().map(move |&second| (format!("{side}/{second}.jfr"), unchanged().in_second(second)))
    };
    let found = report(compare(&folders(chunks("base", &[0, 1]).chain(chunks("head", &[9, 10, 20, 21]))), "json"));
    assert_eq!((outcome(&found).as_str(), runs(&found)), ("pass", [1, 2]));
    assert_eq!([&found["totals"][0]["before"], &found["totals"][0]["after"]], [6e9, 6e9]);
}

#[test]
fn a_process_whose_ticks_run_slow_is_still_one_run() {
    let chunk = |start_millis: i64, length_millis: i64, tick_millis: i64| {
        let mut bytes = unchanged().build();
        let mut header = Header::parse(&bytes).unwrap();
        header.start_nanos += start_millis * 1_000_000;
        header.duration_nanos = length_millis * 1_000_000;
        header.start_ticks = tick_millis * 1_000_000;
        bytes[..HEADER_SIZE].copy_from_slice(&header.to_bytes());
        bytes
    };
    let slow = [chunk(0, 600_000, 0), chunk(600_000, 1_000, 598_500)];
    let restarted = [chunk(0, 1_000, 0), chunk(1_000, 600_000, 0)];
    let scratch = Scratch::new();
    for (side, chunks) in [("base", &slow), ("head", &restarted)] {
        std::fs::create_dir(scratch.path(side)).unwrap();
        for (number, chunk) in chunks.iter().enumerate() {
            scratch.file(&format!("{side}/{number}.jfr"), chunk);
        }
    }
    assert_eq!(runs(&report(compare(&scratch, "json"))), [1, 2]);
    jfrkit!("assemble", scratch.path("base"), scratch.path("whole.jfr")).ok();
    assert!(std::fs::read(scratch.path("whole.jfr")).unwrap() == slow.concat());
}

#[test]
fn files_that_hide_different_numbers_of_runs_are_no_pass() {
    let scratch = Scratch::new();
    let joined = scratch.file("two.jfr", [0, 60].map(|second| profile(|_| 50).in_second(second).build()).concat());
    let found = report(jfrkit!("diff", "--json", joined, scratch.file("one.jfr", unchanged().build())));
    assert_ne!(found["verdict"], "pass");
    assert_says(&found["warnings"], "a run adds up differs (base: 2; head: 1)");
}

fn suite(pattern: &str, serving: MadeUp) -> Scratch {
    let named = |side: &str, name: &str| format!("{side}/{}", pattern.replace("{}", name));
    let sides = [("base", unchanged()), ("head", serving)].into_iter();
    folders(sides.flat_map(|(side, made)| [(named(side, "serve"), made), (named(side, "tool"), other_program())]))
}

#[test]
fn benchmarks_are_paired_by_their_paths() {
    for pattern in ["{}/profile.jfr", "run-1/{}/profile.jfr", "{}-1.jfr"] {
        assert_eq!(outcome(&report(compare(&suite(pattern, unchanged()), "json"))), "pass", "{pattern}");
        let found = report(compare(&suite(pattern, doubled("rank")), "json"));
        assert_eq!(outcome(&found), "regression; cpu worse a.App.rank", "{pattern}");
        assert_eq!(found["findings"][0]["benchmark"], "serve");
        assert_eq!([0, 1].map(|at| found["benchmarks"][at]["verdict"].clone()), ["regression", "pass"]);
    }
    let scratch = suite("{}/profile.jfr", doubled("rank"));
    let [a, b, c, d] =
        ["base/serve", "base/tool", "head/serve", "head/tool"].map(|it| scratch.path(it).join("profile.jfr"));
    assert_eq!(jfrkit!("diff", "--base", a, b, "--head", d, c).stdout, compare(&scratch, "text").stdout);
    insta::assert_snapshot!("suite", compare(&scratch, "text").stdout);
    assert!(compare(&scratch, "html").stdout.contains("\"serve: CPU\""));
    let junit = compare(&scratch, "junit").stdout;
    assert!(junit.contains("tests=\"4\" failures=\"1\"") && junit.contains("\"jfrkit.diff.tool.cpu\""), "{junit}");
}

#[test]
fn more_benchmarks_raise_the_bar_for_each() {
    let least = |report: &Value| report["sensitivity"][0]["in_total"].as_f64().unwrap();
    let alone = report(diff([unchanged()], [unchanged()], &["--json"]));
    let among_two = report(compare(&suite("{}/profile.jfr", unchanged()), "json"));
    assert!(least(&among_two["benchmarks"][0]) > least(&alone));
}

#[test]
fn a_benchmark_that_the_head_lacks_is_no_pass_and_a_new_one_is() {
    for (side, verdict) in [("base", "inconclusive"), ("head", "pass")] {
        let names = ["base/a.B.one/p.jfr", "head/a.B.one/p.jfr", &format!("{side}/a.B.two/p.jfr")];
        let found = report(compare(&folders(names.map(|name| (name, unchanged()))), "json"));
        assert_eq!(found["verdict"], verdict);
        assert_says(&found["not_compared"], &format!("a.B.two, since only the {side} has it"));
    }
}

#[test]
#[cfg(unix)]
fn links_and_archives_are_read_and_what_is_not_is_named() {
    let scratch = folders([
        ("base/a/run.jfr", unchanged()),
        ("head/a/run.jfr", unchanged()),
        ("head/a/run.jfr.bak", unchanged()),
        ("head/.old/run.jfr", unchanged()),
        ("base/linked/run.jfr", unchanged()),
        ("elsewhere/run.jfr", doubled("rank")),
        ("base/packed/run.jfr", unchanged()),
        ("run.jfr", doubled("parse")),
    ]);
    let pack = "mkdir head/packed; tar czf head/packed/run.tgz run.jfr; echo > log; tar cf head/logs.tar log
                ln -s ../elsewhere head/linked; ln -s .. head/a/up; ln -s nothing head/gone";
    assert!(std::process::Command::new("sh").args(["-ec", pack]).current_dir(scratch.path("")).status().is_ok());
    let found = report(compare(&scratch, "json"));
    assert_eq!(outcome(&found), "regression; cpu worse a.App.rank; cpu worse a.App.parse");
    for left_out in ["run.jfr.bak, whose name", ".old, a hidden", "logs.tar, an archive", "up, a link", "gone, a link"]
    {
        assert_says(&found["not_compared"], left_out);
    }
}

#[test]
fn different_workloads_are_never_a_pass() {
    let mixed = || [unchanged(), other_program()];
    for run in [diff([unchanged()], [other_program()], &["--json"]), diff(mixed(), mixed(), &["--json", "--shares"])] {
        let found = report(run);
        assert_ne!(found["verdict"], "pass");
        assert_says(&found["warnings"], "different workloads");
    }
    let swamped = unchanged().samples(30_000, "a.App.main;a.App.serve;a.App.log");
    assert!(!report(diff([unchanged()], [swamped], &["--json"]))["warnings"].to_string().contains("workloads"));
}
