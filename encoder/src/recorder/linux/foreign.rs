//! Commits an event on behalf of another thread, with a stack that was taken there.

use std::cell::Cell;
use std::marker::PhantomData;

use jfrkit_format_spec::__private::{Encode, Extent, Layout, Output, Pools, Shape, TypeInfo};
use jfrkit_format_spec::Event;

use crate::recorder::producer::{Stack, with_producer};
use crate::recorder::switchboard;

/// The key of a value that is in its pool already, such as a stack trace that an event does not have in the usual place.
pub(super) struct PoolKey<T>(u64, PhantomData<T>);

impl<T> PoolKey<T> {
    pub(super) fn new(key: u64) -> Self {
        Self(key, PhantomData)
    }
}

impl<T: Encode> Encode for PoolKey<T> {
    const SHAPE: Shape = T::SHAPE;
    const EXTENT: Extent = Extent::KEY;

    fn info() -> &'static TypeInfo<'static> {
        T::info()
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
