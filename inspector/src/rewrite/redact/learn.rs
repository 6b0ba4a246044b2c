//! Gathers the secrets in a recording's properties, environment variables and command lines.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use jfrkit_decoder::{Chunk, Text, Type, Value};

use super::{REDACTED, Redactor};
use crate::error::Result;
use crate::input::Input;
use crate::rewrite::walk::{LatestPlans, Visit};

const COMMAND_FIELDS: [&str; 6] = ["jvmArguments", "jvmFlags", "javaArguments", "commandLine", "command", "options"];
/// Values of settings such as `auth.enabled`, which would otherwise be hunted through the whole recording.
const NOT_SECRETS: [&str; 9] = ["true", "false", "null", "none", "default", "enabled", "disabled", "basic", REDACTED];

#[derive(Default)]
pub(super) struct Found {
    pub(super) secrets: BTreeSet<String>,
    pub(super) warnings: BTreeSet<String>,
}

pub(super) fn look_ahead(redactor: &Redactor, input: &mut Input) -> Result<Found> {
    let (mut found, mut latest, mut schema) = (Found::default(), LatestPlans::default(), 0);
    input.look_ahead(|chunk| {
        if std::mem::replace(&mut schema, chunk.layouts().identity) != schema {
            found.warnings.extend(chunk.schema().types().iter().filter_map(|ty| name_that_matches(redactor, ty)));
        }
        let plans = latest.of(chunk);
        let has_command = |ty: &Type| ty.fields().iter().any(|field| COMMAND_FIELDS.contains(&field.name()));
        let mut learner = Learner { chunk, redactor, secrets: &mut found.secrets };
        for event in chunk.events_where(|ty| has_command(ty) || plans.holds_pairs(ty.index() as u32)).flatten() {
            plans.walk(chunk, event.ty().index() as u32, event.object().cursor().position(), &mut learner);
            // The JVM joins its arguments with spaces and no quotes, but each of them starts with a dash.
            let arguments = event.get("jvmArguments").and_then(|value| value.as_str()).unwrap_or_default();
            for (name, value) in arguments.split(" -").filter_map(|argument| argument.split_once('=')) {
                if redactor.is_secret(name.trim_start_matches('-').strip_prefix('D').unwrap_or(name)) {
                    learner.learn(value);
                }
            }
        }
    })?;
    Ok(found)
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
    secrets: &'a mut BTreeSet<String>,
}

impl Learner<'_> {
    fn learn(&mut self, secret: &str) {
        let secret = secret.trim();
        let least_len = if secret.bytes().all(|byte| byte.is_ascii_digit()) { 6 } else { 4 };
        if secret.len() >= least_len && !NOT_SECRETS.iter().any(|plain| plain.eq_ignore_ascii_case(secret)) {
            self.secrets.insert(secret.to_owned());
        }
    }

    fn search(&mut self, text: &str) {
        let mut ranges = Vec::new();
        self.redactor.shapes.find(text, &mut ranges);
        ranges.into_iter().for_each(|range| self.learn(&text[range]));
    }
}

impl Visit for Learner<'_> {
    fn key(&mut self, _: Range<usize>, type_index: u32, key: u64) {
        if let Some(text) = Value::constant(self.chunk, type_index, key).as_str() {
            self.search(&text);
        }
    }

    fn text(&mut self, _: Range<usize>, text: Text<'_>, _: bool) {
        self.search(&text.to_str());
    }

    fn is_secret<'n>(&self, name: impl FnOnce() -> Option<Cow<'n, str>>) -> bool {
        name().is_some_and(|name| self.redactor.is_secret(&name))
    }

    fn secret(&mut self, _: Range<usize>, value: &str, _: Option<u32>) {
        self.learn(value);
        self.search(value);
    }
}
