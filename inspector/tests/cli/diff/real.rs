//! Recordings of real programs.

use std::path::Path;

use jfrkit_fixtures::{program, recording, shared};
use serde_json::Value;

use super::{outcome, report};
use crate::support::{Scratch, jfrkit};

fn diff(base: &Path, head: &Path) -> Value {
    report(jfrkit!("diff", "--format", "json", base, head))
}

fn finding<'a>(report: &'a Value, kind: &str) -> &'a Value {
    let mut findings = report["findings"].as_array().unwrap().iter();
    findings.find(|finding| finding["kind"] == kind).unwrap_or_else(|| panic!("no {kind} in {report}"))
}

#[test]
fn a_pattern_compiled_on_every_call() {
    let report = diff(&recording("catalog-base.jfr.gz"), &recording("catalog-regex.jfr.gz"));
    let found = finding(&report, "allocation");
    assert_eq!([&found["name"], &found["via"]], ["Catalog.validate", "java.util.regex.Pattern.compile"]);
    assert!(!outcome(&report).contains("Catalog.search"), "{report}");
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_preset_records_what_a_comparison_needs() {
    let preset = Path::new(env!("CARGO_MANIFEST_DIR")).join("../presets/ci.jfc");
    for jdk in [11, 25].map(jfrkit_fixtures::jdk) {
        let scratch = Scratch::new();
        let classes = scratch.path("classes");
        assert!(jdk.command("javac").arg("-d").arg(&classes).arg(program("Billing.java")).status().unwrap().success());
        let [base, head] = ["base", "throws"].map(|case| {
            let path = scratch.path(&format!("{case}.jfr"));
            let record = format!("-XX:StartFlightRecording=settings={},filename={}", preset.display(), path.display());
            let java = jdk.command("java").arg(record).arg("-cp").arg(&classes).args(["Billing", case, "20"]).output();
            assert!(java.as_ref().unwrap().status.success(), "{java:?}");
            path
        });
        let report = diff(&base, &head);
        let findings = report["findings"].as_array().unwrap();
        let thrown = findings.iter().find(|finding| finding["name"] == "jdk.JavaExceptionThrow").unwrap();
        assert_eq!(thrown["callers"][0], "Billing.quantity");
        assert!(!report["warnings"].to_string().contains("threshold"), "{report}");
        assert!(report["sensitivity"][0]["kind"] == "cpu" && report["totals"].to_string().contains("billing.Batch"));
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_fix_in_a_recording_of_jdk_9() {
    let [Some(before), Some(fixed)] =
        ["before", "fixed"].map(|name| shared(&format!("corpus/public/jmc-allocation_10s_{name}.jfr")))
    else {
        return;
    };
    let report = diff(&fixed, &before);
    assert_eq!(finding(&report, "allocation")["class"], "java.lang.Integer");
    assert_eq!(finding(&report, "allocation")["name"], "Allocator.go");
}

#[test]
#[ignore = "needs the corpus"]
fn a_profilers_recording_passes_against_itself() {
    for (name, kinds) in [
        ("grafana-cortex-dev-01__kafka-0__cpu_lock_alloc__0.jfr.gz", 3),
        ("grafana-wall.jfr.gz", 1),
        ("jmc-transitions_R28.2.jfr", 2),
    ] {
        let Some(path) = shared(&format!("corpus/public/{name}")) else { return };
        let report = diff(&path, &path);
        assert_eq!(
            (outcome(&report).as_str(), report["sensitivity"].as_array().unwrap().len()),
            ("pass", kinds),
            "{name}"
        );
    }
}

#[cfg(target_os = "linux")]
mod our_recorder {
    use std::hint::black_box;
    use std::process::Command;

    use jfrkit_encoder::{Recorder, Sampling};

    use super::*;

    const OUT: &str = "JFRKIT_TEST_RECORDING";

    #[inline(never)]
    fn checksum(rounds: u64) -> u64 {
        (0..rounds).map(black_box).fold(0, u64::wrapping_add)
    }

    #[inline(never)]
    fn rank(rounds: u64) {
        black_box((0..rounds).map(|number| black_box(number ^ 0x55)).max());
    }

    /// The sampler takes the whole process, so each run has one of its own.
    #[test]
    fn a_rust_function_is_named_and_not_the_library_below_it() {
        if let Ok(path) = std::env::var(OUT) {
            let recorder = Recorder::builder().sampling(Sampling::Period(std::time::Duration::from_millis(1)));
            let recorder = recorder.start(&path).unwrap();
            let mut seconds = 0.0;
            while seconds < 0.5 {
                let start = cpu_time::ThreadTime::now();
                black_box(checksum(black_box(1_000_000)));
                seconds += start.elapsed().as_secs_f64();
                rank(black_box(if path.ends_with("head.jfr") { 2_000_000 } else { 100_000 }));
            }
            recorder.stop().unwrap();
            return;
        }
        let (scratch, this_test) = (Scratch::new(), std::thread::current().name().unwrap().to_owned());
        let [base, head] = ["base.jfr", "head.jfr"].map(|name| {
            let mut again = Command::new(std::env::current_exe().unwrap());
            assert!(
                again.args(["--exact", &this_test]).env(OUT, scratch.path(name)).output().unwrap().status.success()
            );
            scratch.path(name)
        });
        assert_eq!(finding(&diff(&base, &head), "cpu")["name"], "cli::diff::real::our_recorder.rank");

        // It writes each sample as jdk.CPUTimeSample and again as jdk.ExecutionSample.
        let stacks = jfrkit!("convert", "--to", "collapsed", "--weight", "total", "--include", "checksum", base).stdout;
        let nanos: u64 = stacks.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum();
        assert!((350_000_000..750_000_000).contains(&nanos), "{nanos}");
    }
}
