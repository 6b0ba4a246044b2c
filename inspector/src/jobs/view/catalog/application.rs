//! Views of what the program does.

use super::{APPLICATION_METHOD, THROWING_METHOD};
use crate::jobs::view::declaration::{
    Declaration, Grouping, change, column, count, form, groups, key, last, list, max, mean, percentile, sum,
};
use crate::jvm::source::Kind;
use crate::jvm::{throws, waits};
use crate::select::plan::{Aggregate, Select};

pub(super) fn views() -> Vec<Declaration> {
    [methods(), allocation(), locks(), exceptions(), input_and_output(), classes(), threads()].concat()
}

fn methods() -> Vec<Declaration> {
    let hottest = |name, title, events| {
        groups(name, title, events)
            .columns([
                key("Method", Select::TopMethod),
                count("Samples").stretched(),
                sum("Percent", "weight").share().descending().stretched(),
            ])
            .of_samples(Kind::Cpu, Grouping::Method)
            .limit(25)
    };
    vec![
        hottest("hot-methods", "Java Methods that Execute the Most", &["jdk.ExecutionSample"]),
        hottest(
            "cpu-time-hot-methods",
            "Java Methods that Execute the Most from CPU Time Sampler",
            &["jdk.CPUTimeSample"],
        ),
        form("cpu-time-statistics", "CPU Time Sample Statistics", &["jdk.CPUTimeSample"]).columns([
            count("Successful Samples").when("failed", "false"),
            count("Failed Samples").when("failed", "true"),
            count("Biased Samples").when("biased", "true"),
            count("Total Samples"),
            sum("Lost Samples", "lostSamples").of(&["jdk.CPUTimeSamplesLost"]),
        ]),
        groups("native-methods", "Waiting or Executing Native Methods", &["jdk.NativeMethodSample"])
            .columns([key("Method", Select::TopMethod), count("Samples").descending()]),
        groups("method-calls", "Method Calls", &["jdk.MethodTrace"]).columns([
            key("Traced Method", "method"),
            key("Caller", Select::TopMethod),
            count("Invocations").descending(),
        ]),
        groups("method-timing", "Method Timing", &["jdk.MethodTiming"]).latest_emission().columns([
            key("Timed Method", "method"),
            last("Invocations", "invocations"),
            last("Minimum Time", "minimum").milliseconds(),
            last("Average Time", "average").milliseconds().descending(),
            last("Maximum Time", "maximum").milliseconds(),
        ]),
        groups("deprecated-methods-for-removal", "Deprecated Methods for Removal", &["jdk.DeprecatedInvocation"])
            .only("forRemoval", "true")
            .columns([
                key("Deprecated Method", "method").ascending().keep_ends(),
                column("Called from Class", Aggregate::Distinct, Select::TopClass).lines().height(10_000),
            ]),
    ]
}

fn allocation() -> Vec<Declaration> {
    let pressure = |name, title, key, grouping| {
        groups(name, title, &["jdk.ObjectAllocationSample"])
            .columns([key, sum("Allocation Pressure", "weight").share().descending()])
            .of_samples(Kind::Allocation, grouping)
            .limit(25)
    };
    let leaks = |name, title, by| {
        groups(name, title, &["jdk.OldObjectSample"]).latest_emission().columns([
            last("Alloc. Time", "allocationTime").ascending(),
            by,
            last("Object Age", "objectAge"),
            last("Heap Usage", "lastKnownHeapUsage"),
        ])
    };
    vec![
        pressure("allocation-by-class", "Allocation by Class", key("Object Type", "objectClass"), Grouping::Class),
        pressure("allocation-by-site", "Allocation by Site", key("Method", Select::TopMethod), Grouping::Method),
        pressure("allocation-by-thread", "Allocation by Thread", key("Thread", "eventThread"), Grouping::Thread),
        leaks("memory-leaks-by-class", "Memory Leak Candidates by Class", key("Object Class", "object.type")),
        leaks("memory-leaks-by-site", "Memory Leak Candidates by Site", key("Application Method", APPLICATION_METHOD)),
        groups("object-statistics", "Objects Occupying More than 1%", &["jdk.ObjectCountAfterGC", "jdk.ObjectCount"])
            .latest_emission()
            .columns([
                key("Class", "objectClass"),
                last("Count", "count"),
                last("Heap Space", "totalSize").descending(),
                change("Increase", "totalSize"),
            ]),
        groups("thread-allocation", "Thread Allocation Statistics", &["jdk.ThreadAllocationStatistics"]).columns([
            key("Thread", "thread"),
            last("Allocated", "allocated").descending(),
            last("Percentage", "allocated").share(),
        ]),
        groups("finalizers", "Finalizers", &["jdk.FinalizerStatistics"]).latest_emission().columns([
            key("Class Overriding Finalize", "finalizableClass"),
            last("Finalizable Objects on Heap", "objects").descending(),
            last("Finalizers Run", "totalFinalizersRun"),
        ]),
    ]
}

fn locks() -> Vec<Declaration> {
    const BLOCKED: &[&str] = &[waits::MONITOR_ENTER];
    let longest = || max("Max.", "duration").descending();
    let site = |label| [key("", Select::TopMethod), column(label, Aggregate::CommonStart, "stackTrace")];
    vec![
        groups("contention-by-thread", "Contention by Thread", BLOCKED).columns([
            key("Thread", "eventThread"),
            count("Count"),
            mean("Avg", "duration"),
            percentile("P90", 90.0),
            longest(),
        ]),
        groups("contention-by-class", "Contention by Lock Class", BLOCKED).columns([
            key("Lock Class", "monitorClass"),
            count("Count"),
            mean("Avg.", "duration"),
            percentile("P90", 90.0),
            longest(),
        ]),
        groups("contention-by-site", "Contention by Site", BLOCKED).columns(site("StackTrace")).columns([
            count("Count"),
            mean("Avg.", "duration"),
            longest(),
        ]),
        groups("contention-by-address", "Contention by Monitor Address", BLOCKED).columns([
            key("Monitor Address", "address"),
            key("Class", "monitorClass"),
            column("Threads", Aggregate::CountDistinct, "eventThread").stretched(),
            max("Max Duration", "duration").descending(),
        ]),
        groups("monitor-inflation", "Monitor Inflation", &["jdk.JavaMonitorInflate"])
            .columns(site("Stack Trace"))
            .columns([
                key("Monitor Class", "monitorClass"),
                count("Count"),
                sum("Total Duration", "duration").descending(),
            ]),
        groups("pinned-threads", "Pinned Virtual Threads", &["jdk.VirtualThreadPinned"]).columns([
            key("Method", APPLICATION_METHOD),
            count("Pinned Count"),
            max("Longest Pinning", "duration"),
            sum("Total Time Pinned", "duration").descending(),
        ]),
    ]
}

fn exceptions() -> Vec<Declaration> {
    let by = |name, title| groups(name, title, &[throws::ERROR, throws::EXCEPTION]);
    let most = || column("Count", Aggregate::Count, Select::Throwables).descending();
    vec![
        by("exception-by-type", "Exceptions by Type").columns([key("Class", "thrownClass"), most().stretched()]),
        by("exception-by-message", "Exceptions by Message").columns([key("Message", "message"), most().stretched()]),
        by("exception-by-site", "Exceptions by Site").columns([key("Method", THROWING_METHOD), most()]),
        form("exception-count", "Exception Statistics", &["jdk.ExceptionStatistics"])
            .columns([change("Exceptions Thrown", "throwables")])
            .for_each_run(),
    ]
}

fn input_and_output() -> Vec<Declaration> {
    let reads = || [count("Reads"), sum("Total Read", "bytesRead").descending()];
    let writes = || [count("Writes"), sum("Total Written", "bytesWritten").descending()];
    let by_path = |name, title, events| groups(name, title, events).columns([key("Path", "path").height(5)]);
    let by_host = |name, title, events| groups(name, title, events).columns([key("Host", "host").height(2)]);
    vec![
        by_path("file-reads-by-path", "File Reads by Path", &["jdk.FileRead"]).columns(reads()),
        by_path("file-writes-by-path", "File Writes by Path", &["jdk.FileWrite"]).columns(writes()),
        by_host("socket-reads-by-host", "Socket Reads by Host", &["jdk.SocketRead"]).columns(reads()),
        by_host("socket-writes-by-host", "Socket Writes by Host", &["jdk.SocketWrite"]).columns(writes()),
        groups("latencies-by-type", "Latencies by Type", waits::ALL).columns([
            key("Event Type", Select::TypeLabel),
            count("Count"),
            mean("Average", "duration"),
            percentile("P 99", 99.0),
            max("Longest", "duration"),
            sum("Total", "duration").descending(),
        ]),
    ]
}

fn classes() -> Vec<Declaration> {
    vec![
        groups("class-loaders", "Class Loaders", &["jdk.ClassLoaderStatistics"]).columns([
            key("", Select::PoolKey("classLoader")),
            key("Class Loader", "classLoader").missing("null-bootstrap"),
            last("Hidden Classes", "hiddenClassCount"),
            last("Classes", "classCount").descending(),
        ]),
        list("longest-class-loading", "Longest Class Loading", &["jdk.ClassLoad"])
            .columns([
                last("Time", "startTime"),
                last("Loaded Class", "loadedClass"),
                last("Load Time", "duration").descending(),
            ])
            .limit(25),
        groups("modules", "Modules", &["jdk.ModuleRequire"]).columns([key("Name", "source.name").ascending()]),
    ]
}

fn threads() -> Vec<Declaration> {
    vec![
        list("thread-count", "Java Thread Statistics", &["jdk.JavaThreadStatistics"]).fields(&[
            ("Time", "startTime"),
            ("Active Threads", "activeCount"),
            ("Daemon Threads", "daemonCount"),
            ("Accumulated Threads", "accumulatedCount"),
            ("Peak Threads", "peakCount"),
        ]),
        groups("thread-cpu-load", "Thread CPU Load", &["jdk.ThreadCPULoad"]).columns([
            key("Thread", "eventThread"),
            last("System", "system"),
            last("User", "user").descending(),
        ]),
        groups("thread-start", "Platform Thread Start by Method", &["jdk.ThreadStart"])
            .columns([
                last("Start Time", "startTime"),
                last("Stack Trace", "stackTrace"),
                key("Thread", "eventThread"),
                change("Duration", "startTime").and(&["jdk.ThreadEnd"], "startTime").descending(),
            ])
            .for_each_run(),
    ]
}
