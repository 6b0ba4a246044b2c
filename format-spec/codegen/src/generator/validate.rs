//! The checks that span declarations, and those that hold for both dialects.

use std::collections::{HashMap, HashSet};

use super::{Fault, rust_names};
use crate::model::{Metadata, TypeDecl, scalar};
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
    let mut acyclic = HashSet::new();
    for ty in &metadata.types {
        check_fields(ty, &declared)?;
        check_cycles(ty, &declared, &mut Vec::new(), &mut acyclic)?;
    }
    Ok(metadata)
}

fn check_fields(ty: &TypeDecl, declared: &Declared<'_>) -> Result<(), Fault> {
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
        match declared.get(&*field.ty) {
            Some(target) if target.event.is_some() => {
                return Err(fault(format!("`{}` is an event, and a field can hold only a value type", field.ty)));
            }
            None if scalar(&field.ty).is_none() && !STANDARD_TYPES.contains(&&*field.ty) => {
                let near = declared.keys().filter(|name| rules::short_name(name) == field.ty).min();
                let hint = near.map(|name| format!(" (did you mean `{name}`?)")).unwrap_or_default();
                return Err(fault(format!("unknown type `{}`{hint}", field.ty)));
            }
            _ => {}
        }
        field.check(ty.event.as_ref().map(|event| event.omitted)).map_err(fault)?;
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
