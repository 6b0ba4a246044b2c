//! The list of a recording's event types.

use std::collections::BTreeMap;
use std::io::Write;

use crate::error::Result;
use crate::output::sheet::{Heading, Sheet, Style, one_line};
use crate::select::Input;
use crate::select::coverage::Survey;
use crate::select::plan::{Aggregate, Cell, CellKind, Plan, Plans, Select, Source};
use crate::text::accuracy::Accuracy;

/// The number of events of each declared type, by its full name.
pub(super) fn count(input: &mut Input) -> Result<BTreeMap<String, i128>> {
    let source = Source { event: "*", conditions: Vec::new(), inputs: vec![(0, Select::TypeName), (1, Select::One)] };
    let queries =
        [Plan { sources: vec![source], columns: vec![Aggregate::Key, Aggregate::Count], row_per_event: false }];
    let (tables, coverage) = input.analyse((Plans(&queries), Survey))?;
    coverage.warn_of_listing(input);
    let declared = coverage.types.into_iter().filter(|(_, recorded)| recorded.chosen).map(|(name, _)| (name, 0));
    let rows = tables.into_iter().flat_map(|table| table.finish(&queries[0]));
    Ok(declared.chain(rows.filter_map(|row| Some((row[0].as_str()?.to_owned(), row[1].as_integer()?)))).collect())
}

pub(super) fn as_table(counts: BTreeMap<String, i128>) -> (Sheet, Vec<Vec<Cell>>) {
    let heading = |label: &str, kind| Heading {
        accuracy: Accuracy::Exact,
        label: label.into(),
        key: label.into(),
        origin: String::new(),
        kind,
        style: Style::default(),
    };
    let sheet = Sheet {
        name: "types".to_owned(),
        title: "Event Types".to_owned(),
        headings: vec![heading("Event Type", CellKind::Text), heading("Count", CellKind::Number(None))],
        ..Sheet::default()
    };
    (sheet, counts.into_iter().map(|(name, count)| vec![Cell::text(name), Cell::Int(count, None)]).collect())
}

/// In two columns, by short name unless two types share it.
pub(super) fn write_text(counts: &BTreeMap<String, i128>, out: &mut dyn Write) -> Result<()> {
    let mut by_short_name = BTreeMap::<_, Vec<_>>::new();
    for entry in counts {
        by_short_name.entry(entry.0.rsplit('.').next().unwrap_or_default()).or_default().push(entry);
    }
    let mut entries = Vec::new();
    for (short, types) in &by_short_name {
        for &(full, &count) in types {
            let name = one_line(if types.len() == 1 { short } else { full });
            entries.push(if count == 0 { name.into_owned() } else { format!("{name} ({count})") });
        }
    }
    entries.sort();
    let (left, right) = entries.split_at(entries.len().div_ceil(2));
    let widths = [left, right].map(|column| column.iter().map(|entry| entry.chars().count()).max().unwrap_or(0));
    writeln!(out, "Event Types (number of events):\n")?;
    for (at, entry) in left.iter().enumerate() {
        for (entry, width) in [Some(entry), right.get(at)].into_iter().flatten().zip(widths) {
            write!(out, " {entry}{}", " ".repeat(width - entry.chars().count()))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
