//! What was redacted, by name and count. No value gets in here.

use std::collections::BTreeMap;
use std::fmt;

use jfrkit_format_spec::secrets::looks_random;

use super::Redactor;
use crate::text::spell::{counted, terminal_safe_line};

/// Nobody reviews more, and a name can differ in each event.
const MOST_NAMES: usize = 200;
const LONGEST_NAME: usize = 120;
const OTHERS: &str = "other names";

#[derive(Debug, Default)]
pub(crate) struct Tally {
    /// The strings and fields that were changed. One string can hold several secrets.
    pub(super) strings: u64,
    by_name: BTreeMap<String, u64>,
}

impl Tally {
    pub(super) fn count(&mut self, name: &str, times: u64) {
        if let Some(count) = self.by_name.get_mut(name) {
            *count += times;
            return;
        }
        // What stood before an equals sign can be a token itself.
        let is_unfit = self.by_name.len() >= MOST_NAMES || name.len() > LONGEST_NAME || looks_random(name);
        *self.by_name.entry(if is_unfit { OTHERS } else { name }.to_owned()).or_default() += times;
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.strings += other.strings;
        other.by_name.into_iter().for_each(|(name, times)| self.count(&name, times));
    }

    pub(crate) fn by_name(&self) -> &BTreeMap<String, u64> {
        &self.by_name
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.by_name.keys().map(String::as_str).collect()
    }

    /// For a job whose output is no recording, and has no report of its own.
    pub(crate) fn warning(&self) -> Option<String> {
        let names = self.names();
        (!names.is_empty()).then(|| format!("secrets were redacted: {}; --no-redact keeps them", names.join(", ")))
    }

    /// The names come from the recording, so they too can hold what is to go.
    pub(crate) fn redact_names(&mut self, redactor: &Redactor) {
        for (name, times) in std::mem::take(&mut self.by_name) {
            self.count(&redactor.redact(&name, false, &mut |_| {}).unwrap_or(name), times);
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Redacted {}.", counted(self.strings, "string"))?;
        self.by_name.iter().try_for_each(|(name, times)| writeln!(f, "  {}: {times}", terminal_safe_line(name)))
    }
}
