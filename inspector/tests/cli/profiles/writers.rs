//! Real recordings of each writer.

use jfrkit_fixtures::{recording, shared};

use super::convert;

fn sum(collapsed: &str) -> u64 {
    collapsed.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum()
}

/// The numbers were added up from the events that `print --json` shows.
#[test]
#[ignore = "needs the corpus"]
fn each_writers_events_are_chosen_and_weighed() {
    let cases: [(&str, &str, u64, u64, &str); 16] = [
        // The 47 samples of `main` share the 10 ms of one that was lost, each rounded to a nanosecond.
        ("made/cpu-time-jdk25.jfr", "cpu", 70, 710_000_002, "Modern.main;Modern.spin 47\n"),
        // Both ways of sampling allocations were on.
        ("public/grafana-uint64-ref-id.jfr.gz", "alloc", 373, 175_195_696, "Matcher.<init>;int[] 54\n"),
        // async-profiler: versions 2 to 4, and inside an IDE.
        ("public/grafana-cortex-dev-01__kafka-0__cpu_lock_alloc__0.jfr.gz", "alloc", 766, 1_606_418_432, ";byte[] "),
        ("public/grafana-goland-multichunk.jfr.gz", "lock", 17_104, 11_985_140_976, "ReentrantLock$NonfairSync "),
        ("public/grafana-new_spancontext.jfr.gz", "cpu", 472, 4_720_000_000, "TracingContextKt.inf 235\n"),
        ("public/jifa-ap-wall-20.jfr", "cpu", 517, 10_340_000_000, "EatMem.realEatMem;"),
        ("public/jifa-ap-wall-20.jfr", "wall", 12_508, 250_160_000_000, ";Monitor::wait;"),
        ("public/grafana-wall.jfr.gz", "cpu", 834, 8_340_000_000, "App.fib;App.fib"),
        ("public/grafana-wall.jfr.gz", "wall", 26_246, 262_460_000_000, "pthread_cond_timedwait"),
        ("public/grafana-FastSlow_2024_01_16_180855.jfr.gz", "wall", 1012 + 9542, 105_540_000_000, "Object.wait "),
        ("public/grafana-nativemem.jfr.gz", "native-memory", 57, 34_861, "os::malloc;"),
        // The JVM's first chunk, then Datadog's chunk in the place of the JVM's second.
        ("public/grafana-event-with-type-zero.jfr.gz", "cpu", 508 + 1512, 25_280_000_000, "JSONObject.quote"),
        // JDK 9, then format 0.9 of HotSpot and of JRockit, which states no period.
        ("public/jmc-allocation_10s_before.jfr", "cpu", 756, 7_560_000_000, "Allocator.main;Allocator.go"),
        ("public/jmc-8u40.jfr", "cpu", 19, 190_000_000, "sun.lwawt.LWWindowPeer.notifyUpdateCursor;"),
        ("public/jmc-8u40.jfr", "alloc", 69, 15_184_272, ";char[] "),
        ("public/jmc-transitions_R28.2.jfr", "cpu", 1262, 1262, "TransitionRunner$LockThread.doWork 1260\n"),
    ];
    for (name, kind, samples, total, frames) in cases {
        let Some(path) = shared(&format!("corpus/{name}")) else { return };
        let [counted, weighed] = ["samples", "total"]
            .map(|weight| convert(&path, &format!("--to collapsed --profile {kind} --weight {weight}")));
        assert_eq!((sum(&counted.stdout), sum(&weighed.stdout)), (samples, total), "{name} {kind}: {}", counted.stderr);
        assert!(counted.stdout.contains(frames), "{name} {kind}");
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn stacks_are_those_that_the_jdk_prints() {
    let jdk = jfrkit_fixtures::jdk(25);
    let scratch = crate::support::Scratch::new();
    let mut plain = Vec::new();
    std::io::copy(
        &mut flate2::read::GzDecoder::new(std::fs::File::open(recording("catalog-base.jfr.gz")).unwrap()),
        &mut plain,
    )
    .unwrap();
    let file = scratch.file("plain.jfr", plain);
    let printed = jdk.jfr(&["print", "--json", "--stack-depth", "999", "--events", "ExecutionSample"], &file);
    let printed: serde_json::Value = serde_json::from_str(&printed).unwrap();
    let mut counts = std::collections::BTreeMap::new();
    for event in printed["recording"]["events"].as_array().unwrap() {
        let frames = event["values"]["stackTrace"]["frames"].as_array().unwrap().iter().rev().map(|frame| {
            let [class, method] =
                [&frame["method"]["type"]["name"], &frame["method"]["name"]].map(|name| name.as_str().unwrap());
            let line = frame["lineNumber"].as_u64().filter(|&line| line > 0).map(|line| format!(":{line}"));
            format!("{}.{method}{}", class.replace('/', "."), line.unwrap_or_default())
        });
        *counts.entry(frames.collect::<Vec<_>>().join(";")).or_insert(0) += 1;
    }
    let expected: std::collections::BTreeSet<_> =
        counts.iter().map(|(stack, count)| format!("{stack} {count}")).collect();
    assert!(expected.len() > 20);
    assert_eq!(
        convert(&file, "--to collapsed --lines")
            .ok()
            .lines()
            .map(str::to_owned)
            .collect::<std::collections::BTreeSet<_>>(),
        expected
    );
}

#[test]
#[ignore = "needs the corpus"]
fn a_profile_without_stack_traces_says_so() {
    let Some(path) = shared("corpus/public/jmc-jdk21.jfr") else { return };
    convert(&path, "--to collapsed --profile alloc")
        .fails(0, "jdk.ObjectAllocationSample was recorded without stack traces");
}
