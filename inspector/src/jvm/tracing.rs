//! The events of our recorder's `tracing` layer. A span is known by its fields, since each callsite can have its own type.

use jfrkit_decoder::{Event, Type};

use super::types::text;

pub(crate) const LONG_ENTRY: &str = "tracing.LongEntry";
/// Names the span of the CPU sample that has the same thread and time.
pub(crate) const SPAN_SAMPLE: &str = "jfrkit.SpanSample";
pub(crate) const READY_TASK: &str = "jfrkit.ReadyTask";
pub(crate) const SPAN_ID: &str = "spanId";
pub(crate) const PARENT_ID: &str = "parentId";
/// The type of all spans, where callsites have none of their own.
pub(crate) const UNTYPED_SPAN: &str = "tracing.Span";
const BUSY: &str = "busy";
const ENTRIES: &str = "entries";

/// A future that is ready at once is entered to be polled, and again to be dropped.
const ENTRIES_WITHOUT_AN_AWAIT: u64 = 2;
/// Making, entering and closing a span takes no longer than this, or than this part of its time.
const HANDLING_NANOS: i128 = 1_000_000;
const HANDLING_SHARE: f64 = 0.05;

pub(crate) fn is_span(ty: &Type) -> bool {
    [SPAN_ID, PARENT_ID, BUSY, ENTRIES].iter().all(|field| ty.field(field).is_some())
}

pub(crate) fn is_untyped(span: Event<'_>) -> bool {
    span.name() == UNTYPED_SPAN
}

/// As the frame of an `async fn` is called: `shop::api::request`.
pub(crate) fn span_name(span: Event<'_>) -> String {
    match span.name() {
        UNTYPED_SPAN | LONG_ENTRY if span.get("target").is_some() => {
            format!("{}::{}", text(span, "target"), text(span, "name"))
        }
        LONG_ENTRY => text(span, "name"),
        name => name.replace('.', "::"),
    }
}

/// The value of the first of these fields that a span without a type of its own has.
pub(crate) fn untyped_field(span: Event<'_>, names: &[&str]) -> Option<String> {
    let fields = is_untyped(span).then(|| text(span, "fields"))?;
    let value_of = |name: &&str| fields.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    names.iter().find_map(value_of).map(|value| value.trim_matches('"').to_owned())
}

/// For how long a span was entered.
pub(crate) fn busy_nanos(span: Event<'_>) -> i128 {
    span.get(BUSY).and_then(|busy| busy.as_timespan()?.nanos()).unwrap_or(0)
}

/// One that never was, such as the parent of some log lines, stands for no work.
pub(crate) fn was_entered(span: Event<'_>) -> bool {
    span.get(ENTRIES).and_then(|entries| entries.as_u64()) != Some(0)
}

/// Whether the span's thread did nothing else from its start to its end.
pub(crate) fn kept_its_thread(span: Event<'_>) -> bool {
    let entries = span.get(ENTRIES).and_then(|entries| entries.as_u64()).unwrap_or(0);
    let whole = span.duration().nanos().unwrap_or(0);
    (1..=ENTRIES_WITHOUT_AN_AWAIT).contains(&entries)
        && whole - busy_nanos(span) <= HANDLING_NANOS.max((whole as f64 * HANDLING_SHARE) as i128)
}
