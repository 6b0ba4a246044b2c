//! The rows of one batch, as they are gathered.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{
    ArrayRef, BooleanArray, DurationNanosecondArray, Float32Array, ListArray, PrimitiveArray, RecordBatch,
    RecordBatchOptions, TimestampNanosecondArray, UInt64Array,
};
use arrow_buffer::{BooleanBufferBuilder, NullBufferBuilder, OffsetBuffer};
use arrow_schema::{DataType, Field, FieldRef, SchemaRef};
use foldhash::HashMap;
use jfrkit_decoder::raw::Trail;
use jfrkit_decoder::{Object, Value};

use super::texts::Texts;
use crate::error::Result;
use crate::jobs::export::columns::ColumnKind;
use crate::jobs::export::json::JsonWriter;
use crate::jobs::export::span_nanos;
use crate::jvm::frames::FrameReader;
use crate::jvm::names::method_name;
use crate::output::arrow;
use crate::text::spell::push_integer;

fn frame_field() -> FieldRef {
    Field::new_list_field(DataType::Utf8, true).into()
}

pub(super) fn data_type(kind: ColumnKind) -> DataType {
    match kind {
        ColumnKind::Boolean => DataType::Boolean,
        ColumnKind::Integer => DataType::Int64,
        ColumnKind::Unsigned => DataType::UInt64,
        ColumnKind::Float => DataType::Float32,
        ColumnKind::Double => DataType::Float64,
        ColumnKind::Timestamp => arrow::timestamp(),
        ColumnKind::Duration => arrow::DURATION,
        ColumnKind::Text | ColumnKind::Json => DataType::Utf8,
        ColumnKind::Stack => DataType::List(frame_field()),
    }
}

enum Values {
    Flags(BooleanBufferBuilder),
    /// Also times and durations.
    Integers(Vec<i64>),
    Floats(Vec<f32>),
    Doubles(Vec<f64>),
    Texts(Texts),
    Stacks(Stacks),
}

#[derive(Default)]
struct Stacks {
    frames: Texts,
    lengths: Vec<usize>,
    /// Where each stored stack first is among the frames, by its position in the chunk.
    known: HashMap<usize, Range<usize>>,
}

impl Values {
    fn new(kind: ColumnKind) -> Self {
        use ColumnKind::*;
        match kind {
            Boolean => Self::Flags(BooleanBufferBuilder::new(0)),
            Integer | Unsigned | Timestamp | Duration => Self::Integers(Vec::new()),
            Float => Self::Floats(Vec::new()),
            Double => Self::Doubles(Vec::new()),
            Text | Json => Self::Texts(Texts::default()),
            Stack => Self::Stacks(Stacks::default()),
        }
    }
}

/// Spelled once for a chunk, by their place in it.
#[derive(Default)]
struct Names {
    objects: HashMap<(usize, usize), Option<String>>,
    methods: HashMap<Option<usize>, String>,
    frame: Vec<u8>,
}

pub(super) struct Batch<'b> {
    kinds: &'b [ColumnKind],
    columns: Vec<(Values, NullBufferBuilder)>,
    names: Names,
    json: JsonWriter<'b>,
    reader: FrameReader,
    rows: usize,
    /// Of the strings.
    bytes: usize,
}

impl<'b> Batch<'b> {
    pub(super) fn new(kinds: &'b [ColumnKind], json: JsonWriter<'b>) -> Self {
        let (columns, reader) = (Self::empty_columns(kinds), FrameReader::new());
        Self { kinds, columns, names: Names::default(), json, reader, rows: 0, bytes: 0 }
    }

    fn empty_columns(kinds: &[ColumnKind]) -> Vec<(Values, NullBufferBuilder)> {
        kinds.iter().map(|&kind| (Values::new(kind), NullBufferBuilder::new(0))).collect()
    }

    pub(super) fn push_null(&mut self, place: usize) {
        let (values, present) = &mut self.columns[place];
        match values {
            Values::Flags(flags) => flags.append(false),
            Values::Integers(numbers) => numbers.push(0),
            Values::Floats(numbers) => numbers.push(0.0),
            Values::Doubles(numbers) => numbers.push(0.0),
            Values::Texts(texts) => texts.push(b""),
            Values::Stacks(stacks) => stacks.lengths.push(0),
        }
        present.append_null();
    }

    /// For text that is not from the event.
    pub(super) fn push_label(&mut self, place: usize, label: &str) {
        let (Values::Texts(texts), present) = &mut self.columns[place] else { return self.push_null(place) };
        texts.push(label.as_bytes());
        self.bytes += label.len();
        present.append_non_null();
    }

    #[inline(always)]
    #[expect(clippy::unit_arg, reason = "each arm says whether it pushed")]
    pub(super) fn push(&mut self, place: usize, value: Value<'_>, trail: &Trail<'_>) -> Result<()> {
        let (names, json, kind) = (&mut self.names, &mut self.json, self.kinds[place]);
        let (values, present) = &mut self.columns[place];
        let pushed = match (values, value) {
            (_, Value::Null) => None,
            (Values::Flags(flags), Value::Bool(flag)) => Some(flags.append(flag)),
            (Values::Integers(numbers), Value::Int(number)) => Some(numbers.push(number)),
            (Values::Integers(numbers), Value::Unsigned(number)) => Some(numbers.push(number as i64)),
            (Values::Integers(numbers), Value::Timespan(span)) => span_nanos(span).map(|nanos| numbers.push(nanos)),
            (Values::Integers(numbers), Value::Timestamp(time)) => {
                json.job.nanos_in_64_bits(time).map(|it| numbers.push(it))
            }
            (Values::Floats(numbers), Value::Float(number)) => Some(numbers.push(number)),
            (Values::Doubles(numbers), Value::Unsigned(number)) => Some(numbers.push(number as f64)),
            (Values::Doubles(numbers), Value::Int(number)) => Some(numbers.push(number as f64)),
            (Values::Doubles(numbers), _) => value.as_f64().map(|number| numbers.push(number)),
            (Values::Texts(texts), _) => names.text(kind, value, json, trail)?.map(|text| {
                self.bytes += text.len();
                texts.push(&text);
            }),
            (Values::Stacks(stacks), Value::Object(stack)) => {
                self.bytes += stacks.push(stack, json.job.stack_depth, &mut self.reader, names, trail)?;
                Some(())
            }
            _ => None,
        };
        match pushed {
            Some(()) => present.append_non_null(),
            None => self.push_null(place),
        }
        Ok(())
    }

    /// Gives roughly the memory that the batch takes.
    pub(super) fn end_row(&mut self) -> usize {
        self.rows += 1;
        self.rows * self.columns.len() * size_of::<i64>() + self.bytes
    }

    /// Leaves it empty.
    pub(super) fn take(&mut self, schema: &SchemaRef) -> Result<RecordBatch> {
        let columns = std::mem::replace(&mut self.columns, Self::empty_columns(self.kinds));
        let array = |((values, mut present), &kind): ((Values, NullBufferBuilder), &ColumnKind)| -> Result<ArrayRef> {
            let nulls = present.finish();
            Ok(match (values, kind) {
                (Values::Flags(mut flags), _) => Arc::new(BooleanArray::new(flags.finish(), nulls)),
                (Values::Integers(nanos), ColumnKind::Timestamp) => {
                    Arc::new(TimestampNanosecondArray::new(nanos.into(), nulls).with_data_type(arrow::timestamp()))
                }
                (Values::Integers(nanos), ColumnKind::Duration) => {
                    Arc::new(DurationNanosecondArray::new(nanos.into(), nulls))
                }
                (Values::Integers(numbers), ColumnKind::Unsigned) => {
                    Arc::new(UInt64Array::new(Vec::from_iter(numbers.into_iter().map(|it| it as u64)).into(), nulls))
                }
                (Values::Integers(numbers), _) => Arc::new(PrimitiveArray::<Int64Type>::new(numbers.into(), nulls)),
                (Values::Floats(numbers), _) => Arc::new(Float32Array::new(numbers.into(), nulls)),
                (Values::Doubles(numbers), _) => Arc::new(PrimitiveArray::<Float64Type>::new(numbers.into(), nulls)),
                (Values::Texts(texts), _) => Arc::new(texts.finish(nulls)?),
                (Values::Stacks(Stacks { frames, lengths, .. }), _) => {
                    let (offsets, frames) = (OffsetBuffer::from_lengths(lengths), Arc::new(frames.finish(None)?));
                    Arc::new(ListArray::new(frame_field(), offsets, frames, nulls))
                }
            })
        };
        let arrays = columns.into_iter().zip(self.kinds).map(array).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows));
        (self.rows, self.bytes) = (0, 0);
        RecordBatch::try_new_with_options(schema.clone(), arrays, &options).map_err(arrow::failed)
    }
}

impl Names {
    #[inline(always)]
    fn text<'t>(
        &'t mut self,
        kind: ColumnKind,
        value: Value<'t>,
        json: &mut JsonWriter<'_>,
        trail: &Trail<'_>,
    ) -> Result<Option<Cow<'t, [u8]>>> {
        Ok(match (kind, value) {
            (ColumnKind::Text, Value::Text(text)) if text.stored().is_ascii() => Some(text.stored().into()),
            (ColumnKind::Text, Value::Text(text)) => Some(text.to_str().into_owned().into_bytes().into()),
            (ColumnKind::Text, Value::Char(unit)) => Some(String::from_utf16_lossy(&[unit]).into_bytes().into()),
            (ColumnKind::Text, Value::Object(object)) if json.has_name(&object) => {
                let known = self.objects.entry((object.type_index(), object.cursor().position()));
                known.or_insert_with(|| json.name(&object)).as_ref().map(|name| name.as_bytes().into())
            }
            _ => {
                let mut spelled = Vec::new();
                json.value(value, trail, &mut spelled)?;
                Some(spelled.into())
            }
        })
    }
}

impl Stacks {
    /// Gives the memory that it takes.
    fn push(
        &mut self,
        stack: Object<'_>,
        depth: usize,
        reader: &mut FrameReader,
        names: &mut Names,
        trail: &Trail<'_>,
    ) -> Result<usize> {
        let (start, size) = (self.frames.count(), self.frames.size());
        if let Some(known) = self.known.get(&stack.cursor().position()) {
            self.frames.repeat(known.clone());
        } else {
            for (method, line) in reader.frames(stack).take(depth) {
                let known = names.methods.entry(method.map(|it| it.cursor().position()));
                names.frame.clear();
                names.frame.extend_from_slice(known.or_insert_with(|| method_name(method.as_ref())).as_bytes());
                if let Some(line) = line {
                    names.frame.push(b':');
                    push_integer(&mut names.frame, line);
                }
                trail.spend(names.frame.len())?;
                self.frames.push(&names.frame);
            }
            self.known.insert(stack.cursor().position(), start..self.frames.count());
        }
        self.lengths.push(self.frames.count() - start);
        Ok(self.frames.size() - size)
    }
}
