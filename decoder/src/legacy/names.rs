//! The modern names of the types and fields of format 0.9.

/// Old field names, each with its modern one.
pub(super) type Renames = &'static [(&'static str, &'static str)];

const FLAG_CHANGED: Renames = &[("old_value", "oldValue"), ("new_value", "newValue")];
const OBJECT_CLASS: Renames = &[("class", "objectClass")];
const MONITOR: Renames = &[("klass", "monitorClass"), ("class", "monitorClass"), ("owner", "previousOwner")];
const COMPILE_ID: Renames = &[("compileID", "compileId"), ("failure", "failureMessage")];
const JAVA_THREAD: Renames = &[("javalangthread", "thread")];
const CPU_LOAD: Renames = &[("user", "jvmUser"), ("system", "jvmSystem"), ("total", "machineTotal")];

/// The path of each event that lives on under `jdk.`, in HotSpot or in JRockit.
const EVENTS: &[(&str, &str, Renames)] = &[
    ("java/error_throw", "JavaErrorThrow", &[]),
    ("java/exception_throw", "JavaExceptionThrow", &[]),
    ("java/file_read", "FileRead", &[]),
    ("java/file_write", "FileWrite", &[]),
    ("java/monitor_enter", "JavaMonitorEnter", MONITOR),
    ("java/monitor_wait", "JavaMonitorWait", MONITOR),
    ("java/object_alloc_in_new_TLAB", "ObjectAllocationInNewTLAB", OBJECT_CLASS),
    ("java/object_alloc_outside_TLAB", "ObjectAllocationOutsideTLAB", OBJECT_CLASS),
    ("java/socket_read", "SocketRead", &[("bytes", "bytesRead")]),
    ("java/socket_write", "SocketWrite", &[("bytes", "bytesWritten")]),
    ("java/statistics/class_loading", "ClassLoadingStatistics", &[]),
    ("java/statistics/exceptions", "ExceptionStatistics", &[("count", "throwables")]),
    ("java/statistics/thread_allocation", "ThreadAllocationStatistics", &[]),
    ("java/statistics/threads", "JavaThreadStatistics", &[]),
    ("java/statistics/throwables", "ExceptionStatistics", &[]),
    ("java/thread_end", "ThreadEnd", JAVA_THREAD),
    ("java/thread_park", "ThreadPark", &[("klass", "parkedClass"), ("class", "parkedClass")]),
    ("java/thread_sleep", "ThreadSleep", &[]),
    ("java/thread_start", "ThreadStart", JAVA_THREAD),
    ("os/context_switch_rate", "ThreadContextSwitchRate", &[("switchrate", "switchRate")]),
    ("os/cpu_load", "CPULoad", CPU_LOAD),
    ("os/information", "OSInformation", &[]),
    ("os/initial_environment_variable", "InitialEnvironmentVariable", &[]),
    ("os/memory/physical_memory", "PhysicalMemory", &[]),
    ("os/physical_memory", "PhysicalMemory", &[("total", "totalSize"), ("used", "usedSize")]),
    ("os/processor/context_switch_rate", "ThreadContextSwitchRate", &[]),
    ("os/processor/cpu_information", "CPUInformation", &[]),
    ("os/processor/cpu_load", "CPULoad", &[]),
    ("os/processor/cpu_tsc", "CPUTimeStampCounter", &[]),
    ("os/system_process", "SystemProcess", &[]),
    ("recordings/recording", "ActiveRecording", &[("startTime", "recordingStart"), ("duration", "recordingDuration")]),
    ("vm/class/load", "ClassLoad", &[]),
    ("vm/class/unload", "ClassUnload", &[]),
    ("vm/code_cache/config", "CodeCacheConfiguration", &[]),
    ("vm/code_cache/full", "CodeCacheFull", &[]),
    ("vm/code_cache/stats", "CodeCacheStatistics", &[]),
    ("vm/code_sweeper/config", "CodeSweeperConfiguration", &[]),
    ("vm/code_sweeper/stats", "CodeSweeperStatistics", &[]),
    ("vm/code_sweeper/sweep", "SweepCodeCache", &[("sweepIndex", "sweepId")]),
    ("vm/compiler/compilation", "Compilation", COMPILE_ID),
    ("vm/compiler/config", "CompilerConfiguration", &[]),
    ("vm/compiler/failure", "CompilationFailure", COMPILE_ID),
    ("vm/compiler/phase", "CompilerPhase", COMPILE_ID),
    (
        "vm/compiler/stats",
        "CompilerStatistics",
        &[("nmetodsSize", "nmethodsSize"), ("nmetodCodeSize", "nmethodCodeSize")],
    ),
    ("vm/cpu_info", "CPUInformation", &[]),
    ("vm/flag/boolean", "BooleanFlag", &[]),
    ("vm/flag/boolean_changed", "BooleanFlagChanged", FLAG_CHANGED),
    ("vm/flag/double", "DoubleFlag", &[]),
    ("vm/flag/double_changed", "DoubleFlagChanged", FLAG_CHANGED),
    ("vm/flag/long", "LongFlag", &[]),
    ("vm/flag/long_changed", "LongFlagChanged", FLAG_CHANGED),
    ("vm/flag/string", "StringFlag", &[]),
    ("vm/flag/string_changed", "StringFlagChanged", FLAG_CHANGED),
    ("vm/flag/ulong", "UnsignedLongFlag", &[]),
    ("vm/flag/ulong_changed", "UnsignedLongFlagChanged", FLAG_CHANGED),
    ("vm/gc/collector/g1_garbage_collection", "G1GarbageCollection", &[]),
    ("vm/gc/collector/garbage_collection", "GarbageCollection", &[]),
    ("vm/gc/collector/old_garbage_collection", "OldGarbageCollection", &[]),
    ("vm/gc/collector/parold_garbage_collection", "ParallelOldGarbageCollection", &[]),
    ("vm/gc/collector/young_garbage_collection", "YoungGarbageCollection", &[]),
    ("vm/gc/configuration/gc", "GCConfiguration", &[]),
    ("vm/gc/configuration/heap", "GCHeapConfiguration", &[]),
    ("vm/gc/configuration/survivor", "GCSurvivorConfiguration", &[]),
    ("vm/gc/configuration/tlab", "GCTLABConfiguration", &[]),
    ("vm/gc/configuration/young_generation", "YoungGenerationConfiguration", &[]),
    ("vm/gc/detailed/allocation_requiring_gc", "AllocationRequiringGC", &[]),
    ("vm/gc/detailed/concurrent_mode_failure", "ConcurrentModeFailure", &[]),
    ("vm/gc/detailed/evacuation_failed", "EvacuationFailed", &[("data", "evacuationFailed")]),
    ("vm/gc/detailed/evacuation_info", "EvacuationInformation", &[]),
    ("vm/gc/detailed/object_count", "ObjectCount", OBJECT_CLASS),
    ("vm/gc/detailed/object_count_after_gc", "ObjectCountAfterGC", OBJECT_CLASS),
    ("vm/gc/detailed/promotion_failed", "PromotionFailed", &[("data", "promotionFailed")]),
    ("vm/gc/garbage_collection", "GarbageCollection", &[("type", "name")]),
    ("vm/gc/heap/metaspace_summary", "MetaspaceSummary", &[]),
    ("vm/gc/heap/ps_summary", "PSHeapSummary", &[]),
    ("vm/gc/heap/summary", "GCHeapSummary", &[]),
    ("vm/gc/metaspace/allocation_failure", "MetaspaceAllocationFailure", &[]),
    ("vm/gc/metaspace/chunk_free_list_summary", "MetaspaceChunkFreeListSummary", &[]),
    ("vm/gc/metaspace/gc_threshold", "MetaspaceGCThreshold", &[]),
    ("vm/gc/metaspace/out_of_memory", "MetaspaceOOM", &[]),
    ("vm/gc/phases/concurrent", "GCPhaseConcurrent", &[]),
    ("vm/gc/phases/pause", "GCPhasePause", &[]),
    ("vm/gc/phases/pause_level_1", "GCPhasePauseLevel1", &[]),
    ("vm/gc/phases/pause_level_2", "GCPhasePauseLevel2", &[]),
    ("vm/gc/phases/pause_level_3", "GCPhasePauseLevel3", &[]),
    ("vm/gc/phases/stopped", "GCPhasePause", &[]),
    ("vm/gc/reference/statistics", "GCReferenceStatistics", &[]),
    ("vm/info", "JVMInformation", &[]),
    ("vm/initial_system_property", "InitialSystemProperty", &[]),
    ("vm/prof/execution_sample", "ExecutionSample", &[("thread", "sampledThread"), ("stacktrace", "stackTrace")]),
    ("vm/runtime/execute_vm_operation", "ExecuteVMOperation", &[]),
    ("vm/runtime/thread_dump", "ThreadDump", &[]),
    ("vm/threaddump", "ThreadDump", &[]),
];

/// An event's modern name. One that has none is named after its producer and path, as in `jrockit.VmGcHistory`.
pub(super) fn event(producer_uri: &str, path: &str) -> (String, Renames) {
    let jvm = ["hotspot", "jrockit"]
        .into_iter()
        .find(|jvm| producer_uri.starts_with(&format!("http://www.oracle.com/{jvm}/")));
    match EVENTS.iter().find(|(known, ..)| jvm.is_some() && *known == path) {
        Some((_, name, renames)) => (format!("jdk.{name}"), renames),
        None => (format!("{}.{}", jvm.unwrap_or("custom"), identifier(path)), &[]),
    }
}

/// The modern name of a constant pool's type.
pub(super) fn pool(name: &str) -> (String, Renames) {
    let (name, renames): (_, Renames) = match name {
        "Class" => return ("java.lang.Class".to_owned(), &[("loaderClass", "classLoader")]),
        "Method" => (name, &[("class", "type"), ("signature", "descriptor")]),
        "UTFConstant" => ("Symbol", &[("utf8", "string")]),
        "FrameType" => (name, &[("desc", "description")]),
        "NARROW_OOP_MODE" => ("NarrowOopMode", &[]),
        _ => (name, &[]),
    };
    (format!("jdk.types.{}", identifier(name)), renames)
}

pub(super) const FRAME_FIELDS: Renames = &[("line", "lineNumber"), ("bci", "bytecodeIndex")];

/// `vm/gc/old_collection` as `VmGcOldCollection`. The capital keeps it from being a Java keyword.
pub(super) fn identifier(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect();
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("Type{name}") }
}
