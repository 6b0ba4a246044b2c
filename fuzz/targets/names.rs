//! The small parsers of what another process gives: a JVM's counters and options, generated names, and a span's fields.
#![no_main]
#![expect(dead_code)]

#[path = "../../inspector/src/jobs/record/counters.rs"]
mod counters;
#[path = "../../encoder/src/inner_secrets.rs"]
mod inner_secrets;

// These are private to their crates, so they are compiled again here, under the paths that they use.
#[path = "../../inspector/src/jvm"]
mod jvm {
    pub(crate) mod names;
    pub(crate) mod options;
    pub(crate) mod stable_names;
    pub(crate) mod types;
}

use jvm::stable_names::{across_edits, class_name, family_name, frame_name, pool_name, route_name, thread_name};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Some(counters) = counters::Counters::read(bytes) {
        let options = counters.options();
        _ = (counters.has_started(), counters.command(), options.is_on("UseG1GC"), options.records_from_the_start());
    }
    let text = String::from_utf8_lossy(bytes);
    _ = (across_edits(&frame_name(&text)), class_name(&text), thread_name(&text), route_name(&text));
    _ = family_name(&pool_name(&text));
    inner_secrets::without_inner_secrets(text.into_owned());
});
