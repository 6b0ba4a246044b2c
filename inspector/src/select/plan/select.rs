//! What a query reads from an event.

use jfrkit_decoder::raw::first_field;
use jfrkit_decoder::{Field, Object, Primitive, Schema, Type, Unit, limits};

use crate::jvm::types::{EventThread, Known, modern_name};

pub(crate) const RECORDING: &str = "recording";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Select<'q> {
    /// A field, or a path of fields with dots between them.
    Field(&'q str),
    /// What a user typed: a field or, if the type has none of that name, one of [`NAMES`](Self::NAMES) or `during.` and a
    /// field. Threads and methods go by their names alone.
    Named(&'q str),
    /// The key that a pooled field stores. A JVM keeps it for the same object in all of its chunks.
    PoolKey(&'q str),
    /// The number 1, for counting events.
    One,
    /// For a count of what happened: as [`One`](Self::One), and an event counts for those that its throttle left out.
    Occurrences,
    /// As [`Occurrences`](Self::Occurrences), with each exception or error once, however many events tell of it.
    Throwables,
    /// This text, whatever the event.
    Literal(&'q str),
    /// The event's start plus its duration.
    EndTime,
    /// The number of the run. Ids, such as those of collections, hold only within one.
    Run,
    /// The path of the event's recording.
    Recording,
    TypeName,
    TypeLabel,
    /// The name of the event type whose id is in this field.
    NameOfId(&'q str),
    LabelOfId(&'q str),
    /// The first method on the event's stack that passes the test.
    Frame(fn(&Object<'_>) -> bool),
    /// The first method on the event's stack that is the application's or, failing that, that is not the JDK's.
    Application,
    /// The method at the top of the event's stack.
    TopMethod,
    /// The class of the method at the top of the event's stack.
    TopClass,
    /// As [`TopMethod`](Self::TopMethod), without its parameters.
    TopName,
    /// The first method on the event's stack that is the application's, without its parameters.
    Site,
    /// This field of the event that `--during` found around the event.
    During(&'q str),
    /// The start of the interval in which the event starts. Intervals have this many nanoseconds.
    Interval(i64),
}

impl<'q> Select<'q> {
    /// What users can name beside fields.
    pub(crate) const NAMES: [&'static str; 5] = ["type", "thread", "method", "site", RECORDING];

    /// What `name` means for a type that has no such field.
    pub(crate) fn called(name: &'q str) -> Option<Self> {
        match name {
            "type" => Some(Self::TypeName),
            RECORDING => Some(Self::Recording),
            // The longer names reach the stack of an event that has a `method` of its own.
            "method" | "stackTrace.method" => Some(Self::TopName),
            "site" | "stackTrace.site" => Some(Self::Site),
            _ => name.strip_prefix("during.").map(Self::During),
        }
    }

    /// Settles what [`Named`](Self::Named) stands for in events of `ty`.
    pub(crate) fn within(self, schema: &Schema, ty: &Type) -> Self {
        match self {
            Self::Named(name) if CellKind::of(schema, ty, name).is_some() => Self::Field(name),
            Self::Named("thread") => Self::Field(EventThread::field_of(ty)),
            Self::Named(name) => Self::called(name).unwrap_or(Self::Field(name)),
            other => other,
        }
    }

    pub(super) fn path(self) -> Option<&'q str> {
        match self {
            Self::Field(path) | Self::PoolKey(path) | Self::NameOfId(path) | Self::LabelOfId(path) => Some(path),
            _ => self.chooses_a_frame().then_some("stackTrace"),
        }
    }

    pub(super) fn counts_occurrences(self) -> bool {
        matches!(self, Self::Occurrences | Self::Throwables)
    }

    pub(super) fn chooses_a_frame(self) -> bool {
        use Select::{Application, Frame, Site, TopClass, TopMethod, TopName};
        matches!(self, Frame(_) | Application | TopMethod | TopClass | TopName | Site)
    }

    pub(crate) fn reads_the_stack(self, schema: &Schema, ty: &Type) -> bool {
        self.within(schema, ty).path().is_some_and(|path| path.split('.').next() == Some("stackTrace"))
    }

    /// What this gives for events of `ty`; `None` if they lack the field, or it is another event's.
    pub(crate) fn kind(self, schema: &Schema, ty: &Type) -> Option<CellKind> {
        let select = self.within(schema, ty);
        let of_field =
            select.path().map_or(Some(CellKind::Text), |path| CellKind::of(schema, ty, path).map(|(_, kind)| kind))?;
        Some(match select {
            Self::Field(_) => of_field,
            Self::One | Self::Occurrences | Self::Throwables => CellKind::Number(None),
            Self::EndTime | Self::Interval(_) => CellKind::Time,
            Self::During(_) => return None,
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
        Some((if schema.type_of(field).is_box() { inner } else { field }, kind))
    }
}

pub(crate) fn type_label(ty: &Type) -> String {
    ty.label().map_or_else(|| modern_name(ty).into_owned(), str::to_owned)
}

/// Whether a field is shown as the fields within it, and not by a name.
pub(crate) fn is_structure(schema: &Schema, field: &Field) -> bool {
    use Known::{Class, ClassLoader, Method, StackTrace, Thread};
    let ty = schema.type_of(field);
    let named = matches!(Known::of(ty), Some(Thread | Class | ClassLoader | Method | StackTrace));
    !(field.is_array() || named || ty.is_simple() || ty.fields().is_empty())
}
