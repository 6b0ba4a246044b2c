//! `jfrkit bench`. Most commands here stand in for a program: they copy a recording to where they are told to record.

mod jvms;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jfrkit_fixtures::recording;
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
        run.stderr.contains(r"exit status: 7; its output:\nout\nbad \\u001b[2J") && run.stdout.is_empty(),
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
fn a_mistyped_per_is_reported_after_the_first_run() {
    let scratch = Scratch::new();
    let command = copying(&scratch.file("run.jfr", profile(1000)));
    let run = bench(&command, &command, &["--per", "a.Reqest"]).fails(2, "the first run has no `a.Reqest` events");
    assert!(!run.stderr.contains("head run"), "{run:?}");
}

#[test]
fn a_process_that_left_only_its_chunks_is_read_and_is_no_pass() {
    let scratch = Scratch::new();
    let killed = |rank| {
        let chunk = scratch.file(&format!("{rank}.jfr"), profile(rank));
        format!("d=\"${{JFRKIT_RECORD%%,*}}.chunks\"; mkdir \"$d\"; cp '{}' \"$d/1.jfr\"", chunk.display())
    };
    let run = bench(&killed(1000), &killed(1000), &WHOLE_RUN).fails(3, "head run 3 of 3");
    assert_eq!(report(&run)["warnings"][0], "base run 1 ended early: a process was killed or halted");
    let whole = copying(&scratch.file("whole.jfr", profile(1000)));
    assert_eq!(report(&bench(&whole, &killed(2500), &WHOLE_RUN))["findings"][0]["name"], "a.App.rank");
}

/// Both files are of one run of Suite.java in every mode, with two forks after one that warms up, and `-prof gc`.
#[test]
fn jmhs_output_gives_the_scores_of_its_result_file() {
    let [output, results] = ["output.txt", "results.json"].map(|name| recording("jmh").join(name));
    let scores = |run: &Run| {
        let benchmarks = report(run)["benchmarks"].as_array().unwrap().clone();
        let figure = |it: &Value, at: usize| format!("{:.4e}", it["totals"][at]["after"].as_f64().unwrap());
        Vec::from_iter(benchmarks.iter().map(|it| (it["name"].to_string(), figure(it, 0), figure(it, 1))))
    };
    let expected = scores(&jfrkit!("diff", "--json", results, results));
    assert_eq!(expected.len(), 8);
    let filters = ["cat", r"sed -E 's/([0-9])\.([0-9])/\1,\2/g; s/±/?/; s/^(Iteration +2: )/\1the program prints\n/'"];
    for command in filters.map(|filter| format!("{filter} '{}'", output.display())) {
        assert_eq!(scores(&bench(&command, &command, &["--max-runs", "1"])), expected, "{command}");
    }
    let failing = format!("sed '/^Iteration   2/d' '{}'", output.display());
    bench(&failing, &failing, &[]).fails(2, "gave no whole score for feeds.Suite.json");
}

#[test]
fn a_revision_gets_a_work_tree_that_is_gone_afterwards() {
    let scratch = Scratch::new();
    let sh = |script: &str| Command::new("sh").args(["-ec", script]).current_dir(scratch.path("")).output().unwrap();
    scratch.file("old", profile(1000));
    scratch.file("new", profile(2500));
    let commit = "git -c user.name=test -c user.email=test@example.com commit -qm first";
    let made = sh(&format!(
        "git init -qb main; mkdir 'my app'; mv old 'my app/source'; git add 'my app'; {commit}; mv new 'my app/source'"
    ));
    assert!(made.status.success(), "{made:?}");
    let against = |revision: &str, build: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jfrkit"));
        command
            .args(["bench", "--since", "0s", "--against", revision, "--build", build])
            .current_dir(scratch.path("my app"));
        let done = command.args(["--", "sh", "-c", "cp built \"${JFRKIT_RECORD%%,*}\""]).output().unwrap();
        assert_eq!(sh("git worktree list").stdout.iter().filter(|&&byte| byte == b'\n').count(), 1);
        String::from_utf8([done.stdout, done.stderr].concat()).unwrap()
    };
    assert!(against("main", "cp source built").contains("Worse\n  cpu: a.App.rank\n"));
    assert!(against("main", "false").contains("the build of the base (`false`) failed"));
    assert!(against("mian", "true").contains("git knows no `mian`"));
}

#[test]
fn a_server_that_ends_or_is_never_ready_is_an_error() {
    let serve = |server: &str, ready: &str, load: &str| {
        bench(server, server, &["--ready", ready, "--load", load, "--ready-timeout", "1s"])
    };
    serve("echo port in use; exit 1", "false", "true").fails(2, "before it was ready").fails(2, "port in use");
    serve("sleep 600", "sleep 600", "true").fails(2, "was not ready after 1s");
    serve("sleep 600", "true", "echo refused; false").fails(2, "the load of base run 1").fails(2, "refused");
}
