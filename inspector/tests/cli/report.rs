//! `jfrkit report`: its formats and options. What it finds is tested beside each rule.

mod accounts;
mod pages;
mod processes;

use jfrkit_fixtures::HOSTILE;
use jfrkit_fixtures::service::*;
use serde_json::Value;

use crate::support::{Scratch, jfrkit, on};

fn report(recording: &[u8], options: &str) -> Value {
    serde_json::from_str(&on(recording, format!("report --json {options}").trim()).ok()).unwrap()
}

fn spinning(method: &str) -> Vec<u8> {
    service(|second| second.in_fault(|second| second.runs(100, &format!("{REQUEST};{method}"))))
}

#[test]
fn only_the_flag_makes_a_problem_fail() {
    let (faulty, healthy) = (spinning("shop.Loop.spin"), service(|second| second));
    assert!(on(&faulty, "report").ok().starts_with("1 problem\n"));
    assert_eq!(on(&faulty, "report --fail-on-problem").code, 1);
    assert!(on(&healthy, "report --fail-on-problem").ok().starts_with("No problem found\n"));
    on(&healthy, "report --since 1h").fails(2, "misses the recording");
}

#[test]
fn the_extension_chooses_the_format() {
    let scratch = Scratch::new();
    let recording = scratch.file("app.jfr", spinning("shop.Loop.spin"));
    for (name, start) in [
        ("a.html", "<!DOCTYPE html>"),
        ("a.md", "### 1 problem in"),
        ("a.json", "{"),
        ("a.txt", "1 problem in app.jfr"),
    ] {
        jfrkit!("report", recording, "-o", scratch.path(name)).ok();
        let written = std::fs::read_to_string(scratch.path(name)).unwrap();
        assert!(written.starts_with(start) && written.contains("shop.Loop.spin"), "{name}");
        let has_folder = written.replace(r"\\", r"\").contains(recording.to_str().unwrap());
        assert_eq!(has_folder, matches!(name, "a.json" | "a.txt"), "only what stays on this machine has paths: {name}");
    }
    jfrkit!("report", recording, "-o", recording).fails(2, "also an input");
}

#[test]
fn times_count_from_the_start_of_the_recording_whatever_the_range() {
    let report = report(&spinning("shop.Loop.spin"), "--since 4s");
    assert_eq!([&report["findings"][0]["from"], &report["findings"][0]["to"], &report["seconds"]], [8.0, 16.0, 20.0]);
}

#[test]
fn what_was_not_recorded_is_said_with_its_setting() {
    let recording = service(|second| {
        let declared =
            second.with(|made| made.declare("jdk.SocketRead", &[]).setting("jdk.SocketRead", "enabled", "false"));
        declared.with(|made| {
            ["jdk.ThreadPark", "jdk.ObjectAllocationSample"]
                .into_iter()
                .fold(made, |made, on| made.setting(on, "enabled", "true"))
        })
    });
    let report = on(&recording, "report").ok();
    assert!(
        report
            .contains("  io: the events were off; record with -XX:StartFlightRecording:+jdk.SocketRead#enabled=true\n"),
        "{report}"
    );
    assert!(report.contains("Most kinds of problem could not be checked"));
}

#[test]
fn names_from_a_recording_stay_text() {
    for name in HOSTILE {
        let recording = spinning(&name.replace("a.B.", "shop.B."));
        assert!(on(&recording, "report").ok().starts_with("1 problem\n"), "{name}");
        assert!(!on(&recording, "report").ok().contains('\u{1b}'));
        assert!(!on(&recording, "report --format html").ok().contains("<img"));
    }
}

/// The rules' sources are searched, since no set of recordings has every fault.
#[test]
fn every_command_that_a_rule_can_suggest_is_understood() {
    let rules = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/jobs/report/rules")).unwrap();
    let sources = String::from_iter(rules.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()));
    let literal = regex::Regex::new(r#""((?:query|convert|view|print|scrub) [^"]+|locks)""#).unwrap();
    let commands = std::collections::BTreeSet::from_iter(literal.captures_iter(&sources).map(|it| it[1].to_owned()));
    assert!(commands.len() >= 30, "{commands:?}");
    let scratch = Scratch::new();
    for command in commands {
        let mut run = std::process::Command::new(env!("CARGO_BIN_EXE_jfrkit"));
        run.args(command.split(' ')).arg(jfrkit_fixtures::recording("shop-jdk25.jfr")).current_dir(scratch.path(""));
        let run = run.output().unwrap();
        let said = String::from_utf8_lossy(&run.stderr);
        let lacks_the_events = said.contains("error: the recording has no ") || said.contains("matches `LongEntry`");
        assert!(run.status.success() || lacks_the_events, "{command}: {said}");
    }
}

/// The commands are run as a shell reads them, on files whose names need quoting.
#[cfg(unix)]
#[test]
#[ignore = "needs the corpus"]
fn each_command_that_digs_further_runs_on_real_incidents() {
    let folders =
        ["incidents", "field", "tokio", "cases/report"].map(|name| jfrkit_fixtures::shared(&format!("corpus/{name}")));
    let Some(folders) = folders.into_iter().collect::<Option<Vec<_>>>() else { return };
    let (scratch, mut commands) = (Scratch::new(), std::collections::BTreeSet::new());
    let files = folders.iter().flat_map(|folder| std::fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    for path in files.filter(|path| path.extension().is_some_and(|extension| extension == "gz")) {
        let copy = scratch.file("it's $HOME.jfr", std::fs::read(&path).unwrap());
        let report: Value = serde_json::from_str(&jfrkit!("report", "--json", copy).ok()).unwrap();
        for command in report["findings"].as_array().unwrap().iter().map(|it| it["command"].as_str().unwrap()) {
            let script = command.replacen("jfrkit", env!("CARGO_BIN_EXE_jfrkit"), 1);
            let run =
                std::process::Command::new("sh").args(["-c", &script]).current_dir(scratch.path("")).output().unwrap();
            assert!(run.status.success(), "{command}: {}", String::from_utf8_lossy(&run.stderr));
            commands.insert(command.to_owned());
        }
    }
    assert!(commands.len() >= 25, "{commands:?}");
}

#[test]
fn a_thread_that_is_not_there_is_no_all_clear() {
    let [sampled, dumped] = ["catalog-base.jfr.gz", "stuck-jdk25.jfr"].map(jfrkit_fixtures::recording);
    for recording in [&sampled, &dumped] {
        jfrkit!("report", "--thread", "nope-*", recording).fails(2, "no event is of a thread");
    }
    assert!(jfrkit!("report", "--thread", "left", dumped).ok().contains("(deadlock)"));
}
