//! A made-up service of 24 seconds, into which a test plants a fault.

use std::ops::Range;

use jfrkit_fixtures::Payload;
use serde_json::Value;

use crate::profiles::made_up::MadeUp;
use crate::support::on;

pub(super) const FAULT: Range<i64> = 8..16;
pub(super) const REQUEST: &str = "java.lang.Thread.run;javax.servlet.http.HttpServlet.service;shop.Router.serve";
pub(super) const TASK: &str = "java.lang.Thread.run;java.util.concurrent.ThreadPoolExecutor.runWorker";
pub(super) const MEGABYTE: i64 = 1 << 20;
pub(super) const MILLISECOND: i64 = 1_000_000;
const DURATION: &str = "duration: long @Timespan(TICKS)";

/// One second of it, which is one chunk.
pub(super) struct Second {
    pub(super) made: MadeUp,
    pub(super) number: i64,
}

impl Second {
    pub(super) fn is_faulty(&self) -> bool {
        FAULT.contains(&self.number)
    }

    /// The seconds of the fault that have gone by.
    pub(super) fn faulty_seconds(&self) -> i64 {
        self.number.clamp(FAULT.start, FAULT.end) - FAULT.start
    }

    pub(super) fn with(self, add: impl FnOnce(MadeUp) -> MadeUp) -> Self {
        Self { made: add(self.made), ..self }
    }

    /// Calls `add` for each quarter of the second.
    pub(super) fn evenly(self, add: impl Fn(MadeUp) -> MadeUp) -> Self {
        let start = self.number * 1000;
        self.with(|made| (0..4).fold(made, |made, quarter| add(made.at(start + quarter * 250))))
    }

    pub(super) fn in_fault(self, add: impl FnOnce(Self) -> Self) -> Self {
        if self.is_faulty() { add(self) } else { self }
    }

    /// Uses this many hundredths of a CPU.
    pub(super) fn runs(self, hundredths: u64, stack: &str) -> Self {
        self.evenly(|made| made.samples(hundredths / 4, stack))
    }

    /// One event at the start of the second, whose fields are all whole numbers.
    pub(super) fn reads(self, event: &str, values: &[(&str, i64)]) -> Self {
        let (fields, start) = (Vec::from_iter(values.iter().map(|it| format!("{}: long", it.0))), self.number * 1000);
        let add = |fields: Payload| values.iter().fold(fields, |fields, value| fields.int(value.1));
        self.with(|made| {
            made.declare(event, &Vec::from_iter(fields.iter().map(String::as_str))).at(start).events(event, 1, "", add)
        })
    }

    /// `threads` threads wait for all of the second. `more` are the event's further fields, with `values`.
    pub(super) fn waits(
        self,
        event: &str,
        threads: u64,
        stack: &str,
        more: &[&str],
        values: impl Fn(Payload) -> Payload,
    ) -> Self {
        let (start, fields) = (self.number * 1000, |fields: Payload| values(fields.int(1000 * MILLISECOND)));
        self.with(|made| {
            made.declare(event, &[&[DURATION], more].concat()).at(start).events(event, threads, stack, fields)
        })
    }

    /// As [`waits`](Self::waits), for a monitor or a park.
    pub(super) fn blocks(self, event: &str, threads: u64, stack: &str, class: &str) -> Self {
        let start = self.number * 1000;
        self.with(|made| made.at(start).objects(event, threads, stack, class, 1000 * MILLISECOND))
    }

    pub(super) fn loads(self, process: f32, machine: f32) -> Self {
        let (fields, end) = (["jvmUser: float", "jvmSystem: float", "machineTotal: float"], self.number * 1000 + 999);
        let values = |fields: Payload| {
            [process, 0.0, machine].into_iter().fold(fields, |fields, load| fields.bytes(&load.to_be_bytes()))
        };
        self.with(|made| made.declare("jdk.CPULoad", &fields).at(end).events("jdk.CPULoad", 1, "", values))
    }

    /// One collection in a heap of 1,000 MB, with its pause and the megabytes that it leaves.
    pub(super) fn collects(self, name: &str, cause: &str, milliseconds: i64, left: i64) -> Self {
        let (id, pause) = (self.number, milliseconds * MILLISECOND);
        self.reads("jdk.GCHeapConfiguration", &[("maxSize", 1000 * MEGABYTE)]).with(|made| {
            made.declare("jdk.GarbageCollection", &[DURATION, "gcId: int", "name: String", "cause: String"])
                .declare("jdk.GCPhasePause", &[DURATION, "gcId: int"])
                .declare("jdk.GCHeapSummary", &["gcId: int", "when: String", "heapUsed: long"])
                .events("jdk.GarbageCollection", 1, "", |it| it.int(pause).int(id).text(name).text(cause))
                .events("jdk.GCPhasePause", 1, "", |it| it.int(pause).int(id))
                .events("jdk.GCHeapSummary", 1, "", |it| it.int(id).text("After GC").int(left * MEGABYTE))
        })
    }
}

/// A program that has run for long, with these options, and does only what `each` adds.
pub(super) fn program(options: &str, each: impl Fn(Second) -> Second) -> Vec<u8> {
    let second = |number| {
        let made =
            MadeUp::jvm().in_second(number).started(options, 0).setting("jdk.ExecutionSample", "period", "10 ms");
        each(Second { made, number }).made.build()
    };
    (0..24).flat_map(second).collect()
}

/// As [`program`], with requests that take a fifth of a CPU.
pub(super) fn service(each: impl Fn(Second) -> Second) -> Vec<u8> {
    program("", |second| {
        let second = second.with(|made| made.thread("http-1"));
        each(second.runs(12, &format!("{REQUEST};shop.Catalog.find")).runs(8, &format!("{REQUEST};shop.Page.render")))
    })
}

pub(super) fn findings(recording: &[u8]) -> Vec<Value> {
    let report: Value = serde_json::from_str(&on(recording, "report --json").ok()).unwrap();
    report["findings"].as_array().unwrap().clone()
}

pub(super) fn problems(recording: &[u8]) -> Vec<Value> {
    findings(recording).into_iter().filter(|finding| finding["severity"] == "problem").collect()
}

/// Checks that there is one problem, of this kind, in this window to within a second, whose methods begin with these.
#[track_caller]
pub(super) fn diagnose(recording: &[u8], kind: &str, window: Option<Range<i64>>, methods: &[&str]) -> Value {
    let [problem] = &problems(recording)[..] else { panic!("not one problem: {:#?}", findings(recording)) };
    let is_near = |end: &str, expected: Option<i64>| match (problem[end].as_f64(), expected) {
        (Some(found), Some(expected)) => (found - expected as f64).abs() <= 1.0,
        (found, expected) => found.is_none() && expected.is_none(),
    };
    let in_window = is_near("from", window.as_ref().map(|it| it.start)) && is_near("to", window.map(|it| it.end));
    let named = Vec::from_iter(problem["methods"].as_array().unwrap().iter().map(|method| method.as_str().unwrap()));
    assert!(problem["kind"] == kind && in_window && named.starts_with(methods), "{problem:#}");
    problem.clone()
}

#[track_caller]
pub(super) fn says(finding: &Value, text: &str) {
    assert!(format!("{}{}", finding["evidence"], finding["consequences"]).contains(text), "{finding:#}");
}
