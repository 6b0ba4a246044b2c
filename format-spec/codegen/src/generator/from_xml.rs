//! The front end for HotSpot's XML dialect. Unknown attributes are ignored, since each JDK adds some.

use std::collections::HashMap;

use roxmltree::{Document, Node};

use super::Fault;
use crate::model::{EventDecl, FieldDecl, Metadata, Offset, Omit, TypeDecl, scalar, unsigned};
use crate::rules::{self, STANDARD_TYPES};

/// The elements that give meaning to names, by their element name and `name` attribute.
struct Definitions<'a>(HashMap<(&'a str, &'a str), Node<'a, 'a>>);

fn fault(node: Node<'_, '_>, cause: String) -> Fault {
    (Offset(node.range().start), cause)
}

fn text(node: Node<'_, '_>, key: &str) -> Option<String> {
    node.attribute(key).map(str::to_owned)
}

fn required<'a>(node: Node<'a, '_>, key: &str) -> Result<&'a str, Fault> {
    node.attribute(key).ok_or_else(|| fault(node, format!("<{}> needs `{key}`", node.tag_name().name())))
}

fn parsed<T: std::str::FromStr>(node: Node<'_, '_>, key: &str, expected: &str) -> Result<Option<T>, Fault> {
    node.attribute(key).map(str::parse).transpose().map_err(|_| fault(node, format!("`{key}` must be {expected}")))
}

fn flag(node: Node<'_, '_>, key: &str, default: bool) -> Result<bool, Fault> {
    Ok(parsed(node, key, "\"true\" or \"false\"")?.unwrap_or(default))
}

/// HotSpot's names have no package; one that has a dot is taken as it is.
fn qualified(package: &str, name: &str) -> String {
    if name.contains('.') { name.to_owned() } else { format!("{package}.{name}") }
}

pub(super) fn parse(source: &str) -> Result<Metadata, Fault> {
    let document = Document::parse(source).map_err(|error| {
        let before = source.split_inclusive('\n').take((error.pos().row as usize).saturating_sub(1));
        (Offset(before.map(str::len).sum()), error.to_string())
    })?;
    let root = document.root_element();
    if !root.has_tag_name("Metadata") {
        return Err(fault(root, "the root element must be <Metadata>".into()));
    }
    let elements = || root.children().filter(Node::is_element);
    let mut definitions = Definitions(HashMap::new());
    for node in elements() {
        let (tag, name) = (node.tag_name().name(), required(node, "name")?);
        if !["Event", "Type", "Relation", "XmlType", "XmlContentType"].contains(&tag) {
            return Err(fault(node, format!("unknown element <{tag}>")));
        }
        if definitions.0.insert((tag, name), node).is_some() {
            return Err(fault(node, format!("the {tag} `{name}` is declared twice")));
        }
    }
    let types = elements().filter(|node| node.has_tag_name("Event") || node.has_tag_name("Type"));
    let types = types.map(|node| definitions.parse_type(node)).collect::<Result<_, _>>()?;
    Ok(Metadata { types, enums: Vec::new() })
}

impl<'a> Definitions<'a> {
    fn find(&self, tag: &'a str, name: &'a str) -> Option<Node<'a, 'a>> {
        self.0.get(&(tag, name)).copied()
    }

    fn type_name(&self, name: &'a str) -> String {
        let standard = || STANDARD_TYPES.into_iter().find(|full| rules::short_name(full) == name);
        let java_type = self.find("XmlType", name).and_then(|node| node.attribute("javaType"));
        let known = scalar(java_type.unwrap_or(name)).or(java_type).or_else(standard);
        known.map_or_else(|| qualified("jdk.types", name), str::to_owned)
    }

    fn parse_type(&self, node: Node<'a, 'a>) -> Result<TypeDecl, Fault> {
        let (name, is_event) = (required(node, "name")?, node.has_tag_name("Event"));
        let fields = node.children().filter(Node::is_element).map(|child| self.parse_field(child));
        let fields = fields.collect::<Result<Vec<_>, _>>()?;
        let category = node.attribute("category").into_iter().flat_map(|list| list.split(',')).map(str::trim);
        Ok(TypeDecl {
            at: Offset(node.range().start),
            name: if is_event { qualified("jdk", name) } else { self.type_name(name) },
            rust_name: None,
            label: text(node, "label"),
            description: text(node, "description"),
            category: category.filter(|part| !part.is_empty()).map(str::to_owned).collect(),
            experimental: flag(node, "experimental", false)?,
            simple: !is_event && fields.len() == 1,
            event: is_event.then(|| parse_event(node)).transpose()?,
            fields,
        })
    }

    fn parse_field(&self, node: Node<'a, 'a>) -> Result<FieldDecl, Fault> {
        if !node.has_tag_name("Field") {
            return Err(fault(node, format!("expected <Field>, not <{}>", node.tag_name().name())));
        }
        let spelled = required(node, "type")?;
        let xml_type = self.find("XmlType", spelled);
        let mut ty = self.type_name(spelled);
        if let Some(xml_type) = xml_type
            && flag(xml_type, "unsigned", false)?
        {
            ty = unsigned(&ty);
        }
        let content_type = node.attribute("contentType").or_else(|| xml_type?.attribute("contentType"));
        let annotations = content_type.and_then(|name| self.find("XmlContentType", name)?.attribute("annotation"));
        let relation = node.attribute("relation");
        if let Some(name) = relation.filter(|name| self.find("Relation", name).is_none()) {
            return Err(fault(node, format!("unknown relation `{name}`")));
        }
        Ok(FieldDecl {
            at: Offset(node.range().start),
            name: required(node, "name")?.to_owned(),
            rust_name: None,
            label: text(node, "label"),
            description: text(node, "description"),
            unit: annotations.and_then(unit).map(str::to_owned),
            array: flag(node, "array", false)?,
            pooled: scalar(&ty).is_none() && !flag(node, "struct", false)?,
            optional: flag(node, "optional", false)?,
            max_len: parsed::<u32>(node, "maxLength", "a whole number")?.map(|len| len as usize),
            max_item_len: parsed::<u32>(node, "maxItemLength", "a whole number")?.map(|len| len as usize),
            relation: relation.map(|name| qualified("jdk.types", name)),
            transition: text(node, "transition"),
            experimental: flag(node, "experimental", false)?,
            ty,
        })
    }
}

fn parse_event(node: Node<'_, '_>) -> Result<EventDecl, Fault> {
    let period = text(node, "period");
    period.as_deref().map(rules::parse_period).transpose().map_err(|cause| fault(node, cause))?;
    // In this dialect, `startTime="false"` means that the event has no duration.
    let duration = flag(node, "startTime", true)? && period.is_none() || flag(node, "cutoff", false)?;
    let stack_trace = flag(node, "stackTrace", false)? && period.is_none();
    let omitted = Omit { duration: !duration, thread: !flag(node, "thread", false)?, stack_trace: !stack_trace };
    Ok(EventDecl { omitted, period, ..EventDecl::default() })
}

/// The unit that a list of annotations, such as `jdk.jfr.DataAmount(BYTES), jdk.jfr.Frequency`, stands for.
fn unit(annotations: &str) -> Option<&'static str> {
    let mut names: Vec<_> = annotations.split(',').map(|name| name.trim().trim_start_matches("jdk.jfr.")).collect();
    names.sort_unstable();
    match names[..] {
        ["DataAmount(BYTES)"] => Some("bytes"),
        ["DataAmount(BITS)"] => Some("bits"),
        ["DataAmount(BYTES)", "Frequency"] => Some("bytes_per_second"),
        ["DataAmount(BITS)", "Frequency"] => Some("bits_per_second"),
        ["Frequency"] => Some("hertz"),
        ["Percentage"] => Some("percentage"),
        ["MemoryAddress"] => Some("address"),
        ["Timestamp(TICKS)"] => Some("epoch_nanoseconds"),
        ["Timestamp(MILLISECONDS_SINCE_EPOCH)"] => Some("epoch_milliseconds"),
        [one] => rules::TIMESPAN_UNITS.into_iter().find(|unit| one.eq_ignore_ascii_case(&format!("Timespan({unit})"))),
        _ => None,
    }
}
