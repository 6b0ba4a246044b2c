//! What to record for a diagnosis: all that `report` reads, at a cost that a busy server can bear.

use std::ops::RangeInclusive;

/// Never switched on by us, but another recording in the same JVM may have them.
pub const PRIVATE_EVENTS: &str = "jdk.InitialEnvironmentVariable,jdk.SystemProcess,jdk.ProcessStart";

const ALL: RangeInclusive<u32> = 0..=u32::MAX;

/// The JDKs, the settings and the events. A JVM passes over the events and settings that it does not have.
const EVENTS: [(RangeInclusive<u32>, &str, &str); 16] = [
    (ALL, "period=10 ms", "ExecutionSample"),
    (ALL, "period=20 ms", "NativeMethodSample"),
    // An event costs some microseconds, so next to nothing beside a wait of a millisecond.
    (
        ALL,
        "threshold=1 ms,stackTrace=true,throttle=300/s",
        "JavaMonitorEnter SocketRead SocketWrite FileRead FileWrite FileForce VirtualThreadPinned",
    ),
    // The idle threads of a busy pool wait briefly between any two tasks.
    (ALL, "threshold=10 ms,stackTrace=true", "ThreadPark ThreadSleep JavaMonitorWait"),
    (16..=u32::MAX, "throttle=150/s,stackTrace=true", "ObjectAllocationSample"),
    (0..=15, "stackTrace=true", "ObjectAllocationInNewTLAB ObjectAllocationOutsideTLAB"),
    (ALL, "stackTrace=true,cutoff=0 ns", "OldObjectSample"),
    // Without a throttle, a storm of exceptions would cost the process dearly. The counter and the samples show it too.
    (25..=u32::MAX, "throttle=100/s,stackTrace=true", "JavaExceptionThrow"),
    (ALL, "stackTrace=true", "JavaErrorThrow ThreadStart Shutdown MetaspaceOOM"),
    (ALL, "threshold=0 ms,stackTrace=true", "SystemGC ZAllocationStall"),
    (ALL, "threshold=0 ms", "GarbageCollection GCPhasePause ExecuteVMOperation SafepointBegin"),
    (ALL, "stackTrace=false", "Deoptimization"),
    (ALL, "", "GCHeapSummary GCCPUTime CodeCacheFull ThreadEnd DataLoss DumpReason ActiveSetting ActiveRecording"),
    (
        ALL,
        "period=1 s",
        "CPULoad ExceptionStatistics JavaThreadStatistics ClassLoadingStatistics DirectBufferStatistics ResidentSetSize \
         ContainerCPUThrottling",
    ),
    (ALL, "period=everyChunk", "ThreadDump ThreadAllocationStatistics PhysicalMemory SwapSpace FinalizerStatistics"),
    (
        ALL,
        "period=beginChunk",
        "JVMInformation OSInformation CPUInformation VirtualizationInformation ContainerConfiguration GCConfiguration \
         GCHeapConfiguration",
    ),
];

/// A `.jfc` file for this major version of the JDK. An unknown one is taken to be recent.
pub fn settings(jdk: Option<u32>) -> String {
    let jdk = jdk.unwrap_or(u32::MAX);
    let mut xml =
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<configuration version=\"2.0\" label=\"jfrkit\">\n".to_owned();
    for (_, settings, events) in EVENTS.iter().filter(|(jdks, ..)| jdks.contains(&jdk)) {
        let settings = ["enabled=true"].into_iter().chain(settings.split(',')).filter_map(|it| it.split_once('='));
        let settings =
            String::from_iter(settings.map(|(name, value)| format!("<setting name=\"{name}\">{value}</setting>")));
        xml.extend(events.split_whitespace().map(|event| format!("<event name=\"jdk.{event}\">{settings}</event>\n")));
    }
    xml + "</configuration>\n"
}
