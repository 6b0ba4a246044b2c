use std::fmt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use jfrkit_format_spec::wire::{HEADER_SIZE, Header};
use jfrkit_format_spec::{Schema, Type};

use crate::error::{Error, ErrorKind, Origin};
use crate::events::Events;
use crate::input::Pages;
use crate::layout::Layouts;
use crate::pools::Pools;
use crate::prefetch;
use crate::record::{Record, Records};
use crate::time::{Clock, Timespan, Timestamp};

/// A self-contained part of a recording, with its own clock, types and constants.
///
/// A chunk owns its bytes, or a share of the mapped file, so it can outlive its [`Recording`](crate::Recording), move
/// to another thread, or be read by several at once. Dropping it gives its memory back.
///
/// ```
/// # use jfrkit_decoder::Recording;
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let mut workers = Vec::new();
/// for chunk in Recording::open(path)?.chunks() {
///     let chunk = chunk?;
///     workers.push(std::thread::spawn(move || chunk.events_named("shop.Request").flatten().count()));
/// }
/// let requests: usize = workers.into_iter().map(|worker| worker.join().unwrap()).sum();
/// assert_eq!(requests, 20);
/// # Ok::<(), jfrkit_decoder::Error>(())
/// ```
pub struct Chunk {
    bytes: Bytes,
    /// A copy, since a live JVM keeps rewriting the one in `bytes`.
    header: Header,
    clock: Clock,
    layouts: Arc<Layouts>,
    pools: OnceLock<Pools>,
    origin: Origin,
    /// These two differ from what `header` says only for a chunk that was converted from format 0.9.
    pub(crate) stored_version: (u16, u16),
    pub(crate) lost_in_conversion: Option<Error>,
    /// If it comes from following a repository: where the records begin that were not given before.
    pub(crate) news_from: Option<usize>,
    pub(crate) is_continued: bool,
    /// Set for a mapped chunk that is too large to stay resident.
    pub(crate) pages: Option<Arc<Pages>>,
}

impl Chunk {
    pub(crate) fn new(bytes: Bytes, header: Header, layouts: Arc<Layouts>, origin: Origin) -> Self {
        let (clock, stored_version) = (Clock::new(&header), (header.major, header.minor));
        Self {
            bytes,
            header,
            clock,
            layouts,
            pools: OnceLock::new(),
            origin,
            stored_version,
            lost_in_conversion: None,
            news_from: None,
            is_continued: false,
            pages: None,
        }
    }

    /// The position among the recording's chunks, from 0.
    pub fn index(&self) -> usize {
        self.origin.index
    }

    /// The format's major and minor version.
    pub fn version(&self) -> (u16, u16) {
        self.stored_version
    }

    /// When the chunk began.
    pub fn start_time(&self) -> Timestamp {
        Timestamp::from_nanos(self.header.start_nanos)
    }

    /// How long the chunk was written to.
    pub fn duration(&self) -> Timespan {
        Timespan::from_nanos(self.header.duration_nanos)
    }

    /// The writer's time zone, in seconds east of UTC, with daylight saving.
    pub fn utc_offset_seconds(&self) -> i32 {
        let region = &self.layouts.region;
        let seconds = region.gmt_offset_millis.saturating_add(region.dst_millis) / 1000;
        if seconds.abs() > 18 * 3600 { 0 } else { seconds as i32 }
    }

    /// The types that the chunk declares.
    #[inline]
    pub fn schema(&self) -> &Schema {
        &self.layouts.schema
    }

    /// What the chunk lacks, if its JVM is still running or was killed. Its events are those up to the last flush.
    /// For format 0.9, this is also any damage within the chunk.
    pub fn missing(&self) -> Option<Error> {
        let cause = "the chunk was never finished (its JVM is still running, or was killed), \
                     so the events after its last flush are missing";
        (self.header.state != 0 && self.news_from.is_none())
            .then(|| self.error(ErrorKind::Incomplete, self.bytes.len(), cause))
            .or_else(|| self.lost_in_conversion.clone())
    }

    /// All events, in stored order. That is not the order of their times.
    pub fn events(&self) -> Events<'_> {
        self.events_where(|_| true)
    }

    /// The events of the type with this full name. Other events are stepped over without being decoded.
    pub fn events_named(&self, name: &str) -> Events<'_> {
        self.events_where(|ty| ty.name() == name)
    }

    /// The events of the types that `wanted` accepts. It is asked once for each event type.
    pub fn events_where(&self, wanted: impl FnMut(&Type) -> bool) -> Events<'_> {
        Events::new(self, wanted)
    }
}

/// For jfrkit's own crates.
#[doc(hidden)]
impl Chunk {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same chunk, for another reading. It shares the bytes.
    pub fn again(&self) -> Self {
        Self {
            bytes: self.bytes.clone(),
            layouts: self.layouts.clone(),
            pools: OnceLock::new(),
            origin: self.origin.clone(),
            lost_in_conversion: self.lost_in_conversion.clone(),
            pages: self.pages.clone(),
            ..*self
        }
    }

    /// The same chunk of the same file with other contents, which an assembler has made with this one's metadata.
    pub fn with_contents(&self, assembled: Vec<u8>) -> Self {
        let header = Header::parse(&assembled).expect("an assembler writes a header");
        Self {
            bytes: assembled.into(),
            header: Header { state: self.header.state, flags: self.header.flags, ..header },
            news_from: self.news_from.map(|_| HEADER_SIZE),
            pages: None,
            ..self.again()
        }
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The name of the chunk's file, as errors give it.
    pub fn file_name(&self) -> Option<&str> {
        self.origin.file.as_deref()
    }

    /// Whether the chunk came out of a container.
    pub fn was_unpacked(&self) -> bool {
        self.origin.unpacked
    }

    /// The offset of the chunk in its file.
    pub fn offset(&self) -> u64 {
        self.origin.offset
    }

    #[inline]
    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    #[inline]
    pub fn layouts(&self) -> &Arc<Layouts> {
        &self.layouts
    }

    #[inline]
    pub fn pools(&self) -> &Pools {
        self.pools.get_or_init(|| Pools::index(self))
    }

    /// Whether the chunk was given before, with its earlier events.
    pub fn is_continued(&self) -> bool {
        self.is_continued
    }

    pub fn records(&self) -> Records<'_> {
        Records::from(&self.bytes, self.news_from.unwrap_or(HEADER_SIZE), self.pages.as_deref())
    }

    /// Asks the CPU for the bytes at `offset`, which are about to be read.
    #[inline(always)]
    pub fn prefetch(&self, offset: usize) {
        prefetch::at(&self.bytes, offset);
    }

    /// Lets go of the pages of a huge chunk that have been read so far. A walk over its records does so by itself.
    pub fn release_pages(&self) {
        self.pages.iter().for_each(|pages| pages.release());
    }

    /// The id and the body of the metadata record that the header points to.
    pub fn metadata_record(&self) -> (u64, &[u8]) {
        let record = Record::at(&self.bytes, self.header.metadata_offset as usize);
        record.map_or((0, &[]), |record| (record.metadata_id(&self.bytes), record.metadata_body(&self.bytes)))
    }

    /// Chunks with different numbers are of different writers.
    pub fn run_mark(&self) -> u64 {
        Record::at(&self.bytes, self.header.metadata_offset as usize).map_or(0, |record| record.run_mark(&self.bytes))
    }

    /// The damage that ended `records` before the end of the chunk, if any did.
    pub fn framing_error(&self, records: &Records<'_>) -> Option<Error> {
        let left = self.bytes.len().checked_sub(records.position()).filter(|&left| left > 0)?;
        let cause = format!("a record has an impossible size, so the chunk's last {left} bytes cannot be read");
        Some(self.error(ErrorKind::Corrupt, records.position(), cause))
    }

    /// An error at an offset in this chunk.
    pub fn error(&self, kind: ErrorKind, offset: usize, cause: impl fmt::Display) -> Error {
        self.locate(Error::new(kind, cause), offset)
    }

    pub fn locate(&self, error: Error, offset: usize) -> Error {
        error.at(&self.origin, offset)
    }
}

impl fmt::Debug for Chunk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunk").field("origin", &self.origin).field("header", &self.header).finish_non_exhaustive()
    }
}
