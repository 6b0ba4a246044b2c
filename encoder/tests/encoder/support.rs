use std::path::Path;
use std::process::Command;
use std::time::Duration;

use jfrkit_decoder::{Chunk, Recording};
use jfrkit_encoder::{Context, Event, Writer};
use jfrkit_fixtures::example;
use jfrkit_format_spec::FromEvent;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

pub(crate) const JDKS: [u32; 4] = [11, 17, 21, 25];
/// 2023-11-14T22:13:20Z
pub(crate) const START: i64 = 1_700_000_000_000_000_000;
pub(crate) const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub(crate) fn cases(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases, failure_persistence: None, ..Config::default() }
}

pub(crate) fn written<E: Event>(events: &[E]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new());
    events.iter().for_each(|event| writer.write(event, Context::at_unix_nanos(START)).unwrap());
    writer.finish().unwrap()
}

pub(crate) fn chunks(bytes: &[u8]) -> Vec<Chunk> {
    Recording::from_bytes(bytes.to_vec()).chunks().collect::<Result<_, _>>().unwrap()
}

pub(crate) fn try_read<T: FromEvent>(bytes: &[u8]) -> jfrkit_decoder::Result<Vec<T>> {
    Recording::from_bytes(bytes.to_vec()).typed().collect()
}

pub(crate) fn read<T: FromEvent>(bytes: &[u8]) -> Vec<T> {
    try_read(bytes).unwrap()
}

pub(crate) fn read_file<T: FromEvent>(path: impl AsRef<Path>) -> Vec<T> {
    Recording::open(path).unwrap().typed().collect::<Result<_, _>>().unwrap()
}

pub(crate) fn saved(bytes: &[u8]) -> tempfile::TempPath {
    let path = tempfile::Builder::new().suffix(".jfr").tempfile().unwrap().into_temp_path();
    std::fs::write(&path, bytes).unwrap();
    path
}

/// The `values` of each event that `jfr print --json` shows.
pub(crate) fn printed_by(jdk: &jfrkit_fixtures::Jdk, path: &Path) -> Vec<Value> {
    let json: Value = serde_json::from_str(&jdk.jfr(&["print", "--json"], path)).unwrap();
    json["recording"]["events"].as_array().unwrap().iter().map(|event| event["values"].clone()).collect()
}

/// Runs an example, and gives the file that it wrote and what it printed.
pub(crate) fn run_example(name: &str, arguments: &[&str]) -> (tempfile::TempPath, String) {
    let path = saved(b"");
    let output = Command::new(example(name)).arg(&path).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (path, String::from_utf8(output.stdout).unwrap())
}
