//! The usual query, statistics of whole numbers by at most one field, for a batch of events at a time.
//!
//! Within an event, each field's place depends on the one before. So a field is read for all events of the batch before the
//! next is, and the CPU can work on many at once. It only adds to rows that the general path has begun, and leaves to that
//! path whatever is unusual.

use foldhash::HashMap;
use jfrkit_decoder::raw::{Cursor, Meaning, Slot, Stored};
use jfrkit_decoder::{Chunk, Event, Type, Unit};

use super::aggregate::State;
use super::reader::MOST_KNOWN_KEYS;
use super::{Aggregate, Cell, Groups, Select};

/// A stored key of up to this many bytes is looked up as it is. It tells its own length, so padding is unambiguous.
const KEY_BYTES: usize = 32;
/// So few that a batch stays in the CPU's nearest caches.
const BATCH_EVENTS: usize = 512;

/// In two halves, which hash more quickly than bytes do.
type StoredKey = (u128, u128);

enum Step {
    SkipVarints(usize),
    Skip(Slot),
    Key(Slot),
    Number { bits: u8, unsigned: bool, meaning: Meaning },
}

/// One statistic, whose result does not depend on the order of the events.
struct Input {
    column: usize,
    aggregate: Aggregate,
    /// Its place among an event's numbers. `None` if it counts events.
    place: Option<usize>,
    /// A cell of its kind, with any number.
    kind: Cell,
}

/// An event of the batch.
struct Waiting {
    offset: usize,
    /// Of the next field to be read.
    position: usize,
    /// Not if its key is long, or a number may mean "not available".
    is_usual: bool,
}

pub(super) struct Plain<'c> {
    chunk: &'c Chunk,
    steps: Vec<Step>,
    inputs: Vec<Input>,
    rows: HashMap<StoredKey, usize>,
    batch: Vec<Waiting>,
    /// One for each event of the batch.
    keys: Vec<StoredKey>,
    /// The same. `None` if the general path has taken it.
    batch_rows: Vec<Option<u32>>,
    /// The first number of each event, then the second of each, and so on. Durations are in nanoseconds.
    numbers: Vec<i64>,
}

impl<'c> Plain<'c> {
    /// `inputs` are columns, each with what fills it.
    pub(super) fn new(
        keys: &[Select<'_>],
        inputs: &[(usize, Select<'_>)],
        columns: &[Aggregate],
        chunk: &'c Chunk,
        ty: &Type,
    ) -> Option<Self> {
        let slots = &chunk.layouts().types[ty.index()].slots;
        let field = |select: &Select<'_>| match select.within(chunk.schema(), ty) {
            Select::Field(name) => {
                ty.fields().iter().position(|field| field.name() == name).filter(|&at| !slots[at].array)
            }
            _ => None,
        };
        let key = match keys {
            [] => None,
            [key] => Some(field(key)?),
            _ => return None,
        };
        let input = |(column, select): &(usize, Select<'_>)| match (columns[*column], select) {
            (Aggregate::Count, Select::One | Select::Occurrences) => Some(None),
            (
                Aggregate::Count
                | Aggregate::Sum
                | Aggregate::Mean
                | Aggregate::Min
                | Aggregate::Max
                | Aggregate::Percentile(_),
                _,
            ) => field(select).map(Some),
            _ => None,
        };
        let fields = inputs.iter().map(input).collect::<Option<Vec<_>>>()?;
        let end = fields.iter().chain([&key]).flatten().max().map_or(0, |last| last + 1);
        let (mut steps, mut read) = (Vec::new(), Vec::new());
        for (at, &slot) in slots[..end].iter().enumerate() {
            let is_input = fields.contains(&Some(at));
            read.extend(is_input.then_some(at));
            let step = match slot.stored {
                _ if key == Some(at) && !is_input => Step::Key(slot),
                Stored::Integer {
                    bits: bits @ 16..,
                    unsigned,
                    meaning: meaning @ (Meaning::Number | Meaning::Timespan(_)),
                } if is_input && key != Some(at) => Step::Number { bits, unsigned, meaning },
                _ if is_input => return None,
                Stored::Integer { bits: 16.., .. } | Stored::Pooled(_) if !slot.array => Step::SkipVarints(1),
                _ => Step::Skip(slot),
            };
            match (steps.last_mut(), step) {
                (Some(Step::SkipVarints(count)), Step::SkipVarints(_)) => *count += 1,
                (_, step) => steps.push(step),
            }
        }
        let input = |(&(column, _), &field): (&(usize, _), &Option<usize>)| {
            let kind = match field.and_then(|at| ty.fields()[at].unit()) {
                Some(Unit::Timespan(_)) => Cell::Span(0),
                unit => Cell::Int(0, unit),
            };
            Input { column, aggregate: columns[column], place: read.iter().position(|&at| Some(at) == field), kind }
        };
        let inputs = inputs.iter().zip(&fields).map(input).collect();
        let (rows, batch, keys, batch_rows, numbers) = Default::default();
        Some(Self { chunk, steps, inputs, rows, batch, keys, batch_rows, numbers })
    }

    /// True if the batch is now full, and to be [flushed](Self::flush).
    #[inline(always)]
    pub(super) fn add(&mut self, event: Event<'_>) -> bool {
        self.batch.push(Waiting {
            offset: event.offset(),
            position: event.object().cursor().position(),
            is_usual: true,
        });
        self.batch.len() == BATCH_EVENTS
    }

    /// `add_in_general` gives the row to which it has added the event.
    #[inline(never)]
    pub(super) fn flush(
        &mut self,
        table: &mut Groups,
        mut add_in_general: impl FnMut(Event<'c>, &mut Groups) -> usize,
    ) {
        self.read();
        self.batch_rows.clear();
        for (event, key) in self.batch.iter().zip(&self.keys) {
            let known = self.rows.get(key).filter(|_| event.is_usual).map(|&row| row as u32);
            self.batch_rows.push(known);
            if known.is_none()
                && let Some(row) = Event::at(self.chunk, event.offset).map(|event| add_in_general(event, table))
                && event.is_usual
                && self.rows.len() < MOST_KNOWN_KEYS
            {
                self.rows.insert(*key, row);
            }
        }
        self.add_to_rows(table);
        self.batch.clear();
    }

    fn read(&mut self) {
        let (bytes, layouts, clock) = (self.chunk.bytes(), &**self.chunk.layouts(), *self.chunk.clock());
        let Self { batch, keys, numbers, .. } = self;
        keys.resize(batch.len(), (0, 0));
        numbers.clear();
        for step in &self.steps {
            match *step {
                Step::SkipVarints(count) => {
                    batch.iter_mut().for_each(|event| event.advance(bytes, |cursor| cursor.skip_varints(count)));
                }
                Step::Skip(slot) => {
                    batch.iter_mut().for_each(|event| event.advance(bytes, |cursor| layouts.skip_slot(slot, cursor)));
                }
                Step::Key(slot) => {
                    for (event, key) in batch.iter_mut().zip(&mut *keys) {
                        let start = event.position;
                        event.advance(bytes, |cursor| layouts.skip_slot(slot, cursor));
                        let stored = bytes.get(start..).and_then(|rest| padded(rest, event.position - start));
                        event.is_usual &= stored.is_some();
                        *key = stored.unwrap_or_default();
                    }
                }
                Step::Number { bits, unsigned, meaning } => {
                    // All that stands for "not available" or "forever" is at the ends of the range.
                    let limit = (1 << (bits - u8::from(!unsigned)).min(63)) - 1;
                    numbers.extend(batch.iter_mut().map(|event| {
                        let stored = event.advance(bytes, Cursor::varint_of_any_length);
                        let number = match meaning {
                            _ if stored >= limit => None,
                            Meaning::Timespan(unit) => {
                                clock.timespan(stored as i64, unit).nanos().and_then(|nanos| nanos.try_into().ok())
                            }
                            _ => Some(stored as i64),
                        };
                        event.is_usual &= number.is_some();
                        number.unwrap_or(0)
                    }));
                }
            }
        }
    }

    fn add_to_rows(&self, table: &mut Groups) {
        for Input { column, aggregate, place, kind } in &self.inputs {
            for (event, row) in self.batch_rows.iter().enumerate() {
                let Some(row) = *row else { continue };
                let number = place.map_or(1, |place| self.numbers[place * self.batch.len() + event]);
                match table.state(row as usize, *column) {
                    State::Count(count) => *count += 1,
                    State::Total(Cell::Int(sum, _) | Cell::Span(sum), count) => {
                        (*sum, *count) = (sum.saturating_add(number.into()), *count + 1);
                    }
                    State::Values(values) => values.1.add(number as f64),
                    state => {
                        let cell = if let &Cell::Int(_, unit) = kind {
                            Cell::Int(number.into(), unit)
                        } else {
                            Cell::Span(number.into())
                        };
                        aggregate.add(state, cell, || 0);
                    }
                }
            }
        }
    }
}

impl Waiting {
    #[inline(always)]
    fn advance<'b, T>(&mut self, bytes: &'b [u8], read: impl FnOnce(&mut Cursor<'b>) -> T) -> T {
        let mut cursor = Cursor::new(bytes, self.position);
        let value = read(&mut cursor);
        self.position = cursor.position();
        value
    }
}

/// The first `len` of `bytes`. Masking a whole block is far quicker than a copy of varying length.
#[inline(always)]
fn padded(bytes: &[u8], len: usize) -> Option<StoredKey> {
    const MASKS: [[u8; KEY_BYTES]; 2] = [[u8::MAX; KEY_BYTES], [0; KEY_BYTES]];
    let mask: &[u8; KEY_BYTES] = MASKS.as_flattened()[KEY_BYTES.checked_sub(len)?..].first_chunk()?;
    let halves = [bytes.first_chunk()?, mask].map(|block| block.as_chunks().0);
    let half = |at: usize| u128::from_le_bytes(halves[0][at]) & u128::from_le_bytes(halves[1][at]);
    Some((half(0), half(1)))
}
