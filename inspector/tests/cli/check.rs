use std::path::Path;

use jfrkit_fixtures::{ChunkBuilder, Payload, jdk, program, recording, shared};
use serde_json::Value;

use crate::support::{Run, Scratch, jfrkit};

const MILLISECOND: i64 = 1_000_000;

fn check(rules: impl AsRef<[u8]>, file: &Path) -> Run {
    let scratch = Scratch::new();
    jfrkit!("check", "--rules", scratch.file("budgets.toml", rules), file)
}

/// One budget on the shop's requests.
fn on_requests(keys: &str) -> Run {
    check(format!("[[budget]]\nevent = 'shop.Request'\nas_recorded = true\n{keys}\n"), &recording("shop-jdk25.jfr"))
}

/// A chunk with an `app.Call` for each of `millis`, and these settings of that type.
fn calls(millis: &[i64], settings: &[(&str, &str)]) -> ChunkBuilder {
    // The first type to be declared has the id 2.
    let chunk = ChunkBuilder::new()
        .event_type("app.Call", &["duration: long @Timespan(TICKS)", "size: long @DataAmount(BYTES)"])
        .event_type("jdk.ActiveSetting", &["id: long", "name: String", "value: String"]);
    let chunk = settings.iter().fold(chunk, |chunk, (name, value)| {
        chunk.event("jdk.ActiveSetting", 0, Payload::new().int(2).text(name).text(value))
    });
    millis.iter().fold(chunk, |chunk, &ms| chunk.event("app.Call", 0, Payload::new().int(ms * MILLISECOND).int(ms)))
}

fn on_calls(keys: &str, bytes: &[u8]) -> Run {
    let scratch = Scratch::new();
    check(format!("[[budget]]\nevent = 'app.Call'\n{keys}\n"), &scratch.file("calls.jfr", bytes))
}

#[test]
fn statistics_are_exact_across_chunks_and_threads() {
    let scratch = Scratch::new();
    let chunk = |from: i64| calls(&Vec::from_iter((from..=1000).step_by(4)), &[("enabled", "true")]).build();
    let file = scratch.file("calls.jfr", [3, 1, 4, 2].map(chunk).concat());
    let rules = "[[budget]]\nevent = 'Call'\nfield = 'duration'\ncount = 1000\nsum = '10 min'\nmin = '>= 1ms'\n\
                 mean = '1 s'\nmax = '1 s'\np50 = '500 ms'\np99.9 = '< 1 s'";
    let rules = scratch.file("budgets.toml", rules);
    let report = jfrkit!("check", "--rules", rules, "--format", "json", file).ok();
    assert_eq!(report, jfrkit!("check", "--rules", rules, "--format", "json", "--jobs", "1", file).ok());
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!(report["status"], "holds");
    let measured = |statistic: &str| {
        let outcomes = report["outcomes"].as_array().unwrap();
        let outcome = outcomes.iter().find(|outcome| outcome["subject"].as_str().unwrap().starts_with(statistic));
        outcome.unwrap()["measured"].as_i64().unwrap()
    };
    assert_eq!(measured("count"), 1000);
    assert_eq!(measured("mean"), 500_500_000);
    assert_eq!(
        ["sum", "min", "max", "p50", "p99.9"].map(measured),
        [500_500, 1, 1000, 500, 999].map(|ms| ms * MILLISECOND)
    );
}

#[test]
fn each_broken_budget_is_listed() {
    let run = on_requests("name = 'Responses'\nfield = 'bytes'\ncount = 19\nmax = '18 kB'\nsum = '190000 B'");
    let lines: Vec<_> = run.stdout.lines().skip(1).collect();
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
    assert_eq!(
        lines,
        [
            "  BROKEN     Responses: count of shop.Request is 20 (budget <= 19)",
            "  ok         Responses: sum of shop.Request bytes is 185.5 kB (budget <= 190000 B)",
            "  BROKEN     Responses: max of shop.Request bytes is 18.6 kB (budget <= 18 kB)",
            "1 ok, 2 broken, 0 undecided",
        ]
    );
    assert!(on_requests("field = 'bytes'\nmax = 18999").stdout.contains("is exactly 19000 (budget <= 18999)"));
}

#[test]
fn conditions_choose_events() {
    for (conditions, count) in [
        (r#""status >= 500""#, 2),
        (r#"["status == 200", "cached = true"]"#, 8),
        (r#"["route = /items/0"]"#, 7),
        (r#"["route != '/items/?'"]"#, 0),
        (r#"["bytes>10kB", "duration < 1 h"]"#, 9),
        (r#"["eventThread = ma*"]"#, 20),
        (r#"["eventThread.javaName = clerk"]"#, 0),
        (r#"["stackTrace = Shop.main"]"#, 20),
        (r#"["stackTrace = Shop.serve(int)", "stackTrace != Shop.pause"]"#, 20),
        (r#"["startTime < 2001-01-01T00:00:00Z"]"#, 0),
    ] {
        let run = on_requests(&format!("where = {conditions}\ncount = '= {count}'"));
        assert_eq!(run.code, 0, "{conditions}: {run:?}");
    }
}

#[test]
fn a_class_matches_with_dots_or_slashes() {
    for condition in [
        "parkedClass = java.util.*",
        "parkedClass = java/util/*",
        "parkedClass.name = java.util.*",
        "stackTrace = java/lang/Thread.run",
    ] {
        let rules =
            format!("[[budget]]\nevent = 'ThreadPark'\nas_recorded = true\nwhere = '{condition}'\ncount = '= 1'");
        check(rules, &recording("stuck-jdk25.jfr")).ok();
    }
}

#[test]
fn mistakes_in_rules_are_errors() {
    for (keys, message) in [
        ("cuont = 1", "did you mean `count`?"),
        ("field = 'bytes'\nmedian = 1", "did you mean `p50`?"),
        ("field = 'duration'\nmax = 20ms", "must be quoted"),
        ("field = “bytes”", "curly quotes"),
        ("count\u{a0}= 1", "no-break space"),
        ("count = 1\n```", "is Markdown"),
        ("", "sets no limit"),
        ("max = '1 ms'", "needs a `field`"),
        ("field = 'bytes'\ncount = 1", "does not use `field`"),
        ("field = 'bytes'\nmin = 1", "`min` is ambiguous"),
        ("field = 'bytes'\np999 = 1", "is no percentile"),
        ("field = 'bytes'\np99 = 1\np99.9 = 1", "\"p99.9\" in quotes"),
        ("count = '5 ms'", "whole number"),
        ("field = 'duration'\nmax = '1,5 ms'", "ambiguous"),
        ("field = 'duration'\nmax = 20", "takes a duration"),
        ("field = 'bytes'\nmax = '20 ms'", "takes an amount of data"),
        ("field = 'status'\nmax = '5%'", "without a unit"),
        ("field = 'route'\nmax = 1", "is not a number"),
        ("field = 'byets'\nmax = 1", "did you mean `bytes`?"),
        ("where = 'eventThread.javName = a'\ncount = 0", "did you mean `eventThread.javaName`?"),
        ("where = 'status = bad'\ncount = 0", "is a number"),
        ("where = 'route > 5'\ncount = 0", "only = and !="),
        ("where = 'cached = yes'\ncount = 0", "true or false"),
        ("where = 'route = a or b'\ncount = 0", "joins several"),
        ("where = 'route = a and status = 1 or status = 2'\ncount = 0", "both `and` and `or`"),
        ("where = 'route =~ a'\ncount = 0", "stray sign"),
        ("where = 'cached'\ncount = 0", "needs one of"),
    ] {
        on_requests(keys).fails(2, message);
    }
    let shop = recording("shop-jdk25.jfr");
    check("# nothing\n", &shop).fails(2, "no [[budget]]");
    check("[[budgets]]\nevent = 'a'\ncount = 0", &shop).fails(2, "unknown field `budgets`");
    check("[budget]\nevent = 'a'\ncount = 0", &shop).fails(2, "double brackets");
    check("[[budget]]\nevent = 'a'\n\nmaks = 0", &shop).fails(2, "line 4");
    check("[[budget]]\nevent = 'shop.Reqest'\ncount = 0", &shop).fails(2, "did you mean `shop.Request`?");
}

#[test]
fn rules_are_read_as_people_save_them() {
    let shop = recording("shop-jdk25.jfr");
    let clean = "[[budget]]\nevent = \"shop.Request\"\nas_recorded = true\nfield = \"duration\"\nmin = \">= 20 ms\"\n";
    let expected = check(clean, &shop).fails(1, "").stdout;
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(check(&windows, &shop).stdout, expected);
    assert_eq!(check(utf16, &shop).stdout, expected);
    assert_eq!(check(clean.replace(" 20 ms", "20ms"), &shop).stdout.replace("20ms", "20 ms"), expected);
}

#[test]
fn an_event_that_was_off_never_passes() {
    let [on, off] = ["true", "false"].map(|enabled| calls(&[], &[("enabled", enabled)]).build());
    on_calls("count = 0", &on).ok();
    assert!(on_calls("field = 'duration'\np99 = '1 ms'", &on).ok().contains("has no events"));
    on_calls("count = 0", &off).fails(2, "was switched off");
    on_calls("count = 0\nas_recorded = true", &off).fails(2, "was switched off");
    on_calls("count = 0", &[on, off].concat()).fails(2, "for part of the recording");

    on_calls("count = 0", &calls(&[], &[]).build()).fails(2, "does not say whether it was switched on");
    on_calls("count = 1", &calls(&[5], &[]).build()).fails(0, "a threshold may have left some out");
}

#[test]
fn a_threshold_leaves_undecided_only_what_it_could_change() {
    let bytes = calls(&[30, 40], &[("enabled", "true"), ("threshold", "20 ms")]).build();
    for (keys, code) in [
        ("count = 5", 2),
        ("count = 1", 1),
        ("count = '>= 2'", 0),
        ("count = '>= 3'", 2),
        ("count = 5\nas_recorded = true", 0),
        ("count = 5\nwhere = 'duration >= 20 ms'", 0),
        ("count = 5\nwhere = 'duration >= 19 ms'", 2),
        ("field = 'duration'\nmax = '40 ms'", 0),
        ("field = 'duration'\nmax = '39 ms'", 1),
        ("field = 'duration'\np50 = '30 ms'", 0),
        ("field = 'duration'\np50 = '25 ms'", 2),
        ("field = 'duration'\nsum = '1 s'", 2),
        ("field = 'duration'\nsum = '60 ms'", 1),
        ("field = 'duration'\nmin = '>= 25 ms'", 2),
        ("field = 'size'\nmax = '1 MB'", 2),
        ("field = 'size'\nmax = 39", 1),
    ] {
        let run = on_calls(keys, &bytes);
        assert_eq!(run.code, code, "{keys}: {run:?}");
        assert_eq!(run.stderr.contains("shorter than 20 ms"), code == 2, "{keys}: {run:?}");
    }
    let none = calls(&[], &[("enabled", "true"), ("threshold", "20 ms")]).build();
    on_calls("field = 'duration'\nmax = '< 20 ms'", &none).ok();
    on_calls("field = 'duration'\nmax = '10 ms'", &none).fails(2, "shorter than 20 ms");
}

#[test]
fn dropped_events_are_not_a_pass() {
    let throttled = |millis| calls(millis, &[("enabled", "true"), ("throttle", "100/s")]).build();
    on_calls("count = 5", &throttled(&[1])).fails(2, "throttled to 100/s");
    on_calls("count = 0", &throttled(&[1])).fails(1, "");
    on_calls("count = 0", &throttled(&[])).ok();
    let lost = calls(&[1], &[("enabled", "true")]).event_type("jdk.DataLoss", &[]);
    on_calls("count = 5", &lost.event("jdk.DataLoss", 0, Payload::new()).build()).fails(2, "jdk.DataLoss");

    let whole = calls(&[1], &[("enabled", "true")]).build();
    on_calls("count = 5", &[&whole[..], &whole[..100]].concat()).fails(3, "warning");
}

#[test]
fn a_time_range_outside_the_recording_is_not_a_pass() {
    let scratch = Scratch::new();
    let rules = scratch.file("budgets.toml", "[[budget]]\nevent = 'app.Call'\ncount = 0");
    let file = scratch.file("calls.jfr", calls(&[1], &[("enabled", "true")]).build());
    jfrkit!("check", "--rules", rules, "--since", "0s", file).fails(1, "");
    jfrkit!("check", "--rules", rules, "--since", "1h", file).fails(2, "leaves out everything");
    jfrkit!("check", "--rules", rules, "-o", rules, file).fails(2, "also an input");
}

#[test]
#[ignore = "needs the corpus"]
fn the_settings_of_format_0_9_are_understood() {
    let Some(file) = shared("corpus/public/jmc-8u40.jfr") else { return };
    let budget = |event: &str| check(format!("[[budget]]\nevent = '{event}'\ncount = 1000"), &file);
    budget("jdk.JavaErrorThrow").ok();
    budget("jdk.ClassLoad").fails(2, "was switched off");
    budget("jdk.JavaMonitorEnter").fails(2, "shorter than 10 ms");
}

#[test]
fn each_file_is_judged_alone() {
    let scratch = Scratch::new();
    let file = |name, millis| scratch.file(name, calls(millis, &[("enabled", "true")]).build());
    let rules = scratch.file("budgets.toml", "[[budget]]\nevent = 'app.Call'\ncount = 2");
    let (two, three) = (file("two.jfr", &[1, 2]), file("three.jfr", &[1, 2, 3]));
    jfrkit!("check", "--rules", rules, two, two).ok();
    let run = jfrkit!("check", "--rules", rules, two, three).fails(1, "");
    assert!(run.stdout.contains("three.jfr\n  BROKEN") && run.stdout.ends_with("1 ok, 1 broken, 0 undecided\n"));
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_documented_rules_hold_on_real_jvms_and_their_settings_are_understood() {
    let page = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/budgets.md")).unwrap();
    let documented = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    for version in [11, 25] {
        let jdk = jdk(version);
        let scratch = Scratch::new();
        let file = scratch.path("default.jfr");
        let mut java = jdk.command("java");
        java.arg(format!("-XX:StartFlightRecording=filename={}", file.display()));
        assert!(java.arg(program("Shop.java")).arg(scratch.path("shop.jfr")).output().unwrap().status.success());

        // Whether they hold depends on the machine's speed, but each can be judged.
        let run = check(documented, &file);
        assert!(run.code < 2 && run.stderr.is_empty() && run.stdout.ends_with(" 0 undecided\n"), "{run:?}");
        let budget = |event: &str| check(format!("[[budget]]\nevent = '{event}'\ncount = 1000"), &file);
        budget("jdk.ClassLoad").fails(2, "was switched off");
        budget("jdk.JavaMonitorEnter").fails(2, "shorter than 20 ms");
        budget("jdk.GarbageCollection").ok();
    }
}

#[test]
fn rates_divide_by_the_time_that_was_read() {
    let scratch = Scratch::new();
    let second = |at| {
        let made = jfrkit_fixtures::MadeUp::jvm().in_second(at).declare("a.Write", &["size: long @DataAmount(BYTES)"]);
        made.events("a.Write", 30 * (1 + at as u64), "", |fields| fields.int(1024)).build()
    };
    let file = scratch.file("writes.jfr", [second(0), second(1)].concat());
    let judge = |keys: &str, since: &str| {
        let rules = scratch.file("rates.toml", format!("[[budget]]\nevent = 'a.Write'\nas_recorded = true\n{keys}"));
        jfrkit!("check", "--rules", rules, "--since", since, file)
    };
    assert!(judge("count = '45/s'", "0s").ok().contains("count per second of a.Write is 45"));
    assert!(judge("count = '45 / s'", "1s").fails(1, "").stdout.contains("is 60"));
    judge("count = '< 2700 per minute'", "0s").fails(1, "");
    assert!(judge("field = 'size'\nsum = '0.1 MB/s'", "0s").ok().contains("size is 45.0 kB (budget <= 0.1 MB/s)"));
    judge("count = '3/day'", "0s").fails(2, "is no rate");
    judge("field = 'size'\nmax = '1 kB/s'", "0s").fails(2, "only `count` and `sum` take a rate");
}

#[test]
fn junit_and_markdown_hold_every_limit() {
    let scratch = Scratch::new();
    let rules = "[[budget]]\nname = '<b>|@all'\nevent = 'app.Call'\nfield = 'duration'\ncount = 5\nmax = '1 ms'\n\
                 [[budget]]\nevent = 'app.Absent'\ncount = 0";
    let (rules, file) =
        (scratch.file("budgets.toml", rules), scratch.file("calls.jfr", calls(&[2], &[("enabled", "true")]).build()));
    let written = |format| jfrkit!("check", "--rules", rules, "--format", format, file).fails(2, "app.Absent").stdout;
    let junit = written("junit");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert_eq!(
        ["tests", "failures", "errors"].map(|key| junit.root_element().attribute(key).unwrap()),
        ["3", "1", "1"]
    );
    let failure = junit.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert_eq!(failure.attribute("message"), Some("<b>|@all: max of app.Call duration is 2.00 ms (budget <= 1 ms)"));
    let markdown = written("markdown");
    assert!(markdown.starts_with("### jfrkit check: 1 ok, 1 broken, 1 undecided\n"), "{markdown}");
    assert!(markdown.contains("| `<b>\\|@all:` max of `app.Call` duration | 2.00 ms | `<= 1 ms` |"), "{markdown}");
}

#[test]
fn a_budget_can_be_per_operation() {
    let shop = recording("shop-jdk25.jfr");
    let budget = |keys: &str| {
        check(format!("[[budget]]\nevent = 'shop.Request'\nwhere = 'status >= 500'\nas_recorded = true\n{keys}"), &shop)
    };
    assert!(budget("per = 'Request'\ncount = 0.1").ok().contains("where status >= 500 per Request is 0.1"));
    assert_eq!(budget("per = 'shop.Request'\ncount = 0.09").code, 1);
    budget("per = 'shop.Reqest'\ncount = 1").fails(2, "to divide by; did you mean `shop.Request`?");
    budget("per = 'shop.Request'\ncount = '1/s'").fails(2, "either a rate or `per`");
    budget("per = 'shop.Request'\nfield = 'bytes'\nmax = 1").fails(2, "has neither");
    budget("count = 0.1").fails(2, "whole number");
}

#[test]
fn an_event_whose_class_was_never_loaded_never_happened() {
    let budget = |keys: &str| check(format!("[[budget]]\n{keys}"), &recording("shop-jdk25.jfr"));
    budget("event = 'pay.Failed'\ncount = 0").fails(2, "if its class is never loaded, set `as_recorded = true`");
    budget("event = 'pay.Failed'\ncount = 0\nas_recorded = true")
        .warns(&["no event type `pay.Failed`, so it never happened"]);
    for keys in ["event = 'pay.Failed'\ncount = 1", "event = 'jdk.Mistyped'\ncount = 0", "event = 'Failed'\ncount = 0"]
    {
        budget(&format!("{keys}\nas_recorded = true")).fails(2, "has no event type");
    }
}
