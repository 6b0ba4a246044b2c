//! Lists what is wrong with a recording, and what would trip the JDK or Mission Control.

mod neighbours;
mod records;
pub(super) mod schema;

use std::fmt;
use std::io::Write;

use foldhash::HashMap;
use jfrkit_decoder::raw::Piece;
use jfrkit_decoder::{Chunk, ErrorKind};
use serde::Serialize;

use self::neighbours::Neighbours;
use crate::error::Result;
use crate::input::parallel;
use crate::output::{Format, Output, Writes};
use crate::select::Input;
use crate::text::spell::{self, counted, terminal_safe_line};
use crate::walk::LatestPlans;

/// Checks every header, record and constant of `input`. It fails only if that is no recording at all.
///
/// ```
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let validation = jfrkit::rewrite::validate(&mut jfrkit::Input::open(path))?;
/// assert!(validation.passed());
/// # Ok::<(), jfrkit::Error>(())
/// ```
pub fn validate(input: &mut Input) -> Result<Validation> {
    let (mut findings, mut neighbours) = (Vec::new(), Neighbours::default());
    let (mut chunks, mut events, mut schema, mut notes) = (0, 0, 0, foldhash::HashSet::default());
    let check_alone = |plans: &mut LatestPlans, piece, emit: &mut dyn FnMut(_) -> Result<()>| {
        let Piece::Chunk(chunk) = &piece else { return emit((piece, Vec::new(), 0)) };
        let mut found = Findings::new(chunk);
        let count = records::check(plans.of(chunk), &mut found);
        let list = found.list;
        emit((piece, list, count))
    };
    let check_in_turn = |(piece, of_records, count)| {
        let chunk = match piece {
            Piece::Chunk(chunk) => *chunk,
            Piece::Damage { error, .. } if chunks == 0 && error.offset().is_none() => return Err(error.into()),
            Piece::Damage { error, .. } => {
                findings.push(Finding::of(&error));
                return Ok(());
            }
        };
        let mut found = Findings::new(&chunk);
        if std::mem::replace(&mut schema, chunk.layouts().identity) != schema || chunk.index() == 0 {
            schema::check_chunk(&mut found);
        }
        found.list.extend(of_records);
        neighbours.check(&mut found);
        found.list.sort_by_key(|finding| finding.offset);
        findings
            .extend(found.list.into_iter().filter(|finding| finding.fault || notes.insert(finding.message.clone())));
        neighbours.remember(chunk);
        (chunks, events) = (chunks + 1, events + count);
        Ok(())
    };
    parallel::in_order(input.chunks_at_once(), input.pieces()?.0, LatestPlans::default, check_alone, check_in_turn)?;
    Ok(Validation { chunks, events, findings })
}

/// The result of [`validate`].
#[derive(Debug)]
pub struct Validation {
    chunks: u64,
    events: u64,
    findings: Vec<Finding>,
}

/// A fault, or a note on something that is legal and that some reader cannot handle. It displays with its place.
#[derive(Debug, Serialize)]
pub struct Finding {
    fault: bool,
    /// Counted from 1.
    chunk: Option<usize>,
    offset: Option<u64>,
    message: String,
    /// How often it occurs in its chunk. The offset is that of the first.
    count: u64,
}

impl Finding {
    fn of(error: &jfrkit_decoder::Error) -> Self {
        let (chunk, offset) = (error.chunk().map(|index| index + 1), error.offset());
        let message = if offset.is_some() { error.cause().to_owned() } else { error.to_string() };
        Self { fault: true, chunk, offset, message, count: 1 }
    }

    /// Whether data is lost, or JDK 25 or Mission Control would refuse or misread the recording.
    pub fn is_fault(&self) -> bool {
        self.fault
    }

    /// The byte offset in the file, after any decompression.
    pub fn offset(&self) -> Option<u64> {
        self.offset
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.fault { "fault: " } else { "note: " })?;
        if let (Some(chunk), Some(offset)) = (self.chunk, self.offset) {
            write!(f, "chunk {chunk}, offset {offset}: ")?;
        }
        f.write_str(&terminal_safe_line(&self.message))?;
        if self.count > 1 { write!(f, " ({} times)", self.count) } else { Ok(()) }
    }
}

impl Validation {
    /// Whether there is no fault. There may be notes.
    pub fn passed(&self) -> bool {
        !self.findings.iter().any(Finding::is_fault)
    }

    /// The faults and notes, in the order of the file.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn write_text(&self, mut out: impl Write) -> Result<()> {
        self.findings.iter().try_for_each(|finding| writeln!(out, "{finding}"))?;
        let faults = self.findings.iter().filter(|finding| finding.fault).count() as u64;
        let (notes, faults) = (counted(self.findings.len() as u64 - faults, "note"), counted(faults, "fault"));
        Ok(writeln!(
            out,
            "{faults} and {notes} in {} with {}.",
            counted(self.chunks, "chunk"),
            counted(self.events, "event")
        )?)
    }

    fn write_json(&self, out: impl Write) -> Result<()> {
        let Self { chunks, events, findings } = self;
        let report =
            serde_json::json!({"passed": self.passed(), "chunks": chunks, "events": events, "findings": findings});
        spell::write_json_report(out, &report)
    }
}

/// The findings of one chunk. One that repeats is counted.
struct Findings<'c> {
    chunk: &'c Chunk,
    list: Vec<Finding>,
    places: HashMap<String, usize>,
}

impl<'c> Findings<'c> {
    fn new(chunk: &'c Chunk) -> Self {
        Self { chunk, list: Vec::new(), places: HashMap::default() }
    }

    fn add(&mut self, fault: bool, offset: usize, message: impl fmt::Display) {
        let finding = Finding { fault, ..Finding::of(&self.chunk.error(ErrorKind::Corrupt, offset, message)) };
        match self.places.get(&finding.message) {
            Some(&place) => self.list[place].count += 1,
            None => {
                self.places.insert(finding.message.clone(), self.list.len());
                self.list.push(finding);
            }
        }
    }

    fn fault(&mut self, offset: usize, message: impl fmt::Display) {
        self.add(true, offset, message);
    }

    fn note(&mut self, offset: usize, message: impl fmt::Display) {
        self.add(false, offset, message);
    }
}

impl Writes for Validation {
    const FORMATS: &[Format] = &[Format::Text, Format::Json];
}

impl Output for Validation {
    fn write(&self, format: Format, out: impl Write) -> Result<()> {
        match format {
            Format::Text => self.write_text(out),
            Format::Json => self.write_json(out),
            _ => Err(format.refusal::<Self>()),
        }
    }
}
