//! Tables and forms for a terminal, laid out as the JDK's `jfr view` lays them out.

use std::borrow::Cow;
use std::io::Write;

use jiff::tz::TimeZone;
use unicode_width::UnicodeWidthChar;

use super::encoding::{Rows, as_sentence};
use super::{Heading, Sheet, Truncate};
use crate::error::Result;
use crate::select::plan::Cell;
use crate::text::spell::terminal_safe_line;

// An encoded row is each cell's lines, each with a mark in front, and `END_OF_CELL` after the cell's last. The text has
// no control characters left that could be taken for these.
const END_OF_CELL: char = '\u{1f}';
const PLAIN: char = '\u{1}';
const CLASS: char = '\u{2}';
const METHOD: char = '\u{3}';

pub(crate) const MAX_WIDTH: usize = 10_000;
const FORM_WIDTH: usize = 80;
/// Without a width, a table of one or two columns may be narrow. Others take what they need, between the last two.
const TABLE_WIDTHS: [usize; 3] = [40, 80, 120];
const WIDE_TABLE: usize = 180;

pub(super) fn encode(heading: &Heading, cell: &Cell, zone: &TimeZone, out: &mut Vec<u8>) {
    let lines = match cell {
        Cell::List(lines) if heading.has_lines() => &lines[..],
        _ => std::slice::from_ref(cell),
    };
    for line in lines {
        out.push(match line {
            Cell::Class(_) => CLASS,
            Cell::Method(..) => METHOD,
            _ => PLAIN,
        } as u8);
        let spelled = line.as_str().map_or_else(|| heading.spell(line, zone).into(), Cow::Borrowed);
        out.extend_from_slice(one_line(&spelled).as_bytes());
    }
    out.push(END_OF_CELL as u8);
}

pub(crate) fn one_line(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return text.into();
    }
    terminal_safe_line(&text.replace(['\n', '\r', '\t'], " ")).into_owned().into()
}

fn cells(row: &[u8]) -> impl Iterator<Item = &str> {
    str::from_utf8(row).unwrap_or_default().split_terminator(END_OF_CELL)
}

/// The marks and the text of a cell's lines.
fn lines(cell: &str) -> impl Iterator<Item = (char, &str)> {
    let is_mark = |c| matches!(c, PLAIN | CLASS | METHOD);
    cell.chars().filter(move |&c| is_mark(c)).zip(cell.split(is_mark).skip(1))
}

fn width_of(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().map(|c| c.width().unwrap_or(0)).sum() }
}

/// Widens `widths` to hold a row. Of a stack, only the top frame counts.
pub(super) fn measure(sheet: &Sheet, row: &[u8], widths: &mut Vec<usize>) {
    widths.resize(sheet.headings.len(), 0);
    for ((cell, width), heading) in cells(row).zip(widths).zip(&sheet.headings) {
        let counted = if heading.style.lines { usize::MAX } else { 1 };
        *width = lines(cell).take(counted).map(|(_, line)| width_of(line)).fold(*width, usize::max);
    }
}

#[derive(Default)]
pub(crate) struct Layout {
    pub(crate) width: Option<usize>,
    pub(crate) truncate: Option<Truncate>,
    pub(crate) cell_height: Option<usize>,
    pub(crate) verbose: bool,
}

impl Layout {
    /// `widths` is empty if there are no rows.
    pub(super) fn write(&self, sheet: &Sheet, widths: &[usize], rows: Rows<'_>, out: &mut dyn Write) -> Result<()> {
        let title = format!("{}{}", one_line(&sheet.title), if sheet.is_experimental { " (Experimental)" } else { "" });
        if widths.is_empty() {
            let gap = if sheet.is_snug { "" } else { "\n" };
            writeln!(out, "{gap}No events found for '{}'.", one_line(&sheet.title))?;
            sheet.why_empty.iter().try_for_each(|why| writeln!(out, "{}", one_line(&as_sentence(why))))?;
        } else if sheet.is_form {
            writeln!(out, "\n{title}\n{}", "-".repeat(width_of(&title)))?;
            rows(&mut |row| self.write_form(sheet, row, out))?;
        } else {
            self.write_table(sheet, &title, widths, rows, out)?;
        }
        if self.verbose && !sheet.explanation.is_empty() {
            writeln!(out)?;
            sheet.explanation.iter().try_for_each(|line| writeln!(out, "{}", one_line(line)))?;
        }
        Ok(())
    }

    fn write_form(&self, sheet: &Sheet, row: &[u8], out: &mut dyn Write) -> Result<()> {
        for (heading, cell) in sheet.headings.iter().zip(cells(row)) {
            let (indent, value) = (heading.label.len() + 2, lines(cell).next().map_or("", |(_, line)| line));
            let room = self.width.unwrap_or(FORM_WIDTH).saturating_sub(indent + 1).max(1);
            let wrapped = wrap(value, room).join(&format!("\n{:indent$}", ""));
            writeln!(out, "\n{}: {wrapped}", heading.label)?;
        }
        Ok(())
    }

    fn write_table(
        &self,
        sheet: &Sheet,
        title: &str,
        widths: &[usize],
        rows: Rows<'_>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let header = |label: &dyn Fn(&Heading) -> String| {
            let cell = |heading| format!("{PLAIN}{}{END_OF_CELL}", one_line(&label(heading)));
            sheet.headings.iter().map(cell).collect::<String>().into_bytes()
        };
        let mut headers = vec![header(&|heading| heading.label.clone())];
        headers.extend(self.verbose.then(|| header(&|heading| format!("({})", heading.origin))));
        let mut widths = widths.to_vec();
        headers.iter().for_each(|header| measure(sheet, header, &mut widths));
        let widths = self.share_out(sheet, &widths);

        let indent = (widths.iter().sum::<usize>() + widths.len()).saturating_sub(width_of(title)) / 2;
        if !sheet.is_snug {
            writeln!(out, "\n{}{title}\n", " ".repeat(indent))?;
        }
        let mut text = String::new();
        headers.iter().try_for_each(|header| self.write_row(sheet, &widths, header, &mut text, out))?;
        writeln!(out, "{}", widths.iter().map(|&width| "-".repeat(width)).collect::<Vec<_>>().join(" "))?;
        rows(&mut |row| self.write_row(sheet, &widths, row, &mut text, out))
    }

    /// All columns grow in step until each has what it needs, and then those that stretch do. Each counts with the
    /// space after it, and the last step may overshoot.
    fn share_out(&self, sheet: &Sheet, needed: &[usize]) -> Vec<usize> {
        let total = |widths: &[usize]| widths.iter().sum::<usize>() + widths.len();
        let [narrow, usual, widest] = TABLE_WIDTHS;
        let widest = if sheet.is_wide { WIDE_TABLE } else { widest };
        // So many columns would have room for nothing but dots.
        let widest = if needed.len() > 15 { 12 * needed.len() } else { widest };
        let target = match self.width {
            width if sheet.is_snug => total(needed).min(width.unwrap_or(MAX_WIDTH)),
            Some(width) => width,
            None if total(needed) < narrow && needed.len() < 3 => narrow,
            None => total(needed).clamp(usual, widest),
        };
        let mut widths: Vec<usize> = needed.iter().map(|&needed| needed.min(1)).collect();
        let mut grow = |grows: &dyn Fn(usize, usize) -> bool| {
            while total(&widths) < target && (0..widths.len()).any(|at| grows(at, widths[at])) {
                widths.iter_mut().enumerate().for_each(|(at, width)| *width += usize::from(grows(at, *width)));
            }
        };
        grow(&|at, width| width < needed[at]);
        grow(&|at, _| sheet.headings[at].stretches());
        grow(&|_, _| true);
        widths
    }

    fn write_row(
        &self,
        sheet: &Sheet,
        widths: &[usize],
        row: &[u8],
        text: &mut String,
        out: &mut dyn Write,
    ) -> Result<()> {
        let columns = sheet.headings.iter().zip(widths);
        let fitted: Vec<_> =
            columns.clone().zip(cells(row)).map(|((heading, &width), cell)| self.fit(heading, cell, width)).collect();
        text.clear();
        for line in 0..fitted.iter().map(|cell| 1 + cell.1.len()).max().unwrap_or(1) {
            for ((heading, &width), (first, rest)) in columns.clone().zip(&fitted) {
                let part = if line == 0 { first } else { rest.get(line - 1).map_or("", String::as_str) };
                let spare = width.saturating_sub(width_of(part));
                let before = if heading.is_left() || !rest.is_empty() { 0 } else { spare };
                text.extend(std::iter::repeat_n(' ', before));
                text.push_str(part);
                text.extend(std::iter::repeat_n(' ', spare - before + 1));
            }
            text.truncate(if sheet.is_snug { text.trim_end().len() } else { text.len().saturating_sub(1) });
            text.push('\n');
        }
        Ok(out.write_all(text.as_bytes())?)
    }

    /// A cell's first line, and any others.
    fn fit<'t>(&self, heading: &Heading, cell: &'t str, width: usize) -> (Cow<'t, str>, Vec<String>) {
        let height = self.cell_height.or(heading.style.height).unwrap_or(1);
        let truncate = self.truncate.unwrap_or(heading.style.truncate);
        let mut lines = lines(cell).take(height);
        let (mark, first) = lines.next().unwrap_or((PLAIN, ""));
        if heading.has_lines() && mark != PLAIN {
            let rest = lines.map(|(mark, line)| shorten(truncate, mark, line, width).into_owned());
            return (shorten(truncate, mark, first, width), rest.collect());
        }
        let text = shorten(truncate, mark, first, width.saturating_mul(height));
        if width_of(&text) <= width {
            return (text, Vec::new());
        }
        let mut wrapped = wrap(&text, width).into_iter().take(height).map(str::to_owned);
        (wrapped.next().unwrap_or_default().into(), wrapped.collect())
    }
}

/// Leaves out a class's package or a method's parameters, and then as much as it takes.
fn shorten<'t>(truncate: Truncate, mark: char, text: &'t str, room: usize) -> Cow<'t, str> {
    let compact: Cow<'t, str> = match (mark, text.rsplit_once('('), text.rsplit_once('.')) {
        _ if width_of(text) <= room => return text.into(),
        (METHOD, Some((name, parameters)), _) if parameters != ")" => format!("{name}(...)").into(),
        (CLASS, _, Some((_, simple))) => simple.into(),
        _ => text.into(),
    };
    if width_of(&compact) <= room {
        return compact;
    }
    let dots = &"..."[..room.min(3)];
    let mut left = room - dots.len();
    let fits = |c: &char| left.checked_sub(c.width().unwrap_or(0)).map(|rest| left = rest).is_some();
    match truncate {
        Truncate::End => compact.chars().take_while(fits).chain(dots.chars()).collect(),
        Truncate::Beginning => {
            let kept: usize = compact.chars().rev().take_while(fits).map(char::len_utf8).sum();
            format!("{dots}{}", &compact[compact.len() - kept..]).into()
        }
    }
}

fn wrap(text: &str, width: usize) -> Vec<&str> {
    let (mut lines, mut start, mut used) = (Vec::new(), 0, 0);
    for (at, c) in text.char_indices() {
        let needs = c.width().unwrap_or(0);
        if used + needs > width && at > start {
            lines.push(&text[start..at]);
            (start, used) = (at, 0);
        }
        used += needs;
    }
    lines.push(&text[start..]);
    lines
}
