//! The file that JMH writes with `-rf json`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;

use super::{Fork, Repeat, Score};
use crate::error::{Error, Result};
use crate::text_files;

/// A file is JMH's if one of these keys comes within its first bytes. Other JSON beside a recording can be gigabytes.
const MARKS: [&str; 2] = ["\"jmhVersion\"", "\"warmupIterations\""];
const BYTES_TO_A_MARK: u64 = 4096;
/// What `-prof gc` calls the bytes of an operation. Up to JMH 1.36 a dot stands before it.
const ALLOCATION: &str = "gc.alloc.rate.norm";
const NANOS: [(&str, f64); 7] =
    [("ns", 1.0), ("us", 1e3), ("ms", 1e6), ("s", 1e9), ("min", 60e9), ("hr", 3600e9), ("day", 86_400e9)];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Benchmark {
    benchmark: String,
    mode: Mode,
    threads: f64,
    #[serde(default)]
    params: BTreeMap<String, String>,
    primary_metric: Metric,
    #[serde(default)]
    secondary_metrics: BTreeMap<String, Metric>,
}

/// The variants are spelled as in the names of JMH's folders.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
enum Mode {
    #[serde(rename = "thrpt")]
    Throughput,
    #[serde(rename = "avgt")]
    AverageTime,
    #[serde(rename = "sample")]
    SampleTime,
    #[serde(rename = "ss")]
    SingleShotTime,
}

/// A number that is none is the string "NaN".
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    #[serde(default)]
    score: Value,
    score_unit: String,
    /// By fork and iteration.
    #[serde(default)]
    raw_data: Vec<Vec<Value>>,
    /// The same, with pairs of a time and its count.
    #[serde(default)]
    raw_data_histogram: Vec<Vec<Vec<(f64, f64)>>>,
}

impl Metric {
    /// By fork and iteration. With `-Djmh.json.rawData=false` there is only the score.
    fn values(&self) -> Vec<Vec<f64>> {
        let mean = |times: &Vec<(f64, f64)>| {
            times.iter().map(|(time, count)| time * count).sum::<f64>() / times.iter().map(|it| it.1).sum::<f64>()
        };
        let plain = self.raw_data.iter().map(|fork| fork.iter().filter_map(Value::as_f64).collect());
        let forks = Vec::from_iter(plain.chain(self.raw_data_histogram.iter().map(|it| it.iter().map(mean).collect())));
        if forks.is_empty() { vec![Vec::from_iter(self.score.as_f64())] } else { forks }
    }
}

impl Benchmark {
    fn name(&self) -> String {
        let params = self.params.iter().map(|(name, value)| format!("-{name}-{value}"));
        format!("{}-{:?}{}", self.benchmark, self.mode, String::from_iter(params))
    }

    fn forks(&self) -> Result<Vec<Fork>, String> {
        let unit = &self.primary_metric.score_unit;
        let time = if self.mode == Mode::Throughput { unit.strip_prefix("ops/") } else { unit.strip_suffix("/op") };
        let &(_, scale) = NANOS.iter().find(|it| Some(it.0) == time).ok_or(format!("has the unknown unit `{unit}`"))?;
        let to_nanos = |score: f64| match self.mode {
            Mode::Throughput => self.threads * scale / score,
            _ => score * scale,
        };
        let allocation = self.secondary_metrics.iter().find(|(name, _)| name.ends_with(ALLOCATION));
        let mut bytes = allocation.map(|(_, metric)| metric.values()).unwrap_or_default().into_iter();
        let forks = self.primary_metric.values().into_iter().map(|scores| Fork {
            nanos: scores.into_iter().map(to_nanos).filter(|nanos| nanos.is_normal() && *nanos > 0.0).collect(),
            bytes: bytes.next().unwrap_or_default().into_iter().map(|bytes| bytes.max(0.0)).collect(),
            threads: self.threads,
            repeat: if self.mode == Mode::SingleShotTime { Repeat::Once } else { Repeat::Timed },
        });
        let forks = Vec::from_iter(forks);
        if forks.iter().any(|fork| fork.nanos.is_empty()) {
            Err("has a fork without a score".into())
        } else {
            Ok(forks)
        }
    }
}

pub(super) fn read(file: &Path) -> Result<Vec<Score>> {
    let mut start = Vec::new();
    File::open(file)
        .and_then(|file| DecodeReaderBytes::new(file).take(BYTES_TO_A_MARK).read_to_end(&mut start))
        .map_err(|error| Error::io(file, error))?;
    if !MARKS.iter().any(|mark| String::from_utf8_lossy(&start).contains(mark)) {
        return Ok(Vec::new());
    }
    let benchmarks: Vec<Benchmark> = serde_json::from_str(&text_files::read_text(file)?)
        .map_err(|error| Error::in_file(file, format!("JMH's results cannot be read: {error}")))?;
    let score = |benchmark: &Benchmark| {
        let (name, folder) = (benchmark.name(), file.parent().unwrap_or(file).to_owned());
        let forks = benchmark.forks().map_err(|fault| Error::in_file(file, format!("{name} {fault}")))?;
        Ok(Score { name, file: file.to_owned(), folder, forks })
    };
    benchmarks.iter().map(score).collect()
}

/// JMH encodes the name of a folder as a form encodes its fields.
pub(super) fn decoded(name: &str) -> String {
    percent_decode_str(&name.replace('+', " ")).decode_utf8_lossy().into_owned()
}
