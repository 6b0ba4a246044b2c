//! How a recording was set up, as far as it says.

use std::collections::BTreeMap;

use jfrkit_decoder::Type;

use crate::input::Part;
use crate::known::modern_name;
use crate::quantity::{Dimension, Quantity};

/// The event types that state settings.
const ACTIVE: &str = "jdk.ActiveSetting";
const DATADOG: &str = "datadog.DatadogProfilerConfig";
const FORMAT_0_9: &str = "hotspot.RecordingsRecordingSetting";

/// Values by event type and setting.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings(BTreeMap<String, BTreeMap<String, String>>);

impl Settings {
    pub(crate) fn read(part: &Part<'_>) -> Self {
        let (mut settings, schema) = (Self::default(), part.chunk().schema());
        let wanted = |ty: &Type| matches!(&*modern_name(ty), ACTIVE | DATADOG | FORMAT_0_9);
        for event in part.unfiltered_events(wanted) {
            let text = |field| event.get(field)?.as_str();
            let mut copy_time = |field, ty: &str, name| {
                if let Some(nanos) = event.get(field).and_then(|time| time.as_timespan()?.nanos()) {
                    settings.set(ty, name, &format!("{nanos} ns"));
                }
            };
            match event.ty().name() {
                DATADOG => {
                    copy_time("cpuInterval", "datadog.ExecutionSample", "period");
                    copy_time("wallInterval", "datadog.MethodSample", "period");
                }
                // Its ids are not those that the decoder gives the types, but its labels are.
                FORMAT_0_9 => {
                    let label = text("name");
                    for ty in schema.event_types().filter(|ty| ty.label() == label.as_deref()) {
                        ["period", "threshold"].into_iter().for_each(|name| copy_time(name, ty.name(), name));
                    }
                }
                _ => {
                    let ty = event.get("id").and_then(|id| schema.type_with_id(id.as_u64()?));
                    if let (Some(ty), Some(name), Some(value)) = (ty, text("name"), text("value")) {
                        settings.set(&modern_name(ty), &name, &value);
                    }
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
