//! The decoder on one thread, beside the jfrs crate.
//!
//! It reads the recordings that `bench/race.py` leaves in `target/bench-data`, or in `$JFRKIT_BENCH_DATA`.

use std::hint::black_box;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use criterion::{Criterion, SamplingMode, Throughput};
use jfrkit_decoder::{FieldPath, Recording};
use serde::Deserialize;

fn recording(kind: &str) -> Bytes {
    let default = Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/bench-data");
    let path = std::env::var_os("JFRKIT_BENCH_DATA").map_or(default, PathBuf::from).join(format!("{kind}-100.jfr"));
    std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}; run bench/race.py first", path.display())).into()
}

fn sum_by_path(file: &Bytes) -> i64 {
    let (mut bytes, mut total) = (FieldPath::new("bytes"), 0);
    for chunk in Recording::from_bytes(file.clone()).chunks() {
        for event in chunk.unwrap().events_named("shop.Request") {
            total += bytes.get(event.unwrap()).and_then(|value| value.as_i64()).unwrap();
        }
    }
    total
}

fn sum_by_serde(file: &Bytes) -> i64 {
    #[derive(Deserialize)]
    struct Request {
        bytes: i64,
    }
    let sum = |chunk: jfrkit_decoder::Chunk| -> i64 {
        chunk.events_named("shop.Request").map(|event| event.unwrap().deserialize::<Request>().unwrap().bytes).sum()
    };
    Recording::from_bytes(file.clone()).chunks().map(|chunk| sum(chunk.unwrap())).sum()
}

fn sum_by_jfrs(file: &Bytes) -> i64 {
    let (mut reader, mut total) = (jfrs::reader::JfrReader::new(Cursor::new(&file[..])), 0);
    for (mut events, chunk) in reader.chunks().map(Result::unwrap) {
        for event in events.events(&chunk).map(Result::unwrap).filter(|event| event.class.name() == "shop.Request") {
            total += i64::try_from(event.value().get_field("bytes").unwrap().value).unwrap();
        }
    }
    total
}

/// Mostly the indexing of constant pools, and so the skipping of stack frames.
fn count_sampled_frames(file: &Bytes) -> usize {
    let (mut frames, mut total) = (FieldPath::new("stackTrace.frames"), 0);
    for chunk in Recording::from_bytes(file.clone()).chunks() {
        for event in chunk.unwrap().events_named("jdk.ExecutionSample") {
            total += frames.get(event.unwrap()).and_then(|frames| frames.as_array()).map_or(0, |frames| frames.len());
        }
    }
    total
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let (events, profile) = (recording("events"), recording("profile"));
    assert_eq!([sum_by_path(&events), sum_by_serde(&events)], [sum_by_jfrs(&events); 2]);

    let mut group = criterion.benchmark_group("sum of bytes");
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Bytes(events.len() as u64));
    group.bench_function("jfrkit", |bencher| bencher.iter(|| sum_by_path(black_box(&events))));
    group.bench_function("jfrkit through serde", |bencher| bencher.iter(|| sum_by_serde(black_box(&events))));
    group.bench_function("jfrs", |bencher| bencher.iter(|| sum_by_jfrs(black_box(&events))));
    group.finish();

    let mut group = criterion.benchmark_group("profile");
    group.throughput(Throughput::Bytes(profile.len() as u64));
    group.bench_function("count sampled frames", |bencher| bencher.iter(|| count_sampled_frames(black_box(&profile))));
    group.finish();
    criterion.final_summary();
}
