#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let report = jfrkit::locks::parse_thread_dump(text);
    report.write_text(std::io::sink()).unwrap();
    report.write_json(std::io::sink()).unwrap();
});
