//! The results of JMH and criterion, and JMH's output, through to a verdict. A NUL parts the base from the head.
#![no_main]

#[path = "../../inspector/src/cli/bench/jmh.rs"]
#[expect(dead_code)]
mod jmh;

use std::fs;

use jfrkit::diff::{Comparison, Diff};
use jfrkit::{Input, Output, Writes};

const DESCRIPTION: &str = r#"{"full_id": "parse", "directory_name": "parse"}"#;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let [base, head] = ["base", "head"].map(|side| folder.path().join(side));
    for (side, text) in [&base, &head].into_iter().zip(bytes.split(|&byte| byte == 0).cycle()) {
        let criterions = side.join("parse/new");
        fs::create_dir_all(&criterions).unwrap();
        match text.first() {
            Some(b'{') => {
                fs::write(criterions.join("benchmark.json"), DESCRIPTION).unwrap();
                fs::write(criterions.join("sample.json"), text).unwrap();
            }
            Some(b'#') => {
                let output = jmh::Results::read(text, str::to_owned).unwrap();
                _ = (output.failed(), output.places());
                fs::write(side.join("result.json"), output.to_json().to_string()).unwrap();
            }
            _ => fs::write(side.join("result.json"), text).unwrap(),
        }
    }
    if let Ok((report, _)) = Diff::new().compare_paths(&[base], &[head], |_, path| Ok(Input::open(path).jobs(1))) {
        Comparison::FORMATS.iter().for_each(|&format| report.write(format, std::io::sink()).unwrap());
    }
});
