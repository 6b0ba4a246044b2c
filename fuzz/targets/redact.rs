//! The search for secrets, users and hosts in a string.
#![no_main]

use jfrkit::Input;
use jfrkit::decoder::Recording;
use jfrkit::rewrite::Scrub;
use jfrkit_fixtures::{ChunkBuilder, Payload};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // Making the patterns takes far longer than a search, so one input holds many strings.
    let chunk = ChunkBuilder::new().event_type("t.Log", &["message: String"]);
    let chunk = text.split('\0').fold(chunk, |chunk, message| chunk.event("t.Log", 1, Payload::new().text(message)));
    let mut input = Input::new(Recording::from_bytes(chunk.build())).jobs(1);
    Scrub::new().anonymise().write(&mut input, std::io::sink()).unwrap();
});
