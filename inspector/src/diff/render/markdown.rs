//! GitHub-flavoured Markdown.

use super::table::{self, Cell, Table};
use crate::diff::Report;

/// A comment on GitHub holds 65,536 characters.
const MAX_TABLE_BYTES: usize = 12_000;
const MAX_NOTES: usize = 12;
const MAX_NAME_CHARS: usize = 200;

pub(super) fn render(report: &Report) -> String {
    let mut out = format!("### jfrkit diff: {}\n\n{}.\n", report.verdict, table::scope(report).spell(words, code));
    for table in table::findings(report) {
        out += &format!("\n**{}**\n\n{}", table.title, grid(&table));
    }
    for (title, lines) in table::notes(report) {
        out += &format!("\n**{title}**\n\n");
        lines
            .iter()
            .take(MAX_NOTES)
            .for_each(|line| out += &format!("- {}\n", words(&shortened(line, 2 * MAX_NAME_CHARS))));
        if lines.len() > MAX_NOTES {
            out += &format!("- and {} more\n", lines.len() - MAX_NOTES);
        }
    }
    let totals = table::totals(report);
    if !totals.rows.is_empty() {
        out += &format!("\n<details><summary>{}</summary>\n\n{}\n</details>\n", totals.title, grid(&totals));
    }
    out
}

fn grid(table: &Table) -> String {
    let rule = |cell: &Cell| if matches!(cell, Cell::Number(_)) { "--:|" } else { "---|" };
    let mut out =
        format!("| {} |\n|{}\n", table.header.join(" | "), table.rows[0].iter().map(rule).collect::<String>());
    for (index, row) in table.rows.iter().enumerate() {
        if out.len() > MAX_TABLE_BYTES {
            return out + &format!("\nAnd {} more, which the JSON report lists.\n", table.rows.len() - index);
        }
        out += &format!("| {} |\n", row.iter().map(|cell| cell.spell(words, code)).collect::<Vec<_>>().join(" | "));
    }
    out
}

/// Sentences may quote names. A word with anything in it that could be markup, a link, a mention or an emoji is code.
fn words(text: &str) -> String {
    let is_plain = |word: &str| {
        let inner = word.trim_end_matches([',', ';', ':', '.', '?', ')']).trim_start_matches('(');
        let is_number = inner.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-');
        inner.chars().all(|c| c.is_alphanumeric() || "%+-'←".contains(c) || (c == '.' && is_number))
    };
    let word = |word: &str| {
        let name = word.trim_end_matches([',', ';', '?']);
        if is_plain(word) { word.to_owned() } else { code(name.trim_matches('`')) + &word[name.len()..] }
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn code(name: &str) -> String {
    crate::spell::code_span(&shortened(name, MAX_NAME_CHARS))
}

fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
