//! `jfrkit bench`. Most commands here stand in for a program: they copy a recording to where they are told to record.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jfrkit_fixtures::{jdk, program};
use serde_json::Value;

use crate::support::{Run, Scratch, jfrkit};
use jfrkit_fixtures::MadeUp;

/// Leaves the times of the shell, which are all noise, out of the verdict.
const WHOLE_RUN: [&str; 2] = ["--since", "0s"];

fn profile(rank: u64) -> Vec<u8> {
    let made = MadeUp::jvm().setting("jdk.ExecutionSample", "period", "1 ms").samples(rank, "a.App.main;a.App.rank");
    made.samples(1000, "a.App.main;a.App.parse").samples(1000, "a.App.main;a.App.audit").build()
}

fn copying(recording: &Path) -> String {
    format!("cp '{}' \"${{JFRKIT_RECORD%%,*}}\"", recording.display())
}

fn bench(base: &str, head: &str, options: &[&str]) -> Run {
    crate::support::run(&[&["bench", "--json", "--base", base, "--head", head], options].concat(), &[])
}

#[track_caller]
fn report(run: &Run) -> Value {
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"))
}

#[test]
fn the_sides_take_turns_and_their_runs_can_be_kept() {
    let scratch = Scratch::new();
    let [base, head] = [("base", 1000), ("head", 2500)].map(|(side, rank)| {
        format!(
            "printf '{side} ' >> '{}'; {}",
            scratch.path("order").display(),
            copying(&scratch.file(side, profile(rank)))
        )
    });
    let kept = scratch.path("kept");
    let options = [&WHOLE_RUN[..], &["--keep", kept.to_str().unwrap()]].concat();
    let run = bench(&base, &head, &options).fails(1, "head run 3 of 3: ");
    assert_eq!(std::fs::read_to_string(scratch.path("order")).unwrap(), "base head head base base head ");
    assert_eq!(report(&run)["findings"][0]["name"], "a.App.rank");
    let again = jfrkit!("diff", "--json", kept.join("base"), kept.join("head"));
    assert_eq!(report(&again)["findings"], report(&run)["findings"]);
    bench(&base, &head, &options).fails(2, "is not empty");
}

#[test]
fn runs_are_added_only_while_they_can_settle_the_result() {
    let scratch = Scratch::new();
    let runs = |recording: Vec<u8>| {
        let command = copying(&scratch.file("run.jfr", recording));
        let report =
            report(&bench(&command, &command, &[&WHOLE_RUN[..], &["--runs", "1", "--max-runs", "4"]].concat()));
        (report["verdict"].as_str().unwrap().to_owned(), report["head_runs"].as_u64().unwrap())
    };
    assert_eq!(runs(profile(1000)), ("pass".to_owned(), 1));
    assert_eq!(runs(MadeUp::jvm().samples(2, "a.App.main").build()), ("inconclusive".to_owned(), 4));
    assert_eq!(runs(MadeUp::jvm().build()), ("inconclusive".to_owned(), 1));
    bench("true", "true", &["--runs", "5", "--max-runs", "4"]).fails(2, "less than --runs");
}

#[test]
fn the_systems_times_show_what_the_recordings_do_not() {
    let scratch = Scratch::new();
    let copy = copying(&scratch.file("run.jfr", profile(1000)));
    let counting = format!("i=0; while [ $i -lt 300000 ]; do i=$((i+1)); done; {copy}");
    let found = report(&bench(&copy, &counting, &[]));
    assert_eq!([&found["findings"][0]["name"], &found["findings"][0]["measure"]], ["process", "process CPU time"]);
}

#[test]
fn a_command_that_fails_or_records_nothing_is_an_error_with_its_output() {
    let run = bench("echo out; printf 'bad \\033[2J' >&2; exit 7", "true", &[]).fails(2, "base run 1");
    assert!(
        run.stderr.contains("exit status: 7; its output:\nout\nbad \\u001b[2J") && run.stdout.is_empty(),
        "{run:?}"
    );
    bench("echo hello", "true", &[]).fails(2, "recorded nothing").fails(2, "hello");
    bench(": > \"${JFRKIT_RECORD%%,*}\"", "true", &[]).fails(2, "halted or killed");
}

#[test]
fn an_interrupt_leaves_no_process_and_no_file() {
    let (scratch, temporary) = (Scratch::new(), tempfile::tempdir().unwrap());
    let pids = scratch.path("pids");
    let script = format!(
        "sleep 600 & a=$!; setsid sleep 600 & echo $a $! $$ > '{0}.new'; mv '{0}.new' '{0}'; wait",
        pids.display()
    );
    let mut command = Command::new(env!("CARGO_BIN_EXE_jfrkit"));
    command.args(["bench", "--base", &script, "--head", "true"]).env("TMPDIR", temporary.path()).stderr(Stdio::null());
    let (mut bench, start) = (command.spawn().unwrap(), Instant::now());
    while !pids.exists() && start.elapsed() < Duration::from_secs(60) {
        std::thread::sleep(Duration::from_millis(10));
    }
    // A test that runs in the background inherits an ignored SIGINT, and both take the same path.
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", bench.id())]).status().unwrap().success());
    assert_eq!(std::os::unix::process::ExitStatusExt::signal(&bench.wait().unwrap()), Some(15));
    let pids = std::fs::read_to_string(pids).unwrap();
    assert_eq!(pids.split_whitespace().filter(|pid| !Path::new("/proc").join(pid).exists()).count(), 3, "{pids}");
    assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn jvms_are_recorded_unchanged_and_several_make_one_run() {
    for jdk in [11, 25].map(jdk) {
        let (scratch, temporary) = (Scratch::new(), tempfile::Builder::new().prefix("a b,c").tempdir().unwrap());
        let classes = scratch.path("classes");
        assert!(jdk.command("javac").arg("-d").arg(&classes).arg(program("Billing.java")).status().unwrap().success());
        let java = format!("'{}' -cp '{}' Billing", jdk.command("java").get_program().display(), classes.display());
        let [base, head] = ["base", "throws"].map(|case| format!("{java} base 1 && {java} {case} 20"));
        let mut command = Command::new(env!("CARGO_BIN_EXE_jfrkit"));
        command.args(["bench", "--json", "--max-runs", "1", "--base", &base, "--head", &head]);
        let done = command.env("TMPDIR", temporary.path()).output().unwrap();
        let found: Value = serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
        assert!(found["findings"].to_string().contains("\"callers\":[\"Billing.quantity\""), "{found}");
        assert!(found["warnings"].to_string().contains("recordings of 2 processes"), "{found}");
    }
}
