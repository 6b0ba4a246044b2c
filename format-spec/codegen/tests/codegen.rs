//! The two front ends and the checks. That the generated code compiles is tested with the `jfrkit` command.

use std::path::Path;

use jfrkit_codegen::model::Metadata;
use jfrkit_codegen::{load, parse, to_rust};

const TOML: &str = r#"
[[event]]
name = "jdk.Sweep"
label = "Größe 日本"
description = """Two
lines"""
category = ["Memory", "Heap"]
omit = ["stack_trace"]
fields = [
  { name = "freed", type = "u64", unit = "bytes", label = "Freed", relation = "jdk.types.GcId" },
  { name = "pause", type = "long", unit = "ticks", transition = "to" },
  { name = "cause", type = "jdk.types.Cause", pooled = true },
  { name = "spaces", type = "jdk.types.Space", array = true, max_len = 4 },
  { name = "worker", type = "Thread" },
]

[[type]]
name = "jdk.types.Cause"
simple = true
fields = [{ name = "text", type = "string" }]

[[event]]
name = "jdk.Load"
omit = ["duration", "thread", "stack_trace"]
period = "everyChunk"
experimental = true

[[event.fields]]
name = "rate"
type = "f64"
unit = "bits_per_second"

[[type]]
name = "jdk.types.Space"
fields = [{ name = "used", type = "i32" }, { name = "full", type = "bool", optional = true }]
"#;

const XML: &str = r#"<?xml version="1.0" encoding="utf-8"?>
<Metadata>
  <Event name="Sweep" label="Größe 日本" description="Two&#10;lines" category="Memory, Heap" thread="true" future="1">
    <Field type="ulong" contentType="bytes" name="freed" label="Freed" relation="GcId" />
    <Field type="Span" name="pause" transition="to" />
    <Field type="Cause" name="cause" />
    <Field type="Space" name="spaces" struct="true" array="true" maxLength="4" />
    <Field type="Thread" name="worker" />
  </Event>
  <Type name="Cause"><Field type="string" name="text" /></Type>
  <Event name="Load" period="everyChunk" stackTrace="true" experimental="true">
    <Field type="double" contentType="speed" name="rate" />
  </Event>
  <Type name="Space"><Field type="int" name="used" /><Field type="boolean" name="full" optional="true" /></Type>
  <Type name="Thread"><Field type="string" name="osName" /></Type>
  <Relation name="GcId" />
  <XmlType name="ulong" javaType="long" unsigned="true" />
  <XmlType name="Span" javaType="long" contentType="span" />
  <XmlType name="Thread" javaType="java.lang.Thread" />
  <XmlContentType name="bytes" annotation="jdk.jfr.DataAmount(BYTES)" />
  <XmlContentType name="span" annotation="jdk.jfr.Timespan(TICKS)" />
  <XmlContentType name="speed" annotation="jdk.jfr.Frequency, jdk.jfr.DataAmount(BITS)" />
</Metadata>
"#;

fn model(file: &str, text: &str) -> Metadata {
    parse(Path::new(file), text).unwrap()
}

#[test]
fn both_dialects_give_the_same_model() {
    assert_eq!(model("a.toml", TOML), model("a.xml", XML));
    assert_eq!(model("a.toml", TOML).types.len(), 4);
}

#[test]
fn the_model_survives_being_spelled_in_toml() {
    let original = model("a.toml", &TOML.replace("Freed", r#"\"a\\b\u001b\u009b'"#));
    assert_eq!(model("a.toml", &original.to_toml()), original);
    assert!(!original.to_toml().contains(['\u{1b}', '\u{9b}']));
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    for (file, text) in [("a.toml", TOML), ("a.XML", XML)] {
        let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(to_rust(&model(file, &saved_on_windows), false), to_rust(&model(file, text), false));
    }
}

#[test]
fn another_encoding_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, b"[[event]]\nlabel = \"Gr\xf6\xdfe\"").unwrap();
    assert!(load(file.path()).unwrap_err().to_string().ends_with(":2: this is not UTF-8: save the file as UTF-8"));
}

#[test]
fn mistakes_give_file_line_and_cause() {
    let in_toml = [
        ("\"f64\"", "\"f65\"", "30: jdk.Load.rate: unknown type `f65`"),
        (
            "\"jdk.types.Cause\", p",
            "\"Cause\", p",
            "12: jdk.Sweep.cause: unknown type `Cause` (did you mean `jdk.types.Cause`?)",
        ),
        ("\"i32\"", "\"jdk.Load\"", "35: jdk.types.Space.used: `jdk.Load` is an event"),
        ("\"jdk.Load\"", "\"jdk.Sweep\"", "23: the type `jdk.Sweep` is declared twice"),
        ("\"worker\"", "\"freed\"", "14: jdk.Sweep.freed: the field is declared twice"),
        ("\"i32\"", "\"jdk.types.Space\"", "35: a type contains itself inline (jdk.types.Space -> jdk.types.Space)"),
        ("jdk.Load", "my::Load", "23: the JDK would reject a file with the type name \"my::Load\""),
        (
            "jdk.Load",
            "a.native.Load",
            "23: the JDK would reject a file with the type name \"a.native.Load\": `native` is",
        ),
        ("jdk.Load", "a..b", "23: the JDK would reject"),
        ("jdk.Load", "java.lang.Thread", "23: `java.lang.Thread` is the name of a built-in type"),
        ("\"pause\"", "\"duration\"", "11: jdk.Sweep.duration: the JDK takes `duration` for the event's own"),
        ("\"pause\"", "\"a.b\"", "11: jdk.Sweep.a.b: `jfr print` fails on a length of time whose name has a dot"),
        ("\"worker\"", "\"eventThread\"", "14: jdk.Sweep.eventThread: events have `eventThread` already"),
        ("bits_per_second", "seconds", "30: jdk.Load.rate: a unit of time needs a single integer"),
        ("bits_per_second", "baud", "31: unknown unit \"baud\""),
        ("everyChunk", "often", "25: a period is"),
        ("experimental = true", "threshold = \"5\"", "26: \"5\" is not a length of time"),
        ("experimental = true", "experimental = \"yes\"", "26: `experimental` must be true or false"),
        ("experimental = true", "enable = true", "26: unknown key `enable`"),
        ("experimental = true", "rust_name = \"fn\"", "23: `fn` is not a Rust identifier"),
        ("experimental = true", "experimental", "26: "),
        ("\"i32\" }", "\"i32\", max_len = 3 }", "35: jdk.types.Space.used: `max_len` applies only"),
        ("name = \"jdk.Load\"\n", "", "22: `name` is missing"),
    ];
    let in_xml = [
        ("\"double\"", "\"real\"", "12: jdk.Load.rate: unknown type `jdk.types.real`"),
        ("name=\"Load\"", "name=\"Sweep\"", "11: the Event `Sweep` is declared twice"),
        ("type=\"int\"", "type=\"Space\" struct=\"true\"", "14: a type contains itself inline"),
        ("relation=\"GcId\"", "relation=\"Gc\"", "4: unknown relation `Gc`"),
        ("thread=\"true\"", "thread=\"yes\"", "3: `thread` must be"),
        ("</Type>\n  <Event", "</Typo>\n  <Event", "10: "),
    ];
    for (file, text, mistakes) in [("a.toml", TOML, &in_toml[..]), ("a.xml", XML, &in_xml)] {
        for (right, wrong, message) in mistakes {
            let error = parse(Path::new(file), &text.replace(right, wrong)).unwrap_err().to_string();
            assert!(error.starts_with(&format!("{file}:{message}")), "{error}\nis not\n{message}");
        }
    }
}

#[test]
fn an_enum_is_checked_and_survives_being_spelled() {
    let text = "[[enum]]\nname = 'a.State'\nvariants = ['on', 'off']\n\
        [[event]]\nname = 'a.Switch'\nfields = [{ name = 'state', type = 'a.State' }]";
    assert_eq!(model("a.toml", &model("a.toml", text).to_toml()), model("a.toml", text));
    for (right, wrong, message) in [
        ("'off'", "'on'", "2: the variant `on` is given twice"),
        ("'on', 'off'", "", "2: an enum needs"),
        ("a.Switch", "a.State", "2: the type `a.State` is declared twice"),
        ("' }", "', max_len = 2 }", "6: a.Switch.state: a variant's name that is cut"),
        ("' }", "', unit = 'bytes' }", "6: a.Switch.state: "),
    ] {
        let error = parse(Path::new("a.toml"), &text.replace(right, wrong)).unwrap_err().to_string();
        assert!(error.starts_with(&format!("a.toml:{message}")), "{error}");
    }
}

#[test]
fn awkward_names_become_distinct_identifiers() {
    let fields = ["type", "self", "gen", "_dd.trace", "a$b", "aB", "9", "$", "größe", "type_"];
    let fields = fields.map(|name| format!("{{ name = \"{name}\", type = \"i32\" }}")).join(", ");
    let types = ["a.Same", "b.Same", "a.Self", "a.Outer$Inner", "a.lower"];
    let types = types.map(|name| format!("[[event]]\nname = \"{name}\"\nfields = [{fields}]\n")).concat();
    let code = to_rust(&model("a.toml", &types), false);
    let after = |word: &str| -> Vec<_> {
        code.lines().filter_map(|line| line.trim().strip_prefix(word)?.split([' ', ':']).next()).collect()
    };
    assert_eq!(after("pub struct "), ["ASame", "BSame", "Self_", "OuterInner", "Lower"]);
    let expected = ["type_", "self_", "gen_", "dd_trace", "a_b", "a_b_2", "field_9", "field_", "größe", "type_2"];
    assert_eq!(after("pub ")[1..11], expected);
}
