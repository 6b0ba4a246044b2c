//! The model as plain structs. They carry the derive, which is where all codec logic is generated.
//!
//! The code names `jfrkit-format-spec` as `__jfrkit`, which `include_events!` binds.

use std::collections::HashMap;

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};
use syn::Ident;

use super::rust_names;
use crate::model::{EnumDecl, FieldDecl, Metadata, TypeDecl, scalar};
use crate::rules;

/// The arguments of a `#[jfr(...)]` attribute, without those that have their default.
#[derive(Default)]
struct Arguments(Vec<TokenStream>);

impl Arguments {
    fn put(&mut self, key: &str, value: Option<impl quote::ToTokens>) {
        let key = format_ident!("{key}");
        self.0.extend(value.map(|value| quote!(#key = #value)));
    }

    fn flag(&mut self, key: &str, value: bool, default: bool) {
        self.put(key, (value != default).then_some(value));
    }

    fn list(&mut self, key: &str, items: &[impl quote::ToTokens]) {
        self.put(key, (!items.is_empty()).then(|| quote!([#(#items),*])));
    }
}

/// The Rust source for checked metadata. `non_exhaustive` is for types that a library exports.
pub fn to_rust(metadata: &Metadata, non_exhaustive: bool) -> String {
    let idents = rust_names::for_types(metadata);
    let (of_structs, of_enums) = idents.split_at(metadata.types.len());
    let names = Names {
        structs: metadata.types.iter().map(|ty| &*ty.name).zip(of_structs).collect(),
        enums: metadata.enums.iter().map(|it| &*it.name).zip(of_enums).collect(),
    };
    let structs =
        metadata.types.iter().zip(of_structs).map(|(ty, ident)| struct_item(ty, ident, &names, non_exhaustive));
    let enums = metadata.enums.iter().zip(of_enums).map(|(it, ident)| enum_item(it, ident));
    prettyplease::unparse(&syn::parse2(quote!(#(#structs)* #(#enums)*)).expect("the generator emits whole items"))
}

/// The Rust name of each declared type.
struct Names<'a> {
    structs: HashMap<&'a str, &'a Ident>,
    enums: HashMap<&'a str, &'a Ident>,
}

fn enum_item(declared: &EnumDecl, ident: &Ident) -> TokenStream {
    let (names, variants) = (&declared.variants, rust_names::for_variants(&declared.variants));
    let docs = names.iter().map(|name| doc("The variant", name, &[]));
    let doc = doc("The enum", &declared.name, &[&declared.description]);
    let defaults = (0..names.len()).map(|position| (position == 0).then(|| quote!(#[default])));
    quote! {
        #[doc = #doc]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, __jfrkit::ValueType)]
        #[jfr(crate = __jfrkit)]
        #[allow(dead_code, unreachable_pub, non_camel_case_types, clippy::all, clippy::pedantic)]
        pub enum #ident { #(#[doc = #docs] #defaults #[jfr(name = #names)] #variants),* }
    }
}

fn struct_item(ty: &TypeDecl, ident: &Ident, idents: &Names<'_>, non_exhaustive: bool) -> TokenStream {
    let mut arguments = Arguments::default();
    arguments.put("name", Some(&ty.name));
    arguments.put("label", ty.label.as_ref());
    arguments.put("description", ty.description.as_ref());
    arguments.list("category", &ty.category);
    arguments.flag("experimental", ty.experimental, false);
    arguments.flag("simple", ty.simple, false);
    if let Some(event) = &ty.event {
        arguments.list("omit", &event.omitted.keys().collect::<Vec<_>>());
        arguments.flag("enabled", event.enabled, true);
        arguments.flag("stack_trace", event.stack_trace, true);
        arguments.put("threshold", event.threshold.as_ref());
        arguments.put("period", event.period.as_ref());
    }
    let arguments = arguments.0;
    let (derive, kind) = if ty.event.is_some() { (quote!(Event), "event") } else { (quote!(ValueType), "value type") };
    let doc = doc(&format!("The {kind}"), &ty.name, &[&ty.label, &ty.description]);
    let names = rust_names::for_fields(&ty.fields);
    let fields = ty.fields.iter().zip(&names).map(|(field, name)| field_item(field, name, idents));
    let non_exhaustive = non_exhaustive.then(|| quote!(#[non_exhaustive]));
    let defaults = ty.fields.iter().map(|field| match &*field.ty {
        "timestamp" if !field.optional => quote!(::std::time::UNIX_EPOCH),
        _ => quote!(::std::default::Default::default()),
    });
    quote! {
        #[doc = #doc]
        #[derive(Clone, Debug, PartialEq, __jfrkit::#derive)]
        #[jfr(crate = __jfrkit, #(#arguments),*)]
        #[allow(dead_code, unreachable_pub, non_camel_case_types, non_snake_case, clippy::all, clippy::pedantic)]
        #non_exhaustive
        pub struct #ident { #(#fields),* }

        // `SystemTime` has no default, so this cannot be derived.
        #[automatically_derived]
        #[allow(clippy::derivable_impls)]
        impl ::std::default::Default for #ident {
            fn default() -> Self {
                Self { #(#names: #defaults),* }
            }
        }
    }
}

fn field_item(field: &FieldDecl, name: &Ident, idents: &Names<'_>) -> TokenStream {
    let mut arguments = Arguments::default();
    arguments.put("name", Some(&field.name));
    arguments.put("label", field.label.as_ref());
    arguments.put("description", field.description.as_ref());
    arguments.put("unit", field.unit.as_ref());
    arguments.flag("pooled", field.pooled, false);
    arguments.put("max_len", field.max_len.map(Literal::usize_unsuffixed));
    arguments.put("max_item_len", field.max_item_len.map(Literal::usize_unsuffixed));
    arguments.put("relation", field.relation.as_ref());
    arguments.put("transition", field.transition.as_ref());
    arguments.flag("experimental", field.experimental, false);
    let arguments = arguments.0;
    let unit =
        field.unit.as_ref().map(|unit| format!("Unit: {}", unit.replace("ticks", "nanoseconds").replace('_', " ")));
    let doc = doc("The field", &field.name, &[&field.label, &field.description, &unit]);
    let ty = field_type(field, idents);
    quote!(#[doc = #doc] #[jfr(#(#arguments),*)] pub #name: #ty)
}

fn field_type(field: &FieldDecl, idents: &Names<'_>) -> TokenStream {
    let short = format_ident!("{}", scalar(&field.ty).unwrap_or("bool"));
    let mut ty = match (scalar(&field.ty), idents.structs.get(&*field.ty).or(idents.enums.get(&*field.ty))) {
        (Some("string"), _) => quote!(::std::string::String),
        (Some("duration"), _) => quote!(::std::time::Duration),
        (Some("timestamp"), _) => quote!(::std::time::SystemTime),
        (Some(_), _) => quote!(#short),
        (None, Some(ident)) => quote!(#ident),
        (None, None) => {
            let standard = format_ident!("{}", rules::short_name(&field.ty));
            quote!(__jfrkit::#standard)
        }
    };
    let is_reference = field.pooled && scalar(&field.ty).is_none() && !idents.enums.contains_key(&*field.ty);
    if is_reference {
        ty = quote!(::std::sync::Arc<#ty>);
    }
    if field.array {
        ty = quote!(::std::vec::Vec<#ty>);
    }
    // Any key may be missing from its pool. In an array that makes `jfr print` fail, so there it cannot be written.
    if field.optional || is_reference && !field.array { quote!(::std::option::Option<#ty>) } else { ty }
}

/// One line of plain text, so that nothing from the file becomes a link, markup or a doctest.
fn doc(kind: &str, name: &str, sentences: &[&Option<String>]) -> String {
    let printable = |c: &char| matches!(c, '"' | '\'' | '\\') || c.escape_debug().len() == 1;
    let name: String = name.chars().filter(|c| printable(c) && *c != '`').collect();
    let mut doc = format!(" {kind} `{name}`.");
    for sentence in sentences.iter().copied().flatten() {
        for word in sentence.trim_end().trim_end_matches('.').split_whitespace() {
            doc.push(' ');
            for c in word.chars().filter(printable) {
                doc.extend("\\`*_[]<>~".contains(c).then_some('\\'));
                doc.push(c);
            }
        }
        doc.push('.');
    }
    doc
}
