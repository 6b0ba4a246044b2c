//! Declarations that other readers fail on.

use jfrkit_codegen::rules;
use jfrkit_decoder::{Field, Primitive, Schema, TimeUnit, Type, Unit};
use jfrkit_format_spec::wire;

use super::Findings;
use crate::jobs::rewrite::wrappers;
use crate::jvm::types::Known;

pub(super) fn check_chunk(found: &mut Findings<'_>) {
    let (chunk, offset) = (found.chunk, found.chunk.header().metadata_offset as usize);
    let body = chunk.metadata_record().1;
    wire::metadata_faults(body).into_iter().for_each(|fault| found.fault(offset, fault));
    match (wrapper_fault(chunk.schema()), wrappers::any_inline(chunk.schema())) {
        (Some(fault), _) => found.fault(offset, fault),
        (None, Some(wrapper)) => {
            let name = wrapper.name();
            found.note(offset, format!("{name} is a simple type that is stored inline, which JDK 11 can fail on"));
        }
        (None, None) => {}
    }
    for ty in chunk.schema().types() {
        faults(chunk.schema(), ty).into_iter().for_each(|fault| found.fault(offset, fault));
        if chunk.schema().type_with_id(ty.id()).is_some_and(|other| other.index() != ty.index()) {
            found.fault(offset, format!("{} shares the type id {} with another type", ty.name(), ty.id()));
        }
        for field in ty.fields().iter().filter(|field| ty.is_event() && field.is_array()) {
            if Known::of(chunk.schema().type_of(field)) != Some(Known::StackFrame) {
                let name = format!("{}.{}", ty.name(), field.name());
                found.note(offset, format!("{name} is an array, which `jfr print` shows only with --json or --xml"));
            }
        }
    }
}

/// What is wrong with the ids of the simple types that are stored inline.
pub(crate) fn wrapper_fault(schema: &Schema) -> Option<String> {
    Some(format!(
        "{} is a simple type that is stored inline, and with these type ids the JDK takes it for a primitive and \
         fails; `jfrkit merge` mends this",
        wrappers::met_too_early(schema)?.name()
    ))
}

/// What is wrong with one declaration.
pub(crate) fn faults(schema: &Schema, ty: &Type) -> Vec<String> {
    let mut faults = Vec::new();
    if ty.is_event() {
        faults.extend(rules::check_java_name(ty.name()).err());
        let is_ticks = |field: &Field| field.unit().is_none_or(|unit| unit == Unit::Timestamp(TimeUnit::Ticks));
        if !ty.fields().first().is_some_and(|first| first.name() == "startTime" && is_ticks(first)) {
            faults.push(format!("{} does not begin with startTime in ticks, so the JDK misreads it", ty.name()));
        }
        if ty.fields().iter().position(|field| field.name() == "duration").is_some_and(|position| position != 1) {
            faults.push(format!("{}.duration is not the second field, so the JDK misreads the event", ty.name()));
        }
    }
    let mut names = foldhash::HashSet::default();
    for field in ty.fields() {
        let why = field_fault(field, schema.type_of(field));
        let why =
            why.or((!names.insert(field.name())).then_some("is declared twice, and the JDK shows only the first"));
        faults.extend(why.map(|why| format!("{}.{} {why}", ty.name(), field.name())));
    }
    faults
}

fn field_fault(field: &Field, of: &Type) -> Option<&'static str> {
    let is_time = ["jdk.jfr.Timespan", "jdk.jfr.Timestamp"].iter().any(|name| field.annotation(name).is_some());
    Some(match (field.unit(), of.primitive()) {
        (None, _) if is_time => "has a unit of time that `jfr print` does not know",
        (Some(Unit::Timestamp(TimeUnit::Nanoseconds | TimeUnit::Microseconds | TimeUnit::Seconds)), _) => {
            "is a time in a unit that `jfr print` fails on"
        }
        (_, Some(Primitive::Float | Primitive::Double)) if is_time => "is a time that is no integer; `jfr print` fails",
        _ if is_time && field.name().contains('.') => "is a time with a dot in its name, which `jfr print` fails on",
        _ if field.is_array() && field.is_unsigned() => "is an array of unsigned integers, which `jfr print` fails on",
        (_, Some(primitive)) if field.is_pooled() && primitive != Primitive::String => {
            "is a pooled number, which Mission Control rejects"
        }
        _ if field.is_array() && Known::of(of) == Some(Known::Thread) => "is an array of threads; `jfr print` fails",
        _ => return None,
    })
}
