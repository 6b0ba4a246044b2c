//! The decoder alone, with its containers. It is light enough for millions of runs; `jobs` covers what is built on it.
#![no_main]

use std::hint::black_box;

use jfrkit::decoder::{Recording, Value};

/// References can form cycles, and multiply at each step.
const VALUES_FOR_AN_EVENT: usize = 200;

fn read(value: Value<'_>, left: &mut usize) -> Option<()> {
    *left = left.checked_sub(1)?;
    match value {
        Value::Object(object) => object.fields().try_for_each(|(_, field)| read(field, left)),
        Value::Array(array) => array.iter().try_for_each(|element| read(element, left)),
        other => {
            black_box((other.as_str(), other.as_timestamp().map(|time| time.to_system_time())));
            Some(())
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for chunk in Recording::from_bytes(bytes.to_vec()).chunks_past_damage().flatten() {
        for event in chunk.events().flatten() {
            black_box((event.start_time(), event.duration(), event.get("eventThread.javaName")));
            let mut left = VALUES_FOR_AN_EVENT;
            event.fields().try_for_each(|(_, value)| read(value, &mut left));
        }
    }
});
