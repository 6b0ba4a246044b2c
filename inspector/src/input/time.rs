//! Time ranges, as people give them and as they fall within one recording.

use std::ops::Range;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use jiff::tz::{AmbiguousOffset, TimeZone};
use jiff::{Timestamp, civil};

use crate::error::{Error, Result};
use crate::text::quantity::{Dimension, Quantity};
use crate::text::spell;

const NANOS_PER_SECOND: i128 = 1_000_000_000;

/// One end of a time range.
///
/// | It parses from | As in |
/// |---|---|
/// | An RFC 3339 time | `2026-03-01T12:00:00Z` |
/// | A time since the start of each recording | `90s`, `1m 30s` |
/// | A time before the end of each recording | `-5s`, `5s ago` |
/// | A time of day in the system's zone, as views show it | `19:17:57` |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// A fixed point in time.
    At(SystemTime),
    /// This long after the start of the recording's first chunk.
    AfterStart(Duration),
    /// This long before the end of the recording. To find that, the recording is read twice.
    BeforeEnd(Duration),
    /// What the system's clock shows this long after midnight, on the day of the recording, which is read twice.
    TimeOfDay(Duration),
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let fixed = || text.parse::<Timestamp>().ok()?.try_into().ok().map(Self::At);
        let time_of_day = || {
            // A date must not be dropped in silence, and `1230` is more likely a number without its unit.
            let is_bare = text.contains(':') && text.chars().all(|c| c.is_ascii_digit() || ":.".contains(c));
            let padded = if text.find(':') == Some(1) { format!("0{text}") } else { text.to_owned() };
            let time = padded.parse::<civil::Time>().ok().filter(|_| is_bare)?;
            Some(Self::TimeOfDay(time.duration_since(civil::Time::midnight()).unsigned_abs()))
        };
        let offset = || {
            let Quantity { value, dimension } = text.parse().ok()?;
            let length = Duration::from_nanos(value.abs().round() as u64);
            let moment = if value.is_sign_negative() { Self::BeforeEnd(length) } else { Self::AfterStart(length) };
            (dimension == Dimension::Nanoseconds).then_some(moment)
        };
        fixed().or_else(time_of_day).or_else(offset).ok_or_else(|| {
            Error::new(format!(
                "`{text}` is neither a time with its zone, as in 2026-03-01T12:00:00Z, nor a time of day, as in \
                 19:17:57, nor a time with its unit, as in 90s from the start or -5s from the end"
            ))
        })
    }
}

impl Moment {
    /// Nanoseconds since the Unix epoch, for a recording that covers `span`.
    pub(crate) fn within(self, span: &Range<i128>) -> Result<i128> {
        let nanos = |length: Duration| length.as_nanos() as i128;
        Ok(match self {
            Self::AfterStart(length) => span.start + nanos(length),
            Self::BeforeEnd(length) => span.end - nanos(length),
            Self::At(time) => {
                time.duration_since(SystemTime::UNIX_EPOCH).map_or_else(|before| -nanos(before.duration()), nanos)
            }
            Self::TimeOfDay(since_midnight) => on_the_day_of(span, since_midnight, &TimeZone::system())?,
        })
    }
}

fn on_the_day_of(span: &Range<i128>, since_midnight: Duration, zone: &TimeZone) -> Result<i128> {
    let time = civil::Time::midnight().wrapping_add(since_midnight);
    let start = Timestamp::from_nanosecond(span.start).unwrap_or_default();
    let first_day = zone.to_datetime(start).date();
    // Two days after the first are enough to find a second match in a long recording.
    let days = (-1..=2).filter_map(|days| first_day.checked_add(jiff::Span::new().days(days)).ok());
    let readings = days.map(|day| day.to_datetime(time)).flat_map(|local| {
        let offsets = match zone.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => vec![offset],
            AmbiguousOffset::Fold { before, after } => vec![before, after],
        };
        offsets.into_iter().filter_map(move |offset| Some(offset.to_timestamp(local).ok()?.as_nanosecond()))
    });
    // Views show whole seconds, so the time shown for the first events lies a little before them.
    let distance = |at: &i128| (span.start - NANOS_PER_SECOND - at).max(at - span.end).max(0);
    let mut readings = Vec::from_iter(readings);
    readings.sort_by_key(distance);
    match readings[..] {
        [first, second, ..] if distance(&second) == 0 => Err(Error::new(format!(
            "{time} occurs more than once in the recording; write it in full, as {} or {}",
            spell::rfc3339(first),
            spell::rfc3339(second)
        ))),
        [nearest, ..] => Ok(nearest),
        [] => Err(Error::new(format!("{time} cannot be placed, since the recording has no usable date"))),
    }
}

/// A time range as it was given.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TimeRange {
    pub(crate) since: Option<Moment>,
    pub(crate) until: Option<Moment>,
}

impl TimeRange {
    /// Whether it can be placed only once the end of a recording is known.
    pub(super) fn needs_the_end(self) -> bool {
        self.since.into_iter().chain(self.until).any(|it| matches!(it, Moment::BeforeEnd(_) | Moment::TimeOfDay(_)))
    }

    /// For a recording that covers `span`.
    pub(super) fn window(self, span: &Range<i128>) -> Result<Window> {
        let place = |moment: Option<Moment>, open| moment.map_or(Ok(open), |moment| moment.within(span));
        Ok(Window { since: place(self.since, Window::ALL.since)?, until: place(self.until, Window::ALL.until)? })
    }
}

/// A [`TimeRange`] within one recording, in nanoseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    pub(crate) since: i128,
    pub(crate) until: i128,
}

impl Window {
    /// Far beyond any time that a recording can state, and far from overflowing.
    pub(crate) const ALL: Self = Self { since: i128::MIN / 4, until: i128::MAX / 4 };

    #[inline]
    pub(crate) fn is_set(self) -> bool {
        self != Self::ALL
    }

    /// Whether something that lasts over `span` is in the window. An empty span is an instant.
    #[inline]
    pub(crate) fn meets(self, span: &Range<i128>) -> bool {
        span.end >= self.since && span.start < self.until && self.since < self.until
    }

    /// The part of `span` that is in the window. It is empty, and never reversed, if they do not meet.
    pub(crate) fn clip(self, span: &Range<i128>) -> Range<i128> {
        let start = span.start.max(self.since);
        start..span.end.min(self.until).max(start)
    }
}

/// Finds out whether a time range missed all the recordings.
#[derive(Default)]
pub(super) struct Misses {
    span: Option<Range<i128>>,
    any_met: bool,
    any_forwards: bool,
}

impl Misses {
    pub(super) fn add(&mut self, window: Window, chunk: Range<i128>) {
        self.any_met |= window.meets(&chunk);
        self.any_forwards |= window.since < window.until;
        self.span = Some(hull(self.span.as_ref().unwrap_or(&chunk), &chunk));
    }

    pub(super) fn warning(&self) -> Option<String> {
        let span = self.span.as_ref().filter(|_| !self.any_met)?;
        let fault = if self.any_forwards { "misses the recording" } else { "ends before it begins" };
        let zone = TimeZone::system();
        let spelled = |nanos| match Timestamp::from_nanosecond(nanos) {
            Ok(time) => format!("{:.3}", time.display_with_offset(zone.to_offset(time))),
            Err(_) => spell::rfc3339(nanos),
        };
        Some(format!(
            "the time range {fault}; the recording covers {}, from {} to {}",
            spell::duration(span.end - span.start),
            spelled(span.start),
            spelled(span.end)
        ))
    }
}

/// The shortest range that holds both.
pub(crate) fn hull<T: Ord + Copy>(a: &Range<T>, b: &Range<T>) -> Range<T> {
    a.start.min(b.start)..a.end.max(b.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nanos(time: &str) -> i128 {
        time.parse::<Timestamp>().unwrap().as_nanosecond()
    }

    /// In central Europe, where the clocks went back from 03:00 to 02:00 on 25 October 2026.
    fn resolve(typed: &str, from: &str, to: &str) -> Result<i128> {
        let Moment::TimeOfDay(time) = typed.parse()? else { panic!("{typed}") };
        let zone = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        on_the_day_of(&(nanos(from)..nanos(to)), time, &zone)
    }

    #[test]
    fn a_time_of_day_falls_on_the_day_of_the_recording() {
        for (typed, from, to, expected) in [
            ("19:17:57", "2026-12-25T18:17:46Z", "2026-12-25T18:18:10Z", "2026-12-25T18:17:57Z"),
            ("19:17", "2026-12-25T18:17:46Z", "2026-12-25T18:18:10Z", "2026-12-25T18:17:00Z"),
            ("0:00:05.5", "2026-12-25T22:59:50Z", "2026-12-25T23:00:10Z", "2026-12-25T23:00:05.5Z"),
            ("23:00", "2026-12-25T00:00:00Z", "2026-12-25T23:00:00Z", "2026-12-25T22:00:00Z"),
            ("02:30", "2026-10-25T01:10:00Z", "2026-10-25T01:50:00Z", "2026-10-25T01:30:00Z"),
            // Not a time of this recording, though it could be a length within it.
            ("00:00:10", "2026-12-25T18:17:46Z", "2026-12-25T18:18:10Z", "2026-12-25T23:00:10Z"),
        ] {
            assert_eq!(resolve(typed, from, to).unwrap(), nanos(expected), "{typed}");
        }
    }

    #[test]
    fn a_time_of_day_that_occurs_twice_is_refused() {
        for (from, to) in
            [("2026-10-25T00:00:00Z", "2026-10-25T02:00:00Z"), ("2026-12-20T00:00:00Z", "2026-12-29T00:00:00Z")]
        {
            assert!(resolve("02:30", from, to).unwrap_err().to_string().contains("more than once"));
        }
    }

    #[test]
    fn lengths_count_from_either_end() {
        let five = Duration::from_secs(5);
        assert_eq!("5s".parse::<Moment>().unwrap(), Moment::AfterStart(five));
        assert_eq!(["-5s", "5s ago"].map(|text| text.parse::<Moment>().unwrap()), [Moment::BeforeEnd(five); 2]);
        for text in ["90", "1230", "5 MB", "2026-03-01T12:00:00", "25:00:00"] {
            assert!(text.parse::<Moment>().is_err(), "{text}");
        }
    }
}
