//! The bounds on each event type's encoded size.

use jfrkit_decoder::{Schema, Type};
use jfrkit_format_spec::{SizeBounds, SizeHeader};
use serde_json::{Value, json};

use crate::text::spell::terminal_safe_line;

fn header(bounds: SizeBounds) -> &'static str {
    match bounds.header() {
        SizeHeader::OneByte => "one byte",
        SizeHeader::FourBytes => "four bytes",
        SizeHeader::RunTime => "run time",
    }
}

pub(super) fn table<'a>(events: impl Iterator<Item = (&'a Schema, &'a Type)>) -> String {
    let row = |header: &str, min: &str, max: &str, name: &str| format!("{header:<11} {min:>9} {max:>9}  {name}\n");
    let rows = events.map(|(schema, ty)| {
        let bounds = SizeBounds::of_declared(schema, ty);
        let max = bounds.max().map_or("unbounded".into(), |max| max.to_string());
        row(header(bounds), &bounds.min().to_string(), &max, &terminal_safe_line(ty.name()))
    });
    std::iter::once(row("Size header", "Min bytes", "Max bytes", "Event type")).chain(rows).collect()
}

pub(super) fn json(schema: &Schema, ty: &Type) -> Value {
    let bounds = SizeBounds::of_declared(schema, ty);
    json!({ "header": header(bounds), "min": bounds.min(), "max": bounds.max() })
}
