//! Commits an event on behalf of another thread, with a stack that was taken there.

use std::cell::Cell;

use jfrkit_format_spec::__private::{Encode, Extent, Layout, Output, Pools, Shape, TypeInfo};
use jfrkit_format_spec::{Event, StackTrace};

use crate::recorder::producer::{Stack, with_producer};
use crate::recorder::switchboard;

/// The key of a stack in the pool, for an event whose stack trace is not in the usual place.
pub(super) struct StackKey(pub(super) u64);

impl Encode for StackKey {
    const SHAPE: Shape = StackTrace::SHAPE;
    const EXTENT: Extent = Extent::KEY;

    fn info() -> &'static TypeInfo<'static> {
        <StackTrace as Encode>::info()
    }

    fn encode<O: Output>(&self, out: &mut O, _: &mut dyn Pools, _: Layout) {
        out.varint(self.0);
    }
}

/// `make` is given the stack's key. The result is false if the event was dropped.
pub(super) fn commit<E: Event>(ticks: i64, stack: Stack<'_>, make: impl Fn(u64) -> E) -> bool {
    let is_kept = Cell::new(true);
    if let Some(state) = switchboard::state_of(E::info()).filter(|state| state.is_recorded()) {
        with_producer(state, |producer| is_kept.set(producer.write_with(&make, state, ticks, stack)));
    }
    is_kept.get()
}
