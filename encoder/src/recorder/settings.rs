//! What is recorded of each event type.

use std::fmt;
use std::time::Duration;

use jfrkit_codegen::rules;
use jfrkit_format_spec::__private::EventInfo;

/// When a periodic event is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Period {
    /// At the start of the recording, and then at this interval, which is at least a millisecond.
    Every(Duration),
    /// As each chunk begins.
    BeginChunk,
    /// As each chunk ends, which includes each dump and the stop.
    EndChunk,
    /// As each chunk begins, and as it ends.
    EveryChunk,
}

impl Period {
    pub(super) fn parse(text: &str) -> Self {
        match (text, rules::parse_period(text)) {
            (_, Ok(Some(interval))) => Self::Every(interval),
            ("beginChunk", _) => Self::BeginChunk,
            ("endChunk", _) => Self::EndChunk,
            _ => Self::EveryChunk,
        }
    }
}

/// As the JDK's settings spell it.
impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Every(interval) => f.write_str(&rules::spell_duration(interval)),
            Self::BeginChunk => f.write_str("beginChunk"),
            Self::EndChunk => f.write_str("endChunk"),
            Self::EveryChunk => f.write_str("everyChunk"),
        }
    }
}

/// Settings for one event type. What is not set here stays as the type declares it.
///
/// ```
/// use std::time::Duration;
///
/// use jfrkit_encoder::{Event, Recorder, Settings, is_enabled};
///
/// #[derive(Event)]
/// #[jfr(name = "db.Query", enabled = false)]
/// struct Query;
///
/// let slow_ones = Settings::new().enabled(true).threshold(Duration::from_millis(20)).stack_trace(false);
/// let _recorder = Recorder::builder().configure::<Query>(slow_ones).start_in_memory()?;
/// assert!(is_enabled::<Query>());
/// # Ok::<(), jfrkit_encoder::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Settings {
    enabled: Option<bool>,
    threshold: Option<Duration>,
    stack_trace: Option<bool>,
    period: Option<Period>,
}

impl Settings {
    /// Changes nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the type is recorded at all.
    pub fn enabled(self, enabled: bool) -> Self {
        Self { enabled: Some(enabled), ..self }
    }

    /// Leaves out timed events that are shorter than this. Instant events are always kept.
    pub fn threshold(self, threshold: Duration) -> Self {
        Self { threshold: Some(threshold), ..self }
    }

    /// Whether each event takes a stack trace.
    pub fn stack_trace(self, stack_trace: bool) -> Self {
        Self { stack_trace: Some(stack_trace), ..self }
    }

    /// When the type's [periodic](crate::RecorderBuilder::periodic) hook runs.
    pub fn period(self, period: Period) -> Self {
        Self { period: Some(period), ..self }
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self {
            enabled: self.enabled.or(other.enabled),
            threshold: self.threshold.or(other.threshold),
            stack_trace: self.stack_trace.or(other.stack_trace),
            period: self.period.or(other.period),
        }
    }

    pub(super) fn applied_to(self, event: &EventInfo<'_>) -> ActiveSettings {
        let declared_threshold = || rules::parse_duration(event.threshold?).ok();
        ActiveSettings {
            enabled: self.enabled.unwrap_or(event.enabled),
            threshold: (!event.omitted.duration)
                .then(|| self.threshold.or_else(declared_threshold).unwrap_or_default()),
            stack_trace: (!event.omitted.stack_trace).then(|| self.stack_trace.unwrap_or(event.stack_trace)),
            period: self.period.or(event.period.map(Period::parse)),
        }
    }
}

/// The settings in force; `None` for those that the type does not have.
#[derive(Clone, Copy)]
pub(super) struct ActiveSettings {
    pub(super) enabled: bool,
    pub(super) threshold: Option<Duration>,
    pub(super) stack_trace: Option<bool>,
    pub(super) period: Option<Period>,
}

impl ActiveSettings {
    /// Names and values, as `jdk.ActiveSetting` has them.
    pub(super) fn spelled(self) -> impl Iterator<Item = (&'static str, String)> {
        let settings = [
            ("enabled", Some(self.enabled.to_string())),
            ("threshold", self.threshold.map(rules::spell_duration)),
            ("stackTrace", self.stack_trace.map(|on| on.to_string())),
            ("period", self.period.map(|period| period.to_string())),
        ];
        settings.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }
}

/// How often the CPU-time sampler takes a stack. See [`Recorder::start_sampling`](crate::Recorder::start_sampling).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sampling {
    /// Each time a thread has used this much CPU time, which is at least a millisecond.
    Period(Duration),
    /// About this many times a second in the whole process. The period follows the number of busy cores.
    Rate(u32),
}

/// A period of 10 ms.
impl Default for Sampling {
    fn default() -> Self {
        Self::Period(Duration::from_millis(10))
    }
}
