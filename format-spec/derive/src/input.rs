//! The annotated struct, checked as far as its syntax allows. What depends on the fields' types is checked by
//! constants in the generated code.

use heck::ToLowerCamelCase;
use jfrkit_codegen::model::{EventDecl, FieldDecl, Omit, TypeDecl};
use jfrkit_codegen::rules;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, GenericParam, Generics, Ident, Path, Result};

use crate::attributes::{Arguments, at};

pub(crate) struct Input<'a> {
    pub(crate) ident: &'a Ident,
    pub(crate) generics: &'a Generics,
    pub(crate) krate: Path,
    /// A struct that borrows cannot be read back.
    pub(crate) readable: bool,
    /// Its own list of fields stays empty.
    pub(crate) decl: TypeDecl,
    pub(crate) fields: Vec<Field<'a>>,
    pub(crate) skipped: Vec<&'a Ident>,
}

/// The bytes that a field with `display` keeps, unless it says otherwise.
const DISPLAY_LEN: usize = 1024;

pub(crate) struct Field<'a> {
    pub(crate) ident: &'a Ident,
    pub(crate) ty: &'a syn::Type,
    pub(crate) decl: FieldDecl,
    pub(crate) is_displayed: bool,
}

impl<'a> Input<'a> {
    pub(crate) fn parse(input: &'a DeriveInput, is_event: bool, krate: Path) -> Result<Self> {
        let ident = &input.ident;
        let declared = match &input.data {
            Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => &data.fields,
            _ => return Err(Error::new(ident.span(), "expected a struct with named fields")),
        };
        if let Some(parameter) = input.generics.params.iter().find(|it| !matches!(it, GenericParam::Lifetime(_))) {
            return Err(Error::new(parameter.span(), "a JFR type has one layout, so only lifetimes can be generic"));
        }

        let mut arguments = Arguments::parse(&input.attrs)?;
        let name = match arguments.checked("name", rules::check_type_name)? {
            Some(name) => name,
            None => at(ident.span(), rules::check_type_name(&ident.unraw().to_string()))
                .map(|()| ident.unraw().to_string())?,
        };
        let decl = TypeDecl {
            name,
            label: arguments.text("label")?.map(|text| text.value()),
            description: arguments.text("description")?.map(|text| text.value()),
            category: arguments.list("category")?.iter().map(|text| text.value()).collect(),
            experimental: arguments.flag("experimental", false)?,
            simple: !is_event && arguments.flag("simple", false)?,
            event: is_event.then(|| parse_event(&mut arguments)).transpose()?,
            ..TypeDecl::default()
        };
        let write_only = arguments.flag("write_only", false)?;
        let krate = arguments.path("crate")?.unwrap_or(krate);
        arguments.finish()?;

        let (mut fields, mut skipped) = (Vec::<Field<'a>>::new(), Vec::new());
        for declared in declared {
            let Some(field) = parse_field(declared, &decl)? else {
                skipped.extend(&declared.ident);
                continue;
            };
            if fields.iter().any(|earlier| earlier.decl.name == field.decl.name) {
                return Err(Error::new(field.ident.span(), format!("two fields are named `{}`", field.decl.name)));
            }
            if !field.decl.pooled
                && !field.is_displayed
                && mentions(field.ty.to_token_stream(), &["Self", &ident.to_string()])
            {
                let cause = "a type cannot contain itself inline: add `#[jfr(pooled)]`";
                return Err(Error::new(field.ident.span(), cause));
            }
            fields.push(field);
        }
        if !is_event && fields.is_empty() {
            return Err(Error::new(ident.span(), rules::EMPTY_VALUE_TYPE));
        }
        if decl.simple && fields.len() != 1 {
            return Err(Error::new(ident.span(), rules::SIMPLE_NEEDS_ONE_FIELD));
        }
        let borrows = fields.iter().any(|field| field.is_displayed || mentions(field.ty.to_token_stream(), &["&"]));
        let readable = !write_only && !borrows && input.generics.params.is_empty();
        Ok(Self { ident, generics: &input.generics, krate, readable, decl, fields, skipped })
    }
}

fn parse_event(arguments: &mut Arguments) -> Result<EventDecl> {
    let mut omitted = Omit::default();
    for key in arguments.list("omit")? {
        at(key.span(), omitted.add(&key.value()))?;
    }
    Ok(EventDecl {
        omitted,
        enabled: arguments.flag("enabled", true)?,
        stack_trace: arguments.flag("stack_trace", true)?,
        threshold: arguments.checked("threshold", rules::parse_duration)?,
        period: arguments.checked("period", rules::parse_period)?,
    })
}

/// `None` if it is skipped.
fn parse_field<'a>(field: &'a syn::Field, owner: &TypeDecl) -> Result<Option<Field<'a>>> {
    let ident = field.ident.as_ref().ok_or_else(|| Error::new(field.span(), "expected a named field"))?;
    let mut arguments = Arguments::parse(&field.attrs)?;
    if arguments.flag("skip", false)? {
        return arguments.finish().map(|()| None);
    }
    let is_displayed = arguments.flag("display", false)?;
    let decl = FieldDecl {
        name: arguments.text("name")?.map_or_else(|| ident.unraw().to_string().to_lower_camel_case(), |it| it.value()),
        label: arguments.text("label")?.map(|text| text.value()),
        description: arguments.text("description")?.map(|text| text.value()),
        unit: arguments.checked("unit", rules::check_unit)?,
        pooled: arguments.flag("pooled", false)?,
        optional: arguments.flag("default", false)?,
        max_len: arguments.length("max_len")?.or(is_displayed.then_some(DISPLAY_LEN)),
        max_item_len: arguments.length("max_item_len")?,
        relation: arguments.checked("relation", rules::check_type_name)?,
        transition: arguments.checked("transition", rules::check_transition)?,
        experimental: arguments.flag("experimental", false)?,
        ..FieldDecl::default()
    };
    arguments.finish()?;
    let omitted = owner.event.as_ref().map(|event| event.omitted);
    at(ident.span(), rules::check_field_name(&decl.name, decl.unit.as_deref(), omitted))?;
    Ok(Some(Field { ident, ty: &field.ty, decl, is_displayed }))
}

/// Whether one of `words` stands in the tokens, other than as a later segment of a path.
fn mentions(tokens: TokenStream, words: &[&str]) -> bool {
    let mut in_path = false;
    tokens.into_iter().any(|token| {
        let found = match &token {
            TokenTree::Group(group) => mentions(group.stream(), words),
            _ => !in_path && words.contains(&&*token.to_string()),
        };
        in_path = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':');
        found
    })
}
