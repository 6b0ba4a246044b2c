#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    for name in ["events.toml", "events.xml"] {
        if let Ok(metadata) = jfrkit_codegen::parse(name.as_ref(), text) {
            jfrkit_codegen::to_rust(&metadata, false);
        }
    }
});
