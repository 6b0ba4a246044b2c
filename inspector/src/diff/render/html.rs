//! The report above a differential flame graph for each kind of cost.

use std::io::{self, Write};

use super::markup;
use super::table::{self, Cell, Table};
use crate::diff::{Kind, Report};
use crate::profile::flamegraph::{self, Graph, Path};

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut body =
        format!("<p><b class=\"verdict {0}\">{0}</b> {1}</p>\n", report.verdict, markup(&table::scope(report).plain()));
    for table in table::findings(report) {
        body += &format!("<h2>{}</h2>\n{}", table.title, grid(&table));
    }
    for (title, lines) in table::notes(report) {
        let items: String = lines.iter().map(|line| format!("<li>{}</li>", markup(line))).collect();
        body += &format!("<h2>{title}</h2>\n<ul>{items}</ul>\n");
    }
    let totals = table::totals(report);
    if !totals.rows.is_empty() {
        body += &format!("<details><summary>{}</summary>\n{}</details>\n", totals.title, grid(&totals));
    }

    // The page opens on the first graph, which should be one with a regression.
    let mut pictures = Vec::from_iter(&report.pictures);
    pictures.sort_by_key(|picture| {
        !report.findings.iter().any(|finding| finding.kind == picture.kind && finding.is_worse())
    });
    let graphs = pictures.into_iter().map(|picture| {
        let paths = picture.stacks.iter().map(|(&(stack, class), &[before, value])| Path {
            frames: report.stacks.stacks[stack].iter().copied().chain(class).collect(),
            value,
            before,
        });
        let label = match picture.kind {
            Kind::Allocation => "Allocation",
            Kind::Lock => "Locks",
            _ => "CPU",
        };
        let note = "Red grew and blue shrank. Small differences are noise: the report says which are not.";
        Graph::new(
            label.to_owned(),
            note.to_owned(),
            picture.unit,
            report.stacks.frames.values(),
            paths.collect(),
            true,
        )
    });
    flamegraph::write_page(
        &format!("jfrkit diff: {}", report.verdict),
        body.as_bytes(),
        &graphs.collect::<Vec<_>>(),
        out,
    )
}

fn grid(table: &Table) -> String {
    let class = |cell: &Cell| if matches!(cell, Cell::Number(_)) { " class=\"number\"" } else { "" };
    let header =
        table.header.iter().zip(&table.rows[0]).map(|(title, cell)| format!("<th{}>{title}</th>", class(cell)));
    let cell = |cell: &Cell| {
        format!("<td{}>{}</td>", class(cell), cell.spell(markup, |name| format!("<code>{}</code>", markup(name))))
    };
    let rows = table.rows.iter().map(|row| format!("<tr>{}</tr>\n", row.iter().map(cell).collect::<String>()));
    format!("<table>\n<tr>{}</tr>\n{}</table>\n", header.collect::<String>(), rows.collect::<String>())
}
