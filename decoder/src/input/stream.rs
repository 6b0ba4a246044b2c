//! The look-ahead of a pipe or a decompressor.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};

use bytes::Bytes;

use super::mapped::large_buffer;

/// What one read gives is still in the CPU's cache when a decompressor takes its checksum.
const READ_BYTES: usize = 512 << 10;
/// Buffers of these sizes are used again, since the first write to each new page costs as much as unpacking into it.
const REUSED_BYTES: Range<usize> = 1 << 20..32 << 20;

pub(super) struct Stream {
    /// Dropped at its end.
    reader: Option<Box<dyn Read + Send>>,
    buffer: Vec<u8>,
    /// The part of `buffer` that has been read but not consumed. What follows it is room.
    held: Range<usize>,
    spares: Receiver<Vec<u8>>,
    way_back: Sender<Vec<u8>>,
}

impl Stream {
    pub(super) fn new(reader: Box<dyn Read + Send>) -> Self {
        let (way_back, spares) = mpsc::channel();
        Self { reader: Some(reader), buffer: Vec::new(), held: 0..0, spares, way_back }
    }

    pub(super) fn held(&self) -> &[u8] {
        &self.buffer[self.held.clone()]
    }

    /// Reads until `len` bytes are held, or none are left. The buffer grows with the bytes that arrive, not with `len`.
    pub(super) fn fill(&mut self, len: usize) -> io::Result<()> {
        if len <= self.held.len() {
            return Ok(());
        }
        let Some(mut reader) = self.reader.take() else { return Ok(()) };
        self.make_room(len);
        while self.held.len() < len {
            let end = self.held.end + READ_BYTES.min(len - self.held.len());
            self.buffer.resize(end.max(self.buffer.len()), 0);
            match reader.read(&mut self.buffer[self.held.end..end]) {
                Ok(0) => return Ok(()),
                Ok(read) => self.held.end += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.reader = Some(reader);
        Ok(())
    }

    fn make_room(&mut self, len: usize) {
        if self.buffer.len() < REUSED_BYTES.start && len >= REUSED_BYTES.start {
            // Room that is only reserved takes no memory, and spares the copies of a growing buffer.
            let mut large = self
                .spares
                .try_recv()
                .unwrap_or_else(|_| large_buffer(len.min(REUSED_BYTES.end) + REUSED_BYTES.end / 4));
            large.resize(self.held.len().max(large.len()), 0);
            large[..self.held.len()].copy_from_slice(self.held());
            (self.buffer, self.held) = (large, 0..self.held.len());
        } else if self.held.start >= self.held.len() {
            // Only when half is spent, so that many small steps do not each move a large buffer.
            self.buffer.copy_within(self.held.clone(), 0);
            self.held = 0..self.held.len();
        }
    }

    /// Takes the first `len` of the bytes that are held. Whichever is smaller is copied: those, or the rest.
    pub(super) fn consume(&mut self, len: usize) -> Bytes {
        let taken = self.held.start..self.held.start + len;
        self.held.start = taken.end;
        if len < self.held.end / 2 || (len < REUSED_BYTES.start && self.buffer.capacity() >= REUSED_BYTES.start) {
            return Bytes::copy_from_slice(&self.buffer[taken]);
        }
        let ahead = self.held().to_vec();
        self.held = 0..ahead.len();
        let buffer = std::mem::replace(&mut self.buffer, ahead);
        Bytes::from_owner(Lent { buffer, way_back: self.way_back.clone() }).slice(taken)
    }
}

struct Lent {
    buffer: Vec<u8>,
    way_back: Sender<Vec<u8>>,
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        &self.buffer
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if REUSED_BYTES.contains(&self.buffer.len()) {
            // If the stream is gone, the buffer is freed.
            let _ = self.way_back.send(std::mem::take(&mut self.buffer));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_of_any_size_are_the_bytes_of_the_stream_while_buffers_are_reused() {
        let all = Vec::from_iter((0..3_000_000_u32).flat_map(u32::to_le_bytes));
        let (mut stream, mut position) = (Stream::new(Box::new(io::Cursor::new(all.clone()))), 0);
        let mut before = (Bytes::new(), 0);
        let lens_and_look_aheads = [(3 << 20, 4), (5, 68), (1 << 20, 0), (9, 2 << 20), (2 << 20, 4), (70_000, 4)];
        for (len, ahead) in lens_and_look_aheads.into_iter().cycle().take(12) {
            stream.fill(len + ahead).unwrap();
            assert!(all[position..].starts_with(stream.held()));
            let part = stream.consume(len.min(stream.held().len()));
            assert!(all[before.1..position] == before.0);
            position += part.len();
            before = (part.clone(), position - part.len());
        }
        assert_eq!(position, all.len());
    }
}
