//! The one filter of events, by type, category, thread and time.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use jfrkit_decoder::{Event, FieldPath, Object, Schema, Type};

use crate::error::{Error, Result};
use crate::pattern::{Patterns, did_you_mean};
use crate::spell;

/// Which events to read. An event must pass every condition that is set.
///
/// Names are given as for the JDK's `jfr`: patterns with commas between them, which must match a whole name, with `*`
/// for any run of characters and `?` for one. A type matches by its full name or by the part after its last dot, and a
/// category with spaces also by its initials, as in `JVM`.
///
/// ```
/// let filter = jfrkit::Filter::new().events("jdk.GC*, ExecutionSample").exclude_threads("JFR *").since("10s".parse()?);
/// # Ok::<(), jfrkit::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Filter {
    events: Choice,
    categories: Choice,
    threads: Choice,
    since: Option<Moment>,
    until: Option<Moment>,
}

#[derive(Clone, Debug, Default)]
struct Choice {
    include: Option<Patterns>,
    exclude: Patterns,
}

impl Choice {
    fn accepts(&self, matches: impl Fn(&str) -> bool) -> bool {
        self.include.as_ref().is_none_or(|include| include.iter().any(&matches)) && !self.exclude.iter().any(&matches)
    }

    fn patterns(&self) -> impl Iterator<Item = &str> {
        self.include.iter().flat_map(Patterns::iter).chain(self.exclude.iter())
    }

    fn is_set(&self) -> bool {
        self.include.is_some() || self.patterns().next().is_some()
    }
}

impl Filter {
    /// Accepts every event.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps only these event types. Further calls add to them.
    pub fn events(mut self, patterns: &str) -> Self {
        self.events.include.get_or_insert_default().add(patterns);
        self
    }

    /// Leaves out these event types.
    pub fn exclude_events(mut self, patterns: &str) -> Self {
        self.events.exclude.add(patterns);
        self
    }

    /// Keeps only the event types in these categories.
    pub fn categories(mut self, patterns: &str) -> Self {
        self.categories.include.get_or_insert_default().add(patterns);
        self
    }

    /// Leaves out the event types in these categories.
    pub fn exclude_categories(mut self, patterns: &str) -> Self {
        self.categories.exclude.add(patterns);
        self
    }

    /// Keeps only the events of these threads, by Java name or else by the operating system's.
    pub fn threads(mut self, patterns: &str) -> Self {
        self.threads.include.get_or_insert_default().add(patterns);
        self
    }

    /// Leaves out the events of these threads.
    pub fn exclude_threads(mut self, patterns: &str) -> Self {
        self.threads.exclude.add(patterns);
        self
    }

    /// Keeps only the events that end at `moment` or later.
    pub fn since(mut self, moment: Moment) -> Self {
        self.since = Some(moment);
        self
    }

    /// Keeps only the events that start before `moment`.
    pub fn until(mut self, moment: Moment) -> Self {
        self.until = Some(moment);
        self
    }

    pub(crate) fn accepts_type(&self, ty: &Type) -> bool {
        self.events.accepts(|pattern| Patterns::matches_type(pattern, ty.name()))
            && self.categories.accepts(|pattern| ty.categories().iter().any(|name| matches_category(pattern, name)))
    }

    /// Whether types are chosen by name or category.
    pub(crate) fn chooses_types(&self) -> bool {
        self.events.is_set() || self.categories.is_set()
    }

    pub(crate) fn chooses_times(&self) -> bool {
        self.since.is_some() || self.until.is_some()
    }

    /// The conditions that look at each event of one chunk, if there are any.
    pub(crate) fn event_test(&self, recording_start_nanos: i128) -> Option<EventTest<'_>> {
        let [since, until] =
            [self.since, self.until].map(|moment| moment.map(|moment| moment.nanos(recording_start_nanos)));
        (self.threads.is_set() || since.is_some() || until.is_some()).then(|| EventTest {
            threads: Some(&self.threads).filter(|threads| threads.is_set()),
            thread_of: EventThread::new(),
            verdicts: HashMap::default(),
            since,
            until,
        })
    }

    /// A warning for each pattern that matches none of `names`.
    pub(crate) fn unmatched(&self, names: &Names) -> Vec<String> {
        let warn = |what, choice: &Choice, known: &BTreeSet<String>, matches: fn(&str, &str) -> bool| {
            let unmatched = choice.patterns().filter(|pattern| !known.iter().any(|name| matches(pattern, name)));
            let hint = |pattern| did_you_mean(pattern, known.iter().map(String::as_str));
            unmatched.map(|pattern| format!("no {what} matches `{pattern}`{}", hint(pattern))).collect::<Vec<_>>()
        };
        if names.types.is_empty() {
            return Vec::new();
        }
        let types = warn("event type", &self.events, &names.types, Patterns::matches_type);
        [types, warn("category", &self.categories, &names.categories, matches_category)].concat()
    }
}

fn matches_category(pattern: &str, category: &str) -> bool {
    let initials = || category.split(' ').filter_map(|word| word.chars().next()).flat_map(char::to_uppercase);
    Patterns::matches(pattern, category) || (category.contains(' ') && initials().eq(pattern.chars()))
}

/// The names that a filter's patterns could have matched.
#[derive(Default)]
pub(crate) struct Names {
    types: BTreeSet<String>,
    categories: BTreeSet<String>,
}

impl Names {
    pub(crate) fn add(&mut self, filter: &Filter, schema: &Schema) {
        for ty in schema.event_types().filter(|_| filter.chooses_types()) {
            self.types.insert(ty.name().to_owned());
            self.categories.extend(ty.categories().into_iter().map(str::to_owned));
        }
    }
}

/// Finds the thread that an event is about.
pub(crate) struct EventThread([FieldPath; 2]);

impl EventThread {
    pub(crate) fn new() -> Self {
        Self(["sampledThread", "eventThread"].map(FieldPath::new))
    }

    pub(crate) fn get<'a>(&mut self, event: &Event<'a>) -> Option<Object<'a>> {
        self.0.iter_mut().find_map(|path| path.get(*event)?.as_object())
    }
}

pub(crate) struct EventTest<'f> {
    threads: Option<&'f Choice>,
    thread_of: EventThread,
    verdicts: HashMap<usize, bool>,
    since: Option<i128>,
    until: Option<i128>,
}

impl EventTest<'_> {
    pub(crate) fn accepts(&mut self, event: Event<'_>) -> bool {
        if self.since.is_some() || self.until.is_some() {
            let start = event.start_time().unix_nanos().unwrap_or(0);
            let end = start + event.duration().nanos().unwrap_or(0);
            if self.since.is_some_and(|since| end < since) || self.until.is_some_and(|until| start >= until) {
                return false;
            }
        }
        let Some(threads) = self.threads else { return true };
        let Some(thread) = self.thread_of.get(&event) else { return threads.accepts(|_| false) };
        let verdict = || {
            let name = spell::thread_name(&thread);
            threads.accepts(|pattern| name.as_ref().is_some_and(|name| Patterns::matches(pattern, name)))
        };
        match thread.constant_index() {
            Some(index) => *self.verdicts.entry(index).or_insert_with(verdict),
            None => verdict(),
        }
    }
}

/// One end of a time range. It parses from an RFC 3339 time, such as `2026-03-01T12:00:00Z`, or from a time since the
/// start of each recording, such as `90s` or `1m 30s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Moment {
    /// A fixed point in time.
    At(SystemTime),
    /// This long after the start of the recording's first chunk.
    AfterStart(Duration),
}

impl Moment {
    fn nanos(self, recording_start_nanos: i128) -> i128 {
        match self {
            Self::AfterStart(offset) => recording_start_nanos + offset.as_nanos() as i128,
            Self::At(time) => match time.duration_since(SystemTime::UNIX_EPOCH) {
                Ok(after) => after.as_nanos() as i128,
                Err(before) => -(before.duration().as_nanos() as i128),
            },
        }
    }
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let offset = || text.parse::<jiff::SignedDuration>().ok().and_then(|offset| offset.try_into().ok());
        let time = text.parse::<jiff::Timestamp>().ok().and_then(|time| time.try_into().ok()).map(Self::At);
        time.or_else(|| offset().map(Self::AfterStart)).ok_or_else(|| {
            Error::new(format!(
                "`{text}` is neither a time with its zone, as in 2026-03-01T12:00:00Z, \
                 nor a time since the start with its unit, as in 90s"
            ))
        })
    }
}
