//! For a terminal or a build log.

use unicode_width::UnicodeWidthStr;

use super::{Align, Block, Document, Grid, Item, Phrase, Span};
use crate::text::spell::terminal_safe_line;

impl Phrase {
    pub(crate) fn to_text(&self) -> String {
        self.0
            .iter()
            .map(|(Span::Words(text) | Span::Name(text) | Span::Link(text, _) | Span::Badge(_, text))| {
                terminal_safe_line(text)
            })
            .collect()
    }
}

impl Item {
    /// Its lines, with details indented.
    pub(crate) fn to_text(&self) -> String {
        let mut out = String::new();
        push_item(self, 0, &mut out);
        out
    }
}

impl Document {
    pub(crate) fn to_text(&self) -> String {
        let mut out = String::new();
        for block in &self.0 {
            match block {
                Block::Title(text) | Block::Heading(text) | Block::Sentence(text) => out += &(text.to_text() + "\n"),
                Block::List(items) => items.iter().for_each(|item| push_item(item, 1, &mut out)),
                Block::Grid(table) => push_table(table, &mut out),
                Block::FoldedTable(title, table) => {
                    out.extend([title, "\n"]);
                    push_table(table, &mut out);
                }
                Block::Gap => out.push('\n'),
            }
        }
        out
    }
}

fn push_item(item: &Item, level: usize, out: &mut String) {
    out.extend([&"  ".repeat(level), &item.text.to_text(), "\n"]);
    item.details.iter().for_each(|detail| push_item(detail, level + 1, out));
}

fn push_table(table: &Grid, out: &mut String) {
    let header = table.columns.iter().map(|&(title, _)| title.to_owned()).collect();
    let rows = table.rows.iter().map(|row| row.iter().map(Phrase::to_text).collect());
    let lines: Vec<Vec<String>> = [header].into_iter().chain(rows).collect();
    let width = |column: usize| lines.iter().map(|line| line[column].width()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..table.columns.len()).map(width));
    for line in &lines {
        for ((text, width), (_, align)) in line.iter().zip(&widths).zip(&table.columns) {
            let padding = " ".repeat(width - text.width());
            out.extend(if *align == Align::Numbers { ["  ", &padding, text] } else { ["  ", text, &padding] });
        }
        out.truncate(out.trim_end_matches(' ').len());
        out.push('\n');
    }
}
