//! The JSON form, byte for byte as JDK 25 writes it.

use jfrkit_decoder::raw::{Budget, Trail};
use jfrkit_decoder::{Array, Event, Object, Value};

use super::Shapes;
use crate::error::Result;
use crate::output::cache::TextCache;
use crate::select::{Part, Render};
use crate::text::insertions::Insertions;
use crate::text::spell::{Snippet, push_integer, push_java_duration, push_java_float};

pub(super) const HEAD: &str = "{\n  \"recording\": {\n    \"events\": [";
pub(super) const SEPARATOR: &str = ", ";
pub(super) const TAIL: &str = "]\n  }\n}";

pub(super) struct Json {
    shapes: Shapes,
    cache: TextCache,
}

impl Json {
    pub(super) fn new(stack_depth: usize, cache_bytes: usize) -> Self {
        Self { shapes: Shapes::new(stack_depth), cache: TextCache::inserting(cache_bytes) }
    }
}

impl Render for Json {
    fn start_chunk(&mut self, part: &Part<'_>) -> Result<()> {
        self.cache.clear();
        self.shapes.update(part.chunk(), |name| {
            let mut quoted = Vec::new();
            push_string(&mut quoted, &name.encode_utf16().collect::<Vec<_>>());
            quoted
        });
        Ok(())
    }

    fn event(&mut self, event: Event<'_>, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(b", {\n      \"type\": ");
        out.extend_from_slice(&self.shapes.types.entries()[event.object().type_index()].name);
        out.extend_from_slice(b", \n      \"values\": ");
        Writer(&self.shapes).fields(event.object(), 3, &Budget::for_event(&event).trail(), &mut self.cache, out)?;
        out.extend_from_slice(b"\n    }");
        Ok(())
    }

    fn end_buffer(&mut self) -> Insertions {
        self.cache.end_buffer()
    }
}

#[derive(Clone, Copy)]
struct Writer<'s>(&'s Shapes);

impl Writer<'_> {
    /// `level` is the indentation of the line on which the object starts.
    fn fields(
        self,
        object: Object<'_>,
        level: usize,
        trail: &Trail<'_>,
        cache: &mut TextCache,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let Some(trail) = trail.enter(&object)? else {
            out.extend_from_slice(b"null");
            return Ok(());
        };
        let shape = &self.0.types.entries()[object.type_index()];
        let punctuation: &[Snippet] = match shape.punctuation.get(level) {
            Some(kept) => kept.get_or_init(|| punctuation(&shape.keys, level)),
            None => &punctuation(&shape.keys, level),
        };
        object.try_for_each_field(
            #[inline(always)]
            |index, value| {
                punctuation[index].push(out);
                self.value(value, level + 1, &trail, cache, out)
            },
        )?;
        punctuation[shape.keys.len()].push(out);
        Ok(())
    }

    #[inline(always)]
    fn value(
        self,
        value: Value<'_>,
        level: usize,
        trail: &Trail<'_>,
        cache: &mut TextCache,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        match value {
            Value::Bool(true) => out.extend_from_slice(b"true"),
            Value::Bool(false) => out.extend_from_slice(b"false"),
            Value::Int(number) => push_integer(out, number),
            Value::Unsigned(number) => push_integer(out, number),
            Value::Float(number) if number.is_finite() => push_java_float(out, number),
            Value::Double(number) if number.is_finite() => push_java_float(out, number),
            Value::Char(unit) => push_string(out, &[unit]),
            Value::Text(text) => {
                let start = out.len();
                match text.stored() {
                    ascii if ascii.is_ascii() => push_ascii(out, ascii),
                    _ => push_string(out, &text.to_utf16()),
                }
                trail.spend(out.len() - start)?;
            }
            Value::Timestamp(time) => {
                out.push(b'"');
                self.0.times.push_java(out, time);
                out.push(b'"');
            }
            Value::Timespan(span) => {
                out.push(b'"');
                push_java_duration(out, span);
                out.push(b'"');
            }
            Value::Object(object) => {
                let render = |cache: &mut _, out: &mut _| self.fields(object, level, trail, cache, out);
                match self.0.types.entries()[object.type_index()].is_stack {
                    true => cache.repeat(&object, level, trail, out, render)?,
                    false => cache.append(&object, level, trail, out, render)?,
                }
            }
            Value::Array(array) => self.elements(array, level, trail, cache, out)?,
            _ => out.extend_from_slice(b"null"),
        }
        Ok(())
    }

    #[inline(never)]
    fn elements(
        self,
        array: Array<'_>,
        level: usize,
        trail: &Trail<'_>,
        cache: &mut TextCache,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let trail = trail.enter_array(&array)?;
        out.push(b'[');
        for (index, element) in array.iter().take(self.0.shown(&array)).enumerate() {
            if index > 0 {
                out.extend_from_slice(b", ");
            }
            self.value(element, level, &trail, cache, out)?;
        }
        out.push(b']');
        Ok(())
    }
}

/// What stands before each value of an object, and after the last.
fn punctuation(keys: &[Vec<u8>], level: usize) -> Vec<Snippet> {
    let spaces = vec![b' '; 2 * level];
    let before = |(index, key): (usize, &Vec<u8>)| {
        Snippet::new(&[if index == 0 { b"{\n  " } else { b", \n  " }, &spaces, key, b": "])
    };
    let end = Snippet::new(&[if keys.is_empty() { b"{\n" } else { b"\n" }, &spaces, b"}"]);
    keys.iter().enumerate().map(before).chain([end]).collect()
}

/// As [`push_string`], without a branch for each byte if the string is short and has no control characters.
#[inline]
fn push_ascii(out: &mut Vec<u8>, text: &[u8]) {
    const ROOM: usize = 128;
    if text.len() >= ROOM / 2 {
        return push_string(out, text);
    }
    let start = out.len();
    out.extend_from_slice(&[b'\\'; ROOM]);
    let room = &mut out[start..start + ROOM];
    let (mut end, mut printable) = (1, true);
    for &byte in text {
        end += usize::from(matches!(byte, b'"' | b'/' | b'\\'));
        room[end % ROOM] = byte;
        end += 1;
        printable &= byte >= b' ';
    }
    (room[0], room[end]) = (b'"', b'"');
    out.truncate(if printable { start + end + 1 } else { start });
    if !printable {
        push_string(out, text);
    }
}

/// Appends ASCII bytes or UTF-16 units as a string with the JDK's escapes.
#[inline]
fn push_string(out: &mut Vec<u8>, units: &[impl Copy + Into<u16>]) {
    out.push(b'"');
    for &unit in units {
        let unit = unit.into();
        let letter = match unit {
            0x22 | 0x2f | 0x5c => unit as u8,
            0x20..=0x7f => {
                out.push(unit as u8);
                continue;
            }
            0x08 => b'b',
            0x09 => b't',
            0x0a => b'n',
            0x0c => b'f',
            0x0d => b'r',
            _ => {
                let [a, b, c, d] = [12, 8, 4, 0].map(|shift| b"0123456789abcdef"[usize::from(unit >> shift & 15)]);
                out.extend_from_slice(&[b'\\', b'u', a, b, c, d]);
                continue;
            }
        };
        out.extend_from_slice(&[b'\\', letter]);
    }
    out.push(b'"');
}
