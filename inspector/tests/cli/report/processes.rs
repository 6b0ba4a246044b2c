//! Several processes, and several recordings of one.

use jfrkit_fixtures::MadeUp;
use jfrkit_fixtures::service::*;
use serde_json::Value;

use super::report;
use crate::support::{Scratch, jfrkit};

/// These seconds of a JVM that started so many milliseconds after the Unix epoch.
fn jvm(started: i64, seconds: std::ops::Range<i64>, each: impl Fn(Second) -> Second) -> Vec<u8> {
    let second = |number| {
        let made =
            MadeUp::jvm().in_second(number).started("", started).setting("jdk.ExecutionSample", "period", "10 ms");
        each(Second { made: made.thread("http-1"), number }.runs(20, &format!("{REQUEST};shop.Catalog.find")))
            .made
            .build()
    };
    seconds.flat_map(second).collect()
}

fn pausing(started: i64, milliseconds: i64) -> Vec<u8> {
    jvm(started, 0..24, |second| second.collects("G1New", "G1 Evacuation Pause", milliseconds, 100))
}

#[test]
fn pauses_do_not_add_up_over_processes() {
    let scratch = Scratch::new();
    let mut arguments = vec!["report".into()];
    arguments.extend((0..30).map(|at| scratch.file(&format!("{at}.jfr"), pausing(at, 10))));
    let healthy = crate::support::run(&arguments, &[]).ok();
    assert!(healthy.starts_with("No problem found in 30 processes\n") && !healthy.contains("stood still"), "{healthy}");

    arguments.push(scratch.file("odd.jfr", pausing(30, 400)));
    let text = crate::support::run(&arguments, &[]).ok();
    assert!(
        text.starts_with("1 problem in 1 of 31 processes\n") && text.contains("\n1 problem in odd.jfr\n"),
        "{text}"
    );
    arguments.push("--json".into());
    let report: Value = serde_json::from_str(&crate::support::run(&arguments, &[]).ok()).unwrap();
    let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert!(finding["process"] == 30 && finding["recordings"][0].as_str().unwrap().ends_with("odd.jfr"));
    assert_eq!((finding["figures"]["pause_share"].as_f64().unwrap() * 100.0).round(), 40.0);
}

#[test]
fn processes_in_one_file_stay_apart() {
    let report = report(&[pausing(1, 100), pausing(2, 100)].concat(), "");
    assert_eq!(report["processes"].as_array().unwrap().len(), 2);
    assert!(report["findings"].as_array().unwrap().iter().all(|finding| finding["severity"] == "note"), "{report:#}");
}

#[test]
fn a_gap_is_no_time_and_a_chunk_counts_once() {
    let scratch = Scratch::new();
    let spinning = |second: Second| match (1008..1016).contains(&second.number) {
        true => second.runs(100, &format!("{REQUEST};shop.Loop.spin")),
        false => second,
    };
    let [early, again, late] =
        [0..12, 6..12, 1000..1024].map(|it| scratch.file(&format!("{}.jfr", it.start), jvm(0, it, spinning)));
    let report: Value = serde_json::from_str(&jfrkit!("report", "--json", early, again, late).ok()).unwrap();
    let finding = &report["findings"][0];
    assert_eq!([&report["seconds"], &finding["from"], &finding["to"]], [36.0, 1008.0, 1016.0]);
    // Seconds would count from the start of each file.
    assert!(finding["command"].as_str().unwrap().contains("Z --until "), "{finding:#}");
}
