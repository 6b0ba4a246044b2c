//! The one filter of events, by type, category, thread, time and conditions.

use std::collections::BTreeSet;

use foldhash::HashMap;
use jfrkit_decoder::{Event, Object, Schema, Type};

use super::during::During;
use super::plan::{self, Condition, Tests};
use super::{Part, Selected};
use crate::error::Result;
use crate::input::{Moment, TimeRange, Window};
use crate::jvm::names;
use crate::jvm::types::{EventSpan, EventThread, modern_name};
use crate::text::pattern::{Patterns, did_you_mean};

/// Which events to read. An event must pass every condition that is set.
///
/// Names are given as for the JDK's `jfr`: patterns with commas between them, which must match a whole name, with `*`
/// for any run of characters and `?` for one. A type matches by its full name or by the part after its last dot, and a
/// category with spaces also by its initials, as in `JVM`. The types of JDK 9 and 10 also match by their modern names.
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
    pub(super) range: TimeRange,
    conditions: Vec<Condition>,
    during: Option<During>,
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

    /// Keeps only the events of these threads, by Java name or else by the operating system's. A virtual thread without
    /// a name goes by its id, as in `virtual#31`.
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
        self.range.since = Some(moment);
        self
    }

    /// Keeps only the events that start before `moment`.
    pub fn until(mut self, moment: Moment) -> Self {
        self.range.until = Some(moment);
        self
    }

    /// Keeps only the events that meet a condition, written as in a budget. Further calls must hold too. A job fails if
    /// none of the chosen event types has the field.
    ///
    /// ```
    /// let slow_or_failed = jfrkit::Filter::new().condition("duration > 200 ms or status >= 500")?;
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn condition(self, condition: &str) -> Result<Self> {
        Ok(self.all_of(&Condition::all_in(condition)?))
    }

    /// Keeps only the events that lie within one of these on the same thread, whose fields can then be named as
    /// `during.FIELD`. The input is read twice. A further call takes the place of this one.
    ///
    /// ```
    /// let in_slow_requests = jfrkit::Filter::new().during("shop.Request where duration > 200 ms")?;
    /// # Ok::<(), jfrkit::Error>(())
    /// ```
    pub fn during(self, events: &str) -> Result<Self> {
        Ok(Self { during: Some(events.parse()?), ..self })
    }

    pub(super) fn all_of(mut self, conditions: &[Condition]) -> Self {
        self.conditions.extend_from_slice(conditions);
        self
    }

    pub(super) fn describe(&self, selected: &mut Selected) {
        for (choice, kept, left_out) in [
            (&self.events, "events", "without events"),
            (&self.categories, "categories", "without categories"),
            (&self.threads, "threads", "without threads"),
        ] {
            choice.include.iter().for_each(|patterns| selected.add_patterns(kept, patterns));
            selected.add_patterns(left_out, &choice.exclude);
        }
        self.range.since.into_iter().for_each(|moment| selected.add_moment("since", moment));
        self.range.until.into_iter().for_each(|moment| selected.add_moment("until", moment));
        self.conditions.iter().for_each(|condition| selected.add("where", condition.to_string()));
        if let Some(during) = &self.during {
            selected.add("during", during.events.clone());
            during.conditions.iter().for_each(|condition| selected.add("with", condition.to_string()));
        }
    }

    pub(super) fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    pub(super) fn spans(&self) -> Option<&During> {
        self.during.as_ref()
    }

    /// Whether it tests fields, or what an event lies within.
    pub(crate) fn has_conditions(&self) -> bool {
        !self.conditions.is_empty() || self.during.is_some()
    }

    pub(crate) fn accepts_type(&self, ty: &Type) -> bool {
        let is_named =
            |pattern: &str| Patterns::matches_type(pattern, ty.name()) || Patterns::matches(pattern, &modern_name(ty));
        self.events.accepts(is_named)
            && self.categories.accepts(|pattern| ty.categories().iter().any(|name| matches_category(pattern, name)))
    }

    pub(super) fn accepts_thread(&self, thread: Option<&Object<'_>>) -> bool {
        self.accepts_thread_named(thread.and_then(names::thread_name).as_deref())
    }

    pub(crate) fn accepts_thread_named(&self, name: Option<&str>) -> bool {
        self.threads.accepts(|pattern| name.is_some_and(|name| Patterns::matches(pattern, name)))
    }

    /// Whether types are chosen by name or category.
    pub(crate) fn chooses_types(&self) -> bool {
        self.events.is_set() || self.categories.is_set()
    }

    pub(crate) fn chooses_times(&self) -> bool {
        self.range.since.is_some() || self.range.until.is_some()
    }

    pub(crate) fn chooses_threads(&self) -> bool {
        self.threads.is_set()
    }

    /// The test of each event's fields and of what it lies within, for one chunk, if there is one.
    pub(super) fn selection<'p>(&'p self, part: &'p Part<'_>) -> Option<Selection<'p>> {
        self.has_conditions().then(|| Selection {
            filter: self,
            tests: part.chunk().schema().types().iter().map(|_| None).collect(),
            names: plan::Names::of(part, usize::MAX),
        })
    }

    /// The test of each event's thread and time, for one chunk, if there is one.
    pub(super) fn event_test(&self, window: Window) -> Option<EventTest<'_>> {
        (self.threads.is_set() || window.is_set()).then(|| EventTest {
            filter: Some(self).filter(|filter| filter.chooses_threads()),
            thread_of: EventThread::new(),
            span_of: EventSpan::new(),
            verdicts: HashMap::default(),
            window,
        })
    }

    /// The first warning, if no pattern for the types to keep matches any of `names`.
    pub(super) fn matches_nothing(&self, names: &Names) -> Option<String> {
        let mut patterns = self.events.include.iter().flat_map(Patterns::iter);
        let any_matches = patterns.any(|pattern| names.types.iter().any(|name| Patterns::matches_type(pattern, name)));
        self.unmatched(names).into_iter().next().filter(|_| self.events.include.is_some() && !any_matches)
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
            self.types.extend([ty.name().to_owned(), modern_name(ty).into_owned()]);
            self.categories.extend(ty.categories().into_iter().map(str::to_owned));
        }
    }
}

pub(crate) struct EventTest<'f> {
    /// If it chooses threads.
    filter: Option<&'f Filter>,
    thread_of: EventThread,
    verdicts: HashMap<usize, bool>,
    span_of: EventSpan,
    window: Window,
}

impl EventTest<'_> {
    pub(crate) fn accepts(&mut self, event: Event<'_>) -> bool {
        if self.window.is_set() && !self.window.meets(&self.span_of.get(event)) {
            return false;
        }
        let Some(filter) = self.filter else { return true };
        let Some(thread) = self.thread_of.get(&event) else { return filter.accepts_thread(None) };
        let verdict = || filter.accepts_thread(Some(&thread));
        match thread.constant_index() {
            Some(index) => *self.verdicts.entry(index).or_insert_with(verdict),
            None => verdict(),
        }
    }
}

pub(crate) struct Selection<'p> {
    filter: &'p Filter,
    /// By type, bound at its first event.
    tests: Vec<Option<Tests<'p, 'p>>>,
    names: plan::Names,
}

impl<'p> Selection<'p> {
    pub(crate) fn accepts(&mut self, event: Event<'p>) -> bool {
        let bind = || Tests::new(&self.filter.conditions, event.object().chunk().schema(), event.ty());
        self.tests[event.object().type_index()].get_or_insert_with(bind).accept(event, &mut self.names)
            && (self.filter.during.is_none() || self.names.enclosing.find(event).is_some())
    }
}
