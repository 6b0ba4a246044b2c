//! GitHub-flavoured Markdown.

use super::{Align, Block, Document, Grid, Item, Phrase, Span};
use crate::text::spell::{code_span, terminal_safe_line};

/// A comment on GitHub holds 65,536 characters, and a report has a few lists and tables.
const MAX_TABLE_BYTES: usize = 12_000;
const MAX_LIST_BYTES: usize = 5000;
const MAX_NAME_CHARS: usize = 200;
const MAX_SENTENCE_CHARS: usize = 400;

impl Phrase {
    pub(crate) fn to_markdown(&self) -> String {
        let span = |span: &Span| match span {
            Span::Words(text) | Span::Badge(_, text) => {
                words(&shortened(&terminal_safe_line(text), MAX_SENTENCE_CHARS))
            }
            Span::Name(name) | Span::Link(name, _) => code(&terminal_safe_line(name)),
        };
        self.0.iter().map(span).collect()
    }
}

impl Document {
    pub(crate) fn to_markdown(&self) -> String {
        let block = |block: &Block| match block {
            Block::Title(title) => Some(format!("### {}\n", title.to_markdown())),
            Block::Heading(heading) => Some(format!("**{}**\n", heading.to_markdown())),
            Block::Sentence(sentence) => Some(sentence.to_markdown() + "\n"),
            Block::List(items) => Some(list(items)),
            Block::Grid(table) => Some(grid(table)),
            Block::FoldedTable(title, table) => {
                Some(format!("<details><summary>{title}</summary>\n\n{}\n</details>\n", grid(table)))
            }
            Block::Gap => None,
        };
        Vec::from_iter(self.0.iter().filter_map(block)).join("\n")
    }
}

fn list(items: &[Item]) -> String {
    fn push(item: &Item, level: usize, out: &mut String) {
        *out += &format!("{}- {}\n", "  ".repeat(level), item.text.to_markdown().trim_start());
        item.details.iter().for_each(|detail| push(detail, level + 1, out));
    }
    let mut out = String::new();
    for (index, item) in items.iter().enumerate() {
        if out.len() > MAX_LIST_BYTES {
            return out + &format!("- and {} more\n", items.len() - index);
        }
        push(item, 0, &mut out);
    }
    out
}

fn grid(table: &Grid) -> String {
    let titles = Vec::from_iter(table.columns.iter().map(|&(title, _)| title));
    let rules = table.columns.iter().map(|&(_, align)| if align == Align::Numbers { "--:|" } else { "---|" });
    let mut out = format!("| {} |\n|{}\n", titles.join(" | "), rules.collect::<String>());
    for (index, row) in table.rows.iter().enumerate() {
        if out.len() > MAX_TABLE_BYTES {
            return out + &format!("\nAnd {} more, which the JSON report lists.\n", table.rows.len() - index);
        }
        out += &format!("| {} |\n", Vec::from_iter(row.iter().map(Phrase::to_markdown)).join(" | "));
    }
    out
}

/// Sentences may quote names. A word with anything in it that could be markup, a link, a mention or an emoji is code.
fn words(text: &str) -> String {
    let is_plain = |word: &str| {
        let inner = word.trim_end_matches([',', ';', ':', '.', '?', ')']).trim_start_matches('(');
        let is_number = inner.starts_with(|c: char| c.is_ascii_digit() || c == '+' || c == '-');
        inner.chars().all(|c| c.is_alphanumeric() || "%+-'←→".contains(c) || (c == '.' && is_number))
    };
    let word = |word: &str| {
        let name = word.trim_end_matches([',', ';', '?']);
        if is_plain(word) { word.to_owned() } else { code(name.trim_matches('`')) + &word[name.len()..] }
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

fn code(name: &str) -> String {
    code_span(&shortened(name, MAX_NAME_CHARS))
}

fn shortened(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or(text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
