//! Recordings with exactly the samples that a test asks for.

use std::collections::HashMap;

use jfrkit_fixtures::{ChunkBuilder, Payload};
use jfrkit_format_spec::wire::{HEADER_SIZE, Header};

/// Names that are markup, script, terminal control, a table's edge, a mention or a separator somewhere.
pub(crate) const HOSTILE: [&str; 4] = [
    "a.B.</script><img src=x onerror=alert(1)><!--",
    "a.B.\"'&amp;]]>@@data@@",
    "a.B.x\u{1b}[2J\ny|`@team ![i](u)",
    "a.B.é😀\u{2028}",
];

/// One chunk of one second. A stack is written `a.B.outer;a.B.inner:12`, and begins with `...;` if it was cut.
pub(crate) struct MadeUp {
    chunk: ChunkBuilder,
    keys: HashMap<(&'static str, String), i64>,
    pools: Vec<(&'static str, i64, Payload)>,
    thread: i64,
    ticks: i64,
    second: i64,
}

impl MadeUp {
    /// Declares the types of a JVM.
    pub(crate) fn jvm() -> Self {
        let chunk = ChunkBuilder::new()
            .value_type("java.lang.Thread", &["javaName: String", "javaThreadId: long", "virtual: boolean"])
            .value_type("java.lang.Class", &["name: String"])
            .value_type("jdk.types.Method", &["type: java.lang.Class*", "name: String"])
            .value_type("jdk.types.StackFrame", &["method: jdk.types.Method*", "lineNumber: int"])
            .value_type("jdk.types.StackFrame", &["bytecodeIndex: int", "type: int"])
            .value_type("jdk.types.StackTrace", &["truncated: boolean", "frames: jdk.types.StackFrame[]"])
            .event_type("jdk.ActiveSetting", &["id: long", "name: String", "value: String"])
            .event_type("jdk.JVMInformation", &["jvmVersion: String", "javaArguments: String"]);
        let duration = "duration: long @Timespan(TICKS)";
        Self { chunk, keys: HashMap::new(), pools: Vec::new(), thread: 0, ticks: 0, second: 0 }
            .thread("main")
            .declare("jdk.ExecutionSample", &["state: String"])
            .declare("jdk.CPUTimeSample", &["samplingPeriod: long @Timespan(NANOSECONDS)"])
            .declare("jdk.ObjectAllocationSample", &["objectClass: java.lang.Class*", "weight: long"])
            .declare("jdk.JavaMonitorEnter", &["monitorClass: java.lang.Class*", duration])
            .declare("jdk.ThreadPark", &["parkedClass: java.lang.Class*", duration])
    }

    /// Declares the types of async-profiler 4.3 and later.
    pub(crate) fn async_profiler() -> Self {
        Self::jvm()
            .declare("jdk.ActiveRecording", &[])
            .declare("profiler.WallClockSample", &["state: String", "samples: int", "timeSpan: long @Timespan(TICKS)"])
            .declare("profiler.Malloc", &["size: long"])
            .declare("jdk.ObjectAllocationInNewTLAB", &["objectClass: java.lang.Class*", "tlabSize: long"])
    }

    /// Declares the types of Datadog's profiler.
    pub(crate) fn datadog() -> Self {
        let intervals = ["cpuInterval: long @Timespan(MILLISECONDS)", "wallInterval: long @Timespan(MILLISECONDS)"];
        Self::jvm()
            .declare("datadog.DatadogProfilerConfig", &intervals)
            .declare("datadog.ExecutionSample", &["weight: long"])
            .declare("datadog.MethodSample", &["weight: long"])
            .declare("datadog.ObjectSample", &["size: long", "weight: float"])
    }

    /// Declares an event type with a thread, a stack trace and then these fields.
    pub(crate) fn declare(mut self, name: &str, fields: &[&str]) -> Self {
        let common = ["eventThread: java.lang.Thread*", "stackTrace: jdk.types.StackTrace*"];
        self.chunk = self.chunk.event_type(name, &[&common, fields].concat());
        self
    }

    /// Appends fields to a type that has been declared.
    pub(crate) fn more_fields(mut self, name: &str, fields: &[&str]) -> Self {
        self.chunk = self.chunk.value_type(name, fields);
        self
    }

    /// The thread of the events that follow.
    pub(crate) fn thread(mut self, name: &str) -> Self {
        let fields = |made: &mut Self| Payload::new().text(name).int(made.keys.len() as i64 + 1).int(0);
        self.thread = self.key("java.lang.Thread", name, fields);
        self
    }

    /// As [`thread`](Self::thread), for a virtual thread without a name.
    pub(crate) fn virtual_thread(mut self, id: i64) -> Self {
        self.thread = self.key("java.lang.Thread", &format!("#{id}"), |_| Payload::new().text("").int(id).int(1));
        self
    }

    /// The key of the current thread, for a field that refers to it.
    pub(crate) fn thread_key(&self) -> i64 {
        self.thread
    }

    /// Makes it a later chunk on the same clock. The one of the next second continues this one's run.
    pub(crate) fn in_second(mut self, second: i64) -> Self {
        (self.second, self.ticks) = (second, second * 1_000_000_000);
        self
    }

    /// The next event comes this many milliseconds after the start of the first chunk.
    pub(crate) fn at(mut self, milliseconds: i64) -> Self {
        self.ticks = milliseconds * 1_000_000 - 1000;
        self
    }

    /// A setting that holds from the start of the chunk.
    pub(crate) fn setting(self, event: &str, name: &str, value: &str) -> Self {
        let milliseconds = self.second * 1000;
        self.setting_from(milliseconds, event, name, value)
    }

    pub(crate) fn setting_from(mut self, milliseconds: i64, event: &str, name: &str, value: &str) -> Self {
        let fields = Payload::new().int(self.chunk.type_id(event)).text(name).text(value);
        self.chunk = self.chunk.event("jdk.ActiveSetting", milliseconds * 1_000_000, fields);
        self
    }

    pub(crate) fn version(mut self, version: &str) -> Self {
        self.chunk = self.chunk.event("jdk.JVMInformation", 0, Payload::new().text(version).text(""));
        self
    }

    /// What followed the JVM's own options on its command line.
    pub(crate) fn arguments(mut self, arguments: &str) -> Self {
        self.chunk = self.chunk.event("jdk.JVMInformation", 0, Payload::new().text("25").text(arguments));
        self
    }

    /// The JVM's own options, and when it started, in milliseconds since the Unix epoch.
    pub(crate) fn started(mut self, options: &str, time: i64) -> Self {
        let fields = ["jvmArguments: String", "jvmStartTime: long @Timestamp(MILLISECONDS_SINCE_EPOCH)"];
        self = self.more_fields("jdk.JVMInformation", &fields);
        let fields = Payload::new().text("25").text("shop.Main").text(options).int(time);
        self.chunk = self.chunk.event("jdk.JVMInformation", self.ticks, fields);
        self
    }

    /// Adds `count` events, a microsecond apart. `fields` appends their own fields.
    pub(crate) fn events(mut self, name: &str, count: u64, stack: &str, fields: impl Fn(Payload) -> Payload) -> Self {
        let stack = self.stack(stack);
        for _ in 0..count {
            self.ticks += 1000;
            self.chunk = self.chunk.event(name, self.ticks, fields(Payload::new().int(self.thread).int(stack)));
        }
        self
    }

    pub(crate) fn samples(self, count: u64, stack: &str) -> Self {
        self.events("jdk.ExecutionSample", count, stack, |fields| fields.text("STATE_RUNNABLE"))
    }

    /// Events whose fields are a class and a number: allocations, or waits for a lock.
    pub(crate) fn objects(mut self, name: &str, count: u64, stack: &str, class: &str, number: i64) -> Self {
        let class = self.class(class);
        self.events(name, count, stack, |fields| fields.int(class).int(number))
    }

    pub(crate) fn build(self) -> Vec<u8> {
        let pools = ["java.lang.Thread", "java.lang.Class", "jdk.types.Method", "jdk.types.StackTrace"];
        let entries =
            |pool| self.pools.iter().filter(move |entry| entry.0 == pool).map(|(_, key, value)| (*key, value.clone()));
        let mut bytes = pools.into_iter().fold(self.chunk, |chunk, pool| chunk.constants(pool, entries(pool))).build();
        let mut header = Header::parse(&bytes).unwrap();
        header.start_nanos += self.second * 1_000_000_000;
        header.start_ticks += self.second * 1_000_000_000;
        bytes[..HEADER_SIZE].copy_from_slice(&header.to_bytes());
        bytes
    }

    fn key(&mut self, pool: &'static str, name: &str, value: impl FnOnce(&mut Self) -> Payload) -> i64 {
        if let Some(&key) = self.keys.get(&(pool, name.to_owned())) {
            return key;
        }
        let value = value(self);
        let key = self.keys.len() as i64 + 1;
        self.keys.insert((pool, name.to_owned()), key);
        self.pools.push((pool, key, value));
        key
    }

    fn class(&mut self, name: &str) -> i64 {
        self.key("java.lang.Class", name, |_| Payload::new().text(&name.replace('.', "/")))
    }

    /// The semicolon of `&amp;` separates no frames.
    fn stack(&mut self, stack: &str) -> i64 {
        self.key("jdk.types.StackTrace", stack, |made| {
            let stack = stack.replace("&amp;", "&amp\0");
            let frames: Vec<_> = stack.rsplit(';').filter(|frame| !["", "..."].contains(frame)).collect();
            frames.iter().fold(
                Payload::new().int(stack.starts_with("...;").into()).int(frames.len() as i64),
                |trace, frame| {
                    let numbered = frame.rsplit_once(':').and_then(|(name, line)| Some((name, line.parse().ok()?)));
                    let (name, line) = numbered.unwrap_or((frame, -1));
                    let method = made.key("jdk.types.Method", name, |made| {
                        let (class, method) = name.rsplit_once('.').unwrap_or(("", name));
                        Payload::new().int(made.class(class)).text(&method.replace('\0', ";"))
                    });
                    trace.int(method).int(line).int(0).int(0)
                },
            )
        })
    }
}
