//! Spells the model in the TOML dialect.

use toml_writer::{ToTomlValue, TomlStringBuilder};

use crate::model::{EnumDecl, FieldDecl, Metadata, TypeDecl, pooled_by_default};

/// `key = value` pairs, without those that have their default.
#[derive(Default)]
struct Pairs(Vec<String>);

impl Pairs {
    fn put(&mut self, key: &str, value: Option<impl ToString>) {
        self.0.extend(value.map(|value| format!("{key} = {}", value.to_string())));
    }

    fn text(&mut self, key: &str, value: Option<&String>) {
        self.put(key, value.map(|text| quoted(text)));
    }

    fn flag(&mut self, key: &str, value: bool, default: bool) {
        self.put(key, (value != default).then_some(value));
    }

    fn list<'a>(&mut self, key: &str, items: impl Iterator<Item = &'a str>) {
        let items: Vec<_> = items.map(quoted).collect();
        self.put(key, (!items.is_empty()).then(|| format!("[{}]", items.join(", "))));
    }
}

/// TOML lets the C1 controls through, and terminals obey them.
fn quoted(text: &str) -> String {
    let quoted = TomlStringBuilder::new(text).as_basic().to_toml_value();
    quoted.chars().map(|c| if c.is_control() { format!("\\u{:04X}", c as u32) } else { c.into() }).collect()
}

impl Metadata {
    /// Text that reads back as the same model.
    pub fn to_toml(&self) -> String {
        Vec::from_iter(self.types.iter().map(type_table).chain(self.enums.iter().map(enum_table))).join("\n")
    }
}

fn enum_table(declared: &EnumDecl) -> String {
    let mut pairs = Pairs::default();
    pairs.text("name", Some(&declared.name));
    pairs.text("rust_name", declared.rust_name.as_ref());
    pairs.text("description", declared.description.as_ref());
    pairs.list("variants", declared.variants.iter().map(String::as_str));
    format!("[[enum]]\n{}\n", pairs.0.join("\n"))
}

fn type_table(ty: &TypeDecl) -> String {
    let mut pairs = Pairs::default();
    pairs.text("name", Some(&ty.name));
    pairs.text("rust_name", ty.rust_name.as_ref());
    pairs.text("label", ty.label.as_ref());
    pairs.text("description", ty.description.as_ref());
    pairs.list("category", ty.category.iter().map(String::as_str));
    pairs.flag("experimental", ty.experimental, false);
    pairs.flag("simple", ty.simple, false);
    if let Some(event) = &ty.event {
        pairs.list("omit", event.omitted.keys());
        pairs.flag("enabled", event.enabled, true);
        pairs.flag("stack_trace", event.stack_trace, true);
        pairs.text("threshold", event.threshold.as_ref());
        pairs.text("period", event.period.as_ref());
    }
    let fields: String = ty.fields.iter().map(field_line).collect();
    pairs.put("fields", (!fields.is_empty()).then(|| format!("[\n{fields}]")));
    format!("[[{}]]\n{}\n", if ty.event.is_some() { "event" } else { "type" }, pairs.0.join("\n"))
}

fn field_line(field: &FieldDecl) -> String {
    let mut pairs = Pairs::default();
    pairs.text("name", Some(&field.name));
    pairs.text("rust_name", field.rust_name.as_ref());
    pairs.text("type", Some(&field.ty));
    pairs.text("unit", field.unit.as_ref());
    pairs.flag("array", field.array, false);
    pairs.flag("pooled", field.pooled, pooled_by_default(&field.ty));
    pairs.flag("optional", field.optional, false);
    pairs.put("max_len", field.max_len);
    pairs.put("max_item_len", field.max_item_len);
    pairs.text("relation", field.relation.as_ref());
    pairs.text("transition", field.transition.as_ref());
    pairs.flag("experimental", field.experimental, false);
    pairs.text("label", field.label.as_ref());
    pairs.text("description", field.description.as_ref());
    format!("  {{ {} }},\n", pairs.0.join(", "))
}
