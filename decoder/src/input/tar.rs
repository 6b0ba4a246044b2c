//! Tar archives. They can be read only from front to back, so their recordings wait in a temporary file to be sorted.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use super::container::{Container, is_recording};
use super::order::by_start_time;
use super::source::Source;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::TAR_HEADER_BYTES;

const COPY_BYTES: usize = 256 << 10;

pub(super) fn recordings(source: Source, depth: usize) -> Result<Vec<(Option<String>, Source)>> {
    let mut spool = Spool { file: tempfile::tempfile().map_err(cannot_spool)?, len: 0, entries: Vec::new() };
    let damage = match spool.fill(source) {
        Ok(()) => None,
        Err(Failure::Spool(error)) => return Err(cannot_spool(error)),
        Err(Failure::Archive(error)) => Some(format!("the tar archive is damaged or cut short: {error}")),
    };
    if spool.entries.is_empty() {
        return Err(match damage {
            Some(damage) => Error::new(ErrorKind::Corrupt, damage),
            None => Error::new(ErrorKind::NotARecording, "the tar archive holds no recording"),
        });
    }
    let file = Arc::new(Mutex::new(spool.file));
    let open = |range: &Range<u64>| Source::stream(Region { file: file.clone(), unread: range.clone() });
    let entries = by_start_time(spool.entries, depth, |(_, range)| Some(open(range)));
    let recordings = entries.into_iter().map(|(name, range)| (Some(name), open(&range)));
    Ok(recordings.chain(damage.map(|damage| (None, Source::failed(io::Error::other(damage))))).collect())
}

fn cannot_spool(error: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::new(ErrorKind::Io, format!("cannot unpack the tar archive into {}: {error}", folder.display()))
}

enum Failure {
    Archive(io::Error),
    Spool(io::Error),
}

struct Spool {
    file: File,
    len: u64,
    /// The name of each recording, and where it lies in the file.
    entries: Vec<(String, Range<u64>)>,
}

impl Spool {
    fn fill(&mut self, source: Source) -> Result<(), Failure> {
        let limit = Cell::new(TAR_HEADER_BYTES);
        let mut archive = tar::Archive::new(Limited { source, position: 0, limit: &limit });
        for entry in archive.entries().map_err(Failure::Archive)? {
            let mut entry = entry.map_err(Failure::Archive)?;
            let is_sparse = entry.header().entry_type().is_gnu_sparse();
            let stored = if is_sparse { entry.header().entry_size().map_err(Failure::Archive)? } else { entry.size() };
            limit.set(entry.raw_file_position().saturating_add(stored).saturating_add(TAR_HEADER_BYTES));
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            let mut first_bytes = Vec::new();
            entry
                .by_ref()
                .take(Container::MARK_BYTES as u64)
                .read_to_end(&mut first_bytes)
                .map_err(Failure::Archive)?;
            if entry.header().entry_type().is_file() && is_recording(&name, &first_bytes) {
                let start = self.len;
                let copied = self.append(first_bytes.chain(entry));
                self.entries.push((name, start..self.len));
                copied?;
            }
        }
        // A compressor's checksum comes after the last entry.
        io::copy(&mut archive.into_inner().source, &mut io::sink()).map(drop).map_err(Failure::Archive)
    }

    fn append(&mut self, mut entry: impl Read) -> Result<(), Failure> {
        let mut buffer = vec![0; COPY_BYTES];
        while let read @ 1.. = entry.read(&mut buffer).map_err(Failure::Archive)? {
            self.file.write_all(&buffer[..read]).map_err(Failure::Spool)?;
            self.len += read as u64;
        }
        Ok(())
    }
}

/// The `tar` crate holds the long name and the attributes of an entry in memory, whatever their length. So it may read
/// only so far past the contents of the entry before.
struct Limited<'l> {
    source: Source,
    position: u64,
    limit: &'l Cell<u64>,
}

impl Read for Limited<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let room = self.limit.get().saturating_sub(self.position);
        if room == 0 {
            let limit = TAR_HEADER_BYTES >> 20;
            return Err(io::Error::other(format!(
                "the name and attributes of an entry exceed the limit of {limit} MiB"
            )));
        }
        self.source.by_ref().take(room).read(out).inspect(|&read| self.position += read as u64)
    }
}

/// One recording in the temporary file.
struct Region {
    file: Arc<Mutex<File>>,
    unread: Range<u64>,
}

impl Read for Region {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.unread.start))?;
        let read = (&mut *file).take(self.unread.end - self.unread.start).read(out)?;
        self.unread.start += read as u64;
        Ok(read)
    }
}
