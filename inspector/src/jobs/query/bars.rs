//! A bar for each row.

use super::Rows;
use super::column::heading;
use crate::output::sheet::Sheet;
use crate::select::plan::{Cell, CellKind};

/// The characters of the longest bar.
const LENGTH: usize = 30;
/// A character that is filled to each eighth.
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// Adds a column that draws the one at `drawn`.
pub(super) fn add(sheet: &mut Sheet, rows: &mut Rows, drawn: usize) {
    if sheet.headings[drawn].kind == CellKind::Time {
        return;
    }
    let amount = |row: &[Cell]| row[drawn].as_f64().filter(|amount| amount.is_finite()).unwrap_or(0.0);
    let greatest = rows.iter().map(|row| amount(row)).fold(f64::MIN_POSITIVE, f64::max);
    for row in rows {
        // Rounded up, so that a little is told from nothing.
        let eighths = (amount(row) / greatest * (LENGTH * EIGHTHS.len()) as f64).ceil() as usize;
        row.push(Cell::text("█".repeat(eighths / EIGHTHS.len()) + EIGHTHS[eighths % EIGHTHS.len()]));
    }
    sheet.headings.push(heading("", CellKind::Text));
}
