//! One walk over stored values, which stops only at the parts that a rewrite may have to change.

use std::borrow::Cow;
use std::ops::Range;

use jfrkit_decoder::raw::{Cursor, Layouts, Meaning, Slot, Stored, StoredString};
use jfrkit_decoder::{Chunk, Text, TimeUnit, Type, Value};

use crate::jvm::types::modern_name;

/// A stored number that means something only within its chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Number {
    Timestamp,
    Timespan,
    TypeId,
}

/// Each method gets the range of the chunk that holds the part.
pub(super) trait Visit {
    /// A key into the pool of the type with this index.
    fn key(&mut self, at: Range<usize>, type_index: u32, key: u64);

    fn text(&mut self, _at: Range<usize>, _text: Text<'_>, _in_symbol: bool) {}

    fn number(&mut self, _at: Range<usize>, _kind: Number, _value: i64) {}

    /// Whether the value of a pair with this name goes to [`secret`](Self::secret).
    fn is_secret<'a>(&self, _name: impl FnOnce() -> Option<Cow<'a, str>>) -> bool {
        false
    }

    /// `pool` is the type index if the field is a bare key, and not a string.
    fn secret(&mut self, _at: Range<usize>, _value: &str, _pool: Option<u32>) {}
}

#[derive(Clone, Debug)]
enum Op {
    Bytes(usize),
    Varints(usize),
    Key(u32),
    String {
        in_symbol: bool,
    },
    Number(Number),
    Struct(u32),
    Array(Box<[Op]>),
    /// The `value` of a type that pairs it with a `key` or `name`, as properties and environment variables do.
    PairValue {
        type_index: u32,
        name_field: usize,
        slot: Slot,
        plain: Box<[Op]>,
    },
}

/// The steps of the walk, for each type of a schema.
pub(super) struct Plans(Vec<Option<Vec<Op>>>);

impl Plans {
    pub(super) fn new(layouts: &Layouts) -> Self {
        let mut plans = Self(vec![None; layouts.types.len()]);
        (0..layouts.types.len()).for_each(|index| plans.compile(layouts, index));
        plans
    }

    // The decoder has refused types that contain themselves or are nested too deep.
    fn compile(&mut self, layouts: &Layouts, index: usize) {
        if self.0[index].is_some() {
            return;
        }
        let (ty, layout) = (&layouts.schema.types()[index], &layouts.types[index]);
        let mut ops = Vec::new();
        if ty.primitive().is_some() {
            ops.extend(self.op(layouts, layout.entry, false));
        }
        let (name, name_field) = (modern_name(ty), pair_name_field(layouts, ty));
        for (field, &slot) in ty.fields().iter().zip(&layout.slots) {
            let single = self.op(layouts, slot.stored, name == "jdk.types.Symbol");
            let op = match (single, field.name(), name_field) {
                // Values without fields take no bytes.
                (None, ..) if slot.array => Op::Varints(1),
                (None, ..) => continue,
                (Some(Op::Struct(inner)), ..) if slot.array && is_small_and_flat(self.ops(inner)) => {
                    Op::Array(self.ops(inner).into())
                }
                (Some(single), ..) if slot.array => Op::Array([single].into()),
                (Some(single), "value", Some(name_field)) if holds_text(layouts, slot) => {
                    Op::PairValue { type_index: index as u32, name_field, slot, plain: [single].into() }
                }
                (Some(Op::Varints(1)), "startTime", _) if ty.is_event() && field.unit().is_none() => {
                    Op::Number(Number::Timestamp)
                }
                (Some(Op::Varints(1)), "id", _) if name == "jdk.ActiveSetting" => Op::Number(Number::TypeId),
                (Some(single), ..) => single,
            };
            match (ops.last_mut(), op) {
                (Some(Op::Varints(run)), Op::Varints(more)) | (Some(Op::Bytes(run)), Op::Bytes(more)) => *run += more,
                (_, op) => ops.push(op),
            }
        }
        self.0[index] = Some(ops);
    }

    fn op(&mut self, layouts: &Layouts, stored: Stored, in_symbol: bool) -> Option<Op> {
        Some(match stored {
            Stored::Boolean | Stored::Integer { bits: 8, .. } => Op::Bytes(1),
            Stored::Integer { bits: 64, meaning: Meaning::Timestamp(TimeUnit::Ticks), .. } => {
                Op::Number(Number::Timestamp)
            }
            Stored::Integer { bits: 64, meaning: Meaning::Timespan(TimeUnit::Ticks), .. } => {
                Op::Number(Number::Timespan)
            }
            Stored::Char | Stored::Integer { .. } => Op::Varints(1),
            Stored::Float => Op::Bytes(4),
            Stored::Double => Op::Bytes(8),
            Stored::String => Op::String { in_symbol },
            Stored::Pooled(type_index) => Op::Key(type_index),
            Stored::Inline(inner) => {
                self.compile(layouts, inner as usize);
                return (!self.ops(inner).is_empty()).then_some(Op::Struct(inner));
            }
        })
    }

    #[inline]
    fn ops(&self, type_index: u32) -> &[Op] {
        self.0[type_index as usize].as_deref().unwrap_or_default()
    }

    /// Whether values of the type, or the structs inside them, pair a name with a text.
    pub(super) fn holds_pairs(&self, type_index: u32) -> bool {
        fn any(plans: &Plans, ops: &[Op]) -> bool {
            ops.iter().any(|op| match op {
                Op::Struct(inner) => plans.holds_pairs(*inner),
                Op::Array(each) => any(plans, each),
                op => matches!(op, Op::PairValue { .. }),
            })
        }
        any(self, self.ops(type_index))
    }

    /// Walks the value at `offset`, which the decoder has checked, and gives the offset of its end.
    #[inline]
    pub(super) fn walk(&self, chunk: &Chunk, type_index: u32, offset: usize, visit: &mut impl Visit) -> usize {
        self.run(chunk, self.ops(type_index), 1, Cursor::new(chunk.bytes(), offset), visit).position()
    }

    // The cursor goes by value so that it stays in registers.
    fn run<'c>(
        &self,
        chunk: &'c Chunk,
        ops: &[Op],
        times: usize,
        mut cursor: Cursor<'c>,
        visit: &mut impl Visit,
    ) -> Cursor<'c> {
        for _ in 0..times {
            let value_start = cursor.position();
            for op in ops {
                let start = cursor.position();
                match op {
                    Op::Bytes(len) => _ = cursor.take(*len),
                    Op::Varints(count) => (0..*count).for_each(|_| _ = cursor.varint()),
                    Op::Key(type_index) => {
                        let key = cursor.varint();
                        visit.key(start..cursor.position(), *type_index, key);
                    }
                    Op::Number(kind) => {
                        let value = cursor.varint() as i64;
                        visit.number(start..cursor.position(), *kind, value);
                    }
                    Op::String { in_symbol } => match (cursor.string(), chunk.layouts().string_type) {
                        (StoredString::Inline(text), _) => visit.text(start..cursor.position(), text, *in_symbol),
                        (StoredString::Pooled(key), Some(pool)) => visit.key(start + 1..cursor.position(), pool, key),
                        _ => {}
                    },
                    Op::Struct(inner) => cursor = self.run(chunk, self.ops(*inner), 1, cursor, visit),
                    Op::Array(each) => {
                        let count = cursor.count();
                        cursor = self.run(chunk, each, count, cursor, visit);
                    }
                    Op::PairValue { type_index, name_field, slot, plain } => {
                        let mut after = cursor;
                        if visit.is_secret(|| field_text(chunk, *type_index, *name_field, value_start))
                            && let Some(value) = read_text(chunk, *slot, &mut after).filter(|value| !value.is_empty())
                        {
                            let pool = if let Stored::Pooled(pool) = slot.stored { Some(pool) } else { None };
                            visit.secret(start..after.position(), &value, pool);
                            cursor = after;
                        } else {
                            cursor = self.run(chunk, plain, 1, cursor, visit);
                        }
                    }
                }
            }
        }
        cursor
    }
}

/// Such a struct, as a stack frame is, is walked in its array's own loop.
fn is_small_and_flat(ops: &[Op]) -> bool {
    ops.len() <= 8 && !ops.iter().any(|op| matches!(op, Op::Struct(_) | Op::Array(_)))
}

fn holds_text(layouts: &Layouts, slot: Slot) -> bool {
    !slot.array
        && match slot.stored {
            Stored::Pooled(index) => {
                let ty = &layouts.schema.types()[index as usize];
                layouts.string_type == Some(index) || ty.is_simple()
            }
            stored => stored == Stored::String,
        }
}

fn pair_name_field(layouts: &Layouts, ty: &Type) -> Option<usize> {
    let mut fields = ty.fields().iter().zip(&layouts.types[ty.index()].slots);
    fields.position(|(field, &slot)| matches!(field.name(), "key" | "name") && holds_text(layouts, slot))
}

fn field_text(chunk: &Chunk, type_index: u32, field: usize, value_start: usize) -> Option<Cow<'_, str>> {
    let (slots, mut cursor) =
        (&chunk.layouts().types[type_index as usize].slots, Cursor::new(chunk.bytes(), value_start));
    slots[..field].iter().for_each(|&slot| chunk.layouts().skip_slot(slot, &mut cursor));
    read_text(chunk, slots[field], &mut cursor)
}

fn read_text<'c>(chunk: &'c Chunk, slot: Slot, cursor: &mut Cursor<'c>) -> Option<Cow<'c, str>> {
    if let Stored::Pooled(pool) = slot.stored {
        return Value::constant(chunk, pool, cursor.varint()).as_str();
    }
    match cursor.string() {
        StoredString::Inline(text) => Some(text.to_str()),
        StoredString::Pooled(key) => Value::constant(chunk, chunk.layouts().string_type?, key).as_str(),
        StoredString::Null => None,
    }
}

/// A visit that looks only at keys.
pub(super) struct EachKey<F>(pub(super) F);

impl<F: FnMut(u32, u64)> Visit for EachKey<F> {
    #[inline]
    fn key(&mut self, _: Range<usize>, type_index: u32, key: u64) {
        self.0(type_index, key);
    }
}

/// The plans of the latest schema. Neighbouring chunks mostly share theirs.
#[derive(Default)]
pub(super) struct LatestPlans(Option<(u64, Plans)>);

impl LatestPlans {
    pub(super) fn of(&mut self, chunk: &Chunk) -> &Plans {
        let layouts = chunk.layouts();
        self.0.take_if(|(identity, _)| *identity != layouts.identity);
        &self.0.get_or_insert_with(|| (layouts.identity, Plans::new(layouts))).1
    }
}
