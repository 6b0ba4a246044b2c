//! Telling apart the rows of several recordings.

use std::path::PathBuf;

use crate::support::{Scratch, jfrkit, json_lines};
use jfrkit_fixtures::MadeUp;

/// Two hosts, whose JVMs had thrown different numbers of exceptions before, and threw 5 and 7 more.
fn hosts(scratch: &Scratch) -> [PathBuf; 2] {
    [("web-1.jfr", 100, 105), ("web-2.jfr", 9000, 9007)].map(|(name, first, last)| {
        let made = MadeUp::jvm()
            .declare("jdk.ExceptionStatistics", &["throwables: long"])
            .declare("a.Tape", &["recording: int"]);
        let count = |made: MadeUp, count| made.events("jdk.ExceptionStatistics", 1, "", |fields| fields.int(count));
        scratch.file(name, count(count(made, first), last).events("a.Tape", 1, "", |fields| fields.int(3)).build())
    })
}

#[test]
fn rows_name_their_recording() {
    let scratch = Scratch::new();
    let [one, two] = hosts(&scratch).map(|path| path.display().to_string());
    let by_recording = format!("recording,count\n{one},2\n{two},2\n");
    assert_eq!(jfrkit!("query", "Exception*", "--by", "recording", "--format", "csv", one, two).ok(), by_recording);
    assert_eq!(
        jfrkit!("query", "Exception*", "--by", "recording", "--format", "csv", scratch.path("")).ok(),
        by_recording
    );
    for command in [&["convert", "--to", "csv", "--events"][..], &["query", "--format", "csv"]] {
        let csv = |files: &[&str]| crate::support::run(&[command, &["Exception*"], files].concat(), &[]).ok();
        let last_cells =
            Vec::from_iter(csv(&[&one, &two]).lines().map(|line| line.rsplit(',').next().unwrap().to_owned()));
        assert_eq!(last_cells, ["recording", &one, &one, &two, &two]);
        assert!(!csv(&[&one]).contains("recording"));
    }
    let rows = json_lines(&jfrkit!("convert", "--to", "jsonl", one, two).ok());
    assert_eq!([&rows[0]["recording"], &rows[3]["recording"], &rows[5]["recording_"]], [&one, &two, &two]);
    assert_eq!(rows[5]["recording"], 3);
}

#[test]
fn a_view_that_follows_a_counter_has_a_row_for_each_run() {
    let scratch = Scratch::new();
    let [one, two] = hosts(&scratch).map(|path| path.display().to_string());
    let rows = jfrkit!("view", "--format", "csv", "exception-count", one, two).ok();
    assert_eq!(rows, format!("Exceptions Thrown,Recording\n5,{one}\n7,{two}\n"));
    assert_eq!(jfrkit!("view", "--format", "csv", "exception-count", one).ok(), "Exceptions Thrown\n5\n");
}
