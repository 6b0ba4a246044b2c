//! The kinds of line in a dump, and the declarations of types among them.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use jfrkit_decoder::{Annotation, Field, Primitive, Schema, Setting, Type};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::pattern::did_you_mean;

#[derive(Deserialize, Serialize)]
#[serde(tag = "record", rename_all = "camelCase", deny_unknown_fields, expecting = "an object with a \"record\"")]
pub(super) enum Line {
    Chunk(ChunkLine),
    Type(TypeLine),
    Constant {
        r#type: String,
        key: Value,
        value: Value,
    },
    Event {
        r#type: String,
        values: Value,
    },
    /// An event of a type that is not declared.
    #[serde(rename_all = "camelCase")]
    Raw {
        type_id: Value,
        bytes: Vec<u8>,
    },
}

/// Numbers that may need more than 53 bits are [`Value`]s, since they can be strings.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ChunkLine {
    pub(super) dump: u32,
    pub(super) version: [u16; 2],
    pub(super) start_nanos: Value,
    pub(super) duration_nanos: Value,
    pub(super) start_ticks: Value,
    pub(super) ticks_per_second: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) locale: Option<String>,
    #[serde(default)]
    pub(super) gmt_offset_millis: i64,
    #[serde(default)]
    pub(super) dst_millis: i64,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct TypeLine {
    pub(super) name: String,
    #[serde(default)]
    id: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    super_type: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    simple: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fields: Vec<FieldEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    annotations: Vec<AnnotationEntry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    settings: Vec<SettingEntry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct FieldEntry {
    name: String,
    r#type: String,
    #[serde(default, skip_serializing_if = "is_false")]
    pooled: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    array: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    annotations: Vec<AnnotationEntry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct SettingEntry {
    name: String,
    r#type: String,
    default: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    annotations: Vec<AnnotationEntry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct AnnotationEntry {
    r#type: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    values: BTreeMap<String, String>,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

/// How lines refer to a type: by its name, or as `name#id` if an earlier type has that name.
pub(super) fn reference(schema: &Schema, ty: &Type) -> String {
    let is_first = schema.type_named(ty.name()).is_some_and(|first| first.index() == ty.index());
    if is_first { ty.name().to_owned() } else { format!("{}#{}", ty.name(), ty.id() as i64) }
}

impl TypeLine {
    /// Annotations and settings of undeclared types are left out: they say nothing, and the JDK fails on them.
    pub(super) fn of(schema: &Schema, ty: &Type) -> Self {
        let named = |id| schema.type_with_id(id).map(|ty| reference(schema, ty));
        let annotations = |annotations: &[Annotation]| {
            let entry = |annotation: &Annotation| {
                let values = annotation.attributes.iter().rev().map(|(key, text)| (key.to_string(), text.to_string()));
                Some(AnnotationEntry { r#type: named(annotation.type_id)?, values: values.collect() })
            };
            annotations.iter().filter_map(entry).collect()
        };
        let field = |field: &Field| FieldEntry {
            name: field.name().to_owned(),
            r#type: reference(schema, schema.type_of(field)),
            pooled: field.pooled,
            array: field.array,
            annotations: annotations(&field.annotations),
        };
        let setting = |setting: &Setting| {
            Some(SettingEntry {
                name: setting.name().to_owned(),
                r#type: named(setting.type_id)?,
                default: setting.default_value().to_owned(),
                annotations: annotations(&setting.annotations),
            })
        };
        Self {
            name: ty.name().to_owned(),
            id: Some(ty.id() as i64),
            super_type: ty.super_type.as_deref().map(str::to_owned),
            simple: ty.simple,
            fields: ty.fields().iter().map(field).collect(),
            annotations: annotations(ty.annotations()),
            settings: ty.settings().iter().filter_map(setting).collect(),
        }
    }
}

/// The position of each type, by the ways in which lines can refer to it.
pub(super) struct TypeNames(HashMap<String, usize>);

impl TypeNames {
    pub(super) fn find(&self, reference: &str) -> Result<usize, String> {
        self.0.get(reference).copied().ok_or_else(|| {
            let known = self.0.keys().map(String::as_str).filter(|name| !name.contains('#'));
            format!("the type `{reference}` is not declared in this chunk{}", did_you_mean(reference, known))
        })
    }
}

/// Each writer's value types get ids of their own, so that the JDK carries none of them over to the next writer.
const IDS_PER_WRITER: u64 = 1 << 20;

/// The types that `lines` declare, each with its line number. `writer` counts the changes of writer before them.
pub(super) fn declare(lines: &[(u64, TypeLine)], writer: u64) -> Result<(Vec<Type>, TypeNames), (u64, String)> {
    let (mut taken, mut names) = (HashSet::default(), HashMap::default());
    for (number, line) in lines {
        if let Some(id) = line.id.filter(|&id| !taken.insert(id as u64)) {
            return Err((*number, format!("the type id {id} is used twice in this chunk")));
        }
    }
    let shift = if taken.iter().all(|&id| id < IDS_PER_WRITER) { writer * IDS_PER_WRITER } else { 0 };
    let (mut free, mut types) = ((2..).filter(|id| !taken.contains(id)), Vec::new());
    for (index, (number, line)) in lines.iter().enumerate() {
        let id = line.id.map(|id| id as u64).or_else(|| free.next()).unwrap_or_default();
        let mut ty = Type::new(id, line.name.as_str());
        (ty.super_type, ty.simple) = (line.super_type.as_deref().map(Into::into), line.simple);
        if ty.is_event() && id < 2 {
            return Err((*number, "the ids 0 and 1 are not for event types".to_owned()));
        }
        ty.id += if ty.is_event() { 0 } else { shift };
        names.entry(line.name.clone()).or_insert(index);
        names.insert(format!("{}#{}", line.name, id as i64), index);
        types.push(ty);
    }
    let (names, ids) = (TypeNames(names), types.iter().map(Type::id).collect::<Vec<_>>());
    for (ty, (number, line)) in types.iter_mut().zip(lines) {
        link(ty, line, &|reference| Ok(ids[names.find(reference)?])).map_err(|cause| (*number, cause))?;
    }
    Ok((types, names))
}

fn link(ty: &mut Type, line: &TypeLine, id_of: &dyn Fn(&str) -> Result<u64, String>) -> Result<(), String> {
    let annotations = |entries: &[AnnotationEntry]| {
        let annotation = |entry: &AnnotationEntry| {
            let mut annotation = Annotation::new(id_of(&entry.r#type)?);
            annotation.attributes = entry.values.iter().map(|(key, text)| (key[..].into(), text[..].into())).collect();
            Ok(annotation)
        };
        entries.iter().map(annotation).collect::<Result<Vec<_>, String>>()
    };
    if ty.is_event() && ty.primitive().is_some() {
        return Err(format!("`{}` is a primitive, and cannot be an event", ty.primitive().map_or("", Primitive::name)));
    }
    ty.annotations = annotations(&line.annotations)?;
    for entry in &line.fields {
        let mut field = Field::new(entry.name.as_str(), id_of(&entry.r#type)?);
        (field.pooled, field.array, field.annotations) = (entry.pooled, entry.array, annotations(&entry.annotations)?);
        ty.fields.push(field);
    }
    for entry in &line.settings {
        let mut setting = Setting::new(entry.name.as_str(), id_of(&entry.r#type)?, entry.default.as_str());
        setting.annotations = annotations(&entry.annotations)?;
        ty.settings.push(setting);
    }
    Ok(())
}
