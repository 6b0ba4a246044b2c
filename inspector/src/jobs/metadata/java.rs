//! A type as a Java class.

use jfrkit_decoder::{Annotation, Field, Primitive, Schema, Type};

use crate::text::spell::terminal_safe;

pub(super) fn declaration(schema: &Schema, ty: &Type) -> String {
    let mut text = String::new();
    if ty.name().contains('.') {
        text += &format!("@Name(\"{}\")\n", ty.name());
    }
    let others = ty.annotations().iter().filter(|each| each.name() != "jdk.jfr.Name");
    text.extend(others.map(|each| annotation(schema, each) + "\n"));
    let extends = ty.super_type.as_ref().map(|name| format!(" extends {name}")).unwrap_or_default();
    text += &format!("class {}{extends} {{\n", ty.short_name());
    let fields: Vec<_> = ty.fields().iter().map(|each| field(schema, each, ty)).collect();
    terminal_safe(&format!("{text}{}}}\n\n", fields.join("\n"))).into_owned()
}

fn field(schema: &Schema, field: &Field, owner: &Type) -> String {
    let annotations: String =
        field.annotations().iter().map(|each| format!("  {}\n", annotation(schema, each))).collect();
    let ty = schema.type_of(field);
    let shown = if ty.is_simple() { schema.type_of(&ty.fields()[0]) } else { ty };
    let is_static = owner.super_type.as_deref() == Some("jdk.jfr.SettingControl");
    let (modifier, brackets) = (if is_static { "static " } else { "" }, if field.is_array() { "[]" } else { "" });
    format!("{annotations}  {modifier}{}{brackets} {};\n", shown.short_name(), field.name())
}

fn annotation(schema: &Schema, annotation: &Annotation) -> String {
    let Some(ty) = schema.type_with_id(annotation.type_id) else { return format!("@Undeclared{}", annotation.type_id) };
    let value = |member: &Field| {
        let is_text = schema.type_of(member).primitive() == Some(Primitive::String);
        let spell = |text: &str| if is_text { format!("\"{text}\"") } else { text.to_owned() };
        if !member.is_array() {
            return annotation.value(member.name()).map_or("null".to_owned(), spell);
        }
        match annotation.values(member.name())[..] {
            [only] => spell(only),
            ref several => format!("{{{}}}", several.iter().copied().map(spell).collect::<Vec<_>>().join(", ")),
        }
    };
    let members = match ty.fields() {
        [] => return format!("@{}", ty.short_name()),
        [only] => value(only),
        several => {
            several.iter().map(|member| format!("{}={}", member.name(), value(member))).collect::<Vec<_>>().join(", ")
        }
    };
    format!("@{}({members})", ty.short_name())
}
