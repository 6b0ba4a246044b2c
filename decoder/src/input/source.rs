//! The bytes of one file, with as much look-ahead as a chunk needs.

use std::fs::File;
use std::io::{self, Read};

use bytes::Bytes;

use super::mapped::{Mapped, Pages};

pub(super) struct Source {
    store: Store,
    /// How many bytes have been consumed.
    offset: u64,
    /// Why the bytes ended early. What came before it is still good.
    failure: Option<io::Error>,
}

enum Store {
    Memory(Bytes),
    Mapped(Mapped),
    /// `buffer[start..]` has been read but not consumed. The reader is dropped at its end.
    Stream {
        reader: Option<Box<dyn Read + Send>>,
        buffer: Vec<u8>,
        start: usize,
    },
}

impl Source {
    fn new(store: Store) -> Self {
        Self { store, offset: 0, failure: None }
    }

    pub(super) fn memory(bytes: Bytes) -> Self {
        Self::new(Store::Memory(bytes))
    }

    pub(super) fn stream(reader: impl Read + Send + 'static) -> Self {
        Self::new(Store::Stream { reader: Some(Box::new(reader)), buffer: Vec::new(), start: 0 })
    }

    /// No bytes, and the reason.
    pub(super) fn failed(failure: io::Error) -> Self {
        Self { failure: Some(failure), ..Self::memory(Bytes::new()) }
    }

    pub(super) fn file(file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(if metadata.is_file() && metadata.len() > 0 {
            Self::new(Store::Mapped(Mapped::new(file)?))
        } else {
            Self::stream(file)
        })
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    /// Whether look-ahead takes memory.
    pub(super) fn is_buffered(&self) -> bool {
        matches!(self.store, Store::Stream { .. })
    }

    pub(super) fn take_failure(&mut self) -> Option<io::Error> {
        self.failure.take()
    }

    /// The next `len` bytes, or all that are left. A buffer grows with the bytes that arrive, not with `len`.
    pub(super) fn peek(&mut self, len: usize) -> &[u8] {
        let (rest, outcome): (&[u8], _) = match &mut self.store {
            Store::Memory(bytes) => (bytes, Ok(())),
            Store::Mapped(file) => {
                let outcome = if file.bytes().len() - (self.offset as usize) < len { file.grow() } else { Ok(()) };
                (&file.bytes()[self.offset as usize..], outcome)
            }
            Store::Stream { reader, buffer, start } => {
                let outcome = fill(reader, buffer, start, len);
                (&buffer[*start..], outcome)
            }
        };
        self.failure = self.failure.take().or(outcome.err());
        &rest[..len.min(rest.len())]
    }

    /// The pages of the last `len` bytes that were consumed, if they are mapped.
    pub(super) fn pages_behind(&self, len: usize) -> Option<Pages> {
        let Store::Mapped(file) = &self.store else { return None };
        Some(file.pages(self.offset as usize - len..self.offset as usize))
    }

    /// Consumes the next `len` bytes, or all that are left.
    pub(super) fn consume(&mut self, len: usize) -> Bytes {
        let len = self.peek(len).len();
        let from = self.offset as usize;
        self.offset += len as u64;
        match &mut self.store {
            Store::Memory(bytes) => bytes.split_to(len),
            Store::Mapped(file) => file.share(from..from + len),
            // Whichever is smaller is copied: the part that is handed out, or the look-ahead that stays.
            Store::Stream { buffer, start, .. } if len >= buffer.len() / 2 => {
                let ahead = buffer.split_off(*start + len);
                Bytes::from(std::mem::replace(buffer, ahead)).slice(std::mem::take(start)..)
            }
            Store::Stream { buffer, start, .. } => {
                *start += len;
                Bytes::copy_from_slice(&buffer[*start - len..*start])
            }
        }
    }
}

fn fill(
    reader: &mut Option<Box<dyn Read + Send>>,
    buffer: &mut Vec<u8>,
    start: &mut usize,
    len: usize,
) -> io::Result<()> {
    let missing = len.saturating_sub(buffer.len() - *start);
    let Some(open) = reader.as_mut().filter(|_| missing > 0) else { return Ok(()) };
    // Only when half is spent, so that many small steps do not each move a large buffer.
    if *start >= buffer.len() / 2 {
        buffer.drain(..std::mem::take(start));
    }
    let outcome = open.take(missing as u64).read_to_end(buffer);
    if !matches!(outcome, Ok(read) if read == missing) {
        *reader = None;
    }
    outcome.map(drop)
}

/// For a decompressor to read from.
impl Read for Source {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let bytes = self.consume(out.len());
        out[..bytes.len()].copy_from_slice(&bytes);
        if bytes.is_empty() { self.take_failure().map_or(Ok(0), Err) } else { Ok(bytes.len()) }
    }
}
