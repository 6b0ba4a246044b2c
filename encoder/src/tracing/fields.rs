//! The values of a span's or an event's fields, without their secrets.

use std::borrow::Cow;
use std::fmt::{self, Write};

use jfrkit_format_spec::secrets::{REDACTED, Telling};
use tracing_core::Metadata;
use tracing_core::field::{Field, Visit};

use super::ByCallsite;
use crate::inner_secrets::without_inner_secrets;

const MESSAGE: &str = "message";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Real(f64),
    Text(String),
    /// What `Debug` or `Display` wrote.
    Formatted(String),
}

impl Value {
    pub(super) fn as_text(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) | Self::Formatted(text) => text.into(),
            Self::Bool(value) => value.to_string().into(),
            Self::Signed(value) => value.to_string().into(),
            Self::Unsigned(value) => value.to_string().into(),
            Self::Real(value) => value.to_string().into(),
        }
    }

    fn as_debug(&self) -> Cow<'_, str> {
        match self {
            Self::Text(text) => format!("{text:?}").into(),
            Self::Real(value) => format!("{value:?}").into(),
            other => other.as_text(),
        }
    }
}

pub(super) struct Fields {
    callsite: &'static Metadata<'static>,
    /// These two go by the field's position.
    tellings: &'static [Option<Telling>],
    values: Vec<Option<Value>>,
}

impl Fields {
    pub(super) fn new(callsite: &'static Metadata<'static>) -> Self {
        static TELLINGS: ByCallsite<&'static [Option<Telling>]> = ByCallsite::new();
        let tell = || &*Vec::from_iter(callsite.fields().iter().map(|field| Telling::of(field.name()))).leak();
        Self { callsite, tellings: TELLINGS.get(callsite, tell), values: vec![None; callsite.fields().len()] }
    }

    pub(super) fn value(&self, position: usize) -> Option<&Value> {
        self.values.get(position)?.as_ref()
    }

    pub(super) fn take_message(&mut self) -> Option<Value> {
        self.values[self.callsite.fields().field(MESSAGE)?.index()].take()
    }

    /// As `name=value`, joined by spaces.
    pub(super) fn text(&self) -> String {
        let named = self.callsite.fields().iter().zip(&self.values);
        Vec::from_iter(named.filter_map(|(field, value)| Some(format!("{field}={}", value.as_ref()?.as_debug()))))
            .join(" ")
    }

    fn set(&mut self, field: &Field, value: Value) {
        let Some((place, telling)) = self.values.get_mut(field.index()).zip(self.tellings.get(field.index())) else {
            return;
        };
        *place = Some(match value {
            _ if telling.is_some_and(|it| it.hides(value.as_text().trim_matches('"'))) => {
                Value::Formatted(REDACTED.into())
            }
            Value::Text(text) => Value::Text(without_inner_secrets(text)),
            Value::Formatted(text) => Value::Formatted(without_inner_secrets(text)),
            other => other,
        });
    }
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let mut text = String::new();
        // A value that fails to format leaves what it had written.
        let _ = write!(text, "{value:?}");
        self.set(field, Value::Formatted(text));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field, Value::Text(value.to_owned()));
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.set(field, Value::Bool(value));
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.set(field, Value::Signed(value));
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field, Value::Unsigned(value));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.set(field, Value::Real(value));
    }
}
