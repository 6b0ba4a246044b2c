//! A type as JSON.

use jfrkit_decoder::{Annotation, Field, Schema, Type};
use serde_json::{Map, Value, json};

pub(super) fn declaration(schema: &Schema, ty: &Type) -> Value {
    let field = |field: &Field| {
        json!({
            "name": field.name(),
            "type": field.type_name(),
            "array": field.is_array(),
            "pooled": field.is_pooled(),
            "annotations": annotations(schema, field.annotations()),
        })
    };
    let settings = ty.settings().iter().map(|setting| (setting.name().to_owned(), setting.default_value().into()));
    json!({
        "name": ty.name(),
        "id": ty.id(),
        "superType": ty.super_type.as_deref(),
        "simple": ty.is_simple(),
        "annotations": annotations(schema, ty.annotations()),
        "fields": ty.fields().iter().map(field).collect::<Vec<_>>(),
        "settings": settings.collect::<Map<_, _>>(),
        "size": ty.is_event().then(|| super::sizes::json(schema, ty)),
    })
}

/// From each annotation's name to its members.
fn annotations(schema: &Schema, annotations: &[Annotation]) -> Map<String, Value> {
    let members = |annotation: &Annotation| {
        let declared = schema.type_with_id(annotation.type_id).map_or(&[][..], Type::fields);
        let value = |member: &Field| match member.is_array() {
            true => annotation.values(member.name()).into(),
            false => annotation.value(member.name()).into(),
        };
        Value::Object(declared.iter().map(|member| (member.name().to_owned(), value(member))).collect())
    };
    annotations.iter().map(|annotation| (annotation.name().to_owned(), members(annotation))).collect()
}
