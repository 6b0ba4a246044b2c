//! `dump` and `encode`.

use jfrkit_fixtures::{ChunkBuilder, Payload, jdk, recording};

use super::{events_in, fixture, printed};
use crate::support::{Scratch, jfrkit, json_lines, run};

fn encoded(text: impl AsRef<[u8]>) -> Vec<u8> {
    let scratch = Scratch::new();
    jfrkit!("encode", scratch.file("in.jsonl", text), "-o", scratch.path("out.jfr")).ok();
    std::fs::read(scratch.path("out.jfr")).unwrap()
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_round_trip_changes_nothing() {
    let scratch = Scratch::new();
    for name in ["shop-jdk11.jfr", "shop-jdk25.jfr", "values-jdk25.jfr"] {
        let text = jfrkit!("dump", recording(name)).ok();
        let out = scratch.file("out.jfr", encoded(&text));
        assert!(printed(&out) == printed(recording(name)), "{name}");
        let sorted = |text: &str| text.lines().map(str::to_owned).collect::<std::collections::BTreeSet<_>>();
        assert!(sorted(&jfrkit!("dump", out).ok()) == sorted(&text), "{name}");
        let jdk = jdk(25);
        for form in ["print", "metadata"] {
            assert!(jdk.jfr(&[form], &out) == jdk.jfr(&[form], recording(name)), "{name} {form}");
        }
    }
}

#[test]
#[ignore = "needs the tools of .ci/install"]
fn the_jdk_keeps_writers_apart_after_a_round_trip() {
    let jdk = jdk(25);
    let scratch = Scratch::new();
    let joined = scratch.file("in.jfr", ["shop-jdk11.jfr", "shop-jdk25.jfr", "stuck-jdk25.jfr"].map(fixture).concat());
    let out = scratch.file("out.jfr", encoded(jfrkit!("dump", joined).ok()));
    let stacks =
        |json: &str| events_in(json).iter().map(|event| event["values"]["stackTrace"].clone()).collect::<Vec<_>>();
    assert!(stacks(&jdk.jfr(&["print", "--json", "--stack-depth", "64"], &out)) == stacks(&printed(&joined)));
}

#[test]
fn what_is_not_unicode_or_not_declared_survives() {
    let fields = ["a: String", "a: String", "c: String", "f: float", "nested: Inner[]"];
    let values = Payload::new()
        .bytes(b"\x03\x02a\xff\x04\x01\x80\xb0\x03\x05\x01\xe9\x15\xae\x43\xfd\x01\x02")
        .int(-1)
        .int(1 << 60);
    let chunk = ChunkBuilder::new().value_type("Inner", &["n: long[]"]).event_type("t.E", &fields);
    let text = run(&["dump", "-"], &chunk.event("t.E", 1, values).raw(&[4, 99, 1, 2]).build()).ok();
    let data: Vec<_> = text.lines().skip_while(|line| !line.contains(r#""record":"event""#)).collect();
    let event = r#"{"record":"event","type":"t.E","values":[1,{"utf8":[97, 255]},{"utf16":[55296]},{"latin1":[233]},7.038530691851209e-26,[{"n":[-1,"1152921504606846976"]}]]}"#;
    assert_eq!(data, [event, r#"{"record":"raw","typeId":99,"bytes":[1,2]}"#]);
    assert_eq!(run(&["dump", "-"], &encoded(&text)).ok(), text);
}

#[test]
fn text_is_read_as_people_save_it() {
    let text = jfrkit!("dump", recording("values-jdk25.jfr")).ok();
    fn reversed(value: serde_json::Value) -> serde_json::Value {
        match value {
            serde_json::Value::Object(members) => {
                members.into_iter().rev().map(|(key, value)| (key, reversed(value))).collect()
            }
            other => other,
        }
    }
    let reordered: Vec<_> = json_lines(&text).into_iter().map(|line| reversed(line).to_string()).collect();
    let variants = [
        format!("\u{feff}{}", text.replace('\n', "\r\n\r\n  \t")).into_bytes(),
        reordered.join("\n").into_bytes(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    let clean = encoded(&text);
    variants.iter().enumerate().for_each(|(number, variant)| assert!(encoded(variant) == clean, "variant {number}"));
}

/// Users keep dumps, so this file must be read as it is by every later version.
#[test]
#[ignore = "needs the tools of .ci/install"]
fn a_stored_dump_of_version_1_is_read() {
    let scratch = Scratch::new();
    let out = scratch.file("out.jfr", encoded(fixture("order-v1.jsonl")));
    let rows = jfrkit!("convert", "--to", "jsonl", out).ok();
    let expected = r#"{"type":"shop.Order","startTime":"2026-01-01T00:00:00.250000000Z","eventThread":"main","item":"tea","cents":9007199254740993}"#;
    assert_eq!(rows.trim_end(), expected);
    let jdk = jdk(25);
    assert!(jdk.jfr(&["print"], &out).contains("item = \"tea\""));
}

#[test]
fn a_mistake_gives_its_line_and_cause() {
    let (scratch, text) = (Scratch::new(), String::from_utf8(fixture("order-v1.jsonl")).unwrap());
    let cases = [
        (r#""item":"tea""#, r#""itme":"tea""#, "line 9: shop.Order has no field `itme`; did you mean `item`?"),
        (r#""item":"tea","#, "", "line 9: the field `item` is missing"),
        (r#""item":"tea""#, r#""item":5"#, "line 9: item: expected a string or null, and found 5"),
        (r#""9007199254740993""#, "1.5", "line 9: cents: expected an integer from -9223372036854775808"),
        (r#""eventThread":1"#, r#""eventThread":"main""#, "line 9: eventThread: expected the key of a constant"),
        (
            r#""type":"shop.Order""#,
            r#""type":"shop.Ordre""#,
            "line 9: the type `shop.Ordre` is not declared in this chunk; did",
        ),
        (r#""item":"tea""#, "\"item\":\n\"tea\"", "line 9: the JSON is not complete"),
        (r#""item":"tea""#, "'item':1", "line 9: column 87: key must be a string"),
        (r#""record":"constant""#, r#""record":"const""#, "line 8: unknown variant `const`"),
        (r#""pooled":true"#, r#""poled":true"#, "line 7: unknown field `poled`"),
        (
            r#""name":"item","type":"java.lang.String""#,
            r#""name":"item","type":"String""#,
            "line 7: the type `String` is not",
        ),
        (
            r#""name":"item","type":"java.lang.String""#,
            r#""name":"item","type":"shop.Order""#,
            "line 1: in this chunk, the type shop.Order contains itself",
        ),
        (r#""dump":1"#, r#""dump":2"#, "line 1: this dump has version 2"),
    ];
    for (right, wrong, message) in cases {
        let edited = scratch.file("in.jsonl", text.replace(right, wrong));
        jfrkit!("encode", edited, "-o", scratch.path("out.jfr")).fails(2, &format!("in.jsonl: {message}"));
    }
    jfrkit!("encode", recording("shop-jdk25.jfr"), "-o", scratch.path("out.jfr")).fails(2, "a recording already");
    jfrkit!("encode", scratch.file("in.jsonl", "\n"), "-o", scratch.path("out.jfr")).fails(2, "the file is empty");
    assert!(!scratch.path("out.jfr").exists());
}
