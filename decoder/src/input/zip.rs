//! Zip archives. Every entry that is a recording is read.

use std::io::{self, Cursor, Read};

use bytes::Bytes;
use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::container::{Container, is_named_as_recording, is_recording};
use super::mishaps;
use super::order::by_start_time;
use super::source::Source;
use crate::error::{Error, ErrorKind, Result};
use crate::limits;

pub(super) fn recordings(mut source: Source, depth: usize) -> Result<Vec<(Option<String>, Source)>> {
    // The directory is at the end, so a stream has to be held whole.
    let bytes = source.consume(if source.is_buffered() { limits::BUFFERED_CHUNK_BYTES as usize } else { usize::MAX });
    if !source.peek(1).is_empty() {
        return Err(Error::new(ErrorKind::Limit, "a zip archive over 2 GiB must be a file, not a stream"));
    }
    let damaged = |error| match mishaps::treated_as_text(&bytes) {
        Some(cause) => Error::new(ErrorKind::Corrupt, cause),
        None => Error::new(ErrorKind::Corrupt, format!("the zip archive is damaged or cut short: {error}")),
    };
    let mut archive = ZipArchive::new(Cursor::new(&bytes[..])).map_err(damaged)?;
    let (mut found, mut unread, mut passed_over) = (Vec::new(), bytes.len(), None);
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).map_err(damaged)?;
        let name = file.name().map_err(damaged)?.into_owned();
        let deflated = file.compression() == CompressionMethod::DEFLATE;
        if file.encrypted() || !(deflated || file.compression() == CompressionMethod::STORE) {
            let cause = format!("the zip entry {name} is encrypted, or compressed with something other than deflate");
            let error = Error::new(ErrorKind::Unsupported, cause);
            if is_named_as_recording(&name) {
                return Err(error);
            }
            passed_over.get_or_insert(error);
            continue;
        }
        let start = file.data_start().unwrap_or(u64::MAX).min(bytes.len() as u64) as usize;
        let len = file.compressed_size().min((bytes.len() - start) as u64) as usize;
        unread = unread.checked_sub(len).ok_or_else(|| Error::new(ErrorKind::Corrupt, "zip entries overlap"))?;
        let entry = Entry { stored: bytes.slice(start..start + len), deflated, crc: file.crc32(), reader: None };
        if is_recording(&name, entry.open().peek(Container::MARK_BYTES)) {
            found.push((name, entry));
        }
    }
    if found.is_empty() {
        return Err(
            passed_over.unwrap_or_else(|| Error::new(ErrorKind::NotARecording, "the zip archive holds no recording"))
        );
    }
    let sorted = by_start_time(found, depth, |(_, entry)| Some(entry.open()));
    Ok(sorted.into_iter().map(|(name, entry)| (Some(name), entry.open())).collect())
}

/// The zip crate's own reader borrows its archive, so it could not be kept between chunks.
struct Entry {
    stored: Bytes,
    deflated: bool,
    crc: u32,
    /// Made at the first read, as a decompressor is large.
    reader: Option<CrcReader<Box<dyn Read + Send>>>,
}

impl Entry {
    fn open(&self) -> Source {
        Source::stream(Self { stored: self.stored.clone(), reader: None, ..*self })
    }
}

impl Read for Entry {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let reader = self.reader.get_or_insert_with(|| {
            let stored = Cursor::new(self.stored.clone());
            CrcReader::new(if self.deflated { Box::new(DeflateDecoder::new(stored)) } else { Box::new(stored) })
        });
        let read = reader.read(out)?;
        if read == 0 && !out.is_empty() && reader.crc().sum() != self.crc {
            return Err(io::Error::other("the zip entry does not match its checksum"));
        }
        Ok(read)
    }
}
