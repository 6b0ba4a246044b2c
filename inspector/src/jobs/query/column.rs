//! The columns of `--show` and `--sort`, as they are typed.

use std::cmp::Ordering;
use std::str::FromStr;

use crate::error::{Error, Result};
use crate::output::sheet::{Heading, Style, Truncate};
use crate::select::plan::{Aggregate, Cell, CellKind};
use crate::text::accuracy::Accuracy;
use crate::text::pattern::did_you_mean;

const STATISTICS: [&str; 10] = ["count", "rate", "share", "sum", "mean", "min", "max", "distinct", "p50", "p99"];

#[derive(Clone, Debug)]
pub(super) struct Column {
    pub(super) typed: String,
    pub(super) measure: Measure,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Measure {
    Field(String),
    Statistic(Statistic),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Statistic {
    pub(super) aggregate: Aggregate,
    /// Without one, events are counted.
    pub(super) field: Option<String>,
    pub(super) divisor: Option<Divisor>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Divisor {
    Seconds,
    AllRows,
}

impl Statistic {
    pub(super) const COUNT: Self = Self { aggregate: Aggregate::Count, field: None, divisor: None };
}

impl Measure {
    pub(super) fn field(&self) -> Option<&str> {
        match self {
            Self::Field(field) => Some(field),
            Self::Statistic(statistic) => statistic.field.as_deref(),
        }
    }
}

impl FromStr for Column {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let wrong = |cause: String| Err(Error::new(format!("`{typed}` {cause}")));
        let (name, field) = match typed.split_once('(').map(|(name, rest)| (name.trim(), rest.strip_suffix(')'))) {
            None => (typed, None),
            Some((name, Some(field))) => (name, Some(field.trim()).filter(|field| !["", "*"].contains(field))),
            Some((_, None)) => return wrong("is not a statistic of one field, such as p99(duration)".to_owned()),
        };
        let name = name.to_lowercase();
        let total = if field.is_some() { Aggregate::Sum } else { Aggregate::Count };
        let (aggregate, divisor) = match name.as_str() {
            "rate" => (Some(total), Some(Divisor::Seconds)),
            "share" => (Some(total), Some(Divisor::AllRows)),
            "distinct" => (Some(Aggregate::CountDistinct), None),
            name => (Aggregate::named(name)?, None),
        };
        let measure = match aggregate {
            Some(aggregate) if field.is_some() || aggregate == Aggregate::Count => {
                Measure::Statistic(Statistic { aggregate, field: field.map(str::to_owned), divisor })
            }
            Some(_) => return wrong(format!("needs a field, as in {name}(duration)")),
            None if !typed.contains('(') => Measure::Field(typed.to_owned()),
            None => {
                let (known, hint) = (STATISTICS.join(", "), did_you_mean(Aggregate::our_name(&name), STATISTICS));
                return wrong(format!("is no statistic (there are {known} and other percentiles){hint}"));
            }
        };
        Ok(Self { typed: typed.to_owned(), measure })
    }
}

/// A column to sort by.
#[derive(Clone, Debug)]
pub(super) struct Order {
    pub(super) column: Column,
    /// `None` leaves it to what the column holds.
    pub(super) descending: Option<bool>,
}

impl FromStr for Order {
    type Err = Error;

    fn from_str(typed: &str) -> Result<Self> {
        let (column, descending) = match typed.rsplit_once(char::is_whitespace) {
            Some((column, word)) if word.eq_ignore_ascii_case("asc") => (column, Some(false)),
            Some((column, word)) if word.eq_ignore_ascii_case("desc") => (column, Some(true)),
            _ => (typed, None),
        };
        Ok(Self { column: column.trim().parse()?, descending })
    }
}

/// The order of two cells of a column. Those without a value come last either way.
pub(super) fn compare(a: &Cell, b: &Cell, descending: Option<bool>) -> Ordering {
    let is_amount = |cell: &Cell| !matches!(cell, Cell::Time(_)) && cell.as_f64().is_some();
    let order = match descending {
        Some(true) => b.cmp(a),
        Some(false) => a.cmp(b),
        None if is_amount(a) && is_amount(b) => b.cmp(a),
        None => a.cmp(b),
    };
    a.is_null().cmp(&b.is_null()).then(order)
}

pub(super) fn heading(name: &str, kind: CellKind) -> Heading {
    // The end of a method's name says the most.
    let is_method = matches!(name.rsplit('.').next(), Some("method" | "site"));
    let truncate = if is_method { Truncate::Beginning } else { Truncate::End };
    let style = Style { truncate, milliseconds: kind == CellKind::Time, two_decimals: true, ..Style::default() };
    Heading {
        label: name.to_owned(),
        key: name.to_owned(),
        origin: String::new(),
        kind,
        accuracy: Accuracy::Exact,
        style,
    }
}

/// As [`heading`], for a field's own values and not a statistic of them.
pub(super) fn field_heading(name: &str, kind: CellKind) -> Heading {
    let heading = heading(name, kind);
    Heading { style: Style { no_commas: true, ..heading.style }, ..heading }
}
