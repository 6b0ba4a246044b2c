//! Says in words why a job's figures are short, or why it has none.

use std::collections::BTreeMap;

use jfrkit_decoder::Unit;

use super::Input;
use super::coverage::{Coverage, Recorded, Total};
use crate::jvm::run::Writer;
use crate::jvm::source::{Kind, Source};
use crate::jvm::waits::PARK;
use crate::text::spell::{self, counted, listed};

/// Why a type gave no events. The order is that of the sentences.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Absence {
    Off,
    OffInTheProfiler,
    NoneOccurred,
    Unstated,
    Undeclared,
}

impl Coverage {
    pub(super) fn warn_of_dropped_events(&self, input: &Input) {
        if self.has_expired_chunks {
            input.warn(
                "the start of the run is missing: the recorder dropped it to stay within its `max_size` or `max_age`"
                    .to_owned(),
            );
        }
        if let Some(bytes) = self.dropped_bytes {
            input.warn(format!(
                "the recorder dropped {} of events (jdk.DataLoss), so any count or total may be too low; give it larger \
                 buffers, or record less",
                spell::amount(bytes.into(), Unit::Bytes, false)
            ));
        }
    }

    /// The types that the filter lets through.
    pub(crate) fn chosen(&self) -> Vec<&str> {
        self.types.iter().filter(|(_, recorded)| recorded.chosen).map(|(name, _)| &**name).collect()
    }

    /// For a job that lists or counts events of any type. A threshold is mentioned only if types were chosen, since the
    /// JDK's settings give one to dozens.
    pub(crate) fn warn_of_listing(&self, input: &Input) {
        let chosen = self.chosen();
        self.warn_of_rates(input, &chosen, Total::Sum);
        if input.chosen().chooses_types() && !chosen.is_empty() {
            if chosen.iter().all(|&name| self.types[name].count == 0) {
                input.warn(self.why_none(input, &chosen));
            } else {
                self.warn_of_thresholds(input, &chosen);
            }
        }
    }

    /// For a job that gives this total of the events of these types. One that lists them lets its reader make a sum.
    pub(crate) fn warn_of(&self, total: Total, input: &Input, types: &[&str]) {
        let short = self.among(types).filter(|(_, recorded)| !(total == Total::Weight && recorded.is_fair_sample));
        let short = Vec::from_iter(short.map(|(name, _)| name));
        self.warn_of_rates(input, &short, total);
        self.warn_of_thresholds(input, &short);
    }

    fn warn_of_rates(&self, input: &Input, types: &[&str], total: Total) {
        for (name, recorded) in self.among(types) {
            if let Some(rate) = recorded.throttle.as_ref().filter(|_| recorded.throttled) {
                let outcome = match recorded.is_scaled && total != Total::Sum {
                    true => "its counts are estimates, scaled to the JVM's own count",
                    false => "many of its events may be missing",
                };
                let remedy = recorded.is_of_a_jvm().then(|| self.jdk.setting(&[name], "throttle=off"));
                let remedy = remedy.map(|setting| format!("; record with {setting}")).unwrap_or_default();
                input.warn(format!("{name} was throttled to {rate}, so {outcome}{remedy}"));
            }
            if recorded.lost > 0 {
                let cause = match name == Source::DatadogWall.event() {
                    true => format!("Datadog's wall sampler skipped about {} samples of threads", recorded.lost),
                    false => format!("the sampler lost {} of its samples", recorded.lost),
                };
                input.warn(match recorded.is_scaled && total == Total::Weight {
                    true => format!("{cause}, so the times are estimates, scaled up from the {} taken", recorded.count),
                    false => format!("{cause}, so {name} gives too little time"),
                });
            }
        }
    }

    fn warn_of_thresholds(&self, input: &Input, types: &[&str]) {
        let limited = || self.among(types).filter(|(_, it)| it.threshold.is_some() && (it.was_on || it.count > 0));
        let remedy = match limited().all(|(_, recorded)| recorded.profiler.is_some()) {
            true => "async-profiler's `--lock 0`".to_owned(),
            false => self.jdk.setting(&Vec::from_iter(limited().map(|it| it.0)), "threshold=0ms"),
        };
        let named = Vec::from_iter(limited().map(|(name, recorded)| with_threshold(name, recorded)));
        if !named.is_empty() {
            input.warn(format!(
                "a threshold left out the shorter events of {}; to count them, record with {remedy}",
                listed(&named)
            ));
        }
    }

    /// Why a job that needs events of these types found none, and how to get some.
    pub(crate) fn why_none(&self, input: &Input, types: &[&str]) -> String {
        if let Some(missed) = input.remarks.missed_range() {
            return missed;
        }
        let recorded = || types.iter().filter_map(|&name| Some((name, self.types.get(name)?)));
        if let Some((name, recorded)) =
            recorded().max_by_key(|(_, recorded)| recorded.count).filter(|it| it.1.count > 0)
        {
            let events = counted(recorded.count, &format!("{name} event"));
            let asked = if input.chosen().has_conditions() {
                "meets the conditions"
            } else {
                "is of the kind, thread and time asked for"
            };
            return format!("the recording has {events}, but none {asked}");
        }
        self.causes(types)
    }

    /// Why there are no samples of this kind, if the recording [says](Self::states_any). Types of which it says nothing
    /// are those of other writers.
    pub(crate) fn why_no_samples(&self, kind: Kind) -> String {
        let stated = Vec::from_iter(kind.events().into_iter().filter(|name| self.absence(name) < Absence::Unstated));
        let only_idle_parks = kind == Kind::Lock && self.types.get(PARK).is_some_and(|parks| parks.count > 0);
        let note = if only_idle_parks {
            "; the parks that it has are for work, a pool or a result, which `report` tells of, and not for a lock"
        } else {
            ""
        };
        self.causes(&stated) + note
    }

    fn causes(&self, types: &[&str]) -> String {
        let mut by_cause = BTreeMap::<Absence, Vec<&str>>::new();
        types.iter().for_each(|&name| by_cause.entry(self.absence(name)).or_default().push(name));
        if by_cause.len() > 1 {
            by_cause.remove(&Absence::Undeclared);
        }
        let sentences = by_cause.into_iter().map(|(absence, names)| self.sentence(absence, &names));
        Vec::from_iter(sentences).join("; ")
    }

    /// Whether the recording says of any of these types that it was on or off.
    pub(crate) fn states_any(&self, types: &[&str]) -> bool {
        types.iter().any(|name| self.absence(name) < Absence::Unstated)
    }

    fn absence(&self, name: &str) -> Absence {
        match self.types.get(name) {
            None => Absence::Undeclared,
            Some(recorded) if recorded.was_on => Absence::NoneOccurred,
            Some(Recorded { was_off: true, profiler: Some(Writer::AsyncProfiler | Writer::Datadog), .. }) => {
                Absence::OffInTheProfiler
            }
            Some(recorded) if recorded.was_off => Absence::Off,
            Some(_) => Absence::Unstated,
        }
    }

    fn setting(&self, names: &[&str], setting: &str) -> String {
        match self.is_of_our_recorder {
            true => {
                format!("JFRKIT_RECORD=PATH{}", String::from_iter(names.iter().map(|it| format!(",{it}#{setting}"))))
            }
            false => self.jdk.setting(names, setting),
        }
    }

    fn sentence(&self, absence: Absence, names: &[&str]) -> String {
        let (list, was) = (listed(names), if names.len() == 1 { "was" } else { "were" });
        let setting = if names[0].starts_with("jdk.Method") { "filter=CLASS::METHOD" } else { "enabled=true" };
        let switch_on = format!("record with {}", self.setting(&names[..1], setting));
        match absence {
            Absence::Off => format!("{list} {was} switched off; {switch_on}"),
            Absence::OffInTheProfiler => format!("{list} {was} switched off in the profiler's options"),
            Absence::Unstated => {
                format!("the recording does not say whether {list} {was} switched on; if not, {switch_on}")
            }
            Absence::Undeclared => format!("the writer of this recording does not know {list}"),
            Absence::NoneOccurred => {
                let named = Vec::from_iter(names.iter().map(|&name| with_threshold(name, &self.types[name])));
                let has_threshold = names.iter().any(|&name| self.types[name].threshold.is_some());
                let outcome = if has_threshold {
                    format!("none reached the threshold; record with {}", self.setting(names, "threshold=0ms"))
                } else {
                    "none occurred".to_owned()
                };
                format!("{} {was} switched on, but {outcome}", listed(&named))
            }
        }
    }
}

fn with_threshold(name: &str, recorded: &Recorded) -> String {
    recorded.threshold.as_ref().map_or(name.to_owned(), |threshold| format!("{name} ({})", threshold.spelled))
}
