use unicode_width::UnicodeWidthStr;

use super::table::{self, Cell, Table};
use crate::diff::{Finding, Report};
use crate::spell;

pub(super) fn render(report: &Report) -> String {
    let mut out = format!("Verdict: {} ({})\n", report.verdict, table::scope(report).plain());
    for (title, findings) in table::groups(report) {
        out += &format!("\n{title}\n");
        findings.into_iter().flat_map(finding).for_each(|line| out += &format!("  {line}\n"));
    }
    out += &columns(&table::totals(report));
    for (title, lines) in table::notes(report) {
        out += &format!("\n{title}\n");
        lines.iter().for_each(|line| out += &format!("  {line}\n"));
    }
    out
}

pub(super) fn finding(finding: &Finding) -> Vec<String> {
    let details = [table::sentence(finding), table::place(finding).plain()];
    let details = details.into_iter().filter(|line| !line.is_empty()).map(|line| format!("  {line}"));
    [format!("{}: {}", finding.kind, spell::terminal_safe_line(&finding.name))].into_iter().chain(details).collect()
}

fn columns(table: &Table) -> String {
    let Some(first) = table.rows.first() else { return String::new() };
    let header = table.header.iter().map(|&title| title.to_owned()).collect();
    let lines: Vec<Vec<String>> =
        [header].into_iter().chain(table.rows.iter().map(|row| row.iter().map(Cell::plain).collect())).collect();
    let widths: Vec<usize> =
        (0..first.len()).map(|column| lines.iter().map(|line| line[column].width()).max().unwrap_or(0)).collect();
    let mut out = format!("\n{}\n", table.title);
    for line in lines {
        for ((text, width), cell) in line.iter().zip(&widths).zip(first) {
            let padding = " ".repeat(width - text.width());
            out += &if matches!(cell, Cell::Number(_)) {
                format!("  {padding}{text}")
            } else {
                format!("  {text}{padding}")
            };
        }
        out.push('\n');
    }
    out
}
