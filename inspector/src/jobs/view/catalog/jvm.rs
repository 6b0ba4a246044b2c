//! Views of the collector, the compilers and the rest of the virtual machine.

use super::APPLICATION_METHOD;
use crate::jobs::view::declaration::{
    Column, Declaration, change, column, count, first, form, groups, key, last, list, max, mean, min, percentile, sum,
};
use crate::jvm::gc;
use crate::select::plan::{Aggregate, Select};

pub(super) fn views() -> Vec<Declaration> {
    [collector(), memory(), compiler(), runtime()].concat()
}

fn phase_times() -> [Column; 5] {
    [
        mean("Average", "duration"),
        percentile("P95", 95.0),
        max("Longest", "duration"),
        count("Count"),
        sum("Total", "duration").sort(1, true),
    ]
}

fn collector() -> Vec<Declaration> {
    const PAUSE_PHASES: &[&str] = &[
        gc::PAUSE,
        "jdk.GCPhasePauseLevel1",
        "jdk.GCPhasePauseLevel2",
        "jdk.GCPhasePauseLevel3",
        "jdk.GCPhasePauseLevel4",
    ];
    let heap = |label, when| last(label, "heapUsed").of(&["jdk.GCHeapSummary"]).when("when", when);
    let references = |label, kind| last(label, "count").when("type", kind);
    vec![
        groups("gc", "Garbage Collections", &[gc::COLLECTION])
            .columns([
                last("Start", "startTime").ascending(),
                key("GC ID", "gcId"),
                last("Type", Select::TypeLabel)
                    .of(&["jdk.YoungGarbageCollection", "jdk.OldGarbageCollection"])
                    .missing("Unknown"),
            ])
            // ZGC and Shenandoah write neither of those types.
            .or_value(last("", "name").when("name", "Z*"))
            .or_value(last("", "name").when("name", "Shenandoah*"))
            .columns([
                heap("Heap Before GC", "Before GC"),
                heap("Heap After GC", "After GC"),
                last("Longest Pause", "longestPause"),
            ])
            .for_each_run(),
        form("gc-pauses", "GC Pauses", &[gc::PAUSE]).columns([
            sum("Total Pause Time", "duration"),
            count("Number of Pauses"),
            min("Minimum Pause Time", "duration"),
            percentile("Median Pause Time", 50.0),
            mean("Average Pause Time", "duration"),
            percentile("P90 Pause Time", 90.0),
            percentile("P95 Pause Time", 95.0),
            percentile("P99 Pause Time", 99.0),
            percentile("P99.9% Pause Time", 99.9),
            max("Maximum Pause Time", "duration"),
        ]),
        groups("gc-pause-phases", "GC Pause Phases", PAUSE_PHASES)
            .columns([last("Type", Select::TypeLabel).ascending(), key("Name", "name")])
            .columns(phase_times()),
        groups(
            "gc-concurrent-phases",
            "Concurrent GC Phases",
            &["jdk.GCPhaseConcurrent", "jdk.GCPhaseConcurrentLevel1"],
        )
        .columns([key("Name", "name")])
        .columns(phase_times()),
        groups("gc-parallel-phases", "Parallel GC Phases", &["jdk.GCPhaseParallel"])
            .columns([key("Name", "name")])
            .columns(phase_times()),
        groups("gc-references", "GC References", &["jdk.GCReferenceStatistics"])
            .columns([
                last("Time", "startTime"),
                key("GC ID", "gcId").ascending(),
                references("Soft Ref.", "Soft reference"),
                references("Weak Ref.", "Weak reference"),
                references("Phantom Ref.", "Phantom reference"),
                references("Final Ref.", "Final reference"),
                sum("Total Count", "count"),
            ])
            .for_each_run(),
        form("gc-cpu-time", "GC CPU Time", &["jdk.GCCPUTime"])
            .columns([
                sum("GC User Time", "userTime"),
                sum("GC System Time", "systemTime"),
                sum("GC Wall Clock Time", "realTime"),
                change("Total Time", "startTime"),
                count("GC Count"),
            ])
            .for_each_run(),
        form("gc-configuration", "GC Configuration", &["jdk.GCConfiguration"]).fields(&[
            ("Young GC", "youngCollector"),
            ("Old GC", "oldCollector"),
            ("Parallel GC Threads", "parallelGCThreads"),
            ("Concurrent GC Threads", "concurrentGCThreads"),
            ("Dynamic GC Threads", "usesDynamicGCThreads"),
            ("Concurrent Explicit GC", "isExplicitGCConcurrent"),
            ("Disable Explicit GC", "isExplicitGCDisabled"),
            ("Pause Target", "pauseTarget"),
            ("GC Time Ratio", "gcTimeRatio"),
        ]),
        groups("gc-allocation-trigger", "GC Allocation Trigger", &["jdk.AllocationRequiringGC"]).columns([
            key("Trigger Method (Non-JDK)", APPLICATION_METHOD),
            count("Count").descending(),
            sum("Total Requested", "size"),
        ]),
        list("blocked-by-system-gc", "Blocked by System.gc()", &["jdk.SystemGC"])
            .only("invokedConcurrent", "false")
            .columns([
                last("Start Time", "startTime"),
                last("Duration", "duration").descending(),
                last("Stack Trace", "stackTrace").height(10),
            ])
            .limit(25),
    ]
}

fn memory() -> Vec<Declaration> {
    const INSIDE: &[&str] = &["jdk.ObjectAllocationInNewTLAB"];
    let native = |name, title, field| {
        groups(name, title, &["jdk.NativeMemoryUsage"]).columns([
            key("Memory Type", "type"),
            first("First Observed", field),
            mean("Average", field),
            last("Last Observed", field),
            max("Maximum", field).descending(),
        ])
    };
    vec![
        form("heap-configuration", "Heap Configuration", &["jdk.GCHeapConfiguration"]).fields(&[
            ("Initial Heap Size", "initialSize"),
            ("Minimum Heap Size", "minSize"),
            ("Maximum Heap Size", "maxSize"),
            ("If Compressed Oops Are Used", "usesCompressedOops"),
            ("Compressed Oops Mode", "compressedOopsMode"),
        ]),
        native("native-memory-committed", "Native Memory Committed", "committed"),
        native("native-memory-reserved", "Native Memory Reserved", "reserved"),
        form("tlabs", "Thread Local Allocation Buffers", &["jdk.ObjectAllocationOutsideTLAB"]).columns([
            count("Inside TLAB Count").of(INSIDE),
            min("Inside TLAB Minimum Size", "tlabSize").of(INSIDE),
            mean("Inside TLAB Average Size", "tlabSize").of(INSIDE),
            max("Inside TLAB Maximum Size", "tlabSize").of(INSIDE),
            sum("Inside TLAB Total Allocation", "tlabSize").of(INSIDE),
            count("Outside TLAB Count"),
            min("Outside TLAB Minimum Size", "allocationSize"),
            mean("Outside TLAB Average Size", "allocationSize"),
            max("Outside TLAB Maximum Size", "allocationSize"),
            sum("Outside TLAB Total Allocation", "allocationSize"),
        ]),
    ]
}

fn compiler() -> Vec<Declaration> {
    vec![
        form("compiler-configuration", "Compiler Configuration", &["jdk.CompilerConfiguration"]).fields(&[
            ("Thread Count", "threadCount"),
            ("Uses Dynamic Number of Compiler Threads", "dynamicCompilerThreadCount"),
            ("Tiered Compilation", "tieredCompilation"),
        ]),
        form("compiler-statistics", "Compiler Statistics", &["jdk.CompilerStatistics"])
            .fields(&[
                ("Compiled Methods", "compileCount"),
                ("Peak Time", "peakTimeSpent"),
                ("Total Time", "totalTimeSpent"),
                ("Bailouts", "bailoutCount"),
                ("OSR Compilations", "osrCompileCount"),
                ("Standard Compilations", "standardCompileCount"),
                ("OSR Bytes Compiled", "osrBytesCompiled"),
                ("Standard Bytes Compiled", "standardBytesCompiled"),
            ])
            .columns([
                // Older JVMs misspell these two.
                last("Compilation Resulting Size", "nmethodsSize").and(&[], "nmetodsSize"),
                last("Compilation Resulting Code Size", "nmethodCodeSize").and(&[], "nmetodCodeSize"),
            ]),
        groups("compiler-phases", "Concurrent Compiler Phases", &["jdk.CompilerPhase"])
            .columns([last("Level", "phaseLevel").ascending(), key("Phase", "phase")])
            .columns(phase_times()),
        list("longest-compilations", "Longest Compilations", &["jdk.Compilation"])
            .columns([
                last("Start Time", "startTime"),
                last("Duration", "duration").descending(),
                last("Method", "method"),
                last("Compilation Level", "compileLevel"),
                last("Succeeded", "succeded").and(&[], "succeeded"),
            ])
            .limit(25),
        groups("deoptimizations-by-reason", "Deoptimization by Reason", &["jdk.Deoptimization"])
            .columns([key("Reason", "reason"), count("Count").descending().stretched()]),
        groups("deoptimizations-by-site", "Deoptimization by Site", &["jdk.Deoptimization"]).columns([
            key("Method", "method"),
            last("Line Number", "lineNumber"),
            last("Bytecode Index", "bci"),
            count("Count").descending().stretched(),
        ]),
    ]
}

fn runtime() -> Vec<Declaration> {
    const SINGLE: &[&str] = &["jdk.BiasedLockRevocation"];
    const OWN: &[&str] = &["jdk.BiasedLockSelfRevocation"];
    const BULK: &[&str] = &["jdk.BiasedLockClassRevocation"];
    const REVOCATIONS: &[&str] = &[SINGLE[0], OWN[0], BULK[0]];
    let distinct = |label, field| column(label, Aggregate::Distinct, field);
    vec![
        form("jvm-information", "JVM Information", &["jdk.JVMInformation"]).fields(&[
            ("PID", "pid"),
            ("VM Start", "jvmStartTime"),
            ("Name", "jvmName"),
            ("Version", "jvmVersion"),
            ("VM Arguments", "jvmArguments"),
            ("Program Arguments", "javaArguments"),
        ]),
        groups("jdk-agents", "JDK Agents", &["jdk.JavaAgent", "jdk.NativeAgent"]).columns([
            last("Time", "initializationTime").ascending(),
            last("Initialization", "initializationDuration"),
            key("Name", "name").height(20),
            key("Options", "options").height(20),
        ]),
        groups("class-modifications", "Class Modifications", &["jdk.RetransformClasses", "jdk.RedefineClasses"])
            .columns([
                key("", "redefinitionId"),
                last("Time", "duration").descending(),
                column("Requested By", Aggregate::LastKnown, APPLICATION_METHOD),
                last("Operation", Select::TypeLabel),
                last("Classes", "classCount"),
            ])
            .for_each_run(),
        groups("safepoints", "Safepoints", &["jdk.SafepointBegin"])
            .columns([
                key("", "safepointId"),
                last("Start Time", "startTime").ascending(),
                change("Duration", "startTime").and(&["jdk.SafepointEnd"], "startTime").missing("Indefinite"),
                last("State Synchronization", "duration").of(&["jdk.SafepointStateSynchronization"]),
                last("JNI Critical Threads", "jniCriticalThreadCount"),
                last("Total Threads", "totalThreadCount"),
            ])
            .for_each_run(),
        groups("vm-operations", "VM Operations", &["jdk.ExecuteVMOperation"]).columns([
            key("VM Operation", "operation"),
            mean("Average Duration", "duration"),
            max("Longest Duration", "duration"),
            count("Count"),
            sum("Total Duration", "duration").descending(),
        ]),
        groups("biased-lock-revocations", "Biased Lock Revocations", REVOCATIONS).wide().columns([
            key("Lock Class", "lockClass").of(&REVOCATIONS[..2]).and(BULK, "revokedClass"),
            key("Site", Select::TopMethod).keep_ends(),
            key("Kind", Select::Literal("single"))
                .of(SINGLE)
                .and(OWN, Select::Literal("self"))
                .and(BULK, Select::Literal("bulk")),
            count("Count"),
            sum("Total", "duration").descending(),
            distinct("Revoking Thread", "eventThread"),
            distinct("Previous Owner", "previousOwner"),
            distinct("Safepoint", "safepointId").left(),
        ]),
    ]
}
