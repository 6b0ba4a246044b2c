#![no_main]

#[expect(dead_code)]
#[path = "../../inspector/tests/corruption/jobs.rs"]
mod jobs;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut written = Vec::new();
    if let Ok(report) = jfrkit::rewrite::encode("text", text, &mut written) {
        assert_eq!(jobs::whole_events(&written), report.events);
    }
});
