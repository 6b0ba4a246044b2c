//! Where output goes, and who may read it. Links in a scratch folder stand for the devices.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use jfrkit_fixtures::recording;

use crate::support::{Run, Scratch};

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
