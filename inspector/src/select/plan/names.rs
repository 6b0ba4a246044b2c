//! Turns the values of one chunk into cells, spelling each constant once.

use std::sync::Arc;

use foldhash::HashMap;
use jfrkit_decoder::{Array, Field, Object, Unit, Value};
use jiff::tz::TimeZone;

use super::Cell;
use crate::jvm::application::Application;
use crate::jvm::frames::{FrameReader, MethodReader};
use crate::jvm::names;
use crate::jvm::run::RunId;
use crate::jvm::types::Known;
use crate::secrets::Masks;
use crate::select::{Enclosing, Part};

/// Structures within structures are spelled this deep, as references can form a cycle.
const NESTING: usize = 2;

/// What a field's declaration adds to its value.
#[derive(Clone, Copy, Default)]
pub(super) struct Declared {
    unit: Option<Unit>,
    is_int: bool,
}

impl Declared {
    pub(super) fn of(field: &Field) -> Self {
        let unit = field.unit().filter(|unit| !matches!(unit, Unit::Timespan(_) | Unit::Timestamp(_)));
        Self { unit, is_int: field.type_name() == "int" }
    }
}

#[derive(Default)]
pub(crate) struct Names {
    by_constant: HashMap<usize, Cell>,
    pub(super) stacks: FrameReader,
    pub(super) methods: MethodReader,
    stack_depth: usize,
    pub(super) run: RunId,
    pub(super) recording: Arc<str>,
    /// By the offsets of their events.
    pub(super) first_weights: Option<Arc<HashMap<usize, u64>>>,
    pub(super) masks: Arc<Masks>,
    /// The start of the time range.
    pub(super) since: i128,
    pub(super) application: Option<Arc<Application>>,
    pub(crate) enclosing: Enclosing,
}

impl Names {
    /// Stacks are cut to `stack_depth` frames.
    pub(crate) fn of(part: &Part<'_>, stack_depth: usize) -> Self {
        Self {
            stack_depth,
            run: part.run().id,
            recording: part.recording().clone(),
            first_weights: part.foresight().first_weights.of(part).cloned(),
            masks: part.masks().clone(),
            since: part.window().since,
            application: part.foresight().application.clone(),
            enclosing: Enclosing::new(part),
            ..Self::default()
        }
    }

    /// Values that stand for "not available" become null.
    #[inline]
    pub(super) fn cell(&mut self, value: Value<'_>, declared: Declared) -> Cell {
        let unit = declared.unit;
        match value {
            Value::Timespan(span) if span.is_forever() => Cell::Forever,
            Value::Timespan(span) => span.nanos().map_or(Cell::Null, Cell::Span),
            Value::Timestamp(time) => time.unix_nanos().map_or(Cell::Null, Cell::Time),
            Value::Int(i64::MIN) | Value::Unsigned(0x8000_0000_0000_0000) => Cell::Null,
            Value::Int(value) if declared.is_int && value == i64::from(i32::MIN) => Cell::Null,
            Value::Int(value) => Cell::Int(value.into(), unit),
            // HotSpot stores "no limit" as -1 in amounts that it declares unsigned.
            Value::Unsigned(u64::MAX) if unit == Some(Unit::Bytes) => Cell::Int(-1, unit),
            Value::Unsigned(value) => Cell::Int(value.into(), unit),
            Value::Bool(value) => Cell::Bool(value),
            Value::Float(value) if !value.is_nan() => Cell::Float(value.into(), unit),
            Value::Double(value) if !value.is_nan() => Cell::Float(value, unit),
            _ => self.nested(value, declared, NESTING),
        }
    }

    fn nested(&mut self, value: Value<'_>, declared: Declared, depth: usize) -> Cell {
        match value {
            Value::Text(text) => Cell::text(text.to_str()),
            Value::Char(unit) => Cell::text(String::from_utf16_lossy(&[unit])),
            Value::Object(object) => self.object(object, depth),
            Value::Array(array) if depth == NESTING => self.list(array, declared),
            Value::Array(array) => Cell::text(format!("[{} elements]", array.len())),
            _ => Cell::Null,
        }
    }

    fn inner(&mut self, value: Value<'_>, declared: Declared, depth: usize) -> Cell {
        match value {
            Value::Object(_) | Value::Array(_) => self.nested(value, declared, depth),
            _ => self.cell(value, declared),
        }
    }

    fn list(&mut self, array: Array<'_>, declared: Declared) -> Cell {
        Cell::List(array.iter().map(|element| self.inner(element, declared, NESTING - 1)).collect())
    }

    fn object(&mut self, object: Object<'_>, depth: usize) -> Cell {
        if let Some(known) = object.constant_index().and_then(|index| self.by_constant.get(&index)) {
            return known.clone();
        }
        let class_of = |object: Object<'_>| names::class_name(&object.get("type")?.as_object()?);
        let text = |path| object.get(path).and_then(|value| value.as_str());
        let cell = match Known::of(object.ty()) {
            Some(Known::Thread) => {
                Cell::Thread(names::thread_name(&object).unwrap_or_default().into(), names::thread_id(&object))
            }
            Some(Known::Class) => names::class_name(&object).map_or(Cell::Null, |name| Cell::Class(name.into())),
            Some(Known::Method) => {
                let method = names::Method::of(Some(&object));
                Cell::Method(method.signature().into(), method.overload() as i64)
            }
            Some(Known::ClassLoader | Known::OldObject) => {
                class_of(object).map_or(Cell::Null, |name| Cell::Class(name.into()))
            }
            // Not kept: the stacks of a chunk are many times larger spelled than stored.
            Some(Known::StackTrace) if depth == NESTING => {
                let methods: Vec<_> = self.stacks.methods(object).take(self.stack_depth).collect();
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
            let cell = self.inner(value, Declared::of(field), depth);
            format!("{} = {}", field.name(), cell.spelled(&TimeZone::UTC))
        });
        Cell::text(format!("{{{}}}", spelled.collect::<Vec<_>>().join(", ")))
    }
}
