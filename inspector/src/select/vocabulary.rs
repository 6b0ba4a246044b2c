//! Whether the fields that a user typed exist, and what they hold. Any chunk may be the first to declare one.

use std::collections::{BTreeMap, BTreeSet};

use jfrkit_decoder::Schema;

use super::Filter;
use super::plan::{CellKind, Condition, Select, fit};
use crate::error::{Error, Result};
use crate::jvm::types::modern_name;

#[derive(Default)]
pub(super) struct Vocabulary {
    fields: BTreeMap<String, Sightings>,
    /// The types that the filter accepts, if there are fields to look for.
    types: BTreeSet<String>,
}

#[derive(Default)]
struct Sightings {
    /// Each thing that the field holds, with the first type in which it does.
    kinds: Vec<(CellKind, String)>,
    /// Until it is found: the fields that could have been meant.
    near: Vec<String>,
}

impl Vocabulary {
    pub(super) fn look_for(&mut self, field: &str) {
        self.fields.entry(field.to_owned()).or_default();
    }

    /// Takes what `other` found of each field for what the field holds with `prefix` in front.
    pub(super) fn adopt(&mut self, prefix: &str, other: Self) {
        for (field, sightings) in other.fields {
            self.fields.entry(format!("{prefix}{field}")).and_modify(|own| own.kinds = sightings.kinds);
        }
    }

    pub(super) fn kinds(&self, field: &str) -> &[(CellKind, String)] {
        self.fields.get(field).map_or(&[], |sightings| &sightings.kinds)
    }

    /// Fails if a condition's value fits its field in none of the types so far.
    pub(super) fn add(&mut self, filter: &Filter, schema: &Schema) -> Result<()> {
        for ty in
            schema.event_types().filter(|ty| !self.fields.is_empty() && filter.accepts_type(ty)).collect::<Vec<_>>()
        {
            self.types.insert(modern_name(ty).into_owned());
            for (field, Sightings { kinds, near }) in &mut self.fields {
                match Select::Named(field).kind(schema, ty) {
                    Some(kind) if kinds.iter().all(|&(known, _)| known != kind) => {
                        kinds.push((kind, modern_name(ty).into_owned()));
                    }
                    None if kinds.is_empty() => {
                        let mut more = fit::fields_near(schema, ty, field);
                        more.retain(|name| !near.contains(name));
                        near.extend(more);
                    }
                    _ => {}
                }
            }
        }
        for comparison in Condition::comparisons(filter.conditions()) {
            let fits = self.kinds(&comparison.field).iter().map(|&(kind, _)| fit::comparison(comparison, kind));
            fits.reduce(|first, later| later.or(first)).transpose().map_err(Error::new)?;
        }
        Ok(())
    }

    /// Fails if there are types, and a field is in none of them.
    pub(super) fn check_all_found(&self) -> Result<()> {
        let mut missing = self.fields.iter().filter(|(_, sightings)| sightings.kinds.is_empty());
        let (Some((field, Sightings { near, .. })), Some(first)) = (missing.next(), self.types.first()) else {
            return Ok(());
        };
        let is_one = self.types.len() == 1;
        let subject = if is_one { format!("{first} has no") } else { "none of the event types has a".to_owned() };
        Err(Error::new(match Select::called(field) {
            Some(Select::During(_)) => format!("`{field}` needs --during, to say which events lie around these"),
            Some(Select::TopName | Select::Site) => format!("{subject} stack trace, so there is no `{field}`"),
            _ if is_one => fit::no_such_field(first, field, near),
            _ => format!("{subject} field `{field}`{}", fit::nearest_field(field, near)),
        }))
    }
}
