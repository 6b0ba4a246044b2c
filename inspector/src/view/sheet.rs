//! What is known of a table before its rows, and each row's encoding for the chosen format.
//!
//! Rows are encoded as they are found, possibly on several threads, and laid out once all of them are known.

use std::io::{self, Write};

use jfrkit_decoder::Unit;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::declaration::Style;
use super::{Format, text};
use crate::error::Result;
use crate::query::{Cell, Kind};
use crate::spell::{self, terminal_safe, terminal_safe_line};

#[derive(Clone, Debug)]
pub(super) struct Sheet {
    pub(super) name: String,
    pub(super) title: String,
    pub(super) is_form: bool,
    pub(super) headings: Vec<Heading>,

    pub(super) is_experimental: bool,
    pub(super) explanation: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Heading {
    pub(super) label: String,
    /// The column's name in JSON and CSV.
    pub(super) key: String,
    pub(super) origin: String,
    pub(super) kind: Kind,
    pub(super) style: Style,
}

impl Heading {
    pub(super) fn is_left(&self) -> bool {
        self.style.left || !matches!(self.kind, Kind::Span | Kind::Bool | Kind::Number(_)) || self.is_address()
    }

    fn is_address(&self) -> bool {
        self.kind == Kind::Number(Some(Unit::Address))
    }

    pub(super) fn stretches(&self) -> bool {
        self.style.stretches || matches!(self.kind, Kind::Text | Kind::Stack | Kind::Compound)
    }

    pub(super) fn has_lines(&self) -> bool {
        self.style.lines || self.kind == Kind::Stack
    }

    /// A cell for people to read.
    pub(super) fn spell(&self, cell: &Cell, zone: &TimeZone) -> String {
        match (cell, self.style.missing) {
            (Cell::Null, Some(missing)) => missing.to_owned(),
            (&Cell::Span(nanos), _) if self.style.milliseconds && nanos != 0 => {
                let step = 10i128.pow(nanos.unsigned_abs().ilog10().saturating_sub(2));
                spell::fixed(((nanos + step / 2) / step * step) as f64 / 1e6, 6) + " ms"
            }
            _ => cell.spelled(zone),
        }
    }

    fn unit(&self) -> Option<&'static str> {
        match self.kind {
            Kind::Span => Some("nanoseconds"),
            Kind::Time => Some("time"),
            Kind::Number(Some(Unit::Bytes)) => Some("bytes"),
            Kind::Number(Some(Unit::Bits)) => Some("bits"),
            Kind::Number(Some(Unit::BytesPerSecond)) => Some("bytes/s"),
            Kind::Number(Some(Unit::BitsPerSecond)) => Some("bits/s"),
            Kind::Number(Some(Unit::Hertz)) => Some("hertz"),
            Kind::Number(Some(Unit::Percentage)) => Some("fraction"),
            Kind::Number(Some(Unit::Address)) => Some("address"),
            _ => None,
        }
    }
}

/// The choices that decide how a row is encoded.
pub(super) struct Encoding {
    pub(super) format: Format,
    pub(super) zone: TimeZone,
    pub(super) cell_height: Option<usize>,
}

impl Encoding {
    /// The frames of a stack that are shown. Data formats have all, unless a height is asked for.
    pub(super) fn stack_depth(&self, style: Style) -> usize {
        match self.format {
            Format::Text | Format::Markdown => self.cell_height.or(style.height).unwrap_or(1),
            Format::Json | Format::Csv => self.cell_height.unwrap_or(usize::MAX),
        }
    }

    pub(super) fn row(&self, sheet: &Sheet, cells: &mut [Cell], out: &mut Vec<u8>) -> Result<()> {
        for (heading, cell) in sheet.headings.iter().zip(&mut *cells) {
            let depth = self.stack_depth(heading.style);
            match cell {
                Cell::List(frames) if heading.kind == Kind::Stack && frames.len() > depth => {
                    *frames = frames[..depth].into()
                }
                _ => {}
            }
        }
        let columns = sheet.headings.iter().zip(&*cells);
        match self.format {
            Format::Text => columns.for_each(|(heading, cell)| text::encode(heading, cell, &self.zone, out)),
            Format::Json => {
                for (at, (heading, cell)) in columns.enumerate() {
                    write!(out, "{}{}: {}", if at == 0 { "{" } else { ", " }, json(&heading.key)?, json(cell)?)?;
                }
                out.extend_from_slice(if cells.is_empty() { b"{}" } else { b"}" });
            }
            Format::Csv => write_csv(cells.iter().map(csv_field), out)?,
            Format::Markdown if sheet.is_form => {
                for (heading, cell) in columns {
                    writeln!(out, "| {} | {} |", markdown(&heading.label), self.markdown_cell(heading, cell))?;
                }
            }
            Format::Markdown => {
                let cells: Vec<_> = columns.map(|(heading, cell)| self.markdown_cell(heading, cell)).collect();
                writeln!(out, "| {} |", cells.join(" | "))?;
            }
        }
        Ok(())
    }

    fn markdown_cell(&self, heading: &Heading, cell: &Cell) -> String {
        match cell {
            Cell::List(lines) if heading.has_lines() => {
                lines.iter().map(|line| self.markdown_cell(heading, line)).collect::<Vec<_>>().join("<br>")
            }
            // In a code span, not even a web address or an @name becomes a link.
            _ if cell.as_str().is_some() || matches!(cell, Cell::List(_)) => code_span(&cell.spelled(&self.zone)),
            _ => heading.spell(cell, &self.zone),
        }
    }
}

/// Gives each encoded row of a sheet to a function.
pub(super) type Rows<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>;

impl Sheet {
    pub(super) fn write_json(&self, rows: Rows<'_>, out: &mut dyn Write) -> Result<()> {
        let column = |heading: &Heading| serde_json::json!({ "name": heading.key, "label": heading.label, "unit": heading.unit() });
        let columns: Vec<_> = self.headings.iter().map(column).collect();
        write!(out, "{{\n  \"view\": {},\n  \"title\": {},\n", json(&self.name)?, json(&self.title)?)?;
        write!(out, "  \"columns\": {},\n  \"rows\": [", json(&columns)?)?;
        let mut any = false;
        rows(&mut |row| {
            out.write_all(if std::mem::replace(&mut any, true) { b",\n    " } else { b"\n    " })?;
            Ok(out.write_all(row)?)
        })?;
        Ok(write!(out, "{}]\n}}", if any { "\n  " } else { "" })?)
    }

    pub(super) fn write_csv(&self, rows: Rows<'_>, out: &mut dyn Write) -> Result<()> {
        write_csv(self.headings.iter().map(|heading| csv_field(&Cell::text(&*heading.key))), &mut *out)?;
        rows(&mut |row| Ok(out.write_all(row)?))
    }

    pub(super) fn write_markdown(&self, rows: Rows<'_>, is_empty: bool, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "### {}\n", markdown(&self.title))?;
        if is_empty {
            return Ok(writeln!(out, "No events.")?);
        } else if self.is_form {
            writeln!(out, "| Name | Value |\n|---|---|")?;
        } else {
            let labels: Vec<_> = self.headings.iter().map(|heading| markdown(&heading.label)).collect();
            let rules: String =
                self.headings.iter().map(|heading| if heading.is_left() { "---|" } else { "--:|" }).collect();
            writeln!(out, "| {} |\n|{rules}", labels.join(" | "))?;
        }
        rows(&mut |row| Ok(out.write_all(row)?))
    }
}

fn json(value: &impl Serialize) -> io::Result<String> {
    // serde_json leaves DEL and the C1 controls raw, and `\u007f` means the same in a string.
    Ok(terminal_safe(&serde_json::to_string(value)?).into_owned())
}

fn csv_field(cell: &Cell) -> String {
    match (cell, cell.as_str()) {
        (Cell::Null, _) => String::new(),
        (Cell::Time(nanos), _) => spell::rfc3339(*nanos),
        (Cell::List(cells), _) => cells.iter().map(csv_field).collect::<Vec<_>>().join("\n"),
        (_, Some(text)) => spell::spreadsheet_safe(&terminal_safe(text)).into_owned(),
        (_, None) => serde_json::to_string(cell).unwrap_or_default(),
    }
}

fn write_csv(fields: impl Iterator<Item = String>, out: impl Write) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
    writer.write_record(fields)?;
    // Not written to `out` directly, as the CSV writer would hide the kind of an error, such as a closed pipe.
    { out }.write_all(&writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

/// A label or a title, which an event type can make anything.
fn markdown(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || " ()%-,/".contains(c);
    let is_plain = text.split(' ').flat_map(|word| word.trim_end_matches(['.', ':']).chars()).all(plain);
    if is_plain { text.to_owned() } else { code_span(text) }
}

fn code_span(text: &str) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, space) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    let text = terminal_safe_line(&text.replace(['\n', '\r', '\t'], " ")).replace("\\|", "\\ |").replace('|', "\\|");
    format!("{fence}{space}{text}{space}{fence}")
}
