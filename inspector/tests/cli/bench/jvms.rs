//! `jfrkit bench` on real JVMs.

use std::process::Command;

use jfrkit_fixtures::{jdk, program};
use serde_json::Value;

use super::{bench, report};
use crate::support::{Scratch, jfrkit};

const ONCE: [&str; 2] = ["--max-runs", "1"];

/// The command that runs Gated.java, but for its arguments.
fn gated(version: u32, scratch: &Scratch) -> String {
    let (jdk, classes) = (jdk(version), scratch.path(""));
    assert!(jdk.command("javac").arg("-d").arg(&classes).arg(program("Gated.java")).status().unwrap().success());
    format!("'{}' -Xmx64m -cp '{}' Gated", jdk.command("java").get_program().display(), classes.display())
}

fn names(report: &Value, direction: &str) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["direction"] == direction);
    findings.map(|it| format!("{} {}", it["kind"].as_str().unwrap(), it["name"].as_str().unwrap())).collect()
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

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_fork_counts_once_and_no_jdk_adds_to_standard_output() {
    for version in [8, 11, 17, 21, 25] {
        let scratch = Scratch::new();
        let (java, [output, kept]) = (gated(version, &scratch), ["output", "kept"].map(|name| scratch.path(name)));
        let [base, head] = [1, 4].map(|work| format!("{java} fork work {work} > '{}'", output.display()));
        let found = report(&bench(&base, &head, &["--max-runs", "1", "--keep", kept.to_str().unwrap()]));
        assert!(names(&found, "worse").contains(&"allocation Gated.format".to_owned()), "JDK {version}: {found}");
        assert_eq!(std::fs::read_to_string(output).unwrap(), "done\n", "JDK {version}");
        let thrown =
            jfrkit!("query", "JavaExceptionThrow", "--by", "thrownClass", "--format", "csv", kept.join("base"));
        assert!(thrown.stdout.contains("ArithmeticException,1\n"), "JDK {version}: {thrown:?}");
        let mistyped = java.replace("-Xmx64m", "-XX:+Mistyped");
        bench(&mistyped, &mistyped, &ONCE).fails(2, "Unrecognized VM option 'Mistyped'");
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_jvm_that_halts_or_runs_out_of_memory_is_no_pass_and_no_better() {
    let scratch = Scratch::new();
    let java = gated(25, &scratch);
    for (head, cause) in [("halt", "killed or halted"), ("hoard", "its heap was full"), ("throw", "an exception ended")]
    {
        let found = report(&bench(&format!("{java} work 60"), &format!("{java} {head}; true"), &ONCE));
        assert!(found["verdict"] != "pass" && names(&found, "better").is_empty(), "{found}");
        assert!(found["warnings"].to_string().contains(cause), "{head}: {found}");
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn only_the_load_of_a_server_counts() {
    let scratch = Scratch::new();
    let (java, port) = (gated(25, &scratch), scratch.path("port"));
    // The head starts with far more work, and does the same for each request.
    let [base, head] = [1, 10].map(|start_up| format!("{java} serve {start_up} '{}'", port.display()));
    let [ready, load] = [1, 20].map(|requests| format!("{java} ask {requests} '{}'", port.display()));
    let kept = scratch.path("kept");
    let options = ["--ready", &ready, "--warm-up", &load, "--load", &load, "--keep", kept.to_str().unwrap()];
    let found = report(&bench(&base, &head, &[&ONCE[..], &options].concat()));
    let totals = |report: &Value, name: &str| {
        let total = report["totals"].as_array().unwrap().iter().find(|total| total["name"] == name).unwrap();
        ["before", "after"].map(|side| total[side].as_f64().unwrap())
    };
    for report in [found, report(&jfrkit!("diff", "--json", kept.join("base"), kept.join("head")))] {
        assert_eq!(totals(&report, "jdk.JavaExceptionThrow"), [20.0; 2], "{report}");
    }
}
