#![no_main]

use jfrkit::{Format, Output};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let report = jfrkit::locks::parse_thread_dump(text);
    report.write(Format::Text, std::io::sink()).unwrap();
    report.write(Format::Json, std::io::sink()).unwrap();
});
