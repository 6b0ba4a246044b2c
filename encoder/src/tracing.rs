//! The `tracing` layer.

use std::fmt::{self, Write};

use jfrkit_format_spec::Event;
use tracing_core::Subscriber;
use tracing_core::field::{Field, Visit};
use tracing_core::span::{Attributes, Id, Record};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

use crate::recorder::{Timer, commit, is_enabled};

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

/// A `tracing` layer that records each span as a `tracing.Span`, from its creation to its close, and each event as a
/// `tracing.Event`. [`configure_named`](crate::RecorderBuilder::configure_named) sets a threshold or stack traces for
/// them. It needs the feature `tracing`.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// let _guard = tracing::subscriber::set_default(tracing_subscriber::registry().with(jfrkit_encoder::TracingLayer::new()));
/// tracing::info_span!("checkout", order = 7).in_scope(|| tracing::info!("paid"));
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TracingLayer;

impl TracingLayer {
    /// The layer. It records whenever a [`Recorder`](crate::Recorder) runs.
    pub fn new() -> Self {
        Self
    }
}

/// Fields as `name=value`, joined by spaces.
#[derive(Default)]
struct FieldText {
    /// Taken out of the fields if it is `Some`.
    message: Option<String>,
    fields: String,
}

impl Visit for FieldText {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let separator = if self.fields.is_empty() { "" } else { " " };
        // A value that fails to format leaves what it had written.
        let _ = match &mut self.message {
            Some(message) if field.name() == "message" => write!(message, "{value:?}"),
            _ => write!(self.fields, "{separator}{}={value:?}", field.name()),
        };
    }
}

struct OpenSpan {
    timer: Timer,
    text: FieldText,
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TracingLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let (true, Some(span)) = (is_enabled::<SpanEvent<'_>>(), context.span(id)) {
            let mut text = FieldText::default();
            attributes.record(&mut text);
            span.extensions_mut().replace(OpenSpan { timer: Timer::start(), text });
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        if let Some(span) = context.span(id)
            && let Some(open) = span.extensions_mut().get_mut::<OpenSpan>()
        {
            values.record(&mut open.text);
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let Some(span) = context.span(&id) else { return };
        let Some(open) = span.extensions_mut().remove::<OpenSpan>() else { return };
        open.timer.commit_with(|| SpanEvent {
            name: span.name(),
            level: span.metadata().level().as_str(),
            target: span.metadata().target(),
            fields: &open.text.fields,
            span_id: id.into_u64(),
            parent_id: span.parent().map_or(0, |parent| parent.id().into_u64()),
        });
    }

    fn on_event(&self, event: &tracing_core::Event<'_>, context: Context<'_, S>) {
        if !is_enabled::<LogEvent<'_>>() {
            return;
        }
        let mut text = FieldText { message: Some(String::new()), ..FieldText::default() };
        event.record(&mut text);
        commit(&LogEvent {
            message: text.message.as_deref().unwrap_or_default(),
            level: event.metadata().level().as_str(),
            target: event.metadata().target(),
            fields: &text.fields,
            span_id: context.event_span(event).map_or(0, |span| span.id().into_u64()),
        });
    }
}
