//! The events that describe a recording as a whole, and not a moment in it.

use jfrkit_decoder::{Primitive, Type};

use super::types::{LEGACY_SETTINGS, is_built_in, modern_name};
use crate::jvm::events::JVM;

/// The settings, and the JVM and machine that ran. Variables, properties and processes are not among these, since no
/// figure depends on them and they hold secrets.
const DESCRIBING: [&str; 12] = [
    "jdk.ActiveRecording",
    "jdk.ActiveSetting",
    "jdk.CPUInformation",
    "jdk.CPUTimeStampCounter",
    JVM,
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

/// The fields in which a JVM or a profiler gives a command line or its options.
pub(crate) const COMMAND_FIELDS: [&str; 6] =
    ["jvmArguments", "jvmFlags", "javaArguments", "commandLine", "command", "options"];

/// Whether such events copy what a process was started with: a command line, or variables, properties, flags and options.
pub(crate) fn describes_the_process(ty: &Type) -> bool {
    let is_text = |name| ty.field(name).is_some_and(|field| field.type_name() == Primitive::String.name());
    // An `id` makes it a setting of the recording.
    let has_pairs = (is_text("value") || is_text("newValue")) && ty.field("id").is_none();
    ty.is_event() && (has_pairs || COMMAND_FIELDS.into_iter().any(is_text)) && is_built_in(&modern_name(ty))
}

/// A loss is written some time after it happened, so no time range can rule it out.
pub(crate) fn reports_a_loss(ty: &Type) -> bool {
    modern_name(ty) == "jdk.DataLoss"
}
