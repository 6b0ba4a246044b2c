//! What a benchmark harness measured: the cost of one operation.

mod criterion;
mod jmh;

use std::path::{Path, PathBuf};

use super::stats::Point;
use crate::error::Result;

/// How a harness repeats an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Repeat {
    /// For a fixed time in each iteration.
    Timed,
    /// Once in each iteration, on each thread.
    Once,
    /// In batches, between which the harness works in the same process.
    Batches,
}

/// What one process measured of one benchmark, without its warm-up. Each list has a value for each iteration.
#[derive(Clone, Debug)]
pub(super) struct Fork {
    /// The time that one thread took for an operation. It is not empty, and each is above zero.
    pub(super) nanos: Vec<f64>,
    /// What an operation allocated, if that was measured.
    pub(super) bytes: Vec<f64>,
    pub(super) threads: f64,
    pub(super) repeat: Repeat,
}

impl Fork {
    pub(super) fn operations_in(&self, nanos: f64) -> f64 {
        nanos * self.threads * mean(&Vec::from_iter(self.nanos.iter().map(|each| 1.0 / each))).value
    }
}

/// One benchmark in one result file.
#[derive(Clone, Debug)]
pub(super) struct Score {
    /// With its mode and parameters.
    pub(super) name: String,
    pub(super) file: PathBuf,
    /// The folder that holds the recordings of these forks, if any were made.
    pub(super) folder: PathBuf,
    /// In the order in which they ran. There is at least one.
    pub(super) forks: Vec<Fork>,
}

impl Score {
    /// The benchmarks in a file; none unless JMH or criterion wrote it.
    pub(super) fn read(file: &Path) -> Result<Vec<Self>> {
        match file.extension() {
            _ if criterion::is_result(file) => Ok(vec![criterion::read(file)?]),
            Some(extension) if extension.eq_ignore_ascii_case("json") => jmh::read(file),
            _ => Ok(Vec::new()),
        }
    }

    /// Whether a folder or file has the name that JMH's profilers give this benchmark's.
    pub(super) fn is_named_by(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| jmh::decoded(&name.to_string_lossy()) == self.name)
    }

    /// The mean of the forks, with the variance that they or, if there is only one, its iterations give it.
    pub(super) fn point(&self, of: fn(&Fork) -> &[f64]) -> Option<Point> {
        let forks = self.forks.iter().map(|fork| Some(of(fork)).filter(|values| !values.is_empty()).map(mean));
        let forks = forks.collect::<Option<Vec<_>>>()?;
        let within = forks.iter().map(|fork| fork.variance).sum::<f64>() / (forks.len() as f64).powi(2);
        let Point { value, variance } = mean(&Vec::from_iter(forks.iter().map(|fork| fork.value)));
        Some(Point { value, variance: variance.max(within) })
    }
}

/// With its squared standard error.
pub(super) fn mean(values: &[f64]) -> Point {
    let count = values.len() as f64;
    let value = values.iter().sum::<f64>() / count;
    let squares = values.iter().map(|each| (each - value).powi(2)).sum::<f64>();
    Point { value, variance: squares / count / (count - 1.0).max(1.0) }
}
