//! The events that describe a recording as a whole, and not a moment in it.

use jfrkit_decoder::Type;

use super::types::{LEGACY_SETTINGS, modern_name};

/// The settings, and the JVM and machine that ran. Variables, properties and processes are not among these, since no
/// figure depends on them and they hold secrets.
const DESCRIBING: [&str; 12] = [
    "jdk.ActiveRecording",
    "jdk.ActiveSetting",
    "jdk.CPUInformation",
    "jdk.CPUTimeStampCounter",
    "jdk.JVMInformation",
    "jdk.OSInformation",
    "jdk.VirtualizationInformation",
    "datadog.DatadogProfilerConfig",
    "datadog.ProfilerSetting",
    "jrockit.RecordingsActive",
    "jrockit.RecordingsSettingsChanged",
    LEGACY_SETTINGS,
];

/// Whether such events hold for all of their chunk, whenever in it they were written.
pub(crate) fn describes_the_recording(ty: &Type) -> bool {
    let name = modern_name(ty);
    let is_of_the_jvm = name.starts_with("jdk.") && (name.ends_with("Configuration") || name.ends_with("Flag"));
    is_of_the_jvm || DESCRIBING.contains(&&*name)
}

/// A loss is written some time after it happened, so no time range can rule it out.
pub(crate) fn reports_a_loss(ty: &Type) -> bool {
    modern_name(ty) == "jdk.DataLoss"
}
