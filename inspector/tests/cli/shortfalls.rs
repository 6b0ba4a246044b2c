//! Every command says when its figures are short, and why it has none.

use serde_json::{Value, json};

use crate::support::{Scratch, jfrkit, on};
use jfrkit_fixtures::MadeUp;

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
            .warns(&["shorter events of jdk.JavaMonitorEnter (20 ms); to count them, record with -XX:StartFlightRecording:+jdk.JavaMonitorEnter#threshold=0ms"]);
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
    let stacks = on(&recording, "convert --to collapsed --profile wall --weight total");
    assert_eq!(
        stacks.warns(&["skipped about 40 samples of threads, so the times are estimates"]),
        "a.B.c 10000000000\n"
    );
}

#[test]
fn a_threads_samples_stand_for_those_that_it_lost() {
    let sample = |made: MadeUp, stack| made.events("jdk.CPUTimeSample", 4, stack, |fields| fields.int(1000));
    let made = sample(sample(MadeUp::jvm(), "a.B.whole").thread("hasty"), "a.B.short");
    let made = made.declare("jdk.CPUTimeSamplesLost", &["lostSamples: int"]);
    let recording = made.events("jdk.CPUTimeSamplesLost", 1, "", |fields| fields.int(2)).build();
    assert_eq!(on(&recording, "convert --to collapsed").warns(&["estimates"]), "a.B.whole 4000\na.B.short 6000\n");
    assert!(on(&recording, "convert --to flamegraph").warns(&["estimates"]).contains(r#""prefix":"about ""#));
}

/// 10 exceptions that are all recorded, and then 9,000 of which 30 are.
fn storm(has_counter: bool) -> Vec<u8> {
    let made = MadeUp::jvm().declare(THROW, &["thrownClass: java.lang.Class*", "code: int"]);
    let made = made.setting(THROW, "enabled", "true").setting(THROW, "throttle", "100/s");
    let count = |made: MadeUp, at, count| {
        made.at(at).events("jdk.ExceptionStatistics", has_counter.into(), "", |fields| fields.int(count))
    };
    let made = count(made.declare("jdk.ExceptionStatistics", &["throwables: long"]), 0, 500);
    let made = count(made.at(100).objects(THROW, 10, "a.B.calm", "a.Rare", 0), 400, 510);
    let made = made.at(500).objects(THROW, 20, "a.B.wild", "a.Common", 0).objects(THROW, 10, "a.B.wild", "a.Other", 0);
    count(made, 900, 9510).build()
}

#[test]
fn throttled_exceptions_are_scaled_to_the_jvms_count() {
    let run = |command: &str| on(&storm(true), command).warns(&["its counts are estimates"]);
    let stacks = run("convert --to collapsed --profile exceptions");
    assert_eq!(stacks, "a.B.calm;a.Rare 10\na.B.wild;a.Common 6000\na.B.wild;a.Other 3000\n");
    assert_eq!(run("convert --to collapsed --events JavaExceptionThrow"), "a.B.calm 10\na.B.wild 9000\n");
    assert_eq!(run("view --format csv exception-by-type"), "Class,Count\na.Common,6000\na.Other,3000\na.Rare,10\n");
    assert!(run("view exception-by-site").contains("about 9,000"));
    assert!(run("query JavaExceptionThrow --show count --until 400ms").ends_with("about 10\n"));
    let table: Value = serde_json::from_str(&run("query JavaExceptionThrow --show count --json")).unwrap();
    assert_eq!((&table["rows"][0]["count"], &table["columns"][0]["accuracy"]), (&json!(9010), &json!("estimate")));

    let scratch = Scratch::new();
    let file = scratch.file("storm.jfr", storm(true));
    for (keys, code, text) in [
        ("count = 5000", 1, "is about 9,010"),
        ("count = 10000", 0, "is about 9,010"),
        ("count = 5000\nas_recorded = true", 0, "is 40 "),
        ("count = 100\nwhere = 'thrownClass = a.Common'", 1, "is about 6,000"),
        ("count = 5000\nwhere = 'thrownClass = a.Common'", 2, "UNDECIDED"),
        ("count = 0\nwhere = 'thrownClass = a.Unseen'", 2, "UNDECIDED"),
    ] {
        let rules = scratch.file("rules.toml", format!("[[budget]]\nevent = '{THROW}'\n{keys}"));
        assert!(jfrkit!("check", "--rules", rules, file).fails(code, "").stdout.contains(text), "{keys}");
    }
}

#[test]
fn without_a_counter_a_throttled_figure_says_at_least() {
    for (command, figure) in [
        ("query JavaExceptionThrow --show count", "at least 40"),
        ("query JavaExceptionThrow --show count --json", r#""accuracy": "at least""#),
        ("view exception-by-site", "at least 30"),
        ("view --format markdown exception-by-type", "| at least 20 |"),
        ("convert --to flamegraph --profile exceptions", r#""prefix":"at least ""#),
    ] {
        let text = on(&storm(false), command).warns(&["many of its events may be missing"]);
        assert!(text.contains(figure), "{command}: {text}");
    }
}

#[test]
fn an_error_counts_once_in_the_views_of_exceptions() {
    let fields = ["thrownClass: java.lang.Class*", "code: int"];
    let made = MadeUp::jvm().declare(THROW, &fields).declare("jdk.JavaErrorThrow", &fields);
    let errors = |made: MadeUp| made.objects("jdk.JavaErrorThrow", 2, "a.B.c;java.lang.Error.<init>", "a.Bad", 0);
    let all = ["Error", "Throwable"].iter().fold(errors(made), |made, class| {
        made.objects(THROW, 2, &format!("a.B.c;java.lang.{class}.<init>"), "a.Bad", 0)
    });
    let only_errors = errors(MadeUp::jvm().declare("jdk.JavaErrorThrow", &fields));
    for made in [all, only_errors] {
        assert_eq!(on(&made.build(), "view --format csv exception-by-type").ok(), "Class,Count\na.Bad,2\n");
    }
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
