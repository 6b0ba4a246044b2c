//! What people type for a query, one option on each line: `--where`, `--show`, `--by`, `--sort`, `--every`, `--since`
//! and `--during`.
#![no_main]

use std::sync::LazyLock;

use jfrkit::decoder::Recording;
use jfrkit::{Filter, Input, Query, Result};

static RECORDING: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut modern = Vec::new();
    jfrkit::rewrite::merge(&mut Input::new(Recording::from_bytes(jfrkit_fixtures::legacy_recording())), &mut modern)
        .unwrap();
    modern
});

fn run(text: &str) -> Result<()> {
    let (mut query, mut filter) = (Query::new("ExecutionSample"), Filter::new());
    for (option, value) in text.split('\n').enumerate().filter(|(_, value)| !value.is_empty()) {
        match option {
            0 => filter = filter.condition(value)?,
            1 => query = query.show(value)?,
            2 => query = query.by(value),
            3 => query = query.sort(value)?,
            4 => query = query.every(value)?,
            5 => filter = filter.since(value.parse()?),
            _ => filter = filter.during(value)?,
        }
    }
    query.write(&mut Input::new(Recording::from_bytes(&*RECORDING)).jobs(1).filter(filter), std::io::sink())
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = run(text);
});
