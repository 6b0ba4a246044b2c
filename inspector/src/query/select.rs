//! What a query reads from an event.

use foldhash::HashMap;
use jfrkit_decoder::raw::first_field;
use jfrkit_decoder::{Event, Field, FieldPath, Object, Primitive, Schema, Type, Unit, Value, limits};

use super::Cell;
use super::names::{Declared, Names};
use crate::jvm::application;
use crate::jvm::names::method_name;
use crate::jvm::types::{Known, modern_name};
use crate::text::pattern::Patterns;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Select<'q> {
    /// A field, or a path of fields with dots between them.
    Field(&'q str),
    /// The key that a pooled field stores. A JVM keeps it for the same object in all of its chunks.
    PoolKey(&'q str),
    /// The number 1, for counting events.
    One,
    /// This text, whatever the event.
    Literal(&'q str),
    /// The event's start plus its duration.
    EndTime,
    /// The number of the run. Ids, such as those of collections, hold only within one.
    Run,
    TypeName,
    TypeLabel,
    /// The name of the event type whose id is in this field.
    NameOfId(&'q str),
    LabelOfId(&'q str),
    /// The first method on the event's stack that passes the test.
    Frame(fn(&Object<'_>) -> bool),
    /// The first method on the event's stack that these patterns name or, failing that, that is not the JDK's.
    Application(&'q Patterns),
    /// The method at the top of the event's stack.
    TopMethod,
    /// The class of the method at the top of the event's stack.
    TopClass,
}

impl<'q> Select<'q> {
    fn path(self) -> Option<&'q str> {
        match self {
            Self::Field(path) | Self::PoolKey(path) | Self::NameOfId(path) | Self::LabelOfId(path) => Some(path),
            Self::Frame(_) | Self::Application(_) | Self::TopMethod | Self::TopClass => Some("stackTrace"),
            Self::One | Self::Literal(_) | Self::Run | Self::EndTime | Self::TypeName | Self::TypeLabel => None,
        }
    }

    /// What this gives for events of `ty`; `None` if they lack the field.
    pub(crate) fn kind(self, schema: &Schema, ty: &Type) -> Option<CellKind> {
        let of_field =
            self.path().map_or(Some(CellKind::Text), |path| CellKind::of(schema, ty, path).map(|(_, kind)| kind))?;
        Some(match self {
            Self::Field(_) => of_field,
            Self::One => CellKind::Number(None),
            Self::EndTime => CellKind::Time,
            _ => CellKind::Text,
        })
    }
}

/// What a field holds, as far as comparing and aligning it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CellKind {
    Number(Option<Unit>),
    Span,
    Time,
    Bool,
    /// A string, or something that is known by its name.
    Text,
    Stack,
    /// An array, or a structure without a name.
    Compound,
}

impl CellKind {
    /// The field at the end of `path`, and what it holds.
    pub(crate) fn of<'s>(schema: &'s Schema, mut ty: &'s Type, mut path: &str) -> Option<(&'s Field, Self)> {
        let field = loop {
            match first_field(schema, ty, path)? {
                (index, None) => break &ty.fields()[index],
                (_, Some(next)) => (ty, path) = next,
            }
        };
        let unwrap = |field: &&'s Field| {
            Some(schema.type_of(field)).filter(|ty| ty.is_simple() && !field.is_array()).map(|ty| &ty.fields()[0])
        };
        let inner = std::iter::successors(Some(field), unwrap).take(limits::INLINE_DEPTH).last()?;
        let ty = schema.type_of(inner);
        let kind = match (ty.primitive(), inner.unit()) {
            _ if inner.is_array() => Self::Compound,
            (Some(Primitive::Boolean), _) => Self::Bool,
            (Some(Primitive::String | Primitive::Char), _) => Self::Text,
            (Some(Primitive::Float | Primitive::Double), Some(Unit::Timespan(_) | Unit::Timestamp(_))) => {
                Self::Number(None)
            }
            (Some(_), Some(Unit::Timespan(_))) => Self::Span,
            (Some(_), Some(Unit::Timestamp(_))) => Self::Time,
            (Some(_), unit) => Self::Number(unit),
            (None, _) => match Known::of(ty) {
                Some(Known::StackTrace) => Self::Stack,
                None | Some(Known::StackFrame) if ty.field("name").is_none() => Self::Compound,
                _ => Self::Text,
            },
        };
        Some((field, kind))
    }
}

/// Stands for a value within one chunk, and is cheaper to get and to hash than its cell.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Token<'c> {
    Null,
    Constant(usize),
    Number(i64),
    Ascii(&'c [u8]),
}

impl<'c> Token<'c> {
    #[inline]
    pub(super) fn of(value: &Value<'c>) -> Option<Self> {
        match *value {
            Value::Null => Some(Self::Null),
            Value::Object(object) => object.constant_index().map(Self::Constant),
            Value::Int(number) => Some(Self::Number(number)),
            Value::Unsigned(number) => Some(Self::Number(number as i64)),
            Value::Bool(value) => Some(Self::Number(value.into())),
            Value::Text(text) => text.stored().is_ascii().then(|| Self::Ascii(text.stored())),
            _ => None,
        }
    }
}

/// A [`Select`] that is bound to one event type of one chunk.
pub(crate) struct Reader<'q> {
    select: Select<'q>,
    path: FieldPath,
    declared: Declared,
    /// Whether each method met so far passes the test of [`Select::Frame`].
    passes: HashMap<usize, bool>,
    /// The constant that was chosen from each stack met so far, if any.
    chosen: HashMap<usize, Option<usize>>,
}

impl<'q> Reader<'q> {
    pub(crate) fn new(select: Select<'q>, schema: &Schema, ty: &Type) -> Self {
        Self::bind(select, select.path().unwrap_or_default(), schema, ty)
    }

    /// As [`Select::Field`], for a path that does not outlive the reader.
    pub(crate) fn of_field(path: &str, schema: &Schema, ty: &Type) -> Self {
        Self::bind(Select::Field(""), path, schema, ty)
    }

    fn bind(select: Select<'q>, path: &str, schema: &Schema, ty: &Type) -> Self {
        let declared = CellKind::of(schema, ty, path).map(|(field, _)| Declared::of(field)).unwrap_or_default();
        Self { select, path: FieldPath::new(path), declared, passes: HashMap::default(), chosen: HashMap::default() }
    }

    /// The stored value that decides the cell. A field that the type lacks is null.
    #[inline]
    pub(super) fn value<'c>(&mut self, event: Event<'c>, names: &mut Names) -> Value<'c> {
        match self.select {
            Select::One | Select::Literal(_) | Select::Run | Select::TypeName | Select::TypeLabel => Value::Int(1),
            Select::EndTime => Value::Int(event.end_ticks()),
            Select::PoolKey(name) => {
                let index = event.ty().fields().iter().position(|field| field.name() == name && field.is_pooled());
                index.map_or(Value::Null, |index| Value::Unsigned(event.object().cursor_at(index).varint()))
            }
            Select::Field(_) | Select::NameOfId(_) | Select::LabelOfId(_) => {
                self.path.get(event).unwrap_or(Value::Null)
            }
            Select::Frame(_) | Select::Application(_) | Select::TopMethod | Select::TopClass => {
                self.frame(event, names).map_or(Value::Null, Value::Object)
            }
        }
    }

    /// What stands for the cell within the chunk, if anything does. Each stack is searched once.
    #[inline]
    pub(super) fn token<'c>(&mut self, event: Event<'c>, names: &mut Names) -> Option<Token<'c>> {
        let of_stack =
            matches!(self.select, Select::Frame(_) | Select::Application(_) | Select::TopMethod | Select::TopClass);
        let stack = of_stack.then(|| self.path.get(event)?.as_object()?.constant_index()).flatten();
        if let Some(chosen) = stack.and_then(|stack| self.chosen.get(&stack)) {
            return Some(chosen.map_or(Token::Null, Token::Constant));
        }
        let token = Token::of(&self.value(event, names))?;
        let constant = if let Token::Constant(index) = token { Some(index) } else { None };
        self.chosen.extend(stack.map(|stack| (stack, constant)));
        Some(token)
    }

    fn frame<'c>(&mut self, event: Event<'c>, names: &mut Names) -> Option<Object<'c>> {
        let stack = self.path.get(event)?.as_object()?;
        let mut first = |test: &dyn Fn(&Object<'_>) -> bool| {
            names.stacks.methods(stack).find(|method| match method.constant_index() {
                Some(index) => *self.passes.entry(index).or_insert_with(|| test(method)),
                None => test(method),
            })
        };
        match self.select {
            Select::Frame(test) => first(&test),
            Select::Application(patterns) if patterns.is_empty() => first(&application::is_outside_the_jdk),
            Select::Application(patterns) => first(&|method| application::names(patterns, &method_name(Some(method))))
                .or_else(|| names.stacks.methods(stack).find(application::is_outside_the_jdk)),
            Select::TopMethod => names.stacks.methods(stack).next(),
            _ => names.stacks.methods(stack).next()?.get("type")?.as_object(),
        }
    }

    #[inline]
    pub(super) fn resolve(&self, value: Value<'_>, event: Event<'_>, names: &mut Names) -> Cell {
        let with_id = || value.as_u64().and_then(|id| event.object().chunk().schema().type_with_id(id));
        match self.select {
            Select::Literal(text) => Cell::text(text),
            Select::Run => Cell::Int(names.run.0 as i128, None),
            Select::EndTime => Cell::Time(end_time(event)),
            Select::TypeName => Cell::text(modern_name(event.ty())),
            Select::TypeLabel => Cell::text(type_label(event.ty())),
            Select::NameOfId(_) => with_id().map_or(Cell::Null, |ty| Cell::text(modern_name(ty))),
            Select::LabelOfId(_) => with_id().map_or(Cell::Null, |ty| Cell::text(type_label(ty))),
            _ => names.cell(value, self.declared),
        }
    }

    #[inline]
    pub(crate) fn cell(&mut self, event: Event<'_>, names: &mut Names) -> Cell {
        let value = self.value(event, names);
        self.resolve(value, event, names)
    }
}

#[inline]
pub(super) fn end_time(event: Event<'_>) -> i128 {
    event.start_time().unix_nanos().unwrap_or(0) + event.duration().nanos().unwrap_or(0)
}

pub(crate) fn type_label(ty: &Type) -> String {
    ty.label().map_or_else(|| modern_name(ty).into_owned(), str::to_owned)
}
