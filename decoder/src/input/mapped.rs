//! Files mapped into memory, and advice on pages.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use memmap2::Mmap;

const HUGE_PAGE: usize = 2 << 20;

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
        Bytes::from_owner(self.pages(range))
    }

    pub(super) fn pages(&self, range: Range<usize>) -> Pages {
        Pages { map: self.map.clone(), range }
    }
}

fn map(file: &File) -> io::Result<Arc<Mmap>> {
    // SAFETY: another process could change the file under the map. JVMs and profilers only append, and rewrite the
    // header, which is copied out before use. All reads are bounds-checked against lengths held outside the map.
    // Truncation raises SIGBUS, which `Recording::open` documents.
    unsafe { Mmap::map(file) }.map(Arc::new)
}

/// A part of a mapped file.
pub(crate) struct Pages {
    map: Arc<Mmap>,
    range: Range<usize>,
}

impl Pages {
    /// Takes the pages out of the resident set. They come back from the system's cache when they are read again.
    pub(crate) fn release(&self) {
        // One page fault can map a huge page, which brings back the end of the part before this one. So the release
        // starts that much earlier.
        let [start, end] = [self.range.start, self.range.end].map(|offset| offset - offset % HUGE_PAGE);
        #[cfg(unix)]
        if start < end {
            let (start, advice) = (start.saturating_sub(HUGE_PAGE), memmap2::UncheckedAdvice::DontNeed);
            // SAFETY: the map is shared and read-only, so a dropped page is read from the file again when next touched.
            // Failure only leaves the pages resident.
            let _ = unsafe { self.map.unchecked_advise_range(advice, start, end - start) };
        }
        #[cfg(not(unix))]
        let _ = (start, end);
    }
}

impl AsRef<[u8]> for Pages {
    fn as_ref(&self) -> &[u8] {
        &self.map[self.range.clone()]
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        self.release();
    }
}

/// An empty buffer that Linux is asked to back with huge pages, so that filling it takes few faults.
pub(super) fn large_buffer(capacity: usize) -> Vec<u8> {
    let buffer = Vec::<u8>::with_capacity(capacity);
    #[cfg(target_os = "linux")]
    {
        let before = buffer.as_ptr().align_offset(HUGE_PAGE).min(capacity);
        let (start, len) = (buffer.as_ptr().wrapping_add(before).cast_mut(), capacity - before);
        // SAFETY: the range lies within the buffer, and this advice changes no byte. Failure leaves the pages small.
        let _ = unsafe { rustix::mm::madvise(start.cast(), len - len % HUGE_PAGE, rustix::mm::Advice::LinuxHugepage) };
    }
    buffer
}
