//! Whether a file that is in the way can be replaced without losing a recording.

use std::path::Path;

use foldhash::HashMap;
use jfrkit_decoder::{Chunk, ErrorKind, Recording};

use crate::error::Result;
use crate::select::Input;

/// `scrub` counts its metadata ids from the start of this range, and so knows its own copies. JVMs count from 0.
pub(super) const SCRUBBED_METADATA_IDS: std::ops::Range<u64> = 0x5c00_0000..0x5d00_0000;

fn is_scrubbed(chunk: &Chunk) -> bool {
    SCRUBBED_METADATA_IDS.contains(&chunk.metadata_record().0)
}

/// The chunks of a recording, known by when they start.
#[derive(Default)]
pub(super) struct Contents {
    duration_by_start: HashMap<i64, i64>,
    is_scrubbed: bool,
}

impl Contents {
    pub(super) fn add(&mut self, chunk: &Chunk) {
        let longest = self.duration_by_start.entry(chunk.header().start_nanos).or_default();
        *longest = chunk.header().duration_nanos.max(*longest);
        self.is_scrubbed |= is_scrubbed(chunk);
    }

    /// Whether `file` has nothing that these lack. A scrubbed copy lacks what its original has.
    pub(super) fn cover(&self, file: &Path) -> bool {
        let has = |chunk: Chunk| {
            let own = self.duration_by_start.get(&chunk.header().start_nanos);
            own.is_some_and(|&own| own >= chunk.header().duration_nanos) && (!self.is_scrubbed || is_scrubbed(&chunk))
        };
        Recording::open(file).is_ok_and(|recording| recording.chunks().all(|chunk| chunk.is_ok_and(has)))
    }
}

/// Whether `output` is a recording that `scrub` did not write, and that holds something which `input` does not.
#[doc(hidden)]
pub fn is_another_recording(output: &Path, input: &mut Input) -> Result<bool> {
    let first = output.is_file().then(|| Recording::open(output).ok()?.chunks().next()).flatten();
    match first {
        Some(Ok(chunk)) if !is_scrubbed(&chunk) => {
            let mut contents = Contents::default();
            input.recordings.look_ahead(|chunk| contents.add(chunk))?;
            Ok(!contents.cover(output))
        }
        Some(Err(error)) => Ok(!matches!(error.kind(), ErrorKind::NotARecording | ErrorKind::Io)),
        _ => Ok(false),
    }
}
