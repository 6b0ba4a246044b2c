//! Comparisons, such as `duration >= 20 ms` or `route = /items/*`.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use super::Cell;
use crate::error::{Error, Result};
use crate::text::pattern::Patterns;
use crate::text::quantity::{Dimension, Quantity};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Operator {
    /// What an operator can begin with.
    pub(crate) const SIGNS: [char; 6] = ['=', '!', '<', '>', '≤', '≥'];

    /// Longer spellings come before their prefixes.
    const SPELLINGS: [(&str, Self); 9] = [
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("!=", Self::NotEqual),
        ("==", Self::Equal),
        ("=", Self::Equal),
        ("<", Self::Less),
        (">", Self::Greater),
        ("≤", Self::AtMost),
        ("≥", Self::AtLeast),
    ];

    /// The operator that `text` starts with, and the rest.
    pub(crate) fn split(text: &str) -> Option<(Self, &str)> {
        Self::SPELLINGS.iter().find_map(|&(sign, operator)| Some((operator, text.strip_prefix(sign)?.trim_start())))
    }

    pub(crate) fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }

    #[inline]
    pub(crate) fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spelled = Self::SPELLINGS.iter().find(|&&(sign, operator)| operator == *self && sign != "==");
        f.write_str(spelled.map_or("", |(sign, _)| sign))
    }
}

/// A number to compare cells with.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Amount {
    pub(crate) quantity: Quantity,
    /// Ids and addresses have more digits than a float holds.
    exact: Option<i128>,
}

impl Amount {
    fn whole(exact: i128, dimension: Dimension) -> Self {
        Self { quantity: Quantity { value: exact as f64, dimension }, exact: Some(exact) }
    }

    /// How `cell` compares with this amount; `None` if it is not a number.
    #[inline]
    pub(crate) fn order_of(&self, cell: &Cell) -> Option<Ordering> {
        let limit = self.quantity.value;
        match (cell, cell.as_integer().zip(self.exact)) {
            (_, Some((value, exact))) => Some(value.cmp(&exact)),
            // A `float` field that holds 0.1 is equal to 10%.
            (&Cell::Float(value, _), _) if f64::from(value as f32) == value && limit.fract() != 0.0 => {
                (value as f32).partial_cmp(&(limit as f32))
            }
            _ => cell.as_f64()?.partial_cmp(&limit),
        }
    }
}

impl FromStr for Amount {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let hexadecimal = || i128::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        if let Some(exact) = text.parse().ok().or_else(hexadecimal) {
            return Ok(Self::whole(exact, Dimension::Number));
        }
        let quantity: Quantity = text.parse()?;
        Ok(match quantity.dimension {
            Dimension::Nanoseconds => Self::whole(quantity.value.round() as i128, quantity.dimension),
            _ => Self { quantity, exact: None },
        })
    }
}

/// A test of one field. What the value means depends on what the field holds.
#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub(crate) field: String,
    pub(crate) operator: Operator,
    pub(crate) value: String,
    amount: Option<Amount>,
}

impl Comparison {
    pub(crate) fn new(field: &str, operator: Operator, value: &str) -> Self {
        let time = || value.parse::<jiff::Timestamp>().ok().map(|time| time.as_nanosecond());
        let amount = value.parse().ok().or_else(|| time().map(|nanos| Amount::whole(nanos, Dimension::Number)));
        Self { field: field.to_owned(), operator, value: value.to_owned(), amount }
    }

    /// A value that is not available passes only `!=`.
    #[inline]
    pub(super) fn accepts(&self, cell: &Cell) -> bool {
        match self.amount.as_ref().and_then(|amount| amount.order_of(cell)) {
            Some(order) => self.operator.accepts(order),
            None => self.operator.is_equality() && self.matches(cell) == (self.operator == Operator::Equal),
        }
    }

    fn matches(&self, cell: &Cell) -> bool {
        // Recordings store `java/lang/String`, and each tool shows one spelling or the other.
        let is_java_name = matches!(cell, Cell::Class(_) | Cell::Method(..)) || self.field.ends_with(".name");
        let matches = |text: &str| match is_java_name {
            true => Patterns::matches(&self.value.replace('/', "."), &text.replace('/', ".")),
            false => Patterns::matches(&self.value, text),
        };
        match cell {
            Cell::Bool(value) => self.value.eq_ignore_ascii_case(if *value { "true" } else { "false" }),
            Cell::Method(method, _) => {
                matches(method) || method.rsplit_once('(').is_some_and(|(name, _)| matches(name))
            }
            Cell::List(cells) => cells.iter().any(|cell| self.matches(cell)),
            _ => cell.as_str().is_some_and(matches),
        }
    }
}

impl FromStr for Comparison {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = |cause: &str| Error::new(format!("the condition `{text}` {cause}"));
        let (field, rest) = text.split_at(text.find(Operator::SIGNS).unwrap_or(text.len()));
        let (field, Some((operator, value))) = (field.trim(), Operator::split(rest.trim_end())) else {
            return Err(wrong("needs one of =, !=, <, <=, > and >=, as in `status >= 500`"));
        };
        let quoted =
            ['"', '\''].iter().find_map(|&q| value.strip_prefix(q)?.strip_suffix(q).filter(|v| !v.contains(q)));
        // Each of these would otherwise be taken as text that matches nothing.
        match quoted {
            _ if field.is_empty() => Err(wrong("names no field")),
            Some(value) => Ok(Self::new(field, operator, value)),
            None if value.is_empty() => Err(wrong("has no value; write '' for empty text")),
            None if value.contains(['=', '"', '\'', '“', '‘']) || value.starts_with(['>', '~', '[']) => {
                Err(wrong("has a stray sign in its value; put the value in straight quotes if it is all text"))
            }
            None => Ok(Self::new(field, operator, value)),
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.field, self.operator, if self.value.is_empty() { "''" } else { &self.value })
    }
}
