//! Reads the scores in JMH's output, since a command that starts JMH cannot be told to write them to a file.

use std::collections::BTreeMap;
use std::io::{self, BufRead};
use std::path::Path;

use jfrkit::decoder::Recording;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::{Value, json};

/// How the output names each mode, and how the result file and the folders do.
const MODES: [(&str, &str, &str); 4] = [
    ("Throughput", "thrpt", "Throughput"),
    ("Average time", "avgt", "AverageTime"),
    ("Sampling time", "sample", "SampleTime"),
    ("Single shot", "ss", "SingleShotTime"),
];
const ALLOCATION: &str = "gc.alloc.rate.norm";
const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

#[derive(Default)]
struct Fork {
    only_warms_up: bool,
    scores: Vec<f64>,
    bytes: Vec<f64>,
}

#[derive(Default)]
struct Benchmark {
    name: String,
    mode: usize,
    threads: u64,
    iterations: usize,
    params: BTreeMap<String, String>,
    unit: String,
    forks: Vec<Fork>,
}

impl Benchmark {
    fn measured(&self) -> impl Iterator<Item = &Fork> {
        self.forks.iter().filter(|fork| !fork.only_warms_up)
    }

    fn folder(&self) -> String {
        let params = self.params.iter().map(|(name, value)| format!("-{name}-{value}"));
        let name = format!("{}-{}{}", self.name, MODES[self.mode].2, String::from_iter(params));
        utf8_percent_encode(&name, ENCODED).to_string()
    }
}

/// The benchmarks of a run, in the order in which they ran.
pub(super) struct Results(Vec<Benchmark>);

impl Results {
    /// `clean` takes the secrets out of a benchmark's parameters.
    pub(super) fn read(output: impl BufRead, clean: impl Fn(&str) -> String) -> io::Result<Self> {
        // The locale may make the point a comma, and the ± a question mark.
        let score = Regex::new(r"(\d+(?:[.,]\d+)?)(?: \S*\(99.9%\) \S+)? +(ops/\w+|\w+/op)$").expect("it is valid");
        let (mut benchmarks, mut awaits_score) = (Vec::<Benchmark>::new(), false);
        for line in output.split(b'\n') {
            let line = String::from_utf8_lossy(&line?).trim_end().to_owned();
            let after = |label: &str| line.split_once(label).map(|(_, rest)| rest);
            let number = |text: &str| text.split(' ').next().and_then(|number| number.parse::<u64>().ok());
            benchmarks.extend(after("# JMH version: ").map(|_| Benchmark::default()));
            let Some(benchmark) = benchmarks.last_mut() else { continue };
            if let Some(name) = after("# Benchmark: ") {
                benchmark.name = name.to_owned();
            } else if let Some(mode) = after("# Benchmark mode: ") {
                benchmark.mode = MODES.iter().position(|known| mode.starts_with(known.0)).unwrap_or_default();
            } else if let Some(threads) = after("# Threads: ").and_then(number) {
                benchmark.threads = threads;
            } else if let Some(iterations) = after("# Measurement: ").and_then(number) {
                benchmark.iterations = iterations as usize;
            } else if let Some(params) = after("# Parameters: (").and_then(|rest| rest.strip_suffix(')')) {
                benchmark.params = parameters(&clean(params));
            } else if line.contains("# Fork: ") || line.contains("# Warmup Fork: ") {
                benchmark.forks.push(Fork { only_warms_up: line.contains("Warmup"), ..Fork::default() });
            } else if let Some(fork) = benchmark.forks.last_mut() {
                // What the benchmark prints can come between an iteration's number and its score.
                awaits_score = after("Iteration ").map_or(awaits_score, |_| !line.contains("# Warmup Iteration "));
                let found = score.captures(&line).and_then(|it| Some((it[1].replace(',', ".").parse().ok()?, it)));
                if line.contains(&format!("{ALLOCATION}:")) && fork.bytes.len() < fork.scores.len() {
                    fork.bytes.push(found.map_or(0.0, |(bytes, _)| bytes));
                } else if let Some((score, found)) = found.filter(|_| awaits_score) {
                    fork.scores.push(score);
                    (benchmark.unit, awaits_score) = (found[2].to_owned(), false);
                }
            }
        }
        Ok(Self(benchmarks))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// JMH goes on after a benchmark that throws, and exits with 0.
    pub(super) fn failed(&self) -> Option<&str> {
        let is_whole = |it: &Benchmark| {
            it.measured().next().is_some() && it.measured().all(|fork| fork.scores.len() >= it.iterations.max(1))
        };
        self.0.iter().find(|benchmark| !is_whole(benchmark)).map(|benchmark| &*benchmark.name)
    }

    /// For each fork, where its recording belongs, unless it only warmed up.
    pub(super) fn places(&self) -> Vec<Option<String>> {
        let forks = self.0.iter().flat_map(|benchmark| benchmark.forks.iter().map(move |fork| (benchmark, fork)));
        let place = |((benchmark, fork), number): ((&Benchmark, &Fork), usize)| {
            (!fork.only_warms_up).then(|| format!("{}/fork-{number}.jfr", benchmark.folder()))
        };
        forks.zip(1..).map(place).collect()
    }

    /// As `-rf json` writes them, but only what `diff` reads.
    pub(super) fn to_json(&self) -> Value {
        let one = |it: &Benchmark| {
            let raw = |of: fn(&Fork) -> &Vec<f64>| Vec::from_iter(it.measured().map(of));
            json!({
                "jmhVersion": "", "benchmark": it.name, "mode": MODES[it.mode].1, "threads": it.threads, "params": it.params,
                "primaryMetric": { "scoreUnit": it.unit, "rawData": raw(|fork| &fork.scores) },
                "secondaryMetrics": { ALLOCATION: { "scoreUnit": "B/op", "rawData": raw(|fork| &fork.bytes) } },
            })
        };
        self.0.iter().map(one).collect()
    }
}

/// Of `a = 1, b = x, y`. A value may have commas in it.
fn parameters(text: &str) -> BTreeMap<String, String> {
    let mut params = Vec::<(String, String)>::new();
    for part in text.split(", ") {
        match (part.split_once(" = "), params.last_mut()) {
            (Some((name, value)), _) => params.push((name.to_owned(), value.to_owned())),
            (None, Some((_, value))) => *value += &format!(", {part}"),
            (None, None) => {}
        }
    }
    params.into_iter().collect()
}

pub(super) fn is_of_a_fork(recording: &Path) -> bool {
    let chunk = Recording::open(recording).ok().and_then(|recording| recording.chunks().next()?.ok());
    chunk.is_some_and(|chunk| {
        let descriptions = chunk.events().flatten().filter(|event| event.ty().name() == "jdk.JVMInformation");
        descriptions.take(1).any(|event| {
            event
                .get("javaArguments")
                .and_then(|it| it.as_str())
                .is_some_and(|it| it.starts_with(jfrkit::diff::JMH_FORK))
        })
    })
}
