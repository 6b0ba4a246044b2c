//! Checkpoint records, which hold the constant pools.

use crate::cursor::Cursor;
use crate::layout::{Layouts, Slot};
use crate::record::Record;

/// The start of a checkpoint record.
#[derive(Clone, Copy)]
pub struct Checkpoint<'a> {
    pub record: Record,
    pub ticks: i64,
    /// From this record to the previous checkpoint; 0 if there is none.
    pub delta: i64,
    pub mask: u8,
    pools: Cursor<'a>,
}

/// What a walk over a checkpoint finds, in stored order.
#[derive(Clone, Copy, Debug)]
pub enum PoolPart {
    /// The start of a pool. Its `count` entries follow.
    Pool { type_index: u32, start: usize, count: usize },
    /// An entry, whose value has been checked to lie within `value..end`.
    Entry { type_index: u32, key: u64, value: usize, end: usize },
}

impl<'a> Checkpoint<'a> {
    pub fn new(chunk: &'a [u8], record: Record) -> Self {
        let mut cursor = record.cursor(chunk);
        let (ticks, _duration, delta) = (cursor.varint() as i64, cursor.varint(), cursor.varint() as i64);
        Self { record, ticks, delta, mask: cursor.byte(), pools: cursor }
    }

    /// Visits every pool and entry up to any damage, and gives the offset of their end, or the damage in words.
    #[inline]
    pub fn walk(&self, layouts: &Layouts, mut visit: impl FnMut(PoolPart)) -> Result<usize, String> {
        let mut cursor = self.pools;
        for _ in 0..cursor.count() {
            let start = cursor.position();
            let (type_id, count) = (cursor.varint(), cursor.count());
            if cursor.failed() {
                break;
            }
            let ty = layouts.schema.type_with_id(type_id);
            let ty = ty.ok_or_else(|| format!("a constant pool has the undeclared type {type_id}"))?;
            let type_index = ty.index() as u32;
            let steps = layouts.steps_over(&[Slot { stored: layouts.types[ty.index()].entry, array: false }]);
            visit(PoolPart::Pool { type_index, start, count });
            for _ in 0..count {
                let key = cursor.varint();
                let value = cursor.position();
                layouts.skip(&steps, &mut cursor);
                if cursor.failed() {
                    return Err(format!("an entry in the constant pool of {} is malformed", ty.name()));
                }
                visit(PoolPart::Entry { type_index, key, value, end: cursor.position() });
            }
        }
        if cursor.failed() { Err("a checkpoint ends before its pools do".to_owned()) } else { Ok(cursor.position()) }
    }
}
