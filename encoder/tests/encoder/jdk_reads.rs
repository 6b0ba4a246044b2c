//! Real JDKs print the values that were written.

use std::time::Duration;

use jfrkit_encoder::{Context, Event, Method, StackFrame, StackTrace, Thread, Writer};
use jfrkit_fixtures::{Jdk, jdk};
use serde_json::{Value, json};

use crate::every_type::{AWKWARD, OptionalArrays, arrays, optional_arrays, optionals, scalars};
use crate::support::{JDKS, START, printed_by, run_example, saved, written};

fn each_jdk(test: impl Fn(u32, &Jdk)) {
    JDKS.into_iter().for_each(|version| test(version, &jdk(version)));
}

fn assert_has(version: u32, event: &Value, expected: &Value) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&event[name], value, "{name} on JDK {version}");
    }
}

fn assert_lines(version: u32, text: &str, lines: &[&str]) {
    for line in lines {
        assert!(
            text.lines().any(|found| found.trim().starts_with(line)),
            "JDK {version} lacks {line:?}:\n{text:.4000}"
        );
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn scalars_at_their_extremes() {
    let path = saved(&written(&scalars()));
    each_jdk(|version, jdk| {
        let events = printed_by(jdk, &path);
        let least = json!({
            "flag": false, "letter": "\0", "byte": -128, "short": -32768, "int": i32::MIN, "long": i64::MIN,
            "unsignedByte": 0, "unsignedShort": 0, "unsignedInt": 0, "unsignedLong": 0, "float": -3.4028235e38,
            "double": f64::MIN, "text": null, "pooledText": null, "micros": "PT-0.000001S",
            "span": "PT-2562047788015215H-30M-8S", "at": "-999999999-01-01T00:00+18:00",
            "exact": "2023-11-14T22:13:19.999999999Z", "point": {"x": -1, "y": -0.5}, "shared": null, "owner": null,
            "startTime": "2023-11-14T22:13:20Z", "duration": "PT0S", "eventThread": null, "stackTrace": null,
        });
        let greatest = json!({
            "flag": true, "letter": "\u{ffff}", "byte": 127, "short": 32767, "int": i32::MAX, "long": i64::MAX,
            "float": 3.4028235e38, "double": f64::MAX, "text": "x".repeat(70_000), "pooledText": AWKWARD,
            "span": "PT25H1M1.000000001S", "at": "2023-11-14T22:13:20.120Z", "micros": "PT0.0015S",
            "exact": "2023-11-14T22:13:20.123456789Z", "rate": 2048, "shared": {"x": 7, "y": 8.0},
        });
        // Before JDK 21, the JSON printer ignores the mark for unsigned numbers.
        let unsigned = match version {
            21.. => {
                json!({"unsignedByte": 255, "unsignedShort": 65535, "unsignedInt": u32::MAX, "unsignedLong": u64::MAX})
            }
            _ => json!({"unsignedByte": -1, "unsignedShort": -1, "unsignedInt": -1, "unsignedLong": -1}),
        };
        let small = json!({
            "letter": "é", "byte": -1, "short": -1, "int": -1, "long": -1, "float": 1.4e-45, "double": 4.9e-324,
            "text": AWKWARD, "pooledText": "", "span": "PT0S", "at": "1969-12-31T23:59:59.999Z",
        });
        for (index, expected) in [(0, least), (1, greatest), (1, unsigned), (2, small)] {
            assert_has(version, &events[index], &expected);
        }
        assert_eq!(events[1]["owner"]["javaName"], "worker-😀");
        assert_eq!(events[1]["class"]["name"], "shop::Vault");

        let lines =
            ["byte = -128", "long = 9223372036854775807", "rate = 2.0 kB/s", "micros = 1.50", "class = shop::Vault"];
        assert_lines(version, &jdk.jfr(&["print"], &path), &lines);
        let summary = jdk.jfr(&["summary"], &path);
        assert!(summary.lines().any(|line| line.split_whitespace().take(2).eq(["test.Scalars", "3"])), "{summary}");
    });
}

/// Plain `jfr print` fails on any array but stack frames, whoever wrote it.
#[test]
#[ignore = "needs the tools of .ci/install"]
fn arrays_of_every_type() {
    let path = saved(&written(&arrays()));
    each_jdk(|version, jdk| {
        let events = printed_by(jdk, &path);
        let full = json!({
            "flags": [true, false], "letters": ["a", "日"], "bytes": [-128, 127], "shorts": [-32768, 32767],
            "ints": [i32::MIN, i32::MAX], "longs": [i64::MIN, i64::MAX], "floats": [0.25], "doubles": vec![0.125; 200],
            "texts": [null, "", "é"], "pooledTexts": ["a", "a"], "points": [{"x": 1, "y": 2.0}],
            "shared": [{"x": 3, "y": 4.0}],
        });
        assert_has(version, &events[1], &full);
        assert!(full.as_object().unwrap().keys().all(|name| events[0][name] == json!([])));
    });
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn none_is_null_and_zero_is_zero() {
    // A chunk for each event, and then again, since the JDK carries constants from one chunk to the next.
    let mut writer = Writer::new(Vec::new()).max_chunk_size(1);
    optionals().iter().cycle().take(6).for_each(|event| writer.write(event, Context::at_unix_nanos(START)).unwrap());
    let path = saved(&writer.finish().unwrap());
    let nothing = json!({
        "flag": null, "letter": null, "byte": null, "count": null, "size": null, "rate": null, "float": null,
        "double": null, "extent": null, "wait": "PT-2562047788015215H-30M-8S", "at": "-999999999-01-01T00:00+18:00",
    });
    let zeros = json!({
        "flag": false, "letter": "\0", "byte": 0, "count": 0, "size": 0, "rate": 0, "float": 0.0, "double": 0.0,
        "extent": {"width": null}, "wait": "PT0S", "at": "1970-01-01T00:00Z", "atNanos": 0,
    });
    let others = json!({
        "flag": true, "letter": "😀", "byte": -128, "count": u32::MAX, "size": 2048, "rate": 50, "float": 0.25,
        "double": -1.5, "extent": {"width": 3}, "wait": "PT1.5S", "at": "9999-12-31T23:59:59.999Z", "atNanos": 999_900,
        "id": 7,
    });
    each_jdk(|version, jdk| {
        let events = printed_by(jdk, &path);
        (0..6).for_each(|index| assert_has(version, &events[index], [&nothing, &zeros, &others][index % 3]));
        let absent =
            ["flag", "letter", "count", "size", "wait", "double", "at", "extent"].map(|it| format!("{it} = N/A"));
        let present = ["count = 4294967295", "size = 2048", "rate = 50", "wait = 1.50", "letter = \"😀\""];
        let text = jdk.jfr(&["print"], &path);
        assert_lines(version, &text, &absent.each_ref().map(String::as_str));
        assert_lines(version, &text, &present);
    });
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn arrays_that_are_absent_cut_or_have_holes() {
    let [absent, holes] = optional_arrays();
    let cut = OptionalArrays { stops: Some(vec![Some(1), Some(2), Some(3)]), loads: Vec::new() };
    let path = saved(&written(&[absent, holes, cut]));
    let expected = [
        json!({"stops": [], "stopsAbsent": true, "stopsTruncated": false}),
        json!({"stops": [null, 0], "stopsAbsent": false, "stopsTruncated": false, "loads": [null, 0.5]}),
        json!({"stops": [1, 2], "stopsAbsent": false, "stopsTruncated": true}),
    ];
    each_jdk(|version, jdk| {
        let events = printed_by(jdk, &path);
        expected.iter().enumerate().for_each(|(index, expected)| assert_has(version, &events[index], expected));
    });
}

/// JDK 17 and later keep keys and metadata from one chunk to the next, so each chunk here differs in both.
#[test]
#[ignore = "needs the tools of .ci/install"]
fn chunks_with_changing_types_and_constants() {
    #[derive(Event)]
    #[jfr(name = "test.Even")]
    struct Even {
        #[jfr(pooled)]
        text: String,
    }
    #[derive(Event)]
    #[jfr(name = "test.Odd", omit = ["duration", "thread", "stack_trace"])]
    struct Odd;

    let mut writer = Writer::new(Vec::new()).max_chunk_size(1);
    for index in 0..6 {
        let thread = Thread::new(format!("thread-{index}"), 1);
        let stack = StackTrace::new([StackFrame::new(Method::new("a::b", format!("f{index}")), Some(index))]);
        let context =
            Context::at_unix_nanos(START).duration(Duration::from_secs(1)).thread(&thread).stack_trace(&stack);
        match index {
            2 => writer.write(&Odd, context).unwrap(),
            _ => writer.write(&Even { text: index.to_string() }, context).unwrap(),
        }
    }
    let path = saved(&writer.finish().unwrap());
    each_jdk(|version, jdk| {
        let events = printed_by(jdk, &path);
        assert_eq!(events[2], json!({"startTime": "2023-11-14T22:13:20Z"}));
        for index in [0, 1, 3, 4, 5] {
            let expected = json!({"startTime": "2023-11-14T22:13:20Z", "duration": "PT1S", "text": index.to_string()});
            assert_has(version, &events[index], &expected);
            assert_eq!(events[index]["eventThread"]["javaName"], format!("thread-{index}"));
            assert_eq!(events[index]["stackTrace"]["frames"][0]["method"]["name"], format!("f{index}"));
        }
    });
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_recording_without_events() {
    let path = saved(&Writer::new(Vec::new()).finish().unwrap());
    each_jdk(|_, jdk| assert_eq!(printed_by(jdk, &path), [] as [Value; 0]));
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_custom_events_example() {
    let (path, _) = run_example("custom_events", &[]);
    each_jdk(|version, jdk| {
        let text = jdk.jfr(&["print"], &path);
        assert_eq!(text.matches("shop.Order {").count(), 1000);
        let lines = [
            "orderId = 1000",
            "name = \"Corner Café\"",
            "eventThread = \"checkout-2\"",
            "shop::orders.place() line: 112",
        ];
        assert_lines(version, &text, &lines);
    });
}
