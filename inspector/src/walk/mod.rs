//! One walk over stored values, which stops only at the parts that a rewrite may have to change.

mod guarded;
mod splice;

use std::ops::Range;

use jfrkit_decoder::raw::{Cursor, Layouts, Meaning, Stored, StoredString};
use jfrkit_decoder::{Chunk, Text, TimeUnit, Type};

pub(crate) use self::guarded::{Guard, Guarded, holds_text};
pub(crate) use self::splice::{Splice, write_blank};
use crate::jvm::types::modern_name;

/// A stored number that means something only within its chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Timestamp,
    Timespan,
    TypeId,
}

/// Each method gets the range of the chunk that holds the part.
pub(crate) trait Visit {
    /// A key into the pool of the type with this index.
    fn key(&mut self, at: Range<usize>, type_index: u32, key: u64);

    fn text(&mut self, _at: Range<usize>, _text: Text<'_>, _in_symbol: bool) {}

    fn number(&mut self, _at: Range<usize>, _kind: Number, _value: i64) {}

    /// Whether this field, which the plans [guard](Plans::guarding), is dealt with whole. If not, the walk enters it.
    fn replaces(&mut self, _field: &Guarded<'_>) -> bool {
        false
    }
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
    /// An array whose elements are only keys and other varints, this many each, as stack frames are.
    VarintArray(Box<[Op]>, usize),
    Guard {
        type_index: u32,
        guard: Guard,
        plain: Box<[Op]>,
    },
}

/// Chooses fields, by their type and their position in it.
type Guards<'g> = &'g dyn Fn(&Type, usize) -> Option<Guard>;

/// The steps of the walk, for each type of a schema.
pub(crate) struct Plans(Vec<Option<Vec<Op>>>);

impl Plans {
    pub(crate) fn new(layouts: &Layouts) -> Self {
        Self::guarding(layouts, &|_, _| None)
    }

    /// Plans that offer the chosen fields to [`Visit::replaces`].
    pub(crate) fn guarding(layouts: &Layouts, guards: Guards<'_>) -> Self {
        let mut plans = Self(vec![None; layouts.types.len()]);
        (0..layouts.types.len()).for_each(|index| plans.compile(layouts, index, guards));
        plans
    }

    // The decoder has refused types that contain themselves or are nested too deep.
    fn compile(&mut self, layouts: &Layouts, index: usize, guards: Guards<'_>) {
        if self.0[index].is_some() {
            return;
        }
        let (ty, layout) = (&layouts.schema.types()[index], &layouts.types[index]);
        let mut ops = Vec::new();
        if ty.primitive().is_some() {
            ops.extend(self.op(layouts, layout.entry, false, guards));
        }
        let name = modern_name(ty);
        for (position, (field, &slot)) in ty.fields().iter().zip(&layout.slots).enumerate() {
            let single = self.op(layouts, slot.stored, name == "jdk.types.Symbol", guards);
            let op = match (single, field.name()) {
                // Values without fields take no bytes.
                (None, ..) if slot.array => Op::Varints(1),
                (None, ..) => continue,
                (Some(Op::Struct(inner)), ..) if slot.array && is_small_and_flat(self.ops(inner)) => {
                    let each = self.ops(inner);
                    varints_in(each).map_or(Op::Array(each.into()), |count| Op::VarintArray(each.into(), count))
                }
                (Some(single), ..) if slot.array => Op::Array([single].into()),
                (Some(Op::Varints(1)), "startTime") if ty.is_event() && field.unit().is_none() => {
                    Op::Number(Number::Timestamp)
                }
                (Some(Op::Varints(1)), "id") if name == "jdk.ActiveSetting" => Op::Number(Number::TypeId),
                (Some(single), ..) => single,
            };
            let op = match guards(ty, position) {
                Some(guard) => Op::Guard { type_index: index as u32, guard, plain: [op].into() },
                None => op,
            };
            match (ops.last_mut(), op) {
                (Some(Op::Varints(run)), Op::Varints(more)) | (Some(Op::Bytes(run)), Op::Bytes(more)) => *run += more,
                (_, op) => ops.push(op),
            }
        }
        self.0[index] = Some(ops);
    }

    fn op(&mut self, layouts: &Layouts, stored: Stored, in_symbol: bool, guards: Guards<'_>) -> Option<Op> {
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
                self.compile(layouts, inner as usize, guards);
                return (!self.ops(inner).is_empty()).then_some(Op::Struct(inner));
            }
        })
    }

    #[inline]
    fn ops(&self, type_index: u32) -> &[Op] {
        self.0[type_index as usize].as_deref().unwrap_or_default()
    }

    /// Whether values of the type, or the structs inside them, have guarded fields.
    pub(crate) fn has_guards(&self, type_index: u32) -> bool {
        self.any(self.ops(type_index), &|op| matches!(op, Op::Guard { .. }))
    }

    /// Whether a walk over a value of the type stops only at keys, and only at those of types that have not changed.
    pub(crate) fn leaves_as_it_is(&self, type_index: u32, has_changed: &[bool]) -> bool {
        !self.any(self.ops(type_index), &|op| match op {
            Op::Key(pool) => has_changed[*pool as usize],
            op => !matches!(op, Op::Bytes(_) | Op::Varints(_)),
        })
    }

    fn any(&self, ops: &[Op], test: &dyn Fn(&Op) -> bool) -> bool {
        ops.iter().any(|op| match op {
            Op::Struct(inner) => self.any(self.ops(*inner), test),
            Op::Array(each) | Op::VarintArray(each, _) => self.any(each, test),
            op => test(op),
        })
    }

    /// Walks the value at `offset`, which the decoder has checked, and gives the offset of its end.
    #[inline]
    pub(crate) fn walk(&self, chunk: &Chunk, type_index: u32, offset: usize, visit: &mut impl Visit) -> usize {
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
                    Op::Varints(count) => cursor.skip_varints(*count),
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
                    Op::VarintArray(each, varints) => cursor = self.run_varints(chunk, each, *varints, cursor, visit),
                    Op::Guard { type_index, guard, plain } => {
                        let guarded = Guarded::new(chunk, *type_index, guard, value_start, cursor);
                        cursor = match visit.replaces(&guarded) {
                            true => Cursor::new(chunk.bytes(), guarded.at.end),
                            false => self.run(chunk, plain, 1, cursor, visit),
                        };
                    }
                }
            }
        }
        cursor
    }

    /// Most of a profile goes through here, and the lengths of its varints follow no pattern.
    #[inline(never)]
    fn run_varints<'c>(
        &self,
        chunk: &'c Chunk,
        each: &[Op],
        varints: usize,
        mut cursor: Cursor<'c>,
        visit: &mut impl Visit,
    ) -> Cursor<'c> {
        for _ in 0..cursor.count() {
            let Some(mut run) = cursor.short_run(varints) else {
                cursor = self.run(chunk, each, 1, cursor, visit);
                continue;
            };
            for op in each {
                if let Op::Key(type_index) = *op {
                    let (at, key) = run.varint();
                    visit.key(at, type_index, key);
                } else if let Op::Varints(count) = *op {
                    run.skip(count);
                }
            }
        }
        cursor
    }
}

/// The number of varints that `ops` take, if they take nothing else and stop only at keys.
fn varints_in(ops: &[Op]) -> Option<usize> {
    let of_op = |op: &Op| match *op {
        Op::Key(_) => Some(1),
        Op::Varints(count) => Some(count),
        _ => None,
    };
    ops.iter().map(of_op).sum()
}

/// Such a struct, as a stack frame is, is walked in its array's own loop.
fn is_small_and_flat(ops: &[Op]) -> bool {
    ops.len() <= 8 && !ops.iter().any(|op| matches!(op, Op::Struct(_) | Op::Array(_) | Op::VarintArray(..)))
}

/// A visit that looks only at keys.
pub(crate) struct EachKey<F>(pub(crate) F);

impl<F: FnMut(u32, u64)> Visit for EachKey<F> {
    #[inline]
    fn key(&mut self, _: Range<usize>, type_index: u32, key: u64) {
        self.0(type_index, key);
    }
}

/// The plans of the latest schema. Neighbouring chunks mostly share theirs.
#[derive(Default)]
pub(crate) struct LatestPlans(Option<(u64, Plans)>);

impl LatestPlans {
    pub(crate) fn of(&mut self, chunk: &Chunk) -> &Plans {
        let layouts = chunk.layouts();
        self.0.take_if(|(identity, _)| *identity != layouts.identity);
        &self.0.get_or_insert_with(|| (layouts.identity, Plans::new(layouts))).1
    }
}
