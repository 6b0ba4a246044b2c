//! The XML form, as JDK 25 writes it, except that it is always well formed.

use jfrkit_decoder::raw::{Budget, Trail};
use jfrkit_decoder::{Event, Field, Object, Type, Value};

use super::{Shapes, indent};
use crate::error::Result;
use crate::output::cache::TextCache;
use crate::select::{Part, Render};
use crate::text::insertions::Insertions;
use crate::text::spell::{push_integer, push_java_duration, push_java_float, push_markup};

pub(super) const HEAD: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
    <recording xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\">\n  <events>\n";
pub(super) const TAIL: &str = "  </events>\n</recording>\n";

pub(super) struct Xml {
    shapes: Shapes,
    cache: TextCache,
}

impl Xml {
    pub(super) fn new(stack_depth: usize, cache_bytes: usize) -> Self {
        Self { shapes: Shapes::new(stack_depth), cache: TextCache::inserting(cache_bytes) }
    }
}

impl Render for Xml {
    fn start_chunk(&mut self, part: &Part<'_>) -> Result<()> {
        self.cache.clear();
        self.shapes.update(part.chunk(), |name| {
            let mut escaped = Vec::new();
            push_markup(&mut escaped, name);
            escaped
        });
        Ok(())
    }

    fn event(&mut self, event: Event<'_>, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(b"    <event type=\"");
        out.extend_from_slice(&self.shapes.types.entries()[event.object().type_index()].name);
        out.extend_from_slice(b"\">\n");
        Writer(&self.shapes).fields(event.object(), 3, &Budget::for_event(&event).trail(), &mut self.cache, out)?;
        out.extend_from_slice(b"    </event>\n\n");
        Ok(())
    }

    fn end_buffer(&mut self) -> Insertions {
        self.cache.end_buffer()
    }
}

/// How an element is told from its siblings.
#[derive(Clone, Copy)]
enum Place<'k> {
    Name(&'k [u8]),
    Index(usize),
}

#[derive(Clone, Copy)]
struct Writer<'s>(&'s Shapes);

impl Writer<'_> {
    fn fields(
        self,
        object: Object<'_>,
        level: usize,
        trail: &Trail<'_>,
        cache: &mut TextCache,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let Some(trail) = trail.enter(&object)? else { return Ok(()) };
        let schema = object.chunk().schema();
        for ((field, value), key) in object.fields().zip(&self.0.types.entries()[object.type_index()].keys) {
            let ty = schema.type_of(field);
            self.element(Place::Name(key), value, Null::of(field, ty), level, &trail, cache, out)?;
        }
        Ok(())
    }

    #[expect(clippy::too_many_arguments, reason = "the state of the recursion")]
    fn element(
        self,
        place: Place<'_>,
        value: Value<'_>,
        null: Null,
        level: usize,
        trail: &Trail<'_>,
        cache: &mut TextCache,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let value = if value.is_null() && null == Null::NotANumber { Value::Double(f64::NAN) } else { value };
        let (tag, is_null) = match value {
            Value::Null => (if null == Null::Struct { "struct" } else { "value" }, true),
            Value::Object(object) => ("struct", trail.closes_cycle(&object)),
            Value::Array(_) => ("array", false),
            _ => ("value", false),
        };
        indent(out, level);
        out.push(b'<');
        out.extend_from_slice(tag.as_bytes());
        match place {
            Place::Name(name) => {
                out.extend_from_slice(b" name=\"");
                out.extend_from_slice(name);
            }
            Place::Index(index) => {
                out.extend_from_slice(b" index=\"");
                push_integer(out, index as u64);
            }
        }
        match value {
            _ if is_null => {
                out.extend_from_slice(b"\" xsi:nil=\"true\"/>\n");
                return Ok(());
            }
            Value::Object(object) => {
                out.extend_from_slice(b"\">\n");
                let render =
                    |cache: &mut TextCache, out: &mut Vec<u8>| self.fields(object, level + 1, trail, cache, out);
                match self.0.types.entries()[object.type_index()].is_stack {
                    false => cache.append(&object, level, trail, out, render)?,
                    true => cache.repeat(&object, level, trail, out, render)?,
                }
                indent(out, level);
            }
            Value::Array(array) => {
                out.extend_from_slice(b"\" size=\"");
                push_integer(out, array.len() as u64);
                out.extend_from_slice(b"\">\n");
                let trail = trail.enter_array(&array)?;
                for (index, element) in array.iter().take(self.0.shown(&array)).enumerate() {
                    self.element(Place::Index(index), element, null, level + 1, &trail, cache, out)?;
                }
                indent(out, level);
            }
            scalar => {
                out.extend_from_slice(b"\">");
                let start = out.len();
                self.scalar(scalar, out);
                trail.spend(out.len() - start)?;
            }
        }
        out.extend_from_slice(b"</");
        out.extend_from_slice(tag.as_bytes());
        out.extend_from_slice(b">\n");
        Ok(())
    }

    fn scalar(self, value: Value<'_>, out: &mut Vec<u8>) {
        match value {
            Value::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Value::Int(number) => push_integer(out, number),
            Value::Unsigned(number) => push_integer(out, number),
            Value::Float(number) => push_java_float(out, number),
            Value::Double(number) => push_java_float(out, number),
            Value::Char(unit) => push_markup(out, &String::from_utf16_lossy(&[unit])),
            Value::Text(text) => push_markup(out, &text.to_str()),
            Value::Timestamp(time) => self.0.times.push_java(out, time),
            Value::Timespan(span) => push_java_duration(out, span),
            _ => {}
        }
    }
}

/// What a field's null is to the JDK.
#[derive(Clone, Copy, PartialEq)]
enum Null {
    Value,
    Struct,
    /// Our writer stores `None` for a float as a NaN.
    NotANumber,
}

impl Null {
    fn of(field: &Field, ty: &Type) -> Self {
        match ty.fields() {
            [] if !field.is_pooled() && ["float", "double"].contains(&ty.name()) => Self::NotANumber,
            [_, ..] if !ty.is_simple() => Self::Struct,
            _ => Self::Value,
        }
    }
}
