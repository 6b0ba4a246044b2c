use std::io::Cursor;

use jfrkit_decoder::{ErrorKind, Recording};
use jfrkit_fixtures::{ChunkBuilder, Payload};

use crate::{only_chunk, outline, shop_chunks};

fn past_damage(bytes: Vec<u8>) -> Vec<Result<usize, String>> {
    let streamed = outline(Recording::from_reader("in", Cursor::new(bytes.clone())).chunks_past_damage());
    let found = outline(Recording::from_bytes(bytes).chunks_past_damage());
    assert_eq!(
        streamed,
        found.iter().cloned().map(|each| each.map_err(|error| format!("in: {error}"))).collect::<Vec<_>>()
    );
    found
}

#[test]
fn a_cut_tail_gives_the_whole_chunks_and_then_says_what_is_missing() {
    let (first, second) = shop_chunks();
    let cut = [&first, &second[..5000]].concat();
    let cause = format!("the chunk is cut short: only 5000 of its {} bytes are there", second.len());
    assert_eq!(past_damage(cut), [Ok(10), Err(format!("chunk 2, offset {}: {cause}", first.len()))]);
}

#[test]
fn an_open_chunk_is_read_to_its_last_flush() {
    let (mut first, second) = shop_chunks();
    for state in [3, 255] {
        first[64] = state;
        let bytes = [&first, &b"\x05\x07unflushed"[..], &second].concat();
        let chunks: Vec<_> = Recording::from_bytes(bytes).chunks().map(Result::unwrap).collect();
        let missing = chunks.iter().map(|chunk| (chunk.events().count(), chunk.missing().map(|error| error.kind())));
        assert_eq!(missing.collect::<Vec<_>>(), [(10, Some(ErrorKind::Incomplete)), (14, None)]);
    }
}

#[test]
fn damage_to_one_chunk_does_not_cost_the_others() {
    let (first, second) = shop_chunks();
    let metadata = u64::from_be_bytes(first[24..32].try_into().unwrap()) as usize;
    let overwritten = |at: usize, len| [&first[..at], &vec![0xfe; len], &first[at + len..]].concat();
    let broken = [
        first[..first.len() - 10].to_vec(),
        first[..first.len() / 2].to_vec(),
        first[..30].to_vec(),
        overwritten(0, 8),
        overwritten(4, 2),
        overwritten(8, 8),
        overwritten(metadata + 30, 100),
        vec![0; 200_000],
    ];
    for (index, broken) in broken.iter().enumerate() {
        let bytes = [&second[..], broken, &second].concat();
        assert!(
            matches!(past_damage(bytes.clone())[..], [Ok(14), Err(_), Ok(14)]),
            "case {index}: {:?}",
            past_damage(bytes)
        );
        assert!(matches!(outline(Recording::from_bytes(bytes).chunks())[..], [Ok(14), Err(_)]), "case {index}");
    }
}

#[test]
fn readable_events_come_before_the_one_error() {
    let start = || ChunkBuilder::new().event_type("t.E", &["text: String"]).event("t.E", 1, Payload::new().text("a"));
    let good = || Payload::new().text("b");
    let cases = [
        (start().event("t.E", 2, Payload::new().bytes(&[9])).event("t.E", 3, good()), 2, "does not match its type"),
        (start().event("t.E", 2, Payload::new().bytes(&[3, 2, b'x'])).event("t.E", 3, good()), 2, "does not match"),
        (start().raw(&[0]).event("t.E", 3, good()), 1, "impossible size"),
        (start().constants("String", [(1, Payload::new().bytes(&[7]))]), 1, "pool of java.lang.String is malformed"),
    ];
    for (builder, readable, cause) in cases {
        let chunk = only_chunk(builder.build());
        let mut events = chunk.events();
        assert!(events.by_ref().take(readable).all(|event| event.is_ok()));
        let error = events.next().unwrap().unwrap_err();
        assert!(error.to_string().contains(cause) && error.offset() == Some(74), "{error}");
        assert!(events.next().is_none());
    }
}

#[test]
fn records_of_undeclared_types_are_passed_over() {
    let builder = ChunkBuilder::new().event_type("t.E", &[]).raw(&[4, 99, 1, 2]).event("t.E", 1, Payload::new());
    assert_eq!(past_damage(builder.build()), [Ok(1)]);
}
