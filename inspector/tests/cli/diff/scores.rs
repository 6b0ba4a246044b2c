//! Benchmarks that run for a fixed time, with the results of JMH and criterion and without them.

use std::path::Path;

use jfrkit_fixtures::{MadeUp, recording};
use serde_json::{Value, json};

use super::{BASE, assert_says, outcome, report};
use crate::support::{Scratch, jfrkit};

const LOOP: &str =
    "org.openjdk.jmh.runner.BenchmarkHandler$BenchmarkTask.call;a.jmh_generated.B_jmhTest.b_avgt_jmhStub";
const FOLDER: &str = "a.B.b-AverageTime-text-x+y%2Fz";

/// A fixed time, shared among the stacks of [`BASE`] as the percentages say that `scale` gives them.
fn fork(root: &str, scale: impl Fn(&str) -> u64) -> Vec<u8> {
    let all: u64 = BASE.iter().map(|(stack, samples)| samples * scale(stack)).sum();
    let made = MadeUp::jvm().setting("jdk.ExecutionSample", "period", "1 ms");
    let add = |made: MadeUp, &(stack, samples): &(&str, u64)| {
        made.samples(3000 * samples * scale(stack) / all, &format!("{root};{stack}"))
    };
    BASE.iter().fold(made, add).build()
}

fn result(name: &str, mode: &str, unit: &str, forks: &[f64]) -> Value {
    let raw = Vec::from_iter(forks.iter().map(|score| [0.99 * score, 1.01 * score]));
    json!({
        "jmhVersion": "1.37", "benchmark": name, "mode": mode, "threads": 1, "params": { "text": "x y/z" },
        "primaryMetric": { "score": forks[0], "scoreUnit": unit, "rawData": raw },
    })
}

fn put(scratch: &Scratch, name: &str, contents: impl AsRef<[u8]>) {
    std::fs::create_dir_all(scratch.path(name).parent().unwrap()).unwrap();
    scratch.file(name, contents);
}

/// Three runs a side, as `-prof jfr -rf json` leaves them. The head's `rank` costs `rank` percent of the base's.
fn runs(rank: u64, microseconds: Option<f64>) -> Scratch {
    let scratch = Scratch::new();
    for (side, rank, score) in [("base", 100, microseconds.map(|_| 100.0)), ("head", rank, microseconds)] {
        for run in 1..=3 {
            let profile = fork(LOOP, |stack| if stack.contains("rank") { rank } else { 100 });
            put(&scratch, &format!("{side}/run-{run}/{FOLDER}/profile.jfr"), profile);
            let results = score.map(|score| json!([result("a.B.b", "avgt", "us/op", &[score, score])]).to_string());
            results.iter().for_each(|results| put(&scratch, &format!("{side}/run-{run}/jmh-result.json"), results));
        }
    }
    scratch
}

fn compare(scratch: &Scratch, [base, head]: [&str; 2]) -> Value {
    report(jfrkit!("diff", "--json", scratch.path(base), scratch.path(head)))
}

const MADE: [&str; 2] = ["base", "head"];
const UNDONE: [&str; 2] = ["head", "base"];

fn score(report: &Value) -> [f64; 2] {
    let score = report["totals"].as_array().unwrap().iter().find(|total| total["name"] == "score").unwrap();
    ["before", "after"].map(|side| (score[side].as_f64().unwrap() * 1e3).round() / 1e3)
}

#[test]
fn the_score_says_whether_and_the_recordings_say_where() {
    let twice = runs(100, Some(200.0));
    assert_eq!(outcome(&compare(&twice, MADE)), "regression; cpu worse a.App.serve");
    assert_eq!(outcome(&compare(&twice, UNDONE)), "pass; cpu better a.App.serve");
    let slower = runs(400, Some(160.0));
    assert_eq!(outcome(&compare(&slower, MADE)), "regression; cpu worse a.App.rank");
    assert_eq!(outcome(&compare(&slower, UNDONE)), "pass; cpu better a.App.rank");
    assert_eq!(outcome(&compare(&runs(400, Some(100.0)), MADE)), "pass");
    let text = jfrkit!("diff", slower.path("base"), slower.path("head")).stdout;
    assert_eq!(text.lines().nth(1), Some("Score: time per operation 100 µs → 160 µs, +60%."));
}

#[test]
fn without_a_count_of_operations_shares_only_raise_a_suspicion() {
    for (rank, suspects) in [(100, 0), (400, 1)] {
        let found = compare(&runs(rank, None), MADE);
        assert_eq!((outcome(&found).as_str(), found["suspects"].as_array().unwrap().len()), ("inconclusive", suspects));
        assert_says(&found["advice"], "-rf json");
    }
    let scratch = runs(100, Some(200.0));
    (1..=3).for_each(|run| std::fs::remove_file(scratch.path(&format!("head/run-{run}/jmh-result.json"))).unwrap());
    assert_eq!(outcome(&compare(&scratch, MADE)), "inconclusive");
}

#[test]
fn results_are_found_beside_what_is_named_unless_both_sides_share_them() {
    let scratch = runs(100, Some(200.0));
    let within = |rest: &str| MADE.map(|side| format!("{side}/run-1/{FOLDER}{rest}"));
    for [base, head] in [within(""), within("/profile.jfr")] {
        assert_eq!(score(&compare(&scratch, [&base, &head])), [100e3, 200e3]);
    }
    for side in MADE {
        std::fs::rename(
            scratch.path(&format!("{side}/run-1/jmh-result.json")),
            scratch.path(&format!("{side}-1.json")),
        )
        .unwrap();
        std::fs::rename(scratch.path(&format!("{side}/run-1")), scratch.path(&format!("{side}-1"))).unwrap();
    }
    assert_eq!(score(&compare(&scratch, ["base-1", "head-1"])), [100e3, 200e3]);
    let [base, head, shared] = ["base-1", "head-1", "jmh.json"].map(|name| scratch.path(name));
    std::fs::rename(scratch.path("base-1.json"), &shared).unwrap();
    std::fs::remove_file(scratch.path("head-1.json")).unwrap();
    assert_eq!(
        outcome(&report(jfrkit!("diff", "--json", "--base", base, shared, "--head", head, shared))),
        "inconclusive"
    );
}

#[test]
fn every_mode_and_unit_gives_the_time_of_an_operation() {
    let scratch = Scratch::new();
    for (mode, unit, value) in
        [("thrpt", "ops/s", 500.0), ("thrpt", "ops/min", 30e3), ("avgt", "ns/op", 2e6), ("ss", "s/op", 2e-3)]
    {
        let mut result = result("a.B.b", mode, unit, &[value]);
        // As with -Djmh.json.rawData=false, and saved by PowerShell.
        result["primaryMetric"]["rawData"] = json!([]);
        let text = format!("\u{feff}{:#}", json!([result])).replace('\n', "\r\n");
        scratch.file("r.json", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
        assert_eq!(score(&compare(&scratch, ["r.json"; 2])), [2e6; 2], "{unit}");
    }
    let file = scratch.file("r.json", json!([result("a.B.b", "avgt", "ops/s", &[1.0])]).to_string());
    jfrkit!("diff", file, file).fails(2, "a.B.b-AverageTime-text-x y/z has the unknown unit `ops/s`");
    let file = scratch.file("r.json", "[{\"jmhVersion\": \"1.37\", ");
    jfrkit!("diff", file, file).fails(2, "r.json: JMH's results cannot be read");
}

#[test]
fn scores_are_paired_by_name_and_one_result_a_side_does_not_pass_a_clear_rise() {
    let scratch = Scratch::new();
    let judge = |head: &[(&str, f64)]| {
        let results = |all: &[(&str, f64)]| {
            Value::from_iter(all.iter().map(|&(name, score)| result(name, "thrpt", "ops/ms", &[score; 3]))).to_string()
        };
        scratch.file("base.json", results(&[("a.B.one", 100.0), ("a.B.two", 5.0)]));
        scratch.file("head.json", results(head));
        compare(&scratch, ["base.json", "head.json"])
    };
    assert_eq!(outcome(&judge(&[("a.B.two", 5.1), ("a.B.one", 98.0)])), "pass");
    assert_eq!(outcome(&judge(&[("a.B.one", 80.0), ("a.B.two", 5.0)])), "inconclusive");
    let found = judge(&[("a.B.one", 100.0), ("a.B.two", 2.5)]);
    assert_eq!(outcome(&found), "regression; cpu worse score");
    assert_eq!(found["findings"][0]["benchmark"], "a.B.two-Throughput-text-x y/z");
    let found = judge(&[("a.B.one", 100.0)]);
    assert_eq!(outcome(&found), "inconclusive");
    assert_says(&found["not_compared"], "a.B.two-Throughput-text-x y/z, since only the base has it");
}

/// Made with `jfrkit bench --keep` on Suite.java, whose head does its work twice.
#[test]
fn a_real_forks_warm_up_is_left_out() {
    let [base, head] = ["base", "twice"].map(|case| recording("jmh").join(case));
    let found = report(jfrkit!("diff", "--json", base, head));
    assert_eq!(outcome(&found), "regression; cpu worse feeds.Suite.copyOrders");
    // The warm-up is slower and three times as long, so with it the samples would not add up to the score.
    let sampled = ["before", "after"].map(|side| found["totals"][0][side].as_f64().unwrap());
    assert!(
        sampled.iter().zip(score(&found)).all(|(sampled, score)| (0.7..1.1).contains(&(sampled / score))),
        "{found}"
    );
    assert_eq!(report(jfrkit!("diff", "--json", head, base))["verdict"], "pass");
}

fn criterion(scratch: &Scratch, run: &str, id: &str, nanos: f64) {
    let folder = Path::new(run).join("target/criterion").join(id);
    // criterion keeps the result before the last one too.
    for (name, nanos) in [("new", nanos), ("base", 1.0)] {
        let file = |file: &str| folder.join(name).join(file).to_str().unwrap().to_owned();
        put(scratch, &file("benchmark.json"), json!({ "full_id": id, "directory_name": id }).to_string());
        let samples =
            json!({ "sampling_mode": "Linear", "iters": [10.0, 20.0], "times": [10.0 * nanos, 20.0 * nanos] });
        put(scratch, &file("sample.json"), samples.to_string());
    }
}

#[test]
fn criterions_results_count_as_jmhs_do() {
    let runs = |rank: u64, nanos: f64, ids: &[&str]| {
        let scratch = Scratch::new();
        for (side, rank, nanos) in [("base", 100, 1000.0), ("head", rank, nanos)] {
            for run in (1..=3).map(|run| format!("{side}/run-{run}")) {
                let scale = |stack: &str| if stack.contains("rank") { rank } else { 100 };
                put(&scratch, &format!("{run}/bench.jfr"), fork("criterion::bencher::Bencher<M>.iter", scale));
                ids.iter().zip([nanos, 50.0]).for_each(|(id, nanos)| criterion(&scratch, &run, id, nanos));
            }
        }
        scratch
    };
    let found = compare(&runs(400, 1600.0, &["serve/small"]), MADE);
    assert_eq!((outcome(&found).as_str(), score(&found)), ("regression; cpu worse a.App.rank", [1000.0, 1600.0]));
    let both = ["serve/small", "start"];
    assert_eq!(outcome(&compare(&runs(400, 1600.0, &both), MADE)), "regression; cpu worse score; cpu worse a.App.rank");
    assert_eq!(outcome(&compare(&runs(400, 1000.0, &both), MADE)), "pass");
    assert_eq!(outcome(&compare(&runs(100, 1000.0, &[]), MADE)), "inconclusive");
}
