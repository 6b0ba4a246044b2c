//! The `tracing` layer.

mod entries;
mod fields;
mod typed;

use std::sync::{PoisonError, RwLock};

use foldhash::HashMap;
use jfrkit_format_spec::__private::Record as _;
use jfrkit_format_spec::Event;
use tracing_core::callsite::Identifier;
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{LevelFilter, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use self::fields::{Fields, Value};
use self::typed::Typed;
use crate::recorder::clock::CLOCK;
use crate::recorder::commit::{commit_as, wants};
use crate::recorder::events::LongEntry;
use crate::recorder::producer::{Anchor, Stack};
use crate::recorder::span_mark::SpanMark;
use crate::recorder::{Timer, is_enabled};

#[derive(Event)]
#[jfr(name = "tracing.Span", label = "Span", category = "Tracing", stack_trace = false)]
struct SpanEvent<'a> {
    #[jfr(label = "Name")]
    name: &'a str,
    #[jfr(label = "Level")]
    level: &'a str,
    #[jfr(label = "Target")]
    target: &'a str,
    #[jfr(label = "Fields")]
    fields: &'a str,
    #[jfr(label = "Span Id", relation = "tracing.SpanId")]
    span_id: u64,
    #[jfr(label = "Parent Id", relation = "tracing.SpanId")]
    parent_id: u64,
    #[jfr(label = "Time Entered", unit = "ticks")]
    busy: u64,
    #[jfr(label = "Entries")]
    entries: u64,
    #[jfr(label = "Longest Entry", unit = "ticks")]
    longest_entry: u64,
}

#[derive(Event)]
#[jfr(name = "tracing.Event", label = "Event", category = "Tracing", stack_trace = false, omit = "duration")]
struct LogEvent<'a> {
    #[jfr(label = "Message")]
    message: &'a str,
    #[jfr(label = "Level")]
    level: &'a str,
    #[jfr(label = "Target")]
    target: &'a str,
    #[jfr(label = "Fields")]
    fields: &'a str,
    #[jfr(label = "Span Id", relation = "tracing.SpanId")]
    span_id: u64,
}

/// A `tracing` layer that records events, and spans from their creation to their close. It needs the feature `tracing`.
///
/// Each callsite is an event type with typed fields: the span `request` in the module `shop::api` is `shop.api.request`.
/// An entry of a span that lasts 10 ms, such as a poll that blocks, is a `tracing.LongEntry`. The
/// [settings](crate::RecorderBuilder::configure_named) for `tracing.Span` and `tracing.Event` hold for all spans and events.
///
/// A field is added to its type when it first gets a value, so one name can stand for several versions of a type. A
/// field whose values are of several kinds is widened to a floating-point number or to text.
///
/// The value of a field with a secret's name, such as `password`, is recorded as `<redacted>`.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// let _guard = tracing::subscriber::set_default(tracing_subscriber::registry().with(jfrkit_encoder::TracingLayer::new()));
/// tracing::info_span!("checkout", order = 7).in_scope(|| tracing::info!("paid"));
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TracingLayer {
    max_level: LevelFilter,
    is_typed: bool,
}

impl TracingLayer {
    /// The layer. It records whenever a [`Recorder`](crate::Recorder) runs.
    pub fn new() -> Self {
        Self { max_level: LevelFilter::INFO, is_typed: true }
    }

    /// The most verbose level that is recorded; `INFO` by default. Other layers still get all levels.
    ///
    /// ```
    /// let layer = jfrkit_encoder::TracingLayer::new().max_level(tracing::Level::DEBUG);
    /// ```
    #[must_use]
    pub fn max_level(self, level: impl Into<LevelFilter>) -> Self {
        Self { max_level: level.into(), ..self }
    }

    /// With `false`, every span is a `tracing.Span` and every event a `tracing.Event`, whose fields are one string.
    #[must_use]
    pub fn typed(self, is_typed: bool) -> Self {
        Self { is_typed, ..self }
    }

    // A layer's `enabled` and `max_level_hint` speak for the whole subscriber, so the level is checked only here.
    fn takes(&self, callsite: &Metadata<'_>) -> bool {
        *callsite.level() <= self.max_level
    }
}

impl Default for TracingLayer {
    fn default() -> Self {
        Self::new()
    }
}

struct OpenSpan {
    timer: Timer,
    mark: SpanMark,
    fields: Fields,
    /// In nanoseconds.
    busy: u64,
    entries: u64,
    longest_entry: u64,
}

/// A value for each callsite, which is made at its first use.
struct ByCallsite<T>(RwLock<Option<HashMap<Identifier, T>>>);

impl<T: Copy> ByCallsite<T> {
    const fn new() -> Self {
        Self(RwLock::new(None))
    }

    fn get(&self, callsite: &Metadata<'_>, make: impl FnOnce() -> T) -> T {
        let known = self
            .0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .as_ref()
            .and_then(|all| all.get(&callsite.callsite()).copied());
        known.unwrap_or_else(|| self.update(callsite, |known| known.unwrap_or_else(make)))
    }

    fn update(&self, callsite: &Metadata<'_>, make: impl FnOnce(Option<T>) -> T) -> T {
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let all = all.get_or_insert_default();
        let value = make(all.get(&callsite.callsite()).copied());
        all.insert(callsite.callsite(), value);
        value
    }
}

/// The ids of a registry are reused, and too large for a JSON number, so spans get ids of our own. A span that is not
/// recorded gives that of the nearest one around it that is.
fn id_of<S: for<'a> LookupSpan<'a>>(span: Option<SpanRef<'_, S>>) -> u64 {
    span.and_then(|span| span.scope().find_map(|it| Some(it.extensions().get::<OpenSpan>()?.mark.id()))).unwrap_or(0)
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TracingLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        static NAMES: ByCallsite<u64> = ByCallsite::new();
        let is_wanted =
            self.takes(attributes.metadata()) && (is_enabled::<LongEntry<'_>>() || is_enabled::<SpanEvent<'_>>());
        if is_wanted && let Some(span) = context.span(id) {
            let mut fields = Fields::new(span.metadata());
            attributes.record(&mut fields);
            let mark = SpanMark::next(NAMES.get(span.metadata(), || SpanMark::register(span.name())));
            span.extensions_mut().replace(OpenSpan {
                timer: Timer::start(),
                mark,
                fields,
                busy: 0,
                entries: 0,
                longest_entry: 0,
            });
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        if let Some(span) = context.span(id)
            && let Some(open) = span.extensions_mut().get_mut::<OpenSpan>()
        {
            values.record(&mut open.fields);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if let Some(mark) = context.span(id).and_then(|span| Some(span.extensions().get::<OpenSpan>()?.mark)) {
            entries::enter(mark);
        }
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        let mut extensions = span.extensions_mut();
        let Some(open) = extensions.get_mut::<OpenSpan>() else { return };
        let Some(entry) = entries::exit(open.mark) else { return };
        let nanos = CLOCK.span(entry.readings.1 - entry.readings.0) as u64;
        (open.busy, open.entries, open.longest_entry) =
            (open.busy + nanos, open.entries + 1, open.longest_entry.max(nanos));
        if entry.is_long {
            let (target, anchor) = (span.metadata().target(), Anchor::new());
            let event = LongEntry { name: span.name(), target, fields: &open.fields.text(), span_id: open.mark.id() };
            commit_as(
                LongEntry::info(),
                &event,
                Some(entry.readings),
                entry.stack.as_deref().map_or(Stack::Own(&anchor), Stack::Given),
            );
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let Some(span) = context.span(&id) else { return };
        let Some(open) = span.extensions_mut().remove::<OpenSpan>() else { return };
        let (metadata, readings, anchor) = (span.metadata(), open.timer.readings(), Anchor::new());
        let OpenSpan { mark, fields, busy, entries, longest_entry, .. } = open;
        if self.is_typed {
            let event = Typed::new(metadata, &fields, &[mark.id(), id_of(span.parent()), busy, entries, longest_entry]);
            commit_as(event.info, &event, Some(readings), Stack::Own(&anchor));
        } else if wants(SpanEvent::info(), readings) {
            let (name, level, target) = (span.name(), metadata.level().as_str(), metadata.target());
            let (span_id, parent_id) = (mark.id(), id_of(span.parent()));
            let event = SpanEvent {
                name,
                level,
                target,
                fields: &fields.text(),
                span_id,
                parent_id,
                busy,
                entries,
                longest_entry,
            };
            commit_as(SpanEvent::info(), &event, Some(readings), Stack::Own(&anchor));
        }
    }

    fn on_event(&self, event: &tracing_core::Event<'_>, context: Context<'_, S>) {
        if !self.takes(event.metadata()) || !is_enabled::<LogEvent<'_>>() {
            return;
        }
        let mut fields = Fields::new(event.metadata());
        event.record(&mut fields);
        let (metadata, span_id, anchor) = (event.metadata(), id_of(context.event_span(event)), Anchor::new());
        if self.is_typed {
            let event = Typed::new(metadata, &fields, &[span_id]);
            commit_as(event.info, &event, None, Stack::Own(&anchor));
        } else {
            let (message, level) = (fields.take_message(), metadata.level().as_str());
            let message = &message.as_ref().map(Value::as_text).unwrap_or_default();
            let event = LogEvent { message, level, target: metadata.target(), fields: &fields.text(), span_id };
            commit_as(LogEvent::info(), &event, None, Stack::Own(&anchor));
        }
    }
}
