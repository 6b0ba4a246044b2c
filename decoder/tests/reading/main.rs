//! Tests of the decoder through its public API.

mod damage;
mod hostile;
mod inputs;
mod serde_bridge;
mod values;

use jfrkit_decoder::{Chunk, Recording};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(jfrkit_fixtures::recording(name)).unwrap()
}

fn only_chunk(bytes: Vec<u8>) -> Chunk {
    let mut chunks: Vec<_> = Recording::from_bytes(bytes).chunks().map(Result::unwrap).collect();
    assert_eq!(chunks.len(), 1);
    chunks.remove(0)
}

/// For each chunk its number of events, or else the error.
fn outline(chunks: jfrkit_decoder::Chunks) -> Vec<Result<usize, String>> {
    let count = |chunk: Chunk| chunk.events().try_fold(0, |count, event| event.map(|_| count + 1));
    chunks.map(|chunk| chunk.and_then(count).map_err(|error| error.to_string())).collect()
}

/// The two chunks of `shop-jdk25.jfr`, which hold 10 and 14 events.
fn shop_chunks() -> (Vec<u8>, Vec<u8>) {
    let mut first = fixture("shop-jdk25.jfr");
    let second = first.split_off(u64::from_be_bytes(first[8..16].try_into().unwrap()) as usize);
    (first, second)
}
