//! The ways in which a thread waits.

pub(crate) const MONITOR_ENTER: &str = "jdk.JavaMonitorEnter";
pub(crate) const PARK: &str = "jdk.ThreadPark";

/// The events of waiting for a lock. A park is one only if its object [is a lock](is_lock_class).
pub(crate) const FOR_LOCKS: [&str; 2] = [MONITOR_ENTER, PARK];

/// All events of waiting: for a lock, a signal, time, a peer or a disk.
pub(crate) const ALL: &[&str] = &[
    "jdk.JavaMonitorWait",
    MONITOR_ENTER,
    PARK,
    "jdk.ThreadSleep",
    "jdk.SocketRead",
    "jdk.SocketWrite",
    "jdk.FileRead",
    "jdk.FileWrite",
];

/// Whether a thread that parks on an object of this class waits for a lock. On anything else, such as a condition or a
/// future, it waits for work.
pub(crate) fn is_lock_class(class: &str) -> bool {
    let name = class.rsplit(['/', '.']).next().unwrap_or(class);
    let outer = name.split('$').next().unwrap_or(name);
    outer.ends_with("Lock") || outer.ends_with("Mutex") || outer == "Semaphore"
}

/// Whether a frame, spelled from its class on, is part of how threads wait, and so says nothing of who does.
pub(crate) fn is_waiting_code(frame: &str) -> bool {
    const PREFIXES: [&str; 8] = [
        "java.lang.Object.wait",
        "java.lang.System$",
        "java.lang.VirtualThread.park",
        "java.util.concurrent.Semaphore",
        "java.util.concurrent.locks.",
        "jdk.internal.misc.Unsafe.park",
        "jdk.internal.misc.VirtualThreads.park",
        "sun.misc.Unsafe.park",
    ];
    PREFIXES.iter().any(|prefix| frame.starts_with(prefix))
}
