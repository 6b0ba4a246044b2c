use std::collections::BTreeMap;
use std::{fmt, io};

use serde_json::json;

use crate::error::Result;
use crate::output::{Format, Output, Writes};
use crate::secrets::Tally;
use crate::text::spell::{counted, terminal_safe_line, write_json_report};

/// What a job wrote, and what it left out or changed. It displays as lines for people.
#[derive(Debug, Default)]
pub struct Rewritten {
    /// The number of chunks written.
    pub chunks: u64,
    /// The number of events written.
    pub events: u64,
    /// For each event type, how many of its events were written and how many were read.
    pub(super) by_type: BTreeMap<String, [u64; 2]>,
    /// Events of types that their chunk does not declare. No reader can decode them.
    pub(super) undeclared: u64,
    /// Events that were added, to say in the modern way what the settings of format 0.9 say.
    pub(super) restated: u64,
    /// With a time range, the number of events read. It takes some of every type, so the types are not listed.
    pub(super) read_for_cut: Option<u64>,
    pub(super) redacted: Option<Tally>,
    /// What was repaired, lost or may not be as intended, with its place.
    pub notes: Vec<String>,
}

impl Rewritten {
    /// What the secrets that were replaced are called.
    pub fn redacted(&self) -> Vec<&str> {
        self.redacted.as_ref().map(Tally::names).unwrap_or_default()
    }

    pub(super) fn add(&mut self, other: Self) {
        self.chunks += other.chunks;
        self.events += other.events;
        self.undeclared += other.undeclared;
        self.restated += other.restated;
        other.redacted.into_iter().for_each(|tally| self.redacted.get_or_insert_default().add(tally));
        self.notes.extend(other.notes);
        for (name, [written, read]) in other.by_type {
            let counts = self.by_type.entry(name).or_default();
            *counts = [counts[0] + written, counts[1] + read];
        }
    }
}

impl Writes for Rewritten {
    const FORMATS: &[Format] = &[Format::Text, Format::Json];
}

impl Output for Rewritten {
    fn write(&self, format: Format, mut out: impl io::Write) -> Result<()> {
        let removed = self.by_type.iter().filter(|(_, [written, read])| written < read);
        match format {
            Format::Text => Ok(writeln!(out, "{self}")?),
            Format::Json => write_json_report(
                out,
                &json!({
                    "chunks": self.chunks,
                    "events": self.events,
                    "removed": self.read_for_cut.map_or_else(
                        || removed.clone().map(|(_, [written, read])| read - written).sum(),
                        |read| read.saturating_sub(self.events - self.restated),
                    ),
                    "removed_by_type": self.read_for_cut.is_none().then(|| {
                        BTreeMap::from_iter(removed.map(|(name, [written, read])| (name, read - written)))
                    }),
                    "undeclared": self.undeclared,
                    "added": self.restated,
                    "redacted": self.redacted.as_ref().map(Tally::by_name),
                    "notes": self.notes,
                }),
            ),
            _ => Err(format.refusal::<Self>()),
        }
    }
}

impl fmt::Display for Rewritten {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(f, "{}", terminal_safe_line(note)))?;
        if let Some(read) = self.read_for_cut {
            writeln!(f, "Removed {} of {}.", read.saturating_sub(self.events - self.restated), counted(read, "event"))?;
        }
        let listed = self.by_type.iter().filter(|_| self.read_for_cut.is_none());
        let mut removed = listed.filter(|(_, [written, read])| written < read).peekable();
        if removed.peek().is_some() {
            writeln!(f, "Removed events:")?;
        }
        for (name, [written, read]) in removed {
            writeln!(f, "  {} {}/{read}", terminal_safe_line(name), read - written)?;
        }
        if self.undeclared > 0 {
            writeln!(f, "Left out {} of undeclared types.", counted(self.undeclared, "event"))?;
        }
        if self.restated > 0 {
            writeln!(
                f,
                "Added {} with the settings of format 0.9.",
                counted(self.restated, "jdk.ActiveSetting event")
            )?;
        }
        self.redacted.iter().try_for_each(|tally| tally.fmt(f))?;
        write!(f, "Wrote {} in {}.", counted(self.events, "event"), counted(self.chunks, "chunk"))
    }
}
