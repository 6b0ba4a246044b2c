//! Writes the usual values of a flat event straight from its bytes, with a third less work than the general writer.
//!
//! It spells only small numbers and plain short strings itself. Times and constants it copies from the last text that
//! the general writer made for the same column, and whatever else it leaves to that writer.

use jfrkit_decoder::raw::{Cursor, Meaning, Slot, Stored, StoredString};
use jfrkit_decoder::{Object, TimeUnit, Value};

use super::columns::Columns;
use crate::error::Result;
use crate::text::spell::{copy_if_short_csv, nine_digits, quote_if_short, short_number};

const LINE: usize = 512;
/// The most that one key and its value take here.
const FIELD: usize = 64;
/// What follows the point in a time: nine decimals and `Z`.
const FRACTION_LEN: usize = 10;
const NANOS_PER_SECOND: u64 = 1_000_000_000;
/// Times and spans from here on are left to the general writer. They may be negative, or mean "forever" or "unknown".
const PLAIN_TIME_LIMIT: u64 = 1 << 62;

/// Up to 32 bytes, which are copied whole.
#[derive(Clone, Copy)]
struct Short {
    bytes: [u8; 32],
    len: usize,
}

impl Short {
    fn of(text: &[u8]) -> Option<Self> {
        let mut bytes = [0; 32];
        bytes.get_mut(..text.len())?.copy_from_slice(text);
        Some(Self { bytes, len: text.len() })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Boolean,
    Number,
    Time,
    Duration,
    Text,
    Constant,
    Other,
}

pub(super) struct QuickField {
    key: Short,
    form: Form,
    slot: Slot,
    /// The key of a constant, or the start of a second in nanoseconds, and its text.
    last: Option<(u64, Short)>,
}

impl QuickField {
    /// `None` unless each field of the event is one column, and its key with its punctuation is short.
    pub(super) fn all(columns: &Columns, keys: &[Vec<u8>], event: Object<'_>) -> Option<Vec<Self>> {
        let fields = keys.iter().zip(&event.layout().slots).map(|(key, &slot)| Self::new(key, slot));
        fields.collect::<Option<_>>().filter(|fields: &Vec<_>| columns.are_the_fields() && !fields.is_empty())
    }

    fn new(key: &[u8], slot: Slot) -> Option<Self> {
        let form = match slot.stored {
            _ if slot.array => Form::Other,
            Stored::Boolean => Form::Boolean,
            Stored::Integer { bits: 32.., meaning: Meaning::Number, .. } => Form::Number,
            Stored::Integer { bits: 64, meaning: Meaning::Timestamp(TimeUnit::Ticks), .. } => Form::Time,
            Stored::Integer { bits: 64, meaning: Meaning::Timespan(TimeUnit::Ticks), .. } => Form::Duration,
            Stored::String => Form::Text,
            Stored::Pooled(_) => Form::Constant,
            _ => Form::Other,
        };
        Some(Self { key: Short::of(key)?, form, slot, last: None })
    }

    /// Keys mean something else in the next chunk.
    pub(super) fn forget(&mut self) {
        self.last = None;
    }

    /// Keeps the `text` that the general writer made of the value at `cursor`.
    fn remember(&mut self, mut cursor: Cursor<'_>, value: Value<'_>, text: &[u8], quotes: usize) {
        self.last = match self.form {
            Form::Constant => Short::of(text).map(|text| (cursor.varint(), text)),
            Form::Time => (|| {
                let nanos = u64::try_from(value.as_timestamp()?.unix_nanos()?)
                    .ok()
                    .filter(|&nanos| nanos < PLAIN_TIME_LIMIT)?;
                Some((
                    nanos - nanos % NANOS_PER_SECOND,
                    Short::of(&text[..text.len().checked_sub(FRACTION_LEN + quotes)?])?,
                ))
            })(),
            _ => None,
        };
    }
}

/// Text on its way to the output. Its length can stay in a register, where that of a `Vec` cannot.
pub(super) struct Line([u8; LINE + FIELD]);

impl Line {
    pub(super) fn new() -> Self {
        Self([0; LINE + FIELD])
    }

    #[inline(always)]
    fn put<const N: usize>(&mut self, len: &mut usize, bytes: &[u8; N], used: usize) {
        // `len` is always less than `LINE`. Saying so again spares the check of bounds.
        self.0[*len % LINE..][..N].copy_from_slice(bytes);
        *len += used;
    }

    /// Appends each key and value of `event`, as JSON or else as CSV. `general` is told the index of the field.
    #[inline(always)]
    pub(super) fn push_fields<'a, const IS_JSON: bool>(
        &mut self,
        fields: &mut [QuickField],
        event: Object<'a>,
        out: &mut Vec<u8>,
        mut general: impl FnMut(usize, Value<'a>, &mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let (clock, mut cursor, mut len) = (*event.chunk().clock(), event.cursor(), 0);
        for (index, field) in fields.iter_mut().enumerate() {
            if len >= LINE - FIELD {
                out.extend_from_slice(&self.0[..std::mem::take(&mut len)]);
            }
            self.put(&mut len, &field.key.bytes, field.key.len);
            let start = cursor;
            let number = match field.form {
                Form::Number => Some(cursor.varint()),
                Form::Duration => Some(cursor.varint())
                    .filter(|&ticks| ticks < PLAIN_TIME_LIMIT)
                    .map(|ticks| clock.nanos(ticks as i64) as u64),
                Form::Boolean => {
                    let flag = usize::from(cursor.byte() != 0);
                    self.put(&mut len, [b"false", b"true "][flag], 5 - flag);
                    continue;
                }
                Form::Time
                    if let Some((second, text)) = &field.last
                        && let ticks @ ..PLAIN_TIME_LIMIT = cursor.varint()
                        && let nanos @ ..NANOS_PER_SECOND =
                            (clock.unix_nanos(ticks as i64) as u64).wrapping_sub(*second) =>
                {
                    self.put(&mut len, &text.bytes, text.len);
                    self.put(&mut len, &nine_digits(nanos), 9);
                    self.put(&mut len, b"Z\"", 1 + usize::from(IS_JSON));
                    continue;
                }
                Form::Text
                    if let StoredString::Inline(text) = cursor.string()
                        && let Some(room) = self.0[len % LINE..].first_chunk_mut()
                        && (if IS_JSON { quote_if_short } else { copy_if_short_csv })(text.stored(), room) =>
                {
                    len += text.stored().len() + 2 * usize::from(IS_JSON);
                    continue;
                }
                Form::Constant
                    if let Some((key, text)) = &field.last
                        && cursor.varint() == *key =>
                {
                    self.put(&mut len, &text.bytes, text.len);
                    continue;
                }
                _ => None,
            };
            if let Some((digits, used)) = number.and_then(short_number) {
                self.put(&mut len, &digits, used);
                continue;
            }
            out.extend_from_slice(&self.0[..std::mem::take(&mut len)]);
            let ((value, after), text_start) = (event.read_slot(&field.slot, start), out.len());
            general(index, value, out)?;
            field.remember(start, value, &out[text_start..], IS_JSON.into());
            cursor = after;
        }
        out.extend_from_slice(&self.0[..len]);
        Ok(())
    }
}
