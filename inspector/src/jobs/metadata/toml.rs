//! Event types as a metadata file, from which `jfrkit-codegen` generates structs that read them.
//!
//! The file must always be valid, so what it cannot express is left out, and a comment says so.

use std::collections::{BTreeMap, BTreeSet};

use jfrkit_codegen::model::{self, EventDecl, FieldDecl, Omit, TypeDecl};
use jfrkit_codegen::rules::{self, STANDARD_TYPES};
use jfrkit_decoder::{Field, Schema, Type, Unit};
use jfrkit_format_spec::__private::{MAX_LENGTH_ANNOTATIONS, unit_name};
use jfrkit_format_spec::Companion;

use crate::text::spell::terminal_safe_line;

type Declaration<'a> = (&'a Schema, &'a Type);

/// `schemas` are those of all chunks. The first declaration of a name stands, and fields that some lack are optional.
pub(super) fn metadata_file<'a>(schemas: &[&'a Schema], events: impl Iterator<Item = &'a str>) -> String {
    let mut versions = BTreeMap::<&str, Vec<Declaration<'_>>>::new();
    for &schema in schemas {
        schema.types().iter().for_each(|ty| versions.entry(ty.name()).or_default().push((schema, ty)));
    }
    let (mut left_out, mut types) = (BTreeSet::new(), BTreeMap::new());
    let mut pending: Vec<String> = events.map(str::to_owned).collect();
    while let Some(name) = pending.pop() {
        let Some(versions) = versions.get(&*name).filter(|_| !types.contains_key(&name)) else { continue };
        if let Err(cause) = rules::check_declared_name(&name) {
            left_out.insert(cause);
            continue;
        }
        let ty = merge(versions, &mut left_out);
        pending.extend(ty.fields.iter().map(|field| field.ty.clone()).filter(|ty| !is_built_in(ty)));
        types.insert(name, ty);
    }
    drop_unusable_fields(&mut types, &mut left_out);

    let mut file = model::Metadata { types: types.into_values().collect(), enums: Vec::new() };
    file.retain_events(|_| true);
    file.types.sort_by_key(|ty| ty.event.is_none());
    let comments = left_out.iter().map(|cause| format!("# Left out: {}\n", terminal_safe_line(cause)));
    comments.chain((!left_out.is_empty()).then(|| "\n".into())).chain([file.to_toml()]).collect()
}

fn is_built_in(name: &str) -> bool {
    model::scalar(name) == Some(name) || STANDARD_TYPES.contains(&name)
}

/// Dropping a type's last field makes that type unusable in turn.
fn drop_unusable_fields(types: &mut BTreeMap<String, TypeDecl>, left_out: &mut BTreeSet<String>) {
    loop {
        let usable = types.values().filter(|ty| ty.event.is_none() && !ty.fields.is_empty());
        let (usable, before): (BTreeSet<_>, _) = (usable.map(|ty| ty.name.clone()).collect(), left_out.len());
        for (name, ty) in types.iter_mut() {
            let dropped = ty.fields.extract_if(.., |field| !is_built_in(&field.ty) && !usable.contains(&field.ty));
            left_out.extend(dropped.map(|field| format!("{name}.{}: its type {} is not usable", field.name, field.ty)));
        }
        if left_out.len() == before {
            return;
        }
    }
}

fn merge(versions: &[Declaration<'_>], left_out: &mut BTreeSet<String>) -> TypeDecl {
    let first = versions[0].1;
    let event = first.is_event().then(|| event(first));
    let omitted = event.as_ref().map(|event| event.omitted);
    let mut seen = BTreeSet::new();
    let mut fields = Vec::new();
    for (position, &(schema, ty)) in versions.iter().enumerate() {
        let own = ty.fields().iter().enumerate().filter(|(_, field)| field.companion().is_none());
        for (index, field) in own.filter(|(_, field)| seen.insert(field.name())) {
            // A thread or stack trace that is not in its usual place is a field like any other.
            let is_implied = |omitted: Omit| match field.name() {
                "startTime" | "duration" => true,
                "eventThread" => position > 0 || !omitted.thread,
                "stackTrace" => position > 0 || !omitted.stack_trace,
                _ => false,
            };
            if omitted.is_some_and(is_implied) {
                continue;
            }
            let mut declared = as_written(schema, field, &ty.fields()[index + 1..]);
            declared.optional |= versions.iter().any(|(_, version)| version.field(field.name()).is_none());
            match valid(declared, omitted) {
                Ok(field) => fields.push(field),
                Err(cause) => drop(left_out.insert(format!("{}.{}: {cause}", ty.name(), field.name()))),
            }
        }
    }
    TypeDecl {
        name: first.name().to_owned(),
        label: first.label().map(str::to_owned),
        description: first.description().map(str::to_owned),
        category: first.categories().into_iter().map(str::to_owned).collect(),
        experimental: first.annotation("jdk.jfr.Experimental").is_some(),
        simple: first.is_simple() && event.is_none() && fields.len() == 1,
        event,
        fields,
        ..TypeDecl::default()
    }
}

fn event(ty: &Type) -> EventDecl {
    let mut leading = ty.fields().iter().skip(1).peekable();
    let mut lacks = |name| leading.next_if(|field| field.name() == name).is_none();
    let omitted = Omit { duration: lacks("duration"), thread: lacks("eventThread"), stack_trace: lacks("stackTrace") };
    let setting = |name| Some(ty.settings().iter().find(|setting| setting.name() == name)?.default_value());
    let is_threshold = |text: &&str| rules::parse_duration(text).is_ok_and(|threshold| !threshold.is_zero());
    EventDecl {
        omitted,
        enabled: setting("enabled") != Some("false"),
        stack_trace: setting("stackTrace") != Some("false"),
        threshold: setting("threshold").filter(is_threshold).map(str::to_owned),
        period: setting("period").filter(|text| rules::parse_period(text).is_ok()).map(str::to_owned),
    }
}

/// The field without the box and the companions that our writer gave it.
fn as_written(schema: &Schema, field: &Field, following: &[Field]) -> FieldDecl {
    let (mut declared, ty) = (declare(schema, field), schema.type_of(field));
    // A metadata file has no array of `Option`s, so there the box stays.
    if ty.is_box() && !field.is_array() {
        let FieldDecl { ty, unit, .. } = declare(schema, &ty.fields()[0]);
        declared = FieldDecl { ty, unit, pooled: false, optional: true, ..declared };
    }
    for companion in following.iter().map_while(Field::companion) {
        match companion {
            Companion::Nanos => (declared.ty, declared.unit) = ("timestamp".into(), None),
            Companion::Absent => declared.optional = true,
            Companion::Truncated => {}
        }
    }
    declared
}

fn declare(schema: &Schema, field: &Field) -> FieldDecl {
    let ty = match schema.type_of(field).primitive().and_then(|primitive| model::scalar(primitive.name())) {
        Some(scalar) if field.is_unsigned() && !field.is_array() => model::unsigned(scalar),
        scalar => scalar.unwrap_or(field.type_name()).to_owned(),
    };
    let unit = field
        .unit()
        .and_then(|unit| unit_name(unit).or(matches!(unit, Unit::Timestamp(_)).then_some("epoch_nanoseconds")));
    let has = |name| field.annotation(name).is_some();
    let is_relation =
        |name: &&str| schema.type_named(name).is_some_and(|ty| ty.annotation("jdk.jfr.Relational").is_some());
    let relations = field.annotations().iter().map(|annotation| annotation.name()).filter(is_relation);
    let transitions = [("jdk.jfr.TransitionFrom", "from"), ("jdk.jfr.TransitionTo", "to")];
    let limit = |name| field.annotation(name)?.value("value")?.parse::<u32>().ok().map(|len| len as usize);
    let [max_len, max_item_len] = MAX_LENGTH_ANNOTATIONS.map(limit);
    FieldDecl {
        name: field.name().to_owned(),
        ty,
        label: field.label().map(str::to_owned),
        description: field.description().map(str::to_owned),
        unit: unit.map(str::to_owned),
        array: field.is_array(),
        pooled: field.is_pooled(),
        max_len,
        max_item_len,
        relation: relations.into_iter().find(|name| rules::check_type_name(name).is_ok()).map(str::to_owned),
        transition: transitions.into_iter().find(|(name, _)| has(name)).map(|(_, direction)| direction.to_owned()),
        experimental: has("jdk.jfr.Experimental"),
        ..FieldDecl::default()
    }
}

/// Reading needs neither a unit nor pooling, so a field that we could not write in this form goes without them.
fn valid(field: FieldDecl, omitted: Option<Omit>) -> Result<FieldDecl, String> {
    if field.check(omitted).is_ok() {
        return Ok(field);
    }
    let pooled = field.pooled && model::scalar(&field.ty).is_none();
    let plain = FieldDecl { unit: None, pooled, max_len: None, max_item_len: None, ..field };
    plain.check(omitted).map(|()| plain)
}
