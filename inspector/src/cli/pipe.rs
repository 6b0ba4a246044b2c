//! Long output into a pipe, on Linux.
//!
//! `write` has the kernel take, clear and fill a page for every 4 KB, while it holds the lock that the reader needs too.
//! `vmsplice` puts our own pages into the pipe. A reader may pass those on and keep them for any time, so each is written
//! once and never used again. That is quicker only with huge pages.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::os::fd::AsRawFd;

use memmap2::{Advice, MmapMut};

/// The most that Linux gives a user by default. The usual 64 KiB would have both ends take turns at each block.
const PIPE_BYTES: usize = 1 << 20;
const HUGE_PAGE: usize = 2 << 20;
const SMALL_PAGE: usize = 4 << 10;
/// The reader gets this much at a time, while it is still in the CPU's cache.
const BLOCK_BYTES: usize = 256 << 10;

pub(crate) struct Pipe {
    plain: BufWriter<File>,
    /// Short output does not repay a huge page. `None` once they have failed us.
    bytes_before_pages: Option<usize>,
    page: Option<Page>,
}

struct Page {
    map: MmapMut,
    /// What has been written and is not yet in the pipe. Nothing before it may change.
    waiting: Range<usize>,
    end: usize,
}

impl Page {
    fn new() -> Option<Self> {
        let mut map = MmapMut::map_anon(2 * HUGE_PAGE).ok()?;
        map.advise(Advice::HugePage).ok()?;
        let (start, mut is_resident) = (map.as_ptr().align_offset(HUGE_PAGE), 0);
        map[start] = 1;
        // If the page is huge, that write has brought in its other end too.
        let last = map[start + HUGE_PAGE - SMALL_PAGE..].as_mut_ptr();
        // SAFETY: it asks about one page of the map, for which it writes one byte.
        unsafe { libc::mincore(last.cast(), 1, &mut is_resident) };
        (is_resident & 1 == 1).then_some(Self { map, waiting: start..start, end: start + HUGE_PAGE })
    }

    /// Whether the pipe took all that waits.
    fn hand_over(&mut self, pipe: &File) -> bool {
        while !self.waiting.is_empty() {
            let bytes = &self.map[self.waiting.clone()];
            let vector = libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
            // SAFETY: the kernel only reads `bytes`, since this is the pipe's end for writing. They are not written again,
            // and the pipe keeps their page after the map is gone.
            match unsafe { libc::vmsplice(pipe.as_raw_fd(), &vector, 1, 0) } {
                taken @ 1.. => self.waiting.start += taken as usize,
                _ => return false,
            }
        }
        true
    }
}

impl Pipe {
    /// Gives `out` back if it is not a pipe's end for writing.
    pub(crate) fn new(out: BufWriter<File>) -> Result<Self, BufWriter<File>> {
        use rustix::fs::{OFlags, fcntl_getfl};
        // With an end for reading, `vmsplice` would go the other way.
        let is_for_writing = fcntl_getfl(out.get_ref()).is_ok_and(|flags| flags & OFlags::ACCMODE == OFlags::WRONLY);
        if !is_for_writing || rustix::pipe::fcntl_getpipe_size(out.get_ref()).is_err() {
            return Err(out);
        }
        let _ = rustix::pipe::fcntl_setpipe_size(out.get_ref(), PIPE_BYTES);
        Ok(Self { plain: out, bytes_before_pages: Some(2 * HUGE_PAGE), page: None })
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.page.as_ref().is_some_and(|page| page.waiting.len() >= BLOCK_BYTES || page.waiting.end == page.end) {
            self.flush()?;
        }
        if self.bytes_before_pages == Some(0) && self.page.as_ref().is_none_or(|page| page.waiting.end == page.end) {
            self.plain.flush()?;
            self.page = Page::new();
            self.bytes_before_pages = self.page.as_ref().map(|_| 0);
        }
        let Some(page) = &mut self.page else {
            let written = self.plain.write(bytes)?;
            self.bytes_before_pages = self.bytes_before_pages.map(|left| left.saturating_sub(written));
            return Ok(written);
        };
        let written = (&mut page.map[page.waiting.end..page.end]).write(bytes)?;
        page.waiting.end += written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        // A sandbox may forbid the call. If something else is wrong, `write` says what.
        if let Some(page) = self.page.take_if(|page| !page.hand_over(self.plain.get_ref())) {
            self.bytes_before_pages = None;
            self.plain.write_all(&page.map[page.waiting])?;
        }
        self.plain.flush()
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        // What came before a job's error is shown too.
        let _ = self.flush();
    }
}
