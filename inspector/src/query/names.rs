//! Turns the values of one chunk into cells, spelling each constant once.

use foldhash::HashMap;
use jfrkit_decoder::{Array, FieldPath, Object, Type, Unit, Value};

use super::Cell;
use crate::spell;

/// Structures within structures are spelled this deep, as references can form a cycle.
const NESTING: usize = 2;

/// What a value type stands for, in every format version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Thread,
    Class,
    ClassLoader,
    Method,
    StackTrace,
    OldObject,
    Other,
}

impl Role {
    pub(crate) fn of(ty: &Type) -> Self {
        let name = ty.name();
        let known = ["java.lang.", "jdk.types.", "com.oracle.jfr.types."].iter().find_map(|p| name.strip_prefix(p));
        match known {
            Some("Thread") => Self::Thread,
            Some("Class") => Self::Class,
            Some("ClassLoader") => Self::ClassLoader,
            Some("Method") => Self::Method,
            Some("StackTrace") => Self::StackTrace,
            Some("OldObject") => Self::OldObject,
            _ => Self::Other,
        }
    }
}

pub(crate) struct Names {
    by_constant: HashMap<usize, Cell>,
    frames: FieldPath,
    method: FieldPath,
    stack_depth: usize,
}

impl Names {
    /// Stacks are cut to `stack_depth` frames.
    pub(crate) fn new(stack_depth: usize) -> Self {
        let (frames, method) = (FieldPath::new("frames"), FieldPath::new("method"));
        Self { by_constant: HashMap::default(), frames, method, stack_depth }
    }

    /// Values that stand for "not available" become null.
    #[inline]
    pub(crate) fn cell(&mut self, value: Value<'_>, unit: Option<Unit>) -> Cell {
        match value {
            Value::Timespan(span) if span.is_forever() => Cell::Forever,
            Value::Timespan(span) => span.nanos().map_or(Cell::Null, Cell::Span),
            Value::Timestamp(time) => time.unix_nanos().map_or(Cell::Null, Cell::Time),
            Value::Int(value) if value != i64::MIN && value != i64::from(i32::MIN) => Cell::Int(value.into(), unit),
            Value::Unsigned(value) => Cell::Int(value.into(), unit),
            Value::Bool(value) => Cell::Bool(value),
            Value::Float(value) if !value.is_nan() => Cell::Float(value.into(), unit),
            Value::Double(value) if !value.is_nan() => Cell::Float(value, unit),
            _ => self.nested(value, unit, NESTING),
        }
    }

    fn nested(&mut self, value: Value<'_>, unit: Option<Unit>, depth: usize) -> Cell {
        match value {
            Value::Text(text) => Cell::text(text.to_str()),
            Value::Char(unit) => Cell::text(String::from_utf16_lossy(&[unit])),
            Value::Object(object) => self.object(object, depth),
            Value::Array(array) if depth == NESTING => self.list(array, unit),
            Value::Array(array) => Cell::text(format!("[{} elements]", array.len())),
            _ => Cell::Null,
        }
    }

    fn inner(&mut self, value: Value<'_>, unit: Option<Unit>, depth: usize) -> Cell {
        match value {
            Value::Object(_) | Value::Array(_) => self.nested(value, unit, depth),
            _ => self.cell(value, unit),
        }
    }

    fn list(&mut self, array: Array<'_>, unit: Option<Unit>) -> Cell {
        Cell::List(array.iter().map(|element| self.inner(element, unit, NESTING - 1)).collect())
    }

    /// The methods of a stack trace, from the top down.
    pub(crate) fn methods<'a>(&mut self, stack: Object<'a>) -> impl Iterator<Item = Object<'a>> {
        let frames = self.frames.get(stack).and_then(|frames| frames.as_array());
        frames.into_iter().flatten().filter_map(|frame| self.method.get(frame.as_object()?)?.as_object())
    }

    fn object(&mut self, object: Object<'_>, depth: usize) -> Cell {
        if let Some(known) = object.constant_index().and_then(|index| self.by_constant.get(&index)) {
            return known.clone();
        }
        let class_of = |object: Object<'_>| spell::class_name(&object.get("type")?.as_object()?);
        let text = |path| object.get(path).and_then(|value| value.as_str());
        let cell = match Role::of(object.ty()) {
            Role::Thread => {
                let id = |field| object.get(field).and_then(|id| id.as_i64()).filter(|&id| id > 0);
                let id = id("javaThreadId").or_else(|| id("osThreadId").map(|id| -id)).unwrap_or(0);
                Cell::Thread(spell::thread_name(&object).unwrap_or_default().into(), id)
            }
            Role::Class => spell::class_name(&object).map_or(Cell::Null, |name| Cell::Class(name.into())),
            Role::Method => Cell::Method(spell::method_signature(&object).into()),
            Role::ClassLoader => class_of(object).map(Cell::text).or(text("name").map(Cell::text)).unwrap_or_default(),
            Role::OldObject => class_of(object).map_or(Cell::Null, |name| Cell::Class(name.into())),
            // Not kept: the stacks of a chunk are many times larger spelled than stored.
            Role::StackTrace if depth == NESTING => {
                let stack_depth = self.stack_depth;
                let methods: Vec<_> = self.methods(object).take(stack_depth).collect();
                return Cell::List(methods.into_iter().map(|method| self.object(method, 0)).collect());
            }
            _ => match text("name") {
                Some(name) => Cell::text(name),
                None => return self.structure(object, depth),
            },
        };
        self.by_constant.extend(object.constant_index().map(|index| (index, cell.clone())));
        cell
    }

    fn structure(&mut self, object: Object<'_>, depth: usize) -> Cell {
        let Some(depth) = depth.checked_sub(1) else { return Cell::text("...") };
        let spelled = object.fields().take(32).map(|(field, value)| {
            let cell = self.inner(value, field.unit(), depth);
            format!("{} = {}", field.name(), cell.spelled(object.chunk().utc_offset_seconds()))
        });
        Cell::text(format!("{{{}}}", spelled.collect::<Vec<_>>().join(", ")))
    }
}
