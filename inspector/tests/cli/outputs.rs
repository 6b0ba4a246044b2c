//! Where output goes, and who may read it. Links in a scratch folder stand for the devices.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use jfrkit_fixtures::recording;

use crate::support::{Run, Scratch, jfrkit};

/// A folder with `in.jfr`, and the links `fd1`, `fd2` and `fd3` to a process's own descriptors.
fn folder() -> Scratch {
    let scratch = Scratch::new();
    scratch.file("in.jfr", std::fs::read(recording("shop-jdk25.jfr")).unwrap());
    (1..=3).for_each(|fd| symlink(format!("/proc/self/fd/{fd}"), scratch.path(&format!("fd{fd}"))).unwrap());
    scratch
}

fn shell(scratch: &Scratch, script: &str) -> Run {
    let binaries = Path::new(env!("CARGO_BIN_EXE_jfrkit")).parent().unwrap();
    let mut bash = Command::new("bash");
    bash.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()))
        .current_dir(scratch.path(""));
    let output = bash.args(["-e", "-o", "pipefail", "-c", script]).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[test]
fn standard_output_under_another_name_gets_only_the_data() {
    let scratch = folder();
    shell(&scratch, "jfrkit scrub in.jfr plain.jfr; ln -s fd1 twice").ok();
    for script in ["jfrkit scrub in.jfr fd1 | cat > o", "jfrkit scrub in.jfr twice > o", "jfrkit scrub in.jfr o > o"] {
        shell(&scratch, &format!("{script}; cmp o plain.jfr")).fails(0, "Wrote 24 events");
    }
}

#[test]
fn a_file_that_the_shell_appends_to_is_appended_to() {
    let scratch = folder();
    let expected = shell(&scratch, "echo earlier; jfrkit summary in.jfr").ok();
    for fd in 1..=3 {
        let script = format!("echo earlier > log; jfrkit summary in.jfr -o fd{fd} {fd}>> log; cat log");
        assert_eq!(shell(&scratch, &script).ok(), expected, "{fd}");
    }
}

#[test]
fn an_input_that_the_shell_opened_is_never_replaced() {
    let scratch = folder();
    shell(&scratch, "jfrkit dump in.jfr > in.jsonl; cp in.jsonl saved.jsonl; cp in.jfr recording_0.jfr").ok();
    for script in [
        "jfrkit scrub - in.jfr < in.jfr",
        "jfrkit print - -o in.jfr < in.jfr",
        "jfrkit print in.jfr >> in.jfr",
        "jfrkit merge in.jfr -o fd1 >> in.jfr",
        "jfrkit encode - -o in.jsonl < in.jsonl",
        "jfrkit disassemble --max-chunks 1 - < recording_0.jfr",
    ] {
        shell(&scratch, script).fails(2, "also an input");
    }
    shell(&scratch, "cmp in.jsonl saved.jsonl; cmp in.jfr recording_0.jfr").ok();
    assert!(std::fs::read(scratch.path("in.jfr")).unwrap() == std::fs::read(recording("shop-jdk25.jfr")).unwrap());
}

#[test]
fn what_is_made_from_a_recording_is_as_private_as_that() {
    let script = "umask 022; mkdir out; echo old > out/replaced.jfr
        jfrkit scrub in.jfr out/scrubbed.jfr; jfrkit merge - -o out/replaced.jfr < in.jfr; jfrkit repair . -o out/folder.jfr
        jfrkit disassemble -o out in.jfr; jfrkit dump in.jfr -o out/dump.jsonl; jfrkit encode out/dump.jsonl -o out/encoded
        jfrkit convert --to parquet -o out/lake in.jfr; jfrkit convert --to csv -o out/tables/ in.jfr";
    for (mode, expected) in [(0o600, "600\n"), (0o440, "640\n"), (0o666, "644\n")] {
        let scratch = folder();
        std::fs::set_permissions(scratch.path(""), PermissionsExt::from_mode(0o755)).unwrap();
        std::fs::set_permissions(scratch.path("in.jfr"), PermissionsExt::from_mode(mode)).unwrap();
        shell(&scratch, script).ok();
        assert_eq!(shell(&scratch, "find out -type f ! -name .lock -printf '%m\\n' | sort -u").ok(), expected);
    }
}

#[test]
fn who_asks_for_json_gets_errors_as_json() {
    let shop = jfrkit_fixtures::recording("shop-jdk25.jfr");
    for (run, kind, text) in [
        (jfrkit!("report", "--format", "json", "nowhere.jfr"), "io", "nowhere.jfr"),
        (jfrkit!("query", "Reqest", shop, "--json"), "invalid", "did you mean `shop.Request`"),
        (jfrkit!("report", "--format=JSON", "--since", "1h", shop), "no-events", "range"),
        (jfrkit!("summary", "--json", "--snice", "1s", shop), "invalid", "--snice"),
        (jfrkit!("summary", "--json", file!().replace("inspector/", "")), "recording", "outputs.rs"),
    ] {
        let error = &serde_json::from_str::<serde_json::Value>(&run.stderr).unwrap()["error"];
        assert_eq!((run.code, &*run.stdout, error["kind"].as_str()), (2, "", Some(kind)), "{run:?}");
        assert!(error["message"].as_str().unwrap().contains(text), "{error}");
    }
}

#[test]
fn rewriting_says_what_it_did_in_json() {
    let (shop, scratch) = (jfrkit_fixtures::recording("shop-jdk25.jfr"), Scratch::new());
    let [scrubbed, merged, repaired] = [
        jfrkit!("scrub", "--json", "--exclude-events", "shop.Request", shop, scratch.path("a.jfr")),
        jfrkit!("merge", "--format", "json", shop, shop, "-o", scratch.path("b.jfr")),
        jfrkit!("repair", "--json", shop, "-o", scratch.path("c.jfr")),
    ]
    .map(|run| serde_json::from_str::<serde_json::Value>(&run.ok()).unwrap());
    assert_eq!([&scrubbed["removed"], &scrubbed["removed_by_type"]["shop.Request"]], [20, 20]);
    assert_eq!([&merged["chunks"], &repaired["chunks"], &repaired["removed"]], [4, 2, 0]);
    assert_eq!(repaired["events"].as_u64(), scrubbed["events"].as_u64().map(|events| events + 20));
}

#[test]
fn a_call_tree_indents_at_forks_and_leaves_out_what_is_small() {
    let made = jfrkit_fixtures::MadeUp::jvm().samples(120, "a.A.main;a.A.serve;a.A.rank;a.A.sort");
    let made =
        made.samples(59, "a.A.main;a.A.serve;a.A.parse").samples(20, "a.A.main;a.A.serve").samples(1, "a.A.idle");
    let tree = crate::support::on(&made.build(), "convert --to tree --weight samples").ok();
    let expected = [
        " 99.5%         a.A.main",
        " 99.5%  10.0%  a.A.serve",
        " 60.0%         + a.A.rank",
        " 60.0%  60.0%    a.A.sort",
        " 29.5%  29.5%  + a.A.parse",
    ];
    assert!(tree.starts_with("CPU profile: 200 samples.") && tree.lines().skip(4).eq(expected), "{tree}");
}

#[test]
fn long_output_is_the_same_in_any_pipe_as_in_a_file() {
    let scratch = folder();
    let print = "jfrkit print --json long.jfr";
    shell(&scratch, &format!("for _ in $(seq 200); do cat in.jfr; done > long.jfr; {print} > file.json")).ok();
    assert!(scratch.path("file.json").metadata().unwrap().len() > 10 << 20);
    // The last has a pipe that is open for reading too.
    for script in
        ["@ | cmp - file.json", "@ | (sleep 1; cmp - file.json)", "mkfifo p; cmp p file.json & @ 1<>p; wait $!"]
    {
        shell(&scratch, &script.replace('@', print)).ok();
    }
    assert_eq!(shell(&scratch, &format!("{print} | head -c 9000000 | wc -c")).ok(), "9000000\n");
}
