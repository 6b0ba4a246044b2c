//! The checks that span declarations, and those that hold for both dialects.

use std::collections::{HashMap, HashSet};

use super::{Fault, rust_names};
use crate::model::{EnumDecl, FieldDecl, Metadata, TypeDecl, scalar};
use crate::rules::{self, STANDARD_TYPES};

type Declared<'a> = HashMap<&'a str, &'a TypeDecl>;

pub(super) fn validate(mut metadata: Metadata) -> Result<Metadata, Fault> {
    // A recording has one type of each name, and the writer's threads and stack traces use the standard ones.
    metadata.types.retain(|ty| ty.event.is_some() || !STANDARD_TYPES.contains(&&*ty.name));
    let mut declared = Declared::new();
    let mut rust_names = HashSet::new();
    for ty in &metadata.types {
        rules::check_declared_name(&ty.name).map_err(|cause| (ty.at, cause))?;
        if declared.insert(&ty.name, ty).is_some() {
            return Err((ty.at, format!("the type `{}` is declared twice", ty.name)));
        }
        rust_names::check(ty.rust_name.as_deref(), &mut rust_names).map_err(|cause| (ty.at, cause))?;
    }
    let mut enums = HashSet::new();
    for it in &metadata.enums {
        if declared.contains_key(&*it.name) || !enums.insert(&*it.name) {
            return Err((it.at, format!("the type `{}` is declared twice", it.name)));
        }
        let checked = check_enum(it).and_then(|()| rust_names::check(it.rust_name.as_deref(), &mut rust_names));
        checked.map_err(|cause| (it.at, cause))?;
    }
    let mut acyclic = HashSet::new();
    for ty in &metadata.types {
        check_fields(ty, &declared, &enums)?;
        check_cycles(ty, &declared, &mut Vec::new(), &mut acyclic)?;
    }
    Ok(metadata)
}

fn check_enum(EnumDecl { name, variants, .. }: &EnumDecl) -> Result<(), String> {
    rules::check_declared_name(name)?;
    let mut seen = HashSet::new();
    match variants.iter().find(|&variant| !seen.insert(variant)) {
        _ if scalar(name).is_some() || STANDARD_TYPES.into_iter().any(|it| rules::short_name(it) == name) => {
            Err(format!("`{name}` is the name of a built-in type"))
        }
        Some(variant) => Err(format!("the variant `{variant}` is given twice")),
        None if variants.is_empty() => Err("an enum needs one or more `variants`".into()),
        None => Ok(()),
    }
}

fn check_fields(ty: &TypeDecl, declared: &Declared<'_>, enums: &HashSet<&str>) -> Result<(), Fault> {
    if ty.event.is_none() && ty.fields.is_empty() {
        return Err((ty.at, rules::EMPTY_VALUE_TYPE.into()));
    }
    if ty.simple && ty.fields.len() != 1 {
        return Err((ty.at, rules::SIMPLE_NEEDS_ONE_FIELD.into()));
    }
    let (mut names, mut rust_names) = (HashSet::new(), HashSet::new());
    for field in &ty.fields {
        let fault = |cause: String| (field.at, format!("{}.{}: {cause}", ty.name, field.name));
        if !names.insert(&field.name) {
            return Err(fault("the field is declared twice".into()));
        }
        let as_text = enums.contains(&*field.ty).then(|| FieldDecl { ty: "string".into(), ..field.clone() });
        let stored = as_text.as_ref().unwrap_or(field);
        if as_text.is_some() && field.max_len.filter(|_| !field.array).or(field.max_item_len).is_some() {
            return Err(fault("a variant's name that is cut could not be read back: drop the limit".into()));
        }
        match declared.get(&*field.ty) {
            Some(target) if target.event.is_some() => {
                return Err(fault(format!("`{}` is an event, and a field can hold only a value type", field.ty)));
            }
            None if scalar(&stored.ty).is_none() && !STANDARD_TYPES.contains(&&*field.ty) => {
                let near = declared.keys().chain(enums).filter(|name| rules::short_name(name) == field.ty).min();
                let hint = near.map(|name| format!(" (did you mean `{name}`?)")).unwrap_or_default();
                return Err(fault(format!("unknown type `{}`{hint}", field.ty)));
            }
            _ => {}
        }
        stored.check(ty.event.as_ref().map(|event| event.omitted)).map_err(fault)?;
        rust_names::check(field.rust_name.as_deref(), &mut rust_names).map_err(fault)?;
    }
    Ok(())
}

fn check_cycles<'a>(
    ty: &'a TypeDecl,
    declared: &Declared<'a>,
    path: &mut Vec<&'a str>,
    acyclic: &mut HashSet<&'a str>,
) -> Result<(), Fault> {
    if acyclic.contains(&*ty.name) {
        return Ok(());
    }
    path.push(&ty.name);
    for field in ty.fields.iter().filter(|field| !field.pooled) {
        if let Some(start) = path.iter().position(|name| *name == field.ty) {
            let cycle = format!("{} -> {}", path[start..].join(" -> "), field.ty);
            return Err((field.at, format!("a type contains itself inline ({cycle}): pool one of these fields")));
        }
        if let Some(target) = declared.get(&*field.ty) {
            check_cycles(target, declared, path, acyclic)?;
        }
    }
    acyclic.extend(path.pop());
    Ok(())
}
