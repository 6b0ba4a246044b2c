//! The commands that write recordings.

mod chunks;
mod cut;
mod dump;
mod random_schemas;
mod redact;
mod repair;
mod scrub;
mod validate;

use std::path::Path;

use jfrkit_fixtures::{ChunkBuilder, Payload, recording};

use crate::support::jfrkit;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(recording(name)).unwrap()
}

fn printed(file: impl AsRef<Path>) -> String {
    jfrkit!("print", "--json", "--stack-depth", "64", file.as_ref()).ok()
}

fn events_in(json: &str) -> Vec<serde_json::Value> {
    let mut document: serde_json::Value = serde_json::from_str(json).unwrap();
    serde_json::from_value(document["recording"]["events"].take()).unwrap()
}

fn holds(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// The offset of the second chunk.
fn first_size(bytes: &[u8]) -> usize {
    u64::from_be_bytes(bytes[8..16].try_into().unwrap()) as usize
}

/// One event, after a pool without entries.
fn with_empty_pool() -> Vec<u8> {
    let builder = ChunkBuilder::new().event_type("t.E", &["text: String"]).constants("String", []);
    builder.event("t.E", 1, Payload::new().text("kept")).build()
}
