//! `scrub` with a time range.

use std::path::Path;

use jfrkit_fixtures::{ChunkBuilder, Payload, jdk, recording};
use serde_json::Value;

use super::{events_in, printed};
use crate::support::{Scratch, jfrkit};

const SECOND: i64 = 1_000_000_000;

/// The chunk for one second of async-profiler, with two samples. Only the first has the interval, of 50 ms.
fn profiler_chunk(second: i64) -> Vec<u8> {
    let mut chunk = ChunkBuilder::new()
        .event_type("profiler.Log", &[])
        .event_type("jdk.ActiveSetting", &["id: long", "name: String", "value: String"])
        .event_type("jdk.JVMInformation", &["jvmVersion: String"])
        .event_type("jdk.ExecutionSample", &["state: String"]);
    if second == 0 {
        let interval = Payload::new().int(chunk.type_id("jdk.ExecutionSample")).text("interval").text("50000000");
        chunk = chunk.event("jdk.ActiveSetting", 0, interval).event("jdk.JVMInformation", 0, Payload::new().text("25"));
    }
    for tenth in [2, 7] {
        let ticks = second * SECOND + tenth * SECOND / 10;
        chunk = chunk.event("jdk.ExecutionSample", ticks, Payload::new().text("STATE_DEFAULT"));
    }
    let mut bytes = chunk.build();
    for start in [32, 48] {
        let later = i64::from_be_bytes(bytes[start..start + 8].try_into().unwrap()) + second * SECOND;
        bytes[start..start + 8].copy_from_slice(&later.to_be_bytes());
    }
    bytes
}

fn weight(file: &Path) -> u64 {
    let stacks = jfrkit!("convert", "--to", "collapsed", "--weight", "total", file);
    assert!(!stacks.stderr.contains("assume"), "{stacks:?}");
    stacks.stdout.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap()).sum()
}

/// From the start of the first chunk to the end of the last, in nanoseconds since the Unix epoch.
fn span(file: &Path) -> [i128; 2] {
    let chunks = Vec::from_iter(jfrkit::decoder::Recording::open(file).unwrap().chunks().map(Result::unwrap));
    let (start, last) = (|at: usize| chunks[at].start_time().unix_nanos().unwrap(), chunks.len() - 1);
    [start(0), start(last) + chunks[last].duration().nanos().unwrap()]
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_cut_keeps_the_settings_wherever_they_were_stated() {
    let scratch = Scratch::new();
    let input = scratch.file("in.jfr", (0..5).flat_map(profiler_chunk).collect::<Vec<_>>());
    let (out, start) = (scratch.path("out.jfr"), span(&input)[0]);
    for (since, until, samples) in [(500, 1500, 2), (3100, 4500, 3)] {
        let said = jfrkit!("scrub", "--since", format!("{since}ms"), "--until", format!("{until}ms"), input, out).ok();
        assert!(
            said.lines().count() == 5 && said.contains(&format!("Removed {} of 12 events.", 10 - samples)),
            "{said}"
        );
        assert_eq!(weight(&out), samples * 50_000_000);
        let [from, to] = span(&out).map(|nanos| nanos - start);
        assert!((since * 1_000_000 - from) <= 1 && from <= since * 1_000_000 && to == until * 1_000_000, "{from} {to}");
        assert!(jfrkit!("validate", out).ok().starts_with("0 faults"));
        let jdk = jdk(25);
        assert!(jdk.jfr(&["print"], &out).contains("jvmVersion = \"25\""));
    }
    jfrkit!("scrub", "--since", "3s", "--exclude-events", "JVMInformation", input, out).ok();
    assert!(!printed(&out).contains("JVMInformation") && weight(&out) == 200_000_000);
}

#[test]
fn a_cut_of_a_jvm_has_the_events_in_the_range_and_the_jvms_description() {
    let (scratch, input) = (Scratch::new(), recording("catalog-base.jfr.gz"));
    let out = scratch.path("out.jfr");
    jfrkit!("scrub", "--since", "300ms", "--until", "600ms", input, out).ok();
    let of = |types: &str, file: &Path, range: &[&str]| -> Vec<Value> {
        let print = [&["print", "--json", "--events", types, file.to_str().unwrap()], range].concat();
        events_in(&crate::support::run(&print, b"").stdout)
    };
    let samples = of("ExecutionSample", &out, &[]);
    assert!(!samples.is_empty() && samples == of("ExecutionSample", &input, &["--since", "300ms", "--until", "600ms"]));
    let description = "ActiveSetting,JVMInformation,GCConfiguration";
    assert!(!of(description, &out, &[]).is_empty() && of(description, &out, &[]) == of(description, &input, &[]));
    let start = span(&input)[0];
    assert_eq!(span(&out), [start + 300_000_000, start + 600_000_000]);
}
