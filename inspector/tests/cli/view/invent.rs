//! Fills a real chunk with invented events of every type, so that views have rows that no one machine would give them:
//! containers, agents, every collector. No two values are alike, so a wrong field or aggregate shows.

use jfrkit::decoder::{Chunk, Field, Primitive, TimeUnit, Type, Unit};
use jfrkit_format_spec::wire::{self, CHECKPOINT_TYPE_ID, HEADER_SIZE, varint};

struct Inventor<'a> {
    chunk: &'a Chunk,
    state: u64,
}

impl Inventor<'_> {
    fn below(&mut self, bound: u64) -> u64 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 24) % bound
    }

    fn field(&mut self, field: &Field, out: &mut Vec<u8>) {
        let ty = self.chunk.schema().type_of(field);
        if field.is_array() {
            return out.push(0);
        }
        if field.is_pooled() {
            let mut keys: Vec<u64> = self.chunk.pools().entries(ty.index() as u32).map(|(key, _)| key).collect();
            keys.sort_unstable();
            let few = keys.len().min(5);
            let key = if keys.is_empty() { 0 } else { keys[self.below(few as u64) as usize * keys.len() / few] };
            return varint::write(out, key);
        }
        let number = match (ty.primitive(), field.unit()) {
            (None, _) => return ty.fields().iter().for_each(|inner| self.field(inner, out)),
            (Some(Primitive::String), _) => {
                return wire::write_string(out, Some(&format!("{} {}", field.name(), self.below(4))));
            }
            (Some(Primitive::Boolean | Primitive::Byte), _) => return out.push(self.below(2) as u8),
            (Some(Primitive::Float), _) => return out.extend((self.below(1 << 16) as f32 / 65536.0).to_be_bytes()),
            (Some(Primitive::Double), _) => return out.extend((self.below(1 << 20) as f64 / 777.0).to_be_bytes()),
            (_, Some(Unit::Timestamp(TimeUnit::Ticks))) => self.ticks(),
            (_, Some(Unit::Timestamp(_))) => 1_700_000_000_000 + self.below(80_000_000),
            (_, Some(Unit::Timespan(_))) => self.below(900_000_000),
            (_, Some(Unit::Address)) => 0x7f00_0000 + 8 * self.below(4),
            _ if ["Id", "id", "Level"].iter().any(|end| field.name().ends_with(end)) => 2 + self.below(4),
            (Some(Primitive::Short | Primitive::Char), _) => 65 + self.below(26),
            _ => self.below(90_000),
        };
        varint::write(out, number);
    }

    fn ticks(&mut self) -> u64 {
        let header = self.chunk.header();
        header.start_ticks as u64 + self.below(3600) * header.ticks_per_second as u64 + self.below(1 << 20)
    }

    fn event(&mut self, ty: &Type, out: &mut Vec<u8>) {
        let mut body = Vec::new();
        varint::write(&mut body, ty.id());
        ty.fields().iter().for_each(|field| self.field(field, &mut body));
        wire::write_record(out, &body);
    }
}

/// A chunk with the types and constants of `chunk`, and `each` invented events of every type.
pub(super) fn invent(chunk: &Chunk, each: usize, seed: u64) -> Vec<u8> {
    let (mut inventor, mut header, bytes) = (Inventor { chunk, state: seed }, *chunk.header(), chunk.bytes());
    let mut out = vec![0; HEADER_SIZE];
    for ty in chunk.schema().event_types() {
        (0..each).for_each(|_| inventor.event(ty, &mut out));
    }
    let mut previous = None;
    for record in chunk.records() {
        let start = out.len() as u64;
        if record.start as u64 == chunk.header().metadata_offset {
            header.metadata_offset = start;
            out.extend(&bytes[record.start..record.end]);
        } else if record.type_id == CHECKPOINT_TYPE_ID {
            let mut cursor = record.cursor(bytes);
            cursor.skip_varints(3);
            let delta = previous.replace(start).map_or(0, |previous: u64| previous.wrapping_sub(start));
            let mut body = Vec::new();
            [CHECKPOINT_TYPE_ID, 0, 0, delta].iter().for_each(|&number| varint::write(&mut body, number));
            body.extend(&bytes[cursor.position()..record.end]);
            wire::write_record(&mut out, &body);
            header.checkpoint_offset = start;
        }
    }
    (header.size, header.duration_nanos) = (out.len() as u64, 3_601_000_000_000);
    out[..HEADER_SIZE].copy_from_slice(&header.to_bytes());
    out
}
