//! What a recording holds, as text: its events in the three forms of the JDK's `jfr print`, a summary, its structure,
//! or a snapshot.

mod context;
mod json;
mod snapshot;
mod structure;
mod summary;
mod text;
mod ties;
mod xml;

use std::cell::OnceCell;
use std::io::Write;

use jfrkit_decoder::raw::Stored;
use jfrkit_decoder::{Array, Chunk, Type};

pub use self::snapshot::Snapshot;
pub use self::structure::Structure;
pub use self::summary::Summary;
use crate::error::Result;
use crate::input::PerType;
use crate::jvm::types::Known;
use crate::output::{Format, Writes};
use crate::select::Input;
use crate::select::coverage::Survey;
use crate::text::insertions::Insertions;
use crate::text::spell::{Snippet, TimeWriter};

/// Prints events as the JDK's `jfr print` does: chunk by chunk, and within a chunk by their end time.
///
/// ```
/// use jfrkit::{Filter, Input, Print};
///
/// # let path = jfrkit_fixtures::recording("shop-jdk25.jfr");
/// let mut input = Input::open(path).filter(Filter::new().events("shop.Request"));
/// let mut json = Vec::new();
/// Print::json().stack_depth(64).write(&mut input, &mut json)?;
/// let document: serde_json::Value = serde_json::from_slice(&json).unwrap();
/// assert_eq!(document["recording"]["events"][0]["values"]["route"], "/items/0");
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Print {
    format: Format,
    stack_depth: usize,
}

impl Writes for Print {
    const FORMATS: &[Format] = &[Format::Text, Format::Exact, Format::Json, Format::Xml];
}

impl Print {
    /// In one of its [formats](Writes::FORMATS).
    pub fn new(format: Format) -> Self {
        Self { format, stack_depth: 5 }
    }

    /// As one JSON document.
    pub fn json() -> Self {
        Self::new(Format::Json)
    }

    /// Shows this many frames of each stack trace, instead of 5.
    pub fn stack_depth(self, stack_depth: usize) -> Self {
        Self { stack_depth, ..self }
    }

    /// Prints the events of `input`. Nothing is written if it has no readable chunk.
    pub fn write(self, input: &mut Input, mut out: impl Write + Send) -> Result<()> {
        // Each event's text starts with the separator, which the first must lose.
        let (mut head, mut separator, tail) = match self.format {
            Format::Text | Format::Exact => ("", "", ""),
            Format::Json => (json::HEAD, json::SEPARATOR, json::TAIL),
            Format::Xml => (xml::HEAD, "", xml::TAIL),
            other => return Err(other.refusal::<Self>()),
        };
        let is_followed = input.recordings.are_followed();
        let write = |events: &[u8], insertions: &Insertions| {
            out.write_all(std::mem::take(&mut head).as_bytes())?;
            insertions.write(events, std::mem::take(&mut separator).len(), &mut out)?;
            Ok(if is_followed { out.flush() } else { Ok(()) }?)
        };
        let coverage = match self.format {
            Format::Json => input.render(Survey, |cache| json::Json::new(self.stack_depth, cache), write),
            Format::Xml => input.render(Survey, |cache| xml::Xml::new(self.stack_depth, cache), write),
            text => {
                input.render(Survey, |cache| text::Text::new(self.stack_depth, text == Format::Exact, cache), write)
            }
        }?;
        coverage.warn_of_listing(input);
        write!(out, "{head}{tail}")?;
        Ok(out.flush()?)
    }
}

/// What the JSON and XML forms need to know of a type.
struct Shape {
    /// The type's name, escaped.
    name: Vec<u8>,
    /// The name of each field, escaped.
    keys: Vec<Vec<u8>>,
    /// For JSON, the text around the values at each of the first levels of indentation.
    punctuation: [OnceCell<Vec<Snippet>>; 16],
    is_frame: bool,
    /// The text of a stack trace holds those of its methods, so it is too large to cache.
    is_stack: bool,
}

impl Shape {
    fn new(ty: &Type, escape: impl Fn(&str) -> Vec<u8>) -> Self {
        Self {
            name: escape(ty.name()),
            keys: ty.fields().iter().map(|field| escape(field.name())).collect(),
            punctuation: Default::default(),
            is_frame: Known::of(ty) == Some(Known::StackFrame),
            is_stack: Known::of(ty) == Some(Known::StackTrace),
        }
    }
}

/// What the JSON and XML forms need to know of a chunk.
struct Shapes {
    types: PerType<Shape>,
    times: TimeWriter,
    stack_depth: usize,
}

impl Shapes {
    fn new(stack_depth: usize) -> Self {
        Self { types: PerType::new(), times: TimeWriter::new(0), stack_depth }
    }

    fn update(&mut self, chunk: &Chunk, escape: impl Fn(&str) -> Vec<u8>) {
        self.types.update(chunk, |ty| Shape::new(ty, &escape));
        self.times = TimeWriter::new(chunk.utc_offset_seconds());
    }

    /// How many elements of an array to show.
    fn shown(&self, array: &Array<'_>) -> usize {
        match array.stored().0 {
            Stored::Inline(ty) | Stored::Pooled(ty) if self.types.entries()[ty as usize].is_frame => self.stack_depth,
            _ => usize::MAX,
        }
    }
}

#[inline]
fn indent(out: &mut Vec<u8>, level: usize) {
    // A copy of a fixed size is two instructions, where one of a varying size is a call.
    let end = out.len() + 2 * level;
    out.extend_from_slice(&[b' '; 32]);
    out.resize(end, b' ');
}
