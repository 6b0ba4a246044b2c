//! The settings that a chunk states for its event types, such as thresholds and periods.

use std::borrow::Cow;

use foldhash::HashMap;
use jfrkit_decoder::{Event, Type};

use crate::input::Part;
use crate::known::{LEGACY_SETTINGS, modern_name};

/// Calls `visit` with the type, name and value of each setting, in stored order and whatever the input's filter says.
pub(crate) fn for_each_setting<'p>(part: &'p Part<'_>, mut visit: impl FnMut(&'p Type, Cow<'p, str>, Cow<'p, str>)) {
    let schema = part.chunk().schema();
    let mut by_label = None;
    for event in part.unfiltered_events(|ty| matches!(&*modern_name(ty), "jdk.ActiveSetting" | LEGACY_SETTINGS)) {
        let text = |field| event.get(field).map(|value| value.as_str().unwrap_or_default());
        if event.name() != LEGACY_SETTINGS {
            let ty = event.get("id").and_then(|id| schema.type_with_id(id.as_u64()?));
            if let (Some(ty), Some(name), Some(value)) = (ty, text("name"), text("value")) {
                visit(ty, name, value);
            }
            continue;
        }
        // Format 0.9 has one event for all of a type's settings. Its ids are not those that the decoder gives the
        // types, but its labels are.
        let labelled = schema.event_types().filter_map(|ty| Some((ty.label()?, ty)));
        let by_label: &HashMap<_, _> = by_label.get_or_insert_with(|| labelled.collect());
        if let Some(&ty) = text("name").and_then(|label| by_label.get(&*label)) {
            legacy_settings(&event).for_each(|(name, value)| visit(ty, name.into(), value.into()));
        }
    }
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
