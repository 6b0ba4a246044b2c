//! Tables of exact values, as `view` and `query` write them: text, JSON, CSV or Markdown.
//!
//! Rows are encoded as they are found, possibly on several threads, and laid out once all of them are known.

#[cfg(feature = "arrow")]
mod arrow;
mod book;
mod data;
mod encoding;
mod spool;
mod text;

use jfrkit_decoder::Unit;
use jiff::tz::TimeZone;

pub(crate) use self::book::{Book, Page};
pub use self::data::{Column, Table, Value};
pub(crate) use self::encoding::Encoding;
pub(crate) use self::spool::{frame, frames};
pub(crate) use self::text::{Layout, MAX_WIDTH, one_line};
use super::Format;
use crate::select::plan::{Cell, CellKind};
use crate::text::accuracy::Accuracy;
use crate::text::spell;

pub(crate) const FORMATS: &[Format] = &[Format::Text, Format::Json, Format::Csv, Format::Markdown];

/// Which end of a text is left out if it does not fit its cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Truncate {
    /// Keeps the end.
    Beginning,
    /// Keeps the beginning.
    #[default]
    End,
}

/// What is known of a table before its rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sheet {
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) is_form: bool,
    pub(crate) is_wide: bool,
    /// Whether text has no title, and takes only the width that its values need.
    pub(crate) is_snug: bool,
    pub(crate) headings: Vec<Heading>,
    pub(crate) is_experimental: bool,
    pub(crate) explanation: Vec<String>,
    /// Why it has no rows, if it has none.
    pub(crate) why_empty: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Heading {
    pub(crate) label: String,
    /// The column's name in JSON and CSV.
    pub(crate) key: String,
    pub(crate) origin: String,
    pub(crate) kind: CellKind,
    pub(crate) accuracy: Accuracy,
    pub(crate) style: Style,
}

impl Heading {
    pub(crate) fn is_left(&self) -> bool {
        self.style.left
            || !matches!(self.kind, CellKind::Span | CellKind::Bool | CellKind::Number(_))
            || self.is_address()
    }

    fn is_address(&self) -> bool {
        self.kind == CellKind::Number(Some(Unit::Address))
    }

    pub(crate) fn stretches(&self) -> bool {
        self.style.stretches || matches!(self.kind, CellKind::Text | CellKind::Stack | CellKind::Compound)
    }

    pub(crate) fn has_lines(&self) -> bool {
        self.style.lines || self.kind == CellKind::Stack
    }

    /// A cell for people to read.
    pub(crate) fn spell(&self, cell: &Cell, zone: &TimeZone) -> String {
        let figure = self.spell_figure(cell, zone);
        if self.accuracy == Accuracy::Exact || cell.is_null() {
            figure
        } else {
            [self.accuracy.prefix(), &figure].concat()
        }
    }

    fn spell_figure(&self, cell: &Cell, zone: &TimeZone) -> String {
        match (cell, self.style.missing) {
            (Cell::Null, Some(missing)) => missing.to_owned(),
            (&Cell::Span(nanos), _) if self.style.milliseconds && nanos != 0 => {
                let step = 10i128.pow(nanos.unsigned_abs().ilog10().saturating_sub(2));
                spell::fixed(((nanos + step / 2) / step * step) as f64 / 1e6, 6) + " ms"
            }
            (&Cell::Time(nanos), _) if self.style.milliseconds => {
                format!("{}.{:03}", cell.spelled(zone), nanos.div_euclid(1_000_000).rem_euclid(1000))
            }
            (Cell::Int(_, None), _) if self.style.no_commas => cell.as_key(),
            (&Cell::Float(value, None), _) if self.style.two_decimals && value.is_finite() => {
                let leading_zeros = if value == 0.0 { 0.0 } else { -value.abs().log10().ceil() };
                spell::fixed(value, 2 + leading_zeros.clamp(0.0, 9.0) as usize)
            }
            _ => cell.spelled(zone),
        }
    }

    pub(crate) fn unit(&self) -> Option<&'static str> {
        match self.kind {
            CellKind::Span => Some("nanoseconds"),
            CellKind::Time => Some("time"),
            CellKind::Number(Some(Unit::Bytes)) => Some("bytes"),
            CellKind::Number(Some(Unit::Bits)) => Some("bits"),
            CellKind::Number(Some(Unit::BytesPerSecond)) => Some("bytes/s"),
            CellKind::Number(Some(Unit::BitsPerSecond)) => Some("bits/s"),
            CellKind::Number(Some(Unit::Hertz)) => Some("hertz"),
            CellKind::Number(Some(Unit::Percentage)) => Some("fraction"),
            CellKind::Number(Some(Unit::Address)) => Some("address"),
            _ => None,
        }
    }
}

/// How a column departs from the usual look of its values in a text table.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Style {
    /// In place of `N/A`.
    pub(crate) missing: Option<&'static str>,
    pub(crate) left: bool,
    /// The most lines in a cell, if more than one.
    pub(crate) height: Option<usize>,
    pub(crate) truncate: Truncate,
    /// Whether it takes a part of the spare width, as text does.
    pub(crate) stretches: bool,
    /// Whether a list has a line for each element, as a stack does.
    pub(crate) lines: bool,
    /// Whether durations are always in milliseconds with six decimals, so that they line up, and times have them.
    pub(crate) milliseconds: bool,
    /// Whether whole numbers without a unit are written as they would be typed, since they may be ids or ports.
    pub(crate) no_commas: bool,
    /// Whether fractions without a unit have two decimals, so that they line up, unless they are smaller than those show.
    pub(crate) two_decimals: bool,
}
