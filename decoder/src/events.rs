use std::fmt;
use std::iter::FusedIterator;

use jfrkit_format_spec::{TimeUnit, Type};

use crate::chunk::Chunk;
use crate::error::{Error, ErrorKind, Result};
use crate::object::{Fields, Object};
use crate::record::{Record, Records};
use crate::time::{Timespan, Timestamp};
use crate::value::Value;

/// One event: a view of its bytes, decoded as its fields are asked for.
///
/// ```
/// # use jfrkit_decoder::Recording;
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let chunk = Recording::open(path)?.chunks().next().unwrap()?;
/// let event = chunk.events_named("shop.Request").next().unwrap()?;
/// assert_eq!(event.get("status").and_then(|status| status.as_i64()), Some(200));
/// assert_eq!(event.get("eventThread.javaName").and_then(|name| name.as_str()).unwrap(), "main");
/// assert!(event.start_time().to_system_time().is_some());
/// # Ok::<(), jfrkit_decoder::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Event<'a> {
    object: Object<'a>,
    start: usize,
    end: usize,
}

impl<'a> Event<'a> {
    /// The event's type.
    #[inline]
    pub fn ty(&self) -> &'a Type {
        self.object.ty()
    }

    /// The full name of the event's type, such as `jdk.ExecutionSample`.
    #[inline]
    pub fn name(&self) -> &'a str {
        self.ty().name()
    }

    /// The `startTime` field; not available if the type lacks it.
    #[inline]
    pub fn start_time(&self) -> Timestamp {
        let Some(index) = self.object.layout().start_field else { return Timestamp::NOT_AVAILABLE };
        match self.object.field_at(index) {
            Some(Value::Timestamp(time)) => time,
            other => {
                let ticks = other.and_then(|value| value.as_i64()).unwrap_or(i64::MIN);
                self.object.chunk().clock().timestamp(ticks, TimeUnit::Ticks)
            }
        }
    }

    /// The `duration` field; zero if the type lacks it.
    #[inline]
    pub fn duration(&self) -> Timespan {
        let field = self.object.layout().duration_field.and_then(|index| self.object.field_at(index));
        field.and_then(|value| value.as_timespan()).unwrap_or(Timespan::from_nanos(0))
    }

    /// As [`Object::get`]. In a loop, a [`FieldPath`](crate::FieldPath) is faster.
    pub fn get(&self, path: &str) -> Option<Value<'a>> {
        self.object.get(path)
    }

    /// Each field with its value, in declared order.
    #[inline]
    pub fn fields(&self) -> Fields<'a> {
        self.object.fields()
    }
}

/// For jfrkit's own crates.
#[doc(hidden)]
impl<'a> Event<'a> {
    /// The event at an [`offset`](Self::offset) that an event of this chunk gave.
    #[inline(always)]
    pub fn at(chunk: &'a Chunk, offset: usize) -> Option<Self> {
        let record = Record::at(chunk.bytes(), offset)?;
        let type_index = chunk.layouts().event_type(record.type_id)?;
        Some(Self { object: Object::inline(chunk, type_index, record.payload), start: offset, end: record.end })
    }

    /// Whether the fields lie within the record. [`Events`] gives no other events, but [`at`](Self::at) does not look.
    pub fn fits_its_record(&self) -> bool {
        let mut cursor = self.object.cursor();
        self.object.chunk().layouts().skip(&self.object.layout().steps, &mut cursor);
        cursor.position() <= self.end
    }

    /// The offset of the event's record in its chunk.
    #[inline]
    pub fn offset(&self) -> usize {
        self.start
    }

    /// The size of the event's record.
    #[inline]
    pub fn size(&self) -> usize {
        self.end - self.start
    }

    #[inline]
    pub fn object(&self) -> Object<'a> {
        self.object
    }

    /// The start as stored.
    #[inline]
    pub fn start_ticks(&self) -> i64 {
        self.object.layout().start_field.map_or(0, |index| self.object.cursor_at(index).varint() as i64)
    }

    /// The duration as stored.
    #[inline(always)]
    pub fn duration_ticks(&self) -> i64 {
        let mut cursor = self.object.cursor();
        match (self.object.layout().start_field, self.object.layout().duration_field) {
            (_, None) => return 0,
            (Some(0), Some(1)) => _ = cursor.varint(),
            (_, Some(index)) => cursor = self.object.cursor_at(index),
        }
        cursor.varint_of_any_length() as i64
    }

    /// Start plus duration as stored, by which the JDK orders events.
    #[inline(always)]
    pub fn end_ticks(&self) -> i64 {
        let layout = self.object.layout();
        let mut cursor = self.object.cursor();
        match (layout.start_field, layout.duration_field) {
            (Some(0), None) => cursor.varint() as i64,
            (Some(0), Some(1)) => cursor.varint().wrapping_add(cursor.varint_of_any_length()) as i64,
            (start, duration) => {
                let stored = |field: Option<usize>| field.map_or(0, |index| self.object.cursor_at(index).varint());
                stored(start).wrapping_add(stored(duration)) as i64
            }
        }
    }
}

impl<'a> From<Event<'a>> for Object<'a> {
    #[inline]
    fn from(event: Event<'a>) -> Self {
        event.object
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(self.name()).field("offset", &self.start).finish_non_exhaustive()
    }
}

/// The events of a chunk. If the chunk is damaged, all readable events come first, then one error, then the end.
pub struct Events<'a> {
    chunk: &'a Chunk,
    records: Records<'a>,
    wanted: Vec<bool>,
    any_found: bool,
    first_malformed: Option<Record>,
    malformed: usize,
    ended: bool,
}

impl<'a> Events<'a> {
    pub(crate) fn new(chunk: &'a Chunk, mut wanted: impl FnMut(&Type) -> bool) -> Self {
        let wanted = chunk.schema().types().iter().map(|ty| ty.is_event() && wanted(ty)).collect();
        let records = chunk.records();
        Self { chunk, records, wanted, any_found: false, first_malformed: None, malformed: 0, ended: false }
    }

    /// Passes over the records before the first of `places` that lies ahead. Each is the start of a record.
    #[doc(hidden)]
    #[inline]
    pub fn skip_to_next_of(&mut self, mut places: impl Iterator<Item = usize>) {
        if let Some(place) = places.find(|&place| place >= self.records.position()) {
            self.records.seek(place);
        }
    }

    #[cold]
    fn damage(&mut self) -> Option<Error> {
        if std::mem::replace(&mut self.ended, true) {
            return None;
        }
        let malformed = self.first_malformed.map(|record| {
            let name = self.chunk.schema().type_with_id(record.type_id).map_or("", Type::name);
            let cause = format!("a {name} event does not match its type ({} such events left out)", self.malformed);
            self.chunk.error(ErrorKind::Corrupt, record.start, cause)
        });
        let in_pools = || if self.any_found { self.chunk.pools().damage.clone() } else { None };
        self.chunk.framing_error(&self.records).or(malformed).or_else(in_pools)
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Result<Event<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (bytes, layouts) = (self.chunk.bytes(), &**self.chunk.layouts());
        for record in &mut self.records {
            let Some(type_index) = layouts.event_type(record.type_id).filter(|&index| self.wanted[index as usize])
            else {
                continue;
            };
            // Checked once here, so that no read of a field can fail.
            let mut cursor = record.cursor_with_lookahead(bytes);
            layouts.skip(&layouts.types[type_index as usize].steps, &mut cursor);
            if cursor.position() <= record.end {
                self.any_found = true;
                let object = Object::inline(self.chunk, type_index, record.payload);
                return Some(Ok(Event { object, start: record.start, end: record.end }));
            }
            self.first_malformed.get_or_insert(record);
            self.malformed += 1;
        }
        self.damage().map(Err)
    }
}

impl FusedIterator for Events<'_> {}
