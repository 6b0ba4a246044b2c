#![no_main]

#[path = "../../inspector/tests/corruption/jobs.rs"]
mod jobs;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    jobs::read_in_every_way(bytes);
    jobs::rewrite_in_every_way(bytes);
});
