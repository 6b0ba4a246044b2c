//! The ways to reduce many values to one.

use std::collections::BTreeSet;

use super::Cell;
use super::distribution::Distribution;
use crate::error::{Error, Result};
use crate::select::coverage::Total;

/// Null values are left out of all but `First` and `Last`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Aggregate {
    /// Not reduced: events with different values go to different rows.
    Key,
    Count,
    Sum,
    Mean,
    Min,
    Max,
    /// By nearest rank, in percent: always a value that occurred.
    Percentile(f64),
    /// A percentile of whole numbers that lies between the two nearest values, as the JDK's do.
    Interpolated(f64),
    /// The value of the event that ended first.
    First,
    Last,
    /// The last value that is not null.
    LastKnown,
    /// The last value less the first. A time that stands alone began something that has not ended: forever.
    Change,
    /// The number of different values.
    CountDistinct,
    /// The different values, as a sorted list.
    Distinct,
    /// The frames that all stacks begin with.
    CommonStart,
}

/// A value, and when its event ended.
type Timed = (i128, Cell);

#[derive(Clone, Debug, Default)]
pub(super) enum State {
    #[default]
    Empty,
    Count(u64),
    Total(Cell, u64),
    Kept(Cell),
    At(Timed),
    /// The first and the last, and whether they are of different events.
    Ends(Box<[Timed; 2]>, bool),
    /// With one of the values, for its unit.
    Values(Box<(Cell, Distribution)>),
    Set(BTreeSet<Cell>),
}

impl State {
    pub(super) fn distinct_values(&self) -> usize {
        if let Self::Set(set) = self { set.len() } else { 0 }
    }
}

impl Aggregate {
    /// The kind of total that this is, if missing events can only make it smaller.
    pub(crate) fn total(self) -> Option<Total> {
        match self {
            Self::Count => Some(Total::Count),
            Self::Sum | Self::Max | Self::CountDistinct => Some(Total::Sum),
            _ => None,
        }
    }

    /// The statistic of a budget or a query that has this name, if one does.
    pub(crate) fn named(name: &str) -> Result<Option<Self>> {
        Ok(Some(match (name, Self::percent_in(name)) {
            ("count", _) => Self::Count,
            ("sum", _) => Self::Sum,
            ("min", _) => Self::Min,
            ("mean", _) => Self::Mean,
            ("max", _) => Self::Max,
            (_, Some(percent)) if percent > 0.0 && percent <= 100.0 => Self::Percentile(percent),
            (_, Some(_)) => {
                let cause = format!("`{name}` is no percentile; they are over 0 and up to 100, as in p99.9");
                return Err(Error::new(cause));
            }
            _ => return Ok(None),
        }))
    }

    /// The number of `p99.9`.
    pub(crate) fn percent_in(name: &str) -> Option<f64> {
        name.strip_prefix('p').filter(|digits| digits.bytes().all(|c| c.is_ascii_digit() || c == b'.'))?.parse().ok()
    }

    /// Our name for what other tools call `name`, for a hint.
    pub(crate) fn our_name(name: &str) -> &str {
        match name {
            "median" => "p50",
            "avg" | "average" => "mean",
            "total" => "sum",
            other => other,
        }
    }

    #[inline]
    pub(super) fn add(self, state: &mut State, cell: Cell, end_time: impl FnOnce() -> i128) {
        match (&mut *state, self) {
            _ if cell.is_null() && !matches!(self, Self::First | Self::Last) => {}
            (State::Count(count), _) => *count += 1,
            (State::Total(sum, count), _) => (*sum, *count) = (sum.plus(&cell), *count + 1),
            (State::Values(values), _) => cell.as_f64().into_iter().for_each(|value| values.1.add(value)),
            (State::Set(set), _) => drop(set.insert(cell)),
            (State::Kept(kept), Self::Max) if cell <= *kept => {}
            (State::Kept(kept), Self::Min) if cell >= *kept => {}
            _ => self.merge(state, self.of_one(cell, end_time)),
        }
    }

    fn of_one(self, cell: Cell, end_time: impl FnOnce() -> i128) -> State {
        match self {
            Self::Count => State::Count(1),
            Self::Sum | Self::Mean => State::Total(cell, 1),
            Self::Key | Self::Min | Self::Max | Self::CommonStart => State::Kept(cell),
            Self::First | Self::Last | Self::LastKnown => State::At((end_time(), cell)),
            Self::Change => {
                let timed = (end_time(), cell);
                State::Ends(Box::new([timed.clone(), timed]), false)
            }
            Self::CountDistinct | Self::Distinct => State::Set([cell].into()),
            Self::Percentile(_) | Self::Interpolated(_) => {
                let mut values = Distribution::default();
                cell.as_f64().into_iter().for_each(|value| values.add(value));
                State::Values(Box::new((cell, values)))
            }
        }
    }

    /// `later` is of events that are stored after those of `state`.
    pub(super) fn merge(self, state: &mut State, later: State) {
        match (&mut *state, later) {
            (State::Empty, later) => *state = later,
            (State::Count(count), State::Count(more)) => *count = count.saturating_add(more),
            (State::Total(sum, count), State::Total(more, added)) => (*sum, *count) = (sum.plus(&more), *count + added),
            (State::Values(values), State::Values(more)) => values.1.merge(more.1),
            (State::Set(set), State::Set(more)) => set.extend(more),
            (State::At(kept), State::At(other)) if (other.0 < kept.0) == (self == Self::First) => *kept = other,
            (State::Ends(ends, several), State::Ends(other, _)) => {
                *several = true;
                let [first, last] = *other;
                if first.0 < ends[0].0 {
                    ends[0] = first;
                }
                if last.0 >= ends[1].0 {
                    ends[1] = last;
                }
            }
            (State::Kept(Cell::List(kept)), State::Kept(Cell::List(other))) if self == Self::CommonStart => {
                let common = kept.iter().zip(&*other).take_while(|(a, b)| a == b).count();
                if common < kept.len() {
                    *kept = kept[..common].into();
                }
            }
            (State::Kept(kept), State::Kept(other)) if (other < *kept) == (self == Self::Min) => *kept = other,
            _ => {}
        }
    }

    pub(super) fn finish(self, state: State) -> Cell {
        match (state, self) {
            (State::Empty, Self::Count | Self::CountDistinct) => Cell::Int(0, None),
            (State::Empty, _) => Cell::Null,
            (State::Count(count), _) => Cell::Int(count.into(), None),
            (State::Total(sum, count), Self::Mean) => {
                sum.as_f64().map_or(Cell::Null, |total| sum.with_number(total / count as f64))
            }
            (State::Total(cell, _) | State::Kept(cell) | State::At((_, cell)), _) => cell,
            (State::Ends(ends, false), _) if matches!(ends[0].1, Cell::Time(_)) => Cell::Forever,
            (State::Ends(ends, _), _) => ends[1].1.minus(&ends[0].1),
            (State::Set(set), Self::CountDistinct) => Cell::Int(set.len() as i128, None),
            (State::Set(set), _) => Cell::List(set.into_iter().collect()),
            (State::Values(values), _) => {
                let (like, values) = *values;
                let value = match self {
                    Self::Percentile(percent) => values.into_nearest_rank(percent),
                    Self::Interpolated(percent) => values.into_interpolated(percent).map(f64::trunc),
                    _ => None,
                };
                value.map_or(Cell::Null, |value| like.with_number(value))
            }
        }
    }
}
