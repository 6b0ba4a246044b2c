//! The bytes of one file, with as much look-ahead as a chunk needs.

use std::fs::File;
use std::io::{self, Read};

use bytes::Bytes;

use super::mapped::{Mapped, Pages};
use super::stream::Stream;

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
    Stream(Stream),
}

impl Source {
    fn new(store: Store) -> Self {
        Self { store, offset: 0, failure: None }
    }

    pub(super) fn memory(bytes: Bytes) -> Self {
        Self::new(Store::Memory(bytes))
    }

    pub(super) fn stream(reader: impl Read + Send + 'static) -> Self {
        Self::new(Store::Stream(Stream::new(Box::new(reader))))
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
        matches!(self.store, Store::Stream(_))
    }

    pub(super) fn take_failure(&mut self) -> Option<io::Error> {
        self.failure.take()
    }

    /// The next `len` bytes, or all that are left.
    pub(super) fn peek(&mut self, len: usize) -> &[u8] {
        let (rest, outcome): (&[u8], _) = match &mut self.store {
            Store::Memory(bytes) => (bytes, Ok(())),
            Store::Mapped(file) => {
                let outcome = if file.bytes().len() - (self.offset as usize) < len { file.grow() } else { Ok(()) };
                (&file.bytes()[self.offset as usize..], outcome)
            }
            Store::Stream(stream) => {
                let outcome = stream.fill(len);
                (stream.held(), outcome)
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
            Store::Stream(stream) => stream.consume(len),
        }
    }
}

/// For a decompressor to read from.
impl Read for Source {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let bytes = self.consume(out.len());
        out[..bytes.len()].copy_from_slice(&bytes);
        if bytes.is_empty() { self.take_failure().map_or(Ok(0), Err) } else { Ok(bytes.len()) }
    }
}
