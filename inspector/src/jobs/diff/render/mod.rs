//! A report for people and for CI.

mod html;
mod junit;
mod wording;

use std::io::Write;

use super::Comparison;
use crate::error::Result;
use crate::output::{Format, Output, Writes};
use crate::text::spell;

impl Writes for Comparison {
    const FORMATS: &[Format] = &[Format::Text, Format::Json, Format::Markdown, Format::Junit, Format::Html];
}

impl Output for Comparison {
    fn write(&self, format: Format, mut out: impl Write) -> Result<()> {
        match format {
            Format::Text => Ok(out.write_all(wording::narrow(self).to_text().as_bytes())?),
            Format::Json => spell::write_json_report(out, self),
            Format::Markdown => Ok(out.write_all(wording::brief(self).to_markdown().as_bytes())?),
            Format::Junit => Ok(out.write_all(junit::render(self).as_bytes())?),
            Format::Html => Ok(html::write(self, &mut out)?),
            _ => Err(format.refusal::<Self>()),
        }
    }
}
