use jfrkit_fixtures::{ChunkBuilder, Payload, recording, shared};

use super::{fixture, with_empty_pool};
use crate::support::{jfrkit, run};

#[test]
#[ignore = "needs the corpus"]
fn what_jvms_write_is_clean() {
    assert_eq!(
        jfrkit!("validate", recording("shop-jdk25.jfr")).ok(),
        "0 faults and 0 notes in 2 chunks with 24 events.\n"
    );
    jfrkit!("validate", recording("shop-jdk11.jfr")).ok();
    let Some(corpus) = shared("corpus") else { return };
    for name in
        ["made/edge-jdk8.jfr", "made/cpu-time-jdk25.jfr", "public/jmc-jdk21.jfr", "public/jfrs-profiler-multichunk.jfr"]
    {
        jfrkit!("validate", corpus.join(name)).ok();
    }
    assert!(
        jfrkit!("validate", corpus.join("made/zipped.jfr.zip"))
            .ok()
            .contains("note: chunk 1, offset 0: the recording is compressed")
    );
    assert!(
        jfrkit!("validate", corpus.join("made/two-jvms.jfr")).fails(1, "").stdout.contains("`jfrkit merge` mends this")
    );
}

#[test]
fn each_fault_is_listed_with_its_place() {
    let shop = fixture("shop-jdk25.jfr");
    let patched = |at: usize, byte| [&shop[..at], &[byte], &shop[at + 1..]].concat();
    let declaring = |name, fields: &[&str]| {
        ChunkBuilder::new().event_type(name, fields).constants("long", [(1, Payload::new().int(1))]).build()
    };
    let cases = [
        (with_empty_pool(), "chunk 1, offset 75: a constant pool is empty"),
        (patched(64, 3), "the chunk was never finished"),
        (patched(67, 0), "chunk 1, offset 66: the flag for variable-length integers is clear"),
        (shop[..shop.len() - 9].to_vec(), "the chunk is cut short"),
        (shop[..900].to_vec(), "chunk 1, offset 0: the chunk is cut short"),
        ([&shop[..], b"junk"].concat(), "offset 241383: 4 bytes that are not a chunk"),
        (shop.repeat(2), "chunk 3, offset 241415: an earlier chunk has the same start"),
        ([fixture("shop-jdk11.jfr"), shop.clone()].concat(), "meant another type in an earlier chunk"),
        (declaring("my::Event", &[]), "the JDK would reject a file with the type name"),
        (declaring("t.E", &["a: int", "duration: long"]), "t.E.duration is not the second field"),
        (declaring("t.E", &["a: double @Timespan(SECONDS)"]), "t.E.a is a time that is no integer"),
        (declaring("t.E", &["a: long*"]), "t.E.a is a pooled number"),
        (
            ChunkBuilder::new().event_type("t.E", &["a: int"]).event("t.E", 1, Payload::new()).build(),
            "offset 68: a t.E event does not match",
        ),
    ];
    for (input, fault) in cases {
        let said = run(&["validate", "-"], &input).fails(1, "").stdout;
        assert!(said.lines().any(|line| line.starts_with("fault: ") && line.contains(fault)), "{fault}: {said}");
    }
    let json: serde_json::Value =
        serde_json::from_str(&run(&["validate", "--json", "-"], &with_empty_pool()).stdout).unwrap();
    assert_eq!((&json["passed"], &json["findings"][0]["offset"]), (&false.into(), &75.into()));
    run(&["validate", "-"], b"hello\n").fails(2, "text file");
}
