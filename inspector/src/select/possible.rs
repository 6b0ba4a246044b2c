//! Events whose values cannot be true are damage. As figures they would be wrong, and would hide all others.

use jfrkit_decoder::{Event, Type, Value};

use crate::input::Loaded;
use crate::jvm::events::{CPU_LOAD, THREAD_CPU_LOAD};
use crate::jvm::types::is_named;

/// A load is a fraction of the machine. In a container it can be some times that.
const MOST_LOAD: f32 = 1000.0;

/// The test for one chunk's events.
pub(crate) struct Possible<'p> {
    chunk: &'p Loaded<'p>,
    /// By type index.
    is_a_load: Vec<bool>,
}

impl<'p> Possible<'p> {
    pub(crate) fn new(chunk: &'p Loaded<'p>) -> Self {
        let is_a_load =
            |ty: &Type| chunk.count(ty) > 0 && [CPU_LOAD, THREAD_CPU_LOAD].iter().any(|it| is_named(ty, it));
        Self { chunk, is_a_load: chunk.chunk().schema().types().iter().map(is_a_load).collect() }
    }

    /// If not, it is noted as damage and to be left out.
    #[inline(always)]
    pub(crate) fn accepts(&self, event: &Event<'_>) -> bool {
        self.chunk.lasts_possibly(event)
            && (!self.is_a_load[event.object().type_index()] || self.has_possible_loads(event))
    }

    #[cold]
    fn has_possible_loads(&self, event: &Event<'_>) -> bool {
        let is_impossible = event.fields().any(|field| match field {
            (_, Value::Float(load)) => load.abs() > MOST_LOAD,
            _ => false,
        });
        if is_impossible {
            self.chunk.leave_out(event, "load");
        }
        !is_impossible
    }
}
