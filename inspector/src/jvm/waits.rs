//! The ways in which a thread waits.

use super::application::{Application, is_platform};
use super::samples::Sample;
use super::stacks::{Frame, Origin};

pub(crate) const MONITOR_ENTER: &str = "jdk.JavaMonitorEnter";
pub(crate) const PARK: &str = "jdk.ThreadPark";
pub(crate) const MONITOR_WAIT: &str = "jdk.JavaMonitorWait";
pub(crate) const SLEEP: &str = "jdk.ThreadSleep";
pub(crate) const SOCKET_READ: &str = "jdk.SocketRead";
pub(crate) const SOCKET_WRITE: &str = "jdk.SocketWrite";
pub(crate) const FILE_READ: &str = "jdk.FileRead";
pub(crate) const FILE_WRITE: &str = "jdk.FileWrite";
pub(crate) const FILE_FORCE: &str = "jdk.FileForce";
pub(crate) const THREAD_DUMP: &str = "jdk.ThreadDump";

/// The events of waiting for a lock. A park is one only if its object [is a lock](is_lock_class).
pub(crate) const FOR_LOCKS: [&str; 2] = [MONITOR_ENTER, PARK];

/// All events of waiting: for a lock, a signal, time, a peer or a disk.
pub(crate) const ALL: &[&str] =
    &[MONITOR_WAIT, MONITOR_ENTER, PARK, SLEEP, SOCKET_READ, SOCKET_WRITE, FILE_READ, FILE_WRITE];

/// Where the threads of a pool or a timer wait for their next task.
const AWAITS_A_TASK: [&str; 5] = [
    "ThreadPoolExecutor.getTask",
    "ForkJoinPool.awaitWork",
    "ReferenceQueue.remove",
    ".idleJobPoll",
    "ReservedThread.reservedWait",
];

/// A library's own thread waits for work within this many frames of its start. A request has gone through more before
/// it waits for a connection.
const FRAMES_OF_A_BACKGROUND_LOOP: usize = 8;

/// Whether a thread that parks on an object of this class waits for a lock. On anything else, such as a condition or a
/// future, it waits for work.
pub(crate) fn is_lock_class(class: &str) -> bool {
    let name = class.rsplit(['/', '.']).next().unwrap_or(class);
    let outer = name.split('$').next().unwrap_or(name);
    outer.ends_with("Lock") || outer.ends_with("Mutex") || is_semaphore(class)
}

pub(crate) fn is_semaphore(class: &str) -> bool {
    class.rsplit(['/', '.']).next().and_then(|name| name.split('$').next()) == Some("Semaphore")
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

pub(crate) fn awaits_a_task(frame: &Frame) -> bool {
    AWAITS_A_TASK.iter().any(|ending| frame.name.ends_with(ending))
}

/// Whether a thread whose innermost frame is this native method waits for the operating system, and does not compute.
pub(crate) fn blocks_in_native(frame: &Frame) -> bool {
    const PREFIXES: [&str; 8] = [
        "java.io.",
        "java.lang.Process",
        "java.lang.UNIXProcess",
        "java.lang.ref.",
        "java.net.",
        "sun.nio.",
        "sun.awt.",
        "io.netty.channel.",
    ];
    PREFIXES.iter().any(|prefix| frame.name.starts_with(prefix)) || is_waiting_code(&frame.name)
}

/// Whether the thread of a wait, with these frames from the outermost, has no work to do.
pub(crate) fn is_idle(frames: &[&Frame], wait: &Sample, application: &Application) -> bool {
    let has = |ending: &str| frames.iter().any(|frame| frame.name.ends_with(ending));
    // This holds for a lock too: threads without a task contend for that of their queue.
    if frames.iter().any(|frame| awaits_a_task(frame)) {
        return true;
    }
    if !wait.may_be_idle || wait.is_cut || frames.iter().all(|frame| frame.origin == Origin::Label) {
        return false;
    }
    let beyond_the_jdk = frames.iter().filter(|it| it.origin == Origin::Method && !is_platform(&it.name)).count();
    if !frames.iter().any(|frame| application.holds(frame)) {
        return beyond_the_jdk <= FRAMES_OF_A_BACKGROUND_LOOP;
    }
    // A thread of the application's that only takes from a queue. A pool's task that does so may be short of a resource.
    let takes = ["Queue.take", "Queue.poll", "Deque.take", "Deque.poll"].into_iter().any(has);
    beyond_the_jdk == 1 && takes && !has(".runWorker") && !has(".main")
}
