//! Files mapped into memory.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use memmap2::Mmap;

pub(super) struct Mapped {
    file: File,
    map: Arc<Mmap>,
}

impl Mapped {
    pub(super) fn new(file: File) -> io::Result<Self> {
        Ok(Self { map: map(&file)?, file })
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.map
    }

    /// Takes in what a live JVM has appended since the file was mapped.
    pub(super) fn grow(&mut self) -> io::Result<()> {
        if self.file.metadata()?.len() > self.map.len() as u64 {
            self.map = map(&self.file)?;
        }
        Ok(())
    }

    /// A part of the file, whose pages leave the resident set when the last copy is dropped.
    pub(super) fn share(&self, range: Range<usize>) -> Bytes {
        Bytes::from_owner(Share { map: self.map.clone(), range })
    }
}

fn map(file: &File) -> io::Result<Arc<Mmap>> {
    // SAFETY: another process could change the file under the map. JVMs and profilers only append, and rewrite the
    // header, which is copied out before use. All reads are bounds-checked against lengths held outside the map.
    // Truncation raises SIGBUS, which `Recording::open` documents.
    unsafe { Mmap::map(file) }.map(Arc::new)
}

struct Share {
    map: Arc<Mmap>,
    range: Range<usize>,
}

impl AsRef<[u8]> for Share {
    fn as_ref(&self) -> &[u8] {
        &self.map[self.range.clone()]
    }
}

#[cfg(unix)]
impl Drop for Share {
    fn drop(&mut self) {
        let advice = memmap2::UncheckedAdvice::DontNeed;
        // SAFETY: the map is shared and read-only, so a dropped page is read from the file again when next touched.
        // Failure only leaves the pages resident.
        let _ = unsafe { self.map.unchecked_advise_range(advice, self.range.start, self.range.len()) };
    }
}
