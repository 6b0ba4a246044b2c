//! The single-threaded writer.

mod context;
mod definition;
mod values;

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use jfrkit_format_spec::__private::{MAX_RECORD_SIZE, Omitted, TypeInfo};
use jfrkit_format_spec::Event;

pub use context::Context;
pub(crate) use context::{nanos, unix_nanos};
pub use definition::{FieldDefinition, FieldType, TypeDefinition, TypeHandle};
pub use values::Value;

use crate::chunk::record::{self, LARGE_HEADER, Prefix};
use crate::chunk::{Constants, Envelope, Keys, Span, Types, write_parts};
use crate::error::{Error, Result};

/// As in a JVM.
pub(crate) const DEFAULT_CHUNK_SIZE: usize = 12 << 20;

/// Writes a recording from one thread, with explicit times, threads and stack traces. The same calls give the same
/// bytes.
///
/// A chunk is built in memory and written whole, so `W` needs no buffer. After an I/O error every call returns that
/// error. End with [`finish`](Self::finish): a writer that is only dropped writes its last chunk too, but can report a
/// failure only on standard error.
///
/// ```
/// use std::time::SystemTime;
///
/// use jfrkit_encoder::{Context, Event, Thread, Writer};
///
/// #[derive(Event)]
/// #[jfr(name = "shop.Login")]
/// struct Login<'a> {
///     user: &'a str,
/// }
///
/// let thread = Thread::new("main", 1);
/// let mut writer = Writer::new(Vec::new());
/// writer.write(&Login { user: "guest" }, Context::at(SystemTime::now()).thread(&thread))?;
/// let recording = writer.finish()?;
/// assert!(recording.starts_with(b"FLR\0") && recording.len() < 4096);
/// # Ok::<(), jfrkit_encoder::Error>(())
/// ```
pub struct Writer<W: Write> {
    /// `None` once finished.
    out: Option<W>,
    failure: Option<Error>,
    max_chunk_size: usize,
    types: Types,
    chunk: OpenChunk,
    /// Mission Control drops a chunk whose start is that of an earlier one.
    starts: HashSet<i64>,
    earliest_start: i64,
}

struct OpenChunk {
    /// Longer than `len`, so that events are encoded in place.
    buffer: Vec<u8>,
    len: usize,
    constants: Constants,
    /// The first event fixes tick 0, which keeps times short.
    has_origin: bool,
    first_ticks: i64,
    last_ticks: i64,
    /// The derived event types in this chunk: their ids by address, and the latest of them.
    static_types: HashMap<usize, u64>,
    latest_type: (usize, u64),
    defined_types: HashSet<u64>,
}

impl OpenChunk {
    #[inline(always)]
    fn prefix(&mut self, type_id: u64, context: Context<'_>, omitted: Omitted) -> Prefix {
        let start = context.start_nanos.wrapping_sub(self.constants.origin);
        let duration = if omitted.duration { 0 } else { context.duration_nanos };
        if context.is_duration_cut && !omitted.duration {
            self.constants.cut_values += 1;
        }
        self.first_ticks = self.first_ticks.min(start);
        self.last_ticks = self.last_ticks.max(start.saturating_add(duration));
        let thread = self.constants.key_of(context.thread.filter(|_| !omitted.thread));
        let stack_trace = self.constants.key_of(context.stack_trace.filter(|_| !omitted.stack_trace));
        Prefix { type_id, start, duration, thread, stack_trace }
    }

    fn fix_origin(&mut self, context: Context<'_>) {
        if !std::mem::replace(&mut self.has_origin, true) {
            self.constants.origin = context.start_nanos;
        }
    }

    #[cold]
    fn grow(&mut self, capacity: usize) {
        self.buffer.resize(self.len + capacity.max(self.len.min(1 << 20)).max(4096), 0);
    }
}

impl Writer<File> {
    /// A writer to a new file, which replaces any that has this path.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("app.jfr");
    /// let writer = jfrkit_encoder::Writer::create(&path)?.max_chunk_size(1 << 20);
    /// writer.finish()?;
    /// assert!(std::fs::read(&path).unwrap().starts_with(b"FLR\0"));
    /// # Ok::<(), jfrkit_encoder::Error>(())
    /// ```
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        File::create(&path).map(Self::new).map_err(Error::writing(path.as_ref()))
    }
}

impl<W: Write> Writer<W> {
    /// A writer to any destination.
    pub fn new(out: W) -> Self {
        let chunk = OpenChunk {
            buffer: Vec::new(),
            len: 0,
            constants: Constants::new(Keys::new(), 0),
            has_origin: false,
            first_ticks: i64::MAX,
            last_ticks: i64::MIN,
            static_types: HashMap::default(),
            latest_type: (0, 0),
            defined_types: HashSet::default(),
        };
        let (types, starts) = Default::default();
        Self {
            out: Some(out),
            failure: None,
            max_chunk_size: DEFAULT_CHUNK_SIZE,
            types,
            chunk,
            starts,
            earliest_start: i64::MAX,
        }
    }

    /// Ends a chunk once its events and constants take this many bytes; 12 MiB by default.
    #[must_use]
    pub fn max_chunk_size(mut self, bytes: usize) -> Self {
        self.max_chunk_size = bytes;
        self
    }

    /// How many values were not stored whole: strings and arrays past their `max_len`, and times past what the format
    /// holds. Each is marked in the recording.
    ///
    /// ```
    /// use jfrkit_encoder::{Context, Event, Writer};
    ///
    /// #[derive(Event)]
    /// struct Login {
    ///     #[jfr(max_len = 8)]
    ///     user: String,
    /// }
    ///
    /// let mut writer = Writer::new(Vec::new());
    /// writer.write(&Login { user: "Bartholomew".into() }, Context::at_unix_nanos(0))?;
    /// assert_eq!(writer.cut_values(), 1);
    ///
    /// let mut logins = jfrkit_decoder::Recording::from_bytes(writer.finish()?).typed::<Login>();
    /// assert_eq!(logins.next().unwrap()?.user, "Barth…");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn cut_values(&self) -> u64 {
        self.chunk.constants.cut_values
    }

    /// Adds an event. A string or array that is longer than its `max_len` is [cut](Self::cut_values).
    #[inline]
    pub fn write<E: Event>(&mut self, event: &E, context: Context<'_>) -> Result<()> {
        self.write_as(E::info(), event, context)
    }

    /// For an event whose description is made at run time.
    #[inline(always)]
    pub(crate) fn write_as<E: Event>(
        &mut self,
        info: &'static TypeInfo<'static>,
        event: &E,
        context: Context<'_>,
    ) -> Result<()> {
        context.check()?;
        let capacity = record::capacity(event).ok_or_else(|| record::too_large(info.name))?;
        if self.chunk.latest_type.0 != info.address() {
            self.switch_type(info, context)?;
        }
        let chunk = &mut self.chunk;
        let prefix = chunk.prefix(chunk.latest_type.1, context, E::OMITTED);
        let space = loop {
            match chunk.buffer.get_mut(chunk.len..chunk.len + capacity) {
                Some(space) => break space,
                None => chunk.grow(capacity),
            }
        };
        chunk.len += record::encode(space, prefix, event, &mut chunk.constants);
        self.rotate_if_full()
    }

    /// A chunk starts with no types, so this also runs for each chunk's first event, and after a failure.
    #[inline(never)]
    fn switch_type(&mut self, info: &'static TypeInfo<'static>, context: Context<'_>) -> Result<()> {
        let id = match self.chunk.static_types.get(&info.address()) {
            Some(&id) => id,
            None => {
                self.check()?;
                let id = self.types.declare_static(info)?;
                self.chunk.static_types.insert(info.address(), id);
                self.chunk.fix_origin(context);
                id
            }
        };
        self.chunk.latest_type = (info.address(), id);
        Ok(())
    }

    /// Adds an event of a type that was defined at run time, with one value for each of its fields.
    ///
    /// ```
    /// use jfrkit_encoder::{Context, FieldDefinition, FieldType, TypeDefinition, Unit, Writer};
    ///
    /// let request = TypeDefinition::event("web.Request")
    ///     .field(FieldDefinition::new("route", FieldType::String).pooled())
    ///     .field(FieldDefinition::new("size", FieldType::U32).unit(Unit::Bytes))
    ///     .build()?;
    /// let mut writer = Writer::new(Vec::new());
    /// writer.write_values(&request, &["/cart".into(), 512.into()], Context::at_unix_nanos(0))?;
    /// assert!(writer.write_values(&request, &["/cart".into(), (-1).into()], Context::at_unix_nanos(0)).is_err());
    /// writer.finish()?;
    /// # Ok::<(), jfrkit_encoder::Error>(())
    /// ```
    pub fn write_values(&mut self, ty: &TypeHandle, values: &[Value<'_>], context: Context<'_>) -> Result<()> {
        self.check()?;
        context.check()?;
        let omitted = ty.omitted().ok_or_else(|| Error::invalid(format!("{} is not an event type", ty.name())))?;
        values::check(ty, values).map_err(|cause| Error::invalid(format!("{}{cause}", ty.name())))?;
        let type_id = ty.declare(&mut self.types)?;
        let chunk = &mut self.chunk;
        chunk.fix_origin(context);
        let mut record = vec![0; LARGE_HEADER];
        chunk.prefix(type_id, context, omitted).encode(&mut record, omitted);
        values::encode(ty, values, &mut record, &mut chunk.constants);
        let size = record.len();
        if size > MAX_RECORD_SIZE {
            return Err(record::too_large(ty.name()));
        }
        let size = record::choose_header(&mut record, size);
        if chunk.buffer.len() < chunk.len + size {
            chunk.grow(size);
        }
        chunk.buffer[chunk.len..][..size].copy_from_slice(&record[..size]);
        chunk.len += size;
        chunk.defined_types.insert(type_id);
        self.rotate_if_full()
    }

    #[inline(always)]
    fn rotate_if_full(&mut self) -> Result<()> {
        if self.chunk.len + self.chunk.constants.size() >= self.max_chunk_size { self.rotate() } else { Ok(()) }
    }

    /// Ends the chunk, if it has any events, and flushes it. What has been written is then a complete recording.
    #[inline(never)]
    pub fn rotate(&mut self) -> Result<()> {
        self.check()?;
        if self.chunk.len == 0 { Ok(()) } else { self.write_chunk() }
    }

    /// Writes the last chunk, and gives the destination back. With no events, that is one empty chunk.
    pub fn finish(mut self) -> Result<W> {
        let closed = self.close();
        let out = self.out.take().expect("only `finish` takes the destination");
        closed.map(|()| out)
    }

    fn close(&mut self) -> Result<()> {
        if self.starts.is_empty() { self.write_chunk() } else { self.rotate() }
    }

    fn check(&self) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn write_chunk(&mut self) -> Result<()> {
        let chunk = &mut self.chunk;
        let (mut start_ticks, end_ticks) = if chunk.len == 0 { (0, 0) } else { (chunk.first_ticks, chunk.last_ticks) };
        if self.starts.contains(&start_ticks) {
            start_ticks = self.earliest_start.saturating_sub(1);
        }
        self.starts.insert(start_ticks);
        self.earliest_start = self.earliest_start.min(start_ticks);

        let span = Span { origin: chunk.constants.origin, start_ticks, end_ticks };
        let used = chunk.static_types.drain().map(|(_, id)| id).chain(chunk.defined_types.drain());
        let envelope = Envelope::new(span, chunk.len, &self.types, used, &[&chunk.constants]);
        if let Some(out) = &mut self.out {
            let written = write_parts(out, &envelope.around(&chunk.buffer[..chunk.len])).and_then(|()| out.flush());
            self.failure = written.err().map(|error| Error::io("write the recording", error));
        }
        chunk.constants.clear();
        (chunk.len, chunk.latest_type, chunk.first_ticks, chunk.last_ticks) = (0, (0, 0), i64::MAX, i64::MIN);
        self.check()
    }
}

impl<W: Write> Drop for Writer<W> {
    fn drop(&mut self) {
        if self.out.is_some()
            && self.failure.is_none()
            && let Err(error) = self.close()
        {
            let _ = writeln!(std::io::stderr(), "jfrkit: {error}");
        }
    }
}

impl<W: Write> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer")
            .field("chunks", &self.starts.len())
            .field("failure", &self.failure)
            .finish_non_exhaustive()
    }
}
