//! Fields that are replaced whole: for their own name, or for the name that another field gives them.

use std::borrow::Cow;

use jfrkit_decoder::Type;
use jfrkit_decoder::raw::{Layouts, Meaning, Slot, Stored};
use jfrkit_format_spec::secrets::{Telling, is_among, words};

use super::{Redactor, Tally, identities};
use crate::jvm::types::{Known, modern_name};
use crate::walk::{Guard, Guarded, holds_text};

/// Readers depend on these.
const STANDARD_FIELDS: &str = "startTime duration eventThread stackTrace";
/// A field whose name ends in one of these holds the name of a pair.
const NAME_FIELDS: &str = "key name header property parameter param variable attribute setting option";
const VALUE_FIELDS: &str = "value values val";

/// What takes the place of a field's value.
pub(crate) struct Replacement<'c> {
    /// What the report calls it.
    pub(super) label: Option<Cow<'c, str>>,
    /// For a string. Any other value becomes zero, null or empty.
    pub(crate) text: Cow<'static, str>,
}

impl Replacement<'_> {
    pub(crate) fn count_in(&self, tally: &mut Tally) {
        if let Some(label) = &self.label {
            tally.strings += 1;
            tally.count(label, 1);
        }
    }
}

fn ends_in(name: &str, list: &str) -> bool {
    words(name).last().is_some_and(|last| is_among(last, list))
}

/// If the field is the value of a pair, as in properties and environment variables, the fields that may name it.
fn name_fields(layouts: &Layouts, ty: &Type, field: usize) -> Vec<usize> {
    let is_value = ends_in(ty.fields()[field].name(), VALUE_FIELDS) && is_text_or_texts(layouts, ty, field);
    let slots = &layouts.types[ty.index()].slots;
    let is_name = |&at: &usize| holds_text(layouts, slots[at]) && ends_in(ty.fields()[at].name(), NAME_FIELDS);
    (0..if is_value { slots.len() } else { 0 }).filter(is_name).collect()
}

fn is_text_or_texts(layouts: &Layouts, ty: &Type, field: usize) -> bool {
    holds_text(layouts, Slot { array: false, ..layouts.types[ty.index()].slots[field] })
}

fn is_package_of_class(ty: &Type, field: usize) -> bool {
    ty.fields()[field].name() == "package" && Known::of(ty) == Some(Known::Class)
}

/// The field's own name, and those that the other fields give it.
pub(super) fn names_of<'c>(guarded: &Guarded<'c>) -> impl Iterator<Item = Cow<'c, str>> {
    let given = guarded.name_fields.iter().filter_map(|&field| guarded.text_of(field));
    given.chain([guarded.ty.fields()[guarded.field].name().into()])
}

impl Redactor {
    /// `None` unless [`replacement`](Self::replacement) is to be asked about this field's values.
    pub(super) fn guard(&self, layouts: &Layouts, ty: &Type, field: usize) -> Option<Guard> {
        let name = ty.fields()[field].name();
        if Known::of(ty).is_some() || modern_name(ty) == "jdk.types.Symbol" || is_among(name, STANDARD_FIELDS) {
            return is_package_of_class(ty, field).then_some(Guard { field, name_fields: Vec::new() });
        }
        let could_be_secret = |telling: Telling| match layouts.types[ty.index()].slots[field].stored {
            Stored::Boolean => false,
            _ if telling.is_own || is_text_or_texts(layouts, ty, field) => true,
            Stored::Integer { meaning: Meaning::Timestamp(_) | Meaning::Timespan(_), .. } => false,
            // Neither a thread nor a class is a secret, and nor is a count of failed logins.
            Stored::Pooled(pool) if Known::of(&layouts.schema.types()[pool as usize]).is_some() => false,
            _ => telling.is_last_word && !telling.is_header_list() && ty.fields()[field].unit().is_none(),
        };
        let is_identity = self.identities.is_some() && identities::role_of(name).is_some();
        let name_fields = name_fields(layouts, ty, field);
        let is_guarded = !name_fields.is_empty()
            || self.names.read(name).is_some_and(could_be_secret)
            || (is_identity && is_text_or_texts(layouts, ty, field));
        is_guarded.then_some(Guard { field, name_fields })
    }

    /// The name that makes the field's value a secret, if one does.
    pub(super) fn telling_name<'c>(&self, guarded: &Guarded<'c>) -> Option<(Cow<'c, str>, Telling)> {
        names_of(guarded).find_map(|name| {
            let telling = self.names.read(&name)?;
            let is_secret = guarded.spelled().is_none_or(|values| values.iter().any(|value| telling.hides(value)));
            is_secret.then_some((name, telling))
        })
    }

    /// `None` if the value stays, but for the secrets inside its strings.
    pub(crate) fn replacement<'c>(&self, guarded: &Guarded<'c>) -> Option<Replacement<'c>> {
        if is_package_of_class(guarded.ty, guarded.field) {
            return self.loses_its_package(guarded).then_some(Replacement { label: None, text: "".into() });
        }
        if let Some((name, _)) = self.telling_name(guarded) {
            return Some(Replacement { label: Some(name), text: super::REDACTED.into() });
        }
        let identities = self.identities.as_ref().filter(|_| guarded.is_string())?;
        let value = guarded.text_of(guarded.field)?;
        let (label, alias) = names_of(guarded).find_map(|name| identities.of_named(&name, &value))?;
        Some(Replacement { label: Some(label.into()), text: alias.into() })
    }

    /// Mission Control cuts the package's name off the front of a class's, and fails if that is too short. So a class
    /// whose name no longer starts with its package's is left without one.
    fn loses_its_package(&self, class: &Guarded<'_>) -> bool {
        let name = class.ty.fields().iter().position(|field| field.name() == "name").and_then(|at| class.text_of(at));
        let package = class.constant().and_then(|package| package.as_object()?.get("name")?.as_str());
        let (Some(name), Some(package)) = (name, package) else { return false };
        let [new_name, new_package] = [&name, &package].map(|text| self.redact(text, true, &mut |_| {}));
        if new_name.is_none() && new_package.is_none() {
            return false;
        }
        let (name, package) = (new_name.as_deref().unwrap_or(&name), new_package.as_deref().unwrap_or(&package));
        let element = if name.starts_with('[') { name.trim_start_matches('[').strip_prefix('L') } else { Some(name) };
        !element.and_then(|element| element.strip_prefix(package)).is_some_and(|rest| rest.starts_with(['/', '.']))
    }
}
