//! The usual query, statistics of whole numbers by at most one field, read in one walk over an event's bytes.
//!
//! It only adds to rows that the general path has begun, and leaves to that path whatever is unusual. The numbers are
//! added in batches, since the rows lie all over memory, and a tight loop waits for many of them at once.

use foldhash::HashMap;
use jfrkit_decoder::raw::{Meaning, Slot, Stored};
use jfrkit_decoder::{Chunk, Event, Type, Unit};

use super::aggregate::State;
use super::reader::MOST_KNOWN_KEYS;
use super::{Aggregate, Cell, Groups, Select};

/// A stored key of up to this many bytes is looked up as it is. It tells its own length, so padding is unambiguous.
const KEY_BYTES: usize = 32;
const BATCH_EVENTS: usize = 4096;

/// In two halves, which hash more quickly than bytes do.
pub(super) type StoredKey = (u128, u128);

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

pub(super) struct Plain {
    steps: Vec<Step>,
    inputs: Vec<Input>,
    rows: HashMap<StoredKey, usize>,
    /// The row of each event of the batch, and `width` numbers for each, in nanoseconds where they are durations.
    batch_rows: Vec<usize>,
    numbers: Vec<i64>,
    width: usize,
}

impl Plain {
    /// `inputs` are columns, each with what fills it.
    pub(super) fn new(
        keys: &[Select<'_>],
        inputs: &[(usize, Select<'_>)],
        columns: &[Aggregate],
        chunk: &Chunk,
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
        let (inputs, (rows, batch_rows, numbers)) =
            (inputs.iter().zip(&fields).map(input).collect(), Default::default());
        Some(Self { steps, inputs, rows, batch_rows, numbers, width: read.len() })
    }

    /// Takes the event if it can. If not, the error has the key for which its row is to be [learnt](Self::learn), if any.
    #[inline(always)]
    pub(super) fn add(&mut self, event: Event<'_>, table: &mut Groups) -> Result<(), Option<StoredKey>> {
        let key = self.read(event);
        let Some(&row) = key.as_ref().and_then(|key| self.rows.get(key)) else {
            self.numbers.truncate(self.batch_rows.len() * self.width);
            return Err(key);
        };
        self.batch_rows.push(row);
        if self.batch_rows.len() == BATCH_EVENTS {
            self.flush(table);
        }
        Ok(())
    }

    pub(super) fn learn(&mut self, key: StoredKey, row: usize) {
        if self.rows.len() < MOST_KNOWN_KEYS {
            self.rows.insert(key, row);
        }
    }

    #[inline(never)]
    pub(super) fn flush(&mut self, table: &mut Groups) {
        for Input { column, aggregate, place, kind } in &self.inputs {
            for (event, &row) in self.batch_rows.iter().enumerate() {
                let number = place.map_or(1, |place| self.numbers[event * self.width + place]);
                match table.state(row, *column) {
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
        self.batch_rows.clear();
        self.numbers.clear();
    }

    /// Reads the numbers, and gives the key. `None` for a long key, and for a number that may mean "not available".
    #[inline(always)]
    fn read(&mut self, event: Event<'_>) -> Option<StoredKey> {
        let (chunk, mut cursor) = (event.object().chunk(), event.object().cursor());
        let mut key = (0, 0);
        for step in &self.steps {
            match *step {
                Step::SkipVarints(count) => cursor.skip_varints(count),
                Step::Skip(slot) => chunk.layouts().skip_slot(slot, &mut cursor),
                Step::Key(slot) => {
                    let start = cursor.position();
                    chunk.layouts().skip_slot(slot, &mut cursor);
                    key = padded(chunk.bytes().get(start..)?, cursor.position() - start)?;
                }
                Step::Number { bits, unsigned, meaning } => {
                    // All that stands for "not available" or "forever" is at the ends of the range.
                    let stored = Some(cursor.varint_of_any_length())
                        .filter(|&stored| stored < (1 << (bits - u8::from(!unsigned)).min(63)) - 1)?;
                    let number = match meaning {
                        Meaning::Timespan(unit) => {
                            chunk.clock().timespan(stored as i64, unit).nanos()?.try_into().ok()?
                        }
                        _ => stored as i64,
                    };
                    self.numbers.push(number);
                }
            }
        }
        Some(key)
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
