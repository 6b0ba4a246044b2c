//! Views of the machine, the container and the recording itself.

use crate::jobs::view::declaration::{
    Declaration, change, count, first, form, groups, key, last, list, max, mean, min,
};
use crate::jvm::types::LEGACY_SETTINGS;
use crate::select::plan::Select;

pub(super) fn views() -> Vec<Declaration> {
    [recording(), container(), machine(), process()].concat()
}

fn recording() -> Vec<Declaration> {
    let setting = |label, name| last(label, "value").when("name", name).missing("");
    vec![
        form("recording", "Recording Information", &["*"]).columns([
            count("Event Count"),
            first("First Recorded Event", "startTime"),
            last("Last Recorded Event", "startTime"),
            change("Length of Recorded Events", "startTime"),
            last("Dump Reason", "reason").of(&["jdk.Shutdown"]),
        ]),
        groups("active-recordings", "Active Recordings", &["jdk.ActiveRecording"]).columns([
            key("", "id"),
            last("Start", "recordingStart"),
            last("Duration", "recordingDuration"),
            last("Name", "name"),
            last("Destination", "destination").height(5),
            last("Max Age", "maxAge"),
            last("Max Size", "maxSize"),
        ]),
        groups("active-settings", "Active Settings", &["jdk.ActiveSetting"])
            .columns([
                key("", Select::NameOfId("id")),
                key("Event Type", Select::LabelOfId("id")).ascending(),
                setting("Enabled", "enabled"),
                setting("Threshold", "threshold"),
                setting("Stack Trace", "stackTrace"),
                setting("Period", "period"),
                setting("Cutoff", "cutoff"),
                setting("Throttle", "throttle"),
            ])
            .or_else(groups("active-settings", "Active Settings", &[LEGACY_SETTINGS]).columns([
                key("", "path"),
                key("Event Type", "name").ascending(),
                last("Enabled", "enabled"),
                last("Threshold", "threshold").missing(""),
                last("Stack Trace", "stacktrace"),
                last("Period", "period").missing(""),
            ])),
        groups("events-by-count", "Event Types by Count", &["*"])
            .columns([key("Event Type", Select::TypeLabel), count("Count").descending()]),
        groups("events-by-name", "Event Types by Name", &["*"])
            .columns([key("Event Type", Select::TypeLabel).ascending(), count("Count")]),
    ]
}

fn container() -> Vec<Declaration> {
    vec![
        form("container-configuration", "Container Configuration", &["jdk.ContainerConfiguration"]).fields(&[
            ("Container Type", "containerType"),
            ("CPU Slice Period", "cpuSlicePeriod"),
            ("CPU Quota", "cpuQuota"),
            ("CPU Shares", "cpuShares"),
            ("Effective CPU Count", "effectiveCpuCount"),
            ("Memory Soft Limit", "memorySoftLimit"),
            ("Memory Limit", "memoryLimit"),
            ("Memory and Swap Limit", "swapMemoryLimit"),
            ("Container Host Total Memory", "hostTotalMemory"),
        ]),
        form("container-cpu-usage", "Container CPU Usage", &["jdk.ContainerCPUUsage"]).fields(&[
            ("CPU Time", "cpuTime"),
            ("CPU User Time", "cpuUserTime"),
            ("CPU System Time", "cpuSystemTime"),
        ]),
        form("container-cpu-throttling", "Container CPU Throttling", &["jdk.ContainerCPUThrottling"]).fields(&[
            ("CPU Elapsed Slices", "cpuElapsedSlices"),
            ("CPU Throttled Slices", "cpuThrottledSlices"),
            ("CPU Throttled Time", "cpuThrottledTime"),
        ]),
        form("container-io-usage", "Container I/O Usage", &["jdk.ContainerIOUsage"])
            .fields(&[("Block IO Request Count", "serviceRequests"), ("Block IO Transfer", "dataTransferred")]),
        form("container-memory-usage", "Container Memory Usage", &["jdk.ContainerMemoryUsage"]).fields(&[
            ("Memory Fail Count", "memoryFailCount"),
            ("Memory Usage", "memoryUsage"),
            ("Memory and Swap Usage", "swapMemoryUsage"),
        ]),
    ]
}

fn machine() -> Vec<Declaration> {
    vec![
        form("cpu-information", "CPU Information", &["jdk.CPUInformation"]).columns([
            first("Type", "cpu"),
            first("Sockets", "sockets"),
            first("Cores", "cores"),
            first("Hardware Threads", "hwThreads"),
            first("Description", "description"),
        ]),
        form("cpu-load", "CPU Load Statistics", &["jdk.CPULoad"]).columns([
            min("JVM User (Minimum)", "jvmUser"),
            mean("JVM User (Average)", "jvmUser"),
            max("JVM User (Maximum)", "jvmUser"),
            min("JVM System (Minimum)", "jvmSystem"),
            mean("JVM System (Average)", "jvmSystem"),
            max("JVM System (Maximum)", "jvmSystem"),
            min("Machine Total (Minimum)", "machineTotal"),
            mean("Machine Total (Average)", "machineTotal"),
            max("Machine Total (Maximum)", "machineTotal"),
        ]),
        list("cpu-load-samples", "CPU Load", &["jdk.CPULoad"]).fields(&[
            ("Time", "startTime"),
            ("JVM User", "jvmUser"),
            ("JVM System", "jvmSystem"),
            ("Machine Total", "machineTotal"),
        ]),
        form("cpu-tsc", "CPU Time Stamp Counter", &["jdk.CPUTimeStampCounter"]).fields(&[
            ("Trusted Platform", "fastTimeAutoEnabled"),
            ("Fast Time", "fastTimeEnabled"),
            ("Fast Time Frequency", "fastTimeFrequency"),
            ("OS Frequency", "osFrequency"),
        ]),
        groups("network-utilization", "Network Utilization", &["jdk.NetworkUtilization"]).columns([
            key("Network Interface", "networkInterface"),
            mean("Avg. Read Rate", "readRate"),
            max("Max. Read Rate", "readRate"),
            mean("Avg. Write Rate", "writeRate"),
            max("Max. Write Rate", "writeRate"),
        ]),
        form("system-information", "System Information", &["jdk.CPUInformation"])
            .columns([
                last("Total Physical Memory Size", "totalSize").of(&["jdk.PhysicalMemory"]),
                last("OS Version", "osVersion").of(&["jdk.OSInformation"]),
                last("Virtualization", "name").of(&["jdk.VirtualizationInformation"]),
            ])
            .fields(&[
                ("CPU Type", "cpu"),
                ("Number of Cores", "cores"),
                ("Number of Hardware Threads", "hwThreads"),
                ("Number of Sockets", "sockets"),
                ("CPU Description", "description"),
            ]),
        groups("system-processes", "System Processes", &["jdk.SystemProcess"]).columns([
            first("First Observed", "startTime"),
            last("Last Observed", "startTime"),
            key("PID", "pid"),
            first("Command Line", "commandLine").keep_ends(),
        ]),
    ]
}

fn process() -> Vec<Declaration> {
    const FLAGS: &[&str] = &[
        "jdk.IntFlag",
        "jdk.UnsignedIntFlag",
        "jdk.LongFlag",
        "jdk.UnsignedLongFlag",
        "jdk.DoubleFlag",
        "jdk.BooleanFlag",
        "jdk.StringFlag",
    ];
    let pairs = |name, title, events, height| {
        groups(name, title, events).columns([key("Key", "key").ascending(), last("Value", "value").height(height)])
    };
    vec![
        pairs("environment-variables", "Environment Variables", &["jdk.InitialEnvironmentVariable"], 20),
        pairs("system-properties", "System Properties at Startup", &["jdk.InitialSystemProperty"], 25),
        groups("jvm-flags", "Command Line Flags", FLAGS)
            .columns([key("Name", "name").ascending(), last("Value", "value").left()]),
        groups("native-libraries", "Native Libraries", &["jdk.NativeLibrary"]).columns([
            key("Name", "name").ascending().height(2),
            last("Base Address", "baseAddress"),
            last("Top Address", "topAddress"),
        ]),
        list(
            "native-library-failures",
            "Native Library Load/Unload Failures",
            &["jdk.NativeLibraryLoad", "jdk.NativeLibraryUnload"],
        )
        .only("success", "false")
        .columns([
            last("Operation", Select::TypeLabel),
            last("Library", "name").keep_ends(),
            last("Error Message", "errorMessage").height(10),
        ]),
    ]
}
