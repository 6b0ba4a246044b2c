//! A table as data, for programs.

use super::{Encoding, Heading, Sheet};
use crate::select::plan::Cell;

/// One table, from [`View::tables`](crate::view::View::tables) or [`Query::table`](crate::Query::table). Its names and
/// values are those of the JSON format.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table {
    /// The name of the view, or of the event type.
    pub name: String,
    /// The columns.
    pub columns: Vec<Column>,
    /// The rows, each with a value for each column.
    pub rows: Vec<Vec<Value>>,
}

impl Table {
    pub(crate) fn new(sheet: &Sheet, rows: Vec<Vec<Cell>>, encoding: &Encoding) -> Self {
        let column = |heading: &Heading| Column {
            name: heading.key.clone(),
            unit: heading.unit(),
            accuracy: heading.accuracy.name(),
            #[cfg(feature = "arrow")]
            kind: heading.kind,
        };
        let row = |mut cells: Vec<Cell>| {
            encoding.shorten(sheet, &mut cells);
            cells.iter().map(Value::of).collect()
        };
        let columns = sheet.headings.iter().map(column).collect();
        Self { name: sheet.name.clone(), columns, rows: rows.into_iter().map(row).collect() }
    }
}

/// A column of a [`Table`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Column {
    /// Its label in a view, its field's path in an event type's table, or what was typed in a query.
    pub name: String,
    /// `nanoseconds`, `time`, `bytes`, `bits`, `bytes/s`, `bits/s`, `hertz`, `fraction` or `address`.
    pub unit: Option<&'static str>,
    /// `estimate` or `at least`, if the recording lacks events that would have added to its values.
    pub accuracy: Option<&'static str>,
    #[cfg(feature = "arrow")]
    pub(super) kind: crate::select::plan::CellKind,
}

/// An exact value in a [`Table`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Not available.
    Null,
    /// A flag.
    Bool(bool),
    /// A whole number. A duration is in nanoseconds, with 2^63 - 1 for "indefinite", and a time is in nanoseconds since
    /// the Unix epoch.
    Integer(i128),
    /// Any other number.
    Float(f64),
    /// A string, or the name of a thread, class or method.
    Text(String),
    /// The methods of a stack from the top down, or the elements of an array.
    List(Vec<Value>),
}

impl Value {
    fn of(cell: &Cell) -> Self {
        match *cell {
            Cell::Bool(flag) => Self::Bool(flag),
            Cell::Int(number, _) | Cell::Span(number) | Cell::Time(number) => Self::Integer(number),
            Cell::Forever => Self::Integer(i64::MAX.into()),
            Cell::Float(number, _) => Self::Float(number),
            Cell::List(ref cells) => Self::List(cells.iter().map(Self::of).collect()),
            _ => cell.as_str().map_or(Self::Null, |text| Self::Text(text.to_owned())),
        }
    }
}
