#![no_main]

use jfrkit::{Format, Output};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let report = jfrkit::locks::parse_thread_dump(text);
    report.write(Format::Text, std::io::sink()).unwrap();
    report.write(Format::Json, std::io::sink()).unwrap();
    // This way also takes the JSON of `jcmd Thread.dump_to_file`.
    if let Ok(mut input) = jfrkit::Input::thread_dumps(vec![("dump".to_owned(), text.to_owned())]) {
        let report = jfrkit::report::Report::read(&mut input);
        report.iter().for_each(|report| report.write(Format::Text, std::io::sink()).unwrap());
    }
});
