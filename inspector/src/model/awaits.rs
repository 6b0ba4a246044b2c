//! In which span a task awaited. A parent awaits whenever its child does, so only what is left over is its own.

use foldhash::HashMap;
use jfrkit_decoder::{Event, FieldPath};

use crate::jvm::tracing::{self, PARENT_ID, SPAN_ID};
use crate::select::Part;

/// Each span of a chunk that passes the filter, with the seconds for which it awaited and none of its children did.
pub(crate) fn own_awaits<'p>(part: &'p Part<'_>) -> Vec<(Event<'p>, f64)> {
    let [mut span_of, mut parent_of] = [SPAN_ID, PARENT_ID].map(FieldPath::new);
    let awaited =
        |span: Event<'_>| (span.duration().nanos().unwrap_or(0) - tracing::busy_nanos(span)).max(0) as f64 / 1e9;
    let mut of_children = HashMap::<Option<u64>, f64>::default();
    for span in part.unfiltered_possible_events(tracing::is_span).filter(|&it| tracing::was_entered(it)) {
        *of_children.entry(parent_of.get(span).and_then(|id| id.as_u64())).or_default() += awaited(span);
    }
    let own = |span: Event<'p>| {
        let of_children = of_children.get(&span_of.get(span).and_then(|id| id.as_u64())).unwrap_or(&0.0);
        (span, (awaited(span) - of_children).max(0.0))
    };
    part.events_where(tracing::is_span).filter(|&it| tracing::was_entered(it)).map(own).collect()
}

/// The index of a span's type and, if that is shared, its target and name as they are stored.
type StoredName<'p> = (usize, [&'p [u8]; 2]);

/// Adds up by the name of a span, which is spelled only once.
#[derive(Default)]
pub(crate) struct BySpan<'p, Sum>(HashMap<StoredName<'p>, (String, Sum)>);

impl<'p, Sum: Default> BySpan<'p, Sum> {
    pub(crate) fn of(&mut self, span: Event<'p>) -> &mut Sum {
        let stored = |field| match span.get(field) {
            Some(jfrkit_decoder::Value::Text(text)) => text.stored(),
            _ => &[],
        };
        let name = if tracing::is_untyped(span) { ["target", "name"].map(stored) } else { Default::default() };
        let key = (span.object().type_index(), name);
        &mut self.0.entry(key).or_insert_with(|| (tracing::span_name(span), Sum::default())).1
    }

    pub(crate) fn into_sums(self) -> impl Iterator<Item = (String, Sum)> {
        self.0.into_values()
    }
}
