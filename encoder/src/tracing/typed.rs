//! An event type for each callsite. Its fields get their types from the first values, and it is declared anew under the
//! same name when a value does not fit.

use std::sync::Mutex;

use jfrkit_codegen::rules::check_type_name;
use jfrkit_format_spec::__private::{
    Encode, EventInfo, Extent, FieldInfo, Layout, Omitted, Output, Pools, Record, TypeInfo, TypeRef,
};
use jfrkit_format_spec::wire::{varint, write_string};
use jfrkit_format_spec::{Event, Primitive, SizeBounds};
use tracing_core::Metadata;

use super::fields::{Fields, Value};
use super::{ByCallsite, SpanEvent};
use crate::recorder::events::{TYPED_EVENTS, TYPED_SPANS};
use crate::recorder::switchboard::Info;
use crate::sync::unpoisoned;

/// The fields that every event has.
const STANDARD_FIELDS: [&str; 4] = ["startTime", "duration", "eventThread", "stackTrace"];
/// Where the numbers begin among the fields of `tracing.Span`. A span's type has them all, and an event's the first.
const FIRST_NUMBER: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Bool,
    Signed,
    Unsigned,
    Real,
    Text,
    /// No value has come yet, so the type lacks the field.
    Unknown,
}

impl Kind {
    fn of(value: Option<&Value>) -> Self {
        match value {
            Some(Value::Bool(_)) => Self::Bool,
            Some(Value::Signed(_)) => Self::Signed,
            Some(Value::Unsigned(_)) => Self::Unsigned,
            Some(Value::Real(_)) => Self::Real,
            Some(Value::Text(_) | Value::Formatted(_)) => Self::Text,
            None => Self::Unknown,
        }
    }

    /// The kind that holds the earlier values and this one. It only widens, so a callsite has few types.
    fn holding(self, value: Option<&Value>) -> Self {
        let Some(value) = value else { return self };
        match (self, Self::of(Some(value))) {
            (old, new) if old == new => old,
            (Self::Unknown, new) => new,
            (Self::Signed, _) if value.converted::<i64>().is_some() => self,
            (Self::Unsigned, _) if value.converted::<u64>().is_some() => self,
            (Self::Signed | Self::Unsigned | Self::Real, _) if value.converted::<f64>().is_some() => Self::Real,
            _ => Self::Text,
        }
    }

    fn field(self, name: &'static str) -> FieldInfo<'static> {
        fn of<T: Encode>(name: &'static str) -> FieldInfo<'static> {
            FieldInfo::new(name, TypeRef::Static(T::info), T::SHAPE, Layout::INLINE, None)
        }
        match self {
            Self::Bool => of::<bool>(name),
            Self::Signed => of::<i64>(name),
            Self::Unsigned => of::<u64>(name),
            Self::Real => of::<f64>(name),
            Self::Text | Self::Unknown => of::<String>(name),
        }
    }
}

impl Value {
    /// `None` if it is of another type and does not spell one of this.
    fn converted<T: std::str::FromStr>(&self) -> Option<T> {
        self.as_text().parse().ok()
    }
}

/// It lives as long as its callsite, which is for good.
struct Declared {
    info: TypeInfo<'static>,
    /// Of the callsite's fields, with a value or not.
    names: Vec<&'static str>,
    kinds: Vec<Kind>,
}

/// A name that the JDK takes: Java identifiers, none of them a keyword, joined by dots.
fn type_name(metadata: &Metadata<'_>) -> String {
    let line = || format!("Event{}", metadata.line().unwrap_or(0));
    let last = if metadata.is_span() { metadata.name().to_owned() } else { line() };
    let identifier = |part: &str| {
        let plain = part.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if check_type_name(&plain).is_ok() && plain != "jdk" && plain != "java" { plain } else { format!("_{plain}_") }
    };
    Vec::from_iter(metadata.target().split("::").chain([&*last]).map(identifier)).join(".")
}

fn declare(metadata: &'static Metadata<'static>, kinds: Vec<Kind>, numbers: usize) -> &'static Declared {
    static ALL: Mutex<Vec<&'static Declared>> = Mutex::new(Vec::new());
    let numbers = &SpanEvent::info().fields[FIRST_NUMBER..][..numbers];
    let mut fields = Vec::<FieldInfo<'static>>::new();
    let names = metadata.fields().iter().map(|field| field.name());
    for (mut name, kind) in names.zip(&kinds).chain([("level", &Kind::Text)]) {
        while STANDARD_FIELDS.contains(&name) || fields.iter().chain(numbers).any(|other| other.name == name) {
            name = format!("{name}_").leak();
        }
        fields.push(kind.field(name));
    }
    fields.extend(numbers);
    let (names, mut of_each) = (Vec::from_iter(fields.iter().map(|field| field.name)), kinds.iter());
    fields.retain(|_| of_each.next() != Some(&Kind::Unknown));

    // Callsites with the same fields share a name, and others get a number.
    let (mut all, first) = (unpoisoned(&ALL), type_name(metadata));
    let (mut name, mut number) = (first.clone(), 1);
    while all.iter().any(|other| other.info.name == name && other.names != names) {
        number += 1;
        name = format!("{first}_{number}");
    }
    if let Some(same) = all.iter().find(|other| other.info.name == name && other.kinds == kinds) {
        return same;
    }
    let event = EventInfo { omitted: Typed::OMITTED, enabled: true, stack_trace: false, threshold: None, period: None };
    let category = if metadata.is_span() { TYPED_SPANS } else { TYPED_EVENTS };
    let info = TypeInfo { category, event: Some(event), fields: fields.leak(), ..TypeInfo::named(name.leak()) };
    let declared = &*Box::leak(Box::new(Declared { info, names, kinds }));
    all.push(declared);
    declared
}

/// One span or event, encoded as its callsite's type has it.
pub(super) struct Typed {
    pub(super) info: Info,
    bytes: Vec<u8>,
}

impl Typed {
    pub(super) fn new(metadata: &'static Metadata<'static>, values: &Fields, numbers: &[u64]) -> Self {
        static TYPES: ByCallsite<&'static Declared> = ByCallsite::new();
        let first = || Vec::from_iter((0..metadata.fields().len()).map(|position| Kind::of(values.value(position))));
        let widened =
            |known: &'static Declared| known.kinds.iter().enumerate().map(|(at, kind)| kind.holding(values.value(at)));
        let mut declared = TYPES.get(metadata, || declare(metadata, first(), numbers.len()));
        if widened(declared).ne(declared.kinds.iter().copied()) {
            let anew =
                |known: Option<_>| declare(metadata, widened(known.unwrap_or(declared)).collect(), numbers.len());
            declared = TYPES.update(metadata, anew);
        }
        let (Declared { info, kinds, .. }, mut bytes) = (declared, Vec::new());
        for (position, kind) in kinds.iter().enumerate() {
            // Readers take the least `long` and NaN for "not available".
            match (kind, values.value(position)) {
                (Kind::Unknown, _) => {}
                (Kind::Text, value) => write_string(&mut bytes, value.map(Value::as_text).as_deref()),
                (Kind::Bool, value) => bytes.push((value == Some(&Value::Bool(true))).into()),
                (Kind::Signed, Some(&Value::Signed(value))) => varint::write(&mut bytes, value as u64),
                (Kind::Unsigned, Some(&Value::Unsigned(value))) => varint::write(&mut bytes, value),
                (Kind::Real, Some(&Value::Real(value))) => bytes.extend(value.to_be_bytes()),
                (Kind::Signed, other) => {
                    varint::write(&mut bytes, other.and_then(Value::converted).unwrap_or(i64::MIN) as u64)
                }
                (Kind::Unsigned, other) => {
                    varint::write(&mut bytes, other.and_then(Value::converted).unwrap_or(i64::MIN as u64))
                }
                (Kind::Real, other) => bytes.extend(other.and_then(Value::converted).unwrap_or(f64::NAN).to_be_bytes()),
            }
        }
        write_string(&mut bytes, Some(metadata.level().as_str()));
        numbers.iter().for_each(|&number| varint::write(&mut bytes, number));
        Self { info, bytes }
    }
}

impl Record for Typed {
    const FIELDS: Extent = Extent::of(Primitive::String);

    /// It only names the event in a message. The type is given with each commit.
    fn info() -> Info {
        SpanEvent::info()
    }

    fn fields_capacity(&self) -> usize {
        self.bytes.len()
    }

    fn encode_fields<O: Output>(&self, out: &mut O, _: &mut dyn Pools) {
        out.bytes(&self.bytes);
    }
}

impl Event for Typed {
    const SIZE: SizeBounds = SizeBounds::of_event(Self::OMITTED, Self::FIELDS);
    const OMITTED: Omitted = Omitted { duration: false, thread: false, stack_trace: false };
}
