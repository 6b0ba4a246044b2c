//! The value of `JFRKIT_RECORD`.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = jfrkit_encoder::Recorder::builder().accepts_from_env(text);
});
