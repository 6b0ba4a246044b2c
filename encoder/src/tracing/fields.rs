//! The values of a span's or an event's fields.

use std::fmt::{self, Write};

use tracing_core::field::{Field, Visit};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Real(f64),
    Text(String),
}

pub(super) struct Fields {
    /// Taken out of the text if it is `Some`.
    pub(super) message: Option<String>,
    /// As `name=value`, joined by spaces.
    pub(super) text: String,
    /// By the field's position, if they are kept.
    values: Option<Vec<Option<Value>>>,
}

impl Fields {
    pub(super) fn new(has_a_message: bool, keeps_values: bool) -> Self {
        Self { message: has_a_message.then(String::new), text: String::new(), values: keeps_values.then(Vec::new) }
    }

    pub(super) fn value(&self, position: usize) -> Option<&Value> {
        self.values.as_ref()?.get(position)?.as_ref()
    }

    fn add(&mut self, field: &Field, spelled: &dyn fmt::Debug, value: impl FnOnce() -> Value) {
        let separator = if self.text.is_empty() { "" } else { " " };
        // A value that fails to format leaves what it had written.
        let _ = match &mut self.message {
            Some(message) if field.name() == "message" => write!(message, "{spelled:?}"),
            _ => write!(self.text, "{separator}{}={spelled:?}", field.name()),
        };
        if let Some(values) = &mut self.values {
            values.resize(values.len().max(field.index() + 1), None);
            values[field.index()] = Some(value());
        }
    }
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.add(field, value, || {
            let mut text = String::new();
            let _ = write!(text, "{value:?}");
            Value::Text(text)
        });
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.add(field, &value, || Value::Text(value.to_owned()));
    }

    fn record_bool(&mut self, field: &Field, value: bool) {
        self.add(field, &value, || Value::Bool(value));
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.add(field, &value, || Value::Signed(value));
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.add(field, &value, || Value::Unsigned(value));
    }

    fn record_f64(&mut self, field: &Field, value: f64) {
        self.add(field, &value, || Value::Real(value));
    }
}
