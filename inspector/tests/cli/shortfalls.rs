//! Every command says when its figures are short, and why it has none.

use crate::profiles::made_up::MadeUp;
use crate::support::{Scratch, jfrkit, on};

const MONITOR: &str = "jdk.JavaMonitorEnter";
const THROW: &str = "jdk.JavaExceptionThrow";

fn busy() -> MadeUp {
    let made = MadeUp::jvm().setting("jdk.ExecutionSample", "period", "10 ms").samples(3, "a.B.c");
    made.objects(MONITOR, 1, "a.B.c", "a.Till", 30_000_000)
}

#[test]
fn dropped_events_are_reported_everywhere() {
    let recording =
        busy().declare("jdk.DataLoss", &["amount: long"]).events("jdk.DataLoss", 2, "", |it| it.int(1024)).build();
    let warning = "dropped 2.0 kB of events (jdk.DataLoss)";
    for command in [
        "print",
        "summary",
        "snapshot",
        "view hot-methods",
        "view types",
        "view ExecutionSample",
        "convert --to jsonl",
        "convert --to collapsed",
        "convert --to csv --events ExecutionSample",
    ] {
        on(&recording, command).warns(&[warning]);
    }
    for report in [
        "locks",
        "locks --json",
        "view --json hot-methods",
        "view --format markdown hot-methods",
        "convert --to flamegraph",
    ] {
        assert!(on(&recording, report).warns(&[warning]).contains("jdk.DataLoss"), "{report}");
    }
    let scratch = Scratch::new();
    let (file, rules) =
        (scratch.file("a.jfr", recording), "[[budget]]\nevent = 'ExecutionSample'\ncount = 9\nas_recorded = true");
    assert!(jfrkit!("check", "--rules", scratch.file("rules.toml", rules), file).warns(&[warning]).contains(warning));
    jfrkit!("convert", "--to", "parquet", "-o", scratch.path("lake"), file).warns(&[warning]);
    assert!(jfrkit!("diff", file, file).warns(&[warning; 2]).contains("head run 1 lost events"));
}

#[test]
fn a_page_says_that_its_recording_was_incomplete() {
    let whole = busy().build();
    let page = on(&[&whole[..], &whole[..200]].concat(), "convert --to flamegraph").fails(3, "cut short").stdout;
    assert!(page.contains("<h2>Warnings</h2>") && page.contains("the chunk is cut short"));
}

#[test]
fn a_threshold_is_reported_with_the_figures_that_it_cuts() {
    let recording = busy().setting(MONITOR, "enabled", "true").setting(MONITOR, "threshold", "20 ms").build();
    for command in [
        "view contention-by-site",
        "view JavaMonitorEnter",
        "locks",
        "convert --to collapsed --profile lock",
        "summary --events Java*",
    ] {
        on(&recording, command)
            .warns(&["shorter events of jdk.JavaMonitorEnter (20 ms); to count them, record with threshold=0ms"]);
    }
    for command in ["view hot-methods", "convert --to collapsed", "print", "summary"] {
        on(&recording, command).ok();
    }
}

#[test]
fn a_throttle_is_reported_once_it_may_have_dropped_events() {
    let throttled = || busy().declare(THROW, &[]).setting(THROW, "throttle", "100/s");
    let burst = throttled().events(THROW, 20, "a.B.c", |it| it).build();
    for command in ["view exception-by-site", "summary", "convert --to jsonl"] {
        on(&burst, command).warns(&["jdk.JavaExceptionThrow was throttled to 100/s"]);
    }
    on(&burst, "view hot-methods").ok();
    let trickle = (0..20).fold(throttled(), |made, step| made.at(step * 50).events(THROW, 1, "a.B.c", |it| it));
    on(&trickle.build(), "view exception-by-site").ok();
}

#[test]
fn lost_samples_are_reported_within_the_range() {
    let made = busy().events("jdk.CPUTimeSample", 1, "a.B.c", |fields| fields.int(1000)).at(600);
    let made = made.declare("jdk.CPUTimeSamplesLost", &["lostSamples: int"]);
    let recording = made.events("jdk.CPUTimeSamplesLost", 2, "", |fields| fields.int(21)).build();
    for command in ["view cpu-time-hot-methods", "convert --to collapsed"] {
        on(&recording, command).warns(&["the sampler lost 42 of its samples"]);
        on(&recording, &format!("{command} --until 500ms")).ok();
    }

    let rounds = ["duration: long @Timespan(MILLISECONDS)", "samplePoolSize: int", "numSuccessfulSamples: int"];
    let made = MadeUp::datadog().setting("datadog.MethodSample", "interval", "50000000");
    let made =
        made.declare("datadog.WallClockSamplingEpoch", &rounds)
            .events("datadog.MethodSample", 160, "a.B.c", |it| it.int(1));
    let recording = made.events("datadog.WallClockSamplingEpoch", 1, "", |it| it.int(500).int(20).int(16)).build();
    on(&recording, "convert --to collapsed --profile wall")
        .warns(&["about 40 samples are missing beside the 160 taken"]);
}

#[test]
fn an_empty_result_says_why() {
    let with = |settings: &[(&str, &str)]| {
        settings.iter().fold(MadeUp::jvm(), |made, (name, value)| made.setting(MONITOR, name, value))
    };
    for (made, why) in [
        (
            with(&[("enabled", "false")]),
            "jdk.JavaMonitorEnter was switched off; record with -XX:StartFlightRecording:+jdk.JavaMonitorEnter#enabled=true",
        ),
        (with(&[("enabled", "true")]), "jdk.JavaMonitorEnter was switched on, but none occurred"),
        (
            with(&[("enabled", "true"), ("threshold", "20 ms")]),
            "(20 ms) was switched on, but none reached the threshold",
        ),
        (with(&[]), "recording does not say whether jdk.JavaMonitorEnter was switched on"),
    ] {
        let recording = made.build();
        for view in ["view contention-by-site", "view JavaMonitorEnter"] {
            assert!(on(&recording, view).warns(&[why]).contains(why), "{view}");
        }
        on(&recording, "print --events JavaMonitorEnter").warns(&[why]);
        assert!(on(&recording, "view all-views").stdout.contains(why));
    }
    on(&with(&[("enabled", "false")]).build(), "convert --to collapsed --profile lock").fails(2, "was switched off");
    on(&busy().build(), "view gc-pauses").warns(&["does not know jdk.GCPhasePause"]);
    on(&busy().build(), "view --thread other hot-methods").warns(&["has 3 jdk.ExecutionSample events, but none is of"]);
}

#[test]
fn zgcs_collections_are_named_and_its_stalls_are_not_forgotten() {
    let made =
        busy().declare("jdk.GarbageCollection", &["gcId: int", "name: String"]).declare("jdk.ZAllocationStall", &[]);
    let made = made.events("jdk.GarbageCollection", 1, "", |fields| fields.int(1).text("ZGC Minor"));
    let recording = made.events("jdk.ZAllocationStall", 2, "a.B.c", |fields| fields).build();
    assert!(on(&recording, "view gc").warns(&["the pauses leave out 2 stalls"]).contains(" 1 ZGC Minor "));
    // Each JVM numbers its collections from the start.
    assert_eq!(on(&recording.repeat(2), "view gc").stdout.matches("ZGC Minor").count(), 2);
}
