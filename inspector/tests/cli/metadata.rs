use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use jfrkit_encoder::{Context, Event, Writer};
use jfrkit_fixtures::{ChunkBuilder, recording, shared};

use crate::support::{Scratch, jfrkit};

#[derive(Event)]
#[jfr(name = "test.Small", label = "Small", category = "Test", threshold = "20ms")]
struct Small {
    #[jfr(max_len = 16)]
    sku: String,
    #[jfr(unit = "bytes")]
    size: u32,
}

#[derive(Default, Event)]
#[jfr(name = "test.Open", omit = ["thread"])]
struct Open {
    text: String,
}

fn ours(scratch: &Scratch) -> PathBuf {
    let mut writer = Writer::new(Vec::new());
    writer.write(&Small { sku: String::new(), size: 0 }, Context::at_unix_nanos(0)).unwrap();
    writer.write(&Open::default(), Context::at_unix_nanos(0)).unwrap();
    scratch.file("ours.jfr", writer.finish().unwrap())
}

#[test]
fn sizes_are_the_constants_of_the_types() {
    let scratch = Scratch::new();
    assert_eq!((Small::SIZE.min(), Small::SIZE.max()), (8, Some(62)));
    let expected = "\
Size header Min bytes Max bytes  Event type
run time            6 unbounded  test.Open
one byte            8        62  test.Small
";
    assert_eq!(jfrkit!("metadata", "--sizes", ours(&scratch)).ok(), expected);
    let json = jfrkit!("metadata", "--json", "--events", "Small", ours(&scratch)).ok();
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["types"][0]["size"], serde_json::json!({"header": "one byte", "min": 8, "max": 62}));
    jfrkit!("metadata", "--sizes", "--toml", ours(&scratch)).fails(2, "cannot be used with");
}

#[test]
fn toml_gives_back_the_declaration() {
    let expected = r#"[[event]]
name = "test.Small"
label = "Small"
category = ["Test"]
threshold = "20 ms"
fields = [
  { name = "sku", type = "string", max_len = 16 },
  { name = "size", type = "u32", unit = "bytes" },
]
"#;
    assert_eq!(jfrkit!("metadata", "--toml", "--events", "Small", ours(&Scratch::new())).ok(), expected);
}

/// Two chunks that disagree, with names and types that a metadata file cannot take as they are.
fn awkward() -> Vec<u8> {
    let fields =
        ["type: int", "_dd.op: String", "a.b: long @Timespan(TICKS)", "raw: byte[] @Unsigned", "hollow: a.Hollow"];
    let first = ChunkBuilder::new().event_type("a.Outer$Self", &fields).event_type("a.Job", &["old: int", "id: long*"]);
    let second = ChunkBuilder::new().event_type("a.Job", &["id: long", "new: String"]).event_type("b.Job", &[]);
    [first.event_type("a.native.\u{1b}", &[]).build(), second.build()].concat()
}

#[test]
fn toml_merges_chunks_and_says_what_it_leaves_out() {
    let toml = jfrkit!("metadata", "--toml", Scratch::new().file("a.jfr", awkward())).ok();
    for expected in [
        "# Left out: a.Outer$Self.hollow: its type a.Hollow is not usable",
        "# Left out: the JDK would reject a file with the type name \"a.native.\\u{1b}\"",
        "{ name = \"old\", type = \"i32\", optional = true },\n  { name = \"id\", type = \"i64\" },\n  { name = \"new\",",
        "{ name = \"raw\", type = \"i8\", array = true }",
    ] {
        assert!(toml.contains(expected), "{expected} is not in\n{toml}");
    }
}

/// A crate outside the workspace, which depends on the encoder alone, generates types from each file and derives one.
#[test]
#[ignore = "needs the corpus"]
fn toml_and_hotspots_xml_generate_code_that_compiles() {
    let scratch = Scratch::new();
    let mut recordings = vec![recording("values-jdk25.jfr"), scratch.file("awkward.jfr", awkward())];
    for folder in ["corpus/made", "corpus/public"].into_iter().filter_map(shared) {
        recordings.extend(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    }
    recordings.sort();
    // Every file is generated from. Compiling takes seconds for each, so only files with many new types are compiled.
    let (mut files, mut modules, mut seen) = (Vec::new(), String::new(), BTreeSet::new());
    for (index, path) in recordings.iter().enumerate() {
        let toml = jfrkit!("metadata", "--toml", path).stdout;
        let names = toml.lines().filter(|line| line.starts_with("name = "));
        let is_new = |name: &&str| seen.insert(name.to_string());
        if names.filter(is_new).count() > 3 || path.ends_with("awkward.jfr") {
            modules += &format!("pub mod m{index} {{ jfrkit_encoder::include_events!(\"m{index}\"); }}\n");
        }
        files.push(scratch.file(&format!("m{index}.toml"), toml));
    }
    if let Some(xml) = shared("corpus/hotspot-11-metadata.xml") {
        modules += "pub mod hotspot { jfrkit_encoder::include_events!(\"hotspot-11-metadata\"); }\n";
        modules += "const _: () = assert!(count(include_bytes!(concat!(env!(\"OUT_DIR\"), \"/events\"))) == 124);\n";
        modules += "const fn count(marks: &[u8]) -> usize { marks.len() }\n";
        files.push(xml);
    }

    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let (encoder, codegen) = (root.join("encoder"), root.join("format-spec/codegen"));
    scratch.file("Cargo.lock", std::fs::read(root.join("Cargo.lock")).unwrap());
    let manifest = format!(
        "[package]\nname = 'outside'\nedition = '2021'\n[lib]\npath = 'lib.rs'\n[profile.dev]\nincremental = false\n\
         [dependencies]\njfrkit-encoder.path = {encoder:?}\n[build-dependencies]\njfrkit-codegen.path = {codegen:?}\n"
    );
    let build = r#"fn main() -> Result<(), jfrkit_codegen::Error> {
        FILES.into_iter().try_for_each(jfrkit_codegen::generate)?;
        let out = std::env::var("OUT_DIR").unwrap();
        let hotspot = std::fs::read_to_string(format!("{out}/hotspot-11-metadata.rs")).unwrap_or_default();
        std::fs::write(format!("{out}/events"), "e".repeat(hotspot.matches("__jfrkit::Event)").count())).unwrap();
        Ok(())
    }"#;
    scratch.file("build.rs", build.replace("FILES", &format!("{files:?}")));
    scratch.file(
        "lib.rs",
        format!("#![forbid(unsafe_code)]\n{modules}#[derive(jfrkit_encoder::Event)] pub struct Own;\n"),
    );
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["check", "--quiet", "--offline", "--manifest-path"]).arg(scratch.file("Cargo.toml", manifest));
    let output =
        cargo.arg("--target-dir").arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("outside")).output().unwrap();
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !messages.contains("`outside`"), "{messages:.5000}");
}
