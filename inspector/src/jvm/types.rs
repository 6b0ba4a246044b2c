//! The JVM's types, old and new, and the fields that all events have.

use std::borrow::Cow;
use std::ops::Range;

use jfrkit_decoder::{Event, FieldPath, Object, Type};

use super::names;

/// A type's name as JDK 11 and later spell it. Format 1.0 has `com.oracle.jdk.X` and `com.oracle.jfr.types.X`, and our
/// recorder has a `jdk.CPUTimeSample` in a package of its own.
pub(crate) fn modern_name(ty: &Type) -> Cow<'_, str> {
    match ty.name().strip_prefix("com.oracle.") {
        Some(event) if event.starts_with("jdk.") => event.into(),
        Some(value) if value.starts_with("jfr.types.") => value.replacen("jfr", "jdk", 1).into(),
        None if ty.name() == "jfrkit.CPUTimeSample" => "jdk.CPUTimeSample".into(),
        _ => ty.name().into(),
    }
}

pub(crate) const ACTIVE_SETTING: &str = "jdk.ActiveSetting";
/// What format 0.9 has in place of `jdk.ActiveSetting`: one event with all settings of the type whose label is `name`.
pub(crate) const LEGACY_SETTINGS: &str = "hotspot.RecordingsRecordingSetting";

/// Whether `name` is the type's full name, old or new, or its short name. `*` names every type.
pub(crate) fn is_named(ty: &Type, name: &str) -> bool {
    name == "*" || ty.name() == name || modern_name(ty) == name || ty.short_name() == name
}

/// Whether a JVM or a profiler declares the type of this modern name, and not the program.
pub(crate) fn is_built_in(name: &str) -> bool {
    ["jdk.", "profiler.", "datadog.", "hotspot.", "jrockit.", "jfrkit."].iter().any(|prefix| name.starts_with(prefix))
}

/// In nanoseconds since the Unix epoch.
#[inline]
pub(crate) fn span(event: Event<'_>) -> Range<i64> {
    let start = event.start_time().unix_nanos().unwrap_or(0) as i64;
    start..start.saturating_add(event.duration().nanos().unwrap_or(0).clamp(0, i64::MAX.into()) as i64)
}

/// As [`span`], for times outside its range, and with a negative duration as it is.
#[inline]
pub(crate) fn exact_span(event: Event<'_>) -> Range<i128> {
    let start = event.start_time().unix_nanos().unwrap_or(0);
    start..start + event.duration().nanos().unwrap_or(0)
}

pub(crate) fn text(event: Event<'_>, field: &str) -> String {
    event.get(field).and_then(|text| text.as_str()).unwrap_or_default().into_owned()
}

/// Finds the thread that an event is about.
pub(crate) struct EventThread([FieldPath; 2]);

impl EventThread {
    const FIELDS: [&str; 2] = ["sampledThread", "eventThread"];

    pub(crate) fn new() -> Self {
        Self(Self::FIELDS.map(FieldPath::new))
    }

    /// Whether a field that a user typed is the event's thread.
    pub(crate) fn goes_by(field: &str) -> bool {
        field == "thread" || Self::FIELDS.contains(&field)
    }

    /// The field that would hold the thread in events of `ty`.
    pub(crate) fn field_of(ty: &Type) -> &'static str {
        let [sampled, own] = Self::FIELDS;
        if ty.field(sampled).is_some() { sampled } else { own }
    }

    pub(crate) fn get<'a>(&mut self, event: &Event<'a>) -> Option<Object<'a>> {
        self.0.iter_mut().find_map(|path| path.get(*event)?.as_object())
    }
}

/// Finds the time that an event covers, in nanoseconds since the Unix epoch.
pub(crate) struct EventSpan {
    /// What async-profiler's batches of wall samples have in the place of a duration.
    batch_length: FieldPath,
}

impl EventSpan {
    pub(crate) fn new() -> Self {
        Self { batch_length: FieldPath::new("timeSpan") }
    }

    pub(crate) fn get(&mut self, event: Event<'_>) -> Range<i128> {
        let start = event.start_time().unix_nanos().unwrap_or(0);
        let batch_length = self.batch_length.get(event).filter(|_| event.name() == "profiler.WallClockSample");
        let length = batch_length.and_then(|length| length.as_timespan()).unwrap_or_else(|| event.duration());
        start..start + length.nanos().unwrap_or(0)
    }
}

/// A value type that is shown by a name rather than field by field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Known {
    Thread,
    ThreadGroup,
    Class,
    ClassLoader,
    Package,
    Module,
    Method,
    StackFrame,
    StackTrace,
    OldObject,
}

impl Known {
    pub(crate) fn of(ty: &Type) -> Option<Self> {
        Some(match &*modern_name(ty) {
            "java.lang.Thread" => Self::Thread,
            "java.lang.Class" => Self::Class,
            "jdk.types.ThreadGroup" => Self::ThreadGroup,
            "jdk.types.ClassLoader" => Self::ClassLoader,
            "jdk.types.Package" => Self::Package,
            "jdk.types.Module" => Self::Module,
            "jdk.types.Method" => Self::Method,
            "jdk.types.StackFrame" => Self::StackFrame,
            "jdk.types.StackTrace" => Self::StackTrace,
            "jdk.types.OldObject" => Self::OldObject,
            _ => return None,
        })
    }

    /// Whether [`name`](Self::name) stands for values of this type.
    pub(crate) fn has_name(self) -> bool {
        !matches!(self, Self::StackTrace | Self::OldObject)
    }

    /// What a value goes by: `main`, `java.lang.String`, `Shop.serve`, or for a frame `Shop.serve:28`.
    pub(crate) fn name(self, value: &Object<'_>) -> Option<String> {
        let (text, child) = (|path| value.get(path)?.as_str(), |path| value.get(path)?.as_object());
        match self {
            Self::Thread => names::thread_name(value).map(Cow::into_owned),
            Self::Class => names::class_name(value),
            Self::ClassLoader => text("name").map(Cow::into_owned).or_else(|| names::class_name(&child("type")?)),
            Self::ThreadGroup | Self::Module => text("name").map(Cow::into_owned),
            Self::Package => text("name").map(|name| name.replace('/', ".")),
            Self::Method => Some(names::method_name(Some(value))),
            Self::StackFrame => {
                let line = value.get("lineNumber").and_then(|line| line.as_i64()).filter(|&line| line > 0);
                Some(
                    names::method_name(child("method").as_ref())
                        + &line.map(|line| format!(":{line}")).unwrap_or_default(),
                )
            }
            Self::StackTrace | Self::OldObject => None,
        }
    }
}
