//! How a recording was set up, as far as it says.

use std::collections::BTreeMap;

use crate::input::Part;
use crate::known::modern_name;
use crate::quantity::{Dimension, Quantity};
use crate::settings::for_each_setting;

/// Datadog's profiler states its periods in an event of its own.
const DATADOG: &str = "datadog.DatadogProfilerConfig";
const DATADOG_PERIODS: [(&str, &str); 2] =
    [("cpuInterval", "datadog.ExecutionSample"), ("wallInterval", "datadog.MethodSample")];

/// Values by event type and setting.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings(BTreeMap<String, BTreeMap<String, String>>);

impl Settings {
    pub(crate) fn read(part: &Part<'_>) -> Self {
        let mut settings = Self::default();
        for_each_setting(part, |ty, name, value| settings.set(&modern_name(ty), &name, &value));
        for event in part.unfiltered_events(|ty| ty.name() == DATADOG) {
            for (field, ty) in DATADOG_PERIODS {
                if let Some(nanos) = event.get(field).and_then(|time| time.as_timespan()?.nanos()) {
                    settings.set(ty, "period", &format!("{nanos} ns"));
                }
            }
        }
        settings
    }

    /// The last value holds, but a type that was ever on counts as on.
    fn set(&mut self, ty: &str, name: &str, value: &str) {
        if name != "enabled" || self.get(ty, name) != Some("true") {
            self.0.entry(ty.to_owned()).or_default().insert(name.to_owned(), value.to_owned());
        }
    }

    pub(crate) fn update(&mut self, later: &Self) {
        for (ty, settings) in &later.0 {
            settings.iter().for_each(|(name, value)| self.set(ty, name, value));
        }
    }

    pub(super) fn only<'a>(&self, types: impl Iterator<Item = &'a str>) -> Self {
        Self(types.filter_map(|ty| Some((ty.to_owned(), self.0.get(ty)?.clone()))).collect())
    }

    pub(crate) fn get(&self, ty: &str, name: &str) -> Option<&str> {
        Some(self.0.get(ty)?.get(name)?)
    }

    /// A setting that is a length of time. A bare number is in nanoseconds.
    pub(crate) fn nanos(&self, ty: &str, name: &str) -> Option<u64> {
        let Quantity { value, dimension } = self.get(ty, name)?.parse().ok()?;
        (matches!(dimension, Dimension::Nanoseconds | Dimension::Number) && value >= 0.0).then_some(value as u64)
    }
}
