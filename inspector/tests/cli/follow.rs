//! `--follow`, on real JVMs that do as a test tells them.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use jfrkit_fixtures::{jdk, program, recording};
use serde_json::Value;

use crate::support::{Scratch, jfrkit};

/// A process that is killed if the test fails.
struct Process {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Process {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    fn jvm(version: u32, scratch: &Scratch) -> Self {
        let repository = format!("-XX:FlightRecorderOptions:repository={}", scratch.path("").display());
        Self::start(jdk(version).command("java").arg(repository).arg(program("Obedient.java")))
    }

    fn follower(scratch: &Scratch, command: &[&str]) -> Self {
        // Tests that run in the background inherit an ignored SIGINT, and the command would go on ignoring it.
        let mut jfrkit = Command::new("env");
        jfrkit.args(["--default-signal=INT", env!("CARGO_BIN_EXE_jfrkit")]);
        Self::start(jfrkit.args(command).args(["--follow", "--events", "Tick"]).arg(scratch.path("")))
    }

    fn order(&mut self, orders: &[&str]) {
        for order in orders {
            writeln!(self.child.stdin.as_ref().unwrap(), "{order}").unwrap();
            assert_eq!(self.lines.next().unwrap().unwrap(), "done");
        }
    }

    fn signal(&self, name: &str) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -{name} {}", self.child.id())]).status().unwrap().success()
        );
    }

    /// The numbers of the next ticks, after checking that their constants had come with them.
    fn ticks(&mut self, most: usize) -> Vec<u64> {
        let number = |line: std::io::Result<String>| {
            let tick: Value = serde_json::from_str(&line.unwrap()).unwrap();
            let number = tick["number"].as_u64().unwrap();
            assert!(tick["text"].as_str().unwrap().ends_with(&format!(" {}", number / 2)), "{tick}");
            assert!(
                tick["stackTrace"][0].as_str().unwrap().starts_with("Obedient.tick") && tick["eventThread"] == "main"
            );
            number
        };
        self.lines.by_ref().take(most).map(number).collect()
    }

    /// The exit code, and the warnings about anything but a slow start.
    fn end(mut self) -> (Option<i32>, String) {
        let mut said = String::new();
        self.child.stderr.take().unwrap().read_to_string(&mut said).unwrap();
        (self.child.wait().unwrap().code(), said.lines().filter(|line| !line.contains("still waiting")).collect())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}

const JSON_LINES: [&str; 3] = ["convert", "--to", "jsonl"];

#[test]
#[ignore = "needs the tools of .ci/install"]
fn each_event_comes_once_through_flushes_and_rotations() {
    for version in [17, 21, 25] {
        let scratch = Scratch::new();
        let mut early = Process::follower(&scratch, &JSON_LINES);
        let mut jvm = Process::jvm(version, &scratch);
        // The JVM waits for its next order, so these can only have come through flushes of one open chunk.
        for first in [0, 150] {
            jvm.order(&["tick 150"]);
            assert_eq!(early.ticks(150), Vec::from_iter(first..first + 150));
        }
        jvm.order(&["tick 700", "rotate", "rotate", "tick 1000"]);
        let mut late = Process::follower(&scratch, &JSON_LINES);
        assert_eq!(late.ticks(1), [0]);
        // Neither follower's output is read now, so they get the rest from files that have been deleted.
        jvm.order(&["rotate", "tick 3000", "rotate", "tick 999"]);
        jvm.child.stdin.take();
        assert!(jvm.child.wait().unwrap().success());
        assert_eq!(early.ticks(usize::MAX), Vec::from_iter(300..6000));
        assert_eq!(late.ticks(usize::MAX), Vec::from_iter(1..6000));
        assert_eq!([early.end(), late.end()], [(Some(0), String::new()), (Some(0), String::new())]);
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn ctrl_c_ends_a_whole_document_and_a_killed_jvm_ends_the_following() {
    let scratch = Scratch::new();
    let mut jvm = Process::jvm(25, &scratch);
    let mut printer = Process::follower(&scratch, &["print", "--json", "--where", "number >= 3"]);
    let mut follower = Process::follower(&scratch, &JSON_LINES);
    jvm.order(&["tick 5"]);
    assert_eq!(follower.ticks(5), [0, 1, 2, 3, 4]);

    let mut document = printer.lines.next().unwrap().unwrap();
    printer.signal("INT");
    document.extend(printer.lines.by_ref().map(Result::unwrap));
    assert_eq!(serde_json::from_str::<Value>(&document).unwrap()["recording"]["events"].as_array().unwrap().len(), 2);
    assert_eq!(printer.end(), (Some(0), String::new()));

    jvm.signal("KILL");
    assert!(follower.ticks(usize::MAX).is_empty());
    let (code, said) = follower.end();
    assert!(code == Some(0) && said.contains("after its last flush are missing"), "{code:?} {said}");
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn deleted_chunks_are_told_of() {
    let scratch = Scratch::new();
    let mut jvm = Process::jvm(25, &scratch);
    let mut follower = Process::follower(&scratch, &JSON_LINES);
    jvm.order(&["tick 2"]);
    assert_eq!(follower.ticks(2), [0, 1]);
    follower.signal("STOP");
    jvm.order(&["tick 1", "rotate", "tick 5", "rotate", "forget", "rotate", "tick 1"]);
    follower.signal("CONT");
    assert_eq!(follower.ticks(2), [2, 8]);
    follower.signal("INT");
    let (code, said) = follower.end();
    assert!(code == Some(3) && said.contains("were deleted before they could be read"), "{code:?} {said}");
}

#[test]
fn what_cannot_be_followed_is_refused() {
    let scratch = Scratch::new();
    let folder = scratch.path("");
    jfrkit!("print", "--follow", recording("shop-jdk25.jfr")).fails(2, "only a folder can be followed");
    jfrkit!("convert", "--to", "pprof", "--follow", folder).fails(2, "--follow is for jsonl");
    jfrkit!("print", "--follow", "--where", "site = a.B.c", folder).fails(2, "`site` without --app");
    for second in [0, 1] {
        std::fs::create_dir(scratch.path(&format!("2026_03_01_12_00_0{second}_{}", std::process::id()))).unwrap();
    }
    jfrkit!("print", "--follow", folder).fails(2, "2 processes record into this folder");
    let old = Scratch::new();
    old.file("2026_03_01_12_00_00.part", "");
    jfrkit!("print", "--follow", old.path("")).fails(2, "JDK 14 or later");
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn what_a_killed_jvm_left_is_passed_over_for_the_next_one() {
    let scratch = Scratch::new();
    let (mut killed, mut witness) = (Process::jvm(25, &scratch), Process::follower(&scratch, &JSON_LINES));
    killed.order(&["tick 2"]);
    assert_eq!(witness.ticks(2), [0, 1]);
    drop((killed, witness));
    // In a container, the next JVM has the same process id.
    let left = scratch.path("").read_dir().unwrap().next().unwrap().unwrap().path();
    let reused = scratch.path(&format!("2026_03_01_12_00_00_{}", std::process::id()));
    std::fs::create_dir(&reused).unwrap();
    for chunk in left.read_dir().unwrap().map(|entry| entry.unwrap()) {
        std::fs::copy(chunk.path(), reused.join(chunk.file_name())).unwrap();
        let copy = std::fs::File::options().write(true).open(reused.join(chunk.file_name())).unwrap();
        copy.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    }

    let mut follower = Process::follower(&scratch, &JSON_LINES);
    let mut jvm = Process::jvm(25, &scratch);
    jvm.order(&["tick 5"]);
    assert_eq!(follower.ticks(5), [0, 1, 2, 3, 4]);
}

#[test]
fn a_folder_that_goes_before_its_first_chunk_does_not_end_the_following() {
    use jfrkit::decoder::Recording;

    let scratch = Scratch::new();
    let [probe, real] =
        [0, 1].map(|second| scratch.path(&format!("2026_03_01_12_00_0{second}_{}", std::process::id())));
    std::fs::create_dir(&probe).unwrap();
    let mut chunks = Recording::follow(scratch.path(""), || false).unwrap().chunks_past_damage();
    std::fs::remove_dir(probe).and_then(|()| std::fs::create_dir(&real)).unwrap();
    std::fs::copy(recording("shop-jdk25.jfr"), real.join("2026_03_01_12_00_01.jfr")).unwrap();
    assert_eq!(chunks.next().unwrap().unwrap().events_named("shop.Request").count(), 10);
}
