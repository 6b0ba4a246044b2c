//! The settings that a chunk states for its event types, such as thresholds and periods.

use std::collections::BTreeMap;

use foldhash::HashMap;
use jfrkit_decoder::{Event, FieldPath};

use super::types::{LEGACY_SETTINGS, modern_name};
use crate::input::Loaded;
use crate::text::quantity::{Dimension, Quantity};

/// Datadog's profiler states its periods in an event of its own.
const DATADOG: &str = "datadog.DatadogProfilerConfig";
const DATADOG_PERIODS: [(&str, &str); 2] =
    [("cpuInterval", "datadog.ExecutionSample"), ("wallInterval", "datadog.MethodSample")];

/// A value, and when it came into force, in nanoseconds since the Unix epoch.
#[derive(Clone, Debug)]
struct Stated {
    from: i128,
    value: String,
}

/// By the event type's modern name and the setting's name: each value that it had, in the order of time.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings(BTreeMap<String, BTreeMap<String, Vec<Stated>>>);

impl Settings {
    pub(crate) fn read(part: &Loaded<'_>) -> Self {
        let (mut settings, schema) = (Self::default(), part.chunk().schema());
        let mut events = Vec::from_iter(
            part.unfiltered_events(|ty| matches!(&*modern_name(ty), "jdk.ActiveSetting" | LEGACY_SETTINGS | DATADOG)),
        );
        events.sort_by_key(Event::end_ticks);
        let [mut id, mut name, mut value] = ["id", "name", "value"].map(FieldPath::new);
        let mut by_label = None;
        for event in events {
            let from = event.start_time().unix_nanos().unwrap_or(0);
            let name = name.get(event).and_then(|name| name.as_str()).unwrap_or_default();
            match event.name() {
                DATADOG => {
                    for (field, ty) in DATADOG_PERIODS {
                        if let Some(nanos) = event.get(field).and_then(|time| time.as_timespan()?.nanos()) {
                            settings.set(ty, "period", from, &format!("{nanos} ns"));
                        }
                    }
                }
                // Format 0.9 has one event for all of a type's settings. Its ids are not those that the decoder gives
                // the types, but its labels are.
                LEGACY_SETTINGS => {
                    let labelled = schema.event_types().filter_map(|ty| Some((ty.label()?, ty)));
                    let by_label: &HashMap<_, _> = by_label.get_or_insert_with(|| labelled.collect());
                    if let Some(ty) = by_label.get(&*name) {
                        legacy_settings(&event)
                            .for_each(|(name, value)| settings.set(&modern_name(ty), name, from, &value));
                    }
                }
                _ => {
                    let ty = id.get(event).and_then(|id| schema.type_with_id(id.as_u64()?));
                    if let (Some(ty), Some(value)) = (ty, value.get(event)) {
                        settings.set(&modern_name(ty), &name, from, value.as_str().unwrap_or_default().trim());
                    }
                }
            }
        }
        settings
    }

    fn set(&mut self, ty: &str, name: &str, from: i128, value: &str) {
        let values = self.0.entry(ty.to_owned()).or_default().entry(name.to_owned()).or_default();
        if values.last().is_none_or(|last| last.value != value) {
            values.push(Stated { from, value: value.to_owned() });
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn stated(&self, ty: &str, name: &str) -> &[Stated] {
        self.0.get(ty).and_then(|settings| settings.get(name)).map_or(&[], Vec::as_slice)
    }

    /// Each type's name, and the name and last value of each of its settings.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.0.iter().flat_map(|(ty, settings)| {
            settings.iter().filter_map(move |(name, values)| Some((&**ty, &**name, &*values.last()?.value)))
        })
    }

    /// Every value that a setting had.
    pub(crate) fn values(&self, ty: &str, name: &str) -> impl Iterator<Item = &str> {
        self.stated(ty, name).iter().map(|stated| stated.value.as_str())
    }

    /// The last value.
    pub(crate) fn get(&self, ty: &str, name: &str) -> Option<&str> {
        self.values(ty, name).last()
    }

    /// The last value, as a number of nanoseconds or bytes.
    pub(crate) fn number(&self, ty: &str, name: &str) -> Option<u64> {
        number(self.get(ty, name)?)
    }

    /// The value in force at `time`, as a number. The first holds from the start, since it is stated a moment late.
    pub(crate) fn number_at(&self, ty: &str, name: &str, time: i128) -> Option<u64> {
        let values = self.stated(ty, name);
        number(&values.get(values.partition_point(|stated| stated.from <= time).saturating_sub(1))?.value)
    }

    /// Whether a setting had more than one value.
    pub(crate) fn changes(&self, ty: &str, name: &str) -> bool {
        self.stated(ty, name).len() > 1
    }
}

/// A length of time, or a bare number. Those of the profilers are in nanoseconds or bytes.
pub(crate) fn number(setting: &str) -> Option<u64> {
    let Quantity { value, dimension } = setting.parse().ok()?;
    (matches!(dimension, Dimension::Nanoseconds | Dimension::Number) && value >= 0.0).then_some(value.round() as u64)
}

/// By their modern names, and spelled as modern ones are.
fn legacy_settings(event: &Event<'_>) -> impl Iterator<Item = (&'static str, String)> + use<> {
    let flag = |field| Some(event.get(field)?.as_bool()?.to_string());
    let time = |field| {
        let nanos = event.get(field)?.as_timespan()?.nanos().filter(|&nanos| nanos >= 0)?;
        Some(if nanos % 1_000_000 == 0 { format!("{} ms", nanos / 1_000_000) } else { format!("{nanos} ns") })
    };
    let all = [
        ("enabled", flag("enabled")),
        ("stackTrace", flag("stacktrace")),
        ("threshold", time("threshold")),
        ("period", time("period")),
    ];
    all.into_iter().filter_map(|(name, value)| Some((name, value?)))
}
