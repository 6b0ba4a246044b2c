//! Rust identifiers for names that may be keywords, hold dots or `$`, or clash once converted.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};
use quote::format_ident;
use syn::Ident;

use crate::model::{FieldDecl, Metadata};
use crate::rules::short_name;

/// Checks a name that the file chose with `rust_name`.
pub(super) fn check<'a>(name: Option<&'a str>, taken: &mut HashSet<&'a str>) -> Result<(), String> {
    match name {
        Some(name) if !is_identifier(name) => Err(format!("`{name}` is not a Rust identifier")),
        Some(name) if !taken.insert(name) => Err(format!("the Rust name `{name}` is given twice")),
        _ => Ok(()),
    }
}

fn is_identifier(name: &str) -> bool {
    // `gen` is reserved only from the 2024 edition on, so syn lets it through.
    name != "gen" && syn::parse_str::<Ident>(name).is_ok_and(|ident| ident == name)
}

fn camel(name: &str) -> String {
    let parts = name.split(|c: char| !c.is_alphanumeric());
    parts
        .map(|part| if part.starts_with(char::is_uppercase) { part.into() } else { part.to_upper_camel_case() })
        .collect()
}

/// Of the structs and then the enums. A type takes the last part of its name or, if another type has that too, all of it.
pub(super) fn for_types(metadata: &Metadata) -> Vec<Ident> {
    let structs = metadata.types.iter().map(|ty| (&*ty.name, ty.rust_name.as_deref(), ty.event.is_some()));
    let types =
        Vec::from_iter(structs.chain(metadata.enums.iter().map(|it| (&*it.name, it.rust_name.as_deref(), false))));
    let short: Vec<_> = types.iter().map(|(name, ..)| camel(short_name(name))).collect();
    let names = types.iter().zip(&short).map(|(&(full, chosen, is_event), name)| {
        // Between an event and a value type, the event keeps the short name.
        let rivals = types.iter().zip(&short).filter(|((.., is_an_event_too), _)| *is_an_event_too || !is_event);
        let shared = rivals.filter(|(_, other)| *other == name).count() > 1;
        (chosen, if shared { camel(full) } else { name.clone() })
    });
    unique(names.collect(), "Type", "")
}

pub(super) fn for_variants(variants: &[String]) -> Vec<Ident> {
    unique(variants.iter().map(|variant| (None, variant.to_upper_camel_case())).collect(), "Variant", "")
}

pub(super) fn for_fields(fields: &[FieldDecl]) -> Vec<Ident> {
    unique(fields.iter().map(|field| (field.rust_name.as_deref(), field.name.to_snake_case())).collect(), "field_", "_")
}

/// Takes each chosen name as it is, and mends each derived one until it is valid and free.
fn unique(names: Vec<(Option<&str>, String)>, prefix: &str, separator: &str) -> Vec<Ident> {
    let mut taken: HashSet<String> = names.iter().filter_map(|(chosen, _)| chosen.map(str::to_owned)).collect();
    let mut mend = |derived: String| {
        let ascii: String = derived.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').collect();
        let mut valid =
            [format!("{derived}_"), format!("{prefix}{ascii}")].into_iter().filter(|name| is_identifier(name));
        let base = if is_identifier(&derived) { derived } else { valid.next().unwrap_or_default() };
        let (mut name, mut count) = (base.clone(), 1);
        while !taken.insert(name.clone()) {
            count += 1;
            name = format!("{}{separator}{count}", base.trim_end_matches('_'));
        }
        name
    };
    let names = names.into_iter().map(|(chosen, derived)| chosen.map_or_else(|| mend(derived), str::to_owned));
    names.map(|name| format_ident!("{name}")).collect()
}
