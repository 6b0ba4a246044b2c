//! The body of a metadata record: a string table, then a tree of elements that spells out a [`Schema`].
//!
//! The body is what follows the record's size, type id, time, duration and metadata id.

use std::sync::Arc;

use foldhash::HashMap;
use nom::bytes::complete::take;
use nom::multi::count;
use nom::number::complete::u8 as byte;
use nom::{IResult, Parser};

use super::{string_tag, varint, write_string};
use crate::schema::{Annotation, Field, Schema, Setting, Type};

/// Real trees are five deep: root, metadata, class, field, annotation.
const MAX_DEPTH: usize = 16;

/// The locale and time zone of the process that wrote a chunk.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub locale: Option<String>,
    /// East of UTC, without daylight saving.
    pub gmt_offset_millis: i64,
    pub dst_millis: i64,
}

struct Element {
    name: Arc<str>,
    attributes: Vec<(Arc<str>, Arc<str>)>,
    children: Vec<Element>,
}

impl Element {
    fn new(name: &str) -> Self {
        Self { name: name.into(), attributes: Vec::new(), children: Vec::new() }
    }

    fn with(mut self, key: &str, value: Option<impl ToString>) -> Self {
        self.attributes.extend(value.map(|value| (key.into(), value.to_string().into())));
        self
    }

    fn get(&self, key: &str) -> Option<&Arc<str>> {
        self.attributes.iter().find(|(name, _)| &**name == key).map(|(_, value)| value)
    }

    fn require(&self, key: &str) -> Result<Arc<str>, String> {
        self.get(key).cloned().ok_or_else(|| format!("a {} element has no `{key}`", self.name))
    }

    fn id(&self, key: &str) -> Result<u64, String> {
        let text = self.require(key)?;
        text.parse::<i128>().map(|id| id as u64).map_err(|_| format!("the type id {text:?} is not a number"))
    }

    fn named(&self, name: &'static str) -> impl Iterator<Item = &Element> {
        self.children.iter().filter(move |child| &*child.name == name)
    }
}

struct Fault(&'static str);

impl nom::error::ParseError<&[u8]> for Fault {
    fn from_error_kind(_: &[u8], _: nom::error::ErrorKind) -> Self {
        Self("it ends too early")
    }

    fn append(_: &[u8], _: nom::error::ErrorKind, other: Self) -> Self {
        other
    }
}

type Parsed<'a, T> = IResult<&'a [u8], T, Fault>;

fn fail<'a, T>(cause: &'static str) -> Parsed<'a, T> {
    Err(nom::Err::Failure(Fault(cause)))
}

fn number(input: &[u8]) -> Parsed<'_, u64> {
    varint::read(input).map_or(fail("it ends too early"), |(value, len)| Ok((&input[len..], value)))
}

/// A count of items that each take a byte or more.
fn length(input: &[u8]) -> Parsed<'_, usize> {
    let (input, len) = number(input)?;
    if len > input.len() as u64 { fail("a count is larger than the record") } else { Ok((input, len as usize)) }
}

fn string(input: &[u8]) -> Parsed<'_, Arc<str>> {
    let (input, tag) = byte(input)?;
    if matches!(tag, string_tag::NULL | string_tag::EMPTY) {
        return Ok((input, "".into()));
    }
    let (input, len) = length(input)?;
    match tag {
        string_tag::UTF8 => take(len).map(|bytes| String::from_utf8_lossy(bytes).into()).parse(input),
        string_tag::UTF16 if input[..len].is_ascii() => {
            take(len).map(|bytes| String::from_utf8_lossy(bytes).into()).parse(input)
        }
        string_tag::UTF16 => {
            count(number.map(|unit| unit as u16), len).map(|units| String::from_utf16_lossy(&units).into()).parse(input)
        }
        string_tag::LATIN1 => {
            take(len).map(|bytes: &[u8]| bytes.iter().map(|&b| char::from(b)).collect::<String>().into()).parse(input)
        }
        _ => fail("a string has an unknown encoding"),
    }
}

fn element<'a>(input: &'a [u8], strings: &[Arc<str>], depth: usize) -> Parsed<'a, Element> {
    if depth > MAX_DEPTH {
        return fail("its elements are nested more than 16 deep");
    }
    let text = |input| {
        let (input, index) = number(input)?;
        let found = usize::try_from(index).ok().and_then(|index| strings.get(index));
        found.map_or(fail("a string index is out of range"), |text| Ok((input, text.clone())))
    };
    let (input, (name, len)) = (text, length).parse(input)?;
    let (input, (attributes, len)) = (count((text, text), len), length).parse(input)?;
    let (input, children) = count(|input| element(input, strings, depth + 1), len).parse(input)?;
    Ok((input, Element { name, attributes, children }))
}

fn tree(input: &[u8]) -> Parsed<'_, Element> {
    let (input, len) = length(input)?;
    let (input, strings) = count(string, len).parse(input)?;
    element(input, &strings, 0)
}

/// Reads the body of a metadata record. The error is the cause, in words.
pub fn parse_metadata(body: &[u8]) -> Result<(Schema, Region), String> {
    let (_, root) = tree(body).map_err(|error| match error {
        nom::Err::Error(Fault(cause)) | nom::Err::Failure(Fault(cause)) => cause,
        nom::Err::Incomplete(_) => "it ends too early",
    })?;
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
    let Ok((_, root)) = tree(body) else { return Vec::new() };
    let mut faults = Vec::new();
    if root.named("region").next().is_none() {
        faults.push("the metadata has no region element, which the JDK needs");
    }
    let mut elements: Vec<_> = root.children.iter().collect();
    while let Some(element) = elements.pop() {
        if !["metadata", "region", "class", "field", "setting", "annotation"].contains(&&*element.name) {
            faults.push("the metadata has an unknown element, which Mission Control rejects");
        }
        let member = |key| element.get(key).filter(|_| &*element.name != "annotation").map(|value| &**value);
        if member("constantPool") == Some("false") || member("simpleType") == Some("false") {
            faults.push("the metadata spells out a flag as false, which the JDK reads as true");
        }
        if member("dimension").is_some_and(|dimension| dimension != "0" && dimension != "1") {
            faults.push("a field has more than one dimension, which Mission Control rejects");
        }
        elements.extend(&element.children);
    }
    faults
}

fn parse_type(class: &Element) -> Result<Type, String> {
    let mut ty = Type::new(class.id("id")?, class.require("name")?);
    ty.super_type = class.get("superType").cloned();
    ty.simple = class.get("simpleType").is_some_and(|flag| &**flag != "false");
    ty.annotations = parse_annotations(class)?;
    for element in class.named("field") {
        let mut field = Field::new(element.require("name")?, element.id("class")?);
        field.pooled = element.get("constantPool").is_some_and(|flag| &**flag != "false");
        field.array = element.get("dimension").is_some_and(|dimension| &**dimension != "0");
        field.annotations = parse_annotations(element)?;
        ty.fields.push(field);
    }
    for element in class.named("setting") {
        let default = element.get("defaultValue").cloned().unwrap_or_default();
        let mut setting = Setting::new(element.require("name")?, element.id("class")?, default);
        setting.annotations = parse_annotations(element)?;
        ty.settings.push(setting);
    }
    Ok(ty)
}

fn parse_annotations(owner: &Element) -> Result<Vec<Annotation>, String> {
    let parse = |element: &Element| {
        let mut annotation = Annotation::new(element.id("class")?);
        annotation.attributes = element.attributes.iter().filter(|(key, _)| &**key != "class").cloned().collect();
        Ok(annotation)
    };
    owner.named("annotation").map(parse).collect()
}

/// Appends the body of a metadata record. The same types give the same bytes.
pub fn write_metadata<'a>(out: &mut Vec<u8>, types: impl IntoIterator<Item = &'a Type>, region: &Region) {
    let metadata = Element { children: types.into_iter().map(type_element).collect(), ..Element::new("metadata") };
    let region = Element::new("region")
        .with("locale", region.locale.as_ref())
        .with("gmtOffset", Some(region.gmt_offset_millis))
        .with("dst", Some(region.dst_millis).filter(|&dst| dst != 0));
    let root = Element { children: vec![metadata, region], ..Element::new("root") };

    let (mut strings, mut tree) = (StringTable::default(), Vec::new());
    write_element(&mut tree, &root, &mut strings);
    varint::write(out, strings.indexes.len() as u64);
    out.extend(strings.bytes);
    out.extend(tree);
}

fn type_element(ty: &Type) -> Element {
    let mut class = Element::new("class")
        .with("id", Some(ty.id as i64))
        .with("name", Some(&ty.name))
        .with("superType", ty.super_type.as_ref())
        .with("simpleType", ty.simple.then_some(true));
    for field in &ty.fields {
        let element = Element::new("field")
            .with("name", Some(&field.name))
            .with("class", Some(field.type_id as i64))
            .with("constantPool", field.pooled.then_some(true))
            .with("dimension", field.array.then_some(1));
        class.children.push(annotated(element, &field.annotations));
    }
    for setting in &ty.settings {
        let element = Element::new("setting")
            .with("name", Some(&setting.name))
            .with("class", Some(setting.type_id as i64))
            .with("defaultValue", Some(&setting.default_value));
        class.children.push(annotated(element, &setting.annotations));
    }
    annotated(class, &ty.annotations)
}

fn annotated(mut owner: Element, annotations: &[Annotation]) -> Element {
    for annotation in annotations {
        let mut element = Element::new("annotation").with("class", Some(annotation.type_id as i64));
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

fn write_element<'a>(out: &mut Vec<u8>, element: &'a Element, strings: &mut StringTable<'a>) {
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
