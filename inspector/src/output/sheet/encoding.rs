//! Each row's encoding for the chosen format, and what goes around the rows.

use std::borrow::Cow;
use std::io::Write;

use jiff::tz::TimeZone;

use super::{Heading, Sheet, Style, text};
use crate::error::Result;
use crate::output::Format;
use crate::output::document::Phrase;
use crate::select::plan::{Cell, CellKind};
use crate::text::spell::{self, push_csv_text, push_json_string, terminal_safe};

/// The choices that decide how a row is encoded.
pub(crate) struct Encoding {
    pub(crate) format: Format,
    pub(crate) zone: TimeZone,
    pub(crate) cell_height: Option<usize>,
}

impl Encoding {
    /// The frames of a stack that are shown. Data formats have all, unless a height is asked for.
    pub(crate) fn stack_depth(&self, style: Style) -> usize {
        match self.format {
            Format::Text | Format::Markdown => self.cell_height.or(style.height).unwrap_or(1),
            _ => self.cell_height.unwrap_or(usize::MAX),
        }
    }

    /// Cuts stacks to the depth that is shown.
    pub(super) fn shorten(&self, sheet: &Sheet, cells: &mut [Cell]) {
        for (heading, cell) in sheet.headings.iter().zip(cells) {
            let depth = self.stack_depth(heading.style);
            match cell {
                Cell::List(frames) if heading.kind == CellKind::Stack && frames.len() > depth => {
                    *frames = frames[..depth].into()
                }
                Cell::List(_) if heading.style.lines && depth == 1 && self.format == Format::Text => {
                    *cell = Cell::text(cell.spelled(&self.zone))
                }
                _ => {}
            }
        }
    }

    pub(crate) fn row(&self, sheet: &Sheet, cells: &mut [Cell], out: &mut Vec<u8>) -> Result<()> {
        self.shorten(sheet, cells);
        let columns = sheet.headings.iter().zip(&*cells);
        match self.format {
            Format::Json => {
                for (at, (heading, cell)) in columns.enumerate() {
                    out.extend_from_slice(if at == 0 { b"{" } else { b", " });
                    push_json_string(out, &heading.key);
                    out.extend_from_slice(b": ");
                    push_json(out, cell);
                }
                out.extend_from_slice(if cells.is_empty() { b"{}" } else { b"}" });
            }
            Format::Csv => push_csv_row(out, cells),
            Format::Markdown if sheet.is_form => {
                for (heading, cell) in columns {
                    writeln!(out, "| {} | {} |", markdown(&heading.label), self.markdown_cell(heading, cell))?;
                }
            }
            Format::Markdown => {
                let cells: Vec<_> = columns.map(|(heading, cell)| self.markdown_cell(heading, cell)).collect();
                writeln!(out, "| {} |", cells.join(" | "))?;
            }
            _ => columns.for_each(|(heading, cell)| text::encode(heading, cell, &self.zone, out)),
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
    pub(super) fn write_json(&self, rows: Rows<'_>, warnings: &[String], out: &mut dyn Write) -> Result<()> {
        let column = |heading: &Heading| {
            let unit = heading.unit().map_or("null".to_owned(), quoted);
            let accuracy = heading.accuracy.name().map(|name| format!(r#", "accuracy": "{name}""#)).unwrap_or_default();
            let [name, label] = [&heading.key, &heading.label].map(|text| quoted(text));
            format!(r#"{{"name": {name}, "label": {label}, "unit": {unit}{accuracy}}}"#)
        };
        let columns: Vec<_> = self.headings.iter().map(column).collect();
        write!(out, "{{\n  \"view\": {},\n  \"title\": {},\n", quoted(&self.name), quoted(&self.title))?;
        if !warnings.is_empty() {
            writeln!(out, "  \"warnings\": [{}],", Vec::from_iter(warnings.iter().map(|it| quoted(it))).join(", "))?;
        }
        write!(out, "  \"columns\": [{}],\n  \"rows\": [", columns.join(", "))?;
        let mut any = false;
        rows(&mut |row| {
            out.write_all(if std::mem::replace(&mut any, true) { b",\n    " } else { b"\n    " })?;
            Ok(out.write_all(row)?)
        })?;
        Ok(write!(out, "{}]\n}}", if any { "\n  " } else { "" })?)
    }

    pub(super) fn write_csv(&self, rows: Rows<'_>, out: &mut dyn Write) -> Result<()> {
        let mut header = Vec::new();
        push_csv_row(&mut header, &Vec::from_iter(self.headings.iter().map(|heading| Cell::text(&*heading.key))));
        out.write_all(&header)?;
        rows(&mut |row| Ok(out.write_all(row)?))
    }

    pub(super) fn write_markdown(&self, rows: Rows<'_>, is_empty: bool, out: &mut dyn Write) -> Result<()> {
        writeln!(out, "### {}\n", markdown(&self.title))?;
        if is_empty {
            let why = self.why_empty.iter().map(|why| format!(" {}", Phrase::from(as_sentence(why)).to_markdown()));
            return Ok(writeln!(out, "No events.{}", why.collect::<String>())?);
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

/// A message with a full stop, and with a capital unless it begins with a name.
pub(super) fn as_sentence(message: &str) -> String {
    message.strip_prefix("the ").map_or_else(|| format!("{message}."), |rest| format!("The {rest}."))
}

fn quoted(text: &str) -> String {
    let mut json = Vec::new();
    push_json_string(&mut json, text);
    String::from_utf8_lossy(&json).into_owned()
}

fn push_json(out: &mut Vec<u8>, cell: &Cell) {
    match (cell, cell.as_str()) {
        (_, Some(text)) => push_json_string(out, text),
        (Cell::List(cells), _) => {
            out.push(b'[');
            for (at, cell) in cells.iter().enumerate() {
                out.extend_from_slice(if at == 0 { b"" } else { b", " });
                push_json(out, cell);
            }
            out.push(b']');
        }
        // Writing to a Vec cannot fail.
        _ => drop(serde_json::to_writer(out, cell)),
    }
}

fn push_csv_row(out: &mut Vec<u8>, cells: &[Cell]) {
    for (at, cell) in cells.iter().enumerate() {
        out.extend_from_slice(if at == 0 { b"" } else { b"," });
        if cell.as_str().is_some() || matches!(cell, Cell::List(_)) {
            push_csv_text(out, &terminal_safe(&exact(cell)));
        } else {
            out.extend_from_slice(exact(cell).as_bytes());
        }
    }
    out.push(b'\n');
}

/// As in JSON, without its syntax.
fn exact(cell: &Cell) -> Cow<'_, str> {
    match (cell, cell.as_str()) {
        (_, Some(text)) => text.into(),
        (Cell::Null, _) => "".into(),
        (Cell::Float(value, _), _) if !value.is_finite() => "".into(),
        (Cell::Time(nanos), _) => spell::rfc3339(*nanos).into(),
        (Cell::List(cells), _) => cells.iter().map(exact).collect::<Vec<_>>().join("\n").into(),
        _ => serde_json::to_string(cell).unwrap_or_default().into(),
    }
}

/// A label or a title, which an event type can make anything.
fn markdown(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || " ()%-,/".contains(c);
    let is_plain = text.split(' ').flat_map(|word| word.trim_end_matches(['.', ':']).chars()).all(plain);
    if is_plain { text.to_owned() } else { code_span(text) }
}

fn code_span(text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { spell::code_span(&text::one_line(text)) }
}
