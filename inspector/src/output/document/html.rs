//! The body of a page.

use super::{Align, Block, Document, Grid, Item, Phrase, Span};
use crate::text::spell::{push_markup, terminal_safe, terminal_safe_line};

/// Text as an element or an attribute of XML or HTML can hold it.
pub(crate) fn markup(text: &str) -> String {
    let mut escaped = Vec::new();
    push_markup(&mut escaped, &terminal_safe(text));
    String::from_utf8_lossy(&escaped).into_owned()
}

impl Phrase {
    fn to_html(&self) -> String {
        let span = |span: &Span| match span {
            Span::Words(words) => markup(&terminal_safe_line(words)),
            Span::Name(name) => format!("<code>{}</code>", markup(&terminal_safe_line(name))),
            Span::Link(name, fragment) => {
                let (name, fragment) = (markup(&terminal_safe_line(name)), markup(fragment));
                format!("<a class=\"jump\" href=\"#{fragment}\"><code>{name}</code></a>")
            }
            Span::Badge(class, word) => format!("<b class=\"{class} {0}\">{0}</b>", markup(word)),
        };
        self.0.iter().map(span).collect()
    }
}

impl Document {
    /// Without the title that it starts with, which the page has for its own.
    pub(crate) fn to_html(&self) -> String {
        let block = |block: &Block| match block {
            Block::Gap => String::new(),
            Block::Title(heading) | Block::Heading(heading) => format!("<h2>{}</h2>\n", heading.to_html()),
            Block::Sentence(sentence) => format!("<p>{}</p>\n", sentence.to_html()),
            Block::List(items) => list(items) + "\n",
            Block::Grid(table) => grid(table),
            Block::FoldedTable(title, table) => {
                format!("<details><summary>{title}</summary>\n{}</details>\n", grid(table))
            }
        };
        self.0.iter().skip(usize::from(matches!(self.0.first(), Some(Block::Title(_))))).map(block).collect()
    }
}

fn list(items: &[Item]) -> String {
    let item = |item: &Item| format!("<li>{}{}</li>", item.text.to_html(), list(&item.details));
    if items.is_empty() { String::new() } else { format!("<ul>{}</ul>", items.iter().map(item).collect::<String>()) }
}

fn grid(table: &Grid) -> String {
    let class = |align: Align| if align == Align::Numbers { " class=\"number\"" } else { "" };
    let header = table.columns.iter().map(|&(title, align)| format!("<th{}>{title}</th>", class(align)));
    // In a narrow window a row wraps, and each cell shows its own title.
    let cell = |(cell, &(title, align)): (&Phrase, &(&str, Align))| {
        format!("<td{} data-title=\"{title}\">{}</td>", class(align), cell.to_html())
    };
    let rows = table
        .rows
        .iter()
        .map(|row| format!("<tr>{}</tr>\n", row.iter().zip(&table.columns).map(cell).collect::<String>()));
    format!("<table>\n<tr>{}</tr>\n{}</table>\n", header.collect::<String>(), rows.collect::<String>())
}
