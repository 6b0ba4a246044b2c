//! Values as compact JSON.

use jfrkit_decoder::raw::Trail;
use jfrkit_decoder::{Array, Chunk, Object, Value};

use super::{Job, span_nanos};
use crate::error::Result;
use crate::input::PerType;
use crate::jvm::frames::FrameReader;
use crate::jvm::names;
use crate::jvm::types::Known;
use crate::output::cache::TextCache;
use crate::text::spell::{self, TimeWriter, push_integer, push_json_string};

const QUOTED_NAME: usize = 0;
/// A method's name as a frame starts, without the closing quote.
const FRAME_START: usize = 1;

pub(super) struct JsonWriter<'j> {
    pub(super) job: &'j Job,
    pub(super) times: TimeWriter,
    known: PerType<Option<Known>>,
    frames: FrameReader,
    cache: TextCache,
    /// The starts of frames, by the keys of their methods in the pool of `method_type`. That saves a look-up for each
    /// frame, and whole stacks cannot push them out.
    methods: TextCache,
    method_type: Option<u32>,
}

impl<'j> JsonWriter<'j> {
    pub(super) fn new(job: &'j Job, cache_bytes: usize) -> Self {
        Self {
            job,
            times: TimeWriter::new(0),
            known: PerType::new(),
            frames: FrameReader::new(),
            cache: TextCache::new(cache_bytes / 2),
            methods: TextCache::new(cache_bytes / 2),
            method_type: None,
        }
    }

    pub(super) fn start_chunk(&mut self, chunk: &Chunk) {
        self.cache.clear();
        self.method_type = None;
        self.known.update(chunk, Known::of);
    }

    #[cfg(feature = "arrow")]
    pub(super) fn has_name(&self, object: &Object<'_>) -> bool {
        self.known.entries()[object.type_index()].is_some_and(|known| known.has_name())
    }

    /// The name that a value goes by, if it has one.
    pub(super) fn name(&self, object: &Object<'_>) -> Option<String> {
        self.known.entries()[object.type_index()]?.name(object)
    }

    pub(super) fn value(&mut self, value: Value<'_>, trail: &Trail<'_>, out: &mut Vec<u8>) -> Result<()> {
        match value {
            Value::Bool(true) => out.extend_from_slice(b"true"),
            Value::Bool(false) => out.extend_from_slice(b"false"),
            Value::Int(number) => push_integer(out, number),
            Value::Unsigned(number) => push_integer(out, number),
            Value::Float(number) if number.is_finite() => {
                out.extend_from_slice(ryu::Buffer::new().format_finite(number).as_bytes())
            }
            Value::Double(number) if number.is_finite() => {
                out.extend_from_slice(ryu::Buffer::new().format_finite(number).as_bytes())
            }
            Value::Char(unit) => push_json_string(out, &String::from_utf16_lossy(&[unit])),
            Value::Text(text) => {
                let start = out.len();
                spell::push_json_text(out, text);
                trail.spend(out.len() - start)?;
            }
            Value::Timestamp(time) if let Some(nanos) = self.job.unix_nanos(time) => {
                out.push(b'"');
                self.times.push_rfc3339(out, nanos);
                out.push(b'"');
            }
            Value::Timespan(span) if let Some(nanos) = span_nanos(span) => push_integer(out, nanos),
            Value::Object(object) => self.object(object, trail, out)?,
            Value::Array(array) => self.array(array, trail, out)?,
            _ => out.extend_from_slice(b"null"),
        }
        Ok(())
    }

    fn array(&mut self, array: Array<'_>, trail: &Trail<'_>, out: &mut Vec<u8>) -> Result<()> {
        let trail = trail.enter_array(&array)?;
        out.push(b'[');
        for element in array {
            self.value(element, &trail, out)?;
            out.push(b',');
        }
        close(out, b']');
        Ok(())
    }

    fn object(&mut self, object: Object<'_>, trail: &Trail<'_>, out: &mut Vec<u8>) -> Result<()> {
        match self.known.entries()[object.type_index()] {
            Some(Known::StackTrace) => self.stack(object, trail, out),
            Some(known) if known.has_name() => self.cache.append(&object, QUOTED_NAME, trail, out, |_, out| {
                let start = out.len();
                match known.name(&object) {
                    Some(name) => push_json_string(out, &name),
                    None => out.extend_from_slice(b"null"),
                }
                Ok(trail.spend(out.len() - start)?)
            }),
            _ => {
                let Some(trail) = trail.enter(&object)? else { return self.value(Value::Null, trail, out) };
                out.push(b'{');
                for (field, value) in object.fields() {
                    push_json_string(out, field.name());
                    out.push(b':');
                    self.value(value, &trail, out)?;
                    out.push(b',');
                }
                close(out, b'}');
                Ok(())
            }
        }
    }

    fn stack(&mut self, stack: Object<'_>, trail: &Trail<'_>, out: &mut Vec<u8>) -> Result<()> {
        self.cache.append(&stack, QUOTED_NAME, trail, out, |cache, out| {
            out.push(b'[');
            if let Some((method_type, frames)) = self.frames.keys(stack) {
                if self.method_type.replace(method_type) != Some(method_type) {
                    self.methods.clear();
                }
                for (key, line) in frames.take(self.job.stack_depth) {
                    self.methods.append_by_key(key, trail, out, |_, out| {
                        start_frame(Value::constant(stack.chunk(), method_type, key).as_object(), trail, out)
                    })?;
                    end_frame(Some(line).filter(|&line| line > 0), out);
                }
            } else {
                for (method, line) in self.frames.frames(stack).take(self.job.stack_depth) {
                    let start = |_: &mut TextCache, out: &mut Vec<u8>| start_frame(method, trail, out);
                    match &method {
                        Some(method) => cache.append(method, FRAME_START, trail, out, start)?,
                        None => start(cache, out)?,
                    }
                    end_frame(line, out);
                }
            }
            close(out, b']');
            Ok(())
        })
    }
}

fn start_frame(method: Option<Object<'_>>, trail: &Trail<'_>, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    push_json_string(out, &names::method_name(method.as_ref()));
    out.pop();
    Ok(trail.spend(out.len() - start)?)
}

#[inline(always)]
fn end_frame(line: Option<i32>, out: &mut Vec<u8>) {
    if let Some(line) = line {
        out.push(b':');
        push_integer(out, line);
    }
    out.extend_from_slice(b"\",");
}

/// Ends an array or object whose members were each written with a comma after them.
fn close(out: &mut Vec<u8>, bracket: u8) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}
