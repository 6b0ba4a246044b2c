//! The framing of a chunk: a run of records, each with its size and type id in front.

use jfrkit_format_spec::wire::HEADER_SIZE;

use crate::cursor::Cursor;
use crate::input::Pages;

/// How much of a huge chunk is read before its pages are released. A JVM's usual chunk has about 12 MB.
pub const RESIDENT_BYTES: usize = 16 << 20;

/// Where one record lies in its chunk.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub type_id: u64,
    pub start: usize,
    /// The first byte after the type id.
    pub payload: usize,
    pub end: usize,
}

impl Record {
    /// The record that starts at `start`; `None` if its size is too small, or runs past the end of `chunk`.
    #[inline(always)]
    pub fn at(chunk: &[u8], start: usize) -> Option<Self> {
        let mut cursor = Cursor::new(chunk, start);
        let size = cursor.varint();
        let type_id = cursor.varint();
        let end = start.checked_add(usize::try_from(size).ok()?)?;
        (cursor.position() <= end && end <= chunk.len()).then_some(Self {
            type_id,
            start,
            payload: cursor.position(),
            end,
        })
    }

    /// The record at an offset that a header or a checkpoint gives, if it has the expected type.
    pub fn expect(chunk: &[u8], offset: u64, type_id: u64) -> Option<Self> {
        let start = usize::try_from(offset).ok().filter(|start| (HEADER_SIZE..chunk.len()).contains(start))?;
        Self::at(chunk, start).filter(|record| record.type_id == type_id)
    }

    /// The record at `start`, taken to run to the end of `chunk` whatever its size says.
    pub fn cut_off(chunk: &[u8], start: usize) -> Option<Self> {
        let mut cursor = Cursor::new(chunk, start);
        let (_, type_id) = (cursor.varint(), cursor.varint());
        (!cursor.failed()).then_some(Self { type_id, start, payload: cursor.position(), end: chunk.len() })
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.end - self.start
    }

    /// A cursor at the payload that cannot leave the record.
    #[inline]
    pub fn cursor<'a>(&self, chunk: &'a [u8]) -> Cursor<'a> {
        Cursor::new(&chunk[..self.end], self.payload)
    }

    /// A cursor at the payload that sees a little past the record, which lets it read whole words and vectors.
    #[inline]
    pub(crate) fn cursor_with_lookahead<'a>(&self, chunk: &'a [u8]) -> Cursor<'a> {
        Cursor::new(&chunk[..chunk.len().min(self.end + 64)], self.payload)
    }

    /// For a metadata record, the number by which the JDK tells whether the metadata has changed.
    pub fn metadata_id(&self, chunk: &[u8]) -> u64 {
        let mut cursor = self.cursor(chunk);
        cursor.skip_varints(2);
        cursor.varint()
    }

    /// For a metadata record, the number that [`Assembler::mark_run`](crate::assemble::Assembler::mark_run) gave, or 0.
    pub(crate) fn run_mark(&self, chunk: &[u8]) -> u64 {
        let mut cursor = self.cursor(chunk);
        cursor.skip_varints(1);
        (cursor.varint() as i64).min(0).unsigned_abs()
    }

    /// For a metadata record, the string table and elements that follow its time, duration and id.
    pub fn metadata_body<'a>(&self, chunk: &'a [u8]) -> &'a [u8] {
        let mut cursor = self.cursor(chunk);
        cursor.skip_varints(3);
        chunk.get(cursor.position()..self.end).unwrap_or_default()
    }
}

/// Every record of a chunk, in stored order. It stops at the first one with a bad size.
#[derive(Clone)]
pub struct Records<'a> {
    chunk: &'a [u8],
    /// The start of `chunk`, up to where its pages are next released. The check of bounds finds that place for free.
    window: &'a [u8],
    position: usize,
    pages: Option<&'a Pages>,
}

impl<'a> Records<'a> {
    pub fn new(chunk: &'a [u8]) -> Self {
        Self::from(chunk, HEADER_SIZE, None)
    }

    pub(crate) fn from(chunk: &'a [u8], position: usize, pages: Option<&'a Pages>) -> Self {
        Self { chunk, window: &chunk[..chunk.len().min(RESIDENT_BYTES)], position, pages }
    }

    /// Where the next record starts. If the iterator has ended before the end of the chunk, this is the damage.
    pub fn position(&self) -> usize {
        self.position
    }

    /// Goes on from the start of another record.
    #[inline]
    pub(crate) fn seek(&mut self, position: usize) {
        self.position = position;
    }
}

// It takes no reference to the iterator, so that the iterator can stay in registers.
#[cold]
fn next_window<'a>(chunk: &'a [u8], position: usize, pages: Option<&Pages>) -> Option<(Record, &'a [u8])> {
    pages.into_iter().for_each(Pages::release);
    let record = Record::at(chunk, position)?;
    Some((record, &chunk[..chunk.len().min(record.end + RESIDENT_BYTES)]))
}

impl Iterator for Records<'_> {
    type Item = Record;

    #[inline(always)]
    fn next(&mut self) -> Option<Record> {
        crate::prefetch::ahead_of(self.window, self.position);
        let record = match Record::at(self.window, self.position) {
            Some(record) => record,
            None => {
                let record;
                (record, self.window) = next_window(self.chunk, self.position, self.pages)?;
                record
            }
        };
        self.position = record.end;
        Some(record)
    }
}
