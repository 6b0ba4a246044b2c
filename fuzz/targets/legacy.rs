#![no_main]

use jfrkit::decoder::Recording;
use jfrkit::{Input, Print};

// The first two bytes say where the metadata starts, and the header is made to fit: few inputs would have a valid one.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((records_len, body)) = bytes.split_first_chunk() else { return };
    let (records, metadata) = body.split_at(body.len().min(u16::from_be_bytes(*records_len).into()));
    let (offset, size) = ((16 + records.len() as u64).to_be_bytes(), (8 + metadata.len() as u32).to_be_bytes());
    let chunk = [b"FLR\0\0\0\0\x09", &offset[..], records, &size, &[0; 4], metadata].concat();
    let _ =
        Print::new(jfrkit::Format::Text).write(&mut Input::new(Recording::from_bytes(chunk)).jobs(1), std::io::sink());
});
