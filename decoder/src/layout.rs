//! A schema compiled for reading: how each field is stored, and the shortest way to step over it.

use std::sync::atomic::{AtomicU64, Ordering};

use jfrkit_format_spec::wire::{self, CHECKPOINT_TYPE_ID, Region, string_tag};
use jfrkit_format_spec::{Field, Primitive, Schema, TimeUnit, Unit};

use crate::cursor::Cursor;
use crate::error::{Error, ErrorKind, Result};
use crate::{limits, varint_run};

/// How one value is stored. Types are given by their index in the schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stored {
    Boolean,
    Char,
    /// One raw byte if `bits` is 8, and otherwise a varint.
    Integer {
        bits: u8,
        unsigned: bool,
        meaning: Meaning,
    },
    Float,
    Double,
    String,
    Pooled(u32),
    Inline(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Number,
    Timestamp(TimeUnit),
    Timespan(TimeUnit),
}

/// How one field is stored.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub stored: Stored,
    pub array: bool,
}

/// One step over stored bytes. Neighbouring fields of one kind share a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Varints(usize),
    Bytes(usize),
    String,
    Struct(u32),
    /// An array whose elements are this many varints each, such as stack frames.
    VarintArray(usize),
    Array(Stored),
    /// An array of structs that take no bytes. Nothing would bound its length, so it must be empty.
    EmptyArray,
}

/// How the values of one type are stored.
#[derive(Clone, Debug)]
pub struct Layout {
    /// One value of the type, as in its constant pool.
    pub entry: Stored,
    pub slots: Vec<Slot>,
    pub(crate) simple: bool,
    pub(crate) steps: Vec<Step>,
    /// Roughly the size of the field names when written out, for the limit on expansion.
    pub(crate) text_size: usize,
    pub(crate) start_field: Option<usize>,
    pub(crate) duration_field: Option<usize>,
    fields_inside: usize,
    depth: usize,
}

/// Everything that is derived from one metadata record. Chunks with the same metadata bytes share it.
#[derive(Debug)]
pub struct Layouts {
    /// Never used twice in a process, so caches can tell when the schema changes.
    pub identity: u64,
    pub schema: Schema,
    pub region: Region,
    /// In the order of the schema's types.
    pub types: Vec<Layout>,
    pub string_type: Option<u32>,
    /// Event types by id, for the small ids that real writers use.
    events_by_id: Vec<Option<u32>>,
}

const DENSE_IDS: u64 = 1 << 16;
/// A struct with more steps is stepped over by a call, so that plans cannot multiply in size.
const MAX_INLINED_STEPS: usize = 4;

impl Layouts {
    /// Compiles the body of a metadata record.
    pub fn parse(body: &[u8]) -> Result<Self> {
        if body.len() > limits::METADATA_BYTES {
            let cause = format!("the metadata is larger than {} MiB", limits::METADATA_BYTES >> 20);
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        let damaged = |cause| Error::new(ErrorKind::Corrupt, format!("the metadata is damaged: {cause}"));
        let (schema, region) = wire::parse_metadata(body).map_err(damaged)?;
        Self::new(schema, region)
    }

    pub fn new(schema: Schema, region: Region) -> Result<Self> {
        static NEXT_IDENTITY: AtomicU64 = AtomicU64::new(1);
        let events = || schema.event_types().filter(|ty| (CHECKPOINT_TYPE_ID + 1..DENSE_IDS).contains(&ty.id()));
        let mut events_by_id = vec![None; events().map(|ty| ty.id() as usize + 1).max().unwrap_or(0).max(2)];
        events().for_each(|ty| events_by_id[ty.id() as usize] = Some(ty.index() as u32));
        let mut layouts = Self {
            identity: NEXT_IDENTITY.fetch_add(1, Ordering::Relaxed),
            types: (0..schema.types().len()).map(|index| Layout::new(&schema, index)).collect(),
            string_type: schema.type_named(Primitive::String.name()).map(|ty| ty.index() as u32),
            events_by_id,
            schema,
            region,
        };
        for index in 0..layouts.types.len() {
            layouts.plan(index, &mut Vec::new())?;
        }
        Ok(layouts)
    }

    /// Fills in a type's steps, after those of the structs inside it. `open` holds the types that contain it.
    fn plan(&mut self, index: usize, open: &mut Vec<usize>) -> Result<()> {
        if self.types[index].depth > 0 {
            return Ok(());
        }
        let name = self.schema.types()[index].name.clone();
        if open.contains(&index) {
            return Err(Error::new(ErrorKind::Corrupt, format!("the type {name} contains itself")));
        }
        let too_deep = || {
            Error::new(ErrorKind::Limit, format!("the type {name} is nested more than {} deep", limits::INLINE_DEPTH))
        };
        if open.len() >= limits::INLINE_DEPTH {
            return Err(too_deep());
        }
        open.push(index);
        let slots = self.types[index].slots.clone();
        let (mut fields_inside, mut depth) = (slots.len(), 1);
        for slot in &slots {
            if let Stored::Inline(inner) = slot.stored {
                self.plan(inner as usize, open)?;
                fields_inside = fields_inside.saturating_add(self.types[inner as usize].fields_inside);
                depth = depth.max(self.types[inner as usize].depth + 1);
            }
        }
        open.pop();
        if depth > limits::INLINE_DEPTH {
            return Err(too_deep());
        }
        if fields_inside > limits::INLINE_FIELDS {
            let cause = format!("the type {name} holds more than {} fields", limits::INLINE_FIELDS);
            return Err(Error::new(ErrorKind::Limit, cause));
        }
        let steps = self.steps_over(&slots);
        let layout = &mut self.types[index];
        (layout.steps, layout.fields_inside, layout.depth) = (steps, fields_inside, depth);
        Ok(())
    }

    pub(crate) fn steps_over(&self, slots: &[Slot]) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut push = |step| match (steps.last_mut(), step) {
            (Some(Step::Varints(run)), Step::Varints(more)) | (Some(Step::Bytes(run)), Step::Bytes(more)) => {
                *run += more
            }
            _ => steps.push(step),
        };
        for &slot in slots {
            match self.step_over(slot) {
                Step::Struct(inner) if self.types[inner as usize].steps.len() <= MAX_INLINED_STEPS => {
                    self.types[inner as usize].steps.iter().copied().for_each(&mut push);
                }
                step => push(step),
            }
        }
        steps
    }

    #[inline]
    fn step_over(&self, slot: Slot) -> Step {
        let single = match slot.stored {
            Stored::Boolean | Stored::Integer { bits: 8, .. } => Step::Bytes(1),
            Stored::Char | Stored::Integer { .. } | Stored::Pooled(_) => Step::Varints(1),
            Stored::Float => Step::Bytes(4),
            Stored::Double => Step::Bytes(8),
            Stored::String => Step::String,
            Stored::Inline(inner) => match self.types[inner as usize].steps[..] {
                [only] => only,
                _ => Step::Struct(inner),
            },
        };
        match (slot.array, single) {
            (false, step) => step,
            (true, Step::Varints(each)) => Step::VarintArray(each),
            (true, Step::Struct(inner)) if self.takes_no_bytes(inner) => Step::EmptyArray,
            (true, _) => Step::Array(slot.stored),
        }
    }

    /// Whether the type has no fields, or only structs that have none.
    pub fn takes_no_bytes(&self, type_index: u32) -> bool {
        self.types[type_index as usize].steps.is_empty()
    }

    /// Steps over one field.
    #[inline]
    pub fn skip_slot(&self, slot: Slot, cursor: &mut Cursor<'_>) {
        self.skip(&[self.step_over(slot)], cursor);
    }

    #[inline(always)]
    pub(crate) fn skip(&self, steps: &[Step], cursor: &mut Cursor<'_>) {
        if steps.len() > 1
            && let Some(len) = cursor.window().and_then(|block| length_within(block, steps))
        {
            return cursor.seek(cursor.position() + len);
        }
        for step in steps {
            match *step {
                Step::Varints(count) => cursor.skip_varints(count),
                Step::Bytes(len) => _ = cursor.take(len),
                Step::String => _ = cursor.string(),
                Step::VarintArray(each) => {
                    let count = cursor.count();
                    cursor.skip_varints(count.saturating_mul(each));
                }
                Step::Struct(_) | Step::Array(_) | Step::EmptyArray => *cursor = self.skip_nested(*step, *cursor),
            }
        }
    }

    // The cursor goes by value so that the callers' copy can stay in registers.
    fn skip_nested<'a>(&self, step: Step, mut cursor: Cursor<'a>) -> Cursor<'a> {
        match step {
            Step::Struct(inner) => self.skip(&self.types[inner as usize].steps, &mut cursor),
            Step::Array(stored) => {
                for _ in 0..cursor.count() {
                    self.skip_slot(Slot { stored, array: false }, &mut cursor);
                    if cursor.failed() {
                        break;
                    }
                }
            }
            Step::EmptyArray if cursor.varint() != 0 => cursor.fail(),
            _ => {}
        }
        cursor
    }

    /// The index of the event type with this id.
    #[inline(always)]
    pub fn event_type(&self, id: u64) -> Option<u32> {
        match usize::try_from(id).ok().and_then(|id| self.events_by_id.get(id)) {
            Some(&index) => index,
            None => self.event_type_with_large_id(id),
        }
    }

    #[cold]
    fn event_type_with_large_id(&self, id: u64) -> Option<u32> {
        self.schema.type_with_id(id).filter(|ty| ty.is_event()).map(|ty| ty.index() as u32)
    }
}

/// The bytes that `steps` take, if they are plain and end within `block`, as those of most events do. One look at the
/// block's high bits serves them all.
#[inline(always)]
fn length_within(block: &[u8; varint_run::BLOCK], steps: &[Step]) -> Option<usize> {
    let (high, mut len) = (varint_run::high_bits_unless_long(block)?, 0);
    for step in steps {
        if len >= block.len() - 2 {
            return None;
        }
        // A chain of `if`s is predicted better than the jump table of a `match`.
        let varints = if let Step::Varints(count) = *step {
            count
        } else if let Step::Bytes(count) = *step {
            len += count;
            continue;
        } else if let Step::String = *step {
            len += 1;
            match (block[len - 1], block[len]) {
                (string_tag::NULL | string_tag::EMPTY, _) => continue,
                (string_tag::POOLED, _) => 1,
                // Whatever its encoding, ASCII takes a byte for each character.
                (string_tag::UTF8..=string_tag::LATIN1, count) if (high >> len).trailing_zeros() > count.into() => {
                    len += 1 + usize::from(count);
                    continue;
                }
                _ => return None,
            }
        } else {
            return None;
        };
        len += varint_run::select_by_clearing(!high >> len, varints - 1) as usize + 1;
    }
    (len <= block.len()).then_some(len)
}

impl Layout {
    /// Whether values of the type read as objects, being neither primitives nor wrappers.
    #[inline]
    pub(crate) fn is_object(&self) -> bool {
        !self.simple && matches!(self.entry, Stored::Inline(_))
    }

    fn new(schema: &Schema, index: usize) -> Self {
        let ty = &schema.types()[index];
        let fields = if ty.primitive().is_some() { &[] } else { ty.fields() };
        let slots: Vec<_> = fields.iter().map(|field| Slot::new(schema, field)).collect();
        let time_field = |name| {
            let found = fields.iter().position(|field| field.name() == name);
            found.filter(|&at| !slots[at].array && matches!(slots[at].stored, Stored::Integer { bits: 16.., .. }))
        };
        Self {
            entry: ty.primitive().map_or(Stored::Inline(index as u32), |primitive| Stored::primitive(primitive, None)),
            simple: ty.is_simple() && !ty.is_event(),
            steps: Vec::new(),
            text_size: fields.iter().map(|field| field.name().len() + 16).sum(),
            start_field: time_field("startTime"),
            duration_field: time_field("duration"),
            slots,
            fields_inside: 0,
            depth: 0,
        }
    }
}

impl Slot {
    fn new(schema: &Schema, field: &Field) -> Self {
        let ty = schema.type_of(field);
        let stored = match ty.primitive() {
            _ if field.is_pooled() => Stored::Pooled(ty.index() as u32),
            Some(primitive) => Stored::primitive(primitive, Some(field)),
            None => Stored::Inline(ty.index() as u32),
        };
        Self { stored, array: field.is_array() }
    }
}

impl Stored {
    fn primitive(primitive: Primitive, field: Option<&Field>) -> Self {
        let meaning = match field.and_then(Field::unit) {
            Some(Unit::Timestamp(unit)) => Meaning::Timestamp(unit),
            Some(Unit::Timespan(unit)) => Meaning::Timespan(unit),
            _ => Meaning::Number,
        };
        let integer = |bits| Self::Integer { bits, unsigned: field.is_some_and(Field::is_unsigned), meaning };
        match primitive {
            Primitive::Boolean => Self::Boolean,
            Primitive::Char => Self::Char,
            Primitive::Byte => integer(8),
            Primitive::Short => integer(16),
            Primitive::Int => integer(32),
            Primitive::Long => integer(64),
            Primitive::Float => Self::Float,
            Primitive::Double => Self::Double,
            Primitive::String => Self::String,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), cases: 20_000, ..ProptestConfig::default() })]

        #[test]
        fn steps_together_end_where_they_do_one_by_one(
            bytes in prop::collection::vec(prop_oneof![4 => 0..7_u8, 1 => 0..0x80_u8, 2 => 0x80..=0xff_u8], 60..160),
            steps in prop::collection::vec(
                prop_oneof![(1..12_usize).prop_map(Step::Varints), (1..20_usize).prop_map(Step::Bytes), Just(Step::String)],
                2..8,
            ),
        ) {
            let layouts = Layouts::new(Schema::new(Vec::new()).unwrap(), Region::default()).unwrap();
            let [mut together, mut one_by_one] = [Cursor::new(&bytes, 0); 2];
            layouts.skip(&steps, &mut together);
            steps.chunks(1).for_each(|step| layouts.skip(step, &mut one_by_one));
            let [together, one_by_one] = [together, one_by_one].map(|it| (!it.failed()).then(|| it.position()));
            prop_assert_eq!(together, one_by_one);
        }
    }
}
