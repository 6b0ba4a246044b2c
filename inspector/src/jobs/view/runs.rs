//! The rows of a view that keeps runs apart, since a counter or an id means something only within one.

use std::collections::BTreeMap;

use super::declared::Rows;
use crate::jvm::run::RunId;
use crate::select::coverage::Coverage;
use crate::select::plan::Cell;

fn run_of(cell: &Cell) -> RunId {
    RunId(cell.as_integer().unwrap_or(0) as usize)
}

pub(super) fn keep_greatest_of_each_run(rows: &mut Rows, column: usize, run_column: Option<usize>) {
    let run = |row: &[Cell]| run_column.map(|at| run_of(&row[at]));
    let mut greatest = BTreeMap::<_, Cell>::new();
    for row in rows.iter() {
        let known = greatest.entry(run(row)).or_default();
        *known = row[column].clone().max(std::mem::take(known));
    }
    rows.retain(|row| row[column] == greatest[&run(row)]);
}

/// The recording of each row, unless all are of one run. Further runs of one recording are numbered.
pub(super) fn name_runs(rows: &Rows, run_column: usize, coverage: &Coverage) -> Option<Vec<Cell>> {
    let mut names = BTreeMap::from_iter(rows.iter().map(|row| (run_of(&row[run_column]), Cell::Null)));
    let mut uses = BTreeMap::<&str, usize>::new();
    for (run, name) in &mut names {
        let recording = coverage.recordings.get(run).map_or("", |name| name);
        *name = match *uses.entry(recording).and_modify(|uses| *uses += 1).or_insert(1) {
            1 => Cell::text(recording),
            number => Cell::text(format!("{recording} (run {number})")),
        };
    }
    (names.len() > 1).then(|| rows.iter().map(|row| names[&run_of(&row[run_column])].clone()).collect())
}
