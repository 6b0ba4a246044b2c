//! A file is named by the content of its recording, so converting that again replaces its rows. A recording that is
//! still being written has new content each time, so its file also replaces those with the names that it had before.

use std::hash::Hasher;
use std::path::Path;

use jfrkit_decoder::Chunk;
use jfrkit_decoder::raw::RESIDENT_BYTES;
use twox_hash::XxHash3_64;

use crate::jobs::export::file_name;

/// What one chunk adds to a name.
pub(super) struct Fingerprint {
    /// The chunk's file, as messages name it.
    pub(super) file: Option<String>,
    content: u64,
    /// Of what stays the same while the chunk grows.
    start: u64,
    pub(super) is_open: bool,
}

impl Fingerprint {
    pub(super) fn of(chunk: &Chunk) -> Self {
        let (header, mut content) = (chunk.header(), XxHash3_64::new());
        for block in chunk.bytes().chunks(RESIDENT_BYTES) {
            content.write(block);
            chunk.release_pages();
        }
        Self {
            file: chunk.file_name().map(str::to_owned),
            content: content.finish(),
            start: XxHash3_64::oneshot([header.start_nanos, header.start_ticks].map(i64::to_le_bytes).as_flattened()),
            is_open: header.state != 0,
        }
    }
}

/// The names of a row of chunks. They are stored in users' data sets, so the way they are made must never change.
pub(super) struct Naming {
    source: String,
    hash: XxHash3_64,
    pub(super) stem: String,
}

impl Naming {
    pub(super) fn new(first: &Fingerprint) -> Self {
        let name = first.file.as_ref().and_then(|name| Path::new(name).file_name()?.to_str()).unwrap_or("recording");
        let source = file_name::escape(name.split_once(".jfr").map_or(name, |(stem, _)| stem));
        Self { source, hash: XxHash3_64::new(), stem: String::new() }
    }

    /// Gives the stems of the chunks so far: with this one open, and finished.
    pub(super) fn add(&mut self, chunk: &Fingerprint) -> [String; 2] {
        let mut while_open = self.hash.clone();
        while_open.write(&chunk.start.to_le_bytes());
        self.hash.write(&chunk.content.to_le_bytes());
        let [open, finished] = [&while_open, &self.hash].map(|hash| format!("{}-{:016x}", self.source, hash.finish()));
        self.stem = if chunk.is_open { open.clone() } else { finished.clone() };
        [open, finished]
    }
}

/// The name of a recording's file. It has a second one in a folder where two of its types have one name.
pub(super) fn file_name(stem: &str, number: usize) -> String {
    if number == 1 { format!("{stem}.parquet") } else { format!("{stem}~{number}.parquet") }
}

pub(super) fn stem_of(file: &Path) -> Option<&str> {
    file.file_name()?.to_str()?.strip_suffix(".parquet")?.split('~').next()
}
