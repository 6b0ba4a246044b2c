//! Gathers the secrets and the identities that may turn up elsewhere in a recording.

use std::collections::BTreeSet;
use std::ops::Range;

use jfrkit_decoder::{Chunk, Event, Text, Type, Value};

use super::copies::Secrets;
use super::identities::Sightings;
use super::percent::Decoded;
use super::{Redactor, fields};
use crate::jvm::description::COMMAND_FIELDS;
use crate::jvm::types::{Known, is_built_in, modern_name};
use crate::walk::{Guarded, Plans, Visit};

/// A list of headers also holds values such as `gzip` and `application/json`.
const LEAST_HEADER_LEN: usize = 8;

#[derive(Default)]
pub(super) struct Found {
    pub(super) secrets: Secrets,
    pub(super) sightings: Sightings,
    warnings: BTreeSet<String>,
    /// Of the latest schema.
    plans: Option<(u64, Plans)>,
}

impl Found {
    pub(super) fn read_chunk(&mut self, redactor: &Redactor, chunk: &Chunk) {
        let identity = chunk.layouts().identity;
        let plans = self.plans.take().filter(|(known, _)| *known == identity).unwrap_or_else(|| {
            self.warnings.extend(chunk.schema().types().iter().filter_map(|ty| name_that_matches(redactor, ty)));
            (identity, redactor.plans(chunk.layouts()))
        });
        Learner { chunk, redactor, found: self, is_setting: false, searches: false }.read(&plans.1);
        self.plans = Some(plans);
    }

    /// Reads one of the events in which a JVM describes its process. `guarded` are its fields that may go whole.
    pub(super) fn read_setting(&mut self, redactor: &Redactor, event: Event<'_>, guarded: &[Guarded<'_>]) {
        let mut learner =
            Learner { chunk: event.object().chunk(), redactor, found: self, is_setting: true, searches: true };
        guarded.iter().for_each(|field| _ = learner.replaces(field));
        learner.read_jvm_arguments(event);
        event
            .object()
            .fields()
            .filter_map(|(_, value)| value.as_str())
            .for_each(|text| self.search(redactor, &text, true));
    }

    pub(super) fn search(&mut self, redactor: &Redactor, text: &str, is_setting: bool) {
        for hit in super::self_evident(&redactor.names, text) {
            let secret = &text[hit.range];
            // Where a value with spaces ends is a guess.
            let first_word = secret.split(' ').next();
            let decoded = Decoded::of(secret).map(|decoded| decoded.text);
            for secret in [Some(secret), first_word, decoded.as_deref()].into_iter().flatten() {
                self.secrets.add(secret, &hit.label, is_setting);
            }
        }
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = &str> {
        let overflow = "the fields with telling names hold too many secrets to look for copies of each; they are all \
                        replaced in those fields";
        self.warnings.iter().map(String::as_str).chain(self.secrets.overflowed.then_some(overflow))
    }
}

/// Readers find types and fields by name, so those are not changed.
fn name_that_matches(redactor: &Redactor, ty: &Type) -> Option<String> {
    let mut names = [ty.name()].into_iter().chain(ty.fields().iter().map(|field| field.name()));
    let pattern = names.find_map(|name| redactor.patterns.iter().find(|pattern| pattern.is_match(name)))?;
    Some(format!("`{pattern}` also matches the name of a type or field, and those are not redacted"))
}

struct Learner<'a> {
    chunk: &'a Chunk,
    redactor: &'a Redactor,
    found: &'a mut Found,
    /// Whether the JVM wrote the value that is being read.
    is_setting: bool,
    /// Whether its strings are searched for secrets. In other strings, a word after `token:` is too often none.
    searches: bool,
}

impl Learner<'_> {
    fn read(&mut self, plans: &Plans) {
        let (chunk, anonymises) = (self.chunk, self.redactor.identities.is_some());
        let has_command = |ty: &Type| ty.fields().iter().any(|field| COMMAND_FIELDS.contains(&field.name()));
        let types = chunk.schema().types();
        let is_setting = Vec::from_iter(types.iter().map(|ty| ty.is_event() && is_built_in(&modern_name(ty))));
        let searches = Vec::from_iter(types.iter().map(|ty| has_command(ty) || plans.has_guards(ty.index() as u32)));
        for event in chunk.events_where(|ty| anonymises || searches[ty.index()]).flatten() {
            let index = event.ty().index();
            (self.is_setting, self.searches) = (is_setting[index], searches[index]);
            plans.walk(chunk, index as u32, event.object().cursor().position(), self);
            if self.searches {
                self.read_jvm_arguments(event);
            }
        }
        (self.is_setting, self.searches) = (false, false);
        let is_wanted = |ty: &Type| anonymises || (searches[ty.index()] && Known::of(ty).is_none());
        let wanted = Vec::from_iter(types.iter().map(|ty| !ty.is_event() && is_wanted(ty)));
        if wanted.contains(&true) {
            for (index, _, constant, _) in chunk.pools().in_stored_order(chunk).filter(|(ty, ..)| wanted[*ty as usize])
            {
                plans.walk(chunk, index, constant.offset, self);
            }
        }
    }

    /// The JVM joins its arguments with spaces and no quotes, but each of them starts with a dash.
    fn read_jvm_arguments(&mut self, event: Event<'_>) {
        let arguments = event.get("jvmArguments").and_then(|arguments| arguments.as_str()).unwrap_or_default();
        for (name, value) in arguments.split(" -").filter_map(|argument| argument.split_once('=')) {
            let name = name.trim_start_matches('-').strip_prefix('D').unwrap_or(name);
            if self.redactor.names.read(name).is_some_and(|telling| telling.hides(value)) {
                self.found.secrets.add(value, name, true);
            }
        }
    }

    fn read_headers(&mut self, list: &str, name: &str) {
        for (_, value) in list.split([',', ';', '\n']).filter_map(|header| header.split_once(['=', ':'])) {
            let value = Decoded::of(value).map_or_else(|| value.to_owned(), |decoded| decoded.text);
            let credential = value.rsplit(' ').next().unwrap_or_default().trim_matches(['"', '\'', '{', '}']);
            let is_plain = credential.chars().all(|c| c.is_ascii_lowercase() || "/+-.".contains(c));
            if credential.len() >= LEAST_HEADER_LEN && !is_plain {
                self.found.secrets.add(credential, name, self.is_setting);
            }
        }
    }
}

impl Visit for Learner<'_> {
    fn key(&mut self, _: Range<usize>, type_index: u32, key: u64) {
        if self.searches
            && let Some(text) = Value::constant(self.chunk, type_index, key).as_str()
        {
            self.found.search(self.redactor, &text, self.is_setting);
        }
    }

    fn text(&mut self, _: Range<usize>, text: Text<'_>, in_symbol: bool) {
        let text = text.to_str();
        if self.searches {
            self.found.search(self.redactor, &text, self.is_setting);
        }
        if self.redactor.identities.is_some() {
            self.found.sightings.read_text(&text, in_symbol);
        }
    }

    fn replaces(&mut self, guarded: &Guarded<'_>) -> bool {
        let values = guarded.spelled().filter(|_| guarded.holds_texts()).unwrap_or_default();
        if let Some((name, telling)) = self.redactor.telling_name(guarded) {
            for value in values.iter().filter(|value| telling.hides(value)) {
                self.found.secrets.add(value, &name, self.is_setting);
                if telling.is_header_list() {
                    self.read_headers(value, &name);
                }
            }
        } else if self.redactor.identities.is_some() {
            for name in fields::names_of(guarded) {
                values.iter().for_each(|value| self.found.sightings.read_named(&name, value));
            }
        }
        false
    }
}
