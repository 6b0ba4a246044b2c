//! The events that the recorder writes itself. Those named `jdk.` have the JDK's fields, so that its views find them.

use std::sync::Arc;

use jfrkit_format_spec::{Class, Event, Thread};

#[derive(Event)]
#[jfr(name = "jdk.ActiveSetting", label = "Setting", category = "Flight Recorder")]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
pub(super) struct ActiveSetting<'a> {
    #[jfr(label = "Event Id")]
    pub(super) id: i64,
    #[jfr(label = "Name")]
    pub(super) name: &'a str,
    #[jfr(label = "Value")]
    pub(super) value: &'a str,
}

#[derive(Event)]
#[jfr(name = "jdk.ActiveRecording", label = "Recording", category = "Flight Recorder", write_only)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
pub(super) struct ActiveRecording {
    pub(super) id: i64,
    pub(super) name: String,
    pub(super) destination: Option<String>,
    pub(super) disk: bool,
    #[jfr(unit = "milliseconds")]
    pub(super) max_age: i64,
    #[jfr(unit = "milliseconds")]
    pub(super) flush_interval: i64,
    #[jfr(unit = "bytes")]
    pub(super) max_size: i64,
    #[jfr(unit = "epoch_milliseconds")]
    pub(super) recording_start: i64,
    #[jfr(unit = "milliseconds")]
    pub(super) recording_duration: i64,
}

#[derive(Event)]
#[jfr(name = "jdk.DataLoss", label = "Data Loss", category = "Flight Recorder", write_only)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
pub(super) struct DataLoss {
    #[jfr(label = "Lost Now", unit = "bytes")]
    pub(super) amount: u64,
    #[jfr(label = "Lost In All", unit = "bytes")]
    pub(super) total: u64,
}

/// Not a `jdk.DataLoss`, which tells of holes in the time that a recording covers.
#[derive(Event)]
#[jfr(name = "jfrkit.ExpiredChunks", label = "Oldest Chunks Dropped", category = "Flight Recorder", write_only)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
pub(super) struct ExpiredChunks {
    #[jfr(label = "Dropped In All", unit = "bytes")]
    pub(super) total: u64,
}

#[derive(Event)]
#[jfr(name = "jdk.JavaMonitorEnter", label = "Lock Contention", category = "Locks", threshold = "1 ms", write_only)]
pub(crate) struct MonitorEnter {
    #[jfr(label = "Lock Type", pooled)]
    pub(crate) monitor_class: Class,
    #[jfr(label = "Previous Owner", pooled)]
    pub(crate) previous_owner: Option<Arc<Thread>>,
    #[jfr(label = "Lock Address", unit = "address", relation = "jdk.types.JavaMonitorAddress")]
    pub(crate) address: u64,
}

#[derive(Event)]
#[jfr(name = "jdk.ThreadDump", label = "Thread Dump", category = "Locks", period = "endChunk", write_only)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
pub(crate) struct ThreadDump {
    #[jfr(label = "Thread Dump")]
    pub(crate) result: String,
}

#[derive(Event)]
#[jfr(name = "rust.Panic", label = "Panic", category = "Rust", omit = "duration")]
pub(super) struct Panic<'a> {
    #[jfr(label = "Message", max_len = 65536)]
    pub(super) message: Option<&'a str>,
    #[jfr(label = "Location")]
    pub(super) location: Option<String>,
}

/// Written only if the program fails, so a panic without it was caught.
#[derive(Event)]
#[jfr(name = "jdk.Shutdown", label = "Failure Of The Program", category = "Rust", write_only)]
#[jfr(omit = ["duration", "thread", "stack_trace"])]
pub(super) struct Shutdown {
    #[jfr(label = "Reason")]
    reason: &'static str,
}

impl Shutdown {
    pub(super) const PANIC: Self = Self { reason: "Panic" };
    pub(super) const ABORT: Self = Self { reason: "Abort" };
}

#[derive(Event)]
#[jfr(name = "tracing.LongEntry", label = "Long Entry", category = "Tracing", threshold = "10 ms", write_only)]
#[cfg_attr(not(feature = "tracing"), allow(dead_code))]
pub(crate) struct LongEntry<'a> {
    #[jfr(label = "Span")]
    pub(crate) name: &'a str,
    #[jfr(label = "Target")]
    pub(crate) target: &'a str,
    #[jfr(label = "Fields")]
    pub(crate) fields: &'a str,
    #[jfr(label = "Span Id", relation = "tracing.SpanId")]
    pub(crate) span_id: u64,
}

/// The categories of the types that the `tracing` layer makes for callsites.
pub(crate) const TYPED_SPANS: &[&str] = &["Tracing", "Spans"];
pub(crate) const TYPED_EVENTS: &[&str] = &["Tracing", "Events"];

/// The type whose settings hold for a callsite's type, where that has none of its own.
pub(crate) fn settings_parent(category: &[&str]) -> Option<&'static str> {
    match category {
        TYPED_SPANS => Some("tracing.Span"),
        TYPED_EVENTS => Some("tracing.Event"),
        _ => None,
    }
}
