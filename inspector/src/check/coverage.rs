//! What a recording says about the events that it left out.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashMap;

use super::fit::fit;
use super::rules::Budget;
use crate::input::Part;
use crate::known::modern_name;
use crate::quantity::Quantity;
use crate::query::is_named;
use crate::settings::for_each_setting;

/// Their `throttle` is their sampling rate: a budget on them is a budget on samples anyway.
const SAMPLES: [&str; 2] = ["jdk.ObjectAllocationSample", "jdk.CPUTimeSample"];

/// How the event type of one budget was recorded.
#[derive(Debug, Default)]
pub(super) struct Coverage {
    /// The full names of the types that the budget's name matches.
    pub(super) types: BTreeSet<String>,
    /// Why the budget does not fit the type.
    pub(super) misfit: Option<String>,
    /// Whether the input's filter let any part of the recording through.
    pub(super) was_read: bool,
    pub(super) was_on: bool,
    pub(super) was_off: bool,
    /// The highest, in nanoseconds and as spelled.
    pub(super) threshold: Option<(f64, String)>,
    pub(super) throttle: Option<String>,
    pub(super) stacks_off: bool,
    /// Whether the recorder dropped events, of whichever type, because its buffers were full.
    pub(super) data_lost: bool,
}

impl Coverage {
    /// For each budget, in one chunk.
    pub(super) fn of(budgets: &[Budget], part: &Part<'_>) -> Vec<Self> {
        let settings = settings(part);
        let data_lost = part.unfiltered_events(|ty| is_named(ty, "jdk.DataLoss")).next().is_some();
        let is_in_range = part.events().next().is_some() || part.unfiltered_events(|_| true).next().is_none();
        let schema = part.chunk().schema();
        let of_budget = |budget: &Budget| {
            let mut coverage = Self { data_lost, ..Self::default() };
            for ty in schema.event_types().filter(|ty| is_named(ty, &budget.event)) {
                let name = modern_name(ty);
                coverage.misfit = coverage.misfit.or_else(|| fit(budget, schema, ty).err());
                for (setting, value) in settings.get(&ty.id()).into_iter().flatten() {
                    if setting != "threshold" || ty.field("duration").is_some() {
                        coverage.note(&name, setting, value.trim());
                    }
                }
                coverage.was_read |= is_in_range && part.accepts(ty);
                coverage.types.insert(name.into());
            }
            coverage
        };
        budgets.iter().map(of_budget).collect()
    }

    fn note(&mut self, event: &str, setting: &str, value: &str) {
        match (setting, value) {
            ("enabled", "true") => self.was_on = true,
            ("enabled", _) => self.was_off = true,
            // Method tracing is enabled by default, for no method.
            ("filter", "") if event.starts_with("jdk.Method") => (self.was_on, self.was_off) = (false, true),
            ("stackTrace", "false") => self.stacks_off = true,
            ("throttle", rate) if rate != "off" && !SAMPLES.contains(&event) => self.throttle = Some(rate.to_owned()),
            ("threshold", spelled) => {
                let nanos = spelled.parse::<Quantity>().map_or(f64::INFINITY, |threshold| threshold.value.round());
                self.raise_threshold(Some((nanos, spelled.to_owned())));
            }
            _ => {}
        }
    }

    fn raise_threshold(&mut self, to: Option<(f64, String)>) {
        if to.as_ref().is_some_and(|to| to.0 > self.threshold.as_ref().map_or(0.0, |known| known.0)) {
            self.threshold = to;
        }
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.types.extend(later.types);
        self.misfit = self.misfit.take().or(later.misfit);
        self.throttle = self.throttle.take().or(later.throttle);
        self.raise_threshold(later.threshold);
        self.was_read |= later.was_read;
        self.was_on |= later.was_on;
        self.was_off |= later.was_off;
        self.stacks_off |= later.stacks_off;
        self.data_lost |= later.data_lost;
    }
}

/// A name and a value.
type Setting<'p> = (Cow<'p, str>, Cow<'p, str>);

/// Every setting that a type had in this chunk, by the type's id.
fn settings<'p>(part: &'p Part<'_>) -> HashMap<u64, BTreeSet<Setting<'p>>> {
    let mut settings = HashMap::<_, BTreeSet<_>>::default();
    for_each_setting(part, |ty, name, value| _ = settings.entry(ty.id()).or_default().insert((name, value)));
    settings
}
