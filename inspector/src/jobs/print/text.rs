//! The form for people, as JDK 25 writes it, except that control characters are spelled out.

use std::borrow::Cow;
use std::cell::OnceCell;

use foldhash::HashMap;
use jfrkit_decoder::raw::{Budget, Trail};
use jfrkit_decoder::{Array, Event, Field, FieldPath, Object, Type, Value};

use super::context::{Contexts, gives_context, is_contextual};
use super::{indent, ties};
use crate::error::Result;
use crate::input::PerType;
use crate::jvm::names;
use crate::jvm::types::Known;
use crate::output::cache::TextCache;
use crate::select::{Part, Render, WholeOrder};
use crate::text::spell::{Scalars, Snippet, push_integer, terminal_safe, terminal_safe_line};

pub(super) struct Text {
    writer: Writer,
    contexts: Contexts,
    cache: TextCache,
    paths: FramePaths,
}

struct FramePaths {
    frames: FieldPath,
    truncated: FieldPath,
    method: FieldPath,
    hidden: FieldPath,
    line: FieldPath,
}

struct Shape {
    known: Option<Known>,
    gives_context: bool,
    /// `shop.Request {` and a line end.
    head: Snippet,
    /// For each field: `  name = `, and how an event shows it.
    keys: Vec<(Snippet, Role)>,
}

#[derive(Clone, Copy)]
enum Role {
    Plain,
    /// Left out if it is zero.
    Duration,
    /// It has this place among the fields that come after all others.
    Last(usize),
}

impl Shape {
    fn new(ty: &Type) -> Self {
        let key = |field: &Field| {
            let role = match field.name() {
                "duration" => Role::Duration,
                "eventThread" => Role::Last(0),
                "stackTrace" => Role::Last(1),
                _ => Role::Plain,
            };
            (key_of(field.name()), role)
        };
        let head = Snippet::new(&[terminal_safe_line(ty.name()).as_bytes(), b" {\n"]);
        Self {
            known: Known::of(ty),
            gives_context: gives_context(ty),
            head,
            keys: ty.fields().iter().map(key).collect(),
        }
    }
}

fn key_of(name: &str) -> Snippet {
    Snippet::new(&[b"  ", terminal_safe_line(name).as_bytes(), b" = "])
}

struct Writer {
    shapes: PerType<Shape>,
    stack_depth: usize,
    scalars: Scalars,
    /// The pool key of each class loader, by its constant index.
    loader_keys: OnceCell<HashMap<usize, u64>>,
}

/// Where text goes, with what guards and speeds up the making of it.
struct Out<'o> {
    text: &'o mut Vec<u8>,
    cache: &'o mut TextCache,
    paths: &'o mut FramePaths,
}

impl Out<'_> {
    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    fn line(&mut self, level: usize, text: &str) {
        indent(self.text, level);
        self.push(text);
    }

    /// Appends a name that is made from `object` alone.
    fn name(&mut self, object: &Object<'_>, trail: &Trail<'_>, name: impl FnOnce() -> String) -> Result<()> {
        self.cache.append(object, 0, trail, self.text, |_, text| {
            let name = name();
            text.extend_from_slice(terminal_safe_line(&name).as_bytes());
            Ok(trail.spend(name.len())?)
        })
    }
}

impl Text {
    pub(super) fn new(stack_depth: usize, exact: bool, cache_bytes: usize) -> Self {
        let scalars = Scalars::new(0, exact);
        let writer = Writer { shapes: PerType::new(), stack_depth, scalars, loader_keys: OnceCell::new() };
        let [frames, truncated, method, hidden, line] =
            ["frames", "truncated", "method", "hidden", "lineNumber"].map(FieldPath::new);
        let paths = FramePaths { frames, truncated, method, hidden, line };
        Self { writer, contexts: Contexts::new(), cache: TextCache::new(cache_bytes), paths }
    }
}

impl Render for Text {
    const ORDER: Option<WholeOrder> = Some(ties::as_from_a_heap);

    fn start_chunk(&mut self, part: &Part<'_>) -> Result<()> {
        self.cache.clear();
        self.contexts.load(part);
        self.writer.loader_keys.take();
        self.writer.scalars.set_zone(part.chunk().utc_offset_seconds());
        self.writer.shapes.update(part.chunk(), Shape::new);
        Ok(())
    }

    fn event(&mut self, event: Event<'_>, text: &mut Vec<u8>) -> Result<()> {
        let (writer, budget) = (&self.writer, Budget::for_event(&event));
        let (out, trail) = (&mut Out { text, cache: &mut self.cache, paths: &mut self.paths }, &budget.trail());
        let shape = writer.shape(&event.object());
        shape.head.push(out.text);
        let around = if shape.gives_context { Vec::new() } else { self.contexts.around(&event) };
        for context in around.into_iter().filter_map(|offset| Event::at(event.object().chunk(), offset)) {
            for (field, value) in context.fields().filter(|(field, _)| is_contextual(field)) {
                let key = key_of(&format!("Context: {}.{}", context.ty().short_name(), field.name()));
                writer.field(&key, field, value, 1, trail, out)?;
            }
        }
        let (fields, mut last) = (event.ty().fields(), [None, None]);
        event.object().try_for_each_field(
            #[inline(always)]
            |index, value| {
                let (key, role) = &shape.keys[index];
                match (*role, value) {
                    (Role::Duration, Value::Timespan(span)) if span.nanos() == Some(0) => {}
                    (Role::Last(_), Value::Null) => {}
                    (Role::Last(place), _) => last[place] = Some((index, value)),
                    (_, Value::Object(object)) if writer.shape(&object).known == Some(Known::OldObject) => {
                        key.push(out.text);
                        old_object(object, number(&event.object(), "arrayElements"), 1, trail, out)?;
                        out.push("\n");
                    }
                    _ => return writer.field(key, &fields[index], value, 1, trail, out),
                }
                Ok(())
            },
        )?;
        for &(index, value) in last.iter().flatten() {
            writer.field(&shape.keys[index].0, &fields[index], value, 1, trail, out)?;
        }
        out.push("}\n\n");
        Ok(())
    }
}

impl Writer {
    fn shape(&self, object: &Object<'_>) -> &Shape {
        &self.shapes.entries()[object.type_index()]
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field(
        &self,
        key: &Snippet,
        field: &Field,
        value: Value<'_>,
        level: usize,
        trail: &Trail<'_>,
        out: &mut Out<'_>,
    ) -> Result<()> {
        if level > 1 {
            indent(out.text, level - 1);
        }
        key.push(out.text);
        self.value(field, value, level, trail, out)?;
        out.push("\n");
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn value(&self, field: &Field, value: Value<'_>, level: usize, trail: &Trail<'_>, out: &mut Out<'_>) -> Result<()> {
        match value {
            Value::Object(object) => self.object(object, level, trail, out)?,
            Value::Array(array) => self.array(field, array, level, trail, out)?,
            Value::Text(text) => {
                let start = out.text.len();
                out.push("\"");
                match text.stored() {
                    plain if plain.iter().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(byte)) => {
                        out.text.extend_from_slice(plain)
                    }
                    _ => out.push(&terminal_safe(&text.to_str())),
                }
                out.push("\"");
                trail.spend(out.text.len() - start)?;
            }
            scalar => self.scalars.push(out.text, field, scalar),
        }
        Ok(())
    }

    fn array(&self, field: &Field, array: Array<'_>, level: usize, trail: &Trail<'_>, out: &mut Out<'_>) -> Result<()> {
        let trail = trail.enter_array(&array)?;
        out.push("[\n");
        for (index, element) in array.iter().enumerate() {
            out.line(level + 1, "");
            self.value(field, element, level + 1, &trail, out)?;
            out.push(if index + 1 < array.len() { ", \n" } else { "\n" });
        }
        out.line(level, "]");
        Ok(())
    }

    fn object(&self, object: Object<'_>, level: usize, trail: &Trail<'_>, out: &mut Out<'_>) -> Result<()> {
        match self.shape(&object).known {
            Some(Known::Thread) => out.name(&object, trail, || thread(&object)),
            Some(Known::ThreadGroup) => out.name(&object, trail, || format!("\"{}\"", text(&object, "name"))),
            Some(Known::Class) => out.name(&object, trail, || class(&object)),
            Some(Known::ClassLoader) => out.name(&object, trail, || self.class_loader(&object)),
            Some(Known::Method) => out.name(&object, trail, || names::Method::of(Some(&object)).printed_signature()),
            Some(Known::StackFrame) => frame(object, trail, out),
            Some(Known::StackTrace) => self.stack_trace(object, level, trail, out),
            Some(Known::OldObject) => old_object(object, None, level, trail, out),
            Some(Known::Package | Known::Module) | None => {
                let Some(trail) = trail.enter(&object)? else {
                    out.push("N/A");
                    return Ok(());
                };
                out.push("{\n");
                for ((field, value), (key, _)) in object.fields().zip(&self.shape(&object).keys) {
                    self.field(key, field, value, level + 1, &trail, out)?;
                }
                out.line(level, "}");
                Ok(())
            }
        }
    }

    fn class_loader(&self, loader: &Object<'_>) -> String {
        let Some(name) = child(loader, "type").and_then(|class| names::class_name(&class)) else {
            return "null".to_owned();
        };
        let keys = self.loader_keys.get_or_init(|| {
            let entries = loader.chunk().pools().entries(loader.type_index() as u32);
            entries.map(|(key, constant)| (constant.index as usize, key)).collect()
        });
        format!("{name} (id = {})", loader.constant_index().and_then(|index| keys.get(&index)).unwrap_or(&0))
    }

    fn stack_trace(&self, stack: Object<'_>, level: usize, trail: &Trail<'_>, out: &mut Out<'_>) -> Result<()> {
        out.push("[\n");
        let frames = out.paths.frames.get(stack).and_then(|frames| frames.as_array());
        let (mut shown, mut passed) = (0, 0);
        for each in frames.iter().flat_map(Array::iter).filter_map(|frame| frame.as_object()) {
            if shown == self.stack_depth {
                break;
            }
            passed += 1;
            let hidden = out.paths.method.get(each).and_then(|method| out.paths.hidden.get(method.as_object()?));
            if hidden.and_then(|hidden| hidden.as_bool()) != Some(true) {
                out.line(level + 1, "");
                frame(each, trail, out)?;
                out.push("\n");
                shown += 1;
            }
        }
        // As in the JDK, hidden frames count towards this mark, though not towards the depth.
        if passed == self.stack_depth || out.paths.truncated.get(stack).and_then(|cut| cut.as_bool()) == Some(true) {
            out.line(level + 1, "...\n");
        }
        out.line(level, "]");
        Ok(())
    }
}

fn child<'a>(object: &Object<'a>, path: &str) -> Option<Object<'a>> {
    object.get(path)?.as_object()
}

fn optional_text<'a>(object: &Object<'a>, path: &str) -> Option<Cow<'a, str>> {
    object.get(path)?.as_str()
}

fn text<'a>(object: &Object<'a>, path: &str) -> Cow<'a, str> {
    optional_text(object, path).unwrap_or(Cow::Borrowed("null"))
}

fn number(object: &Object<'_>, path: &str) -> Option<i64> {
    object.get(path)?.as_i64()
}

fn thread(thread: &Object<'_>) -> String {
    match number(thread, "javaThreadId") {
        Some(id @ 1..) => {
            let is_virtual = thread.get("virtual").and_then(|flag| flag.as_bool()) == Some(true);
            format!(
                "\"{}\" (javaThreadId = {id}{})",
                text(thread, "javaName"),
                if is_virtual { ", virtual" } else { "" }
            )
        }
        _ => format!("\"{}\" (osThreadId = {})", text(thread, "osName"), number(thread, "osThreadId").unwrap_or(-1)),
    }
}

fn class(class: &Object<'_>) -> String {
    let loader = optional_text(class, "classLoader.name").map(Cow::into_owned);
    let loader = loader.or_else(|| names::class_name(&child(class, "classLoader.type")?));
    format!("{} (classLoader = {})", names::type_name(&text(class, "name")), loader.as_deref().unwrap_or("null"))
}

fn frame(frame: Object<'_>, trail: &Trail<'_>, out: &mut Out<'_>) -> Result<()> {
    match out.paths.method.get(frame).and_then(|method| method.as_object()) {
        Some(method) => out.name(&method, trail, || names::Method::of(Some(&method)).printed_signature())?,
        None => out.push("N/A"),
    }
    if let Some(line @ 0..) = out.paths.line.get(frame).and_then(|line| line.as_i64()) {
        out.push(" line: ");
        push_integer(out.text, line);
    }
    Ok(())
}

/// A leak candidate, and the chain of references that keeps it alive.
fn old_object(
    first: Object<'_>,
    mut length: Option<i64>,
    level: usize,
    trail: &Trail<'_>,
    out: &mut Out<'_>,
) -> Result<()> {
    out.push(" [\n");
    out.line(level + 1, "");
    let (mut object, mut seen) = (first, Vec::new());
    loop {
        let mut line = child(&object, "type").and_then(|class| names::class_name(&class)).unwrap_or_default();
        if let Some(length @ 1..) = length {
            line = line.replacen("[]", &format!("[{length}]"), 1);
        }
        line.extend(optional_text(&object, "description").map(|description| format!(" {description}")));
        trail.spend(line.len() + 64)?;
        out.push(&terminal_safe_line(&line));
        out.push("\n");
        seen.push(object.constant_index());

        let Some(referrer) = child(&object, "referrer") else { break };
        let Some(owner) = child(&referrer, "object").filter(|owner| !seen.contains(&owner.constant_index())) else {
            break;
        };
        if seen.len() > jfrkit_decoder::limits::REFERENCE_DEPTH as usize || number(&referrer, "skip") > Some(0) {
            out.line(level + 1, "...\n");
        }
        if seen.len() > jfrkit_decoder::limits::REFERENCE_DEPTH as usize {
            break;
        }
        let index = number(&referrer, "array.index").map(|index| format!("[{index}]").into());
        let place = optional_text(&referrer, "field.name").or(index).unwrap_or_default();
        trail.spend(place.len())?;
        out.line(level + 1, &format!("{} : ", terminal_safe_line(&place)));
        (object, length) = (owner, number(&referrer, "array.size"));
    }
    out.line(level, "]");
    Ok(())
}
