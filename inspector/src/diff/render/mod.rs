//! A report for people and for CI. All formats show the same headline, tables and notes.

mod html;
mod junit;
mod wording;

use std::io::Write;

use super::Report;
use crate::document::Phrase;
use crate::error::Result;
use crate::text::spell;

/// A way to write a [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// For a terminal or a build log.
    Text,
    /// Everything, in nanoseconds, bytes and counts.
    Json,
    /// For a comment on a pull request.
    Markdown,
    /// JUnit's XML, with a test case for each kind of cost and for each regression.
    Junit,
    /// One self-contained page, with differential flame graphs.
    Html,
}

impl Report {
    /// Writes the report. Names from the recordings stay text in every format.
    ///
    /// ```
    /// use jfrkit::diff::{Diff, Format};
    ///
    /// # let run = || jfrkit::Input::open(jfrkit_fixtures::recording("catalog-base.jfr.gz"));
    /// let mut comment = Vec::new();
    /// Diff::new().compare(&mut [run()], &mut [run()])?.write(Format::Markdown, &mut comment)?;
    /// assert!(comment.starts_with(b"### jfrkit diff: pass"));
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn write(&self, format: Format, mut out: impl Write) -> Result<()> {
        match format {
            Format::Text => out.write_all(wording::narrow(self).to_text().as_bytes())?,
            Format::Json => spell::write_json_report(&mut out, self)?,
            Format::Markdown => {
                out.write_all(wording::wide(self, Phrase::default(), &|_| None).to_markdown().as_bytes())?
            }
            Format::Junit => out.write_all(junit::render(self).as_bytes())?,
            Format::Html => html::write(self, &mut out)?,
        }
        Ok(out.flush()?)
    }
}
