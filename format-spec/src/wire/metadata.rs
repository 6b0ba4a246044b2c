//! The body of a metadata record: a string table, then a tree of elements that spells out a [`Schema`].
//!
//! The body is what follows the record's size, type id, time, duration and metadata id.

use std::sync::Arc;

use foldhash::HashMap;

use super::element_tree::{Element, Tree};
use super::{varint, write_string};
use crate::schema::{Annotation, Field, Schema, Setting, Type};

/// The locale and time zone of the process that wrote a chunk.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub locale: Option<String>,
    /// East of UTC, without daylight saving.
    pub gmt_offset_millis: i64,
    pub dst_millis: i64,
}

impl<'t> Element<'t> {
    #[inline]
    fn require(self, key: &str) -> Result<&'t Arc<str>, String> {
        self.get(key).ok_or_else(|| format!("a {} element has no `{key}`", self.name()))
    }

    #[inline]
    fn id(self, key: &str) -> Result<u64, String> {
        let text = self.require(key)?;
        let wide = |_| text.parse::<i128>().map(|id| id as u64);
        text.parse().or_else(wide).map_err(|_| format!("the type id {text:?} is not a number"))
    }
}

/// Reads the body of a metadata record. The error is the cause, in words.
pub fn parse_metadata(body: &[u8]) -> Result<(Schema, Region), String> {
    let tree = Tree::parse(body)?;
    let root = tree.root();
    let metadata = root.named("metadata").next().ok_or("it has no metadata element")?;
    let types = metadata.named("class").map(parse_type).collect::<Result<_, _>>()?;
    let region = root.named("region").next().map(|region| {
        let millis = |key| region.get(key).and_then(|text| text.parse().ok()).unwrap_or(0);
        let locale = region.get("locale").map(|locale| locale.to_string());
        Region { locale, gmt_offset_millis: millis("gmtOffset"), dst_millis: millis("dst") }
    });
    Ok((Schema::new(types)?, region.unwrap_or_default()))
}

/// What other readers would refuse or misread in a body that [`parse_metadata`] accepts.
pub fn metadata_faults(body: &[u8]) -> Vec<&'static str> {
    let Ok(tree) = Tree::parse(body) else { return Vec::new() };
    let (root, mut faults) = (tree.root(), Vec::new());
    if root.named("region").next().is_none() {
        faults.push("the metadata has no region element, which the JDK needs");
    }
    let mut elements: Vec<_> = root.children().collect();
    while let Some(element) = elements.pop() {
        if !["metadata", "region", "class", "field", "setting", "annotation"].contains(&element.name()) {
            faults.push("the metadata has an unknown element, which Mission Control rejects");
        }
        let member = |key| element.get(key).filter(|_| element.name() != "annotation").map(|value| &**value);
        if member("constantPool") == Some("false") || member("simpleType") == Some("false") {
            faults.push("the metadata spells out a flag as false, which the JDK reads as true");
        }
        if member("dimension").is_some_and(|dimension| dimension != "0" && dimension != "1") {
            faults.push("a field has more than one dimension, which Mission Control rejects");
        }
        elements.extend(element.children());
    }
    faults
}

fn parse_type(class: Element<'_>) -> Result<Type, String> {
    let mut ty = Type::new(class.id("id")?, class.require("name")?.clone());
    ty.super_type = class.get("superType").cloned();
    ty.simple = class.get("simpleType").is_some_and(|flag| &**flag != "false");
    ty.annotations = parse_annotations(class)?;
    for element in class.named("field") {
        let mut field = Field::new(element.require("name")?.clone(), element.id("class")?);
        field.pooled = element.get("constantPool").is_some_and(|flag| &**flag != "false");
        field.array = element.get("dimension").is_some_and(|dimension| &**dimension != "0");
        field.annotations = parse_annotations(element)?;
        ty.fields.push(field);
    }
    for element in class.named("setting") {
        let default = element.get("defaultValue").cloned().unwrap_or_default();
        let mut setting = Setting::new(element.require("name")?.clone(), element.id("class")?, default);
        setting.annotations = parse_annotations(element)?;
        ty.settings.push(setting);
    }
    Ok(ty)
}

fn parse_annotations(owner: Element<'_>) -> Result<Vec<Annotation>, String> {
    let mut annotations = Vec::with_capacity(owner.named("annotation").count());
    for element in owner.named("annotation") {
        let mut annotation = Annotation::new(element.id("class")?);
        let members = || element.attributes().filter(|[key, _]| &***key != "class");
        annotation.attributes.reserve_exact(members().count());
        annotation.attributes.extend(members().map(|[key, value]| (key.clone(), value.clone())));
        annotations.push(annotation);
    }
    Ok(annotations)
}

/// An element that is to be written.
struct Draft {
    name: Arc<str>,
    attributes: Vec<(Arc<str>, Arc<str>)>,
    children: Vec<Draft>,
}

impl Draft {
    fn new(name: &str) -> Self {
        Self { name: name.into(), attributes: Vec::new(), children: Vec::new() }
    }

    fn with(mut self, key: &str, value: Option<impl ToString>) -> Self {
        self.attributes.extend(value.map(|value| (key.into(), value.to_string().into())));
        self
    }
}

/// Appends the body of a metadata record. The same types give the same bytes.
pub fn write_metadata<'a>(out: &mut Vec<u8>, types: impl IntoIterator<Item = &'a Type>, region: &Region) {
    let metadata = Draft { children: types.into_iter().map(type_element).collect(), ..Draft::new("metadata") };
    let region = Draft::new("region")
        .with("locale", region.locale.as_ref())
        .with("gmtOffset", Some(region.gmt_offset_millis))
        .with("dst", Some(region.dst_millis).filter(|&dst| dst != 0));
    let root = Draft { children: vec![metadata, region], ..Draft::new("root") };

    let (mut strings, mut tree) = (StringTable::default(), Vec::new());
    write_element(&mut tree, &root, &mut strings);
    varint::write(out, strings.indexes.len() as u64);
    out.extend(strings.bytes);
    out.extend(tree);
}

/// async-profiler's converter reads the pool of a type that is marked `true` as strings, and fails on a box. It does not
/// know the mark in capitals, and then rightly steps over a number. To the JDK and Mission Control both are the same.
fn simple_mark(ty: &Type) -> &'static str {
    if ty.is_box() { "TRUE" } else { "true" }
}

fn type_element(ty: &Type) -> Draft {
    let mut class = Draft::new("class")
        .with("id", Some(ty.id as i64))
        .with("name", Some(&ty.name))
        .with("superType", ty.super_type.as_ref())
        .with("simpleType", ty.simple.then(|| simple_mark(ty)));
    for field in &ty.fields {
        let element = Draft::new("field")
            .with("name", Some(&field.name))
            .with("class", Some(field.type_id as i64))
            .with("constantPool", field.pooled.then_some(true))
            .with("dimension", field.array.then_some(1));
        class.children.push(annotated(element, &field.annotations));
    }
    for setting in &ty.settings {
        let element = Draft::new("setting")
            .with("name", Some(&setting.name))
            .with("class", Some(setting.type_id as i64))
            .with("defaultValue", Some(&setting.default_value));
        class.children.push(annotated(element, &setting.annotations));
    }
    annotated(class, &ty.annotations)
}

fn annotated(mut owner: Draft, annotations: &[Annotation]) -> Draft {
    for annotation in annotations {
        let mut element = Draft::new("annotation").with("class", Some(annotation.type_id as i64));
        element.attributes.extend(annotation.attributes.iter().cloned());
        owner.children.push(element);
    }
    owner
}

#[derive(Default)]
struct StringTable<'a> {
    indexes: HashMap<&'a str, u64>,
    bytes: Vec<u8>,
}

impl<'a> StringTable<'a> {
    fn index(&mut self, text: &'a str) -> u64 {
        let next = self.indexes.len() as u64;
        *self.indexes.entry(text).or_insert_with(|| {
            write_string(&mut self.bytes, Some(text));
            next
        })
    }
}

fn write_element<'a>(out: &mut Vec<u8>, element: &'a Draft, strings: &mut StringTable<'a>) {
    varint::write(out, strings.index(&element.name));
    varint::write(out, element.attributes.len() as u64);
    for (key, value) in &element.attributes {
        varint::write(out, strings.index(key));
        varint::write(out, strings.index(value));
    }
    varint::write(out, element.children.len() as u64);
    for child in &element.children {
        write_element(out, child, strings);
    }
}
