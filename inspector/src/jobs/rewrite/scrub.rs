use std::io::Write;
use std::sync::atomic::AtomicU64;

use super::cut::{Cut, Excerpt};
use super::rebuild::Rebuild;
use super::report::Rewritten;
use crate::error::{Error, Result};
use crate::secrets::{Redactor, Wishes};
use crate::select::Input;

/// Writes the events that the input's [`Filter`](crate::Filter) accepts as a new recording. Constants are rebuilt from
/// those events, so a string that only the others used is gone from the bytes. A time range leaves the settings
/// and the JVM's description in, whenever they were written.
///
/// ```
/// use jfrkit::rewrite::Scrub;
/// use jfrkit::{Filter, Input};
///
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let mut input = Input::open(path).filter(Filter::new().events("shop.*"));
/// let mut scrubbed = Vec::new();
/// let report = Scrub::new().redact_pattern(r"[\w.]+@example\.com").write(&mut input, &mut scrubbed)?;
/// assert_eq!(report.events, 20);
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Scrub {
    wishes: Wishes,
}

impl Scrub {
    /// Replaces the passwords, tokens and keys in environment variables, system properties, command lines and fields
    /// with `<redacted>`, there and wherever else they occur, unless the input [says not to](Input::redact).
    pub fn new() -> Self {
        Self::default()
    }

    /// Also replaces what this regular expression matches in any string.
    pub fn redact_pattern(mut self, regex: &str) -> Self {
        self.wishes.patterns.push(regex.to_owned());
        self
    }

    /// Also takes the variables, properties, options and fields with these names for
    /// secrets. They are given as for a [`Filter`](crate::Filter), but case does not matter.
    pub fn redact_names(mut self, patterns: &str) -> Self {
        self.wishes.names.add(patterns);
        self
    }

    /// Also gives each user, home folder, host and IP address an alias. Equal values get
    /// equal aliases.
    pub fn anonymise(mut self) -> Self {
        self.wishes.anonymise = true;
        self
    }

    /// Writes the new recording.
    pub fn write(&self, input: &mut Input, out: impl Write + Send) -> Result<Rewritten> {
        let redacts = input.redaction().is_on().unwrap_or(true);
        if !redacts && self.wishes.are_any() {
            return Err(Error::new(
                "names, patterns and aliases are part of redaction, so it cannot be switched off too",
            ));
        }
        // The constants are rebuilt anyway, so they are redacted on the way.
        input.redaction().switch(false);
        let redactor =
            redacts.then(|| Redactor::new(&self.wishes, &mut input.recordings, &input.remarks)).transpose()?;
        let rebuild = Rebuild { redactor: redactor.as_ref(), one_clock: false, is_scrubbed: true };
        let threads = input.threads;
        if !input.chosen().chooses_times() {
            return rebuild.write(threads, input.parts().map(|part| part.map(Excerpt::whole)), out);
        }
        let events_read = AtomicU64::new(0);
        let report = rebuild.write(threads, Cut::new(input.parts(), &events_read), out)?;
        Ok(Rewritten { read_for_cut: Some(events_read.into_inner()), ..report })
    }
}

/// Joins recordings of different writers into one that the JDK too reads correctly. Types and constants are
/// renumbered, and all chunks get one clock and the time zone of the first.
///
/// ```
/// use jfrkit::Input;
///
/// # let [a, b] = ["shop-jdk11.jfr", "shop-jdk25.jfr"].map(jfrkit_fixtures::recording);
/// let mut merged = Vec::new();
/// let report = jfrkit::rewrite::merge(&mut Input::open(a).chain(Input::open(b)), &mut merged)?;
/// assert_eq!(report.chunks, 4);
/// # Ok::<(), jfrkit::Error>(())
/// ```
pub fn merge(input: &mut Input, out: impl Write + Send) -> Result<Rewritten> {
    let rebuild = Rebuild { one_clock: true, ..Rebuild::default() };
    rebuild.write(input.threads, input.parts().map(|part| part.map(Excerpt::whole)), out)
}
