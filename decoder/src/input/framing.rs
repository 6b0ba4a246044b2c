//! Cuts one file into chunks, and finds the next chunk after damage.

use std::sync::Arc;

use bytes::Bytes;
use jfrkit_format_spec::wire::{CHECKPOINT_TYPE_ID, HEADER_SIZE, Header, MAGIC, METADATA_TYPE_ID};

use super::metadata_cache::MetadataCache;
use super::source::Source;
use super::{folder, mishaps};
use crate::chunk::Chunk;
use crate::error::{Error, ErrorKind, Origin, Result};
use crate::record::{RESIDENT_BYTES, Record};
use crate::{legacy, limits};

const SCAN_WINDOW: usize = 64 << 10;
/// HotSpot stores a copy of the header at each flush, as the one constant of a pool: key 1, and 68 elements.
const COPY_PREFIX: [u8; 3] = [1, 1, HEADER_SIZE as u8];

/// A live file has one open chunk, so this is for the whole file. Each reading gives up the CPU, which on a busy machine
/// takes milliseconds.
const HEADER_REREADINGS: u32 = 1000;
/// No chunk is this large.
const IMPOSSIBLE_SIZE: u64 = 1 << 48;
const OPEN_PART: &str = "this is the open chunk of a JVM that is still running, or was killed; JDK 8 to 13 make a chunk \
                         readable only when they close it, but `jfrkit repair` on the folder saves its events";

/// One stretch of a file.
#[doc(hidden)]
pub enum Piece {
    Chunk(Box<Chunk>),
    /// Bytes that are no readable chunk. They are given if they start with a header, for repair to work on.
    Damage {
        error: Error,
        bytes: Bytes,
    },
}

impl Clone for Piece {
    fn clone(&self) -> Self {
        match self {
            Self::Chunk(chunk) => Self::Chunk(Box::new(chunk.again())),
            Self::Damage { error, bytes } => Self::Damage { error: error.clone(), bytes: bytes.clone() },
        }
    }
}

impl Piece {
    fn of(chunk: Result<Chunk>, bytes: Bytes) -> Self {
        chunk.map_or_else(|error| Self::Damage { error, bytes }, |chunk| Self::Chunk(Box::new(chunk)))
    }

    /// Whether it takes a place in the numbering of chunks.
    pub(super) fn is_a_chunk(&self) -> bool {
        match self {
            Self::Chunk(_) => true,
            Self::Damage { bytes, .. } => !bytes.is_empty(),
        }
    }
}

pub(super) struct Framer {
    name: Option<Arc<str>>,
    source: Source,
    /// The bytes up to the next chunk are accounted for, such as those that a JVM wrote after its last flush.
    resynchronise: bool,
    ended: bool,
    unpacked: bool,
    rereadings_left: u32,
}

impl Framer {
    pub(super) fn new(name: Option<Arc<str>>, source: Source, unpacked: bool) -> Self {
        // A header in a buffer is a copy, which no JVM rewrites.
        let rereadings_left = if source.is_buffered() { 0 } else { HEADER_REREADINGS };
        Self { name, source, resynchronise: false, ended: false, unpacked, rereadings_left }
    }

    pub(super) fn next(&mut self, index: usize, cache: &mut MetadataCache) -> Option<Piece> {
        if std::mem::take(&mut self.resynchronise) {
            self.skip_to_next_chunk();
        }
        if self.ended {
            return None;
        }
        let origin = Origin { file: self.name.clone(), index, offset: self.source.offset(), unpacked: self.unpacked };
        let first_bytes = self.source.peek(MAGIC.len());
        if first_bytes.is_empty() {
            self.ended = true;
            return self.end_of_file(&origin).map(|error| Piece::Damage { error, bytes: Bytes::new() });
        }
        if !MAGIC.starts_with(first_bytes) {
            return Some(Piece::Damage { error: self.junk(&origin), bytes: Bytes::new() });
        }
        if let Some(metadata_offset) = legacy::metadata_offset(self.source.peek(legacy::HEADER_SIZE)) {
            return Some(self.legacy_chunk(metadata_offset, origin, cache));
        }
        let header = match self.framed_header() {
            Ok(header) => header,
            Err(error) => return Some(self.broken_chunk(error, &origin)),
        };
        let bytes = self.source.consume(header.size as usize);
        self.resynchronise = header.state != 0;
        let layouts =
            cache.layouts(&bytes, &header).map_err(|error| error.at(&origin, header.metadata_offset as usize));
        let chunk = layouts.map(|layouts| {
            let mut chunk = Chunk::new(bytes.clone(), header, layouts, origin);
            chunk.pages =
                (bytes.len() > RESIDENT_BYTES).then(|| self.source.pages_behind(bytes.len())).flatten().map(Arc::new);
            chunk
        });
        Some(Piece::of(chunk, bytes))
    }

    fn legacy_chunk(&mut self, metadata_offset: u64, origin: Origin, cache: &mut MetadataCache) -> Piece {
        let bytes = match self.legacy_size(metadata_offset) {
            Ok(size) => self.source.consume(size),
            Err(error) => return self.broken_chunk(error, &origin),
        };
        let chunk = legacy::convert(&bytes, metadata_offset as usize).and_then(|converted| {
            let header = Header::parse(&converted.chunk).ok_or_else(|| Error::new(ErrorKind::Corrupt, "no header"))?;
            let layouts = cache.layouts(&converted.chunk, &header)?;
            let mut chunk = Chunk::new(converted.chunk.into(), header, layouts, origin.clone());
            chunk.stored_version = legacy::VERSION;
            chunk.lost_in_conversion = converted.damage.map(|(at, cause)| chunk.error(ErrorKind::Corrupt, at, cause));
            Ok(chunk)
        });
        Piece::of(chunk.map_err(|error| error.at(&origin, metadata_offset as usize)), bytes)
    }

    /// A 0.9 header has no size, but the metadata record is the chunk's last.
    fn legacy_size(&mut self, metadata_offset: u64) -> Result<usize> {
        if metadata_offset < legacy::HEADER_SIZE as u64 {
            return Err(Error::new(ErrorKind::Incomplete, "the chunk was never finished, so it has no metadata"));
        }
        if metadata_offset > limits::BUFFERED_CHUNK_BYTES {
            return Err(Error::new(ErrorKind::Limit, "a chunk in format 0.9 is limited to 2 GiB"));
        }
        let start = metadata_offset as usize;
        let record = self.source.peek(start + 8).get(start..).and_then(<[u8]>::first_chunk::<8>).copied();
        let size = match record.map(u64::from_be_bytes).map(|both| ((both >> 32) as usize, both as u32)) {
            Some((size @ 8..=limits::METADATA_BYTES, 0)) => Some(start + size),
            Some(_) => return Err(Error::new(ErrorKind::Corrupt, "the header points to metadata that is not there")),
            None => None,
        };
        size.filter(|&size| self.source.peek(size).len() == size)
            .ok_or_else(|| self.cut_short("the chunk is cut short, before the end of its metadata".to_owned()))
    }

    fn end_of_file(&mut self, origin: &Origin) -> Option<Error> {
        match self.source.take_failure() {
            Some(failure) if origin.offset == 0 => Some(Error::from(failure).in_file(self.name.clone())),
            Some(failure) => {
                Some(Error::new(ErrorKind::Incomplete, format!("cannot read on: {failure}")).at(origin, 0))
            }
            None if origin.offset == 0 && self.is_open_part() => {
                let cause =
                    "the open chunk is empty: its JVM is still running, or was killed, and has not written its events";
                Some(Error::new(ErrorKind::Incomplete, cause).in_file(self.name.clone()))
            }
            None if origin.offset == 0 => {
                Some(Error::new(ErrorKind::NotARecording, "the file is empty").in_file(self.name.clone()))
            }
            None => None,
        }
    }

    /// Passes over bytes that do not start with the magic.
    fn junk(&mut self, origin: &Origin) -> Error {
        if origin.offset == 0
            && let Some(cause) = mishaps::instead_of_a_recording(self.source.peek(mishaps::TEXT_SAMPLE_BYTES))
        {
            self.ended = true;
            return Error::new(ErrorKind::NotARecording, cause).in_file(self.name.clone());
        }
        if !self.skip_to_next_chunk() && origin.offset == 0 {
            let cause =
                "this is not a flight recording: it starts with neither FLR nor a gzip, zip, tar, LZ4 or zstd header";
            return Error::new(ErrorKind::NotARecording, cause).in_file(self.name.clone());
        }
        let cause = format!("{} bytes that are not a chunk were passed over", self.source.offset() - origin.offset);
        Error::new(ErrorKind::Corrupt, cause).at(origin, 0)
    }

    /// The header here, if its chunk is whole and has records where the header says.
    fn framed_header(&mut self) -> Result<Header> {
        let header = self.settled_header().ok_or_else(|| self.cut_short("its header is cut short".to_owned()))?;
        check(&header)?;
        if self.source.is_buffered() && header.size > limits::BUFFERED_CHUNK_BYTES {
            let cause = "a chunk in a stream or container is limited to 2 GiB; unpack the file and read that";
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        let size = usize::try_from(header.size).unwrap_or(usize::MAX);
        let ahead = self.source.peek(size.saturating_add(MAGIC.len()));
        let (mut bytes, after) = ahead.split_at(size.min(ahead.len()));
        if !MAGIC.starts_with(after) && header.state == 0 {
            // Either junk follows, or the chunk was cut and another one appended.
            let mut next = MAGIC.len();
            while !self.scan(&mut next) && next < size {}
            bytes = self.source.peek(size.min(next));
        }
        if bytes.len() < size {
            let cause = format!("the chunk is cut short: only {} of its {} bytes are there", bytes.len(), header.size);
            return Err(self.cut_short(cause));
        }
        let missing =
            |what| Err(Error::new(ErrorKind::Corrupt, format!("the header points to {what} that is not there")));
        if Record::expect(bytes, header.metadata_offset, METADATA_TYPE_ID).is_none() {
            return missing("metadata");
        }
        if header.checkpoint_offset != 0
            && Record::expect(bytes, header.checkpoint_offset, CHECKPOINT_TYPE_ID).is_none()
        {
            return missing("a checkpoint");
        }
        Ok(header)
    }

    /// A live JVM rewrites the header at each flush, so it is read until two readings agree.
    fn settled_header(&mut self) -> Option<Header> {
        let mut header = Header::parse(self.source.peek(HEADER_SIZE))?;
        while header.state != 0 && self.rereadings_left > 0 {
            self.rereadings_left -= 1;
            std::thread::yield_now();
            let again = Header::parse(self.source.peek(HEADER_SIZE))?;
            if std::mem::replace(&mut header, again) == again && again.state != Header::REWRITING {
                break;
            }
        }
        Some(header)
    }

    fn cut_short(&mut self, cause: String) -> Error {
        let why = self.source.take_failure().map(|failure| format!(" ({failure})")).unwrap_or_default();
        Error::new(ErrorKind::Incomplete, cause + &why)
    }

    /// Takes the bytes of an unreadable chunk. Its size cannot be trusted, as another chunk may start within it.
    fn broken_chunk(&mut self, error: Error, origin: &Origin) -> Piece {
        if error.kind() == ErrorKind::Limit {
            self.source.consume(MAGIC.len());
            self.resynchronise = true;
            return Piece::Damage { error: error.at(origin, 0), bytes: Bytes::new() };
        }
        let (mut len, limit) = (MAGIC.len(), limits::BUFFERED_CHUNK_BYTES as usize);
        while !self.scan(&mut len) && (len <= limit || !self.source.is_buffered()) {}
        let bytes = self.source.consume(len);
        let is_unfilled = Header::parse(&bytes).is_some_and(|header| header.minor == 0 && !is_filled_in(&header));
        let error = match mishaps::chunk_treated_as_text(&bytes) {
            Some(cause) => Error::new(ErrorKind::Corrupt, cause),
            None if is_unfilled && self.is_open_part() => Error::new(ErrorKind::Incomplete, OPEN_PART),
            None => error,
        };
        Piece::Damage { error: error.at(origin, 0), bytes }
    }

    fn is_open_part(&self) -> bool {
        self.name.as_deref().is_some_and(folder::is_open_chunk)
    }

    /// Whether another chunk was found.
    fn skip_to_next_chunk(&mut self) -> bool {
        let (limit, mut position) = (self.source.offset() + limits::JUNK_BYTES, 0);
        while !self.scan(&mut position) {
            if self.source.offset() > limit {
                self.ended = true;
                return false;
            }
            // What is kept lets the next window see the bytes in front of a header.
            self.source.consume(position - COPY_PREFIX.len());
            position = COPY_PREFIX.len();
        }
        self.source.consume(position);
        !self.source.peek(1).is_empty()
    }

    /// Moves `position` on by one window, or to the next chunk or the end of the file, in which case it gives true.
    fn scan(&mut self, position: &mut usize) -> bool {
        let from = *position;
        let bytes = self.source.peek(from + SCAN_WINDOW + HEADER_SIZE);
        let window = bytes.get(from..).unwrap_or_default();
        let found =
            memchr::memmem::find_iter(window, &MAGIC).find(|&at| starts_a_chunk(&bytes[..from + at], &window[at..]));
        let stop = found.map(|at| from + at).or((window.len() < SCAN_WINDOW + HEADER_SIZE).then_some(bytes.len()));
        *position = stop.unwrap_or(from + SCAN_WINDOW);
        stop.is_some()
    }
}

fn starts_a_chunk(before: &[u8], bytes: &[u8]) -> bool {
    !before.ends_with(&COPY_PREFIX)
        && (legacy::metadata_offset(bytes).is_some()
            || Header::parse(bytes).is_some_and(|header| is_filled_in(&header)))
}

/// Whether the size and the offsets could be those of a chunk. Until JDK 8 to 13 close a chunk, these and its clock are
/// whatever their buffer held before.
pub fn is_filled_in(header: &Header) -> bool {
    check(header).is_ok()
}

fn check(header: &Header) -> Result<()> {
    if !matches!(header.major, 1 | 2) {
        let cause = format!("format version {}.{} is not supported", header.major, header.minor);
        return Err(Error::new(ErrorKind::Unsupported, cause));
    }
    if header.metadata_offset == 0 {
        return Err(Error::new(
            ErrorKind::Incomplete,
            "the chunk's writer stopped, or is still running, before its first flush",
        ));
    }
    if header.size >= IMPOSSIBLE_SIZE {
        return Err(Error::new(ErrorKind::Corrupt, "the header's size is impossible"));
    }
    if !(HEADER_SIZE as u64..header.size).contains(&header.metadata_offset) || header.checkpoint_offset >= header.size {
        return Err(Error::new(ErrorKind::Corrupt, "the header's offsets lie outside the chunk"));
    }
    if header.ticks_per_second <= 0 {
        return Err(Error::new(ErrorKind::Corrupt, "the header's clock rate is not positive"));
    }
    Ok(())
}
