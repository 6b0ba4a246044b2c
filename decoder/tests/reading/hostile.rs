//! Files made to exhaust time, memory or the stack.

use jfrkit_decoder::{ErrorKind, Recording};
use jfrkit_fixtures::{ChunkBuilder, Payload};
use serde_json::json;

use crate::only_chunk;

fn refusal(builder: ChunkBuilder) -> (ErrorKind, String) {
    let error = Recording::from_bytes(builder.build()).chunks().next().unwrap().unwrap_err();
    (error.kind(), error.to_string())
}

fn linked(nodes: impl Iterator<Item = (i64, [i64; 2])>) -> Result<serde_json::Value, String> {
    let chunk = ChunkBuilder::new()
        .value_type("Node", &["left: Node*", "right: Node*"])
        .event_type("t.E", &["root: Node*"])
        .constants("Node", nodes.map(|(key, [left, right])| (key, Payload::new().int(left).int(right))))
        .event("t.E", 1, Payload::new().int(1));
    let chunk = only_chunk(chunk.build());
    let root = chunk.events().next().unwrap().unwrap().get("root").unwrap();
    serde_json::to_writer(std::io::sink(), &root).map_err(|error| error.to_string())?;
    Ok(serde_json::to_value(root).unwrap())
}

#[test]
fn headers_that_claim_to_be_under_rewriting_are_not_each_waited_for() {
    const HEADERS: usize = 200_000;
    let whole = ChunkBuilder::new().event_type("t.E", &[]).event("t.E", 1, Payload::new()).build();
    let stuck = [&whole[..64], &[255], &whole[65..68]].concat();
    let file = [stuck.repeat(HEADERS), whole].concat();
    let readable = Vec::from_iter(Recording::from_bytes(file).chunks_past_damage().map(|chunk| chunk.is_ok()));
    assert!(readable == [vec![false; HEADERS], vec![true]].concat());
}

#[test]
fn a_reference_that_closes_a_cycle_is_null() {
    let expected = json!({"left": {"left": null, "right": null}, "right": null});
    assert_eq!(linked([(1, [2, 1]), (2, [1, 2])].into_iter()), Ok(expected));
}

#[test]
fn references_are_followed_only_so_deep_and_so_far() {
    assert!(linked((1..=450).map(|key| (key, [key + 1, 0]))).is_ok());
    assert!(linked((1..100_000).map(|key| (key, [key + 1, 0]))).unwrap_err().contains("more than 512 deep"));
    assert!(linked((1..64).map(|key| (key, [key + 1, key + 1]))).unwrap_err().contains("more than 64 MiB"));
}

#[test]
fn wrappers_and_strings_that_refer_to_themselves_are_null() {
    let builder = ChunkBuilder::new()
        .simple_type("Wrapper", "inner: Wrapper*")
        .event_type("t.E", &["wrapper: Wrapper*", "text: String"])
        .constants("Wrapper", [(1, Payload::new().int(1))])
        .constants("String", [(1, Payload::new().bytes(&[2, 1]))])
        .event("t.E", 1, Payload::new().int(1).bytes(&[2, 1]));
    let chunk = only_chunk(builder.build());
    let event = chunk.events().next().unwrap().unwrap();
    assert!(event.get("wrapper").unwrap().is_null() && event.get("text").unwrap().is_null());
}

#[test]
fn types_cannot_contain_themselves_or_multiply() {
    let (kind, message) = refusal(ChunkBuilder::new().value_type("A", &["b: B[]"]).value_type("B", &["a: A"]));
    assert!(kind == ErrorKind::Corrupt && message.contains("contains itself"), "{message}");

    let nest = |levels, fields: &[&str]| {
        (0..levels).fold(ChunkBuilder::new(), |builder, level: u32| {
            let fields: Vec<_> = fields.iter().map(|name| format!("{name}: T{}", level + 1)).collect();
            builder.value_type(&format!("T{level}"), &fields)
        })
    };
    assert_eq!(refusal(nest(1000, &["a"])).0, ErrorKind::Limit);
    assert_eq!(refusal(nest(30, &["a", "b"])).0, ErrorKind::Limit);
}

#[test]
fn counts_are_checked_against_the_bytes_that_are_there() {
    for ty in ["long[]", "String[]", "Empty[]", "String"] {
        let huge = Payload::new().bytes(if ty == "String" { &[4] } else { &[] }).int(i64::MAX);
        let chunk =
            only_chunk(ChunkBuilder::new().event_type("t.E", &[&format!("a: {ty}")]).event("t.E", 1, huge).build());
        assert_eq!(chunk.events().next().unwrap().unwrap_err().kind(), ErrorKind::Corrupt, "{ty}");
    }
}

/// Bounded by the bytes after it instead, such an array could turn malformed when a rewrite moves it.
#[test]
fn an_array_of_values_without_fields_must_be_empty() {
    let chunk = |count| {
        let builder = ChunkBuilder::new().event_type("t.E", &["a: Empty[]", "text: String"]);
        only_chunk(builder.event("t.E", 1, Payload::new().int(count).text("enough bytes")).build())
    };
    assert!(chunk(0).events().next().unwrap().is_ok());
    assert_eq!(chunk(1).events().next().unwrap().unwrap_err().kind(), ErrorKind::Corrupt);
}

#[test]
fn a_chain_of_checkpoints_cannot_loop() {
    let mut bytes = ChunkBuilder::new()
        .event_type("t.E", &[])
        .constants("String", [(1, Payload::new().text("a"))])
        .constants("String", [(2, Payload::new().text("b"))])
        .event("t.E", 1, Payload::new())
        .build();
    // The first checkpoint's delta now leads to the second, whose delta leads back.
    bytes[72] = bytes[68];
    let error = only_chunk(bytes).events().last().unwrap().unwrap_err();
    assert!(error.to_string().contains("broken or loops"), "{error}");
}

#[test]
fn a_stream_that_declares_a_huge_chunk_is_refused_unread() {
    let mut header = ChunkBuilder::new().build()[..68].to_vec();
    header[8..16].copy_from_slice(&(3u64 << 30).to_be_bytes());
    let endless = std::io::Read::chain(std::io::Cursor::new(header), std::io::repeat(0));
    let kinds: Vec<_> = Recording::from_reader("in", endless).chunks().map(|chunk| chunk.unwrap_err().kind()).collect();
    assert_eq!(kinds, [ErrorKind::Limit]);
}
