//! A value that has left its chunk.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use jfrkit_decoder::Unit;

/// Cells are equal when they mean the same, whichever chunks they came from.
#[derive(Clone, Debug, Default)]
pub(crate) enum Cell {
    #[default]
    Null,
    Bool(bool),
    Int(i128, Option<Unit>),
    Float(f64, Option<Unit>),
    /// Nanoseconds.
    Span(i128),
    Forever,
    /// Nanoseconds since the Unix epoch.
    Time(i128),
    Text(Arc<str>),
    /// Spelled with its package.
    Class(Arc<str>),
    /// Spelled with its class and parameters, and a hash of its descriptor, as two methods can be spelled alike.
    Method(Arc<str>, i64),
    /// A name, and the id that tells threads of one name apart.
    Thread(Arc<str>, i64),
    /// The methods of a stack from the top down, or the elements of an array.
    List(Arc<[Cell]>),
}

impl Cell {
    pub(crate) fn text(text: impl Into<Arc<str>>) -> Self {
        Self::Text(text.into())
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Class(text) | Self::Method(text, _) | Self::Thread(text, _) => Some(text),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn as_integer(&self) -> Option<i128> {
        if let Self::Int(value, _) | Self::Span(value) | Self::Time(value) = *self { Some(value) } else { None }
    }

    #[inline]
    pub(crate) fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(value, _) => Some(value),
            Self::Forever => Some(f64::INFINITY),
            // The conversion from 128 bits is a slow library call.
            _ => self.as_integer().map(|value| i64::try_from(value).map_or_else(|_| wide(value), |small| small as f64)),
        }
    }

    /// A number that measures the same thing as this one.
    pub(crate) fn with_number(&self, value: f64) -> Self {
        match *self {
            Self::Span(_) | Self::Forever if value == f64::INFINITY => Self::Forever,
            Self::Span(_) | Self::Forever => Self::Span(value.round() as i128),
            Self::Time(_) => Self::Time(value as i128),
            Self::Int(_, unit) | Self::Float(_, unit) => Self::Float(value, unit),
            _ => Self::Null,
        }
    }

    #[inline]
    pub(crate) fn plus(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Span(a), Self::Span(b)) => Self::Span(a.saturating_add(*b)),
            (Self::Int(a, unit), Self::Int(b, _)) => Self::Int(a.saturating_add(*b), *unit),
            (Self::Null, only) | (only, Self::Null) => only.clone(),
            _ => self.as_f64().zip(other.as_f64()).map_or(Self::Null, |(a, b)| self.with_number(a + b)),
        }
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Span(a), Self::Span(b)) | (Self::Time(a), Self::Time(b)) => Self::Span(a.saturating_sub(*b)),
            (Self::Int(a, unit), Self::Int(b, _)) => Self::Int(a.saturating_sub(*b), *unit),
            _ => self.as_f64().zip(other.as_f64()).map_or(Self::Null, |(a, b)| self.with_number(a - b)),
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Bool(_) => 1,
            Self::Int(..) | Self::Float(..) => 2,
            Self::Span(_) => 3,
            Self::Forever => 4,
            Self::Time(_) => 5,
            Self::Text(_) | Self::Class(_) => 6,
            Self::Method(..) => 7,
            Self::Thread(..) => 8,
            Self::List(_) => 9,
        }
    }
}

#[cold]
#[inline(never)]
fn wide(value: i128) -> f64 {
    value as f64
}

impl Ord for Cell {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        // Exact even above 2^53, so that the order stays transitive.
        let mixed = |int: i128, float: f64| wide(int).total_cmp(&float).then(int.cmp(&(float as i128)));
        match (self, other) {
            (Self::Span(a), Self::Span(b)) | (Self::Time(a), Self::Time(b)) | (Self::Int(a, _), Self::Int(b, _)) => {
                a.cmp(b)
            }
            (Self::Float(a, _), Self::Float(b, _)) => a.total_cmp(b),
            (Self::Int(a, _), Self::Float(b, _)) => mixed(*a, *b),
            (Self::Float(a, _), Self::Int(b, _)) => mixed(*b, *a).reverse(),
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Thread(a, a_id), Self::Thread(b, b_id)) | (Self::Method(a, a_id), Self::Method(b, b_id)) => {
                (a, a_id).cmp(&(b, b_id))
            }
            (Self::List(a), Self::List(b)) => a.cmp(b),
            _ => (self.rank(), self.as_str()).cmp(&(other.rank(), other.as_str())),
        }
    }
}

impl PartialOrd for Cell {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Cell {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Cell {}

impl Hash for Cell {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Bool(value) => value.hash(state),
            Self::Thread(name, id) | Self::Method(name, id) => (name, id).hash(state),
            Self::List(cells) => cells.hash(state),
            _ => (self.as_str(), self.as_f64().map(f64::to_bits)).hash(state),
        }
    }
}
